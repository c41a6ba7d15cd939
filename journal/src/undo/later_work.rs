//! Finds the later work that the disk alone does not show.

use std::collections::HashMap;

use super::plan::Plan;
use crate::catalog::{Catalog, Run, State};
use crate::change::Side;
use crate::run::Summary;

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
