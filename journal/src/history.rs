//! What `gofence history` and `gofence undo` ask, and the answers. Both can cross from a sandbox to
//! the gofence around it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gofence_policy_core::{
    Access, Actor, BoundPolicy, Denial, PathRequest, Presence, Resolved, Treatment,
};
use serde::{Deserialize, Serialize};

use crate::catalog::{Catalog, Run, State};
use crate::change::Change;
use crate::report::{ChangedPath, Counts, Report};
use crate::store::Store;
use crate::undo::{self, Obstacle, Undone};
use crate::{Error, diff, record};

pub(crate) const HIDDEN: &str = "[hidden by the policy]";
const PATIENCE_TO_LIST: Duration = Duration::from_millis(300);
const PATIENCE_TO_USE: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
pub enum Request {
    List,
    Show {
        run: String,
        diff: bool,
    },
    /// One run, or all of the workspace's.
    Clear(Option<String>),
    Undo(UndoRequest),
}

#[derive(Serialize, Deserialize)]
pub struct UndoRequest {
    pub run: Option<String>,
    /// Absolute. Empty for the whole run.
    pub only: Vec<OsString>,
    pub dry_run: bool,
    pub force: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Response {
    Runs(Vec<Listed>),
    Shown(Shown),
    Cleared(Cleared),
    Undone(Undone),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub id: String,
    pub time: jiff::Timestamp,
    pub command: String,
    pub changes: Counts,
    pub undone: bool,
    /// By `--only`, or because not all of it could be put back.
    pub undone_in_part: bool,
    /// The run that it is an undo of.
    pub undoes: Option<String>,
    pub running: bool,
    /// It was killed, and what it changed was found out later.
    pub interrupted: bool,
    pub incomplete: bool,
    /// Why it is incomplete.
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Shown {
    #[serde(flatten)]
    pub run: Listed,
    pub paths: Vec<ChangedPath>,
    /// Those of them that cannot be undone.
    pub not_saved: Vec<Obstacle>,
    /// How many changes the policy keeps from the asker.
    pub hidden: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Cleared {
    pub runs: Vec<String>,
    /// These keep what they have saved.
    pub running: Vec<String>,
}

pub struct Asker<'a> {
    pub policy: &'a BoundPolicy,
    /// It runs in a sandbox, and so is held to the policy.
    pub is_confined: bool,
    /// The run that it is part of.
    pub own_run: Option<String>,
    /// Is told how many of how many steps an undo has taken.
    pub progress: &'a dyn Fn(usize, usize),
}

impl Asker<'_> {
    /// git's folder counts as writable, since git's own state is restored with the files.
    pub(crate) fn request<'a>(&self, path: &'a Path, access: Access) -> PathRequest<'a> {
        PathRequest {
            follow: false,
            ..PathRequest::new(path, access, Actor::Git)
        }
    }

    pub(crate) fn denial(&self, path: &Path, access: Access) -> Option<Denial> {
        let real = Resolved {
            path: path.to_owned(),
            presence: Presence::Present,
        };
        let request = self.is_confined.then(|| self.request(path, access))?;
        self.standing(self.policy.resolved_path(&request, &real).err()?)
    }

    pub(crate) fn standing(&self, denial: Box<Denial>) -> Option<Denial> {
        (self.policy.policy().treatment(&denial) != Treatment::Reported).then_some(*denial)
    }

    pub(crate) fn may_read(&self, path: &Path) -> bool {
        self.denial(path, Access::Read).is_none()
    }

    pub(crate) fn may_see(&self, change: &Change) -> bool {
        change.paths().all(|path| self.may_read(path))
    }

    /// A command that changed a hidden file may spell out what it wrote there.
    pub(crate) fn command_of(&self, run: &Run) -> String {
        let is_open = || {
            let changes = run.changes();
            changes.is_ok_and(|(_, all)| all.iter().all(|it| it.incidental || self.may_see(it)))
        };
        match run.header() {
            None => String::new(),
            Some(header) if !self.is_confined || header.undoes.is_some() || is_open() => {
                header.command.clone()
            }
            Some(_) => HIDDEN.into(),
        }
    }
}

pub fn answer(request: &Request, asker: &Asker) -> Result<Response, Error> {
    let policy = asker.policy;
    let store =
        Store::of(policy).map_err(|error| Error::Failed(format!("undo has no store: {error}")))?;
    let named = match request {
        Request::List => None,
        Request::Show { run, .. } => Some(run),
        Request::Clear(run) | Request::Undo(UndoRequest { run, .. }) => run.as_ref(),
    };
    record::adopt_awaited(&store, policy);
    let workspace = workspace(&store, asker, named)?;
    let catalog = |patience| {
        Catalog::read(
            &store,
            policy,
            &workspace,
            asker.own_run.as_deref(),
            named.map(String::as_str),
            patience,
        )
    };
    let locked = || match store.path().exists() {
        true => store.lock().map(Some).map_err(|error| {
            Error::Failed(format!(
                "nothing was changed, since {}",
                crate::content::unwritable(&error)
            ))
        }),
        false => Ok(None),
    };
    Ok(match request {
        Request::List => Response::Runs(
            catalog(PATIENCE_TO_LIST)?
                .runs
                .iter()
                .map(|run| listed(run, asker))
                .collect(),
        ),
        Request::Show { run, diff } => {
            Response::Shown(show(&catalog(PATIENCE_TO_USE)?, run, *diff, asker)?)
        }
        Request::Clear(_) if asker.is_confined => {
            let refusal = "history --clear is refused inside the sandbox. Ask the user to run it";
            return Err(Error::Declined(refusal.into()));
        }
        Request::Clear(run) => {
            let _lock = locked()?;
            if run.is_none() {
                record::forget_awaited(&store, &workspace);
            }
            Response::Cleared(clear(&catalog(PATIENCE_TO_LIST)?, run.as_deref())?)
        }
        Request::Undo(request) => {
            let lock = (!request.dry_run).then(locked).transpose()?;
            let undone = undo::undo(&catalog(PATIENCE_TO_USE)?, request, asker)?;
            drop(lock);
            if undone.run.is_some() {
                store.evict(policy);
            }
            Response::Undone(undone)
        }
    })
}

/// Whose runs are meant. Like git, the commands also work from a folder further down.
fn workspace(store: &Store, asker: &Asker, named: Option<&String>) -> Result<PathBuf, Error> {
    let (policy, own) = (asker.policy, asker.policy.workspace());
    let folders = store.all().map_err(Error::to("read", store.path()))?;
    if let Some(id) = named.filter(|_| !asker.is_confined) {
        let mut with_id = folders.iter().filter(|folder| folder.id == *id);
        let header = with_id.next().and_then(|folder| {
            let ended = folder.summary().ok().map(|summary| summary.header);
            ended.or_else(|| record::read_header(folder).ok()?)
        });
        if let Some(header) = header {
            return Ok(header.workspace);
        }
    }
    let home = policy.start().home.as_deref();
    for folder in own.ancestors() {
        if folder != own && home.is_some_and(|home| home.starts_with(folder)) {
            break;
        }
        if folders.iter().any(|run| run.is_of(folder)) {
            return Ok(folder.to_owned());
        }
        if folder.join(".git").exists() || policy.policy().workspace.is_some() {
            break;
        }
    }
    Ok(own.to_owned())
}

fn listed(run: &Run, asker: &Asker) -> Listed {
    let (summary, reason) = match &run.state {
        State::Ended(summary) => (Some(summary), summary.incomplete.clone()),
        State::Unreadable(why) => (None, Some(why.clone())),
        State::Interrupted(_) => (None, Some("`gofence undo` completes it".into())),
        State::Running(_) => (None, None),
    };
    let changes = summary.map(|summary| summary.counts).unwrap_or_default();
    let unsaved = (changes.not_saved > 0).then(|| "not all that it changed could be saved".into());
    let reason = reason.or(unsaved);
    Listed {
        id: run.id().into(),
        time: jiff::Timestamp::from_second(run.time().0).unwrap_or_default(),
        command: asker.command_of(run),
        changes,
        undone: run.is_wholly_undone(),
        undone_in_part: !run.is_wholly_undone()
            && (run.undone_by.is_some() || !run.undone_changes.is_empty()),
        undoes: run.undoes().map(|undoes| undoes.run.clone()),
        running: matches!(run.state, State::Running(_)),
        interrupted: summary.map_or(matches!(run.state, State::Interrupted(_)), |it| {
            it.was_killed
        }),
        incomplete: reason.is_some(),
        reason,
    }
}

fn show(catalog: &Catalog, id: &str, with_diff: bool, asker: &Asker) -> Result<Shown, Error> {
    let run = catalog.find(id)?;
    let (_, changes) = run.changes()?;
    let (shown, hidden): (Vec<_>, Vec<_>) = changes.iter().partition(|it| asker.may_see(it));
    let hidden = hidden.into_iter().filter(|change| !change.incidental);
    let report = Report::of(shown, &catalog.workspace);
    Ok(Shown {
        run: listed(run, asker),
        paths: report.changes(usize::MAX).paths,
        not_saved: report.not_saved().collect(),
        hidden: hidden
            .flat_map(|it| it.paths().last())
            .collect::<HashSet<_>>()
            .len(),
        diff: with_diff.then(|| diff::of(&report, run, catalog, asker)),
    })
}

fn clear(catalog: &Catalog, id: Option<&str>) -> Result<Cleared, Error> {
    let is_running = |run: &&Run| matches!(run.state, State::Running(_));
    let runs = match id.map(|id| catalog.find(id)).transpose()? {
        Some(run) if is_running(&run) => return Err(run.still_going()),
        Some(run) => bound_to(run, catalog),
        None => catalog.runs.iter().collect(),
    };
    let (running, ended): (Vec<_>, Vec<_>) = runs.into_iter().partition(is_running);
    for Run { folder, .. } in &ended {
        folder.remove().map_err(Error::to("remove", &folder.path))?;
    }
    let ids = |runs: Vec<&Run>| runs.iter().map(|run| run.id().to_owned()).collect();
    Ok(Cleared {
        runs: ids(ended),
        running: ids(running),
    })
}

/// A run's undos hold what it wrote. And without its undo, a run would seem never to have had one.
fn bound_to<'a>(run: &'a Run, catalog: &'a Catalog) -> Vec<&'a Run> {
    let mut undone = catalog.runs.iter();
    let first = undone.find(|it| it.undone_by.as_deref() == Some(run.id()));
    let mut bound = vec![first.unwrap_or(run)];
    for later in catalog.runs.iter().rev() {
        if later
            .undoes()
            .is_some_and(|undoes| bound.iter().any(|it| it.id() == undoes.run))
        {
            bound.push(later);
        }
    }
    bound
}
