//! Follows a long path a few thousand bytes at a time.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat, openat2};
use rustix::io::Errno;

const PATH_MAX: usize = 4096;
/// This leaves room for a descriptor's name in `/proc`.
const LONGEST_STEP: usize = 4000;
pub(super) const HANDLE: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);

pub(super) fn is_long(path: &Path) -> bool {
    path.as_os_str().len() >= PATH_MAX
}

pub(super) fn name_in_proc(file: impl AsFd) -> PathBuf {
    format!("/proc/thread-self/fd/{}", file.as_fd().as_raw_fd()).into()
}

/// `None` if the path needs none.
pub(super) fn stand_in(path: &Path) -> io::Result<Option<(File, PathBuf)>> {
    let open = |from: BorrowedFd, step: &[u8]| openat(from, step, HANDLE, Mode::empty());
    let (Some(folder), rest) = approach(path, open)? else {
        return Ok(None);
    };
    let through = name_in_proc(&folder);
    // Without `/proc`, all that is deep would seem to be missing.
    if !through.exists() {
        return Err(Errno::NAMETOOLONG.into());
    }
    let name = through.join(std::ffi::OsStr::from_bytes(rest));
    Ok(Some((folder.into(), name)))
}

/// A handle that only names the file. It succeeds only if the path as written is the real one.
pub fn open_without_links(path: &Path, follow_last: bool) -> Result<OwnedFd, Errno> {
    let open = |from: BorrowedFd, step: &[u8], flags| {
        openat2(from, step, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)
    };
    let (folder, rest) = approach(path, |from, step| open(from, step, HANDLE))?;
    let mut flags = HANDLE;
    flags.set(OFlags::NOFOLLOW, !follow_last);
    open(folder.as_ref().map_or(CWD, AsFd::as_fd), rest, flags)
}

/// Opens folders along a long path until the rest of it is short. `system_linux.go` has the twin.
fn approach(
    path: &Path,
    open: impl Fn(BorrowedFd, &[u8]) -> Result<OwnedFd, Errno>,
) -> Result<(Option<OwnedFd>, &[u8]), Errno> {
    let (mut folder, mut rest) = (None::<OwnedFd>, path.as_os_str().as_bytes());
    while is_long(path) && rest.len() > LONGEST_STEP {
        let last_slash = rest[..LONGEST_STEP].iter().rposition(|&byte| byte == b'/');
        let end = last_slash.filter(|&at| at > 0).ok_or(Errno::NAMETOOLONG)?;
        folder = Some(open(
            folder.as_ref().map_or(CWD, AsFd::as_fd),
            &rest[..end],
        )?);
        let next_name = rest[end..].iter().position(|&byte| byte != b'/');
        rest = next_name.map_or(b".", |at| &rest[end + at..]);
    }
    Ok((folder, rest))
}
