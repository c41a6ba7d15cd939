//! Walks the folders that a ledger knows, and notes what the run has left in them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use gofence_policy_core::deep;

use super::ledger::{Expect, Ledger, Place};
use super::net::Surroundings;
use crate::change::Side;
use crate::git;
use crate::stamp::{Identity, Opened, Stamp};

/// What the run has left at one path.
pub(super) struct Occupant {
    pub side: Side,
    /// Somebody else has changed it since, so the disk does not show it any more.
    pub is_past: bool,
    pub is_incidental: bool,
    pub is_claimed: bool,
}

pub(super) struct Survey<'a> {
    pub ledger: &'a Ledger,
    pub around: &'a Surroundings<'a>,
    pub occupants: Vec<Occupant>,
    /// The occupant of each entry that has one.
    pub of_entry: HashMap<u32, usize>,
    /// The occupants that are from before the run, and were elsewhere then.
    pub strays: HashMap<Identity, Vec<usize>>,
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

impl<'a> Survey<'a> {
    pub fn of(ledger: &'a Ledger, around: &'a Surroundings) -> Self {
        let mut survey = Survey {
            ledger,
            around,
            occupants: Vec::new(),
            of_entry: HashMap::new(),
            strays: HashMap::new(),
            opened: Opened::default(),
        };
        survey.walk();
        survey
    }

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
                (folder.is_new && !folder.is_incidental).then(|| deep::read_dir(&folder.path));
            for found in listing.into_iter().flatten().flatten().flatten() {
                if !known.is_some_and(|known| known.contains_key(&found.file_name())) {
                    pending.extend(self.look(&folder, folder.path.join(found.file_name()), None));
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
}
