//! Rolls back a git command that is denied a write half-way, and makes it fail.
//!
//! git goes on after a file that it cannot write. `git switch` even succeeds, and the next
//! `git commit -a` then reverts that file on the new branch.

use std::collections::{HashMap, HashSet};

use gofence_judge::GitCommand;
use gofence_policy_core::{Access, deep};

use super::Supervisor;
use super::caller::Caller;
use super::change::Change;
use crate::confine::review::Process;
use crate::procfs;
use crate::undo::ProcessKey;

#[derive(Default)]
pub(super) struct Gits {
    /// The command that each thread of a git works for.
    commands: HashMap<u32, ProcessKey>,
    /// The thread that made the last change, if it is no git.
    other: Option<u32>,
    /// These write nothing more, which is also what makes them fail.
    rolled_back: HashSet<ProcessKey>,
}

impl Gits {
    /// For a thread that starts another program.
    pub(super) fn forget(&mut self, thread: u32) {
        self.commands.remove(&thread);
        self.other = None;
    }

    pub(super) fn was_rolled_back(&self, command: ProcessKey) -> bool {
        self.rolled_back.contains(&command)
    }
}

fn key_of(process: u32) -> Option<ProcessKey> {
    Some((process, procfs::start_time(process)?))
}

impl Supervisor {
    /// The outermost git above the caller, if that is a git: `git pull` runs `git merge`.
    pub(super) fn git_command(&mut self, caller: &Caller) -> Option<ProcessKey> {
        if self.gits.other == Some(caller.thread) || !caller.is_git() {
            self.gits.other = Some(caller.thread);
            return None;
        }
        self.gits.other = None;
        if let Some(command) = self.gits.commands.get(&caller.thread) {
            return Some(*command);
        }
        let above = std::iter::successors(caller.parent(), Caller::parent);
        let within = above.take_while(|process| self.of.tree.contains(process.thread));
        let outermost = within.filter(Caller::is_git).last();
        let command = key_of(outermost.as_ref().unwrap_or(caller).process())?;
        let has_ended = |key: ProcessKey| key_of(key.0) != Some(key);
        self.of.session.end_transactions(has_ended);
        self.gits
            .commands
            .retain(|_, known| *known == command || !has_ended(*known));
        self.gits.commands.insert(caller.thread, command);
        Some(command)
    }

    pub(super) fn after_denial(&mut self, caller: &Caller, command: ProcessKey, change: &Change) {
        if !is_part_of_the_work(caller, change) {
            return;
        }
        self.gits.rolled_back.insert(command);
        let session = &self.of.session;
        match session.roll_back(command).as_deref() {
            None => {}
            Some([]) => session
                .notice("git was denied a write and has been rolled back, so it changed nothing"),
            Some(failures) => {
                for failure in failures {
                    let (path, why) = (&failure.path, &failure.reason);
                    session.notice(&format!(
                        "git was denied a write, and {path} could not be rolled back: {why}"
                    ));
                }
            }
        }
    }
}

/// git also writes traces and credentials, touches objects, and tries to remove the folders above a
/// file that it has removed. It does well without any of those.
fn is_part_of_the_work(caller: &Caller, change: &Change) -> bool {
    const HELPERS: &str = "credential-store credential-cache credential-cache--daemon";
    let path = &change.target().real.path;
    // git works from the top of the work tree.
    let is_inside = || caller.folder().is_some_and(|top| path.starts_with(top));
    let matters = match change {
        Change::Times(_) => false,
        Change::Remove(_) => !deep::reach(path).is_ok_and(|path| {
            !path.is_symlink() && path.read_dir().is_ok_and(|mut it| it.next().is_some())
        }),
        Change::Create(_, Access::CreateFolder) | Change::Rename(..) => true,
        _ => is_inside(),
    };
    matters && !GitCommand::new(&caller.argv()).is(HELPERS, "")
}
