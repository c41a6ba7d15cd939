//! Shows a question on `/dev/tty`, and reads the line that answers it.

use std::fs::File;
use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use rustix::event::PollFlags;
use rustix::termios::{QueueSelector, tcflush};

/// Fails with `ResourceBusy` if the terminal is another program's.
pub(super) fn converse(
    prompt: &str,
    keep_waiting: &dyn Fn() -> bool,
) -> io::Result<Option<String>> {
    let mut screen = File::options().read(true).write(true).open("/dev/tty")?;
    // SAFETY: no pointers. rustix cannot hold the 0 of a group outside the pid namespace.
    let (foreground, own) = unsafe { (libc::tcgetpgrp(screen.as_raw_fd()), libc::getpgrp()) };
    // The kernel stops a whole group that uses the terminal from the background.
    if foreground != own {
        #[cfg(not(target_os = "linux"))]
        return Err(io::ErrorKind::ResourceBusy.into());
        #[cfg(target_os = "linux")]
        if !super::background::is_shells_job(own) {
            let mut deputy = super::background::Deputy::start(screen, foreground, own, prompt)?;
            return read_line(&mut deputy.keys, keep_waiting);
        }
    }
    // The program may be reading the terminal too, and take a line between our poll and our read.
    let mut keys = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open("/dev/tty")?;
    show(&screen, prompt)?;
    let line = read_line(&mut keys, keep_waiting)?;
    if line.is_none() {
        screen.write_all(b"\n")?;
    }
    Ok(line)
}

/// Makes only system calls, so it may run after a fork.
pub(super) fn show(mut terminal: &File, prompt: &str) -> io::Result<()> {
    // What was typed before the question was shown is no answer to it.
    _ = tcflush(terminal, QueueSelector::IFlush);
    terminal.write_all(prompt.as_bytes())
}

/// `keys` must not block.
fn read_line(
    keys: &mut (impl Read + AsFd),
    keep_waiting: &dyn Fn() -> bool,
) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    while keep_waiting() {
        let mut key = [0];
        match keys.read(&mut key) {
            Ok(0) => break,
            Ok(_) if matches!(key[0], b'\n' | b'\r') => {
                return Ok(Some(String::from_utf8_lossy(&line).into_owned()));
            }
            Ok(_) => line.push(key[0]),
            Err(error) if matches!(error.kind(), WouldBlock | Interrupted) => {
                let pause = Duration::from_millis(50);
                // macOS cannot poll a terminal device, and says so at once.
                if crate::unix::poll(keys.as_fd(), pause).contains(PollFlags::NVAL) {
                    std::thread::sleep(pause);
                }
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}
