//! Keeps what a run replaces, and puts it back.
//!
//! A [`Recorder`] is told of each change before it happens. It writes ahead, to the run's journal,
//! what was there, and saves content that would be lost. When the run ends, the journal is compared
//! with the disk and becomes a list of net changes, which [`answer`] shows or undoes.
//!
//! This crate is internal to the `gofence` binary and has no stable interface.

mod catalog;
mod change;
mod content;
mod diff;
mod format;
mod git;
mod history;
mod links;
mod record;
mod report;
mod run;
mod stamp;
mod store;
#[cfg_attr(unix, path = "system/unix.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;
mod undo;

pub use history::{Asker, Cleared, Listed, Request, Response, Shown, UndoRequest, answer};
pub use record::{Operation, Recorder, Transaction, Unsaved, finish_awaited};
pub use report::{ChangedPath, Changes, Counts, Recorded, Verb};
pub use store::{Usage, usage};
pub use system::remove_tree;
pub use undo::{Obstacle, Undone};

use std::io;
use std::path::Path;

use gofence_policy_core::Denial;

/// Why a request could not be carried out.
#[derive(Debug, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum Error {
    /// It names no run, or one that cannot be undone as asked.
    #[error("{0}")]
    Declined(String),
    /// The policy of the sandbox that it came from forbids it.
    #[error("the policy refuses it")]
    Refused(Vec<Denial>),
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// For `map_err`; `verb` completes "cannot … PATH".
    fn to(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Failed(format!("cannot {verb} {}: {cause}", report::text(path)))
    }
}
