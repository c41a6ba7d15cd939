//! Turns the calls that open, make, move or change files into a read or a [`Change`].
//!
//! A call that the system would fail anyway goes on, so that the caller gets the system's own error.

use std::path::Path;

use gofence_policy_core::{Access, Actor, PathRequest, Presence, Resolved, deep};

use super::caller::{Caller, Seen};
use super::change::Change;
use super::locate::{Located, Written};
use super::{Reply, Supervisor};
use crate::confine::review::Attempt;
use crate::confine::system::calls::Name;

/// Whether an `open` with these flags can change nothing.
pub(super) fn only_reads(flags: i32) -> bool {
    flags & libc::O_PATH != 0 || !writes(flags) && flags & libc::O_CREAT == 0
}

fn writes(flags: i32) -> bool {
    flags & libc::O_ACCMODE != libc::O_RDONLY || flags & libc::O_TRUNC != 0
}

impl Supervisor {
    /// `how` is the address of an `open_how`: the flags, the mode and how to resolve the path.
    pub(super) fn open_how(&mut self, caller: &Caller, mut name: Name, how: u64) -> Seen<Reply> {
        // The other ways to resolve only make the call fail where it would have succeeded.
        name.in_root = caller.word(how.wrapping_add(16))? & libc::RESOLVE_IN_ROOT != 0;
        self.open(caller, name, caller.word(how)? as i32)
    }

    pub(super) fn open(&mut self, caller: &Caller, name: Name, flags: i32) -> Seen<Reply> {
        if only_reads(flags) {
            return self.open_to_read(caller, name, flags);
        }
        let has = |flag| flags & flag == flag;
        let (is_exclusive, writes) = (has(libc::O_CREAT | libc::O_EXCL), writes(flags));
        let follow = !has(libc::O_NOFOLLOW) && !is_exclusive;
        let mut file = Located::of(caller, name.following(follow))?;
        deep::note(&file.real.path);
        let change = match file.real.presence {
            Presence::Missing if has(libc::O_CREAT) => {
                let path = file.real.path.clone();
                let reply = self.create(caller, file, Access::Write);
                // An approval is for one call, and audit mode records each.
                let is_settled = self.of.plan.enforces && !self.of.plan.asks;
                if writes && is_settled && reply == Reply::Proceed {
                    self.just_made.note(caller.thread, path);
                }
                return Ok(reply);
            }
            Presence::Present if is_exclusive => return Ok(Reply::Proceed),
            Presence::Present if has(libc::O_TMPFILE) => {
                file.real.path.push("(unnamed file)");
                Change::Create(file, Access::Write)
            }
            Presence::Present if writes && has(libc::O_APPEND) && !has(libc::O_TRUNC) => {
                Change::Append(file)
            }
            Presence::Present if writes => Change::Overwrite(file),
            _ => return Ok(self.read(caller, &file)),
        };
        Ok(self.before_change(caller, change))
    }

    pub(super) fn open_to_read(&self, caller: &Caller, name: Name, flags: i32) -> Seen<Reply> {
        if flags & libc::O_PATH != 0 {
            return Ok(Reply::Proceed);
        }
        let written = Written::of(caller, name.following(flags & libc::O_NOFOLLOW == 0))?;
        if written.is_real && self.may_read_real(&written.path) {
            deep::note(&written.path);
            return Ok(Reply::Proceed);
        }
        let Some(file) = Located::if_there(caller, written)? else {
            return Ok(Reply::Proceed);
        };
        deep::note(&file.real.path);
        Ok(self.read(caller, &file))
    }

    fn read(&self, caller: &Caller, file: &Located) -> Reply {
        if !file.exists() {
            Reply::Proceed
        } else if self.is_hidden_from_pgrep(caller, &file.real.path) {
            Reply::Fail(libc::EACCES)
        } else {
            self.access(caller, file, Access::Read, Attempt::Open)
        }
    }

    /// How tools walk a tree, and so worth deciding without a look at the file system.
    fn may_read_real(&self, path: &Path) -> bool {
        let real = Resolved {
            path: path.to_owned(),
            presence: Presence::Present,
        };
        let request = PathRequest::new(path, Access::Read, Actor::Command);
        !path.starts_with("/proc") && self.fence().resolved_path(&request, &real).is_ok()
    }

    pub(super) fn create(&mut self, caller: &Caller, file: Located, access: Access) -> Reply {
        match file.real.presence {
            Presence::Missing => self.before_change(caller, Change::Create(file, access)),
            _ => Reply::Proceed,
        }
    }

    pub(super) fn change(
        &mut self,
        caller: &Caller,
        name: Name,
        change: fn(Located) -> Change,
    ) -> Seen<Reply> {
        let file = Located::if_there(caller, Written::of(caller, name)?)?;
        Ok(file.map_or(Reply::Proceed, |file| {
            self.before_change(caller, change(file))
        }))
    }

    /// The descriptor was judged when it was opened, so one that leads nowhere is no matter.
    pub(super) fn rewrite(&mut self, caller: &Caller, name: Name) -> Seen<Reply> {
        self.change(caller, name, Change::Rewrite)
            .or(Ok(Reply::Proceed))
    }

    pub(super) fn rename(
        &mut self,
        caller: &Caller,
        from: Name,
        to: Name,
        flags: u32,
    ) -> Seen<Reply> {
        let (from, to) = (Located::of(caller, from)?, Located::of(caller, to)?);
        let exchanges = flags & libc::RENAME_EXCHANGE != 0;
        let change = match to.real.presence {
            _ if !from.exists() => None,
            Presence::Present if exchanges => Some(Change::Exchange(from, to)),
            Presence::Present if flags & libc::RENAME_NOREPLACE != 0 => None,
            Presence::Missing if exchanges => None,
            Presence::Unreachable => None,
            _ => Some(Change::Rename(from, to)),
        };
        Ok(change.map_or(Reply::Proceed, |change| self.before_change(caller, change)))
    }

    pub(super) fn link(&mut self, caller: &Caller, from: Name, to: Name) -> Seen<Reply> {
        let (from, to) = (Located::of(caller, from)?, Located::of(caller, to)?);
        Ok(if from.exists() && to.real.presence == Presence::Missing {
            self.before_change(caller, Change::Link(from, to))
        } else {
            // The source may be a file that has no name yet.
            self.create(caller, to, Access::Write)
        })
    }
}
