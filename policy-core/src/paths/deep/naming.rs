//! Finds the path of an open file that the kernel will not name, since it lies deeper than
//! `PATH_MAX`. `naming_linux.go` is the runtime's twin.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use rustix::fs::{FileType, Mode, fstat, open, openat};

use super::reach;
use super::steps::{HANDLE, is_long, name_in_proc, open_without_links};

const MOST_HINTS: usize = 256;

/// A device and an inode.
type Identity = (u64, u64);

/// A long path of late, which is believed only if it still leads to the file in question.
struct Hint {
    path: PathBuf,
    /// Known for a folder that had to be looked for.
    identity: Option<Identity>,
}

/// Newest first.
static HINTS: Mutex<VecDeque<Hint>> = Mutex::new(VecDeque::new());

fn hints() -> MutexGuard<'static, VecDeque<Hint>> {
    HINTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remember(path: &Path, identity: Option<Identity>) {
    let (mut hints, path) = (hints(), path.to_owned());
    hints.retain(|hint| hint.identity != identity || hint.path.as_os_str() != path.as_os_str());
    hints.truncate(MOST_HINTS - 1);
    hints.push_front(Hint { path, identity });
}

/// Call it for a real path that is about to be opened: a file has no `..` to be found by.
pub fn note(real: &Path) {
    if is_long(real) {
        remember(real, None);
    }
}

/// Also for a link in `/proc` whose target is too long for the kernel to give.
pub fn read_link(link: &Path) -> io::Result<PathBuf> {
    match fs::read_link(reach(link)?) {
        Err(error) if error.kind() == io::ErrorKind::InvalidFilename => {
            let file = open(link, HANDLE, Mode::empty());
            file.ok().and_then(path_of).ok_or(error)
        }
        target => target,
    }
}

fn path_of(file: OwnedFd) -> Option<PathBuf> {
    if FileType::from_raw_mode(fstat(&file).ok()?.st_mode).is_dir() {
        path_of_folder(file)
    } else {
        recall(None, identity_of(&file)?)
    }
}

/// Climbs to a folder whose path is known, and looks each one up in its parent.
fn path_of_folder(mut folder: OwnedFd) -> Option<PathBuf> {
    let mut climbed = Vec::new();
    let mut path = loop {
        let identity = identity_of(&folder)?;
        let known = recall(Some(identity), identity);
        if let Some(path) = known.or_else(|| fs::read_link(name_in_proc(&folder)).ok()) {
            break path;
        }
        folder = openat(&folder, "..", HANDLE, Mode::empty()).ok()?;
        climbed.push((name_in(&folder, identity)?, identity));
    };
    for (height, (name, identity)) in climbed.into_iter().enumerate().rev() {
        path.push(name);
        if height < MOST_HINTS / 2 {
            remember(&path, Some(identity));
        }
    }
    Some(path)
}

fn recall(noted_as: Option<Identity>, wanted: Identity) -> Option<PathBuf> {
    let leads_there = |hint: &&Hint| {
        let found = open_without_links(&hint.path, false);
        found.ok().and_then(identity_of) == Some(wanted)
    };
    let hints = hints();
    let mut candidates = hints.iter().filter(|hint| hint.identity == noted_as);
    candidates.find(leads_there).map(|hint| hint.path.clone())
}

fn name_in(parent: &OwnedFd, wanted: Identity) -> Option<OsString> {
    let entries = fs::read_dir(name_in_proc(parent)).ok()?.flatten();
    let mut folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let is_it = |found: fs::Metadata| (found.dev(), found.ino()) == wanted;
    let found = folders.find(|entry| entry.metadata().is_ok_and(is_it));
    found.map(|entry| entry.file_name())
}

fn identity_of(file: impl AsFd) -> Option<Identity> {
    fstat(file).ok().map(|found| (found.st_dev, found.st_ino))
}
