//! Runs an agent's command as `gofence sh` does, in the agent's shell and after the agent's own checks.

use std::env;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Context;
use gofence_judge::Action;
use gofence_launcher::{Call, Output, Session};
use gofence_policy_core::Access;
use gofence_policy_file::AgentsFolder;

use super::calls::{StoredCall, key};
use super::{Hook, bind, invocation, own_path, program};
use crate::agents::ShellLine;
use crate::commands::launch;

/// For a rewritten command.
pub fn run_stored(hook: Hook, id: &str, folder_file: Option<&Path>) -> anyhow::Result<ExitCode> {
    let call = StoredCall::read(id).context(
        "nothing ran, since this call is over a day old, or the shell's XDG_STATE_HOME is not the agent's",
    )?;
    let policy = call.policy.as_deref();
    run(Hook { policy, ..hook }, &call, folder_file)
}

/// For Claude Code's whole line. One of an unknown shape is confined as it is.
pub fn run_line(hook: Hook, line: &str) -> anyhow::Result<ExitCode> {
    let Some(parsed) = ShellLine::parse(line) else {
        return run_prefixed(hook, line, None);
    };
    let mut shell = Command::new(parsed.shell());
    shell.args(["-c", &parsed.through(&invocation(&own_path()?, hook))]);
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut shell);
    #[cfg(not(unix))]
    let error = std::io::Error::from(std::io::ErrorKind::Unsupported);
    Err(error).with_context(|| format!("cannot start {}", shell.get_program().display()))
}

/// For the command in that line. No hook has seen one that the user typed.
pub fn run_prefixed(
    hook: Hook,
    command: &str,
    folder_file: Option<&Path>,
) -> anyhow::Result<ExitCode> {
    let last = ShellLine::session().and_then(|id| StoredCall::read(&key(&[&id])).ok());
    let call = match last {
        Some(last) => StoredCall {
            is_approved: last.is_approved && last.command == command,
            command: command.into(),
            ..last
        },
        None => StoredCall::new(command, env::current_dir()?, hook.policy),
    };
    run(hook, &call, folder_file)
}

fn run(hook: Hook, stored: &StoredCall, folder_file: Option<&Path>) -> anyhow::Result<ExitCode> {
    let folder = env::current_dir().context("cannot tell the current folder")?;
    program::complete_search_path(hook);
    let is_sandboxed = stored.is_in_agents_sandbox();
    let mut policy = hook.load(&stored.project, is_sandboxed.then(terminal_in_sandbox))?;
    policy.jobs.enabled &= !is_sandboxed;
    let mut call = Call::begin(&policy)?;
    if folder_file.is_some() {
        call.follow_folder()?;
    }
    let fence = bind(policy, &folder)?;
    let approved = match stored.is_approved {
        true => fence.assess(Action::Script(&stored.command)).denials,
        false => Vec::new(),
    };
    let session = Session::new(fence).under_agent(approved);
    let finished = call.run_script(session, &stored.command, Output::Stream)?;
    if let (Some(file), Some(last)) = (folder_file, call.last_folder()) {
        // Without it the agent stays where it was, as after a failed command.
        _ = fs::write(file, [last.as_os_str().as_encoded_bytes(), b"\n"].concat());
    }
    Ok(launch::finish(
        call,
        launch::outcome(finished, false),
        false,
    ))
}

/// bubblewrap shows the call's terminal under this name, and bash opens it.
fn terminal_in_sandbox() -> AgentsFolder {
    AgentsFolder {
        root: "/dev".into(),
        beneath: "console",
        access: Access::Write,
    }
}
