//! What a rule's `when` asks, beyond a call's words.

use std::path::{Path, PathBuf};

use super::mounts;
use crate::command::effects::{Losses, is_loopback, of_arguments};
use crate::command::pattern::{Match, best};
use crate::command::tools::lists;
use crate::command::{Argument, Call, SOME_NAME};
use gofence_policy_core::commands::FamilyRule;
use gofence_policy_core::{Access, Actor, BoundPolicy, PathRequest};

/// What `docker ps -q` is taken to print. It starts with `SOME_NAME`, and so is never exact.
pub(crate) const EVERY_CONTAINER: &str = "\u{fdd0}every-container";

/// Where a call stands.
pub(crate) struct Scene<'a> {
    pub fence: &'a BoundPolicy,
    pub folder: Option<&'a Path>,
    pub input: Losses,
    pub in_container: bool,
    /// False for what a running program starts.
    pub is_typed: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Condition {
    /// A statement in the arguments or the input loses data.
    Statement,
    /// The input empties Redis.
    Flush,
    /// The database is no file that the run may write, and so none that undo keeps.
    ForeignFile,
    /// An address is not this machine's.
    Remote,
    EveryContainer,
    /// A bind mount reaches what the path rules keep from the run.
    Mount,
    /// A script or a Go program names it. Tools may start it for themselves, as they do a credential helper.
    Typed,
}

impl Condition {
    pub fn of(rule: &FamilyRule) -> impl Iterator<Item = Self> {
        let names = rule.values("when").flat_map(|line| line.split(' '));
        names.map(|name| match name {
            "statement" => Self::Statement,
            "flush" => Self::Flush,
            "foreign-file" => Self::ForeignFile,
            "remote" => Self::Remote,
            "every-container" => Self::EveryContainer,
            "mount" => Self::Mount,
            "typed" => Self::Typed,
            _ => unreachable!("the test of each rule's examples reads `when {name}`"),
        })
    }

    pub fn reads_input(self) -> bool {
        matches!(self, Self::Statement | Self::Flush | Self::EveryContainer)
    }

    /// `Perhaps` if it depends on a path that the words do not tell.
    pub fn holds(self, call: &Call, scene: &Scene) -> Match {
        let holds = match self {
            Self::Statement => (scene.input | of_arguments(call.arguments)).rows,
            Self::Flush => scene.input.keys,
            Self::ForeignFile => return opens_foreign_file(call, scene),
            Self::Remote => is_remote(call),
            Self::EveryContainer => {
                let is_piped = scene.input.every_container && !scene.input.filtered;
                let is_all =
                    |word: &Argument| word.text == EVERY_CONTAINER || is_piped && !word.is_placed();
                call.operands.iter().any(is_all)
            }
            Self::Mount => return mounts::reach_out(call, scene),
            Self::Typed => scene.is_typed,
        };
        Match::from(holds)
    }
}

/// Whether it lists all containers or images, with no filter on whose they are.
pub(crate) fn lists_every_container(call: &Call) -> bool {
    let is_about_state = |word: &Argument| word.text.contains("status=");
    lists("docker podman nerdctl", call.name)
        && matches!(
            (call.operand(0), call.operand(1)),
            ("ps" | "images", "") | ("ps", _) | ("container" | "image", "ls" | "list" | "ps")
        )
        && !call.has("-l --latest -n --last")
        && (!call.has("-f --filter")
            || call
                .arguments
                .iter()
                .filter(|it| it.text.contains('='))
                .all(is_about_state))
}

/// Whether it picks some of its input's lines by their text.
pub(crate) fn filters(call: &Call) -> bool {
    let has_pattern = |word: &Argument| word.text.contains(['/', '~', '"']);
    lists("grep egrep fgrep rg", call.name)
        || lists("awk sed jq", call.name) && call.operands.iter().any(has_pattern)
}

fn opens_foreign_file(call: &Call, scene: &Scene) -> Match {
    let is_file =
        |word: &&Argument| !word.text.contains(char::is_whitespace) && word.text != ":memory:";
    best(call.operands.iter().filter(is_file).map(|word| {
        let file = word.text.strip_prefix("file:").unwrap_or(&word.text);
        match scene.place(&word.with(file)) {
            // DuckDB's `md:` is a hosted database.
            _ if scene.in_container || file.starts_with("md:") => Match::Yes,
            Some(path) => Match::from(!scene.allows(&path, Access::Write)),
            None => Match::Perhaps,
        }
    }))
}

fn is_remote(call: &Call) -> bool {
    let is_local = |url: &Argument| {
        let address = url.text.split_once("://").map_or(&*url.text, |(_, it)| it);
        let host = address
            .split(['/', ':', '?', '#'])
            .next()
            .unwrap_or_default();
        // HTTPie takes `:3000/items` for localhost.
        is_loopback(&url.text) || url.text.starts_with(':') || host.ends_with(".localhost")
    };
    let is_url = |(at, word): &(usize, &Argument)| {
        !call.may_skip(*at, word) || word.text.contains("://") || is_local(word)
    };
    let urls = call
        .operands
        .iter()
        .enumerate()
        .filter(is_url)
        .map(|(_, word)| word);
    let mut urls = Vec::from_iter(urls.filter(|word| !word.text.eq_ignore_ascii_case("DELETE")));
    // After HTTPie's one address come headers and fields.
    if !lists("curl wget", call.name) {
        urls.truncate(1);
    }
    urls.is_empty() || !urls.into_iter().all(is_local) || call.has("--unix-socket")
}

impl Scene<'_> {
    pub(super) fn place(&self, word: &Argument) -> Option<PathBuf> {
        let path = PathBuf::from(word.text.replace(SOME_NAME, "_"));
        match self.folder {
            _ if !word.is_placed() => None,
            Some(folder) => Some(folder.join(path)),
            None => path.is_absolute().then_some(path),
        }
    }

    pub(super) fn allows(&self, path: &Path, access: Access) -> bool {
        let request = PathRequest::new(path, access, Actor::Argument);
        self.fence.path(&request).is_ok()
    }
}
