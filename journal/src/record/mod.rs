//! The writing side: a run's journal, from its first change to its end.

mod awaited;
mod coverage;
mod journal;
mod ledger;
mod locate;
mod net;
mod operations;
mod recording;
mod replacements;
#[cfg(all(test, unix))]
mod sample;
mod saving;
mod seal;
mod survey;
mod transaction;
mod watcher;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use gofence_policy_core::{BoundPolicy, UndoMode};

pub use self::awaited::finish_awaited;
pub(crate) use self::awaited::{adopt_awaited, forget_awaited};
pub(crate) use self::coverage::Coverage;
pub(crate) use self::journal::{Interrupted, read_header};
pub(crate) use self::ledger::Step;
pub(crate) use self::seal::{recover, seal_interrupted};
pub use self::transaction::Transaction;

use self::journal::Journal;
use self::ledger::Record;
use self::recording::Recording;
use self::watcher::Watcher;
use crate::content::Limits;
use crate::report::Recorded;
use crate::run::{Header, Job, Undoes};
use crate::stamp::Time;
use crate::store::Store;

const LONGEST_COMMAND: usize = 500;

/// A change that is about to be tried. Its paths pass through no link.
#[derive(Clone, Copy, Debug)]
pub enum Operation<'a> {
    Create(&'a Path),
    /// This and `Append` may also create the file.
    Overwrite(&'a Path),
    Append(&'a Path),
    /// To a mode, an owner, times or attributes.
    Metadata(&'a Path),
    Remove(&'a Path),
    /// Covers each removal in the tree.
    RemoveTree(&'a Path),
    Rename(&'a Path, &'a Path),
    Exchange(&'a Path, &'a Path),
    /// Gives the first a second name.
    Link(&'a Path, &'a Path),
}

/// What `undo.mode: require` denies: a change that could not be undone.
#[derive(Debug)]
pub struct Unsaved {
    pub path: PathBuf,
    pub reason: String,
}

/// The journal of one run. It stores nothing before the first change.
pub struct Recorder {
    recording: Arc<Mutex<Recording>>,
    watcher: Option<Watcher>,
}

impl Recorder {
    /// `command` is how history names the run.
    pub fn new(policy: &BoundPolicy, command: &str) -> Self {
        let undo = &policy.policy().undo;
        let header = header(policy, command, None);
        let mut recording = Recording::new(Coverage::Run, Journal::planned(header));
        recording.is_required = undo.mode == UndoMode::Require;
        recording.vault.limits = Limits {
            per_copy: undo.max_file_size,
            in_all: undo.max_size,
        };
        Self::of(recording)
    }

    /// An undo saves all that it replaces, whatever the policy's limits.
    pub(crate) fn of_undo(header: Header, interrupted: Option<Interrupted>) -> Self {
        let mut recording = Recording::new(Coverage::Undo, Journal::planned(header));
        recording.is_required = true;
        if let Some(interrupted) = interrupted {
            recording.resume(interrupted);
        }
        Self::of(recording)
    }

    /// Goes on with an interrupted undo in a new run, and ends the old one.
    pub(crate) fn succeeding(
        policy: &BoundPolicy,
        header: Header,
        earlier: Interrupted,
    ) -> Result<Self, String> {
        let mut recorder = Self::of_undo(header, None);
        recorder.note(policy, earlier.step())?;
        seal_interrupted(earlier, policy);
        Ok(recorder)
    }

    fn of(recording: Recording) -> Self {
        Self {
            recording: Arc::new(Mutex::new(recording)),
            watcher: None,
        }
    }

    /// Records what the operation would destroy.
    pub fn before(&mut self, policy: &BoundPolicy, operation: Operation) -> Result<(), Unsaved> {
        let mut recording = lock(&self.recording);
        let kept = recording.before(policy, operation);
        if self.watcher.is_none()
            && recording.coverage == Coverage::Run
            && recording.journal.folder().is_some()
        {
            self.watcher = Watcher::start(self.recording.clone());
        }
        kept
    }

    /// A folder around `path` in which, until the next rename or link, no change need be told.
    pub fn exempt_folder(&mut self, policy: &BoundPolicy, path: &Path) -> Option<PathBuf> {
        lock(&self.recording).exempt_folder(policy, path)
    }

    /// From now on a process may move things about that does not heed [`Self::exempt_folder`].
    pub fn expect_others(&mut self) {
        lock(&self.recording).has_carried = true;
    }

    /// Notes that some of the run's changes cannot be seen, and why.
    pub fn mark_incomplete(&mut self, why: &str) {
        let mut recording = lock(&self.recording);
        if recording.ledger.incomplete.is_none() {
            recording.add(Record::Incomplete(why.into()));
            if recording.journal.stored.is_some() {
                _ = recording.journal.flush();
            }
        }
    }

    pub(crate) fn note(&mut self, policy: &BoundPolicy, step: Step) -> Result<(), String> {
        lock(&self.recording).write(policy, Record::Step(step))
    }

    /// For an undo: the numbers of the changes that it could not put back.
    pub(crate) fn note_failed(&mut self, numbers: Vec<u32>) {
        if let Some(undoes) = &mut lock(&self.recording).journal.header.undoes {
            undoes.failed = numbers;
        }
    }

    /// Whether the run has so far changed anything but these files.
    pub fn has_changed_more_than(&self, policy: &BoundPolicy, files: &[PathBuf]) -> bool {
        let changes = lock(&self.recording).net_changes(policy);
        let mut own = changes.iter().filter(|change| !change.incidental);
        own.any(|change| {
            change
                .paths()
                .any(|path| !files.iter().any(|file| file == path))
        })
    }

    /// The run's id, once it has stored anything.
    pub fn id(&self) -> Option<String> {
        let recording = lock(&self.recording);
        Some(recording.journal.stored.as_ref()?.folder.id.clone())
    }

    /// Notes that a background job has gone on with the run `since` its call ended.
    pub fn hand_to_job(&mut self, id: &str, since: SystemTime) {
        let (id, since) = (id.into(), filetime::FileTime::from(since).into());
        lock(&self.recording).journal.hand_to(Job { id, since });
    }

    /// What [`Self::finish`] would give now.
    pub fn so_far(&self, policy: &BoundPolicy) -> Option<Recorded> {
        seal::preview(&lock(&self.recording), policy)
    }

    /// For a run that has not come to change anything.
    pub(crate) fn abandon(self) {
        if let Some(stored) = lock(&self.recording).journal.stored.take() {
            let folder = stored.folder.clone();
            drop(stored);
            _ = folder.remove();
        }
    }

    /// Ends the run. `None` if it changed nothing.
    pub fn finish(mut self, policy: &BoundPolicy) -> Option<Recorded> {
        drop(self.watcher.take());
        let recorded = seal::finish(&mut lock(&self.recording), policy)?;
        if let Ok(store) = Store::of(policy) {
            store.evict(policy);
        }
        Some(recorded)
    }
}

pub(crate) fn header(policy: &BoundPolicy, command: &str, undoes: Option<Undoes>) -> Header {
    Header {
        workspace: policy.workspace().to_owned(),
        command: command.chars().take(LONGEST_COMMAND).collect(),
        started: Time::default(),
        keep: policy.policy().undo.keep,
        undoes,
    }
}

fn lock(recording: &Mutex<Recording>) -> MutexGuard<'_, Recording> {
    recording.lock().unwrap_or_else(PoisonError::into_inner)
}
