//! The undo and history tools, in the call's subprocess. A model calls them, so they are held to the
//! policy as `gofence undo` and `gofence history` are inside the sandbox.

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use gofence_journal::{Request, Response, UndoRequest};
use gofence_judge::{Action, Fence};
use gofence_launcher::Session;
use gofence_policy_core::{Denial, Kind, Operation};
use serde::{Deserialize, Serialize};

use crate::commands::{history, undo};
use crate::journal::ask_confined;
use crate::outcome::{Outcome, bad_input};
use crate::policy_flags::PolicyFlags;

#[derive(Serialize, Deserialize)]
pub enum StoreCall {
    Undo {
        run: Option<String>,
        only: Vec<PathBuf>,
        dry_run: bool,
        force: bool,
    },
    History {
        run: Option<String>,
        diff: bool,
    },
}

/// Answers the call on stdin.
pub fn answer_for_store(flags: &PolicyFlags) -> Outcome {
    let started = Instant::now();
    let outcome = answer(flags).unwrap_or_else(|error| Outcome::from_error(&error));
    outcome.with_duration(started.elapsed())
}

fn answer(flags: &PolicyFlags) -> anyhow::Result<Outcome> {
    let call: StoreCall = serde_json::from_reader(io::stdin().lock())?;
    let session = Session::new(crate::fence::here(flags.load()?)?);
    let request = call.request(session.fence())?;
    if let Err(denials) = session.enforce(call.denials(session.fence())) {
        return Ok(Outcome::refused(&denials));
    }
    Ok(match ask_confined(&request, flags)? {
        Err(outcome) => outcome,
        Ok(Response::Undone(undone)) => undo::outcome(
            &undone,
            matches!(call, StoreCall::Undo { dry_run: true, .. }),
        ),
        Ok(Response::Runs(runs)) => Outcome::done(history::table(&runs), String::new()),
        Ok(Response::Shown(shown)) => {
            let hidden = match shown.hidden {
                0 => String::new(),
                count => format!("gofence: the policy hides {count} of its paths\n"),
            };
            Outcome::done(history::details(shown), hidden)
        }
        Ok(Response::Cleared(_)) => anyhow::bail!("the store answered another request"),
    })
}

impl StoreCall {
    fn request(&self, fence: &Fence) -> anyhow::Result<Request> {
        Ok(match self {
            Self::History {
                run: None,
                diff: false,
            } => Request::List,
            Self::History { run: None, .. } => {
                return Err(bad_input(
                    "`diff` needs `run`. Call history without arguments for the ids.",
                ));
            }
            Self::History {
                run: Some(run),
                diff,
            } => Request::Show {
                run: run.clone(),
                diff: *diff,
            },
            Self::Undo {
                run,
                only,
                dry_run,
                force,
            } => {
                let real = |path: &PathBuf| undo::real(&fence.expand_home(path)).map(Into::into);
                Request::Undo(UndoRequest {
                    run: run.clone(),
                    only: only.iter().map(real).collect::<Result<_, _>>()?,
                    dry_run: *dry_run,
                    force: *force,
                })
            }
        })
    }

    /// What `deniedCommands` has against the command that does the same. Like `edit`, a tool needs
    /// no rule that allows it.
    fn denials(&self, fence: &Fence) -> Vec<Denial> {
        let (name, run, flags) = match self {
            Self::History { run, diff } => ("history", run, vec![(*diff, "--diff")]),
            Self::Undo {
                run,
                only,
                dry_run,
                force,
            } => {
                let flags = [
                    (*dry_run, "--dry-run"),
                    (*force, "--force"),
                    (!only.is_empty(), "--only"),
                ];
                ("undo", run, flags.into())
            }
        };
        let flags = flags
            .into_iter()
            .filter_map(|(is_set, flag)| is_set.then_some(flag));
        let words = ["gofence", name]
            .into_iter()
            .chain(run.as_deref())
            .chain(flags);
        let command = Vec::from_iter(words.map(Into::into));
        let mut denials = fence.assess(Action::Command(&command)).denials;
        denials.retain(|it| it.operation == Operation::Exec && it.kind == Kind::Denied);
        denials
    }
}
