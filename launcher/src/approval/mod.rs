//! Puts an operation that no rule decides to the user: one at a time, and with the clock stopped.

mod approver;
mod terminal;

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use gofence_policy_core::{Denial, Operation};

use crate::lock;
use crate::requester::Requester;

/// How long a question stays open before silence counts as no.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

#[derive(Debug, PartialEq)]
pub(crate) enum Answer {
    Once,
    ForThisRun,
    /// Holds a clause that says who declined, or why nobody could be asked.
    No(String),
}

#[derive(Default)]
pub(crate) struct Approvals {
    /// What was allowed for this run. Whoever holds the lock has the turn to ask.
    granted: Mutex<HashSet<(Operation, String)>>,
    waiting: Mutex<Waiting>,
    closed: AtomicBool,
}

#[derive(Default)]
struct Waiting {
    before: Duration,
    since: Option<Instant>,
}

impl Approvals {
    /// Asks `approver`, or the terminal if that is empty. `None` if it is already allowed for this run.
    pub(crate) fn ask(
        &self,
        approver: &[String],
        denial: &Denial,
        requester: &Requester,
    ) -> Option<Answer> {
        let key = (denial.operation, denial.target.clone());
        let mut granted = lock(&self.granted);
        if granted.contains(&key) {
            return None;
        }
        let asked = Instant::now();
        lock(&self.waiting).since = Some(asked);
        let keep_waiting = || asked.elapsed() < PATIENCE && !self.closed.load(Ordering::Relaxed);
        let answer = match approver {
            _ if !keep_waiting() => Answer::No("the run ended before anybody was asked".into()),
            [] => terminal::ask(denial, requester, &keep_waiting),
            [program, args @ ..] => approver::ask(program, args, denial, requester, &keep_waiting),
        };
        let mut waiting = lock(&self.waiting);
        waiting.before += asked.elapsed();
        waiting.since = None;
        if answer == Answer::ForThisRun {
            granted.insert(key);
        }
        Some(answer)
    }

    pub(crate) fn forget(&self, denial: &Denial) {
        lock(&self.granted).remove(&(denial.operation, denial.target.clone()));
    }

    /// All the time spent waiting for answers, which no timeout counts.
    pub(crate) fn waited(&self) -> Duration {
        let waiting = lock(&self.waiting);
        let ongoing = waiting.since.map(|since| since.elapsed());
        waiting.before + ongoing.unwrap_or_default()
    }

    /// Ends the open question, if any, and declines all later ones.
    pub(crate) fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        drop(lock(&self.granted));
    }
}
