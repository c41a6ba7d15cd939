//! `gofence mcp`: serves its tools on stdin and stdout.

use std::net::SocketAddr;
use std::process::ExitCode;

use crate::mcp;
use crate::outcome::{EXIT_FAILED, success_or};
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = r#"Examples:
  gofence mcp --policy develop --workspace ~/project
  In a client's configuration: {"mcpServers": {"gofence": {"command": "gofence", "args": ["mcp", "--policy", "agent"]}}}"#;

/// Serve the tools execute_go_code, bash, edit, undo and history over MCP, on stdio
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Act as an approver that asks the server at this address.
    #[arg(long, hide = true)]
    relay: Option<SocketAddr>,
    /// Answer the call of the undo or history tool that is on stdin.
    #[arg(long, hide = true)]
    store: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if let Some(server) = args.relay {
        return Ok(success_or(EXIT_FAILED, mcp::relay_question(server)?));
    }
    if args.store {
        return Ok(mcp::answer_for_store(&args.policy).finish(true));
    }
    let policy = args.policy.load()?;
    mcp::serve(args.policy.clone(), policy)?;
    Ok(ExitCode::SUCCESS)
}
