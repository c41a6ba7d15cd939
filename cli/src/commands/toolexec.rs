//! `go build -toolexec=gofence`, and its long form `gofence toolexec`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use gofence_judge::Fence;
use gofence_launcher::{Session, evict_scratch};
use gofence_policy_core::{Denial, Policy, Start};
use gofence_policy_file::project::Place;
use gofence_policy_file::{Request, named_by_variable};
use gofence_toolexec::{Error, PolicyHost, ToolCall, is_tool_call, wrap, wrap_bootstrap};

use crate::building::coded;
use crate::outcome::{Outcome, bad_input, note};

/// Wrap Go's tools; the go command calls this, and -toolexec=gofence is short for it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  go build -toolexec=\"gofence toolexec --policy read-only\" .")]
pub struct Args {
    /// A preset, or the absolute path of a policy file [default: $GOFENCE_POLICY, a trusted .gofence.yaml, the user's policy.yaml, or workspace]
    #[arg(long, value_name = "FILE|PRESET")]
    policy: Option<PathBuf>,
    #[arg(long, hide = true)]
    bootstrap: bool,
    /// The tool and its arguments, which the go command adds
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    tool: Vec<OsString>,
}

impl Args {
    pub fn short_form(tool: Vec<OsString>) -> Self {
        Self {
            policy: None,
            bootstrap: false,
            tool,
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // The go command sets GOTOOLDIR for all that it starts, also where it names no package.
    if !is_tool_call(&args.tool) && env::var_os("GOTOOLDIR").is_none() {
        return Err(bad_input(
            "only the go command calls this, so nothing ran. To run a command, use: gofence sh 'COMMAND'",
        ));
    }
    if args.tool[0].as_encoded_bytes().starts_with(b"--") {
        let flag = args.tool[0].to_string_lossy();
        return Err(bad_input(format!(
            "toolexec takes only --policy, not {flag}. Put the rule in a policy file."
        )));
    }
    let links_elsewhere =
        |arg: &OsString| arg == "-buildmode=c-shared" || arg == "-buildmode=plugin";
    let host = Host {
        policy: args.policy,
        is_elsewhere: args.tool.iter().any(links_elsewhere),
    };
    let mut words = args.tool.into_iter();
    let call = ToolCall::new(words.next().unwrap_or_default().into(), words.collect());
    match if args.bootstrap {
        wrap_bootstrap(call)
    } else {
        wrap(call, &host)
    } {
        Ok(code) => Ok(u8::try_from(code).unwrap_or(1).into()),
        Err(Error::Refused(denials)) => Ok(Outcome::refused(&denials).finish(false)),
        Err(error) => Err(coded(error)),
    }
}

struct Host {
    policy: Option<PathBuf>,
    /// Go starts every call that loads the policy in its own folder, but links a shared library in the output's.
    is_elsewhere: bool,
}

impl PolicyHost for Host {
    fn load(&self) -> Result<(Policy, Vec<String>), String> {
        let is_named = self.policy.is_some() || named_by_variable().is_some();
        let may_miss_one = || Start::here().is_ok_and(|start| Place::new(start).may_trust_any());
        if self.is_elsewhere && !is_named && may_miss_one() {
            return Err(
                "Go links a shared library in another folder, where a project's policy cannot be found. \
                 Set GOFENCE_POLICY to a preset or to the policy's absolute path"
                    .into(),
            );
        }
        let request = Request {
            policy: self.policy.clone(),
            absolute_only: true,
            ..Request::default()
        };
        gofence_policy_file::load(&request)
            .map(|loaded| (loaded.policy, loaded.warnings))
            .map_err(|error| error.to_string())
    }

    fn settle(&self, policy: &Policy, denials: Vec<Denial>) -> Result<Vec<Denial>, String> {
        let start = Start::here().map_err(|error| error.to_string())?;
        // A bare binary never evicts, so its scratch folders wait for the next link.
        evict_scratch(&start.temp);
        if denials.is_empty() {
            return Ok(denials);
        }
        let session = Session::new(Fence::new(policy.clone(), start));
        Ok(session.enforce(denials).err().unwrap_or_default())
    }

    fn note(&self, message: &str) {
        note(message);
    }
}
