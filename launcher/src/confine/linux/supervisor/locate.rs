//! Finds the file that a waiting system call means.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use gofence_policy_core::{Access, Actor, PathRequest, Presence, Resolved, resolve};

use super::caller::{Caller, Seen, Unjudged};
use crate::confine::system::calls::Name;
use crate::unix::retry;

/// A file as the caller wrote it, joined to the folder that it starts from.
pub(super) struct Written {
    pub path: PathBuf,
    follow: bool,
    /// One name that is not followed, in a folder that the kernel named: there is no link to pass.
    pub is_real: bool,
}

impl Written {
    pub(super) fn of(caller: &Caller, name: Name) -> Seen<Self> {
        let path = if name.path == 0 {
            PathBuf::new()
        } else {
            caller.string(name.path)?.into()
        };
        Self::at(caller, name.descriptor, path, name.follow)
    }

    fn at(caller: &Caller, descriptor: i32, path: PathBuf, follow: bool) -> Seen<Self> {
        match path.as_os_str().as_bytes() {
            [b'/', ..] => Ok(Self {
                path,
                follow,
                is_real: false,
            }),
            [] if descriptor == libc::AT_FDCWD => Err(Unjudged::Doomed),
            [] => Ok(Self {
                path: caller.opened(descriptor)?,
                follow: false,
                is_real: false,
            }),
            name => {
                let is_real = !follow && !name.contains(&b'/') && !matches!(name, b"." | b"..");
                Ok(Self {
                    path: caller.opened(descriptor)?.join(&path),
                    follow,
                    is_real,
                })
            }
        }
    }
}

/// A file as the caller wrote it, and where that leads.
pub(super) struct Located {
    pub written: PathBuf,
    pub real: Resolved,
    pub follow: bool,
}

impl Located {
    pub(super) fn of(caller: &Caller, name: Name) -> Seen<Self> {
        Self::find(caller, Written::of(caller, name)?)
    }

    pub(super) fn at(caller: &Caller, path: PathBuf, follow: bool) -> Seen<Self> {
        Self::find(caller, Written::at(caller, libc::AT_FDCWD, path, follow)?)
    }

    pub(super) fn find(caller: &Caller, Written { path, follow, .. }: Written) -> Seen<Self> {
        let real = if path.is_relative() {
            // The descriptor is a pipe or a socket.
            Resolved {
                path: path.clone(),
                presence: Presence::Stream,
            }
        } else if let Some(real) = without_links(&path, follow) {
            real
        } else {
            resolve(&path, follow, Some(process_if_needed(caller, &path)))
                .map_err(|_| Unjudged::Unresolved(path.clone()))?
        };
        Ok(Self {
            written: path,
            real,
            follow,
        })
    }

    pub(super) fn exists(&self) -> bool {
        self.real.presence == Presence::Present
    }

    pub(super) fn request(&self, caller: &Caller, access: Access, actor: Actor) -> PathRequest<'_> {
        let caller = self
            .real
            .path
            .starts_with("/proc")
            .then(|| process_if_needed(caller, &self.real.path));
        PathRequest {
            path: &self.written,
            access,
            actor,
            follow: self.follow,
            caller,
        }
    }
}

/// `/proc/self` is the caller's process. Its thread serves as well, and is free, where the number
/// does not end up in the path.
fn process_if_needed(caller: &Caller, path: &Path) -> u32 {
    if path.starts_with("/proc") {
        caller.process()
    } else {
        caller.thread
    }
}

/// The common case in one call: if no link is on the way, the path is real as it is written.
fn without_links(path: &Path, follow: bool) -> Option<Resolved> {
    let text = CString::new(path.as_os_str().as_bytes()).ok()?;
    let flags = libc::O_PATH | libc::O_CLOEXEC | if follow { 0 } else { libc::O_NOFOLLOW };
    let how: [u64; 3] = [flags as u64, 0, libc::RESOLVE_NO_SYMLINKS];
    // SAFETY: `how` has the layout of `open_how`, and the descriptor is ours to close.
    let opened = unsafe {
        retry(|| {
            libc::syscall(
                libc::SYS_openat2,
                libc::AT_FDCWD,
                text.as_ptr(),
                &how,
                size_of_val(&how),
            )
        })
        .map(|found| libc::close(found as i32))
    };
    let presence = match opened {
        Ok(_) => Presence::Present,
        Err(error) if error.raw_os_error() != Some(libc::ENOENT) => return None,
        Err(_) if path.parent().is_some_and(Path::is_dir) => Presence::Missing,
        Err(_) => Presence::Unreachable,
    };
    let mut real = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::ParentDir => _ = real.pop(),
            name => real.push(name),
        }
    }
    Some(Resolved {
        path: real,
        presence,
    })
}
