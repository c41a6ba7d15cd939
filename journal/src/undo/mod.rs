//! Undoes a run: picks its changes, checks them against the disk, and puts things back.

mod apply;
mod confined;
mod disk;
mod earlier;
mod later_work;
mod outcome;
mod plan;
mod rollback;
mod select;

use std::collections::HashSet;
use std::path::Path;

use gofence_policy_core::BoundPolicy;

pub use self::outcome::{Obstacle, Undone};
pub(crate) use self::rollback::roll_back;

use self::apply::{Keeper, Stopped};
use self::outcome::{obstacles, reversed};
use self::plan::Plan;
use crate::Error;
use crate::catalog::{Catalog, Run, State};
use crate::change::Change;
use crate::history::{Asker, UndoRequest};
use crate::record::{self, Interrupted, Operation, Recorder, Step};
use crate::report::{Changes, relative};
use crate::run::{Header, Undoes};

pub(crate) fn undo(
    catalog: &Catalog,
    request: &UndoRequest,
    asker: &Asker,
) -> Result<Undone, Error> {
    let policy = asker.policy;
    let run = select::run(catalog, request)?;
    if let (State::Interrupted(_), false) = (&run.state, request.dry_run) {
        // To undo an undo that was interrupted is to give up completing it.
        record::seal_interrupted(claim(run)?, policy);
        let store = crate::store::Store::of(policy).map_err(Error::to("find", &run.folder.path))?;
        let catalog = Catalog::read(
            &store,
            policy,
            &catalog.workspace,
            None,
            None,
            Default::default(),
        )?;
        return match catalog.find(run.id())?.state {
            State::Interrupted(_) => Err(Error::Failed(
                "undo's store is full or cannot be written".into(),
            )),
            _ => undo(&catalog, request, asker),
        };
    }
    let (summary, changes) = run.changes()?;
    let is_earlier_try = |other: &&Run| {
        matches!(other.state, State::Interrupted(_))
            && other.undoes().is_some_and(|it| it.run == run.id())
    };
    let interrupted = catalog
        .runs
        .iter()
        .find(is_earlier_try)
        .map(claim)
        .transpose()?;
    let undoes = match interrupted
        .as_ref()
        .and_then(|it| it.header().undoes.clone())
    {
        Some(undoes) => undoes,
        None => Undoes {
            run: run.id().into(),
            only: select::changes(&changes, run, request, &catalog.workspace)?,
            force: request.force,
            failed: Vec::new(),
        },
    };
    let chosen: Vec<_> = match &undoes.only {
        Some(numbers) => numbers
            .iter()
            .filter_map(|&it| Some((it, changes.get(it as usize)?)))
            .collect(),
        None => (0..)
            .zip(&changes)
            .filter(|(number, _)| !run.undone_changes.contains(number))
            .collect(),
    };
    let saved = |change: &Change| {
        let elsewhere = || catalog.saved_version(change.before.as_ref()?);
        change.saved_file(&run.folder.path).or_else(elsewhere)
    };
    let step = interrupted.as_ref().map(Interrupted::step);
    let mut plan = Plan::new(policy, &catalog.workspace, &chosen, &saved, step)?;
    earlier::heed(&mut plan, catalog, run, &changes);
    confined::hold_to_policy(&plan, asker)?;
    if interrupted.is_none() {
        later_work::add_concurrent_work(&mut plan, catalog, run, summary);
        later_work::add_hidden_edits(&mut plan, catalog, run, summary);
    }
    let mut undone = Undone {
        of: run.id().into(),
        command: asker.command_of(run),
        run: None,
        changes: Changes::default(),
        conflicts: obstacles(&plan.conflicts, &catalog.workspace),
        is_blocked: !plan.conflicts.is_empty() && !request.force && !undoes.force,
        not_restored: Vec::new(),
        incomplete: summary.incomplete.clone(),
    };
    if undone.is_blocked {
        return Ok(undone);
    }
    if request.dry_run {
        undone.changes = reversed(&plan, &catalog.workspace);
        undone.not_restored = obstacles(plan.lost(), &catalog.workspace);
        return Ok(undone);
    }
    let header = Header {
        workspace: catalog.workspace.clone(),
        ..record::header(policy, &format!("undo {}", run.id()), Some(undoes))
    };
    let is_fresh = interrupted.is_none();
    let mut recorder = match interrupted {
        // Its journal keeps each path once, and so would not keep what has come there since.
        Some(earlier) if !plan.conflicts.is_empty() => {
            Recorder::succeeding(policy, header, earlier).map_err(Error::Failed)?
        }
        _ => Recorder::of_undo(header, interrupted),
    };
    let mut keeper = Journalled(policy, &mut recorder);
    if let Err(Stopped(why)) = apply::prepare(&plan, &mut keeper, asker.progress) {
        if is_fresh {
            recorder.abandon();
        }
        return Err(Error::Failed(format!(
            "nothing was changed, since an undo must keep what it replaces, and {why}. Once that is mended, run it again"
        )));
    }
    let failures = apply::carry_out(&plan, run.id(), &mut keeper, asker.progress);
    let failures = failures.map_err(|Stopped(why)| {
        Error::Failed(format!(
            "the undo stopped half-way, since {why}. Once that is mended, run it again"
        ))
    })?;
    undone.not_restored = obstacles(
        failures.iter().map(|(path, why)| (path, why)),
        &catalog.workspace,
    );
    let failed: HashSet<_> = failures.iter().map(|(path, _)| path.as_path()).collect();
    let has_failed =
        |change: &Change| !change.incidental && change.paths().any(|it| failed.contains(it));
    let failed = chosen.iter().filter(|(_, change)| has_failed(change));
    recorder.note_failed(failed.map(|(number, _)| *number).collect());
    if let Some(recorded) = recorder.finish(policy) {
        (undone.run, undone.changes) = (recorded.run, recorded.changes);
    }
    Ok(undone)
}

/// An undo is a run of its own.
struct Journalled<'a>(&'a BoundPolicy, &'a mut Recorder);

impl Keeper for Journalled<'_> {
    fn before(&mut self, operation: Operation) -> Result<(), Stopped> {
        let kept = self.1.before(self.0, operation);
        let name = |path: &Path| relative(path, self.0.workspace());
        kept.map_err(|it| {
            Stopped(format!(
                "{:?} cannot be saved: {}",
                name(&it.path),
                it.reason
            ))
        })
    }

    fn note(&mut self, step: Step) -> Result<(), Stopped> {
        self.1.note(self.0, step).map_err(Stopped)
    }
}

fn claim(undo: &Run) -> Result<Interrupted, Error> {
    let read = undo
        .folder
        .claim()
        .map(|lock| Interrupted::read(&undo.folder, lock));
    let failed = |why: &dyn std::fmt::Display| {
        Error::Failed(format!(
            "the interrupted undo {} cannot be used, since {why}",
            undo.id()
        ))
    };
    let read = read.transpose().map_err(|error| failed(&error))?;
    read.flatten()
        .ok_or_else(|| failed(&"another gofence holds it"))
}
