//! Finds the file that a waiting system call means.

use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gofence_policy_core::{
    Access, Actor, PathRequest, Presence, Resolved, clean, deep, resolve, resolve_in_root,
};

use super::caller::{Caller, Seen, Unjudged};
use crate::confine::system::calls::{Name, here};

/// A file as the caller wrote it, joined to the folder that it starts from.
pub(super) struct Written {
    pub path: PathBuf,
    follow: bool,
    /// The kernel named it, or its folder and the rest is one name that is not followed. So there is
    /// no link to pass.
    pub is_real: bool,
    /// Where it leads, if only the call itself could tell.
    real: Option<Resolved>,
}

impl Written {
    pub(super) fn of(caller: &Caller, name: Name) -> Seen<Self> {
        let path = if name.path == 0 {
            PathBuf::new()
        } else {
            caller.string(name.path)?.into()
        };
        Self::at(caller, name, path)
    }

    fn at(caller: &Caller, name: Name, path: PathBuf) -> Seen<Self> {
        let (start, mut follow) = (|| caller.opened(name.descriptor), name.follow);
        let (mut is_real, mut real) = (false, None);
        let path = match path.as_os_str().as_bytes() {
            [] if !name.means_descriptor() => return Err(Unjudged::Doomed),
            [] => {
                (follow, is_real) = (false, true);
                start()?
            }
            _ if name.in_root && start()? != Path::new("/") => {
                let (root, inner) = (start()?, clean(&Path::new("/").join(&path)));
                let resolved = resolve_in_root(&root, &path, follow);
                real = Some(resolved.map_err(|_| Unjudged::Unresolved(path.clone()))?);
                root.iter().chain(inner.iter().skip(1)).collect()
            }
            [b'/', ..] => path,
            text => {
                is_real = !follow && !text.contains(&b'/') && !matches!(text, b"." | b"..");
                start()?.join(&path)
            }
        };
        Ok(Self {
            path,
            follow,
            is_real,
            real,
        })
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
        let written = Written::at(caller, here(0).following(follow), path)?;
        Self::find(caller, written)
    }

    /// For a call that is no matter unless the file exists.
    pub(super) fn if_there(caller: &Caller, written: Written) -> Seen<Option<Self>> {
        let file = Self::locate(caller, written, |_| Presence::Missing)?;
        Ok(Some(file).filter(Self::exists))
    }

    fn find(caller: &Caller, written: Written) -> Seen<Self> {
        Self::locate(caller, written, |path| {
            match path.parent().is_some_and(deep::is_dir) {
                true => Presence::Missing,
                false => Presence::Unreachable,
            }
        })
    }

    /// `absence` tells in what way a path without links is not there.
    fn locate(caller: &Caller, written: Written, absence: fn(&Path) -> Presence) -> Seen<Self> {
        let (path, follow) = (written.path, written.follow);
        let real = if path.is_relative() {
            // The descriptor is a pipe or a socket.
            Resolved {
                path: path.clone(),
                presence: Presence::Stream,
            }
        } else if let Some(real) = written.real {
            real
        } else if let Some(is_there) = exists_without_links(&path, follow, written.is_real) {
            let presence = match is_there {
                true => Presence::Present,
                false => absence(&path),
            };
            let path = clean(&path);
            Resolved { path, presence }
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

    pub(super) fn following(&mut self, follow: bool) -> &Self {
        self.follow = follow;
        self
    }

    pub(super) fn exists(&self) -> bool {
        self.real.presence == Presence::Present
    }

    pub(super) fn request(&self, caller: &Caller, access: Access, actor: Actor) -> PathRequest<'_> {
        let real = &self.real.path;
        PathRequest {
            path: &self.written,
            access,
            actor,
            follow: self.follow,
            caller: real.starts_with("/proc").then(|| caller.process()),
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
/// `None` if there is a link, or some other trouble.
fn exists_without_links(path: &Path, follow: bool, is_real: bool) -> Option<bool> {
    let found = match is_real {
        true => deep::symlink_metadata(path).map(drop),
        false => (deep::open_without_links(path, follow).map(drop)).map_err(Into::into),
    };
    match found {
        Ok(()) => Some(true),
        Err(error) => (error.kind() == ErrorKind::NotFound).then_some(false),
    }
}
