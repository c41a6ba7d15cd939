//! The broker's end of the socket pair. Descriptors travel beside a frame's first byte.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::frame::{self, Message};
use crate::unix::retry;

/// An open kernel object that is passed to or from the program.
pub(crate) type Handle = OwnedFd;

/// Room for a control message of a few descriptors, aligned as `cmsghdr` needs.
type Control = [u64; 8];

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
        unsafe {
            command.pre_exec(move || {
                retry(|| libc::fcntl(theirs.as_raw_fd(), libc::F_SETFD, 0)).map(drop)
            });
        }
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
        let sent = if handles.is_empty() {
            0
        } else {
            self.send_handles(&frame, handles)?
        };
        (&self.0).write_all(&frame[sent..])
    }

    fn send_handles(&self, bytes: &[u8], handles: &[Handle]) -> io::Result<usize> {
        let mut control = Control::default();
        let mut data = libc::iovec {
            iov_base: bytes.as_ptr().cast_mut().cast(),
            iov_len: bytes.len(),
        };
        let mut header = header(&mut data, &mut control);
        let size = size_of_val(handles) as u32;
        // SAFETY: the assertion keeps every write inside `control`, which outlives the call.
        unsafe {
            assert!(libc::CMSG_SPACE(size) as usize <= size_of::<Control>());
            header.msg_controllen = libc::CMSG_SPACE(size) as _;
            let rights = libc::CMSG_FIRSTHDR(&header);
            (*rights).cmsg_level = libc::SOL_SOCKET;
            (*rights).cmsg_type = libc::SCM_RIGHTS;
            (*rights).cmsg_len = libc::CMSG_LEN(size) as _;
            for (index, handle) in handles.iter().enumerate() {
                libc::CMSG_DATA(rights)
                    .cast::<RawFd>()
                    .add(index)
                    .write_unaligned(handle.as_raw_fd());
            }
            retry(|| libc::sendmsg(self.0.as_raw_fd(), &header, 0)).map(|sent| sent as usize)
        }
    }

    /// Whether the other side has closed its end, even if messages are still unread.
    pub(crate) fn is_hung_up(&self) -> bool {
        crate::unix::poll(self.0.as_fd(), std::time::Duration::ZERO) & libc::POLLHUP != 0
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

fn header(data: &mut libc::iovec, control: &mut Control) -> libc::msghdr {
    // SAFETY: all zeros is an empty msghdr.
    let mut header: libc::msghdr = unsafe { std::mem::zeroed() };
    header.msg_iov = data;
    header.msg_iovlen = 1;
    header.msg_control = control.as_mut_ptr().cast();
    header.msg_controllen = size_of::<Control>() as _;
    header
}

/// Reads bytes, and keeps the descriptors that come with them.
struct Receiver<'a> {
    socket: BorrowedFd<'a>,
    handles: Vec<Handle>,
}

#[cfg(target_os = "linux")]
const RECEIVE_FLAGS: libc::c_int = libc::MSG_CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const RECEIVE_FLAGS: libc::c_int = 0;

impl Read for Receiver<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut control = Control::default();
        let mut data = libc::iovec {
            iov_base: buffer.as_mut_ptr().cast(),
            iov_len: buffer.len(),
        };
        let mut header = header(&mut data, &mut control);
        // SAFETY: the header points at live buffers, and the kernel made the descriptors ours.
        unsafe {
            let count =
                retry(|| libc::recvmsg(self.socket.as_raw_fd(), &mut header, RECEIVE_FLAGS))?;
            let rights = libc::CMSG_FIRSTHDR(&header);
            if !rights.is_null() && (*rights).cmsg_type == libc::SCM_RIGHTS {
                let size = (*rights).cmsg_len as usize - libc::CMSG_LEN(0) as usize;
                for index in 0..size / size_of::<RawFd>() {
                    let descriptor = libc::CMSG_DATA(rights)
                        .cast::<RawFd>()
                        .add(index)
                        .read_unaligned();
                    self.handles.push(OwnedFd::from_raw_fd(descriptor));
                }
            }
            Ok(count as usize)
        }
    }
}
