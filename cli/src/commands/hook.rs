//! `gofence hook`: what `gofence setup` has an agent call.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::builder::PossibleValuesParser;

use crate::agents;
use crate::hook::{self, Hook};

const EXAMPLES: &str = r#"Example:
  echo '{"hook_event_name": "PreToolUse", "cwd": "/src/app", "tool_name": "Read", "tool_input": {"file_path": ".env"}}' |
    gofence hook claude"#;

/// Answer one event of an agent's, from stdin; `gofence setup` installs this
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(value_parser = PossibleValuesParser::new(agents::names()))]
    agent: String,
    /// A policy file or a preset [default: $GOFENCE_POLICY, a trusted .gofence.yaml, the user's policy.yaml, or agent]
    #[arg(long, value_name = "FILE|PRESET")]
    policy: Option<PathBuf>,
    /// A project's settings name this hook, so its policy confines a command that the user's hook sees too
    #[arg(long)]
    project: bool,

    /// Run the command that the hook has stored under this id.
    #[arg(hide = true)]
    call: Option<String>,
    /// Run this line of Claude Code's shell.
    #[arg(long, hide = true)]
    line: Option<String>,
    /// Run this command from such a line.
    #[arg(long, hide = true)]
    command: Option<String>,
    /// Write here in which folder the command ends.
    #[arg(long, hide = true)]
    folder_file: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // The hook changes its folder before it loads the policy.
    let policy = args
        .policy
        .as_deref()
        .map(super::setup::pinned)
        .transpose()?;
    let hook = Hook {
        agent: agents::named(&args.agent).context("no such agent")?,
        policy: policy.as_deref(),
        is_projects: args.project,
    };
    let folder_file = args.folder_file.as_deref();
    match (&args.call, &args.line, &args.command) {
        (Some(id), _, _) => hook::run_stored(hook, id, folder_file),
        (_, Some(line), _) => hook::run_line(hook, line),
        (_, _, Some(command)) => hook::run_prefixed(hook, command, folder_file),
        _ => Ok(hook::answer(hook)),
    }
}
