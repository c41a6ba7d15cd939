//! gofence's own cache: bundled tools, the programs that `gofence run` built, and how Go built them.
//! Any part of it may be deleted at any time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use gofence_policy_core::folders;

use crate::Error;
use crate::error::Doing;

const LOCK: &str = "lock";
/// A build that has just let go of its lock has yet to start its program.
const IN_USE: Duration = Duration::from_secs(60);

/// One part of the cache, and its bounds.
pub(crate) struct CacheSection {
    name: &'static str,
    most_entries: usize,
    most_bytes: u64,
}

pub(crate) const TOOLS: CacheSection = CacheSection {
    name: "tools",
    most_entries: 12,
    most_bytes: 100_000_000,
};
pub(crate) const PROGRAMS: CacheSection = CacheSection {
    name: "programs",
    most_entries: 100,
    most_bytes: 400_000_000,
};
pub(crate) const RECIPES: CacheSection = CacheSection {
    name: "recipes",
    most_entries: 12,
    most_bytes: 10_000_000,
};

/// The user's cache folder or, with a read-only or unset home, a corner of Go's.
pub fn cache_folder() -> Result<PathBuf, Error> {
    let beside_go = env::var_os("GOCACHE")
        .map(|cache| Path::new(&cache).join("gofence"))
        .filter(|path| path.is_absolute());
    let mut cause = String::from("HOME is not set");
    for folder in folders::cache().into_iter().chain(beside_go) {
        match fs::create_dir_all(&folder).and_then(|()| open_lock(&folder)) {
            Ok(_) => return Ok(folder),
            Err(error) => cause = format!("{}: {error}", folder.display()),
        }
    }
    Err(Error::Input(format!(
        "there is nowhere to keep the cache ({cause}); set GOFENCE_CACHE and GOCACHE to writable folders"
    )))
}

/// An entry that no other process uses or evicts while this lives.
pub(crate) struct Locked {
    pub folder: PathBuf,
    _lock: File,
}

impl Locked {
    /// Removes all but the lock, and the names that `stays` picks. What cannot be removed will fail
    /// the build that writes it, with its cause.
    pub fn clear(&self, stays: impl Fn(&str) -> bool) {
        for entry in entries_of(&self.folder) {
            let (name, path) = (entry.file_name(), entry.path());
            if name != LOCK && !stays(&name.to_string_lossy()) {
                _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
        }
    }
}

impl CacheSection {
    pub fn entry(&self, key: &str) -> Result<PathBuf, Error> {
        Ok(cache_folder()?.join(self.name).join(key))
    }

    /// The system releases the lock of a process that is killed, so none is ever stale.
    pub fn lock(&self, key: &str) -> Result<Locked, Error> {
        let folder = self.entry(key)?;
        if !folder.exists() {
            self.evict(folder.parent().expect("an entry is in a section"));
        }
        loop {
            let lock = fs::create_dir_all(&folder)
                .and_then(|()| open_lock(&folder))
                .doing("make", &folder)?;
            lock.lock()
                .and_then(|()| lock.set_modified(SystemTime::now()))
                .doing("lock", &folder)?;
            // It may have been evicted during the wait.
            if folder.join(LOCK).exists() {
                return Ok(Locked {
                    folder,
                    _lock: lock,
                });
            }
        }
    }

    /// Removes the entries used longest ago. Failing to is no reason to fail a build.
    fn evict(&self, section: &Path) {
        let mut entries: Vec<_> = entries_of(section)
            .map(|entry| entry.path())
            .filter_map(|path| Some((path.join(LOCK).metadata().ok()?.modified().ok()?, path)))
            .collect();
        entries.sort_unstable_by(|a, b| b.cmp(a));
        let mut bytes = 0;
        for (newer, (used, path)) in entries.iter().enumerate() {
            bytes += size_of_files(path);
            let is_over = newer + 1 >= self.most_entries || bytes > self.most_bytes;
            if is_over
                && used.elapsed().is_ok_and(|age| age > IN_USE)
                && let Ok(lock) = open_lock(path)
                && lock.try_lock().is_ok()
            {
                _ = fs::remove_dir_all(path);
            }
        }
    }
}

fn open_lock(folder: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(folder.join(LOCK))
}

/// Passes over whatever cannot be read.
fn entries_of(folder: &Path) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn size_of_files(folder: &Path) -> u64 {
    let files = entries_of(folder).filter_map(|entry| entry.metadata().ok());
    files.map(|file| file.len()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eviction_takes_the_oldest_that_nobody_holds() {
        let section = tempfile::tempdir().unwrap();
        let entry = |name: &str, minutes: u64| {
            let folder = section.path().join(name);
            fs::create_dir(&folder).unwrap();
            fs::write(folder.join("program"), [0; 100]).unwrap();
            let lock = open_lock(&folder).unwrap();
            lock.set_modified(SystemTime::now() - Duration::from_secs(60 * minutes))
                .unwrap();
            lock
        };
        let [_, _, _, held] = [("new", 2), ("recent", 3), ("old", 4), ("held", 5)]
            .map(|(name, minutes)| entry(name, minutes));
        held.lock().unwrap();
        fs::create_dir(section.path().join("foreign")).unwrap();
        let left = || {
            ["new", "recent", "old", "held", "foreign"]
                .map(|name| section.path().join(name).exists())
        };

        CacheSection {
            name: "",
            most_entries: 100,
            most_bytes: 250,
        }
        .evict(section.path());
        assert_eq!(left(), [true, true, false, true, true]);
        CacheSection {
            name: "",
            most_entries: 2,
            most_bytes: 1000,
        }
        .evict(section.path());
        assert_eq!(left(), [true, false, false, true, true]);
    }
}
