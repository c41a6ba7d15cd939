//! Refuses a git command before it changes the work tree, if it could not change all of it.
//!
//! git goes on after a file that it cannot write. `git switch` even succeeds, and the next
//! `git commit -a` then reverts that file on the new branch.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gofence_policy_core::{Access, Actor, Denial, PathRequest};

use super::caller::Caller;
use super::{Supervisor, Verdict, git};
use gofence_judge::{GitCommand, WorkTreeChange};

/// The verdict on each process, with its command line. A second look could stop git half-way.
pub(super) type Verdicts = HashMap<u32, (Vec<String>, Verdict)>;

impl Supervisor {
    /// For when the caller locks an index, which git does first, from the top of the work tree.
    pub(super) fn lock_index(&mut self, caller: &Caller, lock: &Path) -> Verdict {
        if let Some(verdict) = self.earlier_verdict(caller) {
            return verdict;
        }
        let argv = caller.argv();
        let Some(change) = GitCommand::new(&argv).work_tree_change() else {
            return Verdict::Proceed;
        };
        // A sparse checkout leaves alone much of what differs.
        let is_whole = git::is_git(caller) && !lock.with_file_name("info/sparse-checkout").exists();
        let obstacle = is_whole.then(|| self.obstacle(caller, &change)).flatten();
        let verdict = obstacle.map_or(Verdict::Proceed, |denial| {
            let hint = format!(
                "git would have to change this file, so it changed nothing. {}",
                denial.hint
            );
            self.settle(caller, Denial { hint, ..denial })
        });
        self.work_trees.insert(caller.thread, (argv, verdict));
        verdict
    }

    /// A git that was refused writes nothing more: it would record a merge or a rebase as under way.
    pub(super) fn was_refused(&self, caller: &Caller) -> bool {
        let is_marked = self
            .work_trees
            .get(&caller.thread)
            .is_some_and(|(_, verdict)| *verdict != Verdict::Proceed);
        is_marked && self.earlier_verdict(caller).is_some()
    }

    /// A process number can be used again, so the command line must be the same too.
    fn earlier_verdict(&self, caller: &Caller) -> Option<Verdict> {
        self.work_trees
            .get(&caller.thread)
            .filter(|(argv, _)| *argv == caller.argv())
            .map(|(_, verdict)| *verdict)
    }

    /// Where git cannot say what would change, each write is still judged when it comes.
    fn obstacle(&self, caller: &Caller, change: &WorkTreeChange) -> Option<Denial> {
        let (fence, top) = (self.of.session.fence(), caller.opened(libc::AT_FDCWD).ok()?);
        let listed = change.files(|arguments| git::query(fence, caller, &top, arguments))?;
        listed
            .iter()
            .map(|name| top.join(OsStr::from_bytes(name)))
            .find_map(|file| {
                let request = PathRequest {
                    follow: false,
                    ..PathRequest::new(&file, Access::Write, Actor::Git)
                };
                let denial = *fence.path(&request).err()?;
                (!self.of.session.may_pardon(&denial)
                    && !git::is_checking_out(fence, caller, &file))
                .then_some(denial)
            })
    }
}
