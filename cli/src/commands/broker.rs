//! `gofence broker`: started by a sandboxed binary, never by a person.

use std::process::ExitCode;

pub fn run() -> anyhow::Result<ExitCode> {
    gofence_launcher::serve_bare(crate::fence::equipped)?;
    Ok(ExitCode::SUCCESS)
}
