//! `gofence audit`: summarises audit logs.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use gofence_launcher::audit::{self, ReadError, Summary};
use gofence_policy_core::text::visible;

use crate::outcome::{bad_input, note, print, shown};
use crate::policy_flags::PolicyFlags;

const MOST_RULES: usize = 10;
const MOST_WARNINGS: usize = 5;

/// Summarise the audit log: the rules hit most, counts by day, and retries after a denial
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gofence audit ~/gofence.jsonl")]
pub struct Args {
    /// The logs to read [default: the policy's audit.file]
    files: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let mut files = args.files.clone();
    if files.is_empty() {
        let advice = "the policy keeps no audit log; name a log, or set audit.file in the policy";
        let audit = args.policy.load()?.audit.ok_or_else(|| bad_input(advice))?;
        let file = audit.file.to_path_buf();
        // The log is made by its first record.
        files.extend(Some(file).filter(|file| !matches!(file.try_exists(), Ok(false))));
    }
    let mut summary = Summary::default();
    files
        .iter()
        .try_for_each(|file| add_log(&mut summary, file))?;
    print(render(&summary)?)?;
    Ok(ExitCode::SUCCESS)
}

fn add_log(summary: &mut Summary, file: &Path) -> anyhow::Result<()> {
    let name = shown(file);
    let unreadable = |error| bad_input(format!("cannot read the audit log {name}: {error}"));
    let (mut read, mut skipped, mut is_foreign) = (0, 0, false);
    for record in audit::read(file).map_err(unreadable)? {
        match record {
            Ok(record) => {
                read += 1;
                summary.add(&record);
            }
            Err(ReadError::Io(error)) => return Err(unreadable(error)),
            Err(error) => {
                skipped += 1;
                is_foreign |= !matches!(error, ReadError::Torn(_));
                if skipped <= MOST_WARNINGS {
                    note(&format!("warning: {name}: {error}; it is left out"));
                }
            }
        }
    }
    if skipped > MOST_WARNINGS {
        let more = skipped - MOST_WARNINGS;
        note(&format!("warning: {name}: {more} more lines are left out"));
    }
    if read == 0 && is_foreign {
        let message = format!("{name} holds no audit record that this gofence can read");
        return Err(bad_input(message));
    }
    Ok(())
}

fn render(summary: &Summary) -> anyhow::Result<String> {
    if summary.days.is_empty() {
        return Ok("The audit log has no records.\n".into());
    }
    let mut text =
        String::from("Day (UTC)   Denials  Retries  Approved  Declined  Commands  Failed\n");
    for (day, counts) in &summary.days {
        let audit::Counts {
            denials,
            retries,
            approved,
            declined,
            commands,
            failed,
        } = counts;
        writeln!(
            text,
            "{day}  {denials:7}  {retries:7}  {approved:8}  {declined:8}  {commands:8}  {failed:6}"
        )?;
    }
    let rules = summary.rules();
    if !rules.is_empty() {
        text.push_str("\nRules hit most:\nDenials  Retries  Operation  Rule\n");
    }
    for ((operation, rule), counts) in rules.iter().take(MOST_RULES) {
        let (denials, retries) = (counts.denials, counts.retries);
        let (operation, rule) = (operation.name(), visible(rule));
        writeln!(text, "{denials:7}  {retries:7}  {operation:9}  {rule}")?;
    }
    if rules.len() > MOST_RULES {
        writeln!(text, "and {} more rules", rules.len() - MOST_RULES)?;
    }
    let retries: u64 = summary.days.values().map(|counts| counts.retries).sum();
    writeln!(
        text,
        "\nRetries after a denial (the same refusal again within five minutes): {retries}"
    )?;
    Ok(text)
}
