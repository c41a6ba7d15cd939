//! `gofence sh`: judges a shell command, and runs it.

use std::process::ExitCode;
use std::time::Instant;

use clap::Args as _;
use gofence_launcher::{Session, check_script, quoted, run_script};
use gofence_policy::text::visible;
use gofence_policy::{Fence, Start};

use super::launch;
use crate::outcome::{Outcome, bad_input, note};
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
    /// The script, after gofence's flags; several arguments are joined by spaces
    #[arg(required = true, trailing_var_arg = true)]
    script: Vec<String>,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    let script = script(&args.script)?;
    let policy = args.policy.load()?;
    if policy.disabled {
        note("the sandbox is off: the policy says enabled: false");
    }
    let session = Session::new(Fence::new(policy, Start::here()?));
    let outcome = if args.check {
        check(&session, &script)
    } else {
        launch::outcome(run_script(session, &script, launch::output(args.json))?)
    };
    Ok(outcome.with_duration(started.elapsed()).finish(args.json))
}

/// In `git commit -m 'two words'`, the caller's shell has taken away quotes that the command needs.
fn script(words: &[String]) -> anyhow::Result<String> {
    let is_phrase = |word: &String| word.is_empty() || word.contains(char::is_whitespace);
    if !words.first().is_some_and(is_phrase) {
        let words: Vec<_> =
            words.iter().map(|word| if is_phrase(word) { quoted(word) } else { word.clone() }).collect();
        return Ok(words.join(" "));
    }
    match words[1..].iter().find(|word| is_own_flag(word)) {
        Some(flag) => Err(bad_input(format!(
            "{} follows the script, so nothing ran. Put it before the script, or inside the quotes if it is the command's.",
            visible(flag)
        ))),
        None => Ok(words.join(" ")),
    }
}

fn is_own_flag(word: &str) -> bool {
    let Some(name) = word.strip_prefix("--").and_then(|flag| flag.split('=').next()) else { return false };
    let command = Args::augment_args(clap::Command::new("sh"));
    name == "help" || command.get_arguments().any(|flag| flag.get_long() == Some(name))
}

fn check(session: &Session, script: &str) -> Outcome {
    let denials = check_script(session, script);
    if !denials.iter().all(|denial| session.is_audited(denial)) {
        return Outcome::refused(&denials);
    }
    denials.iter().for_each(|denial| note(&denial.message("would be denied")));
    Outcome::exited(0, &denials)
}
