//! Finds the later work that the disk alone does not show.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::plan::Plan;
use crate::catalog::{Catalog, Run, State};
use crate::change::{Change, Side};
use crate::content::Content;
use crate::run::Summary;
use crate::stamp::Stamp;

/// How far a file's times can lag behind the clock.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// Where two runs wrote one file at the same time, the disk shows only the later one's work.
pub(super) fn add_concurrent_work(
    plan: &mut Plan,
    catalog: &Catalog,
    run: &Run,
    summary: &Summary,
) {
    let overlaps = |other: &&Run| match &other.state {
        State::Ended(it) => it.header.started < summary.ended && summary.header.started < it.ended,
        _ => false,
    };
    let holds = |other: &&Run| {
        other.id() != run.id() && other.undone_by.is_none() && other.undoes().is_none()
    };
    for other in catalog.runs.iter().filter(overlaps).filter(holds) {
        let changes = other
            .changes()
            .map(|(_, changes)| changes)
            .unwrap_or_default();
        let theirs = changes
            .iter()
            .filter(|it| !it.incidental && !it.is_folder());
        let theirs: HashMap<_, _> = theirs
            .filter_map(|it| it.after.as_ref())
            .map(|it| (&it.path, &it.stamp))
            .collect();
        let ours = plan
            .items
            .iter()
            .filter_map(|item| item.change.after.as_ref());
        let is_claimed = |side: &&Side| {
            theirs
                .get(&side.path)
                .is_some_and(|it| it.has_same_version(&side.stamp))
        };
        // The one that began its last change later has the better claim.
        if other.time() > run.time() {
            for side in ours.filter(is_claimed) {
                plan.conflicts
                    .entry(side.path.clone())
                    .or_insert(format!("run {} changed it too", other.id()));
            }
        }
    }
}

/// An edit can keep a file's size and time, and lie where no digest looks. It still shows in the
/// time that no program can set, unless a later run or an undo accounts for that.
pub(super) fn add_hidden_edits(plan: &mut Plan, catalog: &Catalog, run: &Run, summary: &Summary) {
    let changes = plan.items.iter().map(|item| item.change);
    let replaced = changes
        .filter(|it| !it.incidental && (it.before.is_none() || it.content != Content::Untouched));
    let is_suspect = |side: &&Side| {
        let is_touched =
            |found: Stamp| found.touched != side.stamp.touched && found.touched > summary.ended;
        side.stamp.is_file()
            && !side.stamp.has_whole_digest()
            && !plan.conflicts.contains_key(&side.path)
            && Stamp::of(&side.path).is_ok_and(is_touched)
    };
    let mut suspects: Vec<_> = replaced
        .filter_map(|it| it.after.as_ref())
        .filter(is_suspect)
        .collect();
    for later in catalog.runs.iter().take_while(|it| it.id() != run.id()) {
        if suspects.is_empty() {
            return;
        }
        let changes = later.changes().map(|(_, all)| all).unwrap_or_default();
        let sides = || changes.iter().flat_map(Change::sides);
        let paths: HashSet<_> = sides().map(|it| &it.path).collect();
        let files: HashSet<_> = sides().map(|it| it.stamp.identity).collect();
        // A run may touch a file and leave it as it was, and then has no change to show for it.
        let is_meanwhile = |found: Stamp| matches!(&later.state, State::Ended(it) if it.header.started <= found.touched.plus(CLOCK_TICK) && found.touched <= it.ended);
        suspects.retain(|it| {
            !paths.contains(&it.path)
                && !files.contains(&it.stamp.identity)
                && !Stamp::of(&it.path).is_ok_and(is_meanwhile)
        });
    }
    for side in suspects {
        let why = "it may have changed, though its size and time have not";
        plan.conflicts.insert(side.path.clone(), why.into());
    }
}
