//! What a command line or a shell script would do, and what the policy makes of that.
//!
//! This crate is internal to the `gofence` binary and has no stable interface.

mod command;
mod fence;
mod findings;
mod git_command;
mod shell;
mod work_tree;

pub use command::subcommand;
pub use fence::Fence;
pub use findings::{Findings, FoundCommand, Invocation, Variables};
pub use git_command::GitCommand;
pub use shell::descendant;
pub use work_tree::WorkTreeChange;
