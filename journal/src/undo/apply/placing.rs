//! The second half of an undo, which puts back what the run took or changed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gofence_policy_core::deep::reach;

use super::metadata::{set_metadata, set_metadata_of};
use super::{Done, Failure, TEMPORARY, Undoing, rewrites};
use crate::change::Side;
use crate::record::{Operation, Step};
use crate::stamp::{OWNER_RIGHTS, Stamp};
use crate::undo::plan::Item;
use crate::{links, system};

impl Undoing<'_> {
    /// Only a forced undo finds a folder missing on the way, or something in the place.
    fn make_room(&mut self, path: &Path) -> Done {
        while let gap = self.disk.first_gap(path)
            && gap != path
        {
            self.make_room(gap)?;
            self.keeper.before(Operation::Create(gap))?;
            fs::create_dir(reach(gap)?)?;
            self.disk.note_folder(gap);
        }
        let found = self.disk.look(path);
        found.map_or(Ok(()), |found| self.remove(path, &found))
    }

    pub(super) fn put_back(&mut self, item: &Item, before: &Side) -> Done {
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
            match fs::rename(source, reach(&before.path)?) {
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
            let file = File::create_new(reach(&draft)?)?;
            system::set_mode(&draft, 0o600)?;
            fill(file, source, old.size)?;
            set_metadata(&draft, old, attributes)?;
            fs::rename(reach(&draft)?, reach(&before.path)?)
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
        if old.has_other_names() {
            self.names.insert(old.identity, path.clone());
        }
        if old.is_folder() || item.change.attributes.is_none() {
            return Ok(());
        }
        self.keeper.note(Step::Altering(item.number))?;
        let mut wanted = old.clone();
        if rewrites(item) {
            self.keeper.before(Operation::Overwrite(path))?;
            let open = || File::options().write(true).open(reach(path)?);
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
        set_metadata(path, &wanted, item.change.attributes.as_ref())?;
        Ok(self.keeper.note(Step::Placing)?)
    }

    pub(super) fn find_other_names<'a>(&mut self, files: impl Iterator<Item = &'a Side>) {
        let mut wanted: HashSet<_> = files.map(|side| side.stamp.identity).collect();
        wanted.retain(|identity| !self.names.contains_key(identity));
        let copies = self.plan.copies.iter();
        let copies = copies.filter(|(_, originals)| originals.iter().any(|it| wanted.contains(it)));
        let candidates = copies.map(|(copy, _)| copy).chain(&wanted);
        let found = links::find(self.plan.workspace, &candidates.copied().collect());
        for (copy, path) in &found {
            for original in self.plan.copies.get(copy).into_iter().flatten() {
                self.names.entry(*original).or_insert(path.clone());
            }
        }
        self.names.extend(found);
    }

    /// A file that had other names becomes one with them again, unless they have changed.
    pub(super) fn link_back(&mut self, item: &Item, before: &Side) -> Done {
        let (path, old) = (&before.path, &before.stamp);
        let other = self.names.get(&old.identity).cloned().filter(|other| {
            let found = self.disk.look(other).filter(|it| it.kind == old.kind);
            let is_equal =
                |source: &PathBuf| crate::content::are_equal(source, other).unwrap_or(false);
            found.is_some_and(|it| it.has_same_version(old) && it.has_same_rights(old))
                && item.source.as_ref().is_none_or(is_equal)
        });
        if let Some(other) = other {
            if other == *path {
                return Ok(());
            }
            self.make_room(path)?;
            self.keeper.before(Operation::Link(&other, path))?;
            if fs::hard_link(reach(&other)?, reach(path)?).is_ok() {
                return Ok(());
            }
        }
        self.put_back(item, before)?;
        self.names.insert(old.identity, path.clone());
        Ok(())
    }

    pub(super) fn finish_folder(&mut self, item: &Item, before: &Side) -> Done {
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
        if wanted.modified != found.modified {
            self.note_time(&before.path)?;
        }
        let attributes = change.attributes.as_ref().filter(|_| is_runs);
        match set_metadata_of(&before.path, &found, &wanted, attributes) {
            // Only its owner may set a folder's time.
            Err(_) if change.incidental => Ok(()),
            set => Ok(set?),
        }
    }

    pub(super) fn keep_time(&mut self, folder: &Side) -> Done {
        let (path, old) = (&folder.path, &folder.stamp);
        if let Some(found) = self.disk.look(path).filter(Stamp::is_folder)
            && found.modified != old.modified
        {
            self.note_time(path)?;
            _ = filetime::set_symlink_file_times(
                reach(path)?,
                found.accessed.into(),
                old.modified.into(),
            );
        }
        Ok(())
    }

    /// Records a folder's time as if an entry had changed it, so that it is no change of its own.
    fn note_time(&mut self, folder: &Path) -> Done {
        let entry = folder.join(TEMPORARY);
        Ok(self.keeper.before(Operation::Create(&entry))?)
    }
}

/// Writes over what is there before it shortens the file, so that a full disk costs no content.
fn fill(mut file: File, source: &Path, size: u64) -> io::Result<()> {
    io::copy(&mut File::open(reach(source)?)?.take(size), &mut file)?;
    file.set_len(size)
}
