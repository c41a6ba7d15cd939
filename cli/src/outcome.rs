//! How a call ended: the exit code, and the one object that `--json` prints whatever happens.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use gofence_journal::{Changes, Recorded};
use gofence_launcher::jobs::Started;
use gofence_policy_core::text::visible;
use gofence_policy_core::{Denial, Kind, Operation};
use serde::{Deserialize, Serialize};

pub const EXIT_FAILED: u8 = 1;
pub const EXIT_LIMIT: u8 = 124;
pub const EXIT_ERROR: u8 = 125;
pub const EXIT_REFUSED: u8 = 126;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub status: Status,
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
    pub truncated: bool,
    pub duration_ms: u64,
    pub denials: Vec<DenialReport>,
    pub error: Option<ErrorReport>,
    /// Its id for `gofence undo`, if it changed anything.
    pub run: Option<String>,
    pub changes: Changes,
    /// Its id for `gofence jobs`, if the call has left one running.
    pub job: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Ok,
    Failed,
    BuildError,
    Refused,
    Limit,
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DenialReport {
    pub operation: Operation,
    pub target: String,
    pub rule: String,
    pub source: String,
    pub hint: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ErrorReport {
    pub code: ErrorCode,
    pub message: String,
    /// What a model should do next.
    pub ai_message: String,
    /// Whether another try can succeed without the user changing anything.
    pub recoverable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    CommandBlocked,
    CommandFailed,
    PathDenied,
    NetworkDenied,
    ImportDenied,
    BuildFailed,
    LimitReached,
    EditFailed,
    UndoFailed,
    BadPolicy,
    BadInput,
    Internal,
}

impl ErrorCode {
    fn of(operation: Operation) -> Self {
        match operation {
            Operation::Read | Operation::Write => Self::PathDenied,
            Operation::Connect | Operation::Listen => Self::NetworkDenied,
            Operation::Import => Self::ImportDenied,
            Operation::Exec | Operation::Env | Operation::Signal => Self::CommandBlocked,
        }
    }
}

/// An error with a code of its own. Any other that ends a subcommand is `INTERNAL`.
#[derive(Debug)]
pub struct Failure(pub ErrorCode, pub String);

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for Failure {}

pub fn bad_input(message: impl ToString) -> anyhow::Error {
    Failure(ErrorCode::BadInput, message.to_string()).into()
}

impl Outcome {
    /// A program or command ran to its end.
    pub fn exited(exit_code: i32, denials: &[Denial]) -> Self {
        let mut outcome = Self::default().with_denials(denials);
        if exit_code != 0 {
            let message = format!("exited with status {exit_code}");
            let cause = denials.iter().rfind(|it| it.operation != Operation::Env);
            (outcome.status, outcome.exit_code) = (Status::Failed, exit_code);
            outcome.error = Some(match cause {
                Some(denial) => ErrorReport::denied(denial, format!("{message} after a denial")),
                None => ErrorReport::new(ErrorCode::CommandFailed, message),
            });
        }
        outcome
    }

    /// A signal came before there was a program to pass it on to.
    pub fn interrupted(signal: i32) -> Self {
        let message = format!("signal {signal} stopped the build, and nothing ran");
        Self {
            error: Some(ErrorReport {
                ai_message: format!(
                    "{message}\nThe source is not at fault. Try again if it is still wanted."
                ),
                ..ErrorReport::new(ErrorCode::CommandFailed, message)
            }),
            ..Self::exited(128 + signal, &[])
        }
    }

    /// gofence did the job itself, and has this to say.
    pub fn done(stdout: String, stderr: String) -> Self {
        Self {
            stdout,
            stderr,
            ..Self::default()
        }
    }

    /// The policy refused, and nothing ran.
    pub fn refused(denials: &[Denial]) -> Self {
        let lines: Vec<_> = denials.iter().map(Denial::to_string).collect();
        let report = |first| ErrorReport::denied(first, lines.join("\n"));
        Self {
            status: Status::Refused,
            exit_code: EXIT_REFUSED.into(),
            error: denials.first().map(report),
            ..Self::default()
        }
        .with_denials(denials)
    }

    /// A build, an edit or an undo failed, a limit was reached, or gofence could not do its job.
    pub fn error(code: ErrorCode, message: impl Into<String>) -> Self {
        let (status, exit_code) = match code {
            ErrorCode::BuildFailed => (Status::BuildError, EXIT_FAILED),
            ErrorCode::EditFailed | ErrorCode::UndoFailed => (Status::Failed, EXIT_FAILED),
            ErrorCode::LimitReached => (Status::Limit, EXIT_LIMIT),
            _ => (Status::Error, EXIT_ERROR),
        };
        Self {
            status,
            exit_code: exit_code.into(),
            error: Some(ErrorReport::new(code, message.into())),
            ..Self::default()
        }
    }

    pub fn from_error(error: &anyhow::Error) -> Self {
        let code = error
            .downcast_ref::<Failure>()
            .map_or(ErrorCode::Internal, |failure| failure.0);
        Self::error(code, format!("{error:#}"))
    }

    pub fn with_denials(mut self, denials: &[Denial]) -> Self {
        self.denials = denials.iter().map(DenialReport::from).collect();
        self
    }

    /// Adds what the run changed, and tells of what it destroyed: in `stderr` if that is captured.
    pub fn with_changes(mut self, recorded: Option<Recorded>, is_captured: bool) -> Self {
        let Some(recorded) = recorded else {
            return self;
        };
        for line in recorded.warnings.iter().chain(&recorded.undo_line) {
            self.tell(line, is_captured);
        }
        (self.run, self.changes) = (recorded.run, recorded.changes);
        self
    }

    pub fn with_job(mut self, job: Option<&Started>, is_captured: bool) -> Self {
        if let Some(job) = job {
            self.tell(&job.line, is_captured);
            self.job = Some(job.id.clone());
        }
        self
    }

    fn tell(&mut self, line: &str, is_captured: bool) {
        if !is_captured {
            note(line);
        } else if self.stderr.is_empty() || self.stderr.ends_with('\n') {
            self.stderr += &format!("gofence: {line}\n");
        } else {
            self.stderr += &format!("\ngofence: {line}\n");
        }
    }

    pub fn with_duration(mut self, duration: Duration) -> Self {
        self.duration_ms = duration.as_millis().try_into().unwrap_or(u64::MAX);
        self
    }

    /// Prints the object, or else the error's message unless the program or the compiler has spoken
    /// for itself, and gives the exit code.
    pub fn finish(self, json: bool) -> ExitCode {
        self.report(json).into()
    }

    /// [`Self::finish`], with the code as a number.
    pub fn report(self, json: bool) -> u8 {
        if json {
            let object = serde_json::to_string(&self).expect("an outcome holds only plain data");
            if let Err(error) = print(object + "\n") {
                note(&format!("{error:#}"));
                return EXIT_ERROR;
            }
        } else if let Some(error) = &self.error
            && (matches!(error.code, ErrorCode::EditFailed | ErrorCode::UndoFailed)
                || !matches!(self.status, Status::Failed | Status::BuildError))
        {
            note(&error.message);
        }
        u8::try_from(self.exit_code).unwrap_or(u8::MAX)
    }
}

impl From<&Denial> for DenialReport {
    fn from(denial: &Denial) -> Self {
        Self {
            operation: denial.operation,
            target: denial.target.clone(),
            rule: denial.rule.clone(),
            source: denial.source.clone(),
            hint: denial.hint.clone(),
        }
    }
}

impl ErrorReport {
    fn new(code: ErrorCode, message: String) -> Self {
        let (next, recoverable) = match code {
            ErrorCode::CommandFailed => ("Read its output, fix the cause and try again.", true),
            ErrorCode::BuildFailed => ("Fix the compile errors and try again.", true),
            ErrorCode::EditFailed => ("Nothing was changed. Correct the edit and try again.", true),
            ErrorCode::LimitReached => (
                "Do less in one call, or ask the user to raise the limit.",
                true,
            ),
            ErrorCode::UndoFailed => ("Follow the advice above, or stop and tell the user.", true),
            ErrorCode::BadInput => ("Correct the call and try again.", true),
            _ => (
                "Nothing in the call can fix this. Stop and tell the user.",
                false,
            ),
        };
        Self {
            code,
            ai_message: format!("{}\n{next}", message.trim_end()),
            message,
            recoverable,
        }
    }

    fn denied(denial: &Denial, message: String) -> Self {
        let recoverable = denial.kind == Kind::Unlisted || denial.operation == Operation::Import;
        Self {
            code: ErrorCode::of(denial.operation),
            ai_message: denial.to_string(),
            message,
            recoverable,
        }
    }
}

pub fn success_or(code: u8, succeeded: bool) -> ExitCode {
    ExitCode::from(if succeeded { 0 } else { code })
}

/// `path`, safe to print.
pub fn shown(path: &Path) -> String {
    visible(&path.to_string_lossy()).into_owned()
}

/// The last place at or before `near` where `text` can be cut.
pub fn boundary(text: &str, near: usize) -> usize {
    let found = (0..=near).rfind(|at| text.is_char_boundary(*at));
    found.unwrap_or(0)
}

/// Writes to stdout. A reader that has gone away is no error.
pub fn print(text: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.as_ref());
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}

/// Writes a line to stderr, as gofence's own. Unlike `eprintln!` it cannot panic.
pub fn note(message: &str) {
    let message = message.strip_prefix("gofence: ").unwrap_or(message);
    _ = io::stderr().write_all(format!("gofence: {message}\n").as_bytes());
}
