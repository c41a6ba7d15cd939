//! The compiled [`Policy`], and its decisions on paths, hosts and names once it is a
//! [`BoundPolicy`]. Nothing here reads a policy file, prints, asks or starts a process.
//!
//! This crate is internal to the `gofence` binary and has no stable interface.

mod bound;
pub mod commands;
mod compiled;
mod denial;
pub mod folders;
mod hosts;
mod imports;
mod model;
mod names;
mod operator;
mod paths;
pub mod proxies;
mod rule;
mod system;
pub mod text;
pub mod wildcard;
pub mod wording;

pub use bound::{BoundPolicy, Start, real};
pub use commands::CommandPattern;
pub use compiled::{CompiledError, RuntimePolicy};
pub use denial::{Decision, Denial, Grant, Kind, Operation, Treatment};
pub use hosts::{Endpoint, Host, HostPattern};
pub use imports::{ImportAction, ImportPattern};
pub use model::{
    Audit, AuditDetail, Confinement, Jobs, Limits, Mode, NativePath, Policy, Temp, Undo, UndoMode,
};
pub use names::NamePattern;
pub use operator::Operator;
pub use paths::{
    Access, Actor, Anchor, ListKind, Name, OPEN_DEVICES, PathPattern, PathRequest, Presence,
    Resolved, TempName, TempOwner, clean, deep, git_folders, is_text_tool, resolve,
    resolve_in_root, work_tree_root,
};
pub use rule::{Origin, PatternError, Rule, last_match};
