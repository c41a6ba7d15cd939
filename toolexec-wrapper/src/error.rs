//! Why a build could not be done. Each message says what to do next.

use std::io;
use std::path::Path;
use std::process::ExitStatus;

use gofence_policy_core::Denial;

use crate::toolchain::OLDEST_MINOR;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no `go` on PATH; install Go 1.{OLDEST_MINOR} or later from https://go.dev/dl"
    )]
    NoGo,
    #[error("{0} is too old; install Go 1.{OLDEST_MINOR} or later from https://go.dev/dl")]
    OldGo(String),
    #[error("{0}")]
    Policy(String),
    #[error("{0}")]
    Input(String),
    #[error("{}", .0.iter().map(Denial::to_string).collect::<Vec<_>>().join("\n"))]
    Refused(Vec<Denial>),
    /// The toolchain or the rewriter did something that gofence cannot go on from.
    #[error("{0}")]
    Toolchain(String),
    #[error("cannot {action} {path}: {cause}")]
    Io {
        action: &'static str,
        path: String,
        cause: io::Error,
    },
}

pub(crate) trait Doing<T> {
    fn doing(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, Error>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, Error> {
        self.map_err(|cause| Error::Io {
            action,
            path: path.as_ref().display().to_string(),
            cause,
        })
    }
}

/// A tool that a signal ended says nothing, which must not pass for a compile error.
pub(crate) fn exit_code(tool: &str, status: ExitStatus) -> Result<i32, Error> {
    let killed = || {
        Error::Toolchain(format!(
            "{tool} was ended by the system or a user ({status})"
        ))
    };
    status.code().ok_or_else(killed)
}
