//! Finds a file's other hard links, which no system call lists.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::stamp::{Identity, Stamp};
use crate::system;

/// Past this many entries, a name is taken to lie elsewhere.
const MOST_SEARCHED: usize = 500_000;

/// A name in the workspace for each of the files that has one.
pub(crate) fn find(workspace: &Path, wanted: &HashSet<Identity>) -> HashMap<Identity, PathBuf> {
    let inodes: HashSet<_> = wanted.iter().map(|identity| identity.inode).collect();
    let mut entries = WalkDir::new(workspace)
        .into_iter()
        .take(MOST_SEARCHED)
        .flatten();
    let mut found = HashMap::new();
    while found.len() < wanted.len()
        && let Some(entry) = entries.next()
    {
        if system::listed_inode(&entry).is_none_or(|inode| inodes.contains(&inode))
            && let Ok(stamp) = Stamp::of(entry.path())
            && wanted.contains(&stamp.identity)
        {
            found.insert(stamp.identity, entry.into_path());
        }
    }
    found
}
