//! What `run` and `sh` share.

use std::process::ExitCode;

use gofence_launcher::{Call, Ending, Finished, Output};

use crate::outcome::{ErrorCode, Outcome};

/// Whether `--` stands before the command line's last `count` words, which clap does not tell.
pub fn follow_separator(count: usize) -> bool {
    let before = std::env::args_os().rev().nth(count);
    before.is_some_and(|before| before == "--")
}

pub fn output(json: bool) -> Output {
    if json {
        Output::Capture
    } else {
        Output::Stream
    }
}

pub fn outcome(finished: Finished, json: bool) -> Outcome {
    let denials = finished.denials;
    let outcome = match finished.ending {
        Ending::Exited(code) => Outcome::exited(code, &denials),
        Ending::Limit(limit) => {
            Outcome::error(ErrorCode::LimitReached, limit.to_string()).with_denials(&denials)
        }
        Ending::Refused(denials) => Outcome::refused(&denials),
    };
    Outcome {
        stdout: text(finished.stdout),
        stderr: text(finished.stderr),
        truncated: finished.truncated,
        ..outcome
    }
    .with_changes(finished.recorded, json)
}

/// Prints the outcome, and stays for the call's job if it has left one.
pub fn finish(call: Call, outcome: Outcome, json: bool) -> ExitCode {
    let code = outcome.with_job(call.job(), json).report(json);
    call.end(code);
    code.into()
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
