//! Splits gofence in two. The front, which the caller waits for, only passes on signals and the exit
//! code. The keeper does the work, and can stay for a job when the front has gone.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::time::Duration;

use gofence_policy_core::Policy;
use rustix::process::{
    Pid, Signal, WaitOptions, getpgrp, getpid, getppid, getsid, set_parent_process_death_signal,
    setsid, waitpid,
};

use crate::unix::{kill, retry};
use crate::{procfs, signals};

/// The keeper's hold on its front.
pub(crate) struct Front(PipeWriter);

impl Front {
    /// Returns only in the keeper. No other thread may be running.
    pub(crate) fn fork(policy: &Policy) -> io::Result<Self> {
        let (stays, front) = (needs_terminal(policy), getpid());
        let (reader, writer) = io::pipe()?;
        hide_arguments();
        // SAFETY: this process has only one thread.
        let keeper = retry(|| unsafe { libc::fork() })?;
        if keeper != 0 {
            drop(writer);
            stand_in_for(keeper, reader, stays);
        }
        // Until the call has ended, whoever kills the front kills the keeper, and so the tree.
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() != Some(front) {
            return Err(io::Error::other("the call was killed"));
        }
        if !stays {
            setsid()?;
        }
        Ok(Self(writer))
    }

    /// Lets the front exit. Call it on the thread that forked, after [`leave_caller`].
    pub(crate) fn release(mut self, code: u8) {
        _ = set_parent_process_death_signal(None);
        _ = self.0.write_all(&[code]);
    }
}

/// Whether the call must stay in the caller's session, which harnesses like to end with the call.
fn needs_terminal(policy: &Policy) -> bool {
    let is_typed = rustix::termios::tcgetpgrp(io::stdin()).is_ok_and(|group| group == getpgrp())
        && getsid(None).is_ok_and(|leader| leader != getpid());
    let asks_there = policy.interactive && policy.approver.is_empty();
    is_typed || asks_there && File::open("/dev/tty").is_ok()
}

/// Leaves the subcommand alone in `ps`, so that a search for a job's command line finds no gofence.
fn hide_arguments() -> Option<()> {
    let stat = procfs::read(std::process::id(), "stat");
    let address = |field| procfs::stat_field(&stat, field)?.parse::<u64>().ok();
    let shown = std::env::args_os().take(2).map(|it| it.len() as u64 + 1);
    let start = address(48)? + shown.sum::<u64>();
    let blanks = vec![0; address(49)?.checked_sub(start)? as usize];
    let memory = File::options().write(true).open("/proc/self/mem").ok()?;
    memory.write_all_at(&blanks, start).ok()
}

fn stand_in_for(keeper: i32, mut released: PipeReader, shares_terminal: bool) -> ! {
    use std::os::fd::AsFd;
    const SIGNALS_EVERY: Duration = Duration::from_millis(10);
    signals::catch();
    while crate::unix::poll(released.as_fd(), SIGNALS_EVERY).is_empty() {
        if let Some(signal) = signals::take().filter(|it| !(it.from_terminal && shares_terminal)) {
            kill(keeper, signal.number);
        }
    }
    let mut code = [0];
    if released.read_exact(&mut code).is_ok() {
        std::process::exit(code[0].into());
    }
    let waited = rustix::io::retry_on_intr(|| waitpid(Pid::from_raw(keeper), WaitOptions::empty()));
    let status = waited.ok().flatten().map(|(_, status)| status);
    if let Some(number) = status.and_then(|it| it.terminating_signal()) {
        signals::release();
        kill(std::process::id() as i32, number);
        std::process::exit(128 + number);
    }
    std::process::exit(status.and_then(|it| it.exit_status()).unwrap_or(125))
}

/// Leaves the caller's session, so that nothing which ends that ends the keeper.
pub(crate) fn leave_session() {
    _ = setsid();
}

/// Lets go of the caller's streams, for which it may wait. What gofence says goes to `stderr`.
pub(crate) fn leave_caller(stderr: Option<PipeWriter>) {
    leave_session();
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        _ = rustix::stdio::dup2_stdin(&null);
        _ = rustix::stdio::dup2_stdout(&null);
        _ = rustix::stdio::dup2_stderr(&null);
    }
    _ = stderr.map(rustix::stdio::dup2_stderr);
}
