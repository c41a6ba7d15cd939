//! Background jobs: what a call leaves running, under the gofence that has supervised it so far.
//!
//! That gofence is the job's *keeper*. The caller waits for another process, the front.

#[cfg(not(target_os = "linux"))]
mod absent;
#[cfg(target_os = "linux")]
mod front;
#[cfg(target_os = "linux")]
mod input;
mod keeper;
mod leftovers;
mod log;
mod requests;
#[cfg(target_os = "linux")]
mod running;
mod store;
mod underway;

use gofence_policy_core::Policy;

#[cfg(not(target_os = "linux"))]
pub(crate) use self::absent::{Front, Input, leave_caller, leave_session, signal};
#[cfg(target_os = "linux")]
pub(crate) use self::front::{Front, leave_caller, leave_session};
#[cfg(target_os = "linux")]
pub(crate) use self::input::Input;
pub(crate) use self::keeper::Job;
pub use self::keeper::Started;
pub(crate) use self::leftovers::{ends_leftovers, outlast_the_call, stop_leftovers};
pub use self::requests::{Listed, Request, Response, answer, ask_enclosing};
#[cfg(target_os = "linux")]
pub(crate) use self::running::{Running, are_sought_by, signal};
pub use self::store::State;
pub(crate) use self::underway::Underway;

use crate::enforcement::sees_commands;

/// Whether what a call leaves running becomes a job. None runs without a supervisor.
pub(crate) fn are_kept(policy: &Policy) -> bool {
    policy.jobs.enabled && sees_commands(policy) && crate::tree::tracking().is_ok()
}
