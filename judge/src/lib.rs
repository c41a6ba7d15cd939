//! What a command line or a shell script would do, and what the policy makes of that.
//!
//! This crate is internal to the `gofence` binary and has no stable interface.

mod assess;
mod command;
mod environment;
mod fence;
mod findings;
mod git_command;
mod shell;
mod suggestion;
mod unknown;

pub use assess::{Action, Assessment, Verdict};
pub use command::{is_plain_tool, subcommand};
pub use environment::{Environment, is_bash_code};
pub use fence::Fence;
pub use findings::{Findings, FoundCommand, Invocation, Variables, command_line};
pub use git_command::GitCommand;
pub use shell::descendant;
