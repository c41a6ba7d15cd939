//! `deniedEnv`: which inherited variables are hidden.

use std::env;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::rule::{Guarded, last_denial};
use crate::wording::Wording;
use crate::{Decision, Denial, Grant, Operation, PatternError, Policy, Rule, wildcard};

/// A glob over variable names. Case is ignored, since `api_key` is as secret as `API_KEY`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamePattern {
    pub globs: Vec<String>,
}

impl NamePattern {
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        if text.is_empty() || text.contains(['=', '$', ' ']) {
            return Err(PatternError(
                "write a variable's name or a glob, such as `*_TOKEN`, without `$`, `=` or spaces"
                    .into(),
            ));
        }
        let globs = wildcard::alternatives(&text.to_ascii_uppercase())?;

        Ok(Self { globs })
    }
}

impl Guarded for NamePattern {
    fn names_a_guard(&self, guards: &[Rule<Self>]) -> bool {
        self.globs.iter().all(|mine| {
            let mut theirs = guards.iter().flat_map(|guard| &guard.pattern.globs);
            !mine.contains(['*', '?', '['])
                || theirs.any(|glob| wildcard::matches(glob, mine.as_bytes()))
        })
    }
}

impl Policy {
    /// This process's environment, less what `deniedEnv` hides.
    pub fn visible_variables(&self) -> Vec<(OsString, OsString)> {
        env::vars_os()
            .filter(|(name, _)| self.variable(&name.to_string_lossy()).is_ok())
            .collect()
    }

    /// Whether an inherited variable stays visible.
    pub fn variable(&self, name: &str) -> Decision<'_> {
        let upper = name.to_ascii_uppercase();
        let matches = |glob: &String| wildcard::matches(glob, upper.as_bytes());
        match last_denial(&self.denied_env, |rule| {
            rule.pattern.globs.iter().any(matches)
        }) {
            Some(rule) if !self.disabled => Err(Denial::new(
                Operation::Env,
                name,
                Wording::denied_by("deniedEnv", rule),
            )),
            _ => Ok(Grant::Because("no entry of deniedEnv matches")),
        }
    }
}
