//! The processes of a workspace's jobs and of its agents' calls, as its later calls find and signal them.

use gofence_policy_core::BoundPolicy;

use super::Underway;
use super::store::Store;
use crate::tree::Tree;
use crate::unix::{group_of, kill};

/// None under a policy that keeps no jobs.
pub(crate) struct Running(Vec<Tree>);

impl Running {
    /// It reads the store, so ask only about a process that is not the call's own.
    pub(crate) fn of(fence: &BoundPolicy) -> Self {
        if !super::are_kept(fence.policy()) {
            return Self(Vec::new());
        }
        let jobs = Store::of(fence).into_iter().flat_map(|it| it.running());
        let trees = jobs.filter_map(|job| job.tree());
        Self(trees.chain(Underway::others(fence)).collect())
    }

    pub(crate) fn contains(&self, pid: u32) -> bool {
        self.0.iter().any(|tree| tree.contains(pid))
    }
}

/// Signals what `kill(pid, number)` would reach of the jobs other than `own`, and says whether there
/// was any. Landlock lets no later call do that itself.
pub(crate) fn signal(fence: &BoundPolicy, own: &Tree, pid: i32, number: i32) -> bool {
    let mut jobs = Running::of(fence);
    jobs.0.retain(|tree| tree.label() != own.label());
    if pid >= -1 {
        return pid > 0 && jobs.contains(pid as u32) && kill(pid, number);
    }
    let members = jobs.0.iter().flat_map(Tree::members).map(|pid| pid as i32);
    let group = members.filter(|&member| group_of(member) == pid.saturating_neg());
    group.filter(|&member| kill(member, number)).count() > 0
}

/// Whether a job is running, and `command` names a tool that finds a process by its port, or a
/// target or script that is likely to run one.
pub(crate) fn are_sought_by(command: &str, fence: &BoundPolicy) -> bool {
    const SIGNS: [&str; 8] = [
        "lsof", "fuser", "ss", "netstat", "kill", "fkill", "stop", "restart",
    ];
    let mut words = command.split(|c: char| !c.is_ascii_alphanumeric());
    fence.policy().jobs.enabled
        && words.any(|word| SIGNS.contains(&word))
        && !Running::of(fence).0.is_empty()
}
