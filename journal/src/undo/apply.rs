//! Carries out an undo's plan. It first clears away what the run brought, deepest first, and then
//! puts back what the run took, from the top down. Each step can be taken twice.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::plan::{Item, Plan};
use crate::change::{Change, Side};
use crate::content::Content;
use crate::record::{Operation, Step};
use crate::stamp::{Attributes, Identity, Kind, OWNER_RIGHTS, Stamp};
use crate::{links, system};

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
            .is_some_and(|it| it.stamp.is_file() && it.stamp.names > 1)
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
        let name = format!(".gofence-undo-{}-{}", self.run, item.number);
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
            Some(found) => self.remove(&after.path, &found),
        }
    }

    fn rename(&mut self, from: &Path, to: &Path) -> Done {
        self.keeper.before(Operation::Rename(from, to))?;
        Ok(fs::rename(from, to)?)
    }

    fn remove(&mut self, path: &Path, found: &Stamp) -> Done {
        self.keeper.before(Operation::RemoveTree(path))?;
        Ok(match found.kind {
            Kind::Folder => fs::remove_dir(path).or_else(|_| fs::remove_dir_all(path)),
            _ => system::remove_file(path),
        }?)
    }

    /// Only a forced undo finds a folder missing on the way, or something in the place.
    fn make_room(&mut self, path: &Path) -> Done {
        while let gap = self.disk.first_gap(path)
            && gap != path
        {
            self.make_room(gap)?;
            self.keeper.before(Operation::Create(gap))?;
            fs::create_dir(gap)?;
            self.disk.note_folder(gap);
        }
        let found = self.disk.look(path);
        found.map_or(Ok(()), |found| self.remove(path, &found))
    }

    fn put_back(&mut self, item: &Item, before: &Side) -> Done {
        let (change, path) = (item.change, &before.path);
        if let Some(after) = change.after.as_ref().filter(|_| item.is_present) {
            let aside = change.moved.then(|| self.set_aside_as(item, after));
            if let Some(aside) = aside.filter(|aside| self.disk.look(aside).is_some()) {
                let moved = self
                    .make_room(path)
                    .and_then(|()| self.rename(&aside, path));
                moved.map_err(|failure| match failure {
                    Failure::Path(why) => Failure::Path(format!("{why}; it is now {aside:?}")),
                    stopped => stopped,
                })?;
                if change.is_folder() {
                    self.disk.note_folder(path);
                }
            }
            return self.alter(item, before, after);
        }
        if let Some(why) = &item.lost {
            return Err(Failure::Path(why.clone()));
        }
        if before.stamp.is_folder() && self.disk.is_folder(path) {
            return Ok(());
        }
        self.make_room(path)?;
        self.keeper.before(Operation::Create(path))?;
        match &item.source {
            Some(source) => self.place_file(item, source, before),
            None if before.stamp.is_folder() => {
                system::make_private_folder(path, false)?;
                self.disk.note_folder(path);
                Ok(())
            }
            None => {
                system::make(path, &before.stamp)?;
                Ok(set_metadata(
                    path,
                    &before.stamp,
                    change.attributes.as_ref(),
                )?)
            }
        }
    }

    /// The file appears whole or not at all. It leaves the store where it can, so nothing is copied.
    fn place_file(&mut self, item: &Item, source: &Path, before: &Side) -> Done {
        let (old, attributes) = (&before.stamp, item.change.attributes.as_ref());
        let saved = Stamp::of(source)?;
        if saved.names == 1 && old.names == 1 && saved.size == old.size {
            set_metadata_of(source, &saved, old, attributes)?;
            match fs::rename(source, &before.path) {
                Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                    system::set_mode(source, saved.mode)?;
                }
                moved => return Ok(moved?),
            }
        }
        let draft = self.temporary_name(item, before.path.parent());
        self.keeper.before(Operation::Create(&draft))?;
        _ = system::remove_file(&draft);
        let write = || {
            let file = File::create_new(&draft)?;
            system::set_mode(&draft, 0o600)?;
            fill(file, source, old.size)?;
            set_metadata(&draft, old, attributes)?;
            fs::rename(&draft, &before.path)
        };
        Ok(write().inspect_err(|_| _ = system::remove_file(&draft))?)
    }

    /// In place, so that its other names and whoever has it open see the old content too.
    fn alter(&mut self, item: &Item, before: &Side, after: &Side) -> Done {
        let (path, old) = (&before.path, &before.stamp);
        let found = self.disk.look(path).filter(|found| found.kind == old.kind);
        let found = found.ok_or_else(|| Failure::Path("it is gone".into()))?;
        if let Some(why) = &item.lost {
            return Err(Failure::Path(why.clone()));
        }
        if old.names > 1 {
            self.names.insert(old.identity, path.clone());
        }
        if old.is_folder() || item.change.attributes.is_none() {
            return Ok(());
        }
        self.keeper.note(Step::Altering(item.number))?;
        let mut wanted = old.clone();
        if rewrites(item) {
            self.keeper.before(Operation::Overwrite(path))?;
            let open = || File::options().write(true).open(path);
            let file = open().or_else(|error| {
                system::set_mode(path, found.mode | 0o600).map_err(|_| error)?;
                open()
            })?;
            match &item.source {
                Some(source) => fill(file, source, old.size)?,
                None => file.set_len(old.size)?,
            }
        } else {
            self.keeper.before(Operation::Metadata(path))?;
            if old.modified == after.stamp.modified {
                wanted.modified = found.modified;
            }
        }
        Ok(set_metadata(
            path,
            &wanted,
            item.change.attributes.as_ref(),
        )?)
    }

    fn find_other_names<'a>(&mut self, files: impl Iterator<Item = &'a Side>) {
        let mut wanted: HashSet<_> = files.map(|side| side.stamp.identity).collect();
        wanted.retain(|identity| !self.names.contains_key(identity));
        self.names.extend(links::find(self.plan.workspace, &wanted));
    }

    /// A file that had other names becomes one with them again, unless they have changed.
    fn link_back(&mut self, item: &Item, before: &Side) -> Done {
        let (path, old) = (&before.path, &before.stamp);
        let other = self.names.get(&old.identity).cloned().filter(|other| {
            let found = self.disk.look(other);
            let is_equal =
                |source: &PathBuf| crate::content::are_equal(source, other).unwrap_or(false);
            found.is_some_and(|it| it.has_same_version(old) && it.has_same_rights(old))
                && item.source.as_ref().is_none_or(is_equal)
        });
        if let Some(other) = other {
            self.make_room(path)?;
            self.keeper.before(Operation::Link(&other, path))?;
            if fs::hard_link(other, path).is_ok() {
                return Ok(());
            }
        }
        self.put_back(item, before)?;
        self.names.insert(old.identity, path.clone());
        Ok(())
    }

    fn finish_folder(&mut self, item: &Item, before: &Side) -> Done {
        let (change, mut wanted) = (item.change, before.stamp.clone());
        let Some(found) = self.disk.look(&before.path).filter(Stamp::is_folder) else {
            return Ok(());
        };
        let after = change
            .after
            .as_ref()
            .filter(|_| item.is_present)
            .map(|it| &it.stamp);
        let was_unlocked = after.is_some_and(|it| it.mode & OWNER_RIGHTS != OWNER_RIGHTS);
        let is_runs = after.is_none() || !change.incidental && change.attributes.is_some();
        if is_runs || was_unlocked {
            self.keeper.before(Operation::Metadata(&before.path))?;
        } else {
            (wanted.mode, wanted.owner) = (found.mode, found.owner);
        }
        if !item.restores_time {
            wanted.modified = found.modified;
        }
        let attributes = change.attributes.as_ref().filter(|_| is_runs);
        match set_metadata_of(&before.path, &found, &wanted, attributes) {
            // Only its owner may set a folder's time.
            Err(_) if change.incidental => Ok(()),
            set => Ok(set?),
        }
    }
}

/// Writes over what is there before it shortens the file, so that a full disk costs no content.
fn fill(mut file: File, source: &Path, size: u64) -> io::Result<()> {
    io::copy(&mut File::open(source)?.take(size), &mut file)?;
    file.set_len(size)
}

fn set_metadata(path: &Path, wanted: &Stamp, attributes: Option<&Attributes>) -> io::Result<()> {
    set_metadata_of(path, &Stamp::of(path)?, wanted, attributes)
}

/// The owner is set as far as the user may, and first, since that clears the set-id bits.
fn set_metadata_of(
    path: &Path,
    found: &Stamp,
    wanted: &Stamp,
    attributes: Option<&Attributes>,
) -> io::Result<()> {
    if found.owner != wanted.owner {
        _ = system::set_owner(path, wanted.owner);
    }
    if found.modified != wanted.modified {
        filetime::set_symlink_file_times(path, wanted.accessed.into(), wanted.modified.into())?;
    }
    let of_attributes = attributes.map_or(Ok(()), |it| system::set_attributes(path, it));
    if !matches!(wanted.kind, Kind::Link(_))
        && (!found.has_same_rights(wanted) || attributes.is_some_and(|it| !it.is_empty()))
    {
        system::set_mode(path, wanted.mode)?;
    }
    of_attributes
}
