//! Saves a file's content in a run's folder, by the cheapest way that keeps it from changing.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gofence_policy_core::deep::reach;
use serde::{Deserialize, Serialize};

use crate::stamp::{Stamp, Time, digest_of_ends};
use crate::system;

/// Up to this size a copy is cheap, and so is made even where something less certain would do.
pub(crate) const SMALL: u64 = 256 << 10;
/// A folder is searched from its start for each name that is added.
const PER_FOLDER: u32 = 100;

/// Where a file's content from before the run is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Content {
    /// In the file itself, if it has any.
    Untouched,
    /// At the start of the file, which was only appended to. With a digest of that part.
    Prefix(u32),
    Saved(Saved),
    /// Nowhere, for this reason.
    Lost(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub number: u32,
    /// It is the file itself under another name, and not a copy.
    pub is_link: bool,
    /// These two show that it has not changed. A link is longer if the run had appended to it.
    pub size: u64,
    pub modified: Time,
}

impl Saved {
    fn of((_, number): Slot, stamp: &Stamp, is_link: bool) -> Self {
        Self {
            number,
            is_link,
            size: stamp.size,
            modified: stamp.modified,
        }
    }

    pub fn path(&self, run: &Path) -> PathBuf {
        let group = (self.number / PER_FOLDER).to_string();
        run.join(group).join(self.number.to_string())
    }

    /// Its path, if it is still there and as it was saved.
    pub fn intact(&self, run: &Path, original: &Stamp) -> Option<PathBuf> {
        let path = self.path(run);
        let found = Stamp::of(&path).ok()?;
        // An undo that was killed may have given it the original's time.
        let has_time = found.modified == self.modified || found.modified == original.modified;
        (found.is_file() && found.size == self.size && has_time).then_some(path)
    }
}

/// What is about to happen to a file's content.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Threat {
    Append,
    Overwrite,
    Unlink,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub per_copy: Option<u64>,
    pub in_all: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Vault {
    pub limits: Limits,
    /// It lasts for one command only, so a link is safe enough even if the file has other names.
    pub is_brief: bool,
    pub next_number: u32,
    pub bytes: AtomicU64,
}

/// Where a file is to be saved: a run's folder, and a number that is free there.
pub(crate) type Slot<'a> = (&'a Path, u32);

impl Vault {
    /// Whether content that is held like this needs saving anew.
    pub fn must_save(held: &Content, threat: Threat) -> bool {
        match held {
            Content::Untouched => true,
            Content::Prefix(_) => threat != Threat::Append,
            Content::Saved(saved) => saved.is_link && threat != Threat::Unlink,
            Content::Lost(_) => false,
        }
    }

    /// Saves the first `original.size` bytes of the file at `path`, which is now as `now` says.
    /// The error says why it cannot be.
    pub fn save(
        &self,
        slot: Slot,
        path: &Path,
        [original, now]: [&Stamp; 2],
        threat: Threat,
    ) -> Result<Content, String> {
        let is_small = original.size <= SMALL;
        if threat == Threat::Append && !is_small {
            let digest = digest_of_ends(path, original.size);
            return digest.map(Content::Prefix).map_err(unreadable);
        }
        let size = size_on_disk(now.size);
        let total = self.bytes.fetch_add(size, Relaxed) + size;
        let saved = if self.limits.in_all.is_some_and(|most| total > most) {
            Err("this run has replaced more than undo.maxSize holds".into())
        } else if threat == Threat::Unlink {
            self.link_or_copy(slot, path, original, now)
        } else {
            self.copy(slot, path, original, "")
        };
        saved
            .map(Content::Saved)
            .inspect_err(|_| _ = self.bytes.fetch_sub(size, Relaxed))
    }

    /// A link copies nothing, but would change with the file through another name or a descriptor.
    fn link_or_copy(
        &self,
        slot: Slot,
        path: &Path,
        original: &Stamp,
        now: &Stamp,
    ) -> Result<Saved, String> {
        let copy = |because| self.copy(slot, path, original, because);
        if !self.is_brief {
            if now.names > 1 {
                return copy(" (it has other hard links)");
            }
            match system::is_unused(path, original.size <= SMALL) {
                Some(true) => {}
                Some(false) => return copy(" (a program has it open)"),
                // A link that changes is noticed when it is needed, which is better than nothing.
                None => return copy("").or_else(|why| self.link(slot, path, now).or(Err(why))),
            }
        }
        self.link(slot, path, now)
            .or_else(|error| match error.kind() {
                io::ErrorKind::CrossesDevices => copy(" (the store is on another file system)"),
                _ => copy(""),
            })
    }

    fn link(&self, slot: Slot, path: &Path, now: &Stamp) -> io::Result<Saved> {
        let saved = Saved::of(slot, now, true);
        let link = saved.path(slot.0);
        in_own_folder(&link, || fs::hard_link(reach(path)?, &link)).map(|()| saved)
    }

    fn copy(&self, slot: Slot, path: &Path, of: &Stamp, because: &str) -> Result<Saved, String> {
        let file = system::open_unnoticed(path).map_err(unreadable)?;
        let saved = Saved::of(slot, of, false);
        let copy = saved.path(slot.0);
        let is_shared =
            of.size > SMALL && in_own_folder(&copy, || system::reflink(&file, &copy)).is_ok();
        if !is_shared && self.limits.per_copy.is_some_and(|most| of.size > most) {
            return Err(format!(
                "it would have to be copied{because}, and is larger than undo.maxFileSize"
            ));
        }
        let write = || {
            let mut options = File::options();
            options.write(true).create_new(!is_shared);
            let mut target = in_own_folder(&copy, || options.open(&copy))?;
            if is_shared {
                target.set_len(of.size)?;
            } else if io::copy(&mut file.take(of.size), &mut target)? < of.size {
                return Ok(false);
            }
            filetime::set_file_handle_times(&target, None, Some(of.modified.into())).map(|()| true)
        };
        let failure = match write() {
            Ok(true) => return Ok(saved),
            Ok(false) => "it was cut short by a call that gofence does not see".into(),
            Err(error) => unwritable(&error),
        };
        _ = fs::remove_file(&copy);
        Err(failure)
    }
}

/// Makes the folder of `file` when `make` first misses it.
fn in_own_folder<T>(file: &Path, make: impl Fn() -> io::Result<T>) -> io::Result<T> {
    make().or_else(|error| match (error.kind(), file.parent()) {
        (io::ErrorKind::NotFound, Some(folder)) => {
            _ = system::make_private_folder(folder, false);
            make()
        }
        _ => Err(error),
    })
}

pub(crate) fn size_on_disk(size: u64) -> u64 {
    size.next_multiple_of(4096)
}

/// Each file that is saved in a run's folder, with its number.
pub(crate) fn saved_in(run: &Path) -> impl Iterator<Item = (u32, PathBuf)> {
    let numbered = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
    };
    numbered(run).flat_map(move |(_, group)| numbered(&group))
}

fn unreadable(error: io::Error) -> String {
    format!("it cannot be read: {error}")
}

pub(crate) fn unwritable(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            format!("undo's store is full: {error}")
        }
        _ => format!("undo's store cannot be written: {error}"),
    }
}

pub(crate) fn are_equal(one: &Path, other: &Path) -> io::Result<bool> {
    const CHUNK: u64 = 1 << 20;
    let files = [system::open_unnoticed(one)?, system::open_unnoticed(other)?];
    let mut chunks = [Vec::new(), Vec::new()];
    loop {
        for (file, chunk) in files.iter().zip(&mut chunks) {
            chunk.clear();
            file.take(CHUNK).read_to_end(chunk)?;
        }
        if chunks[0] != chunks[1] || (chunks[0].len() as u64) < CHUNK {
            return Ok(chunks[0] == chunks[1]);
        }
    }
}
