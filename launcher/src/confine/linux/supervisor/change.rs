//! The one place that every change to the file system passes before it happens.

use gofence_policy_core::Access;

use super::caller::Caller;
use super::locate::Located;
use super::{DENIED, Reply, Supervisor};
use crate::confine::review::Attempt;

pub(super) enum Change {
    /// Makes a file, a folder, a link or a socket where there is none.
    Create(Located, Access),
    /// Opens an existing file for writing.
    Open(Located),
    Truncate(Located),
    Remove(Located),
    /// Its mode, owner or extended attributes.
    Attributes(Located),
    Times(Located),
    Rename(Located, Located),
    Exchange(Located, Located),
    /// Gives the first a second name.
    Link(Located, Located),
}

impl Supervisor {
    pub(super) fn before_change(&mut self, caller: &Caller, change: Change) -> Reply {
        if self.was_refused(caller) {
            return DENIED;
        }
        match change {
            Change::Create(file, access) => {
                match self.access(caller, &file, access, Attempt::Other) {
                    Reply::Proceed if file.real.path.ends_with("index.lock") => {
                        self.lock_index(caller, &file.real.path)
                    }
                    reply => reply,
                }
            }
            Change::Open(file) => self.access(caller, &file, Access::Write, Attempt::Open),
            // The policy lets the null device be used by what follows links, and `touch` does it
            // no harm. Root must not remove it or change its mode.
            Change::Times(file) => self.write(caller, &file.following(true)),
            Change::Truncate(file) | Change::Remove(file) | Change::Attributes(file) => {
                self.write(caller, &file.following(false))
            }
            Change::Rename(from, to) => self.carry(caller, &from, &to),
            Change::Exchange(one, other) => self
                .carry(caller, &one, &other)
                .and(|| self.carry(caller, &other, &one)),
            // A hard link is a second way to write its source.
            Change::Link(from, to) => self
                .access(caller, &from, Access::Write, Attempt::Link)
                .and(|| self.write(caller, &to)),
        }
    }

    fn carry(&self, caller: &Caller, from: &Located, to: &Located) -> Reply {
        let found = from.real.path.symlink_metadata();
        if !found.is_ok_and(|found| found.is_dir()) {
            return self.write(caller, from).and(|| self.write(caller, to));
        }
        self.decide(caller, Attempt::Other, |actor| {
            let mut request = from.request(caller, Access::Write, actor);
            request.caller = Some(caller.thread);
            self.fence().tree(&request, Some(&to.written)).map(drop)
        })
    }

    fn write(&self, caller: &Caller, file: &Located) -> Reply {
        self.access(caller, file, Access::Write, Attempt::Other)
    }

    pub(super) fn access(
        &self,
        caller: &Caller,
        file: &Located,
        access: Access,
        attempt: Attempt,
    ) -> Reply {
        self.decide(caller, attempt, |actor| {
            let request = file.request(caller, access, actor);
            self.fence().resolved_path(&request, &file.real).map(drop)
        })
    }
}
