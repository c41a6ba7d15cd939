//! Has the vault save the files that an operation threatens, and records where they are.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::thread;

use gofence_policy_core::BoundPolicy;

use super::Unsaved;
use super::ledger::Record;
use super::recording::Recording;
use crate::content::{Content, Saved, Threat, Vault};
use crate::stamp::Stamp;
use crate::system;

/// From this many files on, a second thread pays for itself.
const WORTH_SHARING: usize = 200;

/// A file from before the run, and where and how it is now.
type Threatened = (PathBuf, Stamp);

impl Recording {
    pub fn save(
        &mut self,
        policy: &BoundPolicy,
        mut files: Vec<Threatened>,
        threat: Threat,
    ) -> Result<(), Unsaved> {
        files.iter().for_each(|(_, now)| self.follow_link(now));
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
        // Numbered in order, so that two threads seldom add to the same folder.
        let numbered: Vec<_> = files.iter().zip(self.vault.next_number..).collect();
        self.vault.next_number += files.len() as u32;
        let results = in_halves(&numbered, |((path, now), number)| {
            let original = &self.ledger.originals[&now.identity].stamp;
            self.vault
                .save((folder.as_ref()?, *number), path, [original, now], threat)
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

    /// A file that was linked for a removal that failed may have been given another time since.
    fn follow_link(&mut self, now: &Stamp) {
        if let Some(&Content::Saved(saved)) = self.ledger.original(now).map(|it| &it.content)
            && saved.is_link
            && saved.modified != now.modified
            && saved.size == now.size
        {
            let modified = now.modified;
            self.add(Record::Content(
                now.identity,
                Content::Saved(Saved { modified, ..saved }),
            ));
        }
    }

    pub fn keep_attributes(&mut self, path: &Path, now: &Stamp) {
        if self
            .ledger
            .original(now)
            .is_some_and(|it| it.attributes.is_none())
        {
            self.add(Record::Attributes(now.identity, system::attributes(path)));
        }
    }

    /// Records that a file's content, mode, times or attributes may change.
    pub fn note_altered(&mut self, path: &Path, now: &Stamp) {
        if self.ledger.original(now).is_some_and(|it| !it.is_altered) {
            self.keep_attributes(path, now);
            self.add(Record::Altered(now.identity));
        }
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
