//! Asks from a process group that is not the terminal's foreground, as when a harness gives each
//! program a group of its own.

use std::fs::File;
use std::io::{self, PipeReader};
use std::iter::successors;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Signal, set_parent_process_death_signal};
use rustix::termios::{LocalModes, tcgetattr};

use super::device::show;
use crate::procfs;
use crate::unix::group_of;

/// A shell reports a job that the terminal has stopped, and `fg` then brings up the question.
pub(super) fn is_shells_job(group: i32) -> bool {
    parent_of(group).is_some_and(controls_jobs)
}

/// A shell with job control ignores these signals, and restores them for its jobs.
fn controls_jobs(pid: i32) -> bool {
    let ignores_stops = |pid: u32| {
        let status = procfs::read(pid, "status");
        let mask = status.lines().find_map(|it| it.strip_prefix("SigIgn:"));
        let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
        let stops = 1 << (libc::SIGTSTP - 1) | 1 << (libc::SIGTTOU - 1);
        mask.is_some_and(|mask| mask & stops == stops)
    };
    ignores_stops(pid as u32) && !ignores_stops(std::process::id())
}

fn parent_of(pid: i32) -> Option<i32> {
    procfs::number(pid as u32, "status", "PPid:").filter(|parent| *parent > 0)
}

/// Reads one line as a member of the foreground group. Taking the terminal over instead would
/// leave it with a dead group whenever the harness kills the program at its timeout.
pub(super) struct Deputy {
    process: Child,
    pub keys: PipeReader,
}

impl Deputy {
    /// Fails with `ResourceBusy` unless the foreground is the harness that waits for the group `own`.
    pub(super) fn start(
        terminal: File,
        foreground: i32,
        own: i32,
        prompt: &str,
    ) -> io::Result<Self> {
        let is_harness = successors(parent_of(own), |pid| parent_of(*pid))
            .take_while(|pid| !controls_jobs(*pid))
            .any(|pid| group_of(pid) == foreground);
        // A program that has turned line editing off reads the keys itself.
        let takes_lines = tcgetattr(&terminal)?
            .local_modes
            .contains(LocalModes::ICANON);
        if foreground <= 0 || !is_harness || !takes_lines {
            return Err(io::ErrorKind::ResourceBusy.into());
        }
        let (keys, typed) = io::pipe()?;
        rustix::io::ioctl_fionbio(&keys, true)?;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", r#"read -r line && printf '%s\n' "$line""#])
            .env_clear()
            .process_group(foreground)
            .stdin(terminal.try_clone()?)
            .stdout(typed)
            .stderr(Stdio::null());
        let prompt = prompt.to_owned();
        // SAFETY: only system calls. The signal is tied to this thread, which waits for the answer.
        unsafe {
            command.pre_exec(move || {
                set_parent_process_death_signal(Some(Signal::KILL))?;
                show(&terminal, &prompt)
            });
        }
        let process = command.spawn()?;
        Ok(Self { process, keys })
    }
}

impl Drop for Deputy {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
