//! The reading end of a program's output, which can be turned from the call to a job's log, or off.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

/// What a [`Tap`] fails with, once, where the call's share of the output ends.
pub(crate) const TURNED: io::ErrorKind = io::ErrorKind::TimedOut;

/// Works all of a call's taps.
pub(crate) struct Valve {
    shared: Arc<Shared>,
    /// Never written: closing it turns the taps.
    _open: PipeWriter,
}

#[cfg_attr(
    not(unix),
    expect(dead_code, reason = "a Job Object leaves no process to hold a pipe")
)]
struct Shared {
    turned: PipeReader,
    /// How much more may be read before the taps are turned.
    allowance: AtomicI64,
}

impl Valve {
    pub(crate) fn new() -> io::Result<Self> {
        let (turned, open) = io::pipe()?;
        let allowance = AtomicI64::new(i64::MAX);
        Ok(Self {
            shared: Arc::new(Shared { turned, allowance }),
            _open: open,
        })
    }

    /// Output beyond this many more bytes waits in its pipe.
    pub(crate) fn allow(&self, bytes: u64) {
        let bytes = bytes.try_into().unwrap_or(i64::MAX);
        self.shared.allowance.store(bytes, Ordering::Relaxed);
    }
}

pub(crate) struct Tap {
    pipe: PipeReader,
    /// `None` once it has been turned.
    valve: Option<Arc<Shared>>,
    /// What was in the pipe when the valve was closed, and is still the call's.
    owed: Option<usize>,
}

impl Tap {
    pub(crate) fn new(pipe: PipeReader, valve: &Valve) -> Self {
        Self {
            pipe,
            valve: Some(valve.shared.clone()),
            owed: None,
        }
    }

    /// Waits for output. If the valve is closed first, it gives what the pipe holds by then.
    #[cfg(unix)]
    fn wait(&self, valve: &Shared) -> io::Result<Option<usize>> {
        use rustix::event::{PollFd, PollFlags, poll};
        loop {
            let is_held = valve.allowance.load(Ordering::Relaxed) <= 0;
            let mut both = [&valve.turned, &self.pipe].map(|it| PollFd::new(it, PollFlags::IN));
            let patience = std::time::Duration::from_millis(5).try_into().ok();
            match is_held {
                true => poll(&mut both[..1], patience.as_ref())?,
                false => poll(&mut both, None)?,
            };
            if !both[0].revents().is_empty() {
                return Ok(Some(rustix::io::ioctl_fionread(&self.pipe)? as usize));
            } else if !is_held {
                return Ok(None);
            }
        }
    }

    /// A slow reader of gofence's own output can make the valve close before the end is seen.
    #[cfg(unix)]
    fn has_ended(&self) -> bool {
        use std::os::fd::AsFd;
        let events = crate::unix::poll(self.pipe.as_fd(), std::time::Duration::ZERO);
        events.contains(rustix::event::PollFlags::HUP)
            && rustix::io::ioctl_fionread(&self.pipe) == Ok(0)
    }

    #[cfg(not(unix))]
    fn has_ended(&self) -> bool {
        false
    }

    #[cfg(not(unix))]
    fn wait(&self, _: &Shared) -> io::Result<Option<usize>> {
        Ok(None)
    }
}

impl Read for Tap {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(valve) = &self.valve else {
            return self.pipe.read(buffer);
        };
        if self.owed.is_none() {
            self.owed = self.wait(valve)?;
        }
        if self.owed == Some(0) {
            self.valve = None;
            return if self.has_ended() {
                Ok(0)
            } else {
                Err(TURNED.into())
            };
        }
        let most = buffer.len().min(self.owed.unwrap_or(usize::MAX));
        let count = self.pipe.read(&mut buffer[..most])?;
        valve.allowance.fetch_sub(count as i64, Ordering::Relaxed);
        self.owed = self.owed.map(|owed| owed - count);
        Ok(count)
    }
}
