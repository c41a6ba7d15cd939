//! Removes a tree that a program has filled, however deep it is and whatever its modes.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gofence_policy_core::deep;
use rustix::fs::{AtFlags, CWD, Dir, Mode, OFlags, Stat, fchmod, fstat, openat, unlinkat};
use rustix::io::Errno;

const FOLDER: OFlags = OFlags::DIRECTORY
    .union(OFlags::NOFOLLOW)
    .union(OFlags::CLOEXEC);

/// A folder on the way down. Only the lowest is open, so that depth costs no descriptors.
struct Level {
    name: CString,
    status: Stat,
    /// What is in it and could not be unlinked, as folders cannot.
    left: Vec<CString>,
}

/// Removes all that it can of a folder, and gives the first failure. It follows no link, enters no
/// other file system, and changes the mode of folders alone, which have no other names.
pub fn remove_tree(top: &Path) -> io::Result<()> {
    let top = deep::reach(top)?;
    let (mut here, level) = enter(CWD, CString::new(top.as_os_str().as_bytes())?, None)?;
    let (mut levels, mut outcome) = (vec![level], Ok(()));
    let mut note = |step: Result<(), Errno>| {
        outcome = outcome.and(if step == Err(Errno::NOENT) {
            Ok(())
        } else {
            step
        });
    };
    while let Some(mut level) = levels.pop() {
        if let Some(name) = level.left.pop() {
            let entered = enter(here.as_fd(), name.clone(), Some(&level.status));
            levels.push(level);
            match entered {
                Ok((folder, level)) => {
                    here = folder;
                    levels.push(level);
                }
                Err(_) => note(remove_entry(here.as_fd(), &name)),
            }
        } else if let Some(above) = levels.last() {
            here = openat(&here, "..", FOLDER, Mode::empty())?;
            let found = fstat(&here)?;
            if (found.st_dev, found.st_ino) != (above.status.st_dev, above.status.st_ino) {
                return Err(io::Error::other("it was moved while it was being removed"));
            }
            note(unlinkat(&here, &level.name, AtFlags::REMOVEDIR));
        } else {
            note(unlinkat(CWD, &level.name, AtFlags::REMOVEDIR));
        }
    }
    Ok(outcome?)
}

/// For what cannot be entered: it may be an empty folder, and otherwise this says why it stays.
fn remove_entry(folder: BorrowedFd, name: &CStr) -> Result<(), Errno> {
    match unlinkat(folder, name, AtFlags::REMOVEDIR) {
        Err(Errno::NOTDIR) => unlinkat(folder, name, AtFlags::empty()),
        removed => removed,
    }
}

/// Opens a folder, and unlinks its files.
fn enter(from: BorrowedFd, name: CString, above: Option<&Stat>) -> Result<(OwnedFd, Level), Errno> {
    let open = || openat(from, &name, FOLDER, Mode::empty());
    let folder = match open() {
        Err(Errno::ACCESS) => unlock(from, &name).and_then(|()| open()),
        opened => opened,
    }?;
    let status = fstat(&folder)?;
    if above.is_some_and(|above| above.st_dev != status.st_dev) {
        return Err(Errno::XDEV);
    }
    if !Mode::from_raw_mode(status.st_mode).contains(Mode::RWXU) {
        // Root needs no rights, and anyone else fails at the next step.
        _ = fchmod(&folder, Mode::RWXU);
    }
    let names = Dir::read_from(&folder)?.map(|entry| Ok(entry?.file_name().to_owned()));
    let mut left = names.collect::<Result<Vec<_>, Errno>>()?;
    left.retain(|name| {
        !matches!(name.to_bytes(), b"." | b"..")
            && unlinkat(&folder, name, AtFlags::empty()).is_err()
    });
    Ok((folder, Level { name, status, left }))
}

/// Gives its owner a folder that cannot be opened. Linux's `fchmodat` would follow a link.
#[cfg(target_os = "linux")]
fn unlock(from: BorrowedFd, name: &CStr) -> Result<(), Errno> {
    use std::os::fd::AsRawFd;
    let handle = openat(from, name, FOLDER | OFlags::PATH, Mode::empty())?;
    let through = format!("/proc/thread-self/fd/{}", handle.as_raw_fd());
    rustix::fs::chmod(through, Mode::RWXU)
}

#[cfg(not(target_os = "linux"))]
fn unlock(from: BorrowedFd, name: &CStr) -> Result<(), Errno> {
    rustix::fs::chmodat(from, name, Mode::RWXU, AtFlags::SYMLINK_NOFOLLOW)
}
