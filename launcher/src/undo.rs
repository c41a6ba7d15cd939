//! A session's part in undo: its run's journal, git's transactions, and requests from inside it.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gofence_journal::{
    Asker, Obstacle, Operation as Change, Recorded, Recorder, Request, Response, Transaction,
};
use gofence_policy_core::{Denial, Operation, UndoMode};

use crate::confine::{self, enclosing};
use crate::lock;
use crate::requester::Requester;
use crate::scratch::Claims;
use crate::session::{Session, invariant};

const UNSAVED_HINT: &str =
    "Do without this change, or ask the user to make it, or to change the policy's undo settings.";

/// A process, by its number and the time at which it started.
pub(crate) type ProcessKey = (u32, u64);

type Answer = Result<Response, gofence_journal::Error>;

#[derive(Default)]
pub(crate) struct Keeping {
    command: String,
    recorder: Option<Recorder>,
    /// The job that goes on with the run, and since when.
    job: Option<(String, SystemTime)>,
    /// Whether the run is recorded here. Found out at its first change.
    is_own: Option<bool>,
    /// The parts of the run that were ended for an undo inside it, and are not undone.
    earlier: Vec<Recorded>,
    transactions: HashMap<ProcessKey, Transaction>,
}

impl Keeping {
    fn recorder(&mut self, session: &Session) -> Option<&mut Recorder> {
        // A gofence around this one sees every change anyway, and keeps the store out of reach.
        let is_own = || session.policy().undo_mode() != UndoMode::Off && !enclosing::is_there();
        if *self.is_own.get_or_insert_with(is_own) && self.recorder.is_none() {
            let recorder = self
                .recorder
                .insert(Recorder::new(session.fence(), &self.command));
            if let Some((job, since)) = &self.job {
                recorder.hand_to_job(job, *since);
            }
        }
        self.recorder.as_mut()
    }

    /// `last`, with the lines of the run's earlier parts.
    fn after_earlier(&mut self, last: Option<Recorded>) -> Option<Recorded> {
        let mut last = last.or_else(|| self.earlier.pop())?;
        let earlier = self.earlier.drain(..);
        let lines = earlier.flat_map(|it| it.warnings.into_iter().chain(it.undo_line));
        last.warnings.splice(..0, lines);
        Some(last)
    }
}

impl Session {
    /// Gives the run the name that history shows.
    pub fn named(self, command: impl Into<String>) -> Self {
        lock(&self.keeping).command = command.into();
        self
    }

    /// Keeps what an allowed change would destroy. The denial, which `undo.mode: require` gives to
    /// one that could not be undone, is logged but left for the caller to print.
    pub fn before_change(&self, change: Change) -> Result<(), Box<Denial>> {
        let requester = || Requester::new(Vec::new(), &self.fence().start().folder);
        self.keep_for_undo(change, None)
            .map_err(|denial| self.refuse(*denial, &requester()))
    }

    /// `transaction` names the git command that the change is part of.
    pub(crate) fn keep_for_undo(
        &self,
        change: Change,
        transaction: Option<ProcessKey>,
    ) -> Result<(), Box<Denial>> {
        let (keeping, fence) = (&mut *lock(&self.keeping), self.fence());
        let kept = keeping
            .recorder(self)
            .map_or(Ok(()), |it| it.before(fence, change));
        kept.map_err(|unsaved| {
            let reason = format!(
                "undo.mode is require, and this could not be undone: {}",
                unsaved.reason
            );
            invariant(
                Operation::Write,
                &unsaved.path.to_string_lossy(),
                "undo",
                reason,
                UNSAVED_HINT,
            )
        })?;
        if let Some(key) = transaction {
            let transaction = keeping
                .transactions
                .entry(key)
                .or_insert_with(|| Transaction::new(fence));
            transaction.before(fence, change, keeping.recorder.as_ref());
        }
        Ok(())
    }

    /// Whether this gofence records the run's changes.
    pub(crate) fn keeps_changes(&self) -> bool {
        lock(&self.keeping).recorder(self).is_some()
    }

    /// A folder around `path` whose changes a Go program need not tell of.
    pub(crate) fn exempt_folder(&self, path: &Path) -> Option<PathBuf> {
        lock(&self.keeping)
            .recorder(self)?
            .exempt_folder(self.fence(), path)
    }

    /// For when a command starts. `unseen` says why its changes will go unrecorded, if they will.
    pub(crate) fn expect_command(&self, unseen: Option<&str>) {
        if let Some(recorder) = lock(&self.keeping).recorder(self) {
            recorder.expect_others();
            unseen.inspect(|why| recorder.mark_incomplete(why));
        }
    }

    /// Ends the run. `None` if it changed nothing.
    pub fn finish_run(&self) -> Option<Recorded> {
        let mut keeping = lock(&self.keeping);
        keeping.transactions.clear();
        let recorded = keeping
            .recorder
            .take()
            .and_then(|it| it.finish(self.fence()));
        keeping.after_earlier(recorded)
    }

    /// Leaves the run open under `key`, for an agent's own tool to make the changes that were announced.
    pub fn await_tool(&self, key: &str) -> Result<(), String> {
        let recorder = lock(&self.keeping).recorder.take();
        recorder.map_or(Ok(()), |it| it.await_tool(self.fence(), key))
    }

    /// Ends the run that [`Self::await_tool`] left, whose tool was aimed at `paths`.
    pub fn finish_awaited(&self, key: &str, paths: &[PathBuf]) -> Option<Recorded> {
        for path in paths {
            Claims::settle_late(self.fence(), path);
        }
        gofence_journal::finish_awaited(self.fence(), key, paths)
    }

    /// What [`Self::finish_run`] would give now, of a run that goes on.
    pub(crate) fn run_so_far(&self) -> Option<Recorded> {
        let mut keeping = lock(&self.keeping);
        let recorded = (keeping.recorder.as_ref()).and_then(|it| it.so_far(self.fence()));
        keeping.after_earlier(recorded)
    }

    pub(crate) fn name(&self) -> String {
        lock(&self.keeping).command.clone()
    }

    /// The run's id, once it has stored anything.
    pub(crate) fn run_id(&self) -> Option<String> {
        lock(&self.keeping).recorder.as_ref()?.id()
    }

    pub(crate) fn hand_run_to_job(&self, job: &str) {
        let (keeping, now) = (&mut *lock(&self.keeping), SystemTime::now());
        keeping.job = Some((job.into(), now));
        if let Some(recorder) = &mut keeping.recorder {
            recorder.hand_to_job(job, now);
        }
    }
}

#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux has a supervisor")
)]
impl Session {
    /// Gives what could not be put back; `None` if the command had changed nothing.
    pub(crate) fn roll_back(&self, key: ProcessKey) -> Option<Vec<Obstacle>> {
        let keeping = &mut *lock(&self.keeping);
        let transaction = keeping.transactions.remove(&key)?;
        Some(transaction.roll_back(self.fence(), keeping.recorder.as_mut()))
    }

    pub(crate) fn end_transactions(&self, has_ended: impl Fn(ProcessKey) -> bool) {
        lock(&self.keeping)
            .transactions
            .retain(|key, _| !has_ended(*key));
    }

    /// Answers a `gofence undo` or `gofence history` inside the sandbox, whose output goes to `streams`.
    pub(crate) fn answer(&self, request: &Request, streams: &[PathBuf]) -> Answer {
        let (keeping, fence) = (&mut *lock(&self.keeping), self.fence());
        // After `rm notes.txt; gofence undo`, the newest run is this one, as far as it has come.
        let means_newest = matches!(request, Request::Undo(undo) if undo.run.is_none());
        let ends = |it: &mut Recorder| means_newest && it.has_changed_more_than(fence, streams);
        if let Some(recorder) = keeping.recorder.take_if(ends) {
            keeping.transactions.clear();
            keeping.earlier.extend(recorder.finish(fence));
        }
        let asker = Asker {
            policy: fence,
            is_confined: true,
            own_run: keeping.recorder.as_ref().and_then(Recorder::id),
            progress: &|_, _| {},
        };
        let answer = gofence_journal::answer(request, &asker);
        if let (Request::Undo(request), Ok(Response::Undone(undone))) = (request, &answer)
            && request.only.is_empty()
            && undone.run.is_some()
            && undone.not_restored.is_empty()
        {
            keeping
                .earlier
                .retain(|it| it.run.as_ref() != Some(&undone.of));
        }
        answer
    }
}

/// Puts a request to the gofence whose sandbox this process runs in. `None` if there is none.
pub fn ask_enclosing(request: &Request) -> io::Result<Option<Answer>> {
    confine::ask_enclosing(request)
}
