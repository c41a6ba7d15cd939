//! `gofence mcp`, through the official SDKs and through raw lines.

#[cfg(unix)]
mod calls;
mod protocol;
pub mod raw;
#[cfg(unix)]
mod sdk;
