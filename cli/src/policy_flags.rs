//! The flags that choose a policy and change it for one call, shared by every subcommand.

use std::path::PathBuf;

use gofence_policy_core::Policy;
use gofence_policy_file::{Allowances, Changes, LoadError, Loaded, Narrowing, Request};

use crate::outcome::{ErrorCode, Failure, note};

const HEADING: &str = "Policy (lists take commas; a bare --allow-* or --deny-* means all)";

/// A flag in Deno's style: repeatable, and bare for "all", so its value comes after `=`.
trait ListFlag {
    fn list(self, value_name: &'static str) -> Self;
}

impl ListFlag for clap::Arg {
    fn list(self, value_name: &'static str) -> Self {
        self.help_heading(HEADING)
            .value_name(value_name)
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("*")
    }
}

#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
pub struct PolicyFlags {
    /// A policy file or a preset [default: $GOFENCE_POLICY, a trusted .gofence.yaml, the user's policy.yaml, or workspace]
    #[arg(long, help_heading = HEADING, value_name = "FILE|PRESET")]
    pub policy: Option<PathBuf>,
    /// Also read these paths
    #[arg(long, list = "PATHS")]
    allow_read: Vec<String>,
    /// Also read and write these paths
    #[arg(long, list = "PATHS")]
    allow_write: Vec<String>,
    /// Also run these commands
    #[arg(long, list = "COMMANDS")]
    allow_run: Vec<String>,
    /// Also connect to these hosts
    #[arg(long, list = "HOSTS")]
    allow_net: Vec<String>,
    /// Also use these shell operators
    #[arg(long, list = "OPERATORS")]
    allow_op: Vec<String>,
    /// Also listen on these addresses
    #[arg(long, list = "ADDRESSES")]
    allow_listen: Vec<String>,
    /// Also import these Go packages
    #[arg(long, list = "PACKAGES")]
    allow_import: Vec<String>,
    /// Also pass on these environment variables
    #[arg(long, list = "NAMES")]
    allow_env: Vec<String>,
    /// Neither read nor write these paths
    #[arg(long, list = "PATHS")]
    deny_read: Vec<String>,
    /// Do not write these paths
    #[arg(long, list = "PATHS")]
    deny_write: Vec<String>,
    /// Do not run these commands
    #[arg(long, list = "COMMANDS")]
    deny_run: Vec<String>,
    /// Do not connect to these hosts
    #[arg(long, list = "HOSTS")]
    deny_net: Vec<String>,
    /// Do not use these shell operators
    #[arg(long, list = "OPERATORS")]
    deny_op: Vec<String>,
    /// The folder where the policy's relative paths start [default: the current folder]
    #[arg(long, help_heading = HEADING, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// How long a run may take, such as 90s, 5m or none
    #[arg(long, help_heading = HEADING, value_name = "DURATION")]
    timeout: Option<String>,

    /// A policy that the MCP server has loaded and narrowed for this call. It replaces all of the above.
    #[arg(long, hide = true)]
    compiled: Option<PathBuf>,
}

impl PolicyFlags {
    /// Loads the policy and prints its warnings.
    pub fn load(&self) -> anyhow::Result<Policy> {
        if let Some(file) = &self.compiled {
            return Ok(Policy::from_compiled(&std::fs::read(file)?)?);
        }
        let loaded = self.loaded(Narrowing::default())?;
        for warning in &loaded.warnings {
            note(&format!("warning: {warning}"));
        }
        Ok(loaded.policy)
    }

    pub fn loaded(&self, narrowing: Narrowing) -> anyhow::Result<Loaded> {
        let request = Request {
            narrowing,
            ..self.request()
        };
        let allowances = Allowances {
            listen: self.allow_listen.clone(),
            import: self.allow_import.clone(),
            env: self.allow_env.clone(),
        };
        gofence_policy_file::load_with(&request, &allowances).map_err(coded)
    }

    fn request(&self) -> Request {
        let flags = self.clone();
        let changes = Changes {
            allow_read: flags.allow_read,
            allow_write: flags.allow_write,
            allow_run: flags.allow_run,
            allow_net: flags.allow_net,
            allow_op: flags.allow_op,
            deny_read: flags.deny_read,
            deny_write: flags.deny_write,
            deny_run: flags.deny_run,
            deny_net: flags.deny_net,
            deny_op: flags.deny_op,
            workspace: flags.workspace,
            timeout: flags.timeout,
        };
        Request {
            policy: flags.policy,
            changes,
            ..Request::default()
        }
    }
}

/// The error under its `--json` code.
pub fn coded(error: LoadError) -> anyhow::Error {
    let code = match error {
        LoadError::Policy(_) => ErrorCode::BadPolicy,
        LoadError::Flag(_) => ErrorCode::BadInput,
    };
    Failure(code, error.to_string()).into()
}
