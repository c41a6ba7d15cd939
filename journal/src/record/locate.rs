//! Finds the ledger's folder and entry for a path, and records those that are new to it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use gofence_policy_core::{BoundPolicy, deep};

use super::coverage::{CACHE_TAG, skips_all_of};
use super::ledger::{Place, Record};
use super::recording::Recording;
use crate::stamp::Stamp;
use crate::system;

/// After this many changes in new folders, a Go program need not tell of more there.
const WATCHED_IN_NEW_FOLDERS: u32 = 100;

/// An entry that an operation is aimed at.
pub(super) struct Target<'a> {
    pub path: &'a Path,
    pub folder: u32,
    pub now: Option<Stamp>,
    /// It is one that a tool can make again.
    pub is_skipped: bool,
}

impl Recording {
    /// `None` if the path passes a link or leads nowhere.
    pub fn locate<'a>(&mut self, policy: &BoundPolicy, path: &'a Path) -> Option<Target<'a>> {
        let above = path.parent()?;
        let folder = self.folder_at(policy, above, &Stamp::of(above).ok()?)?;
        // A new cache shows as one only once its tag is written, which is before its next entry is.
        let tag = self.ledger.find(folder, CACHE_TAG.as_ref());
        if tag.is_some() && self.ledger.is_new(folder) && self.coverage.is_cache(policy, above) {
            self.caches.insert(folder);
        }
        let now = match Stamp::of(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            now => Some(now.ok()?),
        };
        Some(Target {
            is_skipped: self.caches.contains(&folder) || self.coverage.skips(policy, path),
            path,
            folder,
            now,
        })
    }

    /// `None` if both are skipped, or if the system will fail the call.
    pub fn locate_both<'a>(
        &mut self,
        policy: &BoundPolicy,
        from: &'a Path,
        to: &'a Path,
    ) -> Option<(Target<'a>, Target<'a>)> {
        if self.coverage.skips(policy, from) && self.coverage.skips(policy, to) {
            return None;
        }
        let device = |path: &Path| {
            let folder = path.parent()?;
            Some(
                system::status(folder, &deep::reach(folder).ok()?.metadata().ok()?)
                    .ok()?
                    .device,
            )
        };
        let (source, target) = (self.locate(policy, from)?, self.locate(policy, to)?);
        let can_work =
            source.now.is_some() && (from.parent() == to.parent() || device(from) == device(to));
        (can_work && !(source.is_skipped && target.is_skipped)).then_some((source, target))
    }

    pub fn entry(&mut self, folder: u32, name: &OsStr, now: Option<&Stamp>) -> u32 {
        // Where case is ignored, one entry has many spellings.
        let spelt_otherwise = || {
            let only_name = now.filter(|now| now.names == 1 || now.is_folder())?;
            let entry = self.ledger.original(only_name)?.entry;
            let known = self.ledger.entry(entry);
            (known.folder == folder && !known.is_vacated).then_some(entry)
        };
        self.ledger
            .find(folder, name)
            .or_else(spelt_otherwise)
            .unwrap_or_else(|| {
                let original = now.filter(|_| !self.ledger.is_new(folder)).cloned();
                self.add(Record::Entry(folder, name.to_owned(), original));
                self.ledger.entries.len() as u32 - 1
            })
    }

    /// The number of the folder at `path`, which is recorded, like those above it, when first met.
    pub fn folder_at(&mut self, policy: &BoundPolicy, path: &Path, now: &Stamp) -> Option<u32> {
        let mut unknown = vec![(path, now.clone())];
        let mut known = None;
        while let Some((path, now)) = unknown.last().filter(|it| it.1.is_folder()) {
            known = self.ledger.folder_numbers.get(&now.identity).copied();
            let Some(above) = path.parent().filter(|_| known.is_none()) else {
                break;
            };
            unknown.push((above, Stamp::of(above).ok()?));
        }
        for (path, now) in unknown.into_iter().rev().skip(known.iter().count()) {
            known = Some(self.add_folder(policy, known, path, &now)?);
        }
        known
    }

    fn add_folder(
        &mut self,
        policy: &BoundPolicy,
        above: Option<u32>,
        path: &Path,
        now: &Stamp,
    ) -> Option<u32> {
        let place = match above {
            _ if !now.is_folder() => return None,
            None => Place::Root(path.into()),
            Some(above) => {
                let entry = self.entry(above, path.file_name()?, Some(now));
                let entry = self.ledger.entry(entry);
                let replaced = entry.original.filter(|_| !entry.is_vacated);
                match (
                    self.ledger.original(now),
                    replaced.and_then(|it| self.ledger.folder_numbers.get(&it)),
                ) {
                    (Some(original), _) => Place::Entry(original.entry),
                    (None, Some(&number)) => {
                        self.add(Record::Alias(now.identity, number));
                        return Some(number);
                    }
                    (None, None) => Place::Nowhere,
                }
            }
        };
        let number = self.ledger.folders.len() as u32;
        self.add(Record::Folder(now.identity, place));
        if above.is_some_and(|above| self.caches.contains(&above))
            || self.coverage.is_cache(policy, path)
        {
            self.caches.insert(number);
        }
        Some(number)
    }

    pub fn exempt_folder(&mut self, policy: &BoundPolicy, path: &Path) -> Option<PathBuf> {
        let above = || path.ancestors().skip(1);
        if policy.undo_skips(path) {
            let skipped = above().take_while(|folder| skips_all_of(policy, folder));
            return skipped.last().map(Path::to_owned);
        }
        let may_unwatch = self.changes_in_new_folders > WATCHED_IN_NEW_FOLDERS && !self.has_carried;
        if !may_unwatch && self.caches.is_empty() {
            return None;
        }
        let exempt = above().map_while(|folder| {
            let identity = Stamp::of(folder).ok()?.identity;
            let number = *self.ledger.folder_numbers.get(&identity)?;
            let is_exempt =
                self.caches.contains(&number) || may_unwatch && self.ledger.is_new(number);
            is_exempt.then_some((folder, identity, number))
        });
        let (folder, identity, number) = exempt.last()?;
        if !self.caches.contains(&number) && !self.ledger.unwatched.contains(&identity) {
            self.write(policy, Record::Unwatched(identity)).ok()?;
        }
        Some(folder.to_owned())
    }
}
