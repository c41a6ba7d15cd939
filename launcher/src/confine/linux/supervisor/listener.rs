//! The descriptor through which the kernel asks about system calls, and takes the answers.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::LazyLock;
use std::time::Duration;

use libc::{
    SECCOMP_IOCTL_NOTIF_RECV, SECCOMP_IOCTL_NOTIF_SEND, SECCOMP_IOCTL_NOTIF_SET_FLAGS,
    seccomp_notif,
};
use rustix::event::PollFlags;

use super::super::kernel;
use super::Reply;
use crate::unix::{poll, retry};

/// Before Linux 6.11 only `poll` notices that the last process has gone, at a cost to every call.
static RECEIVING_ENDS: LazyLock<bool> = LazyLock::new(|| {
    let release = kernel::release();
    let mut numbers = release
        .split(|c: char| !c.is_ascii_digit())
        .map(|number| number.parse::<u32>().ok());
    (numbers.next().flatten(), numbers.next().flatten()) >= (Some(6), Some(11))
});

pub(super) struct Listener(OwnedFd);

impl Listener {
    pub(super) fn new(descriptor: OwnedFd) -> Self {
        Self(descriptor)
    }

    /// Whether several threads may receive. After a `poll`, all but one could wait for ever.
    pub(super) fn can_be_shared() -> bool {
        *RECEIVING_ENDS
    }

    /// Has each side wake the other on its own CPU, which is faster for one caller (Linux 6.6).
    pub(super) fn hand_over_cpu(&self, on: bool) {
        const SYNC_WAKE_UP: libc::c_ulong = 1;
        let (raw, flags) = (self.0.as_raw_fd(), if on { SYNC_WAKE_UP } else { 0 });
        // SAFETY: the request takes a number.
        unsafe { libc::ioctl(raw, SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags) };
    }

    /// `None` once no process is left that could ask.
    pub(super) fn receive(&self) -> Option<seccomp_notif> {
        let (raw, mut must_poll) = (self.0.as_raw_fd(), !*RECEIVING_ENDS);
        while !must_poll || poll(self.0.as_fd(), Duration::MAX).contains(PollFlags::IN) {
            // SAFETY: the request fills in this structure, which the kernel wants zeroed.
            unsafe {
                let mut question: seccomp_notif = std::mem::zeroed();
                if retry(|| libc::ioctl(raw, SECCOMP_IOCTL_NOTIF_RECV, &mut question)).is_ok() {
                    return Some(question);
                }
            }
            // The caller was interrupted, or was the last process.
            must_poll = true;
        }
        None
    }

    pub(super) fn send(&self, question: &seccomp_notif, reply: Reply) {
        let (error, flags) = match reply {
            Reply::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Reply::Fail(errno) => (-errno, 0),
            Reply::PassOver => (-libc::EACCES, 0),
            Reply::Done | Reply::Value(_) => (0, 0),
        };
        let mut answer = libc::seccomp_notif_resp {
            id: question.id,
            val: if let Reply::Value(value) = reply {
                value
            } else {
                0
            },
            error,
            flags,
        };
        // SAFETY: the request reads this structure. It fails only if the caller has been killed.
        _ = retry(|| unsafe {
            libc::ioctl(self.0.as_raw_fd(), SECCOMP_IOCTL_NOTIF_SEND, &mut answer)
        });
    }
}
