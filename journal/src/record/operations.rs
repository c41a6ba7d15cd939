//! What each kind of operation may destroy, and so what is recorded ahead of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gofence_policy_core::{BoundPolicy, deep};

use super::coverage::Coverage;
use super::ledger::{Expect, Record};
use super::locate::Target;
use super::recording::Recording;
use super::{Operation, Unsaved};
use crate::content::Threat;
use crate::stamp::{Stamp, Time};
use crate::system;

#[derive(Clone, Copy, PartialEq)]
enum Removal {
    Entry,
    Tree,
    /// A tree is renamed to where its changes are not recorded, in this run or a later one.
    OutOfSight,
}

impl Recording {
    pub fn before(&mut self, policy: &BoundPolicy, operation: Operation) -> Result<(), Unsaved> {
        use Operation::*;
        let (Create(path)
        | Overwrite(path)
        | Append(path)
        | Metadata(path)
        | Remove(path)
        | RemoveTree(path)
        | Rename(_, path)
        | Exchange(_, path)
        | Link(_, path)) = operation;
        if !self.can_name(policy, path)? {
            return Ok(());
        }
        let last_change = self.last_change;
        match operation {
            Rename(from, to) => self.rename(policy, from, to)?,
            Exchange(one, other) => {
                self.rename(policy, one, other)?;
                self.rename(policy, other, one)?;
                self.change(policy, Create(other), other)?;
            }
            Link(from, to) => self.link(policy, from, to)?,
            _ => self.change(policy, operation, path)?,
        }
        if self.last_change == last_change {
            return Ok(());
        }
        self.flush(policy)
            .or_else(|why| self.go_on_unsaved(path, why))
    }

    fn change(
        &mut self,
        policy: &BoundPolicy,
        what: Operation,
        path: &Path,
    ) -> Result<(), Unsaved> {
        let skips = match what {
            Operation::RemoveTree(_) => Coverage::skips_tree,
            _ => Coverage::skips,
        };
        // A skipped folder must come back if something that was saved lay in it.
        let held_saved = || {
            matches!(what, Operation::Remove(_))
                && !self.coverage.skips_tree(policy, path)
                && Stamp::of(path)
                    .is_ok_and(|it| self.ledger.folder_numbers.contains_key(&it.identity))
        };
        if skips(self.coverage, policy, path) && !held_saved() {
            return Ok(());
        }
        let Some(target) = self
            .locate(policy, path)
            .filter(|it| !self.caches.contains(&it.folder))
        else {
            return Ok(());
        };
        let threat = match (what, &target.now) {
            (Operation::Metadata(_) | Operation::Remove(_) | Operation::RemoveTree(_), None) => {
                return Ok(());
            }
            (Operation::Remove(_), _) => {
                return self.remove(policy, &target, Removal::Entry);
            }
            (Operation::RemoveTree(_), _) => {
                return self.remove(policy, &target, Removal::Tree);
            }
            (Operation::Create(_), _) | (_, None) => {
                self.fill(&target);
                return Ok(());
            }
            (Operation::Metadata(_), _) => None,
            (_, Some(now)) if !now.is_file() => return Ok(()),
            (Operation::Append(_), _) => Some(Threat::Append),
            _ => Some(Threat::Overwrite),
        };
        self.fill(&target);
        let Some(now) = target.now.filter(|now| self.ledger.original(now).is_some()) else {
            return Ok(());
        };
        self.note_altered(path, &now);
        threat.map_or(Ok(()), |threat| {
            self.save(policy, vec![(path.into(), now)], threat)
        })
    }

    fn rename(&mut self, policy: &BoundPolicy, from: &Path, to: &Path) -> Result<(), Unsaved> {
        let Some((source, target)) = self.locate_both(policy, from, to) else {
            return Ok(());
        };
        if target.is_skipped {
            return self.remove(policy, &source, Removal::OutOfSight);
        }
        self.remove(policy, &target, Removal::Entry)?;
        self.fill(&target);
        match &source.now {
            Some(now) if self.coverage == Coverage::Undo || !policy.is_temporary(from) => {
                self.aim(&source, Expect::Gone(now.identity));
                self.has_carried |= self.ledger.original(now).is_some();
            }
            Some(now) if now.is_folder() => self.add(Record::Unwatched(now.identity)),
            _ => {}
        }
        Ok(())
    }

    fn link(&mut self, policy: &BoundPolicy, from: &Path, to: &Path) -> Result<(), Unsaved> {
        let Some((source, target)) = self.locate_both(policy, from, to) else {
            return Ok(());
        };
        if target.is_skipped {
            return self.change(policy, Operation::Overwrite(from), from);
        }
        self.fill(&target);
        if !source.is_skipped {
            self.fill(&source);
            self.has_carried = true;
        }
        Ok(())
    }

    /// Records that the target is about to go.
    fn remove(
        &mut self,
        policy: &BoundPolicy,
        target: &Target,
        how: Removal,
    ) -> Result<(), Unsaved> {
        let top = target
            .now
            .clone()
            .map(|now| (target.folder, target.path.to_owned(), now));
        let (mut files, mut pending) = (Vec::new(), Vec::from_iter(top));
        while let Some((folder, path, now)) = pending.pop() {
            let inner = now
                .is_folder()
                .then(|| self.folder_at(policy, &path, &now))
                .flatten();
            let is_new = inner.is_some_and(|inner| self.ledger.is_new(inner));
            // A new folder may have got its tag after something was moved into it.
            if inner.is_some_and(|inner| self.caches.contains(&inner))
                && !(is_new && self.has_carried)
            {
                continue;
            }
            let entry = self.entry(folder, path.file_name().unwrap_or_default(), Some(&now));
            self.expect(entry, Expect::Gone(now.identity));
            if how == Removal::OutOfSight {
                self.note_altered(&path, &now);
            }
            match inner {
                None => files.push((path, now)),
                Some(_) if how == Removal::Entry => self.keep_attributes(&path, &now),
                Some(_) if is_new && !self.has_carried => self.add(Record::Unwatched(now.identity)),
                Some(inner) => {
                    self.keep_attributes(&path, &now);
                    let entries = self.entries_of(policy, &path)?.into_iter();
                    pending.extend(entries.map(|(path, now)| (inner, path, now)));
                }
            }
        }
        let threat = match how {
            Removal::OutOfSight => Threat::Overwrite,
            _ => Threat::Unlink,
        };
        self.save(policy, files, threat)
    }

    fn entries_of(
        &mut self,
        policy: &BoundPolicy,
        folder: &Path,
    ) -> Result<Vec<(PathBuf, Stamp)>, Unsaved> {
        let mut entries = Vec::new();
        for found in deep::read_dir(folder).into_iter().flatten().flatten() {
            let path = folder.join(found.file_name());
            if !self.coverage.skips_tree(policy, &path) && self.can_name(policy, &path)? {
                let now = found
                    .metadata()
                    .and_then(|it| Stamp::from_metadata(&path, &it));
                entries.extend(now.ok().map(|now| (path, now)));
            }
        }
        Ok(entries)
    }

    fn can_name(&mut self, policy: &BoundPolicy, path: &Path) -> Result<bool, Unsaved> {
        const TOO_LONG: &str = "a path is longer than the system can name";
        if path.as_os_str().len() < system::LONGEST_PATH || self.coverage.skips(policy, path) {
            return Ok(true);
        }
        self.go_on_unsaved(path, TOO_LONG.into())?;
        if self.ledger.incomplete.is_none() {
            _ = self.write(policy, Record::Incomplete(TOO_LONG.into()));
        }
        Ok(false)
    }

    fn go_on_unsaved(&self, path: &Path, reason: String) -> Result<(), Unsaved> {
        let path = path.to_owned();
        if self.is_required {
            Err(Unsaved { path, reason })
        } else {
            Ok(())
        }
    }

    /// Records that the run may put something into the target, or change what is there.
    fn fill(&mut self, target: &Target) {
        let entry = self.aim(target, Expect::Anything);
        if self.coverage == Coverage::Run {
            self.written.add(entry, target.path, target.now.as_ref());
        }
        if self.ledger.is_new(target.folder) {
            self.changes_in_new_folders += 1;
        }
    }

    fn aim(&mut self, target: &Target, expect: Expect) -> u32 {
        let name = target.path.file_name().unwrap_or_default();
        let entry = self.entry(target.folder, name, target.now.as_ref());
        self.expect(entry, expect);
        entry
    }

    fn expect(&mut self, entry: u32, expect: Expect) {
        self.last_change = Time::now().max(self.last_change.plus(Duration::from_nanos(1)));
        if self.ledger.entry(entry).expect != expect {
            self.add(Record::Expect(entry, expect));
        }
    }
}
