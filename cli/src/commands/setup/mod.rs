//! `gofence setup`: puts gofence under an agent's own tools, or takes it out.

mod cpe;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use gofence_policy_file::authoring::preset_names;

use crate::hook::Hook;
use crate::outcome::{bad_input, print};
use crate::policy_flags::coded;
use crate::{agents, setup};

const EXAMPLES: &str = "\
Examples:
  gofence setup claude                            For all of your projects
  gofence setup codex --project --policy develop  For the current folder
  gofence setup gemini --remove
  gofence setup cpe                               Print the lines that CPE needs";

/// Have an agent's own shell and file tools judged by the policy, and saved for undo
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_parser = PossibleValuesParser::new(agents::names().chain(["cpe"])))]
    agent: String,
    /// Change the settings in the current folder, and not those in the home folder
    #[arg(long)]
    project: bool,
    /// A policy file or a preset [default, at each call: $GOFENCE_POLICY, a trusted .gofence.yaml, the user's policy.yaml, or agent]
    #[arg(long, value_name = "FILE|PRESET")]
    policy: Option<PathBuf>,
    /// Take out what setup added
    #[arg(long)]
    remove: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let policy = args.policy.as_deref().map(pinned).transpose()?;
    let policy = policy.as_deref();
    if !args.remove && args.policy.is_some() {
        gofence_policy_file::load_for_hook(args.policy.as_deref(), &[]).map_err(coded)?;
    }
    let report = match agents::named(&args.agent) {
        Some(agent) => {
            let hook = Hook {
                agent,
                policy,
                is_projects: args.project,
            };
            setup::carry_out(hook, args.remove)?
        }
        None if args.project || args.remove => {
            return Err(bad_input(
                "setup cpe only prints lines and changes nothing, so it takes neither --project nor --remove",
            ));
        }
        None => cpe::instructions(policy)?,
    };
    print(report)?;
    Ok(ExitCode::SUCCESS)
}

/// A preset's name, or else a path that holds in any folder.
pub fn pinned(policy: &Path) -> anyhow::Result<PathBuf> {
    let is_preset = preset_names()
        .iter()
        .any(|name| policy.as_os_str() == *name);
    if is_preset || policy.starts_with("~") || policy.as_os_str().is_empty() {
        return Ok(policy.to_owned());
    }
    Ok(std::path::absolute(policy)?)
}
