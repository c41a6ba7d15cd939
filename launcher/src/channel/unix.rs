//! The broker's end of the socket pair. Descriptors travel beside a frame's first byte.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::event::PollFlags;
use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use super::frame::{self, Message};

/// An open kernel object that is passed to or from the program.
pub(crate) type Handle = OwnedFd;

/// Room for more descriptors than any message has.
const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(8));

pub(crate) struct Channel(UnixStream);

impl From<Handle> for Channel {
    fn from(socket: Handle) -> Self {
        Self(socket.into())
    }
}

impl Channel {
    /// A channel to the program that `command` starts, and the address of its end there.
    pub(crate) fn to_program(command: &mut Command) -> io::Result<(Self, String)> {
        let (ours, theirs) = UnixStream::pair()?;
        let address = theirs.as_raw_fd().to_string();
        // SAFETY: fcntl is async-signal-safe. The closure owns the descriptor.
        unsafe { command.pre_exec(move || Ok(fcntl_setfd(&theirs, FdFlags::empty())?)) };
        Ok((Self(ours), address))
    }

    /// The channel of a broker that a program started: its standard input.
    pub(crate) fn from_stdio() -> io::Result<Self> {
        Ok(Self(io::stdin().as_fd().try_clone_to_owned()?.into()))
    }

    pub(crate) fn receive(&self) -> io::Result<Option<(Message, Vec<Handle>)>> {
        let mut receiver = Receiver {
            socket: self.0.as_fd(),
            handles: Vec::new(),
        };
        Ok(frame::read(&mut receiver)?.map(|message| (message, receiver.handles)))
    }

    pub(crate) fn send(&self, fields: &[&[u8]], handles: &[Handle]) -> io::Result<()> {
        let frame = frame::encode(fields);
        let sent = match handles {
            [] => 0,
            _ => self.send_handles(&frame, handles)?,
        };
        (&self.0).write_all(&frame[sent..])
    }

    fn send_handles(&self, bytes: &[u8], handles: &[Handle]) -> io::Result<usize> {
        let handles: Vec<_> = handles.iter().map(AsFd::as_fd).collect();
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = SendAncillaryBuffer::new(&mut space);
        assert!(control.push(SendAncillaryMessage::ScmRights(&handles)));
        let data = [IoSlice::new(bytes)];
        Ok(retry_on_intr(|| {
            sendmsg(&self.0, &data, &mut control, SendFlags::empty())
        })?)
    }

    /// Whether the other side has closed its end, even if messages are still unread.
    pub(crate) fn is_hung_up(&self) -> bool {
        crate::unix::poll(self.0.as_fd(), std::time::Duration::ZERO).contains(PollFlags::HUP)
    }

    /// Ends the conversation for both sides.
    pub(crate) fn shut(&self) {
        let _ = self.0.shutdown(std::net::Shutdown::Both);
    }

    /// Makes `receive` end once it has returned what was already sent.
    pub(crate) fn stop_receiving(&self) {
        let _ = self.0.shutdown(std::net::Shutdown::Read);
    }
}

/// Reads bytes, and keeps the descriptors that come with them.
struct Receiver<'a> {
    socket: BorrowedFd<'a>,
    handles: Vec<Handle>,
}

#[cfg(target_os = "linux")]
const RECEIVE_FLAGS: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const RECEIVE_FLAGS: RecvFlags = RecvFlags::empty();

impl Read for Receiver<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let mut data = [IoSliceMut::new(buffer)];
        let received =
            retry_on_intr(|| recvmsg(self.socket, &mut data, &mut control, RECEIVE_FLAGS))?;
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(handles) = message {
                self.handles.extend(handles);
            }
        }
        Ok(received.bytes)
    }
}
