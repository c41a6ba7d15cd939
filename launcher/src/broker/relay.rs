//! Relays a bare binary's output, so that it can be masked and a job's can go to its log.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::thread::{self, JoinHandle};

use crate::channel::{Handle, malformed};
use crate::masking::Masked;
use crate::output::{Budget, pump};
use crate::session::Session;
use crate::tap::{Tap, Valve};

/// What the program writes, and where that was meant to go.
type Stream = (Box<dyn Read + Send>, File);

#[derive(Default)]
pub(super) struct Relay {
    valve: Option<Valve>,
    /// Each gives its stream back if the valve stopped it.
    pumps: Vec<JoinHandle<Option<Stream>>>,
    paused: Vec<Stream>,
}

impl Relay {
    /// `handles` has a pipe and then its destination, for each stream.
    pub(super) fn start(&mut self, session: &Session, handles: Vec<Handle>) -> io::Result<()> {
        let (valve, mut handles) = (Valve::new()?, handles.into_iter());
        while let Some(pipe) = handles.next() {
            let (pipe, to) = ends(pipe, handles.next().ok_or_else(malformed)?);
            let from = Masked::new(Tap::new(pipe, &valve), session.secrets.clone());
            self.paused.push((Box::new(from), to));
        }
        self.valve = Some(valve);
        self.resume();
        Ok(())
    }

    /// Returns once all that has been written so far is passed on. The first call only.
    pub(super) fn pause(&mut self) {
        if self.valve.take().is_some() {
            let stopped = self.pumps.drain(..).filter_map(|pump| pump.join().ok()?);
            self.paused = stopped.collect();
        }
    }

    pub(super) fn resume(&mut self) {
        for (mut from, mut to) in self.paused.drain(..) {
            let pass_on = move || {
                let is_paused = pump(&mut from, &mut to, &Budget::of(None)).ok()?;
                is_paused.then_some((from, to))
            };
            // Without its thread the pipe is closed, which the program learns at its next write.
            self.pumps.extend(thread::Builder::new().spawn(pass_on));
        }
    }

    /// Lets go of the destinations, whose reader may be waiting for their end.
    pub(super) fn take_for_job(&mut self) -> Vec<Box<dyn Read + Send>> {
        self.paused.drain(..).map(|(from, _)| from).collect()
    }

    pub(super) fn finish(&mut self) {
        self.resume();
        self.pumps.drain(..).for_each(|pump| _ = pump.join());
    }
}

#[cfg(unix)]
fn ends(pipe: Handle, to: Handle) -> (PipeReader, File) {
    (pipe.into(), to.into())
}

#[cfg(not(unix))]
fn ends(pipe: Handle, _: Handle) -> (PipeReader, File) {
    match pipe {}
}
