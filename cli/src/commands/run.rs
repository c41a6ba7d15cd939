//! `gofence run`: builds a program, and runs it within the limits.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use gofence_launcher::{Call, Interruptions, Session};
use gofence_toolexec::{Build, Source};

use super::launch::{self, follow_separator};

use crate::building::{failed, relay, unless_interrupted, with_progress};
use crate::outcome::bad_input;
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = "\
Examples:
  gofence run main.go
  gofence run --allow-net=api.example.com:443 ./cmd/report -- --year 2026
  gofence run --json - < main.go";

/// Build a Go program, and run it in the current folder
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A Go file, a folder, or - for stdin
    #[arg(value_name = "FILE|DIR|-")]
    source: PathBuf,
    /// The program's arguments; put -- before them if one starts with a dash
    args: Vec<OsString>,
    /// Print one JSON object that holds the output
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Args {
    fn command_line(&self) -> String {
        let words = [self.source.as_os_str()]
            .into_iter()
            .chain(self.args.iter().map(OsString::as_os_str));
        let words: Vec<_> = words
            .map(|word| word.to_string_lossy().into_owned())
            .collect();
        format!("run {}", gofence_judge::command_line(&words))
    }
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let started = Instant::now();
    let is_source =
        |path: &Path| path.extension().is_some_and(|extension| extension == "go") && path.is_file();
    let first = args.args.first().map(Path::new);
    let has_two = is_source(&args.source) && first.is_some_and(is_source);
    if has_two && !follow_separator(args.args.len()) {
        return Err(bad_input(
            "run takes one file. Name the folder to build several, or put `--` before the program's arguments.",
        ));
    }
    let policy = args.policy.load()?;
    let captured = RefCell::new(String::new());
    let tell = |text: &str| {
        if args.json {
            captured.borrow_mut().push_str(text)
        } else {
            relay(text)
        }
    };
    // Held until the program takes over, so that no signal falls in between.
    let signals = Interruptions::catch();
    let built = unless_interrupted(&signals, args.json, || {
        let source = Source::open(&args.source)?;
        with_progress(|| Build::new(&source, &policy, &|line| tell(&format!("{line}\n"))))
    })?;
    let mut call = Call::default();
    let mut outcome = match built {
        Err(failure) => failed(failure, args.json),
        Ok(build) => {
            tell(&build.notes);
            call = Call::begin(&policy)?;
            let session = Session::new(crate::fence::here(policy)?).named(args.command_line());
            let (program, output) = (&build.program.path, launch::output(args.json));
            launch::outcome(
                call.run_program(session, program, &args.args, output)?,
                args.json,
            )
        }
    };
    drop(signals);
    outcome.stderr.insert_str(0, &captured.borrow());
    let outcome = outcome.with_duration(started.elapsed());
    Ok(launch::finish(call, outcome, args.json))
}
