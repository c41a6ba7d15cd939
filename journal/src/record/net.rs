//! Compares a ledger with the disk, and so finds what a run really changed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::ledger::{Expect, Ledger, Original, Place};
use crate::change::{Change, Moves, Side};
use crate::content::{self, Content};
use crate::stamp::{Digest, Identity, Opened, Stamp, digest_of_ends};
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

/// What the run has left at one path.
struct Occupant {
    side: Side,
    /// Somebody else has changed it since, so the disk does not show it any more.
    is_past: bool,
    is_incidental: bool,
    is_claimed: bool,
}

struct Survey<'a> {
    ledger: &'a Ledger,
    around: &'a Surroundings<'a>,
    occupants: Vec<Occupant>,
    /// The occupant of each entry that has one.
    of_entry: HashMap<u32, usize>,
    /// The occupants that are from before the run, and were elsewhere then.
    strays: HashMap<Identity, Vec<usize>>,
    opened: Opened,
}

/// A folder that is still to be looked into.
struct Visit {
    path: PathBuf,
    number: Option<u32>,
    is_new: bool,
    /// Entries without a record are the run's.
    is_unwatched: bool,
    is_incidental: bool,
}

pub(super) fn changes(ledger: &Ledger, around: &Surroundings) -> Vec<Change> {
    let mut survey = Survey {
        ledger,
        around,
        occupants: Vec::new(),
        of_entry: HashMap::new(),
        strays: HashMap::new(),
        opened: Opened::default(),
    };
    survey.walk();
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
    cancel_replacements(&mut changes, around.saved_in);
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
    fn walk(&mut self) {
        let roots = (0..)
            .zip(&self.ledger.folders)
            .filter_map(|(number, folder)| match &folder.place {
                Place::Root(path) => Some(Visit {
                    path: path.into(),
                    number: Some(number),
                    is_new: false,
                    is_unwatched: false,
                    is_incidental: false,
                }),
                _ => None,
            });
        let (mut pending, mut visited) = (Vec::from_iter(roots), HashSet::new());
        while let Some(folder) = pending.pop() {
            // A bind mount shows one folder in two places.
            if folder.number.is_some_and(|number| !visited.insert(number)) {
                continue;
            }
            let known = folder
                .number
                .map(|number| &self.ledger.folder(number).entries);
            for (name, &entry) in known.into_iter().flatten() {
                pending.extend(self.look(&folder, folder.path.join(name), Some(entry)));
            }
            let listing =
                (folder.is_new && !folder.is_incidental).then(|| fs::read_dir(&folder.path));
            for found in listing.into_iter().flatten().flatten().flatten() {
                if !known.is_some_and(|known| known.contains_key(&found.file_name())) {
                    pending.extend(self.look(&folder, found.path(), None));
                }
            }
        }
    }

    /// Notes what is at `path`, and gives it back if it is a folder.
    fn look(&mut self, above: &Visit, path: PathBuf, entry: Option<u32>) -> Option<Visit> {
        let ledger = self.ledger;
        let (known, found) = (
            entry.map(|entry| ledger.entry(entry)),
            Stamp::of(&path).ok(),
        );
        let sees_all = !above.is_unwatched && ledger.incomplete.is_none();
        let (stamp, is_past) = match (known.map(|it| &it.expect).filter(|_| sees_all), found) {
            (Some(Expect::Gone(identity)), found) => {
                (found.filter(|it| it.identity == *identity)?, false)
            }
            (Some(Expect::Left(left)), found) => {
                let is_past = !found.is_some_and(|found| left.describes(&path, &found));
                (Stamp::clone(left), is_past)
            }
            (_, found) => (found?, false),
        };
        let original = known.and_then(|it| it.original);
        let is_bystander = known.is_some_and(|it| it.expect == Expect::Bystander);
        let identity = original
            .filter(|_| is_bystander && stamp.is_folder())
            .unwrap_or(stamp.identity);
        let is_old = identity != stamp.identity || ledger.original(&stamp).is_some();
        let is_disposable = || (self.around.is_disposable)(&path, stamp.is_folder());
        let is_incidental =
            !is_old && (above.is_incidental || git::is_among_objects(&path) || is_disposable());
        if entry.is_none() && sees_all && !is_incidental {
            return None;
        }
        let position = self.occupants.len();
        self.of_entry.extend(entry.map(|entry| (entry, position)));
        if is_old && original != Some(identity) {
            self.strays.entry(identity).or_default().push(position);
        }
        let number = ledger.folder_numbers.get(&identity).copied();
        let visit = (stamp.is_folder() && (number.is_some() || !is_old)).then(|| {
            self.opened.open(&path, &stamp);
            Visit {
                path: path.clone(),
                number,
                is_new: !is_old,
                is_unwatched: !is_old
                    && (above.is_unwatched || ledger.unwatched.contains(&identity)),
                is_incidental,
            }
        });
        self.occupants.push(Occupant {
            side: Side { path, stamp },
            is_past,
            is_incidental,
            is_claimed: false,
        });
        visit
    }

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
        let linked = deleted.filter(|side| side.stamp.is_file() && side.stamp.names > 1);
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

/// A folder that was made again is the same folder, and a file that was put back is no change.
fn cancel_replacements(changes: &mut Vec<Change>, saved_in: &Path) {
    let moves = [
        Moves::forward(changes.iter()),
        Moves::backward(changes.iter()),
    ];
    let numbered = || changes.iter().enumerate();
    let created: HashMap<_, _> = numbered()
        .filter_map(|(at, it)| Some((&it.created()?.path, at)))
        .collect();
    let pairs: Vec<_> = numbered()
        .filter_map(|(at, change)| {
            let path = &change.deleted()?.path;
            let is_in_place = moves.iter().all(|moves| moves.above(path).is_none());
            Some((at, *created.get(path).filter(|_| is_in_place)?))
        })
        .collect();
    let mut cancelled = HashSet::new();
    for (old, new) in pairs {
        let after = changes[new].after.clone();
        let (change, Some(after)) = (&mut changes[old], after) else {
            continue;
        };
        let Some(before) = change
            .before
            .as_ref()
            .filter(|it| it.stamp.kind == after.stamp.kind)
        else {
            continue;
        };
        let has_same_rights = before.stamp.has_same_rights(&after.stamp);
        if after.stamp.is_folder() {
            let has_same_attributes = change
                .attributes
                .as_ref()
                .is_none_or(|old| *old == system::attributes(&after.path));
            change.incidental = has_same_rights && has_same_attributes;
            change.after = Some(after);
            cancelled.insert(new);
        } else if is_put_back(before, &change.content, &after, saved_in) {
            cancelled.extend([old, new]);
        }
    }
    let mut positions = 0..;
    changes.retain(|_| positions.next().is_some_and(|at| !cancelled.contains(&at)));
}

fn is_put_back(before: &Side, content: &Content, after: &Side, saved_in: &Path) -> bool {
    let (old, new) = (&before.stamp, &after.stamp);
    let looks_same = old.has_same_version(new)
        && old.has_same_rights(new)
        && old.names == new.names.min(old.names);
    let Content::Saved(saved) = content else {
        return looks_same && !old.is_file();
    };
    let saved = saved.path(saved_in);
    if git::is_index(&after.path)
        && let Some(digest) = git::index_digest(&saved)
    {
        let now = new
            .digest
            .or_else(|| git::index_digest(&after.path).map(Digest::GitIndex));
        return now == Some(Digest::GitIndex(digest));
    }
    looks_same && content::are_equal(&saved, &after.path).unwrap_or(false)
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
