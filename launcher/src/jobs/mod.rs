//! Background jobs: what a call leaves running, under the gofence that has supervised it so far.
//!
//! That gofence is the job's *keeper*. The caller waits for another process, the front.

#[cfg_attr(not(target_os = "linux"), path = "no_front.rs")]
pub(crate) mod front;
mod keeper;
mod leftovers;
mod log;
mod requests;
mod store;

use gofence_policy_core::{BoundPolicy, Policy};

pub(crate) use self::keeper::Job;
pub use self::keeper::Started;
pub(crate) use self::leftovers::{outlast_the_call, stop_leftovers};
pub use self::requests::{Listed, Request, Response, answer, ask_enclosing};
pub use self::store::State;

use self::store::Store;
use crate::enforcement::sees_commands;
use crate::tree::Tree;

/// Whether what a call leaves running becomes a job. None runs without a supervisor.
pub(crate) fn are_kept(policy: &Policy) -> bool {
    policy.jobs.enabled && sees_commands(policy)
}

/// The processes of a workspace's running jobs, as far as its policy lets a call reach them.
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux has jobs")
)]
pub(crate) struct Running(Vec<Tree>);

#[cfg(target_os = "linux")]
impl Running {
    pub(crate) fn contains(&self, pid: u32) -> bool {
        self.0.iter().any(|tree| tree.contains(pid))
    }

    /// Without the job that `own` may have become.
    pub(crate) fn except(mut self, own: &Tree) -> Self {
        self.0.retain(|tree| tree.label() != own.label());
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Signals what `kill(pid, number)` would reach of the jobs, and says whether there was any.
    /// Landlock lets no later call do that itself.
    pub(crate) fn signal(&self, pid: i32, number: i32) -> bool {
        use crate::unix::{group_of, kill};
        if pid >= -1 {
            return pid > 0 && self.contains(pid as u32) && kill(pid, number);
        }
        let members = self.0.iter().flat_map(Tree::members).map(|pid| pid as i32);
        let group = members.filter(|&member| group_of(member) == pid.saturating_neg());
        group.filter(|&member| kill(member, number)).count() > 0
    }
}

impl Running {
    /// It reads the store, so ask only about a process that is not the call's own.
    pub(crate) fn of(fence: &BoundPolicy) -> Self {
        let store = fence.policy().jobs.enabled.then(|| Store::of(fence));
        let jobs = store.into_iter().flatten().flat_map(|it| it.running());
        Self(jobs.filter_map(|job| job.tree()).collect())
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn signal(&self, _pid: i32, _number: i32) -> bool {
        false
    }
}
