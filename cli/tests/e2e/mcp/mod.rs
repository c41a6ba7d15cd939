//! `gofence mcp`, through the official SDKs and through raw lines.

#[cfg(unix)]
mod calls;
mod protocol;
mod raw;
#[cfg(unix)]
mod sdk;
