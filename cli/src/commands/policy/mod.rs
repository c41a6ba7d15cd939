//! `gofence policy`: writing, checking and reading policies.

mod init;
mod learn;
mod trust;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use gofence_policy_core::{Policy, Start};
use gofence_policy_file::{Loaded, Narrowing, authoring, project};

use crate::outcome::{Outcome, bad_input, note, print, shown};
use crate::policy_flags::PolicyFlags;

/// Write, check and read policies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gofence policy init && gofence policy describe")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Init(init::Args),
    Trust(trust::Args),
    /// Load a policy, and warn of rules that can never take effect
    #[command(after_help = "Example:\n  gofence policy check ci.yaml")]
    Check {
        #[command(flatten)]
        subject: Subject,
        /// Print one JSON object, with the warnings in its `stderr`
        #[arg(long)]
        json: bool,
    },
    /// Print the effective policy, with presets and flags merged in, as YAML that loads again
    #[command(after_help = "Example:\n  gofence policy show workspace --allow-net=example.com")]
    Show(Subject),
    /// Print a short plain-language account of a policy, for a model's prompt
    #[command(after_help = "Example:\n  gofence policy describe develop")]
    Describe(Subject),
    /// Print the JSON Schema of a policy file
    #[command(after_help = "Example:\n  gofence policy schema > gofence.schema.json")]
    Schema,
    /// Turn a safecmd config.ini into a policy, and list what could not be carried over
    #[command(
        after_help = "Example:\n  gofence policy import ~/.config/safecmd/config.ini > policy.yaml"
    )]
    Import {
        /// The config.ini, or - for stdin
        file: PathBuf,
    },
    Learn(learn::Args),
}

// The policy that a subcommand is about.
#[derive(clap::Args)]
struct Subject {
    /// The same as --policy
    #[arg(value_name = "FILE|PRESET", conflicts_with = "policy")]
    name: Option<PathBuf>,
    #[command(flatten)]
    flags: PolicyFlags,
}

impl Args {
    pub fn json(&self) -> bool {
        matches!(self.command, Command::Check { json: true, .. })
    }
}

impl Subject {
    fn loaded(&self) -> anyhow::Result<Loaded> {
        let mut flags = self.flags.clone();
        flags.policy = flags.policy.or_else(|| self.name.clone());
        flags.loaded(Narrowing::default())
    }

    /// Stdout is the policy alone, so where it came from goes to stderr.
    fn policy(&self) -> anyhow::Result<Policy> {
        let loaded = self.loaded()?;
        if project::is_source_of(&loaded) {
            note(&format!("this is the {}", loaded.source));
        }
        for warning in &loaded.warnings {
            note(&format!("warning: {warning}"));
        }
        Ok(loaded.policy)
    }
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    match &args.command {
        Command::Init(args) => init::run(args)?,
        Command::Trust(args) => trust::run(args)?,
        Command::Check { subject, json } => return check(subject, *json),
        Command::Show(subject) => print(authoring::show(&subject.policy()?))?,
        Command::Describe(subject) => print(authoring::describe(&subject.policy()?))?,
        Command::Schema => print(authoring::schema())?,
        Command::Import { file } => import(file)?,
        Command::Learn(args) => learn::run(args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn check(subject: &Subject, json: bool) -> anyhow::Result<ExitCode> {
    let loaded = subject.loaded()?;
    let (source, mut warnings) = (loaded.source, loaded.warnings);
    warnings.extend(authoring::lint(&loaded.policy, &Start::here()?));
    let verdict = match warnings.len() {
        0 => format!("{source}: ok\n"),
        1 => format!("{source}: ok, with 1 warning\n"),
        count => format!("{source}: ok, with {count} warnings\n"),
    };
    let warnings = warnings
        .iter()
        .map(|warning| format!("gofence: warning: {warning}"));
    if json {
        let stderr = warnings.map(|line| line + "\n").collect();
        return Ok(Outcome::done(verdict, stderr).finish(true));
    }
    warnings.for_each(|line| note(&line));
    print(verdict)?;
    Ok(ExitCode::SUCCESS)
}

fn import(file: &Path) -> anyhow::Result<()> {
    let name = shown(file);
    let proposal = if name == "-" {
        authoring::import_safecmd("stdin", io::stdin().lock())
    } else {
        let content =
            File::open(file).map_err(|error| bad_input(format!("cannot read {name}: {error}")))?;
        authoring::import_safecmd(&name, content)
    };
    let proposal = proposal.map_err(bad_input)?;
    for line in &proposal.left_out {
        note(&format!("not carried over: {line}"));
    }
    print(proposal.yaml)
}
