//! Works out, in memory, what a list of edits makes of each file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::commit::{self, Change};
use crate::original::{self, Original};
use crate::{Edit, EditError, diff, series};

/// A lock takes a descriptor, and macOS gives a process 256. Further files are still checked for
/// changes before they are replaced.
const MAX_LOCKS: usize = 128;

/// Edits that are known to apply. Nothing is written before [`Plan::commit`].
pub struct Plan {
    changes: Vec<Change>,
    notes: Vec<String>,
}

/// The edits of one file, each with its position in the input.
type Numbered<'a> = Vec<(Option<usize>, &'a Edit)>;

impl Plan {
    /// Applies `edits` in order to copies of their files; relative paths start at `folder`.
    pub fn new(edits: &[Edit], folder: &Path) -> Result<Self, EditError> {
        // Sorted by real path: two names for one file meet, and locks are taken in one order.
        let mut by_file = BTreeMap::<PathBuf, Numbered>::new();
        for (index, edit) in edits.iter().enumerate() {
            let number = (edits.len() > 1).then_some(index + 1);
            let path = original::locate(&folder.join(&edit.path))
                .map_err(|cause| cause.in_block(number, &edit.path))?;
            by_file.entry(path).or_default().push((number, edit));
        }
        let mut plan = Self {
            changes: Vec::new(),
            notes: Vec::new(),
        };
        for (path, edits) in by_file {
            plan.add_file(path, &edits)?;
        }
        Ok(plan)
    }

    fn add_file(&mut self, path: PathBuf, edits: &Numbered) -> Result<(), EditError> {
        let name = &edits[0].1.path;
        let mut original = Original::read(path).map_err(|cause| cause.at(name))?;
        let series: Vec<_> = edits.iter().map(|(_, edit)| *edit).collect();
        let (text, notes) = series::apply(&original.text, &series)
            .map_err(|(at, cause)| cause.in_block(edits[at].0, &series[at].path))?;
        for (at, note) in notes {
            self.note(&series[at].path, &note);
        }
        if text == original.text {
            self.note(name, "the edits leave the file as it is");
            return Ok(());
        }
        if commit::has_other_names(&original.metadata) {
            self.note(name, "other hard links to this file keep the old text");
        }
        if self.changes.len() >= MAX_LOCKS {
            original.unlock();
        }
        let bytes = original
            .format
            .encode(&text)
            .map_err(|cause| cause.at(name))?;
        self.changes.push(Change {
            name: name.clone(),
            original,
            text,
            bytes,
        });
        Ok(())
    }

    fn note(&mut self, path: &Path, note: &str) {
        self.notes.push(format!("{}: {note}", path.display()));
    }

    /// What the author should know, such as each match that was not exact.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The changes as a unified diff.
    pub fn diff(&self) -> String {
        self.changes
            .iter()
            .map(|change| diff::unified(&change.name, &change.original.text, &change.text))
            .collect()
    }

    /// The real path of each file that it changes.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.changes
            .iter()
            .map(|change| change.original.path.as_path())
    }

    /// Writes every file, or none.
    pub fn commit(self) -> Result<(), EditError> {
        commit::replace_all(&self.changes)
    }
}
