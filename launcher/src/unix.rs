//! Small helpers over system calls that several modules share. None of them allocates.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};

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
pub(crate) fn poll(descriptor: BorrowedFd, patience: Duration) -> PollFlags {
    let mut entry = [PollFd::new(&descriptor, PollFlags::IN)];
    let patience = patience.try_into().ok();
    let polled = rustix::io::retry_on_intr(|| rustix::event::poll(&mut entry, patience.as_ref()));
    polled.map_or(PollFlags::ERR, |_| entry[0].revents())
}

/// Whether the signal was sent. rustix cannot send signal 0 or a real-time one by its number.
pub(crate) fn kill(pid: i32, number: i32) -> bool {
    // SAFETY: no pointers.
    unsafe { libc::kill(pid, number) == 0 }
}

/// Negative if there is no such process. A group outside the pid namespace is 0, which rustix's
/// `Pid` cannot hold.
pub(crate) fn group_of(pid: i32) -> i32 {
    // SAFETY: no pointers.
    unsafe { libc::getpgid(pid) }
}
