//! `gofence policy trust`: the user's word that a project's policy may hold.

use std::fmt::Write;

use gofence_policy_core::{BoundPolicy, Start, folders};
use gofence_policy_file::project::{self, Place};
use gofence_policy_file::{authoring, named_by_variable};

use crate::outcome::{bad_input, note, print, shown};
use crate::policy_flags::coded;

/// Let the project's .gofence.yaml hold, as it and the files that it extends are now. Read them first
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gofence policy show .gofence.yaml\n  gofence policy trust\n  gofence policy trust --revoke"
)]
pub struct Args {
    /// Take the trust back, so that the file is ignored again
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let start = Start::here()?;
    // A supervisor keeps the records out of reach. Without one, only the scratch folder shows a sandbox.
    if folders::is_inherited(&start.scratch) {
        return Err(bad_input(
            "sandboxed code cannot change what is trusted. Ask the user to run this in a terminal of their own",
        ));
    }
    let place = Place::new(start.clone());
    if args.revoke {
        return print(match place.revoke().map_err(coded)? {
            Some(file) => format!("{} is no longer trusted.\n", shown(&file)),
            None => format!("No {} is trusted here.\n", project::FILE),
        });
    }
    let project::Trusted { loaded, files } = place.trust().map_err(coded)?;
    let lints = authoring::lint(&loaded.policy, &start);
    for warning in loaded.warnings.iter().chain(&lints) {
        note(&format!("warning: {warning}"));
    }
    let mut text = String::new();
    for file in files {
        writeln!(text, "Trusted {}", shown(&file))?;
    }
    let bound = BoundPolicy::new(loaded.policy, start);
    writeln!(
        text,
        "Its workspace is {}. After any change, run `gofence policy trust` again.",
        shown(bound.workspace())
    )?;
    if named_by_variable().is_some() {
        note("warning: GOFENCE_POLICY is set, and ranks before the project's policy");
    }
    print(text)
}
