//! Pairs what a run removed with what it made in the same place.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::change::{Change, Moves, Side};
use crate::content::{self, Content};
use crate::stamp::Digest;
use crate::{git, system};

/// A folder that was made again is the same folder, and a file that was put back is no change.
pub(super) fn cancel(changes: &mut Vec<Change>, saved_in: &Path) {
    let moves = [
        Moves::forward(changes.iter()),
        Moves::backward(changes.iter()),
    ];
    let numbered = || changes.iter().enumerate();
    let created: HashMap<_, _> = numbered()
        .filter_map(|(at, it)| Some((&it.created()?.path, at)))
        .collect();
    let pairs: Vec<_> = numbered()
        .filter_map(|(at, change)| {
            let path = &change.deleted()?.path;
            let is_in_place = moves.iter().all(|moves| moves.above(path).is_none());
            Some((at, *created.get(path).filter(|_| is_in_place)?))
        })
        .collect();
    let mut cancelled = HashSet::new();
    for (old, new) in pairs {
        let after = changes[new].after.clone();
        let (change, Some(after)) = (&mut changes[old], after) else {
            continue;
        };
        let Some(before) = change
            .before
            .as_ref()
            .filter(|it| it.stamp.kind == after.stamp.kind)
        else {
            continue;
        };
        let has_same_rights = before.stamp.has_same_rights(&after.stamp);
        if after.stamp.is_folder() {
            let has_same_attributes = change
                .attributes
                .as_ref()
                .is_none_or(|old| *old == system::attributes(&after.path));
            change.incidental = has_same_rights && has_same_attributes;
            change.after = Some(after);
            cancelled.insert(new);
        } else if is_put_back(before, &change.content, &after, saved_in) {
            cancelled.extend([old, new]);
        }
    }
    let mut positions = 0..;
    changes.retain(|_| positions.next().is_some_and(|at| !cancelled.contains(&at)));
}

fn is_put_back(before: &Side, content: &Content, after: &Side, saved_in: &Path) -> bool {
    let (old, new) = (&before.stamp, &after.stamp);
    let looks_same = old.has_same_version(new)
        && old.has_same_rights(new)
        && old.names == new.names.min(old.names);
    let Content::Saved(saved) = content else {
        return looks_same && !old.is_file();
    };
    let saved = saved.path(saved_in);
    if git::is_index(&after.path)
        && let Some(digest) = git::index_digest(&saved)
    {
        let now = new
            .digest
            .or_else(|| git::index_digest(&after.path).map(Digest::GitIndex));
        return now == Some(Digest::GitIndex(digest));
    }
    looks_same && content::are_equal(&saved, &after.path).unwrap_or(false)
}
