//! `gofence undo`: puts back what a run changed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use gofence_journal::{Obstacle, Request, Response, UndoRequest, Undone};
use serde::Serialize;

use crate::journal::{ask, brief, counted, explained, listed};
use crate::outcome::{ErrorCode, Outcome, bad_input, note, print, shown};
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = "\
Examples:
  gofence undo                        The newest run; again for the one before
  gofence undo 7k2f9q --only src/app.go
  gofence undo --dry-run";

const VERBS: [&str; 3] = ["removed", "restored", "recovered"];
const MOST_LISTED: usize = 20;

/// Put back what a run changed
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A run's id, from gofence history [default: the newest that is not undone]
    run: Option<String>,
    /// Only this file or folder; may be repeated
    #[arg(long, value_name = "PATH")]
    only: Vec<PathBuf>,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Go ahead where a path has changed since the run. What that replaces is kept too
    #[arg(long)]
    force: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Printed<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    undoes: &'a str,
    conflicts: &'a [Obstacle],
    not_restored: &'a [Obstacle],
    incomplete: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    let request = Request::Undo(UndoRequest {
        run: args.run.clone(),
        only: args
            .only
            .iter()
            .map(|path| real(path).map(Into::into))
            .collect::<Result<_, _>>()?,
        dry_run: args.dry_run,
        force: args.force,
    });
    let undone = match ask(&request, &args.policy)? {
        Ok(Response::Undone(undone)) => undone,
        Ok(_) => anyhow::bail!("the store answered another request"),
        Err(outcome) => return Ok(outcome.finish(args.json)),
    };
    let outcome = outcome(&undone, args.dry_run).with_duration(started.elapsed());
    if !args.json {
        print(&outcome.stdout)?;
        outcome.stderr.lines().for_each(note);
        return Ok(outcome.finish(false));
    }
    let printed = Printed {
        outcome: &outcome,
        undoes: &undone.of,
        conflicts: &undone.conflicts,
        not_restored: &undone.not_restored,
        incomplete: undone.incomplete.is_some(),
    };
    print(serde_json::to_string(&printed)? + "\n")?;
    Ok(ExitCode::from(outcome.exit_code as u8))
}

/// The journal knows a path by where it leads, apart from its last name. It need not exist.
pub fn real(path: &Path) -> anyhow::Result<PathBuf> {
    let found =
        std::path::absolute(path).and_then(|path| gofence_policy_core::resolve(&path, false, None));
    let found = found.map_err(|error| bad_input(format!("--only {}: {error}", shown(path))))?;
    Ok(found.path)
}

pub fn outcome(undone: &Undone, dry_run: bool) -> Outcome {
    let run = format!("run {} ({})", undone.of, brief(&undone.command));
    if undone.is_blocked {
        let message = format!(
            "nothing was changed, since there is later work where {run} was:\n{}\
            Undo the later runs first, or name other paths with --only. \
            --force goes ahead, and keeps the later work for another undo.",
            lines(&undone.conflicts)
        );
        return Outcome::error(ErrorCode::UndoFailed, message);
    }
    let mut outcome = match &undone.not_restored[..] {
        [] => Outcome::default(),
        paths => {
            let verb = if dry_run { "cannot be" } else { "were not" };
            Outcome::error(
                ErrorCode::UndoFailed,
                format!("these {verb} restored:\n{}", lines(paths).trim_end()),
            )
        }
    };
    let (counts, mut paths) = (&undone.changes.counts, &undone.changes.paths[..]);
    let whole = if undone.not_restored.is_empty() {
        ""
    } else {
        " in part"
    };
    let verb = if dry_run { "Would undo" } else { "Undid" };
    let has_effect = !paths.is_empty();
    outcome.stdout = match has_effect || undone.not_restored.is_empty() {
        true => format!("{verb} {run}{whole}: {}\n", counted(counts, VERBS)),
        false => format!("{verb} nothing of {run}\n"),
    };
    if !dry_run {
        paths = &paths[..paths.len().min(MOST_LISTED)];
    }
    outcome.stdout += &listed(paths, VERBS);
    outcome.stdout +=
        &more((counts.created + counts.modified + counts.deleted) as usize - paths.len());
    let failed: HashSet<_> = undone.not_restored.iter().map(|it| &it.path).collect();
    let mut replaced = undone.conflicts.clone();
    replaced.retain(|it| !failed.contains(&it.path));
    if !replaced.is_empty() {
        let verb = if dry_run { "would be" } else { "is" };
        outcome.stdout += &format!(
            "Later work that {verb} replaced, and kept:\n{}",
            lines(&replaced)
        );
    }
    if let Some(own) = undone.run.as_ref().filter(|_| has_effect) {
        outcome.stdout += &format!("To reverse this: gofence undo {own}\n");
    }
    if let Some(why) = &undone.incomplete {
        outcome.stderr = format!(
            "gofence: the run's record is incomplete, so it may have changed more: {why}\n"
        );
    }
    (outcome.run, outcome.changes) = (undone.run.clone(), undone.changes.clone());
    outcome
}

fn lines(obstacles: &[Obstacle]) -> String {
    let first: String = obstacles.iter().take(MOST_LISTED).map(explained).collect();
    first + &more(obstacles.len().saturating_sub(MOST_LISTED))
}

fn more(count: usize) -> String {
    match count {
        0 => String::new(),
        _ => format!("  … and {count} more\n"),
    }
}
