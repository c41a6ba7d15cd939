//! Finds where a path really leads, as the kernel would: through links, `..` and `/proc`.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{io, process};

use super::system;

const MOST_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub struct Resolved {
    pub path: PathBuf,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Present,
    /// Its folder exists.
    Missing,
    /// A folder on the way is missing or cannot be entered, so the system would fail the call.
    Unreachable,
    /// One of the caller's standard streams, or a pipe or socket that it holds.
    Stream,
}

/// Resolves an absolute `path`. `/proc/self` means `caller`, by default this process.
/// What does not exist is taken as written, so that a path can be judged before it is made.
pub fn resolve(path: &Path, follow_last: bool, caller: Option<u32>) -> io::Result<Resolved> {
    let follow_last = follow_last || system::ends_in_alias(path);
    resolve_with(path, follow_last, caller, &mut system::read_link)
}

/// What [`resolve`] would give, in one call, if `path` exists and passes no link.
pub(super) fn without_links(path: &Path, follow_last: bool) -> Option<Resolved> {
    #[cfg(target_os = "linux")]
    let is_real = super::deep::open_without_links(path, follow_last).is_ok();
    #[cfg(not(target_os = "linux"))]
    let is_real = {
        _ = follow_last;
        false
    };
    // `/proc/self` is the caller's folder even where it is not followed.
    let path = is_real.then(|| clean(path));
    let path = path.filter(|it| it.is_absolute() && !it.starts_with("/proc"))?;
    let presence = Presence::Present;
    Some(Resolved { path, presence })
}

/// Like [`resolve`], with the real folder `root` in the place of `/`: for `path` itself, for `..`
/// and for the targets of links.
pub fn resolve_in_root(root: &Path, path: &Path, follow_last: bool) -> io::Result<Resolved> {
    let outer = |path: &Path| root.iter().chain(path.iter().skip(1)).collect::<PathBuf>();
    let mut read_link = |path: &Path| system::read_link(&outer(path));
    let path = Path::new("/").join(path);
    let inner = resolve_with(&path, follow_last, None, &mut read_link)?;
    Ok(Resolved {
        path: outer(&inner.path),
        ..inner
    })
}

pub(super) fn resolve_with(
    path: &Path,
    follow_last: bool,
    caller: Option<u32>,
    read_link: &mut dyn FnMut(&Path) -> io::Result<PathBuf>,
) -> io::Result<Resolved> {
    // The system follows a link that is written with a trailing `/` or `/.`.
    let bytes = path.as_os_str().as_encoded_bytes();
    let follow_last = follow_last || bytes.ends_with(b"/") || bytes.ends_with(b"/.");
    let (mut real, mut pending) = (PathBuf::new(), Vec::new());
    let (mut presence, mut links) = (Presence::Present, 0);
    push_names(&system::spelt(path), &mut real, &mut pending);
    while let Some(name) = pending.pop() {
        if presence == Presence::Missing {
            presence = Presence::Unreachable;
        }
        if name == ".." {
            real.pop();
            continue;
        }
        let is_self = (name == "self" || name == "thread-self") && real == Path::new("/proc");
        real.push(if is_self {
            caller.unwrap_or_else(process::id).to_string().into()
        } else {
            name
        });
        let is_last = pending.is_empty();
        match read_link(&real) {
            Ok(_) if is_last && !follow_last => {}
            Ok(target) if is_last && is_stream(&real, &target, caller) => {
                presence = Presence::Stream
            }
            Ok(_) if links == MOST_LINKS => presence = Presence::Unreachable,
            Ok(target) => {
                links += 1;
                real.pop();
                push_names(&target, &mut real, &mut pending);
            }
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound if presence == Presence::Present => {
                    presence = Presence::Missing
                }
                io::ErrorKind::NotFound
                | io::ErrorKind::NotADirectory
                | io::ErrorKind::PermissionDenied => presence = Presence::Unreachable,
                io::ErrorKind::InvalidInput => {}
                _ if links == MOST_LINKS => presence = Presence::Unreachable,
                // A name too long for any file system cannot be a link; a path too long to ask about may hold one.
                io::ErrorKind::InvalidFilename
                    if real.file_name().is_some_and(|name| name.len() > 255) =>
                {
                    presence = Presence::Unreachable
                }
                _ => return Err(error),
            },
        }
    }
    Ok(Resolved {
        path: real,
        presence,
    })
}

/// Queues the names of `path`, first name last; an absolute path also restarts `real`.
fn push_names(path: &Path, real: &mut PathBuf, pending: &mut Vec<OsString>) {
    let queued = pending.len();
    for component in path.components() {
        match component {
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::CurDir => {}
            Component::ParentDir | Component::Normal(_) => {
                pending.push(component.as_os_str().to_owned())
            }
        }
    }
    pending[queued..].reverse();
}

/// What `/proc/self` means to `caller`.
pub(super) fn proc_folder(caller: Option<u32>) -> PathBuf {
    format!("/proc/{}", caller.unwrap_or_else(process::id)).into()
}

fn is_stream(link: &Path, target: &Path, caller: Option<u32>) -> bool {
    let in_proc = || link.parent() == Some(&proc_folder(caller).join("fd"));
    // Only on macOS is /dev/fd a folder and no link.
    (link.starts_with("/dev/fd") && link != Path::new("/dev/fd")
        || link.starts_with("/proc") && in_proc())
        && (["0", "1", "2"].iter().any(|number| link.ends_with(number))
            || target.is_relative()
            || target.to_string_lossy().starts_with("/memfd:"))
}

/// Drops `.` and `..` without looking at the file system.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::with_capacity(path.as_os_str().len());
    for component in system::spelt(path).components() {
        match component {
            Component::ParentDir => _ = cleaned.pop(),
            Component::CurDir => {}
            _ => cleaned.push(component),
        }
    }
    cleaned
}
