//! `gofence history`: the runs that changed something, and what each changed.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use gofence_journal::{Cleared, Counts, Listed, Request, Response, Shown};
use gofence_policy_core::text::visible;
use serde_json::json;

use crate::journal::{ask, brief, counted, explained, listed};
use crate::outcome::{note, print};
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = "\
Examples:
  gofence history
  gofence history 7k2f9q --diff
  gofence history --clear 7k2f9q";

const VERBS: [&str; 3] = ["deleted", "modified", "created"];

/// List this workspace's runs, newest first, or show what one changed
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A run's id
    run: Option<String>,
    /// Show the run's changes as git diff would
    #[arg(long, requires = "run", conflicts_with = "clear")]
    diff: bool,
    /// Forget the run, its undos and all that they saved; without a run, all of this workspace's
    #[arg(long)]
    clear: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let request = match args.run.clone() {
        run if args.clear => Request::Clear(run),
        Some(run) => Request::Show {
            run,
            diff: args.diff,
        },
        None => Request::List,
    };
    let (object, text) = match ask(&request, &args.policy)? {
        Err(outcome) => return Ok(outcome.finish(args.json)),
        Ok(Response::Runs(runs)) => (json!({"runs": runs}), table(&runs)),
        Ok(Response::Shown(shown)) => {
            if shown.hidden > 0 && !args.json {
                note(&format!("the policy hides {} of its paths", shown.hidden));
            }
            (json!(shown), details(shown))
        }
        Ok(Response::Cleared(cleared)) => (
            json!({"cleared": cleared.runs.len(), "running": cleared.running}),
            forgotten(&cleared, args.run.is_some()),
        ),
        Ok(Response::Undone(_)) => anyhow::bail!("the store answered another request"),
    };
    print(if args.json {
        format!("{object}\n")
    } else {
        text
    })?;
    Ok(ExitCode::SUCCESS)
}

fn forgotten(Cleared { runs, running }: &Cleared, is_named: bool) -> String {
    let mut text = match runs.len() {
        1 => "Forgot 1 run.\n".into(),
        count if is_named => format!(
            "Forgot {count} runs, since a run and its undos go together: {}.\n",
            runs.join(", ")
        ),
        count => format!("Forgot {count} runs.\n"),
    };
    for id in running {
        text += &format!("Run {id} is still going, and keeps what it has saved.\n");
    }
    text
}

pub fn table(runs: &[Listed]) -> String {
    if runs.is_empty() {
        return "No run has changed anything in this workspace.\n".into();
    }
    let rows: Vec<_> = runs.iter().map(|run| (run, brief(&run.command))).collect();
    let width = rows
        .iter()
        .map(|(_, command)| command.chars().count())
        .max()
        .unwrap_or(0);
    let line = |(run, command): &(&Listed, String)| {
        format!(
            "{}  {}  {command:width$}  {}\n",
            run.id,
            run.time,
            state(run)
        )
    };
    rows.iter().map(line).collect()
}

fn state(run: &Listed) -> String {
    if run.running {
        return "running".into();
    }
    let incomplete = run
        .reason
        .as_ref()
        .map(|why| format!("incomplete: {}", visible(why)));
    let marks = [
        (run.undone, "undone"),
        (run.undone_in_part, "undone in part"),
        (run.interrupted, "interrupted"),
    ];
    let marks = marks
        .into_iter()
        .filter(|mark| mark.0)
        .map(|mark| mark.1.to_owned());
    let marks = marks.chain(incomplete).map(|mark| format!(" ({mark})"));
    let counts = match run.incomplete && run.changes == Counts::default() {
        true => "changes unknown".into(),
        false => counted(&run.changes, VERBS),
    };
    counts + &marks.collect::<String>()
}

/// A diff stands alone, so that it can be given to `git apply`.
pub fn details(shown: Shown) -> String {
    if let Some(diff) = shown.diff {
        return if io::stdout().is_terminal() {
            for_terminal(&diff)
        } else {
            diff
        };
    }
    let mut text = table(&[shown.run]) + &listed(&shown.paths, VERBS);
    if !shown.not_saved.is_empty() {
        text += "Not saved:\n";
        text.extend(shown.not_saved.iter().map(explained));
    }
    text
}

/// A file's content must not redraw the screen on which it is reviewed.
fn for_terminal(diff: &str) -> String {
    let line = |line: &str| Vec::from_iter(line.split('\t').map(visible)).join("\t") + "\n";
    diff.lines().map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_diff_on_a_terminal_holds_no_escape() {
        assert_eq!(
            super::for_terminal("+\ta\x1b[2J\rb\n-c\n"),
            "+\ta\\x1b[2J\\rb\n-c\n"
        );
    }
}
