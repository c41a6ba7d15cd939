//! Looks at paths without ever passing a link: a folder may have been replaced by one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::stamp::{Opened, Stamp};

/// It remembers which paths are folders, so it is good until one of those is renamed or removed.
#[derive(Default)]
pub(super) struct Disk {
    folders: HashMap<PathBuf, bool>,
    /// `None` leaves closed folders as they are.
    opened: Option<Opened>,
}

impl Disk {
    /// One that also sees into folders that a run has closed to their owner.
    pub fn opening() -> Self {
        Self {
            opened: Some(Opened::default()),
            ..Self::default()
        }
    }

    pub fn look(&mut self, path: &Path) -> Option<Stamp> {
        let is_reachable = path.parent().is_none_or(|above| self.is_folder(above));
        is_reachable.then(|| Stamp::of(path).ok())?
    }

    pub fn is_folder(&mut self, path: &Path) -> bool {
        if let Some(known) = self.folders.get(path) {
            return *known;
        }
        // From the top down, since a tree may be deeper than the stack.
        let is_unknown = |it: &&Path| !self.folders.contains_key(*it);
        let unknown: Vec<_> = path.ancestors().take_while(is_unknown).collect();
        for path in unknown.into_iter().rev() {
            let found = self.look(path).filter(Stamp::is_folder);
            if let (Some(opened), Some(found)) = (&mut self.opened, &found) {
                opened.open(path, found);
            }
            self.folders.insert(path.to_owned(), found.is_some());
        }
        self.folders[path]
    }

    /// The first on the way to `path` that is not a folder, or else `path`.
    pub fn first_gap<'a>(&mut self, path: &'a Path) -> &'a Path {
        let gaps = path
            .ancestors()
            .skip(1)
            .take_while(|it| !self.is_folder(it));
        gaps.last().unwrap_or(path)
    }

    /// For after a folder has come to be at `path`. Things are put back from the top down, so
    /// nothing beneath it has been looked at yet.
    pub fn note_folder(&mut self, path: &Path) {
        self.folders.insert(path.to_owned(), true);
    }
}
