//! The MCP server.
//!
//! Each tool call is a subprocess of this binary: `run`, `sh` or `edit` with `--json`, or
//! `mcp --store`. So calls are concurrent, no program can reach the protocol stream, and stopping
//! that subprocess stops the call's whole process tree.

mod abridge;
mod advice;
mod approval;
mod call;
mod imports;
mod policy;
mod question;
mod result;
mod rounds;
mod script;
mod server;
mod stdio;
mod store;
mod tools;

use anyhow::Context;
use gofence_policy_core::Policy;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

pub use approval::relay_question;
use policy::LivePolicy;
pub use script::ScriptFlags;
use server::Server;
use stdio::Stdio;
pub use store::answer_for_store;

use crate::policy_flags::PolicyFlags;

/// Serves until stdin closes. `policy` is what `flags` give now.
pub fn serve(flags: PolicyFlags, policy: Policy) -> anyhow::Result<()> {
    // One thread, which lives as long as the server: Linux ties a parent-death signal to the thread that forked.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let (stdio, writer) = Stdio::open().context("cannot start the server's threads")?;
    let server = Server::new(LivePolicy::new(flags, policy), stdio.closing());
    let served = runtime.block_on(session(server, stdio));
    // Dropping the calls that are still running stops their processes.
    drop(runtime);
    writer.finish();
    served
}

async fn session(server: Server, stdio: Stdio) -> anyhow::Result<()> {
    tokio::spawn(server.clone().watch_policy());
    loop {
        match server.clone().serve(stdio.clone()).await {
            Ok(running) => return Ok(running.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            // A stray response or a bad handshake leaves the client free to try again.
            Err(
                ServerInitializeError::ExpectedInitializeRequest(_)
                | ServerInitializeError::InitializeFailed(_),
            ) => {}
            Err(error) => return Err(error).context("the MCP handshake failed"),
        }
    }
}
