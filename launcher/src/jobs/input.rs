//! Lends the caller's standard input to a call through a pipe of gofence's own, so that a job cannot
//! hold on to it. Only what the call reads is taken from the caller, who may want the rest.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Command;
use std::thread::{self, JoinHandle};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, ioctl_fionread, read, retry_on_intr};
use rustix::net::{RecvFlags, SocketType, recv, sockopt::socket_type};
use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, splice, tee};

/// A pipe of one page can be written only when it is empty, which tells that all has been read.
const PAGE: usize = 4096;
/// A page at a time is slow, and a call that has read this much is not about to leave the rest.
const READS_AHEAD_AFTER: usize = 1 << 20;
const MOST_AHEAD: usize = 64 << 10;

/// Dropping it ends the call's input.
pub(crate) struct Input {
    /// Never written: closing it ends the thread.
    lent: Option<PipeWriter>,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl Input {
    /// `None` for a file, which nobody waits on, and for a terminal, which must stay one.
    pub(crate) fn lend(command: &mut Command) -> io::Result<Option<Self>> {
        let is_pipe = match fstat(io::stdin()).map(|it| FileType::from_raw_mode(it.st_mode)) {
            Ok(FileType::Fifo) => true,
            Ok(FileType::Socket) if socket_type(io::stdin()) == Ok(SocketType::STREAM) => false,
            _ => return Ok(None),
        };
        let ((reader, writer), (ended, lent)) = (io::pipe()?, io::pipe()?);
        fcntl_setpipe_size(&writer, PAGE)?;
        command.stdin(reader);
        let relay = move || relay(io::stdin().as_fd(), is_pipe, writer, &ended);
        Ok(Some(Self {
            lent: Some(lent),
            thread: Some(thread::Builder::new().spawn(relay)?),
        }))
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        self.lent = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn relay(
    from: BorrowedFd,
    is_pipe: bool,
    mut to: PipeWriter,
    ended: &PipeReader,
) -> io::Result<()> {
    let goes_on = |stream: BorrowedFd, event| {
        let mut both = [
            PollFd::new(ended, PollFlags::IN),
            PollFd::new(&stream, event),
        ];
        retry_on_intr(|| poll(&mut both, None)).is_ok() && both[0].revents().is_empty()
    };
    let (mut page, mut passed) = ([0; PAGE], 0);
    while passed < READS_AHEAD_AFTER && goes_on(from, PollFlags::IN) {
        let peeked = match is_pipe {
            true => tee(from, &to, PAGE, SpliceFlags::NONBLOCK),
            false => recv(from, &mut page, RecvFlags::PEEK | RecvFlags::DONTWAIT).map(|it| it.0),
        };
        let offered = match peeked {
            Ok(0) => return Ok(()),
            Err(Errno::AGAIN | Errno::INTR) => continue,
            offered => offered?,
        };
        if !is_pipe {
            to.write_all(&page[..offered])?;
        }
        goes_on(to.as_fd(), PollFlags::OUT);
        let unread = ioctl_fionread(&to)? as usize;
        // Another reader may have come between, and this must not wait.
        let taken = (offered.saturating_sub(unread)).min(ioctl_fionread(from)? as usize);
        retry_on_intr(|| read(from, &mut page[..taken]))?;
        if unread > 0 {
            return Ok(());
        }
        passed += taken;
    }
    _ = fcntl_setpipe_size(&to, MOST_AHEAD);
    while goes_on(from, PollFlags::IN) && goes_on(to.as_fd(), PollFlags::OUT) {
        match splice(from, None, &to, None, MOST_AHEAD, SpliceFlags::NONBLOCK) {
            Ok(0) => break,
            Err(Errno::AGAIN | Errno::INTR) => {}
            moved => _ = moved?,
        }
    }
    Ok(())
}
