//! What a rule's `when` asks, beyond a call's words.

use std::path::{Path, PathBuf};

use crate::command::effects::{Losses, is_loopback, of_arguments};
use crate::command::tools::lists;
use crate::command::{Argument, Call, SOME_NAME};
use gofence_policy_core::commands::FamilyRule;
use gofence_policy_core::{Access, Actor, BoundPolicy, PathRequest, resolve};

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

    pub fn holds(self, call: &Call, scene: &Scene) -> bool {
        match self {
            Self::Statement => (scene.input | of_arguments(call.arguments)).rows,
            Self::Flush => scene.input.keys,
            Self::ForeignFile => opens_foreign_file(call, scene),
            Self::Remote => is_remote(call),
            Self::EveryContainer => call.operands.iter().any(|word| {
                word.text == EVERY_CONTAINER || !word.is_placed() && scene.input.every_container
            }),
            Self::Mount => !scene.in_container && mounts(call).any(|it| scene.keeps_out(&it)),
            Self::Typed => scene.is_typed,
        }
    }
}

/// Whether it prints the ids of all containers or images, with no filter on whose they are.
pub(crate) fn lists_every_container(call: &Call) -> bool {
    let is_about_state = |word: &Argument| word.text.contains("status=");
    lists("docker podman nerdctl", call.name)
        && matches!(
            (call.operand(0), call.operand(1)),
            ("ps" | "images", "") | ("ps", _) | ("container" | "image", "ls" | "list" | "ps")
        )
        && call.has("-q --quiet")
        && !call.has("-l --latest -n --last")
        && (!call.has("-f --filter")
            || call
                .arguments
                .iter()
                .filter(|it| it.text.contains('='))
                .all(is_about_state))
}

fn opens_foreign_file(call: &Call, scene: &Scene) -> bool {
    let is_file =
        |word: &&Argument| !word.text.contains(char::is_whitespace) && word.text != ":memory:";
    call.operands.iter().filter(is_file).any(|word| {
        let file = word.text.strip_prefix("file:").unwrap_or(&word.text);
        // DuckDB's `md:` is a hosted database.
        scene.in_container
            || file.starts_with("md:")
            || !scene
                .place(&word.with(file))
                .is_some_and(|it| scene.allows(&it, Access::Write))
    })
}

fn is_remote(call: &Call) -> bool {
    let is_local = |url: &Argument| {
        let host = url
            .text
            .split("://")
            .last()
            .and_then(|it| it.split(['/', ':']).next());
        // HTTPie takes `:3000/items` for localhost.
        is_loopback(&url.text)
            || url.text.starts_with(':')
            || host.is_some_and(|it| it.ends_with(".localhost"))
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

struct Mount {
    source: Argument,
    is_writable: bool,
}

/// The host's paths among the values of `-v` and `--mount`. A bare name is a volume's.
fn mounts(call: &Call) -> impl Iterator<Item = Mount> {
    let volumes = call.values("--volume").filter_map(|word| {
        let drive = if cfg!(windows)
            && word
                .text
                .get(1..3)
                .is_some_and(|it| it == ":\\" || it == ":/")
        {
            2
        } else {
            0
        };
        let (source, rest) = word.text.split_at(drive + word.text[drive..].find(':')?);
        let mut options = rest.split([':', ',']).skip(2);
        let source = word.with(source);
        let is_path = source.text.starts_with('.')
            || source.text.contains(['/', '\\'])
            || !source.is_placed();
        is_path.then(|| Mount {
            source,
            is_writable: !options.any(|it| lists("ro readonly O", it)),
        })
    });
    let binds = call.values("--mount").filter_map(|word| {
        let fields = || word.text.split(',');
        let source =
            fields().find_map(|it| it.strip_prefix("source=").or(it.strip_prefix("src=")))?;
        let is_read_only =
            |field| lists("ro ro=true ro=1 readonly readonly=true readonly=1", field);
        fields().any(|it| it == "type=bind").then(|| Mount {
            source: word.with(source),
            is_writable: !fields().any(is_read_only),
        })
    });
    volumes.chain(binds)
}

impl Scene<'_> {
    fn place(&self, word: &Argument) -> Option<PathBuf> {
        let path = PathBuf::from(word.text.replace(SOME_NAME, "_"));
        match self.folder {
            _ if !word.is_placed() => None,
            Some(folder) => Some(folder.join(path)),
            None => path.is_absolute().then_some(path),
        }
    }

    fn allows(&self, path: &Path, access: Access) -> bool {
        let request = PathRequest::new(path, access, Actor::Argument);
        self.fence.path(&request).is_ok()
    }

    fn keeps_out(&self, mount: &Mount) -> bool {
        let Some(path) = self.place(&mount.source) else {
            return mount.is_writable;
        };
        // No rule holds inside a container, and the home folder is full of denied paths.
        let real = |path: &Path| resolve(path, true, None).map_or(path.to_owned(), |it| it.path);
        let home = self.fence.start().home.as_deref();
        home.is_some_and(|home| real(home).starts_with(real(&path)))
            || !self.allows(&path, Access::Read)
            || mount.is_writable && !self.allows(&path, Access::Write)
    }
}
