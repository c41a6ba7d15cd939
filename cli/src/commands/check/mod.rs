//! `gofence check`: what a program would ask of the policy, without running it.

mod calls;
mod finding;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use gofence_judge::Fence;
use gofence_launcher::Interruptions;
use gofence_toolexec::{Source, Survey};
use serde::Serialize;

use crate::building::{failed, relay, unless_interrupted, with_progress};
use crate::outcome::{Outcome, print};
use crate::policy_flags::PolicyFlags;
use finding::{Finding, Label};

const EXAMPLES: &str = "\
Examples:
  gofence check main.go
  gofence check --json --policy read-only ./cmd/report";

/// List a Go program's sensitive calls and their verdicts; exit 126 if one is sure to be refused
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A Go file, a folder, or - for stdin
    #[arg(value_name = "FILE|DIR")]
    source: PathBuf,
    /// Print one JSON object, with the list as `findings`
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    findings: &'a [Finding],
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    let fence = crate::fence::here(args.policy.load()?)?;
    let surveyed = unless_interrupted(&Interruptions::catch(), args.json, || {
        let source = Source::open(&args.source)?;
        with_progress(|| Survey::new(&source, &fence))
    })?;
    let survey = match surveyed {
        Ok(survey) => survey,
        Err(failure) => {
            let outcome = failed(failure, args.json).with_duration(started.elapsed());
            return Ok(outcome.finish(args.json));
        }
    };
    let findings = findings(&survey, &fence);
    let refused = labelled(&findings, Label::Refused);
    let denials: Vec<_> = refused.flat_map(|it| it.denials.clone()).collect();
    let mut outcome = if denials.is_empty() {
        Outcome::default()
    } else {
        Outcome::refused(&denials)
    };
    (outcome.stdout, outcome.stderr) = (text(&findings), survey.notes);
    let (outcome, findings) = (&outcome.with_duration(started.elapsed()), &findings);
    if args.json {
        print(serde_json::to_string(&Report { outcome, findings })? + "\n")?;
    } else {
        relay(&outcome.stderr);
        print(&outcome.stdout)?;
    }
    Ok(u8::try_from(outcome.exit_code)?.into())
}

fn findings(survey: &Survey, fence: &Fence) -> Vec<Finding> {
    let gate = survey
        .gate
        .iter()
        .map(|(action, denial)| Finding::of_gate(*action, denial, fence.policy()));
    let mut findings: Vec<_> = gate.chain(calls::judge(&survey.usage, fence)).collect();
    findings.sort_by_cached_key(|finding| {
        let (file, line) = finding.source.rsplit_once(':').unwrap_or_default();
        (file.to_owned(), line.parse::<u64>().ok())
    });
    findings
}

fn labelled(findings: &[Finding], verdict: Label) -> impl Iterator<Item = &Finding> {
    findings.iter().filter(move |it| it.verdict == verdict)
}

fn text(findings: &[Finding]) -> String {
    let count = |verdict| match labelled(findings, verdict).count() {
        0 => None,
        count => Some(format!("{count} {}", verdict.name())),
    };
    let counts: Vec<_> = Label::ALL.into_iter().filter_map(count).collect();
    let summary = if counts.is_empty() {
        "no sensitive calls or imports".into()
    } else {
        counts.join(", ")
    };
    let lines: String = findings.iter().map(|it| format!("{it}\n")).collect();
    format!("{lines}gofence: {summary}\n")
}
