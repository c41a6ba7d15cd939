//! Kernel confinement of a process tree. Each system provides:
//!
//! - `Kernel`: what this machine offers, as a list of protections with the write floor first;
//! - `Plan`: the confinement of one child, which it can apply itself or hand to a Go program;
//! - `supervise`: serves the listener that a Go program sends back after applying a plan.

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

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use system::{Kernel, Plan, supervise};

use crate::Session;
use crate::tree::Tree;

const WRITE_FLOOR: &str = "the floor under writes";
const PATH_RULES: &str = "path rules on what a command finds by itself";
const COMMAND_RULES: &str = "deniedCommands on what a command starts";
const SOCKET_RULES: &str = "rules on unix sockets and addresses";
const NO_NETWORK: &str = "keeping commands off the network";
const NO_SIGNALS: &str = "keeping signals inside the process tree";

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
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux has a supervisor")
)]
pub(crate) struct Supervision {
    pub session: Arc<Session>,
    pub tree: Tree,
    /// All that the session started, which the tree may signal.
    pub forest: Tree,
    /// The paths that were approved along with the command.
    pub approved: Vec<PathBuf>,
    /// The pid of the bare binary that started the tree, which is not in the forest.
    pub program: Option<u32>,
    /// Where the Go program started the command.
    pub source: String,
}
