//! `gofence sh`: judges a shell command, and runs it.

use std::process::ExitCode;
use std::time::Instant;

use clap::Args as _;
use gofence_judge::{Action, Fence, Verdict};
use gofence_launcher::{Call, Session};
use gofence_policy_core::text::{quoted, visible};

use super::launch::{self, follow_separator};

use crate::outcome::{Outcome, bad_input, note};
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = "\
Examples:
  gofence sh 'git log --oneline | head -5'
  gofence sh --check -- git push    Exit 126, and say why it would be refused";

/// Judge a bash command, and run it in the current folder, or in the workspace if that is elsewhere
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
    #[command(flatten)]
    mcp: crate::mcp::ScriptFlags,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    if let Some(flag) = late_flag(&args.script) {
        let advice = "Put it before the script or, if it is the command's own, put `--` there.";
        let flag = visible(flag);
        return Err(bad_input(format!(
            "{flag} follows the script, so nothing ran. {advice}"
        )));
    }
    let script = script(&args.script);
    let policy = args.policy.load()?;
    if policy.disabled {
        note("the sandbox is off: the policy says enabled: false");
    }
    let mut call = match args.check {
        true => Call::default(),
        false => Call::begin(&policy)?,
    };
    let fence = args.mcp.tell(crate::fence::here(policy)?)?;
    let outcome = if args.check {
        check(&fence, &script)
    } else {
        let output = launch::output(args.json);
        launch::outcome(
            call.run_script(Session::new(fence), &script, output)?,
            args.json,
        )
    };
    let outcome = outcome.with_duration(started.elapsed());
    Ok(launch::finish(call, outcome, args.json))
}

/// In `git commit -m 'two words'`, the caller's shell has taken away quotes that the command needs.
fn script(words: &[String]) -> String {
    let is_whole = words.first().is_some_and(|first| is_phrase(first));
    let words = words.iter().map(|word| {
        if is_phrase(word) && !is_whole {
            quoted(word)
        } else {
            word.clone()
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

fn is_phrase(word: &str) -> bool {
    word.is_empty() || word.contains(char::is_whitespace)
}

/// A flag that seems meant for gofence: after a quoted script, or with no other kind after a lone word.
fn late_flag(words: &[String]) -> Option<&String> {
    let (first, rest) = words.split_first()?;
    if !rest.iter().any(|word| word.starts_with("--")) || follow_separator(words.len()) {
        return None;
    }
    let command = Args::augment_args(clap::Command::new("sh"));
    let is_own = |word: &&String| {
        let name = word
            .strip_prefix("--")
            .and_then(|flag| flag.split('=').next());
        name.is_some() && command.get_arguments().any(|flag| flag.get_long() == name)
    };
    let flag = rest
        .iter()
        .find(|word| is_own(word) || is_phrase(first) && *word == "--help")?;
    let reordered = [String::new()]
        .into_iter()
        .chain(rest.iter().cloned())
        .chain([first.clone()]);
    let matches = command.try_get_matches_from(reordered).ok();
    let script = matches.as_ref().and_then(|it| it.get_raw("script"));
    let is_lone = script.is_some_and(|script| script.len() == 1);
    (is_phrase(first) || is_lone).then_some(flag)
}

fn check(fence: &Fence, script: &str) -> Outcome {
    let assessed = fence.assess(Action::Script(script));
    if assessed.verdict != Verdict::Allow {
        return Outcome::refused(&assessed.denials);
    }
    for denial in &assessed.denials {
        note(&denial.message("would be denied"));
    }
    Outcome::exited(0, &assessed.denials)
}
