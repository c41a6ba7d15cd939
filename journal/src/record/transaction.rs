//! One command's changes, kept apart from the run's so that they can be rolled back at once.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use gofence_policy_core::{BoundPolicy, folders};

use super::coverage::Coverage;
use super::journal::Journal;
use super::recording::Recording;
use super::{Operation, Recorder, header, lock};
use crate::undo::{self, Obstacle};

/// It lives in memory, and holds whatever `undo.mode` and the limits say.
pub struct Transaction(Recording);

impl Transaction {
    pub fn new(policy: &BoundPolicy) -> Self {
        let journal = Journal::planned(header(policy, "", None));
        let mut recording = Recording::new(Coverage::Transaction, journal);
        recording.vault.is_brief = true;
        Self(recording)
    }

    /// Call it after the run's recorder, which would take a link of this one's for a user's.
    pub fn before(&mut self, policy: &BoundPolicy, operation: Operation, run: Option<&Recorder>) {
        self.0
            .brief_folder
            .get_or_insert_with(|| folder(policy, run));
        _ = self.0.before(policy, operation);
    }

    /// Gives what could not be put back.
    pub fn roll_back(self, policy: &BoundPolicy, run: Option<&mut Recorder>) -> Vec<Obstacle> {
        let saved_in = self.0.brief_folder.clone().unwrap_or_default();
        undo::roll_back(policy, &self.0.net_changes(policy), &saved_in, run)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(folder) = &self.0.brief_folder {
            _ = crate::remove_tree(folder);
        }
    }
}

/// In the run's folder if it has one, since the temp folder is more often on another file system.
fn folder(policy: &BoundPolicy, run: Option<&Recorder>) -> PathBuf {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let of_run = run.and_then(|run| lock(&run.recording).journal.folder().map(PathBuf::from));
    let (process, count) = (std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
    let parent = of_run.unwrap_or_else(|| folders::scratch_parent(&policy.start().temp));
    parent.join(format!("rollback-{process}-{count}"))
}
