//! Compares a ledger with the disk, and so finds what a run really changed.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use super::ledger::{Expect, Ledger, Original};
use super::replacements;
use super::survey::Survey;
use crate::change::{Change, Moves, Side};
use crate::content::{self, Content};
use crate::stamp::{Stamp, digest_of_ends};
use crate::{git, links, system};

/// How long a killed run's processes may have gone on writing after its last sign of life.
const AFTERLIFE: Duration = Duration::from_millis(500);
/// Further files are known by size and time alone, so that unpacking a tree does not read it again.
const MOST_DIGESTS: usize = 1000;

pub(super) struct Surroundings<'a> {
    pub workspace: &'a Path,
    pub saved_in: &'a Path,
    /// By its path, and whether it is a folder.
    pub is_disposable: &'a dyn Fn(&Path, bool) -> bool,
}

pub(super) fn changes(ledger: &Ledger, around: &Surroundings) -> Vec<Change> {
    let mut survey = Survey::of(ledger, around);
    let entries = 0..ledger.entries.len() as u32;
    let mut changes: Vec<_> = entries
        .filter_map(|it| survey.fate_of_original(it))
        .collect();
    let made = std::mem::take(&mut survey.occupants).into_iter();
    changes.extend(made.filter(|it| !it.is_claimed).map(|it| Change {
        incidental: it.is_incidental,
        ..Change::between(None, Some(it.side))
    }));
    survey.add_other_names(&mut changes);
    replacements::cancel(&mut changes, around.saved_in);
    drop_what_stays(&mut changes);
    for (position, change) in changes.iter_mut().enumerate() {
        let Some(Side { path, stamp }) = &mut change.after else {
            continue;
        };
        let is_late = ledger
            .killed
            .is_some_and(|alive| stamp.touched > alive.plus(AFTERLIFE));
        change.overtaken = is_late && !stamp.is_folder();
        if stamp.digest.is_none() && (position < MOST_DIGESTS || git::is_index(path)) {
            *stamp = stamp.clone().with_digest(path);
        }
    }
    changes
}

impl Survey<'_> {
    fn fate_of_original(&mut self, number: u32) -> Option<Change> {
        let entry = self.ledger.entry(number);
        let original = self.ledger.originals.get(&entry.original?)?;
        let here = self.of_entry.get(&number).copied();
        let has_stayed = |at: &usize| {
            entry.expect == Expect::Bystander
                || self.occupants[*at]
                    .side
                    .stamp
                    .is_same_object(&original.stamp)
        };
        let stayed = here.filter(has_stayed);
        if stayed.is_none() && !entry.is_vacated && !original.is_altered {
            // Somebody else has taken it away.
            self.occupants[here?].is_claimed = true;
            return None;
        }
        let before = Side {
            path: self.ledger.original_path(number),
            stamp: original.stamp.clone(),
        };
        let Some(at) = stayed.or_else(|| self.strays.get_mut(&original.stamp.identity)?.pop())
        else {
            let content = match &original.content {
                Content::Untouched | Content::Prefix(_) if original.stamp.is_file() => {
                    Content::Lost("something that gofence does not see removed it".into())
                }
                content => content.clone(),
            };
            return Some(Change {
                content,
                attributes: original.attributes.clone(),
                ..Change::between(Some(before), None)
            });
        };
        let occupant = &mut self.occupants[at];
        occupant.is_claimed = true;
        let (after, is_past) = (occupant.side.clone(), occupant.is_past);
        self.survivor(original, before, after, is_past, stayed.is_none())
    }

    /// `None` if it is as it was.
    fn survivor(
        &self,
        original: &Original,
        mut before: Side,
        after: Side,
        is_past: bool,
        moved: bool,
    ) -> Option<Change> {
        let folder = self.ledger.folder_numbers.get(&original.stamp.identity);
        let has_changed_entries =
            folder.is_some_and(|&folder| self.ledger.folder(folder).is_changed);
        let content = match original.is_altered {
            true => self.surviving_content(original, &after, is_past),
            false => Content::Untouched,
        };
        // What else differs is not the run's doing.
        let (old, new) = (&mut before.stamp, &after.stamp);
        if !original.is_altered {
            (old.mode, old.owner) = (new.mode, new.owner);
        }
        let has_grown = new.is_file() && content == Content::Untouched && old.size != new.size;
        if has_grown || !original.is_altered && !has_changed_entries {
            (old.size, old.modified) = (new.size, new.modified);
        }
        let attributes = original.attributes.clone().filter(|_| original.is_altered);
        let differs = moved
            || content != Content::Untouched
            || !old.has_same_rights(new)
            || attributes
                .as_ref()
                .is_some_and(|old| !is_past && *old != system::attributes(&after.path));
        (differs || old.modified != new.modified).then(|| Change {
            moved,
            content,
            attributes,
            incidental: !differs && has_changed_entries,
            ..Change::between(Some(before), Some(after))
        })
    }

    fn surviving_content(&self, original: &Original, after: &Side, is_past: bool) -> Content {
        let (old, new) = (&original.stamp, &after.stamp);
        let prefix = || digest_of_ends(&after.path, old.size).ok();
        match &original.content {
            // Its removal failed.
            Content::Saved(saved) if saved.is_link => match prefix() {
                Some(digest) if saved.size > old.size => Content::Prefix(digest),
                _ => Content::Untouched,
            },
            Content::Saved(saved) => {
                // A clock's tick can hide a write, so a file is compared wherever that is cheap.
                let is_untouched = old.size > content::SMALL && old.touched == new.touched;
                let is_equal =
                    || content::are_equal(&saved.path(self.around.saved_in), &after.path);
                let is_same = old.size == new.size
                    && !is_past
                    && (is_untouched || is_equal().unwrap_or(false));
                if is_same {
                    Content::Untouched
                } else {
                    Content::Saved(*saved)
                }
            }
            _ if old.has_same_version(new) => Content::Untouched,
            Content::Prefix(digest) if !is_past && prefix() != Some(*digest) => {
                Content::Lost("it was opened for appending, and then changed in place".into())
            }
            content => content.clone(),
        }
    }

    /// A file that was changed and then lost the name that the run knew lives on under its others.
    fn add_other_names(&self, changes: &mut Vec<Change>) {
        let deleted = changes.iter().filter_map(Change::deleted);
        let linked = deleted.filter(|side| side.stamp.has_other_names());
        let mut wanted: HashSet<_> = linked.map(|side| side.stamp.identity).collect();
        wanted.retain(|identity| self.ledger.originals[identity].is_altered);
        for side in changes
            .iter()
            .filter_map(|change| change.before.as_ref().and(change.after.as_ref()))
        {
            wanted.remove(&side.stamp.identity);
        }
        let moves = Moves::backward(changes.iter());
        let found = links::find(self.around.workspace, &wanted).into_iter();
        let others: Vec<_> = found
            .filter_map(|(identity, path)| {
                let original = &self.ledger.originals[&identity];
                let before = Side {
                    path: moves.apply(&path),
                    stamp: original.stamp.clone(),
                };
                let stamp = Stamp::of(&path).ok()?;
                self.survivor(original, before, Side { path, stamp }, false, false)
            })
            .collect();
        changes.extend(others);
    }
}

/// New caches and git objects stay, unless they lie in a new folder, which takes them along.
fn drop_what_stays(changes: &mut Vec<Change>) {
    let own = changes.iter().filter(|change| !change.incidental);
    let created = own
        .filter_map(Change::created)
        .filter(|side| side.stamp.is_folder());
    let new_folders: HashSet<_> = created.map(|side| side.path.clone()).collect();
    changes.retain(|change| match (&change.before, &change.after) {
        (None, Some(after)) if change.incidental => after
            .path
            .parent()
            .is_some_and(|it| new_folders.contains(it)),
        (Some(_), Some(after)) => change.moved || !git::is_among_objects(&after.path),
        _ => true,
    });
}
