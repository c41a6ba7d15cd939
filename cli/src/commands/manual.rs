//! `gofence manual`, for packagers: man pages, from the same definitions as `--help`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

#[derive(clap::Args)]
pub struct Args {
    folder: PathBuf,
}

pub fn run(args: &Args, definition: clap::Command) -> anyhow::Result<ExitCode> {
    clap_mangen::generate_to(definition, &args.folder)
        .with_context(|| format!("cannot write in {}", args.folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
