//! The one place that every change to the file system passes before it happens.

use std::path::Path;

use gofence_journal::Operation;
use gofence_policy_core::{Access, Presence, deep, is_text_tool};

use super::caller::Caller;
use super::locate::Located;
use super::{DENIED, Reply, Supervisor};
use crate::confine::review::{Attempt, Process, Ruling};

pub(super) enum Change {
    /// Makes a file, a folder, a link or a socket where there is none.
    Create(Located, Access),
    /// These two open an existing file for writing.
    Overwrite(Located),
    Append(Located),
    /// Writes in place, through a descriptor that the command holds already.
    Rewrite(Located),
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

impl Change {
    /// The file that it makes, changes or replaces.
    pub(super) fn target(&self) -> &Located {
        use Change::*;
        let (Create(file, _)
        | Overwrite(file)
        | Append(file)
        | Rewrite(file)
        | Truncate(file)
        | Remove(file)
        | Attributes(file)
        | Times(file)
        | Rename(_, file)
        | Exchange(_, file)
        | Link(_, file)) = self;
        file
    }

    /// The name that it gives to another file than before.
    fn made(&self) -> Option<&Path> {
        let makes = matches!(
            self,
            Self::Create(..) | Self::Rename(..) | Self::Exchange(..) | Self::Link(..)
        );
        makes.then_some(&self.target().real.path)
    }

    /// `None` for one of the standard streams.
    fn operation(&self) -> Option<Operation<'_>> {
        let target = &self.target().real;
        let path = &target.path;
        (target.presence != Presence::Stream).then_some(match self {
            Self::Create(..) => Operation::Create(path),
            Self::Overwrite(_) | Self::Rewrite(_) | Self::Truncate(_) => Operation::Overwrite(path),
            Self::Append(_) => Operation::Append(path),
            Self::Remove(_) => Operation::Remove(path),
            Self::Attributes(_) | Self::Times(_) => Operation::Metadata(path),
            Self::Rename(from, _) => Operation::Rename(&from.real.path, path),
            Self::Exchange(one, _) => Operation::Exchange(&one.real.path, path),
            Self::Link(from, _) => Operation::Link(&from.real.path, path),
        })
    }
}

impl Supervisor {
    /// Judges the change, and has undo keep what it would destroy.
    pub(super) fn before_change(&mut self, caller: &Caller, mut change: Change) -> Reply {
        let git = self.git_command(caller);
        if git.is_some_and(|git| self.gits.was_rolled_back(git)) {
            return DENIED;
        }
        let reply = self.judge_change(caller, &mut change).and(|| {
            let keep = |operation| self.of.session.keep_for_undo(operation, git);
            let made = change
                .made()
                .map_or(Ok(()), |path| self.of.session.before_making(path));
            let kept = made.and_then(|()| change.operation().map_or(Ok(()), keep));
            let ruling = kept.map_or_else(|denial| Ruling::Stands(*denial), |()| Ruling::Allowed);
            self.enforce(caller, ruling, || caller.requester())
        });
        if let Some(git) = git.filter(|_| reply == DENIED) {
            self.after_denial(caller, git, &change);
        }
        reply
    }

    fn judge_change(&self, caller: &Caller, change: &mut Change) -> Reply {
        match change {
            Change::Create(file, access) => self.access(caller, file, *access, Attempt::Other),
            Change::Overwrite(file) | Change::Append(file) => {
                self.access(caller, file, Access::Write, Attempt::Open)
            }
            Change::Rewrite(_) => Reply::Proceed,
            // The policy lets the null device be used by what follows links, and `touch` does it
            // no harm. Root must not remove it or change its mode.
            Change::Times(file) => self.write(caller, file.following(true)),
            Change::Remove(file) => self.access(
                caller,
                file.following(false),
                Access::Write,
                Attempt::Remove,
            ),
            Change::Truncate(file) | Change::Attributes(file) => {
                self.write(caller, file.following(false))
            }
            Change::Rename(from, to) => self.carry(caller, from, to),
            Change::Exchange(one, other) => self
                .carry(caller, one, other)
                .and(|| self.carry(caller, other, one)),
            // A hard link is a second way to write its source.
            Change::Link(from, to) => self
                .access(caller, from, Access::Write, Attempt::Link)
                .and(|| self.write(caller, to)),
        }
    }

    fn carry(&self, caller: &Caller, from: &Located, to: &Located) -> Reply {
        let found = deep::symlink_metadata(&from.real.path);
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
            let Err(denial) = self.fence().resolved_path(&request, &file.real) else {
                return Ok(());
            };
            let loads = || !caller.tool_names().iter().any(|name| is_text_tool(name));
            self.of
                .session
                .lift_dotenv_guard(denial, &request, &file.real, loads)
        })
    }
}
