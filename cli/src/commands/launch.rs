//! What `run` and `sh` share.

use gofence_launcher::{Ending, Finished, Output};

use crate::outcome::{ErrorCode, Outcome};

/// Whether `--` stands before the command line's last `count` words, which clap does not tell.
pub fn follow_separator(count: usize) -> bool {
    std::env::args_os()
        .rev()
        .nth(count)
        .is_some_and(|before| before == "--")
}

pub fn output(json: bool) -> Output {
    if json {
        Output::Capture
    } else {
        Output::Stream
    }
}

pub fn outcome(finished: Finished) -> Outcome {
    let Finished {
        ending,
        stdout,
        stderr,
        truncated,
        denials,
    } = finished;
    let outcome = match ending {
        Ending::Exited(code) => Outcome::exited(code, &denials),
        Ending::Limit(limit) => {
            Outcome::error(ErrorCode::LimitReached, limit.to_string()).with_denials(&denials)
        }
        Ending::Refused(denials) => Outcome::refused(&denials),
    };
    Outcome {
        stdout: text(stdout),
        stderr: text(stderr),
        truncated,
        ..outcome
    }
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
