//! What the journal asks of Linux and macOS.

#[path = "removal.rs"]
mod removal;

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, lchown, symlink};
use std::path::Path;

use gofence_policy_core::deep::reach;
use rustix::fs::{Mode, OFlags, open};

pub use self::removal::remove_tree;
use crate::stamp::{Attributes, Kind, OWNER_READS, Stamp, Status, Time};

#[cfg(target_os = "linux")]
pub(crate) const LONGEST_PATH: usize = usize::MAX;
#[cfg(not(target_os = "linux"))]
pub(crate) const LONGEST_PATH: usize = libc::PATH_MAX as usize;
const OWNER_WRITES: u32 = 0o200;

pub(crate) fn status(_: &Path, metadata: &Metadata) -> io::Result<Status> {
    Ok(Status {
        device: metadata.dev(),
        inode: metadata.ino(),
        device_number: metadata.rdev(),
        mode: metadata.mode(),
        owner: (metadata.uid(), metadata.gid()),
        names: metadata.nlink(),
        touched: Time(metadata.ctime(), metadata.ctime_nsec() as u32),
    })
}

/// For reading, without a new access time where the system allows that.
pub(crate) fn open_unnoticed(path: &Path) -> io::Result<File> {
    as_owner(path, OWNER_READS, || open_to_read(path))
}

/// If `work` is denied because the file is closed to its owner, opens that for a second try.
fn as_owner<T>(path: &Path, rights: u32, work: impl Fn() -> io::Result<T>) -> io::Result<T> {
    work().or_else(|error| {
        if error.kind() != io::ErrorKind::PermissionDenied {
            return Err(error);
        }
        let found = reach(path)?.symlink_metadata()?;
        let (mode, is_closed) = (found.mode(), found.mode() & rights != rights);
        if !is_closed || found.is_symlink() || set_mode(path, mode | rights).is_err() {
            return Err(error);
        }
        let result = work();
        set_mode(path, mode).and(result)
    })
}

fn open_to_read(path: &Path) -> io::Result<File> {
    let path = &*reach(path)?;
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
    #[cfg(target_os = "linux")]
    match open(path, flags | OFlags::NOATIME, Mode::empty()) {
        Err(rustix::io::Errno::PERM) => {}
        opened => return Ok(opened?.into()),
    }
    Ok(open(path, flags, Mode::empty())?.into())
}

/// Whether no process on the machine has the file open or mapped: for writing, or `at_all`.
/// The kernel grants a lease only then. `None` if it does not tell.
#[cfg(target_os = "linux")]
pub(crate) fn is_unused(path: &Path, at_all: bool) -> Option<bool> {
    use std::os::fd::AsRawFd;
    const F_SETSIG: i32 = 10;
    let file = open_to_read(path).ok()?;
    let lease = if at_all { libc::F_WRLCK } else { libc::F_RDLCK };
    // SAFETY: both requests take numbers. An open during the lease would send SIGIO, which kills,
    // so a signal that is ignored takes its place.
    let granted = unsafe {
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, lease) == 0
    };
    (granted || io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock).then_some(granted)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_unused(_: &Path, _at_all: bool) -> Option<bool> {
    None
}

/// Makes `copy` share the file's blocks, on a file system that can.
#[cfg(target_os = "linux")]
pub(crate) fn reflink(file: &File, copy: &Path) -> io::Result<()> {
    let cloned = rustix::fs::ioctl_ficlone(File::create_new(copy)?, file);
    Ok(cloned.inspect_err(|_| _ = fs::remove_file(copy))?)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn reflink(file: &File, copy: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, CloneFlags, fclonefileat};
    Ok(fclonefileat(file, CWD, copy, CloneFlags::empty())?)
}

/// Makes passing `ulimit -f` an error, not death. Unlike ignoring the signal, children inherit nothing.
pub(crate) fn survive_size_limit() {
    extern "C" fn nothing(_: libc::c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, nothing as *const () as libc::sighandler_t) };
}

pub(crate) fn make_private_folder(path: &Path, with_parents: bool) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    builder
        .mode(0o700)
        .recursive(with_parents)
        .create(reach(path)?)
}

/// Makes a link or a special file.
pub(crate) fn make(path: &Path, stamp: &Stamp) -> io::Result<()> {
    let path = &*reach(path)?;
    if let Kind::Link(target) = &stamp.kind {
        return symlink(target, path);
    }
    let number = match stamp.kind {
        Kind::Special(number) => number,
        _ => 0,
    };
    let name = std::ffi::CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the name ends in a NUL. rustix has this call for Linux alone.
    match unsafe { libc::mknod(name.as_ptr(), stamp.mode as _, number as _) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

pub(crate) fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(reach(path)?)
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(reach(path)?, fs::Permissions::from_mode(mode & 0o7777))
}

pub(crate) fn set_owner(path: &Path, (user, group): (u32, u32)) -> io::Result<()> {
    lchown(reach(path)?, Some(user), Some(group))
}

/// Extended attributes and access lists. Security labels are the system's to give.
pub(crate) fn attributes(path: &Path) -> Attributes {
    let is_users = |name: &OsStr| !name.as_bytes().starts_with(b"security.");
    let value = |name: &OsStr| as_owner(path, OWNER_READS, || xattr::get(reach(path)?, name));
    let names = reach(path).and_then(xattr::list).into_iter().flatten();
    let mut found: Attributes = (names.filter(|name| is_users(name)))
        .filter_map(|name| Some((name.clone(), value(&name).ok()??)))
        .collect();
    found.sort();
    found
}

pub(crate) fn set_attributes(path: &Path, wanted: &Attributes) -> io::Result<()> {
    let present = attributes(path);
    for (name, _) in present.iter().filter(|pair| !wanted.contains(pair)) {
        as_owner(path, OWNER_WRITES, || xattr::remove(reach(path)?, name))?;
    }
    let mut missing = wanted.iter().filter(|pair| !present.contains(pair));
    missing.try_for_each(|(name, value)| {
        as_owner(path, OWNER_WRITES, || xattr::set(reach(path)?, name, value))
    })
}

/// The inode that the listing gave, if it gives any.
pub(crate) fn listed_inode(entry: &walkdir::DirEntry) -> Option<u64> {
    Some(walkdir::DirEntryExt::ino(entry))
}

pub(crate) fn check_writable(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(
        folder.join("."),
        rustix::fs::Access::WRITE_OK,
    )?)
}
