//! `gofence setup`: puts gofence under an agent.

mod cpe;

use std::path::PathBuf;
use std::process::ExitCode;

use crate::outcome::print;

/// Put gofence under an agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gofence setup cpe")]
pub struct Args {
    #[arg(value_parser = ["cpe"])]
    agent: String,
    /// A policy file or a preset
    #[arg(long, value_name = "FILE|PRESET")]
    policy: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    print(cpe::instructions(args.policy.as_deref())?)?;
    Ok(ExitCode::SUCCESS)
}
