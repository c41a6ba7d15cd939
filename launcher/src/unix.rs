//! Small helpers over libc that several modules share. None of them allocates.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

/// Turns a system call's negative result into its error, and repeats an interrupted call.
pub(crate) fn retry<T: Default + PartialOrd>(mut call: impl FnMut() -> T) -> io::Result<T> {
    loop {
        let result = call();
        if result >= T::default() {
            return Ok(result);
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}

/// Waits for input or a hang-up, and returns the events: none when the time ran out.
pub(crate) fn poll(descriptor: BorrowedFd, patience: Duration) -> libc::c_short {
    let mut entry = libc::pollfd {
        fd: descriptor.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    let milliseconds = patience.as_millis().try_into().unwrap_or(-1);
    // SAFETY: one valid entry.
    retry(|| unsafe { libc::poll(&mut entry, 1, milliseconds) })
        .map_or(libc::POLLERR, |_| entry.revents)
}

pub(crate) fn user_id() -> u32 {
    // SAFETY: no arguments, and it cannot fail.
    unsafe { libc::geteuid() }
}
