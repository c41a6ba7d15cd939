//! Refuses a git command before it changes the work tree, if it could not change all of it.
//!
//! git goes on after a file that it cannot write. `git switch` even succeeds, and the next
//! `git commit -a` then reverts that file on the new branch.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gofence_policy_core::{Access, Denial, PathRequest};

use super::caller::Caller;
use super::{Reply, Supervisor, git_query};
use crate::confine::review::{Attempt, Process, Ruling};
use gofence_judge::{GitCommand, Verdict, WorkTreeChange};

/// The reply on each process, with its command line. A second look could stop git half-way.
pub(super) type Replies = HashMap<u32, (Vec<String>, Reply)>;

impl Supervisor {
    /// For when the caller locks an index, which git does first, from the top of the work tree.
    pub(super) fn lock_index(&mut self, caller: &Caller, lock: &Path) -> Reply {
        if let Some(reply) = self.earlier_reply(caller) {
            return reply;
        }
        let argv = caller.argv();
        let Some(change) = GitCommand::new(&argv).work_tree_change() else {
            return Reply::Proceed;
        };
        // A sparse checkout leaves alone much of what differs.
        let is_whole = caller.is_git() && !lock.with_file_name("info/sparse-checkout").exists();
        let obstacle = is_whole.then(|| self.obstacle(caller, &change)).flatten();
        let reply = obstacle.map_or(Reply::Proceed, |denial| {
            let hint = format!(
                "git would have to change this file, so it changed nothing. {}",
                denial.hint
            );
            let ruling = Ruling::Stands(Denial { hint, ..denial });
            self.enforce(caller, ruling, || caller.requester())
        });
        self.work_trees.insert(caller.thread, (argv, reply));
        reply
    }

    /// A git that was refused writes nothing more: it would record a merge or a rebase as under way.
    pub(super) fn was_refused(&self, caller: &Caller) -> bool {
        let earlier = self.work_trees.get(&caller.thread);
        let is_marked = earlier.is_some_and(|(_, reply)| *reply != Reply::Proceed);
        is_marked && self.earlier_reply(caller).is_some()
    }

    /// A process number can be used again, so the command line must be the same too.
    fn earlier_reply(&self, caller: &Caller) -> Option<Reply> {
        let (argv, reply) = self.work_trees.get(&caller.thread)?;
        (*argv == caller.argv()).then_some(*reply)
    }

    /// Where git cannot say what would change, each write is still judged when it comes.
    fn obstacle(&self, caller: &Caller, change: &WorkTreeChange) -> Option<Denial> {
        let top = caller.opened(libc::AT_FDCWD).ok()?;
        let listed = change.files(|arguments| git_query::ask(&self.of, caller, &top, arguments))?;
        listed.iter().find_map(|name| {
            let file = top.join(OsStr::from_bytes(name));
            let policy = |actor| {
                let mut request = PathRequest::new(&file, Access::Write, actor);
                request.follow = false;
                self.fence().path(&request).map(drop)
            };
            match self.review(caller, Attempt::Other, policy) {
                Ruling::Allowed => None,
                Ruling::Stands(denial) | Ruling::RefusedQuietly(denial) => {
                    Some(denial).filter(|denial| self.of.session.verdict(denial) == Verdict::Deny)
                }
            }
        })
    }
}
