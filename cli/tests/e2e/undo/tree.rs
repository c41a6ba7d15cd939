//! All that undo promises to restore of a tree.

use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Each path's type, mode, owner, time, content or target, extended attributes, and the first name
/// of the same file.
#[derive(PartialEq)]
pub struct Tree(pub BTreeMap<PathBuf, String>);

impl Tree {
    pub fn of(top: &Path) -> Self {
        Self::with_times_before(top, i64::MAX)
    }

    /// Leaves out later times, so that trees that were changed one after the other can be equal.
    pub fn with_times_before(top: &Path, second: i64) -> Self {
        let mut found = BTreeMap::new();
        read(top, &mut found);
        let mut first_names = BTreeMap::new();
        let describe = |(path, (found, held)): (PathBuf, (Metadata, String))| {
            let name = path.strip_prefix(top).unwrap().to_owned();
            let first = first_names.entry(found.ino()).or_insert(name.clone());
            let (mode, owner) = (found.mode(), (found.uid(), found.gid()));
            let time = (found.mtime() < second).then(|| (found.mtime(), found.mtime_nsec()));
            (
                name,
                format!("{mode:o} {owner:?} {time:?} {held} {first:?}"),
            )
        };
        Self(found.into_iter().map(describe).collect())
    }

    /// Fails with the paths that differ.
    #[track_caller]
    pub fn is_still_at(&self, top: &Path, context: &str) {
        self.equals(&Self::of(top), context);
    }

    #[track_caller]
    pub fn equals(&self, now: &Self, context: &str) {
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

/// Adds `path` and all beneath it. What is closed to its owner is opened meanwhile.
fn read(path: &Path, found: &mut BTreeMap<PathBuf, (Metadata, String)>) {
    let metadata = path.symlink_metadata().unwrap();
    let needed = if metadata.is_dir() { 0o500 } else { 0o400 };
    let is_closed = metadata.mode() & needed != needed && !rustix::process::geteuid().is_root();
    if is_closed {
        fs::set_permissions(path, Permissions::from_mode(metadata.mode() | needed)).unwrap();
    }
    if metadata.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            read(&entry.unwrap().path(), found);
        }
    }
    let content = metadata.is_file().then(|| {
        let mut hasher = DefaultHasher::new();
        hasher.write(&fs::read(path).unwrap());
        (metadata.len(), hasher.finish())
    });
    let target = fs::read_link(path).ok();
    let held = format!("{content:?} {target:?} {:?}", attributes(path));
    if is_closed {
        fs::set_permissions(path, metadata.permissions()).unwrap();
    }
    found.insert(path.to_owned(), (metadata, held));
}

fn attributes(path: &Path) -> BTreeMap<String, Vec<u8>> {
    let (mut names, mut value) = ([0; 1024], [0; 1024]);
    let length = rustix::fs::llistxattr(path, &mut names).unwrap_or(0);
    let names = String::from_utf8_lossy(&names[..length]);
    let of_user = names.split('\0').filter(|name| name.starts_with("user."));
    let with_value = |name: &str| {
        let length = rustix::fs::lgetxattr(path, name, &mut value).unwrap();
        (name.to_owned(), value[..length].to_vec())
    };
    of_user.map(with_value).collect()
}
