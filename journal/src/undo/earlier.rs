//! Tells a plan what earlier undos have done, which would otherwise pass for later work.

use std::collections::{HashMap, HashSet};

use super::plan::Plan;
use crate::catalog::{Catalog, Run};
use crate::change::{Change, Side};
use crate::stamp::{Identity, Stamp};

pub(super) fn heed<'a>(plan: &mut Plan<'a>, catalog: &Catalog, run: &Run, changes: &'a [Change]) {
    if !run.undone_changes.is_empty() {
        add_folder_times(plan, catalog, run, changes);
    }
    let mut deleted = plan.items.iter().filter_map(|item| item.change.deleted());
    if deleted.any(|side| side.stamp.has_other_names()) {
        plan.copies = copies(catalog, run);
    }
}

fn changes_of(run: &Run) -> Vec<Change> {
    run.changes().map(|(_, all)| all).unwrap_or_default()
}

/// An undo of a part changes the times of the folders around that part.
fn add_folder_times<'a>(plan: &mut Plan<'a>, catalog: &Catalog, run: &Run, changes: &'a [Change]) {
    let mut successors = HashMap::new();
    let is_part = |other: &&Run| other.undoes().is_some_and(|it| it.run == run.id());
    for change in catalog.runs.iter().filter(is_part).flat_map(changes_of) {
        if let (Some(before), Some(after)) = (change.before, change.after) {
            successors.insert((before.path, before.stamp.modified), after.stamp.modified);
        }
    }
    let is_left_by_undo = |Side { path, stamp }: &Side| {
        let next = |time: &_| successors.get(&(path.clone(), *time)).copied();
        let times = std::iter::successors(Some(stamp.modified), next);
        let mut times = times.take(catalog.runs.len());
        Stamp::of(path).is_ok_and(|found| times.any(|time| time == found.modified))
    };
    for item in plan.items.iter_mut().filter(|it| !it.restores_time) {
        item.restores_time = item.change.after.as_ref().is_some_and(is_left_by_undo);
    }
    let undone = run.undone_changes.iter();
    let restored = undone.filter_map(|&number| changes.get(number as usize)?.before.as_ref());
    let folders = restored.filter(|side| side.stamp.is_folder());
    plan.restored_folders = folders.filter(|side| is_left_by_undo(side)).collect();
}

/// For each file that a later undo has made, those that it stands for.
fn copies(catalog: &Catalog, run: &Run) -> HashMap<Identity, HashSet<Identity>> {
    let mut copies = HashMap::<_, HashSet<_>>::new();
    let later = catalog.runs.iter().take_while(|it| it.id() != run.id());
    for undo in later.collect::<Vec<_>>().into_iter().rev() {
        let Some(undone) = undo.undoes().and_then(|it| catalog.find(&it.run).ok()) else {
            continue;
        };
        let originals = changes_of(undone).into_iter().filter_map(|it| it.before);
        let originals: HashMap<_, _> = originals.map(|it| (it.path, it.stamp.identity)).collect();
        for made in changes_of(undo).into_iter().filter_map(|it| it.after) {
            if let Some(original) = originals.get(&made.path).filter(|it| !it.is_folder) {
                let older = copies.get(original).cloned().unwrap_or_default();
                let stands_for = copies.entry(made.stamp.identity).or_default();
                stands_for.extend(older.into_iter().chain([*original]));
            }
        }
    }
    copies
}
