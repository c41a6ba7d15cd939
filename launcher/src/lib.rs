//! Starts processes under a policy: approvals, the audit log, limits and kernel confinement.
//!
//! A [`Session`] acts on what the policy decides. [`run_program`] and [`run_script`] run one
//! process tree in it, and [`serve_bare`] does the same work for a sandboxed binary that
//! was started without gofence.
//!
//! This crate is internal to the `gofence` binary and has no stable interface.

mod approval;
pub mod audit;
mod authorize;
mod bash;
mod broker;
mod call;
mod channel;
mod confine;
mod enforcement;
mod environment;
mod inner_edit;
pub mod jobs;
mod last_folder;
mod launch;
mod limits;
mod masking;
mod output;
#[cfg(target_os = "linux")]
mod procfs;
mod released;
mod report;
mod requester;
mod scratch;
mod session;
mod signals;
mod tap;
mod tree;
mod trial;
mod undo;
#[cfg(unix)]
mod unix;

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use broker::serve_bare;
pub use call::Call;
pub use confine::Protection;
pub use enforcement::{
    describe_lost_keys, enforcement, host_rules_for_commands, rules_lost_behind_proxies,
    rules_not_binding_commands, sees_commands,
};
pub use inner_edit::refusals_of_enclosing;
pub use launch::{Ending, Finished, run_program, run_script};
pub use limits::Limit;
pub use output::Output;
pub use released::{check_script, serve_bare_program};
pub use scratch::evict_scratch;
pub use session::Session;
pub use signals::Interruptions;
pub use trial::{Trial, trial};
pub use undo::ask_enclosing;

/// gofence could not do its job, so nothing ran.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action}: {cause}")]
pub struct Error {
    action: String,
    cause: io::Error,
}

impl Error {
    /// For `map_err`; `action` completes "cannot …".
    fn to(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self {
            action: action.into(),
            cause,
        }
    }
}

/// No lock here guards anything that a panic could leave half-changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}
