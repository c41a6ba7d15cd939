//! What is still running when a call has ended: a job, a helper that lingers, or something to stop.

use std::thread;
use std::time::{Duration, Instant};

use gofence_policy_core::Policy;

use crate::confine::confines;
use crate::enforcement::sees_commands;
use crate::limits;
use crate::session::Session;
use crate::signals::{self, Signal};
use crate::tree::{Forest, Tree, tracking};

/// What ends within this time, as a process substitution does, is part of the call.
const MOMENT: Duration = Duration::from_millis(500);

/// Waits a moment, and says whether something is still running. A signal cuts that short.
pub(crate) fn outlast_the_call(forest: &Forest) -> bool {
    let started = Instant::now();
    loop {
        let members = forest.survivors(&mut None);
        if members.is_empty() {
            return false;
        }
        let patience = match Tree::is_busy(&members) {
            true => 2 * MOMENT,
            false => MOMENT,
        };
        if started.elapsed() > patience || signals::is_pending() {
            return true;
        }
        let pause = started.elapsed() / 4;
        thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(20)));
    }
}

/// Whether what a call leaves running is stopped, unless it becomes a job.
pub(crate) fn ends_leftovers(policy: &Policy) -> bool {
    policy.jobs.enabled || limits::governs_descendants(policy)
}

/// For a call that can keep no job.
pub(crate) fn stop_leftovers(session: &Session, tree: &Tree) {
    let policy = session.policy();
    if policy.jobs.enabled && cfg!(not(any(target_os = "linux", windows))) {
        return session.notice(
            "jobs need Linux: what a call leaves running here is not confined, listed or stopped",
        );
    }
    if ends_leftovers(policy) && !limits::ends_within_grace(tree) {
        let why = match (policy.jobs.enabled, confines(policy)) {
            (false, _) => "",
            (true, false) => ", since a job needs a supervisor and the policy has confinement: off",
            (true, true) if sees_commands(policy) && tracking().is_err() => {
                ", since a job's processes cannot be marked here"
            }
            (true, true) => ", since a job needs a supervisor and none can stay here",
        };
        session.notice(&format!(
            "stopped the processes that were left running in the background{why}"
        ));
        limits::stop(tree, Signal::TERMINATE);
    }
}

/// Whether these command lines are only what Go and git start for their own upkeep.
pub(super) fn are_upkeep(commands: &[Vec<String>]) -> bool {
    let has = |argv: &[String], word: &str| argv.iter().skip(1).any(|it| it == word);
    let is_git = |argv: &[String]| {
        let name = argv.first().and_then(|it| it.rsplit('/').next());
        name.is_some_and(|name| name == "git" || name.starts_with("git-"))
    };
    let is_tidying = |argv: &Vec<String>| {
        is_git(argv) && has(argv, "--auto") && (has(argv, "gc") || has(argv, "maintenance"))
    };
    let git_tidies = commands.iter().any(is_tidying);
    let is_upkeep = |argv: &Vec<String>| has(argv, "** telemetry **") || git_tidies && is_git(argv);
    !commands.is_empty() && commands.iter().all(is_upkeep)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_tools_own_helpers_are_upkeep() {
        let are_upkeep = |lines: &[&str]| {
            let words = |line: &&str| line.split(',').map(String::from).collect();
            super::are_upkeep(&lines.iter().map(words).collect::<Vec<_>>())
        };
        let (gc, repack) = ("git,gc,--auto", "/usr/lib/git-core/git,repack,-d");
        assert!(are_upkeep(&[gc, repack, "/bin/go,** telemetry **"]));
        assert!(!are_upkeep(&[gc, "node,server.js"]));
        assert!(!are_upkeep(&["git,daemon"]));
    }
}
