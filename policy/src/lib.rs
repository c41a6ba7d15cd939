//! YAML and presets in, a compiled [`Policy`] out; and the decisions that it gives once it is bound
//! to a place as a [`Fence`]. Nothing here prints, asks or starts a process.
//!
//! This crate is internal to the `gofence` binary and has no stable interface.

pub mod authoring;
mod command;
mod compiled;
mod denial;
mod fence;
pub mod folders;
mod hosts;
mod imports;
mod load;
mod model;
mod names;
mod paths;
mod rule;
mod shell;
mod system;
pub mod text;
mod wildcard;
mod wording;

pub use authoring::describe;
pub use command::{CommandPattern, FoundCommand, Invocation, Variables, Verdict};
pub use compiled::{CompiledError, RuntimePolicy};
pub use denial::{Decision, Denial, Grant, Kind, Operation, Treatment};
pub use fence::{Fence, Start};
pub use hosts::{Endpoint, HostPattern};
pub use imports::{ImportAction, ImportPattern};
pub use load::{Changes, LoadError, Loaded, Narrowing, Request, load};
pub use model::{Audit, AuditDetail, Confinement, Limits, Mode, NativePath, Policy};
pub use names::NamePattern;
pub use paths::{Access, Actor, ListKind, PathPattern, PathRequest, Presence, Resolved, resolve};
pub use rule::{Origin, PatternError, Rule};
pub use shell::Operator;
