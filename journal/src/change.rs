//! What a run did to one file or folder, however many steps that took.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::content::Content;
use crate::stamp::{Attributes, Stamp};

/// With one side only, it was created or deleted. A file that replaced another is one of each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Change {
    pub before: Option<Side>,
    pub after: Option<Side>,
    /// It was renamed itself. The paths also differ if a folder above it was.
    pub moved: bool,
    pub content: Content,
    /// What they were before, if the run may have changed its mode, times or attributes.
    pub attributes: Option<Attributes>,
    /// Not the run's work, but undone along with it: the time of a folder whose entries changed, or
    /// a cache inside a new folder.
    pub incidental: bool,
    /// The run was killed, and somebody changed the file before gofence saw what the run had left.
    pub overtaken: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Side {
    #[serde(with = "crate::format::native")]
    pub path: PathBuf,
    pub stamp: Stamp,
}

impl Change {
    pub fn between(before: Option<Side>, after: Option<Side>) -> Self {
        Self {
            before,
            after,
            moved: false,
            content: Content::Untouched,
            attributes: None,
            incidental: false,
            overtaken: false,
        }
    }

    pub fn created(&self) -> Option<&Side> {
        self.after.as_ref().filter(|_| self.before.is_none())
    }

    pub fn deleted(&self) -> Option<&Side> {
        self.before.as_ref().filter(|_| self.after.is_none())
    }

    /// An undo does not keep it: it could be large enough to evict every run that matters.
    pub fn is_new_cache(&self) -> bool {
        self.incidental
            && self
                .created()
                .is_some_and(|it| !crate::git::is_among_objects(&it.path))
    }

    /// The place that undo must clear.
    pub fn arrived(&self) -> Option<&Side> {
        (self.after.as_ref()).filter(|_| self.moved || self.before.is_none())
    }

    /// The place that undo must fill.
    pub fn departed(&self) -> Option<&Side> {
        (self.before.as_ref()).filter(|_| self.moved || self.after.is_none())
    }

    pub fn sides(&self) -> impl Iterator<Item = &Side> {
        self.before.iter().chain(&self.after)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sides().map(|side| side.path.as_path())
    }

    pub fn saved_number(&self) -> Option<u32> {
        match self.content {
            Content::Saved(saved) => Some(saved.number),
            _ => None,
        }
    }

    /// The file in the run's folder that holds its old content, if that is as it was saved.
    pub fn saved_file(&self, run: &Path) -> Option<PathBuf> {
        match (&self.content, &self.before) {
            (Content::Saved(saved), Some(before)) => saved.intact(run, &before.stamp),
            _ => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.sides().any(|side| side.stamp.is_folder())
    }
}

/// Turns the paths on one side of a run's renamed folders into those on the other.
pub(crate) struct Moves<'a>(HashMap<&'a Path, &'a Path>);

impl<'a> Moves<'a> {
    pub fn forward(changes: impl IntoIterator<Item = &'a Change>) -> Self {
        let folders = changes.into_iter().filter(|it| it.moved && it.is_folder());
        let ends = folders.filter_map(|it| it.paths().next().zip(it.paths().last()));
        Self(ends.collect())
    }

    pub fn backward(changes: impl IntoIterator<Item = &'a Change>) -> Self {
        let forward = Self::forward(changes).0.into_iter();
        Self(forward.map(|(from, to)| (to, from)).collect())
    }

    /// The nearest renamed folder above `path`, and its other path.
    pub fn above(&self, path: &Path) -> Option<(&'a Path, &'a Path)> {
        if self.0.is_empty() {
            return None;
        }
        let mut above = path.ancestors().skip(1);
        let (from, to) = above.find_map(|folder| self.0.get_key_value(folder))?;
        Some((from, to))
    }

    pub fn apply(&self, path: &Path) -> PathBuf {
        let moved = self.above(path);
        let moved = moved.and_then(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)));
        moved.unwrap_or_else(|| path.to_owned())
    }
}
