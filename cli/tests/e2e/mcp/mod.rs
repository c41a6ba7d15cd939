//! `gofence mcp`, through the official SDKs and through raw lines.

#[cfg(unix)]
mod approvals;
#[cfg(unix)]
mod calls;
#[cfg(unix)]
mod folders;
#[cfg(unix)]
mod programs;
mod protocol;
pub mod raw;
#[cfg(target_os = "linux")]
mod results;
#[cfg(unix)]
mod sdk;
#[cfg(target_os = "linux")]
mod store;
