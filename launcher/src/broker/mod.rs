//! Serves the Go runtime, which leaves commands, approvals, the audit log and undo to Rust.
//!
//! Under `gofence run` the broker is a thread of that gofence. A bare binary starts one as a process
//! of its own. The program sends one request at a time; `runtime-go/go/broker.go` is the other end.
//!
//! | Request | Fields | Reply |
//! |---|---|---|
//! | `hello` | protocol, policy, pid, the `Start` | `ready`, or `error` and why |
//! | `settle` | a denial, the working folder | `approved`, `audited`, or `denied` and the denial |
//! | `keep` | the kind of change, its target, its source | `kept` and a folder whose changes need not be told, `elsewhere` if none need, or `denied` and the denial |
//! | `review` | an operation that the runtime refuses, its target, whether to follow a link, the pid | `allowed`, `denied` and the denial, or an empty one |
//! | `start` | program, folder, source, new root, argv, environment | `allowed`, a number, whether to report the exit, changes to the environment, the confinement; or `denied` and the denial |
//! | `listener` | the number, with descriptors | none |
//! | `started` | the number, the pid | none |
//! | `owns` | a pid | `yes` if it descends from the program, or else `no` |
//! | `signalJob` | a pid as `kill` takes it, a signal | `yes` if that reached one of the workspace's jobs, or else `no` |
//! | `mayRelay` | none | `yes` if a bare binary's output is to pass the broker, or else `no` |
//! | `relay` | none, with a pipe and its destination for each stream | none |
//! | `exiting` | none | an empty one, once a bare binary's output and undo line are printed |
//! | `sync` | none | an empty one, once all earlier requests are served |
//! | `ended` | the number, the exit code if it ran | an empty one, once the exit is in the log |

mod bare;
mod fields;
mod program;
mod relay;
mod requests;
mod review;

use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

pub use self::bare::serve_bare;

use self::requests::Server;
use crate::channel::Channel;
use crate::session::Session;
use crate::tree::Forest;

/// Tells a program under `gofence run` its end of the channel and, after a colon, its scratch folder.
const VARIABLE: &str = "GOFENCE_BROKER";

/// The broker of the program that `gofence run` starts.
pub(crate) struct Broker {
    channel: Arc<Channel>,
    thread: JoinHandle<()>,
}

impl Broker {
    pub(crate) fn attach(
        command: &mut Command,
        session: &Arc<Session>,
        forest: &Arc<Forest>,
    ) -> io::Result<Self> {
        let (channel, address) = Channel::to_program(command)?;
        let mut value = OsString::from(address + ":");
        value.push(&session.fence().start().scratch);
        command.env(VARIABLE, value);
        let channel = Arc::new(channel);
        let mut server = Server::new(session.clone(), forest.clone(), None);
        let served = channel.clone();
        let thread = thread::Builder::new().spawn(move || {
            server.serve(&served);
            server.log_remaining();
        })?;
        Ok(Self { channel, thread })
    }

    /// Serves what the program sent before it ended.
    pub(crate) fn finish(self) {
        self.channel.stop_receiving();
        _ = self.thread.join();
    }
}
