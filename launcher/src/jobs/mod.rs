//! Background jobs: what a call leaves running, under the gofence that has supervised it so far.
//!
//! That gofence is the job's *keeper*. The caller waits for another process, the front.

#[cfg_attr(not(target_os = "linux"), path = "no_front.rs")]
pub(crate) mod front;
mod keeper;
mod leftovers;
mod log;
mod requests;
#[cfg(target_os = "linux")]
mod running;
mod store;

use gofence_policy_core::Policy;

pub(crate) use self::keeper::Job;
pub use self::keeper::Started;
pub(crate) use self::leftovers::{outlast_the_call, stop_leftovers};
pub use self::requests::{Listed, Request, Response, answer, ask_enclosing};
#[cfg(target_os = "linux")]
pub(crate) use self::running::{Running, are_sought_by, signal};
pub use self::store::State;

use crate::enforcement::sees_commands;

/// Whether what a call leaves running becomes a job. None runs without a supervisor.
pub(crate) fn are_kept(policy: &Policy) -> bool {
    policy.jobs.enabled && sees_commands(policy)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn signal(
    _: &gofence_policy_core::BoundPolicy,
    _own: &crate::tree::Tree,
    _pid: i32,
    _number: i32,
) -> bool {
    false
}
