//! A process that does nothing until gofence dies, and then kills what gofence had started.

use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};

use rustix::process::{Pid, WaitOptions, setpgid, waitpid};

use super::tag::Tags;
use crate::unix::{kill, retry};

/// Sweeps repeat because a process may fork while one passes. Zombies keep their tag, so "until
/// none is left" might never end.
const SWEEPS: usize = 100;

pub(super) struct Watchdog {
    pid: i32,
    /// Never written: the kernel closes it when gofence dies, however that happens.
    _lifeline: PipeWriter,
}

impl Watchdog {
    pub(super) fn start(tags: &Tags) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        // SAFETY: the child makes only async-signal-safe calls, and never returns.
        match retry(|| unsafe { libc::fork() })? {
            // SAFETY: this is the fresh fork.
            0 => unsafe { watch(reader.as_raw_fd(), tags) },
            pid => {
                // Out of our group, so that whoever kills the group leaves the watchdog to finish.
                _ = setpgid(Pid::from_raw(pid), Pid::from_raw(pid));
                Ok(Self {
                    pid,
                    _lifeline: writer,
                })
            }
        }
    }

    pub(super) fn pid(&self) -> u32 {
        self.pid as u32
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        kill(self.pid, libc::SIGKILL);
        _ = rustix::io::retry_on_intr(|| waitpid(Pid::from_raw(self.pid), WaitOptions::empty()));
    }
}

unsafe fn watch(lifeline: RawFd, tags: &Tags) -> ! {
    // SAFETY: this is a fresh fork, so no other code will use the descriptors that are closed.
    unsafe {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
            libc::signal(signal, libc::SIG_IGN);
        }
        libc::prctl(libc::PR_SET_NAME, c"fence-watchdog".as_ptr());
        libc::dup2(lifeline, 0);
        if libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0) != 0 {
            for descriptor in 1..4096 {
                libc::close(descriptor);
            }
        }
        let mut byte = 0u8;
        let _ = retry(|| libc::read(0, (&raw mut byte).cast(), 1));
        for _ in 0..SWEEPS {
            let mut found = false;
            tags.for_each(|pid| found |= kill(pid, libc::SIGKILL));
            if !found {
                break;
            }
            libc::poll(std::ptr::null_mut(), 0, 5);
        }
        libc::_exit(0)
    }
}
