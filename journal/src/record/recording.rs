//! Turns each operation into records, and saves what it would destroy.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::{fs, thread};

use gofence_policy_core::BoundPolicy;

use super::coverage::{CACHE_TAG, Coverage, skips_all_of};
use super::journal::{Interrupted, Journal};
use super::ledger::{Expect, Ledger, Place, Record};
use super::watcher::Written;
use super::{Operation, Unsaved, net};
use crate::change::Change;
use crate::content::{self, Content, Threat, Vault};
use crate::stamp::{Stamp, Time};
use crate::system;

/// After this many changes in new folders, a Go program need not tell of more there.
const WATCHED_IN_NEW_FOLDERS: u32 = 100;
/// From this many files on, a second thread pays for itself.
const WORTH_SHARING: usize = 200;

pub(super) struct Recording {
    pub coverage: Coverage,
    pub is_required: bool,
    pub ledger: Ledger,
    pub journal: Journal,
    pub vault: Vault,
    /// Where a transaction saves files. It writes no journal.
    pub brief_folder: Option<PathBuf>,
    pub written: Written,
    pub last_change: Time,
    /// The folders that have a cache's tag, or lie in one that has.
    caches: HashSet<u32>,
    changes_in_new_folders: u32,
    /// Whether something from before the run may lie in a new folder.
    pub has_carried: bool,
}

/// An entry that an operation is aimed at.
struct Target<'a> {
    path: &'a Path,
    folder: u32,
    now: Option<Stamp>,
    /// It is one that a tool can make again.
    is_skipped: bool,
}

/// A file from before the run, and where and how it is now.
type Threatened = (PathBuf, Stamp);

impl Recording {
    pub fn new(coverage: Coverage, journal: Journal) -> Self {
        Self {
            coverage,
            is_required: false,
            ledger: Ledger::default(),
            journal,
            vault: Vault::default(),
            brief_folder: None,
            written: Written::default(),
            last_change: Time::default(),
            caches: HashSet::new(),
            changes_in_new_folders: 0,
            has_carried: false,
        }
    }

    pub fn resume(&mut self, Interrupted { journal, ledger }: Interrupted) {
        // A file may have been saved just before the record of it was due.
        let saved = journal.folder().into_iter().flat_map(content::saved_in);
        let next = saved.map(|(number, _)| number + 1).max().unwrap_or(0);
        self.vault.next_number.store(next, Ordering::Relaxed);
        (self.journal, self.ledger) = (journal, ledger);
        self.ledger.killed = None;
    }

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
        let unsaved = |reason| Unsaved {
            path: path.to_owned(),
            reason,
        };
        let was = self.last_change;
        if path.as_os_str().len() >= system::LONGEST_PATH && !self.coverage.skips(policy, path) {
            let why = "a path is longer than the system can name";
            if self.is_required {
                return Err(unsaved(why.into()));
            }
            _ = self.write(policy, Record::Incomplete(why.into()));
        }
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
        match self.last_change == was {
            true => Ok(()),
            false => self.flush(policy).or_else(|why| match self.is_required {
                true => Err(unsaved(why)),
                false => Ok(()),
            }),
        }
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
        if skips(self.coverage, policy, path) {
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
                return self.remove(policy, &target, false, Threat::Unlink);
            }
            (Operation::RemoveTree(_), _) => {
                return self.remove(policy, &target, true, Threat::Unlink);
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
        if self.ledger.original(&now).is_some_and(|it| !it.is_altered) {
            self.keep_attributes(path, &now);
            self.add(Record::Altered(now.identity));
        }
        threat.map_or(Ok(()), |threat| {
            self.save(policy, vec![(path.into(), now)], threat)
        })
    }

    fn rename(&mut self, policy: &BoundPolicy, from: &Path, to: &Path) -> Result<(), Unsaved> {
        let Some((source, target)) = self.locate_both(policy, from, to) else {
            return Ok(());
        };
        if target.is_skipped {
            // What happens to it there is not recorded, in this run or a later one.
            return self.remove(policy, &source, true, Threat::Overwrite);
        }
        self.remove(policy, &target, false, Threat::Unlink)?;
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

    /// `None` if both are skipped, or if the system will fail the call.
    fn locate_both<'a>(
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
                system::status(folder, &folder.metadata().ok()?)
                    .ok()?
                    .device,
            )
        };
        let (source, target) = (self.locate(policy, from)?, self.locate(policy, to)?);
        let can_work =
            source.now.is_some() && (from.parent() == to.parent() || device(from) == device(to));
        (can_work && !(source.is_skipped && target.is_skipped)).then_some((source, target))
    }

    /// Records that the target is about to go, with all that is in it if `is_tree`.
    fn remove(
        &mut self,
        policy: &BoundPolicy,
        target: &Target,
        is_tree: bool,
        threat: Threat,
    ) -> Result<(), Unsaved> {
        let Some(now) = target.now.clone() else {
            return Ok(());
        };
        let (mut files, mut pending) = (
            Vec::new(),
            vec![(target.folder, target.path.to_owned(), now)],
        );
        while let Some((folder, path, now)) = pending.pop() {
            let inner = now
                .is_folder()
                .then(|| self.folder_at(policy, &path, &now))
                .flatten();
            let holds_old = |inner| !self.ledger.is_new(inner) || self.has_carried;
            let is_cache = |inner| {
                self.caches.contains(&inner) && !(self.ledger.is_new(inner) && self.has_carried)
            };
            if inner.is_some_and(is_cache) {
                continue;
            }
            let holds_nothing_old = !inner.is_some_and(holds_old);
            let entry = self.entry(folder, path.file_name().unwrap_or_default(), Some(&now));
            self.expect(entry, Expect::Gone(now.identity));
            let Some(inner) = inner else {
                files.push((path, now));
                continue;
            };
            self.keep_attributes(&path, &now);

            if !is_tree || holds_nothing_old {
                if is_tree {
                    self.add(Record::Unwatched(now.identity));
                }
                continue;
            }
            for found in fs::read_dir(&path).into_iter().flatten().flatten() {
                let path = found.path();
                let stamp = found
                    .metadata()
                    .and_then(|it| Stamp::from_metadata(&path, &it));
                match stamp {
                    _ if self.coverage.skips_tree(policy, &path) => {}
                    Ok(stamp) if path.as_os_str().len() < system::LONGEST_PATH => {
                        pending.push((inner, path, stamp))
                    }
                    Ok(_) => self.before(policy, Operation::Remove(&path))?,
                    Err(_) => {}
                }
            }
        }
        self.save(policy, files, threat)
    }

    fn save(
        &mut self,
        policy: &BoundPolicy,
        mut files: Vec<Threatened>,
        threat: Threat,
    ) -> Result<(), Unsaved> {
        let mut seen = HashSet::new();
        files.retain(|(_, now)| {
            let original = self.ledger.original(now).filter(|_| now.is_file());
            original.is_some_and(|it| Vault::must_save(&it.content, threat))
                && seen.insert(now.identity)
        });
        if files.is_empty() {
            return Ok(());
        }
        let folder = match &self.brief_folder {
            Some(folder) => system::make_private_folder(folder, true)
                .map(|()| folder.clone())
                .map_err(|error| error.to_string()),
            None => self.journal.open(policy).map(Path::to_owned),
        };
        let results = in_halves(&files, |(path, now)| {
            let original = &self.ledger.originals[&now.identity].stamp;
            self.vault
                .save(folder.as_ref()?, path, [original, now], threat)
        });
        let mut refusal = None;
        for ((path, now), result) in files.into_iter().zip(results) {
            let content = match result {
                Err(reason) if self.is_required => {
                    refusal.get_or_insert(Unsaved { path, reason });
                    continue;
                }
                result => result.unwrap_or_else(Content::Lost),
            };
            if !matches!(content, Content::Saved(saved) if saved.is_link) {
                self.keep_attributes(&path, &now);
            }
            self.add(Record::Content(now.identity, content));
        }
        refusal.map_or(Ok(()), Err)
    }

    fn keep_attributes(&mut self, path: &Path, now: &Stamp) {
        if self
            .ledger
            .original(now)
            .is_some_and(|it| it.attributes.is_none())
        {
            self.add(Record::Attributes(now.identity, system::attributes(path)));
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
        self.last_change =
            Time::now().max(self.last_change.plus(std::time::Duration::from_nanos(1)));
        if self.ledger.entry(entry).expect != expect {
            self.add(Record::Expect(entry, expect));
        }
    }

    fn entry(&mut self, folder: u32, name: &OsStr, now: Option<&Stamp>) -> u32 {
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

    /// `None` if the path passes a link or leads nowhere.
    fn locate<'a>(&mut self, policy: &BoundPolicy, path: &'a Path) -> Option<Target<'a>> {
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

    /// The number of the folder at `path`, which is recorded, like those above it, when first met.
    fn folder_at(&mut self, policy: &BoundPolicy, path: &Path, now: &Stamp) -> Option<u32> {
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

    pub fn add(&mut self, record: Record) {
        if self.coverage != Coverage::Transaction {
            self.journal.add(&record);
        }
        self.ledger.apply(record);
    }

    pub fn write(&mut self, policy: &BoundPolicy, record: Record) -> Result<(), String> {
        self.add(record);
        self.flush(policy)
    }

    fn flush(&mut self, policy: &BoundPolicy) -> Result<(), String> {
        if self.coverage == Coverage::Transaction {
            return Ok(());
        }
        self.journal.open(policy)?;
        self.journal.flush()
    }

    pub fn net_changes(&self, policy: &BoundPolicy) -> Vec<Change> {
        let saved_in = self.brief_folder.as_deref().or(self.journal.folder());
        let surroundings = net::Surroundings {
            workspace: &self.journal.header.workspace,
            saved_in: saved_in.unwrap_or(Path::new("")),
            is_disposable: &|path, is_folder| self.coverage.is_disposable(policy, path, is_folder),
        };
        net::changes(&self.ledger, &surroundings)
    }
}

/// Maps `items`, on two threads if they are many.
fn in_halves<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let all = |items: &[T]| items.iter().map(&work).collect::<Vec<_>>();
    let (first, second) = items.split_at(items.len() / 2);
    thread::scope(|scope| {
        let helper = (items.len() >= WORTH_SHARING)
            .then(|| thread::Builder::new().spawn_scoped(scope, || all(second)));
        let mut results = all(first);
        results.extend(match helper {
            Some(Ok(helper)) => helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            _ => all(second),
        });
        results
    })
}
