//! All that is known of a run while it lasts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gofence_policy_core::BoundPolicy;

use super::coverage::Coverage;
use super::journal::{Interrupted, Journal};
use super::ledger::{Ledger, Record};
use super::net;
use super::watcher::Written;
use crate::change::Change;
use crate::content::{self, Vault};
use crate::stamp::Time;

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
    pub caches: HashSet<u32>,
    pub changes_in_new_folders: u32,
    /// Whether something from before the run may lie in a new folder.
    pub has_carried: bool,
}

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
        self.vault.next_number = saved.map(|(number, _)| number + 1).max().unwrap_or(0);
        (self.journal, self.ledger) = (journal, ledger);
        self.ledger.killed = None;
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

    pub fn flush(&mut self, policy: &BoundPolicy) -> Result<(), String> {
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
