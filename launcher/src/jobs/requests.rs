//! What `gofence jobs` asks, and the answers. Both can cross from a sandbox to the gofence around it.

use std::time::{Duration, Instant};
use std::{io, thread};

use gofence_policy_core::BoundPolicy;
use gofence_policy_core::text::visible;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::log;
use super::store::{Entry, State, Store};
use crate::confine;

/// How long a keeper may take to end its job, and then the job's run.
const PATIENCE_TO_STOP: Duration = Duration::from_secs(5);
const PATIENCE_TO_LIST: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
pub enum Request {
    Jobs,
    JobLog(String),
    /// One job, or all of the workspace's.
    StopJobs(Option<String>),
}

#[derive(Serialize, Deserialize)]
pub enum Response {
    Jobs {
        jobs: Vec<Listed>,
        /// A line for each record that cannot be read.
        unreadable: Vec<String>,
    },
    Log {
        job: Listed,
        text: String,
        /// Whether `jobs.maxLog` has cost it its start.
        truncated: bool,
    },
    /// Why the request cannot be carried out as it stands.
    Declined(String),
    Failed(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub id: String,
    pub command: String,
    pub state: State,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// That of the last process to end; 128+n after signal n. A bare binary's job has none.
    pub exit_code: Option<i32>,
    pub pids: Vec<u32>,
    /// The run that its changes belong to.
    pub run: Option<String>,
}

/// Puts a request to the gofence whose sandbox this process runs in. `None` if there is none.
pub fn ask_enclosing(request: &Request) -> io::Result<Option<Response>> {
    confine::ask_enclosing(request)
}

/// `is_confined` says that the asker runs in a sandbox, and so is held to the policy.
pub fn answer(request: &Request, fence: &BoundPolicy, is_confined: bool) -> Response {
    if is_confined && !fence.policy().jobs.enabled {
        let why =
            "this sandbox's policy has no jobs. Ask the user to set jobs.enabled, or to run this";
        return Response::Declined(why.into());
    }
    let answered = store(fence).and_then(|store| match request {
        Request::Jobs => list(&store, |_| true),
        Request::JobLog(id) => show_log(&store, id),
        Request::StopJobs(id) => stop(&store, id.as_deref()),
    });
    answered
        .unwrap_or_else(|error| Response::Failed(format!("cannot use the jobs' records: {error}")))
}

/// A user who names no policy means the jobs of the repository, wherever in it they stand.
fn store(fence: &BoundPolicy) -> io::Result<Store> {
    let (own, policy) = (Store::of(fence)?, fence.policy());
    if policy.jobs.enabled || policy.workspace.is_some() || !own.all()?.0.is_empty() {
        return Ok(own);
    }
    let mut above = fence.workspace().ancestors();
    let top = above.find(|folder| folder.join(".git").exists());
    top.map_or(Ok(own), |top| Store::of_workspace(fence, top))
}

fn members(entry: &Entry) -> Vec<u32> {
    entry.tree().map(|tree| tree.members()).unwrap_or_default()
}

/// With the exit status of a job that was killed a moment ago.
fn settled(store: &Store) -> io::Result<(Vec<Entry>, Vec<String>)> {
    let is_ending = |entry: &Entry| entry.is_kept() && members(entry).is_empty();
    let running = store.running();
    wait_while(PATIENCE_TO_LIST, || running.iter().any(is_ending));
    store.all()
}

fn wait_while(patience: Duration, goes_on: impl Fn() -> bool) {
    let started = Instant::now();
    while goes_on() && started.elapsed() < patience {
        thread::sleep(Duration::from_millis(10));
    }
}

fn list(store: &Store, is_meant: impl Fn(&Entry) -> bool) -> io::Result<Response> {
    let (entries, unreadable) = settled(store)?;
    let jobs = entries.into_iter().filter(is_meant).map(listed).collect();
    Ok(Response::Jobs { jobs, unreadable })
}

fn listed(entry: Entry) -> Listed {
    let whole_seconds = |time: Timestamp| Timestamp::from_second(time.as_second()).unwrap_or(time);
    let (pids, record) = (members(&entry), entry.record);
    Listed {
        id: entry.id,
        command: record.command,
        state: record.state,
        started: whole_seconds(record.started),
        ended: record.ended.map(whole_seconds),
        exit_code: record.exit_code,
        pids,
        run: record.run,
    }
}

fn unknown(id: &str) -> Response {
    Response::Declined(format!(
        "this workspace has no job \"{}\"; `gofence jobs` lists its jobs",
        visible(id)
    ))
}

fn show_log(store: &Store, id: &str) -> io::Result<Response> {
    let Some(entry) = settled(store)?.0.into_iter().find(|it| it.id == id) else {
        return Ok(unknown(id));
    };
    let (bytes, truncated) = log::read(&entry.folder)?;
    Ok(Response::Log {
        job: listed(entry),
        text: String::from_utf8_lossy(&bytes).into_owned(),
        truncated,
    })
}

/// The keeper stops its job, so that it can finish also where the asker is part of the job.
fn stop(store: &Store, id: Option<&str>) -> io::Result<Response> {
    let (mut entries, _) = store.all()?;
    entries.retain(|entry| match id {
        Some(id) => entry.id == id,
        None => entry.is_kept() || !members(entry).is_empty(),
    });
    if let (Some(id), []) = (id, &entries[..]) {
        return Ok(unknown(id));
    }
    let kept = entries.iter().filter(|entry| entry.is_kept());
    kept.for_each(Entry::note_stop);
    wait_while(PATIENCE_TO_STOP, || entries.iter().any(Entry::is_kept));
    // For a keeper that is frozen, or was killed together with its watchdog.
    let trees = entries.iter().filter_map(Entry::tree);
    trees.for_each(|tree| tree.kill());
    list(store, |entry| entries.iter().any(|it| it.id == entry.id))
}
