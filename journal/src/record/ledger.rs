//! The records of a journal, and what they add up to.
//!
//! A record is written before its change, which may then fail. So none says that something
//! happened, only what was there. Folders and files are known by identity, not by path, which is
//! why a rename needs no record of its own: where things ended up is read from the disk afterwards.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::content::Content;
use crate::stamp::{Attributes, Identity, Stamp, Time};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Record {
    /// The next folder. Folders and entries are numbered in the order of their records.
    Folder(Identity, Place),
    /// Another identity of a folder, which something outside the run has replaced.
    Alias(Identity, u32),
    /// The next entry: its folder, its name, and what it held before the run.
    Entry(u32, OsString, Option<Stamp>),
    Expect(u32, Expect),
    Content(Identity, Content),
    Attributes(Identity, Attributes),
    /// The run may change this file's content, mode, times or attributes.
    Altered(Identity),
    /// A new folder in which the run makes entries that have no record.
    Unwatched(Identity),

    /// Part of the run is not seen, for this reason.
    Incomplete(String),
    Step(Step),
}

/// Where a folder was before the run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Place {
    Root(OsString),
    Entry(u32),
    /// The run made it, or brought it from a temp folder.
    Nowhere,
}

/// What the run has left in an entry. Anything else that is there at its end is somebody else's.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Expect {
    /// The entry only leads to others.
    #[default]
    Bystander,
    Anything,
    /// Nothing, or this if the removal failed.
    Gone(Identity),
    /// The run closed the file in this state.
    Left(Box<Stamp>),
}

/// How far an undo has come, so that the next can go on from there.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Step {
    #[default]
    Clearing,
    Placing,
    /// It is rewriting the file of the change with this number.
    Altering(u32),
}

pub(crate) struct Folder {
    pub place: Place,
    pub entries: HashMap<OsString, u32>,
    /// The run has aimed at one of its entries.
    pub is_changed: bool,
}

pub(crate) struct Entry {
    pub folder: u32,
    pub name: OsString,
    pub original: Option<Identity>,
    pub expect: Expect,
    /// The run has tried to take the original away.
    pub is_vacated: bool,
}

/// A file or folder that was there before the run.
pub(crate) struct Original {
    pub stamp: Stamp,
    pub content: Content,
    pub attributes: Option<Attributes>,
    pub is_altered: bool,
    /// The first of its names that the run met.
    pub entry: u32,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub folders: Vec<Folder>,
    pub folder_numbers: HashMap<Identity, u32>,
    pub entries: Vec<Entry>,
    pub originals: HashMap<Identity, Original>,
    pub unwatched: HashSet<Identity>,

    pub incomplete: Option<String>,
    pub step: Step,
    /// For a run that was killed: the last time at which it is known to have been alive.
    pub killed: Option<Time>,
}

impl Ledger {
    /// `None` if the record names a folder or an entry that there is not.
    pub fn apply(&mut self, record: Record) -> Option<()> {
        match record {
            Record::Folder(identity, place) => {
                if let Place::Entry(entry) = place {
                    self.entries.get(entry as usize)?;
                }
                self.folder_numbers
                    .insert(identity, self.folders.len() as u32);
                self.folders.push(Folder {
                    place,
                    entries: HashMap::new(),
                    is_changed: false,
                });
            }
            Record::Alias(identity, folder) => {
                self.folders.get(folder as usize)?;
                self.folder_numbers.insert(identity, folder);
            }
            Record::Entry(folder, name, stamp) => self.add_entry(folder, name, stamp)?,
            Record::Expect(entry, expect) => {
                let entry = self.entries.get_mut(entry as usize)?;
                entry.is_vacated |= matches!(expect, Expect::Gone(_));
                entry.expect = expect;
                self.folders[entry.folder as usize].is_changed = true;
            }
            Record::Content(identity, content) => {
                self.originals.get_mut(&identity)?.content = content;
            }
            Record::Attributes(identity, attributes) => {
                self.originals.get_mut(&identity)?.attributes = Some(attributes);
            }
            Record::Unwatched(identity) => _ = self.unwatched.insert(identity),
            Record::Altered(identity) => self.originals.get_mut(&identity)?.is_altered = true,
            Record::Incomplete(why) => self.incomplete = Some(why),
            Record::Step(step) => self.step = step,
        }
        Some(())
    }

    fn add_entry(&mut self, folder: u32, name: OsString, stamp: Option<Stamp>) -> Option<()> {
        let entries = &mut self.folders.get_mut(folder as usize)?.entries;
        let number = self.entries.len() as u32;
        entries.insert(name.clone(), number);
        self.entries.push(Entry {
            folder,
            name,
            original: stamp.as_ref().map(|stamp| stamp.identity),
            expect: Expect::Bystander,
            is_vacated: false,
        });
        if let Some(stamp) = stamp {
            self.originals.entry(stamp.identity).or_insert(Original {
                stamp,
                content: Content::Untouched,
                attributes: None,
                is_altered: false,
                entry: number,
            });
        }
        Some(())
    }

    pub fn entry(&self, number: u32) -> &Entry {
        &self.entries[number as usize]
    }

    pub fn folder(&self, number: u32) -> &Folder {
        &self.folders[number as usize]
    }

    pub fn find(&self, folder: u32, name: &OsStr) -> Option<u32> {
        self.folder(folder).entries.get(name).copied()
    }

    pub fn is_new(&self, folder: u32) -> bool {
        matches!(self.folder(folder).place, Place::Nowhere)
    }

    pub fn original(&self, now: &Stamp) -> Option<&Original> {
        let original = self.originals.get(&now.identity);
        original.filter(|original| original.stamp.is_same_object(now))
    }

    /// Why some file could not be saved, if one could not.
    pub fn first_loss(&self) -> Option<String> {
        self.originals.values().find_map(|it| match &it.content {
            Content::Lost(why) => Some(why.clone()),
            _ => None,
        })
    }

    /// Where an entry was before the run.
    pub fn original_path(&self, entry: u32) -> PathBuf {
        let (mut entry, mut names) = (self.entry(entry), Vec::new());
        loop {
            names.push(&entry.name);
            match &self.folder(entry.folder).place {
                Place::Entry(above) => entry = self.entry(*above),
                Place::Root(root) => break names.push(root),
                Place::Nowhere => break,
            }
        }
        names.into_iter().rev().collect()
    }
}
