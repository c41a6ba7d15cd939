//! A container's bind mounts. The engine makes them, so no path rule holds inside one.

use std::path::Path;

use super::Scene;
use crate::command::pattern::{Match, best};
use crate::command::tools::lists;
use crate::command::{Argument, Call};
use gofence_policy_core::{Access, Anchor, real};

struct Mount {
    source: Argument,
    is_writable: bool,
}

/// Whether a mount gives the container what the path rules keep from the run.
pub(super) fn reach_out(call: &Call, scene: &Scene) -> Match {
    if scene.in_container {
        return Match::No;
    }
    let volumes = call.values("--volume").filter_map(volume);
    let mounts = volumes.chain(call.values("--mount").filter_map(bind));
    best(mounts.map(|mount| {
        let Some(path) = scene.place(&mount.source) else {
            return Match::Perhaps;
        };
        Match::from(
            !scene.allows(&path, Access::Read)
                || mount.is_writable && !scene.allows(&path, Access::Write)
                || holds_denied(&real(&path), scene),
        )
    }))
}

/// `SOURCE:TARGET[:OPTIONS]`. A bare name is a volume's, and a lone path makes one.
fn volume(word: &Argument) -> Option<Mount> {
    let has_drive = cfg!(windows) && matches!(word.text.get(1..3), Some(":\\" | ":/"));
    let start = if has_drive { 2 } else { 0 };
    let colon = word.text[start..].find(':').map(|at| start + at);
    let end = colon.or((!word.is_placed()).then_some(word.text.len()))?;
    let (source, rest) = word.text.split_at(end);
    let is_path = source.starts_with('.') || source.contains(['/', '\\']);
    let source = word.with(source);
    let mut options = rest.split([':', ',']).skip(2);
    (is_path || !source.is_placed()).then(|| Mount {
        source,
        // `O` is podman's overlay, whose changes are thrown away.
        is_writable: !options.any(|it| lists("ro readonly O", it)),
    })
}

/// `type=bind,source=PATH,…`
fn bind(word: &Argument) -> Option<Mount> {
    let fields = || word.text.split(',');
    let source = fields().find_map(|it| it.strip_prefix("source=").or(it.strip_prefix("src=")))?;
    let is_read_only = |field| lists("ro ro=true ro=1 readonly readonly=true readonly=1", field);
    fields().any(|it| it == "type=bind").then(|| Mount {
        source: word.with(source),
        is_writable: !fields().any(is_read_only),
    })
}

/// Whether a deny rule names a place beneath `folder` that exists, as `~/.ssh` is beneath `~`.
/// The workspace's own are passed over, since nearly every container is given the workspace.
fn holds_denied(folder: &Path, scene: &Scene) -> bool {
    let rules = scene.fence.policy().denied_paths.iter();
    let mut forms = rules.flat_map(|rule| &rule.pattern.forms);
    forms.any(|form| {
        let top = match (form.anchor, &scene.fence.start().home) {
            (Anchor::Root, _) => Path::new("/"),
            (Anchor::Home, Some(home)) => home,
            _ => return false,
        };
        let path = real(&top.join(&form.prefix));
        path.starts_with(folder)
            && !path.starts_with(scene.fence.workspace())
            && path.exists()
            && !scene.allows(&path, Access::Read)
    })
}
