//! The `gofence` binary: flags and output. The libraries decide.

mod agents;
mod args;
mod building;
mod commands;
mod fence;
mod hook;
mod journal;
mod mcp;
mod outcome;
mod policy_flags;
mod setup;
mod spaced_values;

use std::process::ExitCode;

fn main() -> ExitCode {
    args::dispatch()
}
