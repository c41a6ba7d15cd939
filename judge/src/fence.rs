//! The policy as every front end asks it.

use std::ffi::OsString;
use std::ops::Deref;
use std::path::Path;

use gofence_policy_core::{BoundPolicy, Decision, Policy, Start};

use crate::{Findings, Invocation, Variables, shell};

/// A [`BoundPolicy`] that also answers for commands and scripts.
pub struct Fence(BoundPolicy);

impl Deref for Fence {
    type Target = BoundPolicy;

    fn deref(&self) -> &BoundPolicy {
        &self.0
    }
}

impl Fence {
    pub fn new(policy: Policy, start: Start) -> Self {
        Self(BoundPolicy::new(policy, start))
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
