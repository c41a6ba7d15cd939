//! What an undo tells of itself.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use crate::report::{Changes, Report, Verb, relative};

/// A path that stands in an undo's way, or that it could not put back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obstacle {
    pub path: String,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
pub struct Undone {
    /// The run that was to be undone, and its command.
    pub of: String,
    pub command: String,
    /// The undo's own run. `None` if it changed nothing.
    pub run: Option<String>,
    /// What the undo changed, or would.
    pub changes: Changes,
    /// Later work that is in the way.
    pub conflicts: Vec<Obstacle>,
    /// There is some, and the undo was not forced, so it has changed nothing.
    pub is_blocked: bool,
    pub not_restored: Vec<Obstacle>,
    /// Why the run may have changed more than is known.
    pub incomplete: Option<String>,
}

/// What the plan would change.
pub(super) fn reversed(plan: &Plan, workspace: &Path) -> Changes {
    let restorable = plan.items.iter().filter(|item| item.lost.is_none());
    let mut changes = Report::of(restorable.map(|item| item.change), workspace).changes(usize::MAX);
    std::mem::swap(&mut changes.counts.created, &mut changes.counts.deleted);
    for path in &mut changes.paths {
        path.change = match path.change {
            Verb::Created => Verb::Deleted,
            Verb::Deleted => Verb::Created,
            Verb::Modified => Verb::Modified,
        };
    }
    changes.paths.sort_by_key(|path| path.change);
    changes
}

pub(super) fn obstacles<'a>(
    all: impl IntoIterator<Item = (&'a PathBuf, &'a String)>,
    workspace: &Path,
) -> Vec<Obstacle> {
    let obstacle = |(path, reason): (&PathBuf, &String)| Obstacle {
        path: relative(path, workspace),
        reason: reason.clone(),
    };
    all.into_iter().map(obstacle).collect()
}
