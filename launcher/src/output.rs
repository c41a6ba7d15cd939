//! Carries a program's output to gofence's own streams or into memory, up to `maxOutput`.

use std::io::{self, PipeReader, Read, Write};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::limits::{GRACE, Limit};
use crate::masking::{Masked, Secrets};
use crate::session::Session;
use crate::tap::{TURNED, Tap, Valve};

/// How much a call takes of what is printed after its end, by what may turn out to be a job.
const MOST_AFTER_THE_END: u64 = 256 << 10;

/// Where a program's standard output and error go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// To gofence's own, as they come.
    Stream,
    /// Into [`Finished`](crate::Finished).
    Capture,
}

/// The allowance that both streams draw on.
pub(crate) struct Budget {
    limit: u64,
    asked: AtomicU64,
}

impl Budget {
    pub(crate) fn of(limit: Option<u64>) -> Self {
        Self {
            limit: limit.unwrap_or(u64::MAX),
            asked: AtomicU64::new(0),
        }
    }

    /// How many of `count` bytes still fit.
    fn take(&self, count: usize) -> usize {
        let before = self.asked.fetch_add(count as u64, Ordering::Relaxed);
        self.limit.saturating_sub(before).min(count as u64) as usize
    }

    pub(crate) fn exceeded(&self) -> Option<Limit> {
        (self.asked.load(Ordering::Relaxed) > self.limit).then_some(Limit::MaxOutput(self.limit))
    }
}

/// What was captured of a stream, and the stream if it goes on for a job.
type Pumped = (Vec<u8>, Option<Box<dyn Read + Send>>);
type Pump = JoinHandle<io::Result<Pumped>>;
type Pumping = Box<dyn FnOnce() -> io::Result<Pumped> + Send>;

pub(crate) struct Drained {
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    /// The streams that go on for a job.
    pub(crate) rest: Vec<Box<dyn Read + Send>>,
}

/// How long output is still taken, once the program has ended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Until {
    /// Only what has been written so far. The rest is a job's.
    Now,
    /// A process that gofence could not stop may hold a pipe for ever.
    EndOrGrace,
    End,
}

pub(crate) struct Pumps {
    pub(crate) budget: Arc<Budget>,
    secrets: Arc<Secrets>,
    valve: Valve,
    /// Nothing is sent: each pump drops its sender when it ends.
    running: (mpsc::Sender<()>, mpsc::Receiver<()>),
    /// Each has stdout first.
    connected: Vec<Pumping>,
    started: Vec<Pump>,
}

impl Pumps {
    /// Connects `command`'s streams. They end when it, and whatever it started, has been dropped.
    pub(crate) fn attach(
        command: &mut Command,
        output: Output,
        session: &Session,
        keeps_jobs: bool,
    ) -> io::Result<Self> {
        let limit = session.policy().limits.max_output;
        let budget = Arc::new(Budget::of(limit));
        let mut pumps = Self {
            budget,
            secrets: session.secrets.clone(),
            valve: Valve::new()?,
            running: mpsc::channel(),
            connected: Vec::new(),
            started: Vec::new(),
        };
        let must_see = limit.is_some() || session.policy().allow_dotenv || keeps_jobs;
        if output == Output::Stream && !must_see {
            return Ok(pumps);
        }
        let (reader, writer) = io::pipe()?;
        pumps.connect(reader, output, io::stdout());
        if output == Output::Stream && streams_are_one_file() {
            // One pipe keeps the order in which the program wrote to the two.
            command.stderr(writer.try_clone()?);
        } else {
            let (reader, writer) = io::pipe()?;
            pumps.connect(reader, output, io::stderr());
            command.stderr(writer);
        }
        command.stdout(writer);
        Ok(pumps)
    }

    /// Call it once the command has been started, which then need not wait for these threads.
    pub(crate) fn start(&mut self) -> io::Result<()> {
        for pumping in self.connected.drain(..) {
            self.started.push(thread::Builder::new().spawn(pumping)?);
        }
        Ok(())
    }

    fn connect(
        &mut self,
        from: PipeReader,
        output: Output,
        mut stream: impl Write + Send + 'static,
    ) {
        let (from, running) = (Tap::new(from, &self.valve), self.running.0.clone());
        let (budget, mut from) = (self.budget.clone(), Masked::new(from, self.secrets.clone()));
        self.connected.push(Box::new(move || {
            let (_running, mut captured) = (running, Vec::new());
            let to: &mut dyn Write = if output == Output::Capture {
                &mut captured
            } else {
                &mut stream
            };
            // A failed write closes the pipe, so the program learns of a closed stdout as it would
            // without gofence.
            match pump(&mut from, to, &budget) {
                Ok(true) => Ok((captured, Some(Box::new(from) as _))),
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
                _ => Ok((captured, None)),
            }
        }));
    }

    /// For when the program has ended. A job's chatter must not bring the call to its limit.
    pub(crate) fn throttle(&self) {
        let used = self.budget.asked.load(Ordering::Relaxed);
        let left = self.budget.limit.saturating_sub(used);
        self.valve.allow((left / 2).min(MOST_AFTER_THE_END));
    }

    /// The program cannot have seen a write fail that its pipe had taken already.
    pub(crate) fn finish(self, until: Until) -> io::Result<Drained> {
        let (running, ended) = self.running;
        drop(running);
        if until != Until::Now {
            self.valve.allow(u64::MAX);
            _ = ended.recv_timeout(if until == Until::End {
                Duration::MAX
            } else {
                GRACE
            });
        }
        drop(self.valve);
        let captured = |pump: Option<Pump>| {
            pump.and_then(|pump| pump.join().ok())
                .unwrap_or(Ok((Vec::new(), None)))
        };
        let mut pumps = self.started.into_iter();
        let (stdout, stderr) = (captured(pumps.next()), captured(pumps.next()));
        let (stdout, stderr) = (stdout?, stderr?);
        Ok(Drained {
            stdout: stdout.0,
            stderr: stderr.0,
            rest: stdout.1.into_iter().chain(stderr.1).collect(),
        })
    }
}

/// Says whether `from` goes on for a job.
pub(crate) fn pump(mut from: impl Read, to: &mut dyn Write, budget: &Budget) -> io::Result<bool> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let count = match patiently(|| from.read(&mut buffer)) {
            Ok(0) => return Ok(false),
            Err(error) if error.kind() == TURNED => return Ok(true),
            count => count?,
        };
        let mut rest = &buffer[..budget.take(count)];
        while !rest.is_empty() {
            rest = &rest[patiently(|| to.write(rest))?..];
        }
        patiently(|| to.flush())?;
    }
}

/// Node and others hand their children streams that do not block.
fn patiently<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                thread::sleep(Duration::from_millis(1))
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

#[cfg(unix)]
fn streams_are_one_file() -> bool {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::fs::MetadataExt;
    let identity = |stream: BorrowedFd| {
        let file = std::fs::File::from(stream.try_clone_to_owned().ok()?);
        file.metadata().ok().map(|found| (found.dev(), found.ino()))
    };
    identity(io::stdout().as_fd())
        .is_some_and(|stdout| Some(stdout) == identity(io::stderr().as_fd()))
}

#[cfg(not(unix))]
fn streams_are_one_file() -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_cut_at_the_limit_and_only_beyond_it() {
        for (limit, kept, exceeded) in [(0, "", true), (4, "hell", true), (5, "hello", false)] {
            let budget = Budget::of(Some(limit));
            let mut written = Vec::new();
            pump(&b"hello"[..], &mut written, &budget).unwrap();
            assert_eq!(
                (written.as_slice(), budget.exceeded().is_some()),
                (kept.as_bytes(), exceeded)
            );
        }
    }
}
