//! Remembers which paths are links, while the rules' prefixes are resolved.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::system;

type Target = Result<PathBuf, ErrorKind>;

/// The keys are no `PathBuf`s, which are much slower to hash.
#[derive(Default)]
pub(super) struct Links {
    targets: HashMap<OsString, Target>,
}

impl Links {
    /// Like [`system::read_link`]. Nothing is asked about what lies in a missing folder.
    pub fn read(&mut self, path: &Path) -> Target {
        let known = |path: &Path| self.targets.get(path.as_os_str());
        if let Some(target) = known(path) {
            return target.clone();
        }
        let target = match path.parent().and_then(known) {
            Some(Err(ErrorKind::NotFound)) => Err(ErrorKind::NotFound),
            _ => system::read_link(path).map_err(|error| error.kind()),
        };
        self.targets.insert(path.into(), target.clone());
        target
    }
}

/// What a path meets, up to and with its last name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Plain,
    Missing,
    /// A link, or something that only resolving can make sense of.
    Astray,
}

impl Way {
    /// For `path`, which lies in the folder that this is the way to.
    pub fn onwards(self, path: &Path) -> Self {
        if self != Self::Plain {
            return self;
        }
        match system::read_link(path).map_err(|error| error.kind()) {
            Err(ErrorKind::InvalidInput) => Self::Plain,
            Err(ErrorKind::NotFound) => Self::Missing,
            _ => Self::Astray,
        }
    }
}
