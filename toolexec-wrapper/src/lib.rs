//! Speaks the Go toolchain's protocol: stands between `go build` and its tools, and drives
//! `go build` for `gofence run`.
//!
//! Compiled packages never depend on the policy. Compile injects the checks and records what the
//! gate found; link judges those records and puts the policy into the binary.
//!
//! This crate is internal to the `gofence` binary and has no stable interface.

mod bundled;
mod cache;
mod collector;
mod compile;
mod error;
mod go_process;
mod link;
mod program;
mod response_file;
mod temp_folder;
mod tool_call;
mod toolchain;
mod version;
mod wrap;

pub use bundled::BundledTool;
pub use cache::cache_folder;
pub use compile::{Rewritten, hooked_packages, rewrite_package};
pub use error::Error;
pub use go_process::stop_builds;
pub use program::{Action, Build, BuildFailure, Call, Program, Source, Survey, Usage};
pub use tool_call::{ToolCall, is_tool_call};
pub use toolchain::{Toolchain, go_command};
pub use wrap::{PolicyHost, wrap, wrap_bootstrap};
