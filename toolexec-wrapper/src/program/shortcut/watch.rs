//! Tells whether the files that a build read are still as they were.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::hash::{Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::toolchain::search_path;

/// Go drops from its cache what it has not used for five days, so it must get a turn before that.
const LIFETIME: Duration = Duration::from_secs(3 * 24 * 60 * 60);
/// What Go takes for a package's sources.
const EXTENSIONS: [&str; 20] = [
    "go", "s", "h", "c", "cc", "cpp", "cxx", "m", "hh", "hpp", "hxx", "f", "F", "for", "f90", "S",
    "sx", "swig", "swigcxx", "syso",
];
pub(super) const PROFILE: &str = "default.pgo";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Input {
    /// A file or a whole tree, or that there is none.
    Path(PathBuf),
    /// The files of a folder that Go may build, and its tests, whose heads must parse.
    Package(PathBuf),
    /// The same without the tests, of which Go's own library has many.
    Standard(PathBuf),
    /// The files and trees of a folder whose names end like this.
    Ending(PathBuf, String),
    /// What `PATH` has by this name.
    Command(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Watch {
    input: Input,
    state: u64,
    taken: SystemTime,
}

impl Watch {
    /// `None` if the input may have changed since a build that read it started.
    pub fn since(started: SystemTime, input: Input) -> Option<Self> {
        let look = Look::at(&input).ok()?;
        (look.settled < started).then(|| Self {
            input,
            state: look.state.finish(),
            taken: started,
        })
    }

    pub fn holds(&self) -> bool {
        self.taken.elapsed().is_ok_and(|age| age < LIFETIME)
            && state(&self.input) == Some(self.state)
    }
}

/// Does `work` while another thread looks at the watches. `None` unless they all hold.
pub(super) fn holding<T>(watches: &[Watch], work: impl FnOnce() -> Option<T>) -> Option<T> {
    thread::scope(|scope| {
        let look = || watches.iter().all(Watch::holds);
        let looker = thread::Builder::new().spawn_scoped(scope, look).ok()?;
        let done = work();
        looker.join().ok()?.then_some(done?)
    })
}

/// There is one for each package, and so some thousand files to look at.
pub(super) fn all_hold(watches: &[Watch]) -> bool {
    let (first, second) = watches.split_at(watches.len() / 2);
    holding(second, || first.iter().all(Watch::holds).then_some(())).is_some()
}

pub(super) fn state(input: &Input) -> Option<u64> {
    Some(Look::at(input).ok()?.state.finish())
}

struct Look {
    state: Xxh3Default,
    /// From this time on, any further change gives another state.
    settled: SystemTime,
}

impl Look {
    fn at(input: &Input) -> io::Result<Self> {
        let mut look = Self {
            state: Xxh3Default::new(),
            settled: SystemTime::UNIX_EPOCH,
        };
        match input {
            Input::Path(path) => look.tree(path, path.metadata()),
            Input::Package(folder) => look.folder(folder, &is_built),
            Input::Standard(folder) => look.folder(folder, &|name| {
                is_built(name) && !name.as_encoded_bytes().ends_with(b"_test.go")
            }),
            Input::Ending(folder, ending) => look.folder(folder, &|name| {
                name.as_encoded_bytes().ends_with(ending.as_bytes())
            }),
            Input::Command(name) => match which::which_in(name, Some(search_path()), "/") {
                Ok(path) => look.tree(&path, path.metadata()),
                Err(_) => Ok(()),
            },
        }?;
        Ok(look)
    }

    fn tree(&mut self, path: &Path, found: io::Result<Metadata>) -> io::Result<()> {
        let Some(found) = unless_missing(found)? else {
            return Ok(());
        };
        self.stamp(&found)?.hash(&mut self.state);
        match found.is_dir() {
            true => self.folder(path, &|_| true),
            false => Ok(()),
        }
    }

    fn folder(&mut self, folder: &Path, counts: &dyn Fn(&OsStr) -> bool) -> io::Result<()> {
        let Some(entries) = unless_missing(fs::read_dir(folder))? else {
            return Ok(());
        };
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            if !counts(&name) {
                continue;
            }
            name.hash(&mut self.state);
            let (path, found) = (entry.path(), entry.metadata()?);
            // Go follows a link to a file, and none to a folder.
            if found.is_symlink() && !path.is_dir() {
                self.tree(&path, path.metadata())?;
            }
            self.tree(&path, Ok(found))?;
        }
        // A file that was removed shows only in its folder's time.
        self.stamp(&folder.metadata()?).map(drop)
    }

    /// No program can set the time of an inode's last change, as it can the time of a file's.
    #[cfg(unix)]
    fn stamp(&mut self, file: &Metadata) -> io::Result<impl Hash + use<>> {
        use std::os::unix::fs::MetadataExt;
        let (seconds, nanos) = (file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        // Two changes within a tick of the file system's clock get the same time.
        let tick = Duration::from_millis(if nanos == 0 { 2000 } else { 20 });
        let settled = SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanos) + tick);
        self.settled = self.settled.max(settled.ok_or(ErrorKind::InvalidData)?);
        let times = (seconds, nanos, file.mtime(), file.mtime_nsec());
        Ok((file.dev(), file.ino(), file.mode(), file.size(), times))
    }

    #[cfg(not(unix))]
    fn stamp(&mut self, _: &Metadata) -> io::Result<impl Hash + use<>> {
        Err::<(), _>(ErrorKind::Unsupported.into())
    }
}

fn is_built(name: &OsStr) -> bool {
    let extension = Path::new(name).extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension == *known) || name == PROFILE
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_watch_needs_a_settled_file_and_does_not_outlast_gos_cache() {
        let before = SystemTime::now();
        let file = tempfile::NamedTempFile::new().unwrap();
        let since = |started| Watch::since(started, Input::Path(file.path().into()));
        assert!(since(before).is_none());

        let settled = since(SystemTime::now() + Duration::from_secs(3)).unwrap();
        let holds = |taken| {
            Watch {
                taken,
                ..settled.clone()
            }
            .holds()
        };
        assert!(holds(before - LIFETIME / 2));
        assert!(!holds(before - LIFETIME));
        assert!(!holds(before + LIFETIME));
    }
}
