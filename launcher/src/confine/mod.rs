//! Kernel confinement of a process tree. The [`Plan`] says what the tree may do, and each system
//! provides:
//!
//! - `Kernel`: what this machine offers, as a list of protections with the write floor first;
//! - `Restrictions`: a plan in the kernel's terms, to apply here or to hand to a Go program;
//! - `Hosts`: what a run's commands have looked up, and what they listen on;
//! - `supervise`: serves the listener that a Go program sends back after applying them;
//! - `enclosing`: the way from inside a sandbox to its supervisor.
#![cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux has a back end")
)]

mod credentials;
mod exceptions;
mod plan;
mod review;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#[path = "linux/mod.rs"]
mod system;
#[cfg(not(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
#[path = "unconfined.rs"]
mod system;

use std::io;
use std::sync::{Arc, LazyLock};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use plan::{Plan, confines, has_network};
pub(crate) use system::{Hosts, Restrictions, enclosing, supervise};

use crate::session::Session;
use crate::tree::Tree;

pub(crate) static KERNEL: LazyLock<system::Kernel> = LazyLock::new(system::Kernel::probe);

pub(crate) const HOST_RULES: &str = "rules on host names, addresses and unix sockets";
pub(crate) const NETWORK_SWITCH: &str = "keeping commands off the network";
pub(crate) const PROTECTIONS: [&str; 6] = [
    "the floor under writes",
    "path rules on what a command finds by itself",
    "deniedCommands on what a command starts",
    HOST_RULES,
    NETWORK_SWITCH,
    "keeping signals inside the process tree",
];

/// Why the changes of a command that starts under `restrictions` go unrecorded, if they do.
pub(crate) fn why_unseen(plan: Option<&Plan>, restrictions: &Restrictions) -> Option<&'static str> {
    match plan {
        _ if restrictions.has_listener() => None,
        Some(_) => Some("gofence cannot see what commands change on this system"),
        None => Some("gofence cannot see what commands change under confinement: off"),
    }
}

/// Puts a request to the gofence whose sandbox this process runs in. `None` if there is none.
pub(crate) fn ask_enclosing<A: DeserializeOwned>(
    request: &impl Serialize,
) -> io::Result<Option<A>> {
    if !enclosing::is_there() {
        return Ok(None);
    }
    let answer = enclosing::ask(&serde_json::to_vec(request)?)?;
    Ok(Some(serde_json::from_slice(&answer)?))
}

/// One kind of protection for commands and their descendants.
#[derive(Debug)]
pub struct Protection {
    pub name: &'static str,
    /// The mechanism that provides it here, or why there is none.
    pub state: Result<String, String>,
}

/// Who listens on an endpoint.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    ThisRun,
    /// It is a port of this machine, and is not open.
    Nobody,
    /// Or gofence cannot tell.
    Another,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Confined {
    /// The Go program under `gofence run`, which has its own checks and needs only the floor.
    Program,
    /// A command that a Go program starts; `program` is that program's pid if it is a bare binary.
    Command { program: Option<u32> },
    /// The shell of `gofence sh`.
    Script,
}

/// What a supervisor needs to know about the tree that it serves.
#[derive(Clone)]
pub(crate) struct Supervision {
    pub session: Arc<Session>,
    pub plan: Plan,
    pub tree: Tree,
    /// All that the session started, which the tree may signal.
    pub forest: Tree,
    /// The pid of the bare binary that started the tree, which is not in the forest.
    pub program: Option<u32>,
    /// Where the Go program started the command.
    pub source: String,
}
