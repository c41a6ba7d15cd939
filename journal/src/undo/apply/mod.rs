//! Carries out an undo's plan. It first clears away what the run brought, deepest first, and then
//! puts back what the run took, from the top down. Each step can be taken twice.

mod metadata;
mod placing;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use gofence_policy_core::deep::reach;

use super::disk::Disk;
use super::plan::{Item, Plan};
use crate::change::{Change, Side};
use crate::content::Content;
use crate::record::{Operation, Step};
use crate::stamp::{Identity, Kind, OWNER_RIGHTS, Stamp};
use crate::system;

/// How the names start that an undo uses while it lasts.
const TEMPORARY: &str = ".gofence-undo";

/// Records the undo's own changes.
pub(super) trait Keeper {
    fn before(&mut self, operation: Operation) -> Result<(), Stopped>;
    fn note(&mut self, step: Step) -> Result<(), Stopped>;
}

/// The undo cannot go on, for this reason.
pub(super) struct Stopped(pub String);

enum Failure {
    Stopped(Stopped),
    /// One path cannot be put back. The others still are.
    Path(String),
}

impl From<Stopped> for Failure {
    fn from(stopped: Stopped) -> Self {
        Self::Stopped(stopped)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Path(error.to_string())
    }
}

type Done = Result<(), Failure>;
pub(super) type Progress<'a> = &'a dyn Fn(usize, usize);

/// Saves what the undo will destroy, and changes nothing.
pub(super) fn prepare(
    plan: &Plan,
    keeper: &mut dyn Keeper,
    progress: Progress,
) -> Result<(), Stopped> {
    if plan.is_cleared {
        return Ok(());
    }
    keeper.note(Step::Clearing)?;
    for (done, item) in plan
        .items
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_present)
    {
        progress(done, 2 * plan.items.len());
        match (&item.change.before, &item.change.after) {
            (None, _) if item.change.is_new_cache() => {}
            (None, Some(after)) => keeper.before(Operation::Remove(&after.path))?,
            (_, Some(after)) if rewrites(item) => {
                keeper.before(Operation::Overwrite(&after.path))?
            }
            _ => {}
        }
    }
    Ok(())
}

fn rewrites(item: &Item) -> bool {
    item.lost.is_none() && item.change.content != Content::Untouched
}

/// Gives the paths that could not be put back, and why.
pub(super) fn carry_out(
    plan: &Plan,
    run: &str,
    keeper: &mut dyn Keeper,
    progress: Progress,
) -> Result<Vec<(PathBuf, String)>, Stopped> {
    let restored = plan
        .restored
        .iter()
        .map(|it| (it.stamp.identity, it.path.clone()));
    let mut undoing = Undoing {
        plan,
        run,
        keeper,
        disk: Disk::default(),
        names: restored.collect(),
        failures: Vec::new(),
    };
    let (mut done, steps) = (plan.items.len(), 2 * plan.items.len());
    let mut advance = || {
        done += 1;
        progress(done.min(steps), steps);
    };
    let sorted = |side: fn(&Change) -> Option<&Side>| {
        let mut items: Vec<_> = plan
            .items
            .iter()
            .filter_map(|it| Some((it, side(it.change)?)))
            .collect();
        items.sort_by(|(_, one), (_, other)| one.path.cmp(&other.path));
        items
    };
    if !plan.is_cleared {
        let present = sorted(|change| change.after.as_ref());
        for (_, after) in present.iter().filter(|(_, it)| it.stamp.is_folder()) {
            undoing.attempt(after, |it| it.unlock(after))?;
        }
        undoing.disk = Disk::default();
        for (item, after) in present
            .iter()
            .rev()
            .filter(|(it, _)| it.is_present && it.change.arrived().is_some())
        {
            undoing.attempt(after, |it| it.clear(item, after))?;
            advance();
        }
        undoing.keeper.note(Step::Placing)?;
        undoing.disk = Disk::default();
    }
    let originals = sorted(|change| change.before.as_ref());
    let is_other_name = |change: &Change| {
        change
            .deleted()
            .is_some_and(|it| it.stamp.has_other_names())
    };
    let (linked, plain): (Vec<_>, Vec<_>) = originals
        .iter()
        .partition(|(it, _)| is_other_name(it.change));
    for (item, before) in plain {
        undoing.attempt(before, |it| it.put_back(item, before))?;
        advance();
    }
    undoing.find_other_names(linked.iter().map(|(_, before)| *before));
    for (item, before) in linked {
        undoing.attempt(before, |it| it.link_back(item, before))?;
        advance();
    }
    // Last, since a new entry changes a folder's time, and its old mode may forbid one.
    let mut folders: Vec<_> = originals
        .iter()
        .filter(|(_, it)| it.stamp.is_folder())
        .collect();
    folders.sort_by_key(|(_, before)| Reverse(before.path.as_os_str().len()));
    for (item, before) in folders {
        undoing.attempt(before, |it| it.finish_folder(item, before))?;
    }
    for before in &plan.restored_folders {
        undoing.attempt(before, |it| it.keep_time(before))?;
    }
    Ok(undoing.failures)
}

struct Undoing<'a> {
    plan: &'a Plan<'a>,
    run: &'a str,
    keeper: &'a mut dyn Keeper,
    disk: Disk,
    /// A restored name of each file that has several.
    names: HashMap<Identity, PathBuf>,
    failures: Vec<(PathBuf, String)>,
}

impl Undoing<'_> {
    fn attempt(
        &mut self,
        side: &Side,
        step: impl FnOnce(&mut Self) -> Done,
    ) -> Result<(), Stopped> {
        match step(self) {
            Ok(()) => {}
            Err(Failure::Path(why)) => self.failures.push((side.path.clone(), why)),
            Err(Failure::Stopped(stopped)) => return Err(stopped),
        }
        Ok(())
    }

    fn temporary_name(&self, item: &Item, folder: Option<&Path>) -> PathBuf {
        let name = format!("{TEMPORARY}-{}-{}", self.run, item.number);
        folder.unwrap_or(Path::new("")).join(name)
    }

    /// Where something that was renamed waits between the two halves: in a folder that stays.
    fn set_aside_as(&self, item: &Item, after: &Side) -> PathBuf {
        let leaving = after
            .path
            .ancestors()
            .filter(|it| self.plan.arrived.contains(it));
        self.temporary_name(item, leaving.last().and_then(Path::parent))
    }

    /// Opens a folder that the run has closed to its owner.
    fn unlock(&mut self, after: &Side) -> Done {
        let is_locked =
            |stamp: &Stamp| stamp.is_folder() && stamp.mode & OWNER_RIGHTS != OWNER_RIGHTS;
        if is_locked(&after.stamp)
            && let Some(found) = self.disk.look(&after.path).filter(is_locked)
        {
            self.keeper.before(Operation::Metadata(&after.path))?;
            system::set_mode(&after.path, found.mode | OWNER_RIGHTS)?;
        }
        Ok(())
    }

    fn clear(&mut self, item: &Item, after: &Side) -> Done {
        match self.disk.look(&after.path) {
            None => Ok(()),
            Some(_) if item.change.moved => {
                self.rename(&after.path, &self.set_aside_as(item, after))
            }
            Some(found) if item.change.is_new_cache() => Ok(discard(&after.path, &found)?),
            Some(found) => self.remove(&after.path, &found),
        }
    }

    fn rename(&mut self, from: &Path, to: &Path) -> Done {
        self.keeper.before(Operation::Rename(from, to))?;
        Ok(fs::rename(reach(from)?, reach(to)?)?)
    }

    fn remove(&mut self, path: &Path, found: &Stamp) -> Done {
        self.keeper.before(Operation::RemoveTree(path))?;
        Ok(discard(path, found)?)
    }
}

fn discard(path: &Path, found: &Stamp) -> io::Result<()> {
    match found.kind {
        Kind::Folder => fs::remove_dir(reach(path)?).or_else(|_| system::remove_tree(path)),
        _ => system::remove_file(path),
    }
}
