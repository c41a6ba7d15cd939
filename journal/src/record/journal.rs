//! The file that a run's records are written to, ahead of each change.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;

use gofence_policy_core::BoundPolicy;

use super::ledger::{Ledger, Record, Step};
use super::seal;
use crate::content::unwritable;
use crate::format::{self, Reader, Unreadable};
use crate::run::{Header, Job};
use crate::stamp::Time;
use crate::store::{CUT_JOURNAL, JOURNAL, RunFolder, Store};
use crate::system;

pub(super) struct Journal {
    pub header: Header,
    /// Records that are not written yet. Those that only describe folders can wait for a change.
    pending: Vec<u8>,
    pub stored: Option<Stored>,
    /// Why nothing more can be written.
    pub failure: Option<String>,
    job: Option<Job>,
}

pub(super) struct Stored {
    pub folder: RunFolder,
    pub lock: File,
    file: File,
}

impl Journal {
    pub fn planned(header: Header) -> Self {
        Self {
            header,
            pending: Vec::new(),
            stored: None,
            failure: None,
            job: None,
        }
    }

    pub fn hand_to(&mut self, job: Job) {
        if let Some(stored) = &self.stored {
            _ = stored.folder.write_job(&job);
        }
        self.job = Some(job);
    }

    pub fn folder(&self) -> Option<&Path> {
        Some(&self.stored.as_ref()?.folder.path)
    }

    pub fn add(&mut self, record: &Record) {
        if self.failure.is_none() {
            format::append(&mut self.pending, record);
        }
    }

    /// Makes the run's folder, the first time.
    pub fn open(&mut self, policy: &BoundPolicy) -> Result<&Path, String> {
        if self.stored.is_none() && self.failure.is_none() {
            match self.create(policy) {
                Ok(stored) => self.stored = Some(stored),
                Err(error) => self.failure = Some(unwritable(&error)),
            }
        }
        self.folder()
            .ok_or_else(|| self.failure.clone().unwrap_or_default())
    }

    fn create(&mut self, policy: &BoundPolicy) -> io::Result<Stored> {
        system::survive_size_limit();
        let store = Store::of(policy)?;
        // A killed run is compared with the disk, and so before this one changes that.
        seal::recover(&store, policy);
        let (folder, lock) = store.begin(&self.header.workspace)?;
        _ = self.job.as_ref().map(|job| folder.write_job(job));
        self.header.started = Time::now();
        let mut start = format::first_line();
        format::append(&mut start, &self.header);
        start.append(&mut self.pending);
        let file = File::create_new(folder.path.join(JOURNAL))
            .and_then(|mut file| file.write_all(&start).map(|()| file))
            .inspect_err(|_| _ = folder.remove())?;
        Ok(Stored { folder, lock, file })
    }

    /// Nothing is synced: the records outlive any process, but not a loss of power.
    pub fn flush(&mut self) -> Result<(), String> {
        if let (Some(stored), None) = (&mut self.stored, &self.failure)
            && let Err(error) = stored.file.write_all(&self.pending)
        {
            let folder = &stored.folder.path;
            _ = fs::rename(folder.join(JOURNAL), folder.join(CUT_JOURNAL));
            self.failure = Some(unwritable(&error));
        }
        self.pending.clear();
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Shows whoever finds the run killed how long it lived.
    pub fn beat(&self) {
        if let Some(stored) = &self.stored {
            _ = stored.lock.set_modified(std::time::SystemTime::now());
        }
    }
}

/// A run whose gofence is gone, with its lock held.
pub(crate) struct Interrupted {
    pub(super) journal: Journal,
    pub(super) ledger: Ledger,
}

impl Interrupted {
    /// `None` if it never came to write its header.
    pub fn read(folder: &RunFolder, lock: File) -> Result<Option<Self>, Unreadable> {
        let alive = folder.time();
        let Some((header, mut reader, name)) = open(folder)? else {
            return Ok(None);
        };
        let mut ledger = Ledger::default();
        while let Some(record) = reader.next()? {
            ledger.apply(record).ok_or(Unreadable::Damaged)?;
        }
        ledger.killed = Some(alive);
        // An undo stops when its journal does.
        if name == CUT_JOURNAL && header.undoes.is_none() {
            ledger.incomplete = Some("undo's store could not be written to the end".into());
        }
        let mut file = File::options().write(true).open(folder.path.join(name))?;
        if file.seek(io::SeekFrom::End(0))? > reader.end {
            file.set_len(reader.end)?;
            file.seek(io::SeekFrom::End(0))?;
        }
        let folder = folder.clone();
        let journal = Journal {
            stored: Some(Stored { folder, lock, file }),
            ..Journal::planned(header)
        };
        Ok(Some(Self { journal, ledger }))
    }

    pub fn header(&self) -> &Header {
        &self.journal.header
    }

    pub fn step(&self) -> Step {
        self.ledger.step
    }
}

/// Of a run that has not ended. `None` if it is not written yet.
pub(crate) fn read_header(folder: &RunFolder) -> Result<Option<Header>, Unreadable> {
    Ok(open(folder)?.map(|(header, ..)| header))
}

fn open(folder: &RunFolder) -> Result<Option<(Header, Reader, &'static str)>, Unreadable> {
    let mut names = [JOURNAL, CUT_JOURNAL].into_iter();
    let Some(name) = names.find(|name| folder.path.join(name).exists()) else {
        return Ok(None);
    };
    let Some(mut reader) = Reader::open(&folder.path.join(name))? else {
        return Ok(None);
    };
    Ok(reader.next()?.map(|header| (header, reader, name)))
}
