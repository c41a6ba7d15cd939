//! A run's changes as people and models are told of them: by path, with git's folder as one.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::path::Path;

use gofence_policy_core::text::visible;
use serde::{Deserialize, Serialize};

use crate::change::Change;
use crate::content::Content;
use crate::git;
use crate::undo::Obstacle;

const MOST_IN_RESULT: usize = 50;
const MOST_IN_LINE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Deleted,
    Modified,
    Created,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub created: u64,
    pub modified: u64,
    pub deleted: u64,
    pub not_saved: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    #[serde(flatten)]
    pub counts: Counts,
    /// Deletions first.
    pub paths: Vec<ChangedPath>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangedPath {
    /// From the workspace, if it is inside. A folder's ends in `/`.
    pub path: String,
    pub change: Verb,
}

/// A run that has ended, and changed something.
#[derive(Debug)]
pub struct Recorded {
    /// `None` if it could not be stored.
    pub run: Option<String>,
    pub changes: Changes,
    /// What cannot be undone, a line each.
    pub warnings: Vec<String>,
    /// What it deleted or emptied, and how to get that back.
    pub undo_line: Option<String>,
}

/// What was at one path before the run, and what is there after it.
#[derive(Default)]
pub(crate) struct Row<'a> {
    pub left: Option<&'a Change>,
    pub came: Option<&'a Change>,
    /// Something in this git folder has changed.
    is_git_state: bool,
    pub lost: Option<&'a str>,
}

pub(crate) struct Report<'a> {
    workspace: &'a Path,
    /// A folder that was made or removed has a row only if nothing in it has one.
    pub rows: BTreeMap<&'a Path, Row<'a>>,
    deleted_folders: HashSet<&'a Path>,
}

impl Row<'_> {
    fn verb(&self) -> Verb {
        match (self.left, self.came) {
            (Some(_), None) => Verb::Deleted,
            (None, Some(_)) => Verb::Created,
            _ => Verb::Modified,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.is_git_state || self.came.or(self.left).is_some_and(Change::is_folder)
    }

    /// Whether a file with something in it was deleted or emptied, and not just renamed.
    fn destroyed(&self) -> Option<&'static str> {
        let left = self.left.filter(|left| !left.moved)?;
        let before = &left.before.as_ref()?.stamp;
        match self.came.and_then(|came| came.after.as_ref()) {
            None => (!before.is_folder() || self.is_git_state).then_some("deleted"),
            Some(after) => {
                (before.is_file() && before.size > 0 && after.stamp.size == 0).then_some("emptied")
            }
        }
    }
}

impl<'a> Report<'a> {
    pub fn of(changes: impl IntoIterator<Item = &'a Change>, workspace: &'a Path) -> Self {
        let (mut rows, mut deleted_folders) = (BTreeMap::<_, Row>::new(), HashSet::new());
        for change in changes.into_iter().filter(|change| !change.incidental) {
            let in_place = change
                .after
                .as_ref()
                .filter(|_| change.before.is_some() && !change.moved);
            let sides = [change.departed().or(in_place), change.after.as_ref()];
            for (is_before, side) in [true, false].into_iter().zip(sides) {
                let Some(side) = side else { continue };
                let git = git::folder_of(&side.path);
                let row = rows.entry(git.unwrap_or(&side.path)).or_default();
                row.is_git_state = git.is_some()
                    && (row.is_git_state || change.is_folder() || git != Some(&side.path));
                if git.is_none_or(|git| git == side.path) {
                    *(if is_before {
                        &mut row.left
                    } else {
                        &mut row.came
                    }) = Some(change);
                }
                if let Content::Lost(why) = &change.content {
                    row.lost = Some(why);
                }
            }
            deleted_folders.extend(
                change
                    .deleted()
                    .filter(|_| change.is_folder())
                    .map(|it| it.path.as_path()),
            );
        }
        let parents: HashSet<_> = rows.keys().filter_map(|path| path.parent()).collect();
        rows.retain(|path, row| {
            let is_whole = |change: &Change| change.is_folder() && change.sides().count() == 1;
            !(parents.contains(path) && row.left.into_iter().chain(row.came).all(is_whole))
        });
        Self {
            workspace,
            rows,
            deleted_folders,
        }
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for row in self.rows.values() {
            *match row.verb() {
                Verb::Deleted => &mut counts.deleted,
                Verb::Modified => &mut counts.modified,
                Verb::Created => &mut counts.created,
            } += 1;
            counts.not_saved += u64::from(row.lost.is_some());
        }
        counts
    }

    pub fn changes(&self, most: usize) -> Changes {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|(_, row)| row.verb());
        let paths = rows.into_iter().take(most).map(|(path, row)| ChangedPath {
            path: self.name(path, row.is_folder()),
            change: row.verb(),
        });
        Changes {
            counts: self.counts(),
            paths: paths.collect(),
        }
    }

    pub fn recorded(&self, run: Option<String>) -> Recorded {
        let undo_line = run.as_ref().and_then(|run| self.undo_line(run));
        Recorded {
            changes: self.changes(MOST_IN_RESULT),
            warnings: self.unsaved_line().into_iter().collect(),
            undo_line,
            run,
        }
    }

    fn undo_line(&self, run: &str) -> Option<String> {
        let parts = ["deleted", "emptied"].map(|verb| {
            let saved = self.rows.iter().filter(|(_, row)| row.lost.is_none());
            let rows: Vec<_> = saved
                .filter(|(_, row)| row.destroyed() == Some(verb))
                .collect();
            let mut tops: Vec<(&Path, bool)> = Vec::new();
            for (path, row) in &rows {
                // To climb from each file of a deep tree would take longer than its removal.
                if !tops.last().is_some_and(|(top, _)| path.starts_with(top)) {
                    tops.push(self.top_of(path, row));
                }
            }
            let names = tops
                .iter()
                .map(|(path, is_folder)| self.name(path, *is_folder));
            (!rows.is_empty()).then(|| format!("{verb} {} ({})", files(rows.len()), some_of(names)))
        });
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| {
            format!(
                "{}. If that was a mistake: gofence undo {run}",
                parts.join(" and ")
            )
        })
    }

    fn top_of(&self, path: &'a Path, row: &Row) -> (&'a Path, bool) {
        let above = path.ancestors().skip(1);
        let top = above
            .take_while(|folder| self.deleted_folders.contains(folder))
            .last();
        top.map_or((path, row.is_folder()), |top| (top, true))
    }

    pub fn not_saved(&self) -> impl Iterator<Item = Obstacle> {
        self.rows.iter().filter_map(|(path, row)| {
            Some(Obstacle {
                reason: row.lost?.into(),
                path: self.name(path, row.is_folder()),
            })
        })
    }

    fn unsaved_line(&self) -> Option<String> {
        let lost: Vec<_> = self.not_saved().collect();
        Some(format!(
            "the changes to {} ({}) were not saved, and cannot be undone: {}",
            files(lost.len()),
            some_of(lost.iter().map(|it| it.path.clone())),
            lost.first()?.reason
        ))
    }

    fn name(&self, path: &Path, is_folder: bool) -> String {
        relative(path, self.workspace) + if is_folder { "/" } else { "" }
    }
}

fn files(count: usize) -> String {
    format!("{count} file{}", if count == 1 { "" } else { "s" })
}

fn some_of(names: impl Iterator<Item = String>) -> String {
    let names = names.take(MOST_IN_LINE + 1).enumerate();
    let shown = names.map(|(at, name)| {
        if at < MOST_IN_LINE {
            visible(&name).into_owned()
        } else {
            "…".into()
        }
    });
    shown.collect::<Vec<_>>().join(", ")
}

pub(crate) fn relative(path: &Path, workspace: &Path) -> String {
    match path.strip_prefix(workspace) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
        Ok(rest) => text(rest).replace(std::path::MAIN_SEPARATOR, "/"),
        Err(_) => text(path),
    }
}

/// With each byte that is not UTF-8 as `\xNN`.
pub(crate) fn text(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}
