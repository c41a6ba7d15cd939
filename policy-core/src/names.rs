//! `deniedEnv`: which inherited variables are hidden.

use std::env;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::rule::last_match;
use crate::wording::Wording;
use crate::{Decision, Denial, Grant, Operation, PatternError, Policy, wildcard};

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
        let globs = wildcard::expand_braces(&text.to_ascii_uppercase())?;
        globs
            .iter()
            .try_for_each(|glob| wildcard::literal(glob).map(drop))?;
        Ok(Self { globs })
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
        match last_match(&self.denied_env, |rule| {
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
