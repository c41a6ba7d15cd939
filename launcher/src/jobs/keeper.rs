//! Keeps one job from the end of its call to its own: its limits, its log and its record.

use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::log::Log;
use super::store::{Entry, State, Store};
use super::{leave_caller, leftovers};
use crate::masking::Masked;
use crate::session::Session;
use crate::signals::{self, Signal};
use crate::tree::{Forest, Tree};
use crate::{limits, lock};

const LOOK_EVERY: Duration = Duration::from_millis(100);

/// A job, as its call tells of it.
#[derive(Clone, Debug)]
pub struct Started {
    pub id: String,
    /// How to see its log and stop it. It has not been printed.
    pub line: String,
}

pub(crate) struct Job {
    session: Arc<Session>,
    forest: Arc<Forest>,
    entry: Entry,
    log: Arc<Mutex<Log>>,
    started: Option<Started>,
    _lock: File,
}

impl Job {
    /// Makes a job of what is left in `forest`. If that fails, it is stopped and the call says so.
    pub(crate) fn start(session: &Arc<Session>, forest: &Arc<Forest>) -> Option<Self> {
        let job = Self::record(session, forest).inspect_err(|error| {
            session.notice(&format!(
                "stopped the processes that were left running in the background, \
                since gofence's state folder cannot hold a job: {error}"
            ));
            limits::stop(&forest.whole(), Signal::TERMINATE);
        });
        job.ok()
    }

    fn record(session: &Arc<Session>, forest: &Arc<Forest>) -> io::Result<Self> {
        let (store, tree) = (Store::of(session.fence())?, forest.whole());
        let (entry, lock) = store.add(&session.name(), &tree)?;
        let log = Log::create(&entry.folder, session.policy().jobs.max_log)
            .inspect_err(|_| entry.remove())?;
        let id = &entry.id;
        session.hand_run_to_job(id);
        let started = (!leftovers::are_upkeep(&tree.command_lines())).then(|| Started {
            id: id.clone(),
            line: format!(
                "job {id} is running in the background. \
                Its output: gofence jobs log {id}. To stop it: gofence jobs stop {id}"
            ),
        });
        let mut job = Self {
            session: session.clone(),
            forest: forest.clone(),
            entry,
            log: Arc::new(Mutex::new(log)),
            started,
            _lock: lock,
        };
        job.note_run();
        Ok(job)
    }

    pub(crate) fn session(&self) -> &Arc<Session> {
        &self.session
    }

    /// `None` for a tool's own upkeep, which nobody need hear of.
    pub(crate) fn started(&self) -> Option<&Started> {
        self.started.as_ref()
    }

    /// Leaves the caller, calls `release`, and returns when the job has ended. `output` is what is
    /// still to come of the call's streams.
    pub(crate) fn keep(mut self, output: Vec<Box<dyn Read + Send>>, release: impl FnOnce()) {
        let (own, stderr) = io::pipe().ok().unzip();
        leave_caller(stderr);
        let secrets = &self.session.secrets;
        let own = own.map(|own| Box::new(Masked::new(own, secrets.clone())) as _);
        let copies = output.into_iter().chain(own).map(|from| self.copy(from));
        let copies: Vec<_> = copies.flatten().collect();
        signals::catch();
        release();

        let mut exit_code = None;
        let state = self.watch(&mut exit_code);
        self.forest.survivors(&mut exit_code);
        self.session.summarise();
        self.note_run();
        if let Some(recorded) = self.session.finish_run() {
            for line in recorded.warnings.iter().chain(&recorded.undo_line) {
                self.session.notice(line);
            }
        }
        leave_caller(None);
        // A process outside the job may have been handed one of the pipes.
        let ended = Instant::now();
        while !copies.iter().all(|it| it.is_finished()) && ended.elapsed() < 10 * LOOK_EVERY {
            thread::sleep(Duration::from_millis(1));
        }
        let record = &mut self.entry.record;
        (record.state, record.exit_code) = (state, exit_code);
        record.ended = Some(Timestamp::now());
        match self.started {
            Some(_) => _ = self.entry.save(),
            None => self.entry.remove(),
        }
    }

    fn copy(&self, mut from: Box<dyn Read + Send>) -> io::Result<thread::JoinHandle<()>> {
        let log = self.log.clone();
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            loop {
                match from.read(&mut buffer) {
                    // A full disk costs output, and must not block the job.
                    Ok(count @ 1..) => _ = lock(&log).append(&buffer[..count]),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => return,
                }
            }
        })
    }

    /// Returns when no process is left.
    fn watch(&mut self, exit_code: &mut Option<i32>) -> State {
        let (started, tree) = (Instant::now(), self.forest.whole());
        loop {
            let members = self.forest.survivors(exit_code);
            if members.is_empty() {
                return match self.entry.was_stopped() {
                    true => State::Stopped,
                    false => State::Exited,
                };
            }
            if let Some(state) = self.end_if_due(&tree, &members, started.elapsed()) {
                return state;
            }
            self.note_run();
            thread::sleep(LOOK_EVERY);
        }
    }

    fn end_if_due(&self, tree: &Tree, members: &[u32], age: Duration) -> Option<State> {
        let (session, policy) = (&self.session, self.session.policy());
        if let Some(limit) = limits::overloaded(policy, members) {
            session.notice(&format!("stopped the job: {limit}"));
            limits::stop_at(limit, tree);
            return Some(State::Limit);
        }
        let state = match policy.jobs.lifetime {
            // Whoever asked may have been killed before it was through.
            _ if signals::take().is_some() || self.entry.was_stopped() => State::Stopped,
            Some(lifetime) if age >= lifetime => {
                let lifetime = jiff::SignedDuration::try_from(lifetime).unwrap_or_default();
                session.notice(&format!(
                    "stopped the job: jobs.lifetime ({lifetime:#}) is over. Start it again if it is still needed."
                ));
                State::Expired
            }
            _ => return None,
        };
        limits::stop(tree, Signal::TERMINATE);
        Some(state)
    }

    /// A run gets its id with its first change, which may be the job's.
    fn note_run(&mut self) {
        let run = self.session.run_id();
        if run.is_some() && run != self.entry.record.run {
            self.entry.record.run = run;
            _ = self.entry.save();
        }
    }
}
