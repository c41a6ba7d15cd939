//! How `gofence run` and the wrappers that its `go build` starts talk: through two files in the
//! build's cache entry, which a variable names.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gofence_policy_core::{Denial, Policy};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::Doing;

const VARIABLE: &str = "GOFENCE_BUILD";
const POLICY: &str = "policy";
const REPORT: &str = "report";

pub(crate) struct Handoff(PathBuf);

#[derive(Serialize, Deserialize)]
enum Report {
    Refused(Vec<Denial>),
    Failed(String),
}

impl Handoff {
    pub fn new(entry: &Path, compiled_policy: &str) -> Result<Self, Error> {
        _ = fs::remove_file(entry.join(REPORT));
        fs::write(entry.join(POLICY), compiled_policy).doing("write in", entry)?;
        Ok(Self(entry.to_owned()))
    }

    pub fn offer_to(&self, go: &mut Command) {
        go.env(VARIABLE, &self.0);
    }

    pub fn of_caller() -> Option<Self> {
        env::var_os(VARIABLE).map(|entry| Self(entry.into()))
    }

    pub fn policy(&self) -> Result<Policy, Error> {
        let path = self.0.join(POLICY);
        Policy::from_compiled(&fs::read(&path).doing("read", &path)?)
            .map_err(|error| Error::Policy(error.to_string()))
    }

    /// If this fails, the error still reaches the user as the build's output.
    pub fn report(&self, error: &Error) {
        let report = match error {
            Error::Refused(denials) => Report::Refused(denials.clone()),
            _ => Report::Failed(error.to_string()),
        };
        _ = serde_json::to_vec(&report).map(|text| fs::write(self.0.join(REPORT), text));
    }

    pub fn reported(&self) -> Option<Error> {
        let text = fs::read(self.0.join(REPORT)).ok()?;
        Some(match serde_json::from_slice(&text).ok()? {
            Report::Refused(denials) => Error::Refused(denials),
            Report::Failed(message) => Error::Toolchain(message),
        })
    }
}
