//! All that undo promises to restore of a tree.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Each path's type, mode, owner, time, content or target, and the first name of the same file.
#[derive(PartialEq)]
pub struct Tree(pub BTreeMap<PathBuf, String>);

impl Tree {
    pub fn of(top: &Path) -> Self {
        let (mut found, mut pending) = (BTreeMap::new(), vec![top.to_owned()]);
        while let Some(path) = pending.pop() {
            let metadata = path.symlink_metadata().unwrap();
            if metadata.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|it| it.unwrap().path()));
            }
            found.insert(path, metadata);
        }
        let mut first_names = BTreeMap::new();
        let describe = |(path, found): (PathBuf, fs::Metadata)| {
            let name = path.strip_prefix(top).unwrap().to_owned();
            let first = first_names.entry(found.ino()).or_insert(name.clone());
            let content = found.is_file().then(|| {
                let mut hasher = std::hash::DefaultHasher::new();
                std::hash::Hasher::write(&mut hasher, &fs::read(&path).unwrap());
                (found.len(), std::hash::Hasher::finish(&hasher))
            });
            let (mode, owner) = (found.mode(), (found.uid(), found.gid()));
            let (time, target) = (
                (found.mtime(), found.mtime_nsec()),
                fs::read_link(&path).ok(),
            );
            let state = format!("{mode:o} {owner:?} {time:?} {content:?} {target:?} {first:?}");
            (name, state)
        };
        Self(found.into_iter().map(describe).collect())
    }

    /// Fails with the paths that differ.
    #[track_caller]
    pub fn is_still_at(&self, top: &Path, context: &str) {
        let now = Self::of(top);
        let paths = self
            .0
            .keys()
            .chain(now.0.keys().filter(|it| !self.0.contains_key(*it)));
        let differing = paths.filter(|path| self.0.get(*path) != now.0.get(*path));
        let lines: Vec<_> = differing
            .map(|path| {
                format!(
                    "{path:?}\n  was {:?}\n  is  {:?}",
                    self.0.get(path),
                    now.0.get(path)
                )
            })
            .collect();
        assert!(lines.is_empty(), "{context}\n{}", lines.join("\n"));
    }
}
