//! Judges the calls that open, make, move or change files.
//!
//! A call that the system would fail anyway goes on, so that the caller gets the system's own error.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gofence_policy_core::{
    Access, Actor, Denial, Kind, Operation, PathRequest, Presence, Resolved,
};

use super::caller::{Caller, Seen};
use super::locate::{Located, Written};
use super::{DENIED, Supervisor, Verdict, git};
use crate::confine::system::calls::Name;
use crate::confine::system::floor::{HARMLESS_DEVICES, SHARED_MEMORY};
use crate::session::invariant;

impl Supervisor {
    pub(super) fn open(&mut self, caller: &Caller, name: Name, flags: i32) -> Seen<Verdict> {
        let has = |flag| flags & flag == flag;
        if has(libc::O_PATH) {
            return Ok(Verdict::Proceed);
        }
        let is_exclusive = has(libc::O_CREAT | libc::O_EXCL);
        let written = Written::of(
            caller,
            name.following(!has(libc::O_NOFOLLOW) && !is_exclusive),
        )?;
        let only_reads =
            flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) == libc::O_RDONLY;
        if only_reads && written.is_real && self.may_read_real(&written.path) {
            return Ok(Verdict::Proceed);
        }
        let mut file = Located::find(caller, written)?;
        let access = match file.real.presence {
            Presence::Missing if has(libc::O_CREAT) => Access::Write,
            Presence::Present if is_exclusive => return Ok(Verdict::Proceed),
            Presence::Present
                if flags & libc::O_ACCMODE != libc::O_RDONLY || has(libc::O_TRUNC) =>
            {
                Access::Write
            }
            Presence::Present => Access::Read,
            _ => return Ok(Verdict::Proceed),
        };
        if has(libc::O_TMPFILE) {
            file.real.path.push("(unnamed file)");
        } else if HARMLESS_DEVICES
            .iter()
            .any(|device| file.real.path.starts_with(device))
        {
            return Ok(Verdict::Proceed);
        }
        Ok(match self.access(caller, &file, access) {
            Verdict::Proceed if is_exclusive && file.real.path.ends_with("index.lock") => {
                self.lock_index(caller, &file.real.path)
            }
            verdict => verdict,
        })
    }

    /// How tools walk a tree, and so worth deciding without a look at the file system.
    fn may_read_real(&self, path: &Path) -> bool {
        let real = Resolved {
            path: path.to_owned(),
            presence: Presence::Present,
        };
        let request = PathRequest::new(path, Access::Read, Actor::Command);
        !path.starts_with("/proc")
            && self
                .of
                .session
                .fence()
                .resolved_path(&request, &real)
                .is_ok()
    }

    pub(super) fn create(&self, caller: &Caller, name: Name, access: Access) -> Seen<Verdict> {
        Ok(self.create_at(caller, &Located::of(caller, name)?, access))
    }

    pub(super) fn create_at(&self, caller: &Caller, file: &Located, access: Access) -> Verdict {
        if file.real.presence == Presence::Missing {
            self.access(caller, file, access)
        } else {
            Verdict::Proceed
        }
    }

    pub(super) fn change(&self, caller: &Caller, name: Name) -> Seen<Verdict> {
        let file = Located::of(caller, name)?;
        if file.exists() {
            Ok(self.alter(caller, file))
        } else {
            Ok(Verdict::Proceed)
        }
    }

    /// The policy lets the null device be used by what follows links, and `touch` does it no harm.
    pub(super) fn touch(&self, caller: &Caller, name: Name) -> Seen<Verdict> {
        let file = Located {
            follow: true,
            ..Located::of(caller, name)?
        };
        Ok(if file.exists() {
            self.access(caller, &file, Access::Write)
        } else {
            Verdict::Proceed
        })
    }

    /// Acts on the entry itself, so that root cannot remove the null device or change its mode.
    fn alter(&self, caller: &Caller, file: Located) -> Verdict {
        self.access(
            caller,
            &Located {
                follow: false,
                ..file
            },
            Access::Write,
        )
    }

    pub(super) fn rename(&self, caller: &Caller, from: Name, to: Name) -> Seen<Verdict> {
        let (from, to) = (Located::of(caller, from)?, Located::of(caller, to)?);
        if !from.exists() || to.real.presence == Presence::Unreachable {
            return Ok(Verdict::Proceed);
        }
        let is_folder = from
            .real
            .path
            .symlink_metadata()
            .is_ok_and(|found| found.is_dir());
        if !is_folder {
            return Ok(match self.alter(caller, from) {
                Verdict::Proceed => self.alter(caller, to),
                refused => refused,
            });
        }
        let fence = self.of.session.fence();
        let decide = |actor| {
            let request = PathRequest {
                caller: Some(caller.thread),
                ..from.request(caller, Access::Write, actor)
            };
            fence.tree(&request, Some(&to.written)).map(drop)
        };
        Ok(self.decide(caller, &from, decide).map_or_else(
            |denial| self.refuse_path(caller, *denial),
            |()| Verdict::Proceed,
        ))
    }

    /// A hard link is a second way to write its source.
    pub(super) fn link(&self, caller: &Caller, from: Name, to: Name) -> Seen<Verdict> {
        let (from, to) = (Located::of(caller, from)?, Located::of(caller, to)?);
        if from.exists()
            && to.real.presence == Presence::Missing
            && let Err(denial) = self.decide_access(caller, &from, Access::Write)
        {
            // A local `git clone` tries to link each object, and copies it when it cannot.
            let verdict = if git::is_git(caller) {
                self.decline_quietly(&denial)
            } else {
                self.refuse_path(caller, *denial)
            };
            if verdict != Verdict::Proceed {
                return Ok(verdict);
            }
        }
        Ok(self.create_at(caller, &to, Access::Write))
    }

    pub(super) fn access(&self, caller: &Caller, file: &Located, access: Access) -> Verdict {
        if access != Access::Read && self.was_refused(caller) {
            return DENIED;
        }
        self.decide_access(caller, file, access).map_or_else(
            |denial| self.refuse_path(caller, *denial),
            |()| Verdict::Proceed,
        )
    }

    fn decide_access(
        &self,
        caller: &Caller,
        file: &Located,
        access: Access,
    ) -> Result<(), Box<Denial>> {
        let fence = self.of.session.fence();
        self.decide(caller, file, |actor| {
            fence
                .resolved_path(&file.request(caller, access, actor), &file.real)
                .map(drop)
        })
    }

    /// Finding out whether the caller is git costs a system call, so that waits until it matters.
    fn decide(
        &self,
        caller: &Caller,
        file: &Located,
        decide: impl Fn(Actor) -> Result<(), Box<Denial>>,
    ) -> Result<(), Box<Denial>> {
        match decide(Actor::Command) {
            Err(_) if git::is_git(caller) || git::is_editing_for_git(caller, &file.real.path) => {
                decide(Actor::Git)
            }
            decision => decision,
        }
    }

    pub(super) fn unresolved(&self, caller: &Caller, path: &Path) -> Verdict {
        let (reason, hint) = (
            "gofence cannot tell where this path leads".to_owned(),
            "Use a shorter path.",
        );
        self.settle(
            caller,
            invariant(
                Operation::Read,
                &path.to_string_lossy(),
                "unresolved",
                reason,
                hint,
            ),
        )
    }

    fn refuse_path(&self, caller: &Caller, denial: Denial) -> Verdict {
        let path = Path::new(&denial.target);
        let is_unlisted = denial.kind == Kind::Unlisted;
        let is_approved = self
            .of
            .approved
            .iter()
            .any(|approved| path.starts_with(approved));
        let is_read = denial.operation == Operation::Read;
        let fence = self.of.session.fence();
        if is_unlisted && (is_approved || is_shared_between_workers(path))
            || is_read && git::is_only_checking(fence, caller, path)
            || denial.operation == Operation::Write && git::is_checking_out(fence, caller, path)
        {
            Verdict::Proceed
        } else if is_unlisted && is_optional_write(path)
            || is_listing_processes(caller, path)
            || git::does_without(caller, &denial)
        {
            self.decline_quietly(&denial)
        } else {
            self.settle(caller, denial)
        }
    }
}

/// Named semaphores, and the shared memory of Python's multiprocessing.
fn is_shared_between_workers(path: &Path) -> bool {
    let name = path
        .strip_prefix(SHARED_MEMORY)
        .map_or(&[][..], |name| name.as_os_str().as_bytes());
    ["sem.", "psm_", "pym-"]
        .iter()
        .any(|start| name.starts_with(start.as_bytes()))
}

/// Caches, counters and thread names that tools write in passing, and never miss.
fn is_optional_write(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let is_own_setting = text.starts_with("/proc/")
        && (text.ends_with("/comm") || text.ends_with("/coredump_filter"));
    is_own_setting
        || text.contains("/__pycache__")
        || text.contains("/go/telemetry")
        || text.ends_with("/.config/go")
}

/// These read every process's environment, whether or not they were asked to show it.
fn is_listing_processes(caller: &Caller, path: &Path) -> bool {
    path.starts_with("/proc")
        && path.ends_with("environ")
        && ["ps", "top", "pgrep", "pkill", "w"].contains(&&*caller.name())
}
