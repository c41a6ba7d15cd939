//! Puts a request to undo's store: directly, or through the gofence whose sandbox this one runs in.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::Context;
use gofence_journal::{Asker, ChangedPath, Counts, Error, Obstacle, Request, Response, Verb};
use gofence_policy_core::text::visible;
use gofence_policy_core::{BoundPolicy, Start, folders};

use crate::outcome::{ErrorCode, Outcome, note};
use crate::policy_flags::PolicyFlags;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);

/// The inner error is how the call ends if the store says no.
pub fn ask(request: &Request, flags: &PolicyFlags) -> anyhow::Result<Result<Response, Outcome>> {
    ask_as(request, flags, false)
}

/// For a model, which is held to the policy of `flags` as if it asked from inside that sandbox.
pub fn ask_confined(
    request: &Request,
    flags: &PolicyFlags,
) -> anyhow::Result<Result<Response, Outcome>> {
    ask_as(request, flags, true)
}

fn ask_as(
    request: &Request,
    flags: &PolicyFlags,
    is_held: bool,
) -> anyhow::Result<Result<Response, Outcome>> {
    let start = Start::here()?;
    let of_enclosing = gofence_launcher::ask_enclosing(request);
    let of_enclosing = of_enclosing.context("cannot reach the gofence around this one")?;
    // Where there is no supervisor to answer, only the scratch folder shows a sandbox.
    let is_confined = of_enclosing.is_some() || folders::is_inherited(&start.scratch);
    let unchanged = PolicyFlags::default();
    if is_confined && !is_held {
        note_ignored(flags);
    }
    let answer = match of_enclosing {
        Some(answer) => answer,
        None => {
            let policy = if is_confined && !is_held {
                &unchanged
            } else {
                flags
            }
            .load()?;
            let progress = Progress::new();
            let asker = Asker {
                policy: &BoundPolicy::new(policy, start),
                is_confined: is_confined || is_held,
                own_run: None,
                progress: &|done, all| progress.show(done, all),
            };
            gofence_journal::answer(request, &asker)
        }
    };
    Ok(answer.map_err(|error| match error {
        Error::Declined(why) => Outcome::error(ErrorCode::UndoFailed, why),
        Error::Refused(denials) => Outcome::refused(&denials),
        Error::Failed(why) => Outcome::error(ErrorCode::Internal, why),
    }))
}

pub fn note_ignored(flags: &PolicyFlags) {
    if *flags != PolicyFlags::default() {
        note("inside the sandbox its policy holds, so the policy flags are ignored");
    }
}

/// A line a second, which on a terminal takes the place of the last.
struct Progress {
    last: Cell<Instant>,
    is_on_screen: Cell<bool>,
}

impl Progress {
    fn new() -> Self {
        Self {
            last: Cell::new(Instant::now()),
            is_on_screen: Cell::new(false),
        }
    }

    fn show(&self, done: usize, all: usize) {
        if self.last.get().elapsed() >= PROGRESS_EVERY {
            self.last.set(Instant::now());
            self.is_on_screen.set(io::stderr().is_terminal());
            let end = if self.is_on_screen.get() { '\r' } else { '\n' };
            _ = write!(
                io::stderr(),
                "gofence: undoing, {}% done{end}",
                100 * done / all.max(1)
            );
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_on_screen.get() {
            _ = write!(io::stderr(), "\x1b[K");
        }
    }
}

/// Such as "2 deleted, 1 created".
pub fn counted(counts: &Counts, [deleted, modified, created]: [&str; 3]) -> String {
    let all = [
        (counts.deleted, deleted),
        (counts.modified, modified),
        (counts.created, created),
        (counts.not_saved, "not saved"),
    ];
    let some = all.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = some
        .map(|(count, verb)| format!("{count} {verb}"))
        .collect();
    if parts.is_empty() {
        "no change".into()
    } else {
        parts.join(", ")
    }
}

/// A line for each path.
pub fn listed(paths: &[ChangedPath], [deleted, modified, created]: [&str; 3]) -> String {
    let line = |changed: &ChangedPath| {
        let verb = match changed.change {
            Verb::Deleted => deleted,
            Verb::Modified => modified,
            Verb::Created => created,
        };
        format!("  {verb:9} {}\n", visible(&changed.path))
    };
    paths.iter().map(line).collect()
}

pub fn explained(obstacle: &Obstacle) -> String {
    format!(
        "  {}: {}\n",
        visible(&obstacle.path),
        visible(&obstacle.reason)
    )
}

/// A command on one short line.
pub fn brief(command: &str) -> String {
    const LONGEST: usize = 60;
    let shown = visible(command.trim());
    match shown.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &shown[..end]),
        None => shown.into_owned(),
    }
}
