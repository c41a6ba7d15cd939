//! `gofence completions`: shell completions, from the same definitions as `--help`.

use std::process::ExitCode;

use crate::outcome::print;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  gofence completions bash > ~/.local/share/bash-completion/completions/gofence"
)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut definition: clap::Command) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut definition, "gofence", &mut script);
    print(script)?;
    Ok(ExitCode::SUCCESS)
}
