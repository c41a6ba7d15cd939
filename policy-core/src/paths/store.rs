//! Keeps undo's store out of reach, whatever the rules say. `store.go` is the runtime's twin.

use std::path::{Path, PathBuf};

use super::resolve::resolve_with;
use super::system;

/// Where the stores are, beyond what the tree of rules can say.
#[derive(Default)]
pub(super) struct Stores {
    /// As written, and resolved through links.
    places: Vec<PathBuf>,
    /// Without one of these, the next run would hide another place.
    links: Vec<PathBuf>,
}

impl Stores {
    pub fn add(&mut self, store: &Path, spellings: Vec<PathBuf>) {
        if spellings.last().is_some_and(|real| real != store) {
            _ = resolve_with(store, true, None, &mut |path| {
                system::read_link(path).inspect(|_| self.links.push(path.to_owned()))
            });
        }
        self.places.extend(spellings);
    }

    pub fn is_link(&self, real: &Path) -> bool {
        self.links.iter().any(|link| link == real)
    }

    /// The store that the tree at `from` holds, or would hold if it were at `top`.
    pub fn beneath(&self, top: &Path, from: &Path) -> Option<&Path> {
        // Joining an empty path would add a `/`, which follows a link.
        let is_there = |rest: &Path| {
            let path: PathBuf = from.iter().chain(rest).collect();
            path.symlink_metadata().is_ok()
        };
        let mut all = self.places.iter().chain(&self.links).map(PathBuf::as_path);
        all.find(|place| place.strip_prefix(top).is_ok_and(is_there))
    }
}
