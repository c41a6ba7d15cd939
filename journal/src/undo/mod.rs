//! Undoes a run: picks its changes, checks them against the disk, and puts things back.

mod apply;
mod disk;
mod earlier;
mod plan;
mod select;

use std::path::Path;

use gofence_policy_core::{Access, BoundPolicy};
use serde::{Deserialize, Serialize};

use self::apply::{Keeper, Stopped};
use self::plan::Plan;
use crate::Error;
use crate::catalog::{Catalog, Run, State};
use crate::change::Change;
use crate::history::{Asker, UndoRequest};
use crate::record::{self, Interrupted, Operation, Recorder, Step};
use crate::report::{Changes, Report, Verb, relative};
use crate::run::{Header, Summary, Undoes};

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
        let catalog = Catalog::read(&store, policy, &catalog.workspace, None, Default::default())?;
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
    hold_to_policy(&plan, asker)?;
    if interrupted.is_none() {
        add_concurrent_work(&mut plan, catalog, run, summary);
    }
    let mut undone = Undone {
        of: run.id().into(),
        command: summary.header.command.clone(),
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
    let mut recorder = Recorder::of_undo(header, interrupted);
    let mut keeper = Journalled(policy, &mut recorder);
    if let Err(Stopped(why)) = apply::prepare(&plan, &mut keeper, asker.progress) {
        if is_fresh {
            recorder.abandon();
        }
        return Err(Error::Failed(format!(
            "nothing was changed, since an undo must keep what it replaces, and {why}"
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
    if let Some(recorded) = recorder.finish(policy) {
        (undone.run, undone.changes) = (recorded.run, recorded.changes);
    }
    Ok(undone)
}

/// Puts back a transaction's changes, whatever stands in the way.
pub(crate) fn roll_back(
    policy: &BoundPolicy,
    changes: &[Change],
    saved_in: &Path,
    run: Option<&mut Recorder>,
) -> Vec<Obstacle> {
    let (workspace, chosen) = (policy.workspace(), Vec::from_iter((0..).zip(changes)));
    let mut keeper = WithinRun(policy, run);
    let plan = Plan::new(
        policy,
        workspace,
        &chosen,
        &|it| it.saved_file(saved_in),
        None,
    );
    let failures = plan
        .map_err(|error| Stopped(error.to_string()))
        .and_then(|plan| {
            apply::prepare(&plan, &mut keeper, &|_, _| {})?;
            apply::carry_out(
                &plan,
                &std::process::id().to_string(),
                &mut keeper,
                &|_, _| {},
            )
        });
    let failures = failures.unwrap_or_else(|Stopped(why)| vec![(workspace.into(), why)]);
    obstacles(failures.iter().map(|(path, why)| (path, why)), workspace)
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

/// A rollback is part of the run around it, and only restores what that has seen.
struct WithinRun<'a>(&'a BoundPolicy, Option<&'a mut Recorder>);

impl Keeper for WithinRun<'_> {
    fn before(&mut self, operation: Operation) -> Result<(), Stopped> {
        _ = self.1.as_mut().map(|run| run.before(self.0, operation));
        Ok(())
    }

    fn note(&mut self, _: Step) -> Result<(), Stopped> {
        Ok(())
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

fn hold_to_policy(plan: &Plan, asker: &Asker) -> Result<(), Error> {
    const MOST_NAMED: usize = 20;
    if !asker.is_confined {
        return Ok(());
    }
    let changes = || plan.items.iter().map(|item| item.change);
    let of_paths = changes()
        .filter(|it| !it.incidental || it.created().is_some())
        .flat_map(|change| {
            let access = if change.is_folder() {
                Access::CreateFolder
            } else {
                Access::Write
            };
            change
                .paths()
                .filter_map(move |path| asker.denial(path, access))
        });
    // These hold more than the run knows of.
    let arrived = changes()
        .filter(|it| it.is_folder() && (it.moved || it.incidental))
        .filter_map(|change| {
            Some((
                change.arrived()?.path.as_path(),
                change.departed().map(|it| it.path.as_path()),
            ))
        });
    let in_the_way = plan
        .conflicts
        .keys()
        .chain(&plan.disposable)
        .map(|path| (path.as_path(), None));
    let of_trees = arrived.chain(in_the_way).filter_map(|(path, to)| {
        asker.standing(
            asker
                .policy
                .tree(&asker.request(path, Access::Write), to)
                .err()?,
        )
    });
    let mut denials: Vec<_> = of_paths.chain(of_trees).take(MOST_NAMED).collect();
    denials.sort_by(|one, other| one.target.cmp(&other.target));
    denials.dedup();
    if denials.is_empty() {
        Ok(())
    } else {
        Err(Error::Refused(denials))
    }
}

/// Where two runs wrote one file at the same time, the disk shows only the later one's work.
fn add_concurrent_work(plan: &mut Plan, catalog: &Catalog, run: &Run, summary: &Summary) {
    let overlaps = |other: &&Run| match &other.state {
        State::Ended(it) => it.header.started < summary.ended && summary.header.started < it.ended,
        _ => false,
    };
    let holds = |other: &&Run| {
        other.id() != run.id() && other.undone_by.is_none() && other.undoes().is_none()
    };
    for other in catalog.runs.iter().filter(overlaps).filter(holds) {
        let changes = other
            .changes()
            .map(|(_, changes)| changes)
            .unwrap_or_default();
        let theirs = changes
            .iter()
            .filter(|it| !it.incidental && !it.is_folder());
        let theirs: std::collections::HashMap<_, _> = theirs
            .filter_map(|it| it.after.as_ref())
            .map(|it| (&it.path, &it.stamp))
            .collect();
        let ours = plan
            .items
            .iter()
            .filter_map(|item| item.change.after.as_ref());
        let is_claimed = |side: &&crate::change::Side| {
            theirs
                .get(&side.path)
                .is_some_and(|it| it.has_same_version(&side.stamp))
        };
        // The one that began its last change later has the better claim.
        if other.time() > run.time() {
            for side in ours.filter(is_claimed) {
                plan.conflicts
                    .entry(side.path.clone())
                    .or_insert(format!("run {} changed it too", other.id()));
            }
        }
    }
}

fn reversed(plan: &Plan, workspace: &Path) -> Changes {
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

fn obstacles<'a>(
    all: impl IntoIterator<Item = (&'a std::path::PathBuf, &'a String)>,
    workspace: &Path,
) -> Vec<Obstacle> {
    let obstacle = |(path, reason): (&std::path::PathBuf, &String)| Obstacle {
        path: relative(path, workspace),
        reason: reason.clone(),
    };
    all.into_iter().map(obstacle).collect()
}
