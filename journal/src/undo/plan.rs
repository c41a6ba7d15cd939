//! Checks a run's changes against the disk, before an undo changes anything.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use gofence_policy_core::{BoundPolicy, deep};

use super::disk::Disk;
use crate::change::{Change, Moves, Side};
use crate::content::Content;
use crate::record::{Coverage, Step};
use crate::report::text;
use crate::stamp::{Identity, Stamp, digest_of_ends};
use crate::{Error, git};

pub(super) struct Item<'a> {
    pub number: u32,
    pub change: &'a Change,
    /// The file that holds its old content.
    pub source: Option<PathBuf>,
    /// What the run left is still there, though perhaps changed.
    pub is_present: bool,
    /// A folder whose entries nobody has changed since gets its old time back.
    pub restores_time: bool,
    /// Why its old content cannot be had.
    pub lost: Option<String>,
}

pub(super) struct Plan<'a> {
    pub workspace: &'a Path,
    pub items: Vec<Item<'a>>,
    /// Later work, and how it shows.
    pub conflicts: BTreeMap<PathBuf, String>,
    /// Caches that have since come into the run's new folders, and go with them.
    pub disposable: Vec<PathBuf>,
    /// The places that the undo clears.
    pub arrived: HashSet<&'a Path>,
    /// An interrupted undo has cleared them already.
    pub is_cleared: bool,
    /// Files that an interrupted undo has restored, for other names to be linked to.
    pub restored: Vec<&'a Side>,
    /// Folders that an undo of a part has restored, and that keep their time.
    pub restored_folders: Vec<&'a Side>,
    /// For each file that an undo has made, those that it stands for.
    pub copies: HashMap<Identity, HashSet<Identity>>,
}

struct Checker<'a, 'b> {
    plan: Plan<'a>,
    policy: &'b BoundPolicy,
    disk: Disk,
    moves: Moves<'a>,
    /// The folders that the undo brings back.
    returning: HashSet<&'a Path>,
    step: Option<Step>,
    /// The change whose file an interrupted undo was rewriting.
    half_done: Option<&'a Change>,
}

impl<'a> Plan<'a> {
    /// `step` is how far an interrupted undo of the same changes came.
    pub fn new(
        policy: &BoundPolicy,
        workspace: &'a Path,
        chosen: &[(u32, &'a Change)],
        saved: &dyn Fn(&Change) -> Option<PathBuf>,
        step: Option<Step>,
    ) -> Result<Self, Error> {
        let changes = || chosen.iter().map(|(_, change)| *change);
        let folders = changes().filter(|change| change.is_folder());
        let half_done = chosen
            .iter()
            .find(|(number, _)| step == Some(Step::Altering(*number)));
        let mut checker = Checker {
            plan: Plan {
                workspace,
                items: Vec::new(),
                conflicts: BTreeMap::new(),
                disposable: Vec::new(),
                arrived: changes()
                    .filter_map(Change::arrived)
                    .map(|it| it.path.as_path())
                    .collect(),
                is_cleared: step.is_some_and(|step| step != Step::Clearing),
                restored: Vec::new(),
                restored_folders: Vec::new(),
                copies: HashMap::new(),
            },
            policy,
            disk: Disk::opening(),
            moves: Moves::forward(changes()),
            returning: folders
                .filter_map(Change::departed)
                .map(|it| it.path.as_path())
                .collect(),
            step,
            half_done: half_done.map(|(_, change)| *change),
        };
        for &(number, change) in chosen {
            let item = checker.check(number, change, saved);
            checker.plan.items.extend(item);
        }
        let Checker {
            mut plan, mut disk, ..
        } = checker;
        let is_replaced = |path: &&PathBuf| {
            workspace.starts_with(path) && disk.look(path).is_some_and(|it| !it.is_folder())
        };
        if let Some(path) = plan.conflicts.keys().find(is_replaced) {
            let path = text(path);
            return Err(Error::Declined(format!(
                "the workspace has moved: {path:?} is no longer a folder"
            )));
        }
        plan.spare_replacements();
        Ok(plan)
    }

    /// A file that replaced one that cannot be restored is better than none.
    fn spare_replacements(&mut self) {
        let lost = self.items.iter().filter(|item| item.lost.is_some());
        let lost: HashSet<_> = lost
            .filter_map(|item| item.change.deleted())
            .map(|it| &it.path)
            .collect();
        let replaces = |side: &Side| !side.stamp.is_folder() && lost.contains(&side.path);
        self.items
            .retain(|item| !item.change.created().is_some_and(replaces));
    }

    pub fn lost(&self) -> impl Iterator<Item = (&PathBuf, &String)> {
        let items = self.items.iter();
        items.filter_map(|item| Some((&item.change.before.as_ref()?.path, item.lost.as_ref()?)))
    }
}

impl<'a> Checker<'a, '_> {
    /// `None` if nothing is left to do about it.
    fn check(
        &mut self,
        number: u32,
        change: &'a Change,
        saved: &dyn Fn(&Change) -> Option<PathBuf>,
    ) -> Option<Item<'a>> {
        let mut item = Item {
            number,
            change,
            source: None,
            is_present: false,
            restores_time: true,
            lost: None,
        };
        if self.plan.is_cleared {
            self.check_half_placed(&mut item, saved)?;
        } else {
            self.check_after(&mut item)?;
            self.check_destination(&item)?;
        }
        let is_file = change.before.as_ref().is_some_and(|it| it.stamp.is_file());
        let lost = match &change.content {
            _ if !is_file => None,
            Content::Lost(why) => Some(format!("it was not saved: {why}")),
            Content::Saved(_) => {
                item.source = saved(change);
                item.source
                    .is_none()
                    .then(|| "its saved copy is gone from the store, or has changed".into())
            }
            _ if !item.is_present => {
                Some("it is gone, and the run had no need to save its content".into())
            }
            _ => None,
        };
        item.lost = item.lost.or(lost);
        Some(item)
    }

    fn check_after(&mut self, item: &mut Item<'a>) -> Option<()> {
        let change = item.change;
        let Some(Side { path, stamp }) = &change.after else {
            return Some(());
        };
        let found = self.disk.look(path);
        item.is_present = found
            .as_ref()
            .is_some_and(|it| change.before.is_none() || it.kind == stamp.kind);
        item.restores_time = self.step.is_some()
            || found
                .as_ref()
                .is_none_or(|it| it.modified == stamp.modified);
        let Some(found) = found else {
            let is_set_aside =
                self.step.is_some() && path.ancestors().any(|it| self.plan.arrived.contains(it));
            item.is_present = is_set_aside && change.before.is_some();
            if change.before.is_none() || change.incidental && !is_set_aside {
                // What the run made may still be there, behind a link.
                let gap = self.disk.first_gap(path);
                if !change.incidental && !is_set_aside && self.disk.look(gap).is_some() {
                    self.blame(path, "it is gone");
                }
                return None;
            }
            if !is_set_aside {
                self.blame(path, "it is gone");
            }
            return Some(());
        };
        if change.incidental {
            return item.is_present.then_some(());
        }
        if found.kind != stamp.kind {
            self.conflict(path, "it has been replaced");
        } else if change.overtaken || !stamp.describes(path, &found) {
            self.conflict(path, "it has changed");
        }
        if change.before.is_none() && found.is_folder() {
            self.check_contents(path);
        }
        if let (Content::Prefix(digest), Some(before)) = (&change.content, &change.before)
            && digest_of_ends(path, before.stamp.size).ok() != Some(*digest)
        {
            item.lost =
                Some("the run only appended to it, and the part before that has changed".into());
        }
        Some(())
    }

    /// What has come into a folder that the run made would go with it.
    fn check_contents(&mut self, folder: &Path) {
        self.disk.is_folder(folder);
        for entry in deep::read_dir(folder).into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            let is_folder = entry.file_type().is_ok_and(|it| it.is_dir());
            if self.plan.arrived.contains(path.as_path()) {
                continue;
            }
            // The run's policy covered the folder, even if this one does not.
            let is_cache = !Coverage::Run.skips(self.policy, folder)
                && Coverage::Run.is_disposable(self.policy, &path, is_folder);
            if is_cache || git::is_among_objects(&path) {
                self.plan.disposable.push(path);
            } else {
                self.conflict(&path, "it is new, in a folder that the run made");
            }
        }
    }

    /// The place that a file goes back to must be free once the run's own work is cleared away.
    fn check_destination(&mut self, item: &Item<'a>) -> Option<()> {
        let Some(Side { path, stamp }) = item.change.departed() else {
            return Some(());
        };
        let (now, carried_to) = (
            self.moves.apply(path),
            self.moves.above(path).map(|(_, to)| to),
        );
        let mut below_move = now.ancestors().take_while(|it| Some(*it) != carried_to);
        if below_move.any(|it| self.plan.arrived.contains(it)) {
            return Some(());
        }
        match self.disk.look(&now) {
            Some(found) if found.is_folder() && stamp.is_folder() && !item.change.moved => {}
            // An object's name is its content.
            Some(_) if git::is_among_objects(path) && !item.change.moved => return None,
            Some(_) => self.conflict(&now, "something else is in its place"),
            None if path.parent().is_some_and(|it| self.returning.contains(it)) => {}
            None if self.disk.first_gap(&now) == now
                || self.step.is_some() && carried_to.is_some() => {}
            None => self.blame(&now, "it is gone"),
        }
        Some(())
    }

    /// For an undo that was interrupted while it put things back, so that paths are as before the run.
    fn check_half_placed(
        &mut self,
        item: &mut Item<'a>,
        saved: &dyn Fn(&Change) -> Option<PathBuf>,
    ) -> Option<()> {
        let (change, before) = (item.change, item.change.before.as_ref()?);
        item.is_present = change.after.is_some();
        let Some(found) = self.disk.look(&before.path) else {
            let is_set_aside = before
                .path
                .ancestors()
                .any(|it| self.returning.contains(it));
            if change.departed().is_none() && !is_set_aside {
                item.is_present = false;
                (!change.incidental).then(|| self.blame(&before.path, "it is gone"))?;
            }
            return Some(());
        };
        let is_back = before.stamp.describes(&before.path, &found);
        let was_moved_out = matches!(change.content, Content::Saved(_)) && saved(change).is_none();
        let is_whole = found.is_file()
            || found.has_same_version(&before.stamp) && found.has_same_rights(&before.stamp);
        if !found.is_folder() && is_back && is_whole && (change.after.is_none() || was_moved_out) {
            self.plan.restored.push(before);
            return None;
        }
        let is_expected = is_back
            || found.is_folder() && before.stamp.is_folder()
            || matches!(change.content, Content::Lost(_))
            || git::is_among_objects(&before.path)
            || change
                .after
                .as_ref()
                .is_some_and(|it| it.stamp.describes(&before.path, &found))
            || self.half_done.is_some_and(|half_done| {
                let is_of_file = |side: &Side| {
                    let mut names = [Some(&found), change.after.as_ref().map(|it| &it.stamp)]
                        .into_iter()
                        .flatten();
                    names.any(|it| it.identity == side.stamp.identity)
                };
                half_done.after.as_ref().is_some_and(is_of_file)
                    && is_half_altered(half_done, saved(half_done), &before.path, &found)
            });
        if !is_expected {
            self.conflict(&before.path, "it has changed");
        }
        Some(())
    }

    /// For a path that is missing, which may be the fault of a folder above it.
    fn blame(&mut self, path: &Path, why: &str) {
        let gap = self.disk.first_gap(path);
        let why = if self.disk.look(gap).is_some() {
            "it is no longer a folder"
        } else {
            why
        };
        self.conflict(gap, why);
    }

    fn conflict(&mut self, path: &Path, why: &str) {
        self.plan
            .conflicts
            .entry(path.to_owned())
            .or_insert_with(|| why.into());
    }
}

/// Whether `found` is as an undo of `change` may have left it midway, and not as somebody wrote it.
fn is_half_altered(change: &Change, source: Option<PathBuf>, path: &Path, found: &Stamp) -> bool {
    const FIRST_WRITE: u64 = 4096;
    let (Some(Side { stamp: old, .. }), Some(Side { stamp: new, .. })) =
        (&change.before, &change.after)
    else {
        return false;
    };
    let but_for_time = Stamp {
        modified: new.modified,
        ..found.clone()
    };
    let is_rewritten = match source {
        Some(source) if old.size > 0 => {
            let start = |path| digest_of_ends(path, old.size.min(FIRST_WRITE)).ok();
            found.size <= old.size.max(new.size) && start(&source) == start(path)
        }
        _ => change.content != Content::Untouched && found.size == old.size,
    };
    !found.is_file() || is_rewritten || new.has_content_of(path, &but_for_time)
}
