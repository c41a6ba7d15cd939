//! What the subcommands that call Go share: progress on a terminal, and the build's errors as outcomes.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use gofence_toolexec::{BuildFailure, Error};

use crate::outcome::{ErrorCode, Failure, Outcome};

/// A warm build is over before this, and shows nothing.
const PATIENCE: Duration = Duration::from_secs(2);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Runs `build`, with a ticking line on stderr if that is a terminal and the build is slow.
pub fn with_progress<T>(build: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return build();
    }
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (started, mut wait) = (Instant::now(), PATIENCE);
            while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let seconds = started.elapsed().as_secs();
                _ = write!(
                    io::stderr(),
                    "{CLEAR_LINE}gofence: building, {seconds} s (the first build takes half a minute)\r"
                );
                wait = Duration::from_secs(1);
            }
            if wait != PATIENCE {
                _ = write!(io::stderr(), "{CLEAR_LINE}");
            }
        });
        let built = build();
        drop(running);
        built
    })
}

/// Passes on the toolchain's own words.
pub fn relay(text: &str) {
    let clears = io::stderr().is_terminal() && !text.is_empty();
    let clear = if clears { CLEAR_LINE } else { "" };
    _ = write!(io::stderr(), "{clear}{text}");
}

pub fn coded(error: Error) -> anyhow::Error {
    let code = match error {
        Error::Policy(_) => ErrorCode::BadPolicy,
        Error::Input(_) => ErrorCode::BadInput,
        _ => ErrorCode::Internal,
    };
    Failure(code, error.to_string()).into()
}

/// Without `json`, a compile error is printed here, exactly as Go gave it.
pub fn failed(failure: BuildFailure, json: bool) -> Outcome {
    match failure {
        BuildFailure::Compile(text) if json => Outcome {
            stderr: text.clone(),
            ..Outcome::error(ErrorCode::BuildFailed, text)
        },
        BuildFailure::Compile(text) => {
            relay(&text);
            Outcome::error(ErrorCode::BuildFailed, text)
        }
        BuildFailure::Other(Error::Refused(denials)) => Outcome::refused(&denials),
        BuildFailure::Other(error) => Outcome::from_error(&coded(error)),
    }
}
