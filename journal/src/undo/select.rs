//! Which run an undo means, and which of its changes.

use std::collections::HashSet;
use std::path::Path;

use crate::Error;
use crate::catalog::{Catalog, Run, State};
use crate::change::{Change, Moves, Side};
use crate::history::UndoRequest;
use crate::report::{Counts, relative};

pub(super) fn run<'a>(catalog: &'a Catalog, request: &UndoRequest) -> Result<&'a Run, Error> {
    let is_open = |run: &&Run| run.undone_by.is_none() && run.undoes().is_none();
    let mut open = catalog.runs.iter().filter(is_open);
    let newest = catalog.runs.first();
    let unfinished = newest.filter(|it| matches!(it.state, State::Interrupted(_)));
    let run = match request
        .run
        .as_ref()
        .or(unfinished.and_then(Run::undoes).map(|it| &it.run))
    {
        Some(id) => catalog.find(id)?,
        None => open.next().ok_or_else(|| {
            let workspace = crate::report::text(&catalog.workspace);
            Error::Declined(format!("there is nothing to undo in {workspace:?}"))
        })?,
    };
    let id = run.id();
    if let Some(why) = unseen(run) {
        let seen = open.find(|run| unseen(run).is_none());
        let advice = seen.map(|it| format!(". The newest that can be undone is {}", it.id()));
        return Err(Error::Declined(format!(
            "the record of run {id} is incomplete, and holds no change: {why}{}",
            advice.unwrap_or_default()
        )));
    }
    match &run.undone_by {
        Some(undo) if run.is_wholly_undone() => Err(Error::Declined(format!(
            "run {id} is undone already; `gofence undo {undo}` reverses that"
        ))),
        _ => Ok(run),
    }
}

fn unseen(run: &Run) -> Option<&str> {
    match &run.state {
        State::Ended(summary) if summary.counts == Counts::default() => {
            summary.incomplete.as_deref()
        }
        _ => None,
    }
}

/// The numbers of the changes under `--only`; `None` if that leaves nothing else to undo.
/// Of a run that was undone in part, only what failed then is tried again.
pub(super) fn changes(
    changes: &[Change],
    run: &Run,
    request: &UndoRequest,
    workspace: &Path,
) -> Result<Option<Vec<u32>>, Error> {
    let is_retry = !run.failed_changes.is_empty();
    if request.only.is_empty() {
        return Ok(is_retry.then(|| run.failed_changes.clone()));
    }
    let name = |path: &Path| format!("{:?}", relative(path, workspace));
    let open = || {
        (0..)
            .zip(changes)
            .filter(|(number, _)| !run.undone_changes.contains(number))
            .filter(|(number, _)| !is_retry || run.failed_changes.binary_search(number).is_ok())
    };
    let mut chosen = HashSet::new();
    for only in request.only.iter().map(Path::new) {
        let within: Vec<_> = open()
            .filter(|(_, it)| it.paths().any(|path| path.starts_with(only)))
            .collect();
        if within.iter().all(|(_, change)| change.incidental) {
            let (id, path) = (run.id(), name(only));
            return Err(Error::Declined(format!(
                "run {id} has no change to {path} that is still to undo; `gofence history {id}` lists its changes"
            )));
        }
        chosen.extend(within.into_iter().map(|(number, _)| number));
    }
    add_inseparable(&mut chosen, &open().collect::<Vec<_>>());
    let (picked, rest): (Vec<_>, Vec<_>) = open().partition(|(number, _)| chosen.contains(number));
    let others = || rest.iter().map(|(_, change)| *change);
    let (forward, backward) = (Moves::forward(others()), Moves::backward(others()));
    let mut needed = HashSet::new();
    for (_, change) in picked {
        let above_before = change
            .before
            .as_ref()
            .and_then(|it| forward.above(&it.path));
        let above_after = change
            .after
            .as_ref()
            .and_then(|it| backward.above(&it.path));
        if let Some((from, to)) = above_before.or(above_after.map(|(to, from)| (from, to))) {
            let (from, to) = (name(from), name(to));
            return Err(Error::Declined(format!(
                "the run also renamed {from} to {to}, which must be undone with it; add --only {from}"
            )));
        }
        needed.extend(
            change
                .departed()
                .into_iter()
                .flat_map(|it| it.path.ancestors()),
        );
    }
    let is_needed = |change: &Change| {
        change.is_folder()
            && change
                .deleted()
                .is_some_and(|it| needed.contains(it.path.as_path()))
    };
    chosen.extend(
        rest.iter()
            .filter(|(_, change)| is_needed(change))
            .map(|(number, _)| number),
    );
    let leaves_some = rest
        .iter()
        .any(|(number, change)| !change.incidental && !chosen.contains(number));
    Ok((leaves_some || is_retry).then(|| chosen.into_iter().collect()))
}

/// A renamed folder goes back with all that is in it, and a changed file under all of its names.
fn add_inseparable(chosen: &mut HashSet<u32>, open: &[(u32, &Change)]) {
    let identity = |change: &Change| change.sides().next().map(|side| side.stamp.identity);
    let survivors = open.iter().map(|(_, change)| *change);
    let altered: HashSet<_> = survivors
        .filter(|it| it.after.is_some() && it.attributes.is_some() && !it.is_folder())
        .filter_map(identity)
        .collect();
    loop {
        let picked = open.iter().filter(|(number, _)| chosen.contains(number));
        let picked: Vec<_> = picked.map(|(_, change)| *change).collect();
        let files: HashSet<_> = picked.iter().filter_map(|it| identity(it)).collect();
        let (forward, backward) = (Moves::forward(picked.clone()), Moves::backward(picked));
        let is_under = |side: &Option<Side>, moves: &Moves| {
            side.as_ref()
                .is_some_and(|it| moves.above(&it.path).is_some())
        };
        let follows = |change: &Change| {
            is_under(&change.before, &forward)
                || is_under(&change.after, &backward)
                || identity(change).is_some_and(|it| files.contains(&it) && altered.contains(&it))
        };
        let count = chosen.len();
        chosen.extend(open.iter().filter(|it| follows(it.1)).map(|it| it.0));
        if chosen.len() == count {
            return;
        }
    }
}
