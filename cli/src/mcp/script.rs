//! The bash tool's folder and input, on their way from the server to the judge in its `gofence sh`.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Context;
use gofence_judge::Fence;
use gofence_policy_core::real;

use crate::outcome::{bad_input, shown};

pub struct Script {
    pub command: String,
    pub cwd: Option<PathBuf>,
    pub stdin: String,
}

impl Script {
    /// For `gofence sh`. `save` puts a text in a file.
    pub(super) fn arguments(
        &self,
        save: impl FnOnce(&str) -> anyhow::Result<PathBuf>,
    ) -> anyhow::Result<Vec<OsString>> {
        let mut arguments = Vec::new();
        if let Some(cwd) = &self.cwd {
            arguments.push(format!("--mcp-cwd={}", cwd.display()).into());
        }
        if !self.stdin.is_empty() {
            arguments.extend(["--mcp-input".into(), save(&self.stdin)?.into()]);
        }
        arguments.extend(["--".into(), (&self.command).into()]);
        Ok(arguments)
    }
}

#[derive(clap::Args)]
pub struct ScriptFlags {
    /// Where the script starts. Starting gofence itself there would move the workspace.
    #[arg(long, hide = true)]
    mcp_cwd: Option<PathBuf>,
    /// A copy of stdin.
    #[arg(long, hide = true)]
    mcp_input: Option<PathBuf>,
}

impl ScriptFlags {
    pub fn tell(&self, fence: Fence) -> anyhow::Result<Fence> {
        let folder = self.mcp_cwd.as_ref().map(|cwd| {
            let folder = fence.working_folder().join(fence.expand_home(cwd));
            // Only a folder that can be entered has a `.`.
            match folder.join(".").metadata() {
                Ok(_) => Ok(real(&folder)),
                Err(error) => Err(bad_input(format!(
                    "cwd: cannot enter {}: {error}.",
                    shown(&folder)
                ))),
            }
        });
        let input = self.mcp_input.as_ref().map(std::fs::read_to_string);
        let input = input.transpose().context("cannot read the call's input")?;
        Ok(fence.for_script(folder.transpose()?, input.unwrap_or_default()))
    }
}
