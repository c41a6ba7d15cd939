//! One workspace's runs, newest first, and which of them are undone.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use gofence_policy_core::BoundPolicy;

use crate::Error;
use crate::change::{Change, Side};
use crate::content::Content;
use crate::format::Unreadable;
use crate::record::{self, Interrupted};
use crate::report::text;
use crate::run::{Header, Job, Summary, Undoes};
use crate::stamp::Time;
use crate::store::{RunFolder, Store};

pub(crate) enum State {
    Ended(Summary),
    Running(Header),
    /// An undo that was killed. The next one of the same run completes it.
    Interrupted(Header),
    Unreadable(String),
}

pub(crate) struct Run {
    pub folder: RunFolder,
    pub state: State,
    /// The background job that keeps it running.
    pub job: Option<Job>,
    pub undone_by: Option<String>,
    /// The changes that undos of a part have put back.
    pub undone_changes: HashSet<u32>,
    /// Those that its undo could not put back, and nor has any since.
    pub failed_changes: Vec<u32>,
}

pub(crate) struct Catalog {
    pub workspace: PathBuf,
    pub runs: Vec<Run>,
    saved: OnceCell<SavedFiles>,
}

/// The changes that saved a file, each with its run's position, by the path and time that the file had.
type SavedFiles = HashMap<(PathBuf, Time), Vec<(usize, Change)>>;

impl Run {
    /// `None` if it is only just starting, or gone.
    fn read(folder: RunFolder) -> Option<Self> {
        let state = match state_of(&folder) {
            Err(_) if !folder.path.exists() => return None,
            Err(error) => State::Unreadable(error.to_string()),
            Ok(state) => state?,
        };
        let is_running = matches!(state, State::Running(_));
        Some(Self {
            job: is_running.then(|| folder.job()).flatten(),
            folder,
            state,
            undone_by: None,
            undone_changes: HashSet::new(),
            failed_changes: Vec::new(),
        })
    }

    pub fn id(&self) -> &str {
        &self.folder.id
    }

    pub fn header(&self) -> Option<&Header> {
        match &self.state {
            State::Ended(summary) => Some(&summary.header),
            State::Running(header) | State::Interrupted(header) => Some(header),
            State::Unreadable(_) => None,
        }
    }

    pub fn undoes(&self) -> Option<&Undoes> {
        self.header()?.undoes.as_ref()
    }

    pub fn is_wholly_undone(&self) -> bool {
        self.undone_by.is_some() && self.failed_changes.is_empty()
    }

    pub fn time(&self) -> Time {
        match (&self.state, self.header()) {
            (State::Ended(summary), _) => summary.last_change,
            // What a job changes must not bring its run in front of later ones.
            (_, Some(header)) => self.job.as_ref().map_or(header.started, |job| job.since),
            (_, None) => self.folder.time(),
        }
    }

    pub fn still_going(&self) -> Error {
        let id = self.id();
        Error::Declined(match &self.job {
            Some(Job { id: job, .. }) => format!(
                "run {id} is still going, as job {job}. Stop that first with `gofence jobs stop {job}`, or name another run"
            ),
            None => format!("run {id} is still going. Wait for it or stop it, or name another run"),
        })
    }

    /// Fails unless it has ended, and can be read.
    pub fn changes(&self) -> Result<(&Summary, Vec<Change>), Error> {
        let id = self.id();
        let unusable = |why: &dyn std::fmt::Display| {
            Error::Failed(format!(
                "run {id} cannot be used, since {why}. Nothing was changed. What it saved is in {}; \
                `gofence history --clear {id}` forgets it. Other runs can be undone by their ids",
                text(&self.folder.path)
            ))
        };
        match &self.state {
            State::Ended(summary) => {
                Ok((summary, self.folder.changes().map_err(|it| unusable(&it))?))
            }
            State::Unreadable(why) => Err(unusable(why)),
            State::Running(_) => Err(self.still_going()),
            State::Interrupted(_) => Err(Error::Declined(format!(
                "run {id} is an undo that was interrupted; `gofence undo` completes it"
            ))),
        }
    }
}

fn state_of(folder: &RunFolder) -> Result<Option<State>, Unreadable> {
    if folder.has_ended() {
        return folder.summary().map(State::Ended).map(Some);
    }
    let Some(header) = record::read_header(folder)? else {
        return Ok(folder.summary().ok().map(|it| State::Running(it.header)));
    };
    let Some(lock) = folder.claim().filter(|_| !folder.has_changes()) else {
        return Ok(Some(State::Running(header)));
    };
    // Recovery has passed it over, and this tells why.
    Interrupted::read(folder, lock)?;
    Ok(Some(match header.undoes {
        Some(_) => State::Interrupted(header),
        None => {
            State::Unreadable("it was killed, and undo's store is full or cannot be written".into())
        }
    }))
}

impl Catalog {
    /// Waits up to `patience` for the `named` run to end, or else the newest but `own`: a bare
    /// binary's ends a moment after the binary does.
    pub fn read(
        store: &Store,
        policy: &BoundPolicy,
        workspace: &Path,
        own: Option<&str>,
        named: Option<&str>,
        patience: Duration,
    ) -> Result<Self, Error> {
        let deadline = Instant::now() + patience;
        loop {
            record::recover(store, policy);
            let mut folders = store.all().map_err(Error::to("read", store.path()))?;
            folders.retain(|folder| folder.is_of(workspace) && Some(folder.id.as_str()) != own);
            let runs: Vec<_> = folders.iter().cloned().filter_map(Run::read).collect();
            let has_moved = folders
                .iter()
                .any(|it| !it.has_ended() && !it.path.exists());
            let catalog = Self::of(workspace, runs);
            let is_ending = catalog
                .runs
                .iter()
                .find(|run| named.is_none_or(|id| id == run.id()))
                .is_some_and(|it| matches!(it.state, State::Running(_)) && it.job.is_none());
            if !has_moved && (!is_ending || Instant::now() > deadline) {
                return Ok(catalog);
            }
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn of(workspace: &Path, mut runs: Vec<Run>) -> Self {
        runs.retain(|run| {
            run.header()
                .is_none_or(|header| header.workspace == workspace)
        });
        runs.sort_by_cached_key(|run| Reverse(run.time()));
        let positions: HashMap<_, _> = (runs.iter().zip(0..))
            .map(|(run, at)| (run.id().to_owned(), at))
            .collect();
        // An undo is newer than its run, so its own state is known by the time it is reached.
        for at in 0..runs.len() {
            let undo = &runs[at];
            let holds = undo.undone_by.is_none()
                && matches!(&undo.state, State::Ended(it) if !it.was_killed);
            let (id, undoes) = (
                undo.id().to_owned(),
                undo.undoes().filter(|_| holds).cloned(),
            );
            let Some((target, undoes)) = undoes.and_then(|it| Some((*positions.get(&it.run)?, it)))
            else {
                continue;
            };
            let target: &mut Run = &mut runs[target];
            match undoes.only {
                Some(numbers) => {
                    let failed: HashSet<_> = undoes.failed.into_iter().collect();
                    let done = numbers.into_iter().filter(|it| !failed.contains(it));
                    target.undone_changes.extend(done);
                }
                None if target.undone_by.is_some() => {}
                None => {
                    let failed = undoes.failed.into_iter();
                    target.failed_changes = failed
                        .filter(|it| !target.undone_changes.contains(it))
                        .collect();
                    target.undone_by = Some(id);
                }
            }
        }
        Self {
            workspace: workspace.to_owned(),
            runs,
            saved: OnceCell::new(),
        }
    }

    pub fn find(&self, id: &str) -> Result<&Run, Error> {
        let unknown = || {
            Error::Declined(format!(
                "there is no run {id:?}; `gofence history` lists the runs"
            ))
        };
        self.runs
            .iter()
            .find(|run| run.id() == id)
            .ok_or_else(unknown)
    }

    /// A saved file that holds what `side` describes, from any run. An undo moves files out of the
    /// store, and what a run left is saved by the next run that changes it.
    pub fn saved_version(&self, side: &Side) -> Option<PathBuf> {
        let saved = self.saved.get_or_init(|| {
            let mut saved = HashMap::<_, Vec<_>>::new();
            for (at, run) in self.runs.iter().enumerate() {
                for change in run
                    .changes()
                    .map(|(_, changes)| changes)
                    .unwrap_or_default()
                {
                    if let (Content::Saved(_), Some(Side { path, stamp })) =
                        (&change.content, &change.before)
                    {
                        saved
                            .entry((path.clone(), stamp.modified))
                            .or_default()
                            .push((at, change));
                    }
                }
            }
            saved
        });
        let mut candidates = saved.get(&(side.path.clone(), side.stamp.modified))?.iter();
        candidates.find_map(|(at, change)| {
            let file = change.saved_file(&self.runs[*at].folder.path)?;
            let found = crate::stamp::Stamp::of(&file).ok()?;
            side.stamp.has_content_of(&file, &found).then_some(file)
        })
    }
}
