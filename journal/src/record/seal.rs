//! Ends a run in the store: as it finishes, or later if it was killed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::time::Duration;

use gofence_policy_core::BoundPolicy;

use super::coverage::Coverage;
use super::journal::{Interrupted, Journal, Stored, read_header};
use super::recording::Recording;
use crate::change::{Change, Side};
use crate::content::{Content, saved_in, unwritable};
use crate::format::Unreadable;
use crate::report::{Recorded, Report};
use crate::run::Summary;
use crate::stamp::{Stamp, Time};
use crate::store::{RunFolder, Store};

/// A run's folder that has had no journal for this long will get none.
const STARTING: Duration = Duration::from_secs(60);

/// `None` if the run changed nothing, and then nothing of it stays.
pub(super) fn finish(recording: &mut Recording, policy: &BoundPolicy) -> Option<Recorded> {
    let journal = &mut recording.journal;
    if recording.ledger.incomplete.is_some() {
        _ = journal.open(policy);
    }
    if journal.stored.is_none() && journal.failure.is_none() {
        return None;
    }
    let mut changes = recording.net_changes(policy);
    let (journal, ledger) = (&mut recording.journal, &recording.ledger);
    let header = journal.header.clone();
    let stored = journal
        .stored
        .take()
        .map(|Stored { folder, lock, .. }| (folder, lock));
    let is_worth_keeping = header.undoes.is_some() || ledger.incomplete.is_some();
    if !is_worth_keeping && changes.iter().all(|change| change.incidental) {
        _ = stored?.0.remove();
        return None;
    }
    let Some((folder, lock)) = stored else {
        return Some(unstored(journal, changes));
    };
    release_links(&folder, &mut changes);
    let report = Report::of(&changes, &header.workspace);
    let ended = ledger.killed.unwrap_or_else(Time::now);
    let summary = Summary {
        last_change: ledger
            .killed
            .unwrap_or(recording.last_change)
            .max(header.started),
        ended,
        was_killed: ledger.killed.is_some(),
        counts: report.counts(),
        incomplete: ledger.incomplete.clone(),
        header: header.clone(),
    };
    let mut recorded = report.recorded(Some(folder.id.clone()));
    match folder.write_changes(&summary, &changes) {
        // If this fails, the next to use the store does it.
        Ok(()) => _ = folder.file_away(lock, &summary, &changes),
        Err(error) => recorded.warnings.push(format!(
            "{}. This run can be undone only once that is mended, and perhaps in part",
            unwritable(&error)
        )),
    }
    Some(recorded)
}

pub(super) fn preview(recording: &Recording, policy: &BoundPolicy) -> Option<Recorded> {
    let journal = &recording.journal;
    if journal.stored.is_none() && journal.failure.is_none() {
        return None;
    }
    let changes = recording.net_changes(policy);
    if changes.iter().all(|change| change.incidental) {
        return None;
    }
    let Some(Stored { folder, .. }) = &journal.stored else {
        return Some(unstored(journal, changes));
    };
    Some(Report::of(&changes, &journal.header.workspace).recorded(Some(folder.id.clone())))
}

fn unstored(journal: &Journal, mut changes: Vec<Change>) -> Recorded {
    let why = journal.failure.clone().unwrap_or_default();
    for change in &mut changes {
        change.content = Content::Lost(why.clone());
    }
    Report::of(&changes, &journal.header.workspace).recorded(None)
}

/// Drops the links that were made for removals that failed. That touches the files themselves,
/// and must not pass for later work.
fn release_links(folder: &RunFolder, changes: &mut [Change]) {
    let needed: HashSet<_> = changes.iter().filter_map(Change::saved_number).collect();
    let mut released = HashMap::new();
    for (_, file) in saved_in(&folder.path).filter(|(number, _)| !needed.contains(number)) {
        if let Ok(link) = Stamp::of(&file)
            && link.names > 1
            && fs::remove_file(&file).is_ok()
        {
            released.entry(link.identity).or_insert(link.touched);
        }
    }
    for Side { path, stamp } in changes.iter_mut().filter_map(|it| it.after.as_mut()) {
        if released.get(&stamp.identity) == Some(&stamp.touched)
            && let Ok(now) = Stamp::of(path)
        {
            stamp.touched = now.touched;
        }
    }
}

/// Ends each run whose gofence is gone. An interrupted undo waits to be completed, and a run that
/// cannot be read waits to be reported.
pub(crate) fn recover(store: &Store, policy: &BoundPolicy) {
    for folder in store.running().unwrap_or_default() {
        _ = recover_one(&folder, policy);
    }
}

fn recover_one(folder: &RunFolder, policy: &BoundPolicy) -> Result<(), Unreadable> {
    let has_changes = folder.has_changes();
    match read_header(folder)? {
        _ if has_changes => {}
        // Its lock may be about to be taken.
        None if folder.age() < STARTING => return Ok(()),
        None => return Ok(folder.remove()?),
        Some(header) if header.undoes.is_some() => return Ok(()),
        Some(_) => {}
    }
    let Some(lock) = folder.claim() else {
        return Ok(());
    };
    if folder.has_changes() {
        return Ok(folder.file_away(lock, &folder.summary()?, &folder.changes()?)?);
    }
    if let Some(interrupted) = Interrupted::read(folder, lock)? {
        seal_interrupted(interrupted, policy);
    }
    Ok(())
}

pub(crate) fn seal_interrupted(Interrupted { journal, ledger }: Interrupted, policy: &BoundPolicy) {
    let coverage = match journal.header.undoes {
        Some(_) => Coverage::Undo,
        None => Coverage::Run,
    };
    let mut recording = Recording::new(coverage, journal);
    recording.ledger = ledger;
    finish(&mut recording, policy);
}
