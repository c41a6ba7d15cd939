//! The policy as every front end asks it.

use std::ffi::OsString;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gofence_policy_core::{BoundPolicy, Decision, Policy, Start};

use crate::{Findings, Invocation, Variables, shell};

/// A [`BoundPolicy`] that also answers for commands and scripts.
pub struct Fence {
    bound: BoundPolicy,
    pub(crate) supervised: fn(&Policy) -> bool,
    pub(crate) agent_preset: fn() -> Option<Policy>,
    pub(crate) agent: OnceLock<Option<Box<Self>>>,
    pub(crate) script_folder: Option<PathBuf>,
    pub(crate) script_input: String,
}

impl Deref for Fence {
    type Target = BoundPolicy;

    fn deref(&self) -> &BoundPolicy {
        &self.bound
    }
}

impl Fence {
    /// It counts on no supervisor, until [`Self::supervised_if`] tells it of one.
    pub fn new(policy: Policy, start: Start) -> Self {
        Self {
            bound: BoundPolicy::new(policy, start),
            supervised: |_| false,
            agent_preset: || None,
            agent: OnceLock::new(),
            script_folder: None,
            script_input: String::new(),
        }
    }

    /// `supervised` tells whether a supervisor will judge all that a command does. It is asked only
    /// when something could be left to one.
    pub fn supervised_if(self, supervised: fn(&Policy) -> bool) -> Self {
        Self { supervised, ..self }
    }

    /// With the `agent` preset to compare with, a refusal under `workspace` says if that would allow it.
    pub fn suggesting(self, agent_preset: fn() -> Option<Policy>) -> Self {
        Self {
            agent_preset,
            ..self
        }
    }

    /// For a caller that chooses the real folder in which a script starts, or knows what it will read.
    #[doc(hidden)]
    pub fn for_script(self, folder: Option<PathBuf>, input: String) -> Self {
        Self {
            script_folder: folder,
            script_input: input,
            ..self
        }
    }

    /// Judges a program's start, and all that its arguments say it will run, read and write.
    pub fn command(&self, invocation: &Invocation) -> Findings {
        shell::command(self, invocation)
    }

    /// Judges a bash script that will start in `cwd` with the variables `env`.
    pub fn script(&self, text: &str, cwd: &Path, env: &Variables) -> Findings {
        shell::script(self, text, cwd, env)
    }

    /// See [`crate::descendant`].
    pub fn descendant(&self, program: &Path, argv: &[OsString], cwd: &Path) -> Decision<'_> {
        shell::descendant(self, program, argv, cwd)
    }
}
