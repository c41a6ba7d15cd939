//! A run whose changes an agent's own tool makes, between two calls of gofence's hook.
//!
//! Meanwhile no gofence is running, and the user may be asked and say no. So the run waits apart
//! from those that were killed, which the next to use the store would end.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gofence_policy_core::BoundPolicy;

use super::coverage::Coverage;
use super::journal::{Interrupted, Journal, Stored, read_header};
use super::recording::Recording;
use super::{Operation, Recorder, lock, seal};
use crate::content::unwritable;
use crate::report::Recorded;
use crate::stamp::Time;
use crate::store::{RunFolder, Store};

/// A tool that nobody is asked about has done its work within this time.
const AT_ONCE: Duration = Duration::from_secs(5);

impl Recorder {
    /// Leaves the run to [`finish_awaited`]. The error says why the changes will not be saved.
    pub fn await_tool(mut self, policy: &BoundPolicy, key: &str) -> Result<(), String> {
        drop(self.watcher.take());
        let mut recording = lock(&self.recording);
        let unsaved = recording.ledger.first_loss();
        let flushed = recording.journal.flush();
        let Some(Stored { folder, lock, .. }) = recording.journal.stored.take() else {
            return flushed;
        };
        let aside = Store::of(policy).and_then(|store| store.set_aside(&folder, key));
        drop(lock);
        if let Err(why) = flushed.and(aside.map_err(|error| unwritable(&error))) {
            _ = folder.remove();
            return Err(why);
        }
        unsaved.map_or(Ok(()), Err)
    }
}

/// Ends the run that waits under `key`. `None` if there is none, or if it changed nothing.
pub fn finish_awaited(policy: &BoundPolicy, key: &str, paths: &[PathBuf]) -> Option<Recorded> {
    let store = Store::of(policy).ok()?;
    let mut recording = reopen(&store.awaited_under(key))?;
    // A folder that the tool made could not be recorded ahead, nor could what is in it.
    let makes_names = (recording.ledger.entries.iter()).any(|it| it.original.is_none());
    for path in paths.iter().filter(|_| makes_names) {
        let mut from_the_top: Vec<_> = path.ancestors().collect();
        while let Some(path) = from_the_top.pop() {
            if recording.lies_in_new_folder(policy, path) {
                _ = recording.before(policy, Operation::Create(path));
            }
        }
    }
    let recorded = end(&store, recording, policy)?;
    store.evict_now_and_then(policy);
    Some(recorded)
}

/// Ends the runs whose agent died after the tool's work. A change that came later, or after
/// another run, is somebody else's: the tool was refused, or failed.
pub(crate) fn adopt_awaited(store: &Store, policy: &BoundPolicy) {
    for folder in store.awaited() {
        let began = folder.time();
        let Some(mut recording) = reopen(&folder) else {
            continue;
        };
        let workspace = &recording.journal.header.workspace;
        let is_later = |run: &RunFolder| run.is_of(workspace) && run.time() > began;
        if store.all().is_ok_and(|runs| !runs.iter().any(is_later)) {
            recording.ledger.killed = Some(began.plus(AT_ONCE).min(Time::now()));
            let changes = recording.net_changes(policy);
            if changes.iter().any(|it| !it.incidental) && !changes.iter().any(|it| it.overtaken) {
                end(store, recording, policy);
            }
        }
    }
}

pub(crate) fn forget_awaited(store: &Store, workspace: &Path) {
    for folder in store.awaited() {
        if read_header(&folder).is_ok_and(|it| it.is_some_and(|it| it.workspace == workspace)) {
            _ = folder.remove();
        }
    }
}

fn reopen(folder: &RunFolder) -> Option<Recording> {
    let interrupted = Interrupted::read(folder, folder.claim()?).ok()??;
    let planned = Journal::planned(interrupted.header().clone());
    let mut recording = Recording::new(Coverage::Run, planned);
    recording.resume(interrupted);
    Some(recording)
}

fn end(store: &Store, mut recording: Recording, policy: &BoundPolicy) -> Option<Recorded> {
    let journal = &mut recording.journal;
    let folder = &mut journal.stored.as_mut()?.folder;
    *folder = store.take_up(folder, &journal.header.workspace).ok()?;
    recording.last_change = Time::now();
    seal::finish(&mut recording, policy)
}

impl Recording {
    fn lies_in_new_folder(&mut self, policy: &BoundPolicy, path: &Path) -> bool {
        (self.locate(policy, path)).is_some_and(|target| self.ledger.is_new(target.folder))
    }
}
