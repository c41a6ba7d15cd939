//! Messages and open handles, to and from a sandboxed Go program.

mod frame;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "pipes.rs")]
mod system;

pub(crate) use frame::{Message, malformed};
pub(crate) use system::{Channel, Handle};
