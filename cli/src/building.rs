//! What the subcommands that call Go share: signals, progress on a terminal, and the build's errors as outcomes.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use gofence_launcher::Interruptions;
use gofence_toolexec::{BuildFailure, Error, stop_builds};

use crate::outcome::{ErrorCode, Failure, Outcome};

/// A warm build is over before this, and shows nothing.
const PATIENCE: Duration = Duration::from_secs(2);
const CLEAR_LINE: &str = "\r\x1b[K";
const SIGNALS_EVERY: Duration = Duration::from_millis(10);
/// How long stopped work has to return. What takes longer waits for input or a lock, and has no files.
const UNWINDING: Duration = Duration::from_millis(500);

/// Runs `work`. After a signal this does not return: it clears the build away, reports and exits.
pub fn unless_interrupted<T>(
    signals: &Interruptions,
    json: bool,
    work: impl FnOnce() -> T,
) -> anyhow::Result<T> {
    let started = Instant::now();
    let (running, ended) = mpsc::channel::<()>();
    let watch = move || {
        let goes_on = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        while goes_on(SIGNALS_EVERY) {
            if let Some(signal) = signals.pending() {
                stop_builds();
                if goes_on(UNWINDING) {
                    exit_after(signal, started, json);
                }
            }
        }
    };
    let done = thread::scope(|scope| {
        let watcher = thread::Builder::new().spawn_scoped(scope, watch);
        let watcher = watcher.context("cannot start a thread")?;
        let done = work();
        drop(running);
        // The caller may fork next, so the thread must be gone and not only finished.
        _ = watcher.join();
        anyhow::Ok(done)
    })?;
    if let Some(signal) = signals.pending() {
        drop(done);
        exit_after(signal, started, json);
    }
    Ok(done)
}

fn exit_after(signal: i32, started: Instant, json: bool) -> ! {
    let outcome = Outcome::interrupted(signal).with_duration(started.elapsed());
    std::process::exit(outcome.report(json).into())
}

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
