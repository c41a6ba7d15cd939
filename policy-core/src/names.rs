//! `deniedEnv`: which inherited variables are hidden.

use std::env;
use std::ffi::{OsStr, OsString};

use serde::{Deserialize, Serialize};

use crate::rule::{Guarded, last_denial};
use crate::wording::Wording;
use crate::{Decision, Denial, Grant, Operation, PatternError, Policy, Rule, wildcard};

/// The entry that matches by value, in the capitals of a parsed glob.
const URL_PASSWORD: &str = "@URL-PASSWORD";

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

    /// Whether it can match a variable of any name.
    pub fn reads_values(&self) -> bool {
        self.globs.iter().any(|glob| glob == URL_PASSWORD)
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
            .filter(|(name, value)| {
                self.variable_holding(&name.to_string_lossy(), value)
                    .is_ok()
            })
            .collect()
    }

    /// Whether an inherited variable stays visible, with the value that it has in this process.
    pub fn variable(&self, name: &str) -> Decision<'_> {
        self.variable_holding(name, &env::var_os(name).unwrap_or_default())
    }

    pub fn variable_holding(&self, name: &str, value: &OsStr) -> Decision<'_> {
        let upper = name.to_ascii_uppercase();
        let matches = |glob: &String| match glob.as_str() {
            URL_PASSWORD => is_url_with_password(&value.to_string_lossy()),
            glob => wildcard::matches(glob, upper.as_bytes()),
        };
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

/// A value may list several URLs. No URL parser serves: it would reject the lists of hosts and the
/// unescaped passwords that drivers take. `environment_urls.go` has the twin.
fn is_url_with_password(value: &str) -> bool {
    let is_scheme = |c: char| c.is_ascii_alphanumeric() || "+-._:".contains(c);
    let mut parts = value.split("://");
    parts.next().is_some_and(|head| head.chars().all(is_scheme))
        && parts.any(|url| has_user_password(url) || has_password_parameter(url))
}

/// `url` starts after its `://`.
fn has_user_password(url: &str) -> bool {
    let before_host = url.rsplit_once('@').map(|(before, _)| before);
    let Some((user, password)) = before_host.and_then(|text| text.split_once(':')) else {
        return false;
    };
    // In `host:4873/@scope` the colon starts a port.
    let after_digits = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.len() < password.len() && after_digits.starts_with(['/', '?', ',']);
    !user.contains(['/', '?', '[']) && !password.is_empty() && !is_port
}

fn has_password_parameter(url: &str) -> bool {
    let mut parameters = url.split(['?', '&', ';']).skip(1);
    parameters.any(|parameter| {
        parameter.split_once('=').is_some_and(|(name, value)| {
            name.to_ascii_uppercase().ends_with("PASSWORD") && !value.is_empty()
        })
    })
}
