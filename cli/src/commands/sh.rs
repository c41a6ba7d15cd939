//! `gofence sh`: judges a shell command, and runs it.

use std::process::ExitCode;
use std::time::Instant;

use gofence_launcher::{Session, check_script, run_script};
use gofence_policy::{Fence, Start};

use super::launch;
use crate::outcome::{Outcome, note};
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = "\
Examples:
  gofence sh 'git log --oneline | head -5'
  gofence sh --check -- git push    Exit 126, and say why it would be refused";

/// Judge a bash command, and run it in the workspace
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only judge: exit 0 if it would run unasked, and 126 if not
    #[arg(long)]
    check: bool,
    /// Print one JSON object that holds the output
    #[arg(long)]
    pub json: bool,
    /// The script; several arguments are joined by spaces
    #[arg(required = true, trailing_var_arg = true)]
    script: Vec<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    let policy = args.policy.load()?;
    if policy.disabled {
        note("the sandbox is off: the policy says enabled: false");
    }
    let session = Session::new(Fence::new(policy, Start::here()?));
    let script = args.script.join(" ");
    let outcome = if args.check {
        check(&session, &script)
    } else {
        launch::outcome(run_script(session, &script, launch::output(args.json))?)
    };
    Ok(outcome.with_duration(started.elapsed()).finish(args.json))
}

fn check(session: &Session, script: &str) -> Outcome {
    let denials = check_script(session, script);
    if !denials.iter().all(|denial| session.is_audited(denial)) {
        return Outcome::refused(&denials);
    }
    denials.iter().for_each(|denial| note(&denial.message("would be denied")));
    Outcome::exited(0, &denials)
}
