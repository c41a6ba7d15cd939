//! Carries a program's output to gofence's own streams or into memory, up to `maxOutput`.

use std::io::{self, PipeReader, Read, Write};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::limits::Limit;
use crate::masking::{Masked, Secrets};
use crate::session::Session;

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
    /// How many of `count` bytes still fit.
    fn take(&self, count: usize) -> usize {
        let before = self.asked.fetch_add(count as u64, Ordering::Relaxed);
        self.limit.saturating_sub(before).min(count as u64) as usize
    }

    pub(crate) fn exceeded(&self) -> Option<Limit> {
        (self.asked.load(Ordering::Relaxed) > self.limit).then_some(Limit::MaxOutput(self.limit))
    }
}

type Pump = JoinHandle<io::Result<Vec<u8>>>;

pub(crate) struct Pumps {
    pub(crate) budget: Arc<Budget>,
    secrets: Arc<Secrets>,
    stdout: Option<Pump>,
    stderr: Option<Pump>,
}

impl Pumps {
    /// Connects `command`'s streams. They end when it, and whatever it started, has been dropped.
    pub(crate) fn attach(
        command: &mut Command,
        output: Output,
        session: &Session,
    ) -> io::Result<Self> {
        let limit = session.policy().limits.max_output;
        let budget = Arc::new(Budget {
            limit: limit.unwrap_or(u64::MAX),
            asked: AtomicU64::new(0),
        });
        let mut pumps = Self {
            budget,
            secrets: session.secrets.clone(),
            stdout: None,
            stderr: None,
        };
        if output == Output::Stream && limit.is_none() && !session.policy().allow_dotenv {
            return Ok(pumps);
        }
        let (reader, writer) = io::pipe()?;
        pumps.stdout = Some(pumps.start(reader, output, io::stdout())?);
        if output == Output::Stream && streams_are_one_file() {
            // One pipe keeps the order in which the program wrote to the two.
            command.stderr(writer.try_clone()?);
        } else {
            let (reader, writer) = io::pipe()?;
            pumps.stderr = Some(pumps.start(reader, output, io::stderr())?);
            command.stderr(writer);
        }
        command.stdout(writer);
        Ok(pumps)
    }

    fn start(
        &self,
        from: PipeReader,
        output: Output,
        mut stream: impl Write + Send + 'static,
    ) -> io::Result<Pump> {
        let (budget, from) = (self.budget.clone(), Masked::new(from, self.secrets.clone()));
        thread::Builder::new().spawn(move || {
            let mut captured = Vec::new();
            let to: &mut dyn Write = if output == Output::Capture {
                &mut captured
            } else {
                &mut stream
            };
            // A failed write closes the pipe, so the program learns of a closed stdout as it would
            // without gofence.
            match pump(from, to, &budget) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
                _ => Ok(captured),
            }
        })
    }

    /// Waits for the streams to end, and returns what was captured of each. The program cannot have
    /// seen a write fail that its pipe had taken already.
    pub(crate) fn finish(self) -> io::Result<(Vec<u8>, Vec<u8>)> {
        let captured = |pump: Option<Pump>| {
            pump.and_then(|pump| pump.join().ok())
                .unwrap_or(Ok(Vec::new()))
        };
        let (stdout, stderr) = (captured(self.stdout), captured(self.stderr));
        Ok((stdout?, stderr?))
    }
}

fn pump(mut from: impl Read, to: &mut dyn Write, budget: &Budget) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let count = patiently(|| from.read(&mut buffer))?;
        if count == 0 {
            return Ok(());
        }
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
            let budget = Budget {
                limit,
                asked: AtomicU64::new(0),
            };
            let mut written = Vec::new();
            pump(&b"hello"[..], &mut written, &budget).unwrap();
            assert_eq!(
                (written.as_slice(), budget.exceeded().is_some()),
                (kept.as_bytes(), exceeded)
            );
        }
    }
}
