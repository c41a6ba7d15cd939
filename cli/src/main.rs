//! The `gofence` binary: flags and output. The libraries decide.

mod args;
mod building;
mod commands;
mod fence;
mod journal;
mod mcp;
mod outcome;
mod policy_flags;
mod spaced_values;

use std::process::ExitCode;

fn main() -> ExitCode {
    args::dispatch()
}
