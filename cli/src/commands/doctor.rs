//! `gofence doctor`: what is installed, which policy is in force, and what this machine enforces.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use gofence_launcher::{
    describe_lost_keys, rules_lost_behind_proxies, rules_not_binding_commands, trial,
};
use gofence_policy_core::text::visible;
use gofence_policy_core::{BoundPolicy, Confinement, Mode, Policy, Start, UndoMode, folders};
use gofence_policy_file::{Loaded, Narrowing};
use gofence_toolexec::{BundledTool, Toolchain, cache_folder};

use crate::outcome::{EXIT_ERROR, print, shown, success_or};
use crate::policy_flags::PolicyFlags;
use crate::{agents, setup};

/// Show the Go version, the cache, the policy in force, undo's store, the agents' hooks, and what is enforced here
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gofence doctor --policy develop")]
pub struct Args {
    #[command(flatten)]
    policy: PolicyFlags,
}

/// Exits 125 if anything would keep gofence from working, after printing all the rest.
pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let loaded = args.policy.loaded(Narrowing::default());
    let go = Toolchain::find(Path::new("."));
    let version = go.as_ref().map(go_version).map_err(ToString::to_string);
    let in_force = loaded.as_ref().map(policy_in_force);
    let policy = loaded
        .as_ref()
        .map_or_else(|_| Policy::default(), |loaded| loaded.policy.clone());
    let rows = [
        ("gofence", Ok(env!("CARGO_PKG_VERSION").to_owned())),
        ("go", version),
        ("cache", cache(go.as_ref().ok())),
        ("policy", in_force.map_err(|error| format!("{error:#}"))),
        ("undo", undo(&policy)),
    ];
    let mut text = String::new();
    for (name, state) in &rows {
        writeln!(text, "{name:8} {}", shown_state(state))?;
    }

    text.push_str("\nAgents:\n");
    let hooks = agents::ALL.map(|agent| (agent.facts().name, setup::status(agent)));
    for (name, state) in &hooks {
        writeln!(text, "  {name:6} {}", shown_state(state))?;
    }

    let mut sh = Command::new(std::env::current_exe()?);
    sh.arg("sh");
    let tried = trial(&policy, sh);
    let protections = tried.protections;
    let widths = protections.iter().map(|protection| protection.name.len());
    let width = widths.max().unwrap_or(0);
    text.push_str("\nEnforced on commands and their descendants:\n");
    for protection in &protections {
        let state = protection
            .state
            .as_ref()
            .map_or_else(|why| format!("NO   {why}"), |how| format!("yes  {how}"));
        writeln!(text, "  {:width$}  {state}", protection.name)?;
    }
    let unenforced = [
        rules_not_binding_commands(&policy),
        rules_lost_behind_proxies(&policy),
    ];
    for rules in unenforced.concat() {
        writeln!(text, "\nNot enforced for commands: {}.", visible(&rules))?;
    }
    if let Some(keys) = describe_lost_keys(&policy) {
        writeln!(text, "\nOf the policy's keys, {keys}.")?;
    }
    let refuses = policy.confinement == Confinement::Require
        && !policy.disabled
        && protections.iter().any(|found| found.state.is_err());
    if refuses {
        text.push_str(
            "\nPROBLEM: the policy has confinement: require, so every command will be refused.\n",
        );
    }
    if let Some(problem) = &tried.problem {
        writeln!(text, "\nPROBLEM: {}", visible(problem))?;
    }
    print(text)?;
    let works = !refuses
        && tried.problem.is_none()
        && rows.iter().chain(&hooks).all(|(_, state)| state.is_ok());
    Ok(success_or(EXIT_ERROR, works))
}

fn shown_state(state: &Result<String, String>) -> String {
    let text = (state.clone()).unwrap_or_else(|problem| format!("PROBLEM: {problem}"));
    text.replace('\n', "\n         ")
}

fn go_version(go: &Toolchain) -> String {
    let root = go.root.display();
    visible(&format!("{} {}/{} ({root})", go.version, go.os, go.arch)).into_owned()
}

fn cache(go: Option<&Toolchain>) -> Result<String, String> {
    let folder = match folders::cache() {
        // Asking whether it is usable would make it.
        Some(folder) if matches!(folder.try_exists(), Ok(false)) => folder,
        _ => cache_folder().map_err(|error| error.to_string())?,
    };
    let state = match go {
        Some(go) if folder.exists() && BundledTool::new("rewriter", go).is_built() => {
            "the rewriter is built for this Go"
        }
        _ => "cold; `gofence warm` does the first build's work ahead of time",
    };
    let megabytes = size_of_folder(&folder) as f64 / 1e6;
    Ok(format!("{} ({megabytes:.1} MB; {state})", shown(&folder)))
}

/// Only under `require` does a store that cannot be used keep gofence from working.
fn undo(policy: &Policy) -> Result<String, String> {
    let mode = match policy.undo_mode() {
        UndoMode::Auto => "auto",
        UndoMode::Require => "require",
        UndoMode::Off => return Ok("off".into()),
    };
    let bound = BoundPolicy::new(
        policy.clone(),
        Start::here().map_err(|error| error.to_string())?,
    );
    let store = bound.store().map_or("the store".into(), shown);
    let usage = match gofence_journal::usage(&bound) {
        Ok(usage) => usage,
        Err(error) if policy.undo.mode == UndoMode::Require => {
            return Err(format!(
                "every change will be denied: {store} cannot be used: {error}"
            ));
        }
        Err(error) => return Ok(format!("NOTHING IS SAVED: {store} cannot be used: {error}")),
    };
    let (runs, megabytes) = (usage.runs, usage.bytes as f64 / 1e6);
    let mut text = format!("{mode}, in {store} ({runs} runs, {megabytes:.1} MB)");
    if usage.is_on_other_file_system {
        text.push_str("\nthe store is on another file system, so removed files are copied, up to undo.maxFileSize");
    }
    if !gofence_launcher::sees_commands(policy) {
        text.push_str("\nwhat commands change is not seen here, and cannot be undone");
    }
    Ok(text)
}

fn size_of_folder(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => size_of_folder(&entry.path()),
        found => found.map_or(0, |found| found.len()),
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(size).sum()
}

fn policy_in_force(loaded: &Loaded) -> String {
    let mut lines = vec![visible(&loaded.source).into_owned()];
    if loaded.policy.disabled {
        lines.push("the sandbox is off: enabled: false".into());
    } else if loaded.policy.mode == Mode::Audit {
        lines.push("mode: audit, so denials are reported and then allowed".into());
    }
    if let Some(audit) = &loaded.policy.audit {
        lines.push(format!("audit log: {}", shown(&audit.file)));
    }
    for warning in &loaded.warnings {
        lines.push(format!("warning: {warning}"));
    }
    lines.join("\n")
}
