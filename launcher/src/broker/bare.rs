//! The broker as a process of its own, started by a sandboxed binary that runs without gofence.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use gofence_journal::Recorded;
use gofence_judge::Fence;
use gofence_policy_core::{CompiledError, Policy, Start};

use super::fields::Fields;
use super::program::{Fate, Program};
use super::relay::Relay;
use super::requests::{Bare, Running, Server};
use crate::channel::{Channel, malformed};
use crate::confine::{KERNEL, confines};
use crate::jobs::{self, Job};
use crate::session::Session;
use crate::signals::{self, Signal};
use crate::tree::Forest;
use crate::{Error, limits, lock, scratch};

/// Raise it whenever a request or a reply changes shape. `hello` must keep its first two fields.
const PROTOCOL: &str = "1";

/// Serves the program on the other end of standard input, until it and its commands have ended.
/// `equip` has the last word on the fence that the program describes.
pub fn serve_bare(equip: fn(Fence) -> Fence) -> Result<(), Error> {
    let talking = || Error::to("serve as a broker, which only a sandboxed program starts");
    let channel = Channel::from_stdio().map_err(talking())?;
    let Some((hello, _)) = channel.receive().map_err(talking())? else {
        return Ok(());
    };
    let (fence, program, forest) = match greet(Fields::of(hello)) {
        Ok(greeted) => greeted,
        Err(error) => {
            let reply = channel.send(&[b"error", error.to_string().as_bytes()], &[]);
            return reply.map_err(talking());
        }
    };
    let session = Arc::new(Session::new(equip(fence)).named(program.command_line()));
    channel.send(&[b"ready"], &[]).map_err(talking())?;
    let (forest, running) = (Arc::new(forest), Arc::default());
    let bare = Bare {
        program: program.pid,
        running: Arc::clone(&running),
    };
    let mut server = Server::new(session.clone(), forest.clone(), Some(bare));
    let monitor = Monitor {
        session: &session,
        forest: &forest,
        running: &running,
        served: AtomicBool::new(false),
    };
    let has_leftovers = thread::scope(|scope| {
        let watching = scope.spawn(|| monitor.watch(&program, &channel));
        server.serve(&channel);
        monitor.mark_served(watching.thread());
        watching.join().unwrap_or(false)
    });
    server.log_remaining();
    server.relay.pause();
    if has_leftovers && let Some(job) = Job::start(&session, &forest) {
        announce(&session, session.run_so_far());
        job.started().inspect(|job| session.notice(&job.line));
        job.keep(server.relay.take_for_job(), || {});
    }
    server.relay.resume();
    announce(&session, session.finish_run());
    scratch::tidy(session.fence(), program.pid);
    server.relay.finish();
    Ok(())
}

/// The program waits for this, so that nobody sees it exit before its output and the undo line.
pub(super) fn before_exit(session: &Session, relay: &mut Relay) {
    relay.pause();
    if jobs::are_kept(session.policy()) {
        jobs::leave_session();
    } else {
        relay.resume();
    }
    if session.policy().undo.announce {
        announce(session, session.run_so_far());
    }
}

/// A line that has been said is not said again.
fn announce(session: &Session, recorded: Option<Recorded>) {
    let Some(recorded) = recorded else {
        return;
    };
    let undo_line = (recorded.undo_line).filter(|_| session.policy().undo.announce);
    for line in recorded.warnings.iter().chain(&undo_line) {
        session.notice(line);
    }
}

fn greet(mut hello: Fields) -> io::Result<(Fence, Program, Forest)> {
    if hello.text()? != "hello" {
        return Err(malformed());
    }
    if hello.text()? != PROTOCOL {
        return Err(io::Error::other(CompiledError::Incompatible));
    }
    let policy = Policy::from_compiled(&hello.bytes()?).map_err(io::Error::other)?;
    let program = Program::watch(hello.number()?);
    let start = Start {
        folder: hello.path()?,
        home: Some(hello.path()?).filter(|home| home.is_absolute()),
        temp: hello.path()?,
        search_path: hello.path()?.into(),
        scratch: hello.path()?,
        links: Some(hello.list()?.into_iter().map(Into::into).collect()),
    };
    if !start.folder.is_absolute() {
        return Err(io::Error::other(
            "the folder that the program started in is gone",
        ));
    }
    _ = env::set_current_dir(&start.folder);
    // Ctrl-C reaches the broker too, which must outlive the program to clean up after it.
    signals::catch();
    leave_parent()?;
    let fence = Fence::new(policy, start);
    fence.prepare();
    Ok((fence, program, Forest::new()?))
}

/// A program that waits for all its children must not find the broker among them.
#[cfg(unix)]
fn leave_parent() -> io::Result<()> {
    // SAFETY: this process has only one thread so far.
    unsafe {
        if crate::unix::retry(|| libc::fork())? != 0 {
            libc::_exit(0);
        }
    }
    Ok(())
}

#[cfg(not(unix))]
fn leave_parent() -> io::Result<()> {
    Ok(())
}

/// Holds each of the program's commands to the limits.
struct Monitor<'a> {
    session: &'a Arc<Session>,
    forest: &'a Forest,
    running: &'a Mutex<Vec<Running>>,
    /// Whether every request that the program sent has been answered.
    served: AtomicBool,
}

impl Monitor<'_> {
    /// Returns once the program and all its commands have ended, or with `true` once those that it
    /// has left are to become a job.
    fn watch(&self, program: &Program, channel: &Channel) -> bool {
        let policy = self.session.policy();
        let is_governed = jobs::ends_leftovers(policy);
        let (mut pause, mut was_interrupted, mut is_alone) = (Duration::ZERO, false, false);
        loop {
            thread::park_timeout(pause);
            let (looking, is_served) = (Instant::now(), self.served.load(Ordering::Acquire));
            was_interrupted |= signals::take().is_some();
            let is_idle = self.enforce_limits();
            if is_served && (is_idle || !is_governed) {
                self.session.summarise();
                return false;
            }
            let fate = if channel.is_hung_up() {
                program.fate()
            } else {
                Fate::Running
            };
            if fate != Fate::Running {
                self.session.approvals.close();
                let is_blind = confines(policy) && KERNEL.needs_memory_proxy();
                let is_cut_short = fate == Fate::Killed || was_interrupted;
                if is_cut_short || is_blind && !policy.jobs.enabled {
                    limits::stop(&self.forest.whole(), Signal::TERMINATE);
                } else if policy.jobs.enabled {
                    if is_served {
                        self.session.summarise();
                        return self.leaves_job(is_blind);
                    }
                } else if is_served && !std::mem::replace(&mut is_alone, true) {
                    // As under plain Go, commands may outlive a program that ends by itself.
                    self.session.summarise();
                    if policy.undo.announce {
                        announce(self.session, self.session.run_so_far());
                    }
                    release_stderr();
                }
            }
            pause = limits::pause_after(looking.elapsed());
        }
    }

    fn leaves_job(&self, is_blind: bool) -> bool {
        let tree = self.forest.whole();
        if is_blind || !jobs::are_kept(self.session.policy()) {
            jobs::stop_leftovers(self.session, &tree);
            return false;
        }
        jobs::leave_session();
        let has_leftovers = jobs::outlast_the_call(self.forest);
        let interruption = signals::take();
        interruption.inspect(|&signal| limits::stop(&tree, signal));
        has_leftovers && interruption.is_none()
    }

    fn mark_served(&self, watcher: &thread::Thread) {
        self.served.store(true, Ordering::Release);
        watcher.unpark();
    }

    /// Stops the commands that have passed a limit, and says whether none is left.
    fn enforce_limits(&self) -> bool {
        let mut running = lock(self.running);
        if running.is_empty() && !self.served.load(Ordering::Acquire) {
            return true;
        }
        let all = self.forest.whole().members();
        running.retain(|Running { watch, name, .. }| {
            let mut members = all.clone();
            members.retain(|&pid| watch.tree.contains(pid));
            let limit = match watch.exceeded(self.session, &members) {
                _ if members.is_empty() => return false,
                Some(limit) => limit,
                None => return true,
            };
            self.session.notice(&format!("stopped {name}: {limit}"));
            let tree = watch.tree.clone();
            let stop = move || limits::stop_at(limit, &tree);
            if thread::Builder::new().spawn(stop).is_err() {
                watch.tree.kill();
            }
            false
        });
        all.is_empty()
    }
}

/// Whoever reads the program's stderr waits until every holder has closed it.
fn release_stderr() {
    #[cfg(unix)]
    if let Ok(null) = std::fs::OpenOptions::new().write(true).open("/dev/null") {
        _ = rustix::stdio::dup2_stderr(null);
    }
}
