//! The broker's end of the two pipes that stand in for a socket pair on Windows.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::process::{self, Command};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::frame::{self, Message};
use crate::lock;

/// No kernel object is passed to or from the program here.
pub(crate) enum Handle {}

pub(crate) struct Channel {
    requests: Mutex<Option<PipeReader>>,
    replies: Mutex<Option<PipeWriter>>,
    /// The program copies its ends out of this process, so that nothing else can inherit them.
    theirs: Mutex<Option<(PipeReader, PipeWriter)>>,
    is_hung_up: AtomicBool,
}

impl Channel {
    fn new(
        requests: PipeReader,
        replies: PipeWriter,
        theirs: Option<(PipeReader, PipeWriter)>,
    ) -> Self {
        let (requests, replies) = (Some(requests).into(), Some(replies).into());
        Self {
            requests,
            replies,
            theirs: theirs.into(),
            is_hung_up: false.into(),
        }
    }

    /// A channel to the program that `command` starts, and the address of its ends.
    pub(crate) fn to_program(_command: &mut Command) -> io::Result<(Self, String)> {
        let ((requests, their_requests), (their_replies, replies)) = (io::pipe()?, io::pipe()?);
        let [reads, writes] = [
            their_replies.as_raw_handle(),
            their_requests.as_raw_handle(),
        ]
        .map(|end| end.addr());
        let address = format!("{}-{reads}-{writes}", process::id());
        Ok((
            Self::new(requests, replies, Some((their_replies, their_requests))),
            address,
        ))
    }

    /// The channel of a broker that a program started: its standard input and output.
    pub(crate) fn from_stdio() -> io::Result<Self> {
        let (input, output) = (io::stdin().as_raw_handle(), io::stdout().as_raw_handle());
        if input.is_null() || output.is_null() {
            return Err(io::ErrorKind::NotConnected.into());
        }
        // SAFETY: both are open, and a broker has no other use for them.
        Ok(unsafe {
            Self::new(
                PipeReader::from_raw_handle(input),
                PipeWriter::from_raw_handle(output),
                None,
            )
        })
    }

    pub(crate) fn receive(&self) -> io::Result<Option<(Message, Vec<Handle>)>> {
        let message = lock(&self.requests)
            .as_mut()
            .map_or(Ok(None), frame::read)?;
        self.is_hung_up.store(message.is_none(), Ordering::Relaxed);
        Ok(message.map(|message| (message, Vec::new())))
    }

    pub(crate) fn send(&self, fields: &[&[u8]], _handles: &[Handle]) -> io::Result<()> {
        lock(&self.replies)
            .as_mut()
            .ok_or(io::ErrorKind::BrokenPipe)?
            .write_all(&frame::encode(fields))
    }

    /// Known only once all is read: asking about a pipe waits for a read that is under way.
    pub(crate) fn is_hung_up(&self) -> bool {
        self.is_hung_up.load(Ordering::Relaxed)
    }

    /// Ends the conversation for both sides.
    pub(crate) fn shut(&self) {
        lock(&self.replies).take();
        lock(&self.requests).take();
    }

    /// Makes `receive` end once the program is gone and what it sent has been returned.
    pub(crate) fn stop_receiving(&self) {
        lock(&self.theirs).take();
    }
}
