//! One entry of a policy list, and the precedence that every list shares: the last match wins.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Where a rule was written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Preset {
        name: Arc<str>,
        line: u32,
    },
    File {
        path: Arc<str>,
        line: u32,
    },
    /// A per-call flag, such as `--allow-write`.
    Flag(Arc<str>),
    /// An MCP call's narrowing: a layer of its own, which the policy's mode does not govern.
    Narrowing,
}

impl Origin {
    pub fn is_preset(&self) -> bool {
        matches!(self, Self::Preset { .. })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preset { name, line } => write!(f, "preset {name}:{line}"),
            Self::File { path, line } => write!(f, "{path}:{line}"),
            Self::Flag(flag) => f.write_str(flag),
            Self::Narrowing => f.write_str("this call"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule<P> {
    pub pattern: P,
    /// The entry as written, without an exception's `!`.
    pub text: String,
    pub exception: bool,
    pub origin: Origin,
    pub reason: Option<String>,
    pub hint: Option<String>,
}

impl<P> Rule<P> {
    pub fn new(pattern: P, text: impl Into<String>, origin: Origin) -> Self {
        Self {
            pattern,
            text: text.into(),
            exception: false,
            origin,
            reason: None,
            hint: None,
        }
    }

    /// Neither a preset's nor an exception.
    pub fn is_own_entry(&self) -> bool {
        !self.exception && !self.origin.is_preset()
    }

    /// The rule as denials and the audit log name it, such as `deniedPaths: ~/.ssh`.
    pub fn label(&self, key: &str) -> String {
        format!("{key}: {}", self.text)
    }
}

/// The rule that decides, or `None` when nothing matches or the last match is an exception.
pub fn last_match<P>(rules: &[Rule<P>], matches: impl Fn(&Rule<P>) -> bool) -> Option<&Rule<P>> {
    rules
        .iter()
        .rev()
        .find(|rule| matches(rule))
        .filter(|rule| !rule.exception)
}

/// Whether the last rule is no exception, and passes `test`.
pub(crate) fn ends_in<P>(rules: &[Rule<P>], test: impl Fn(&Rule<P>) -> bool) -> bool {
    matches!(rules, [.., last] if !last.exception && test(last))
}

/// A pattern of a deny list that starts with guards.
pub(crate) trait Guarded: Sized {
    /// Whether an exception with this pattern is about a guard, and not merely wide enough to hold one.
    fn names_a_guard(&self, guards: &[Rule<Self>]) -> bool;
}

/// Whether `rule`, one of `rules`, is a guard or an exception that names one.
pub(crate) fn is_about_guards<P: Guarded>(rules: &[Rule<P>], rule: &Rule<P>) -> bool {
    let guards = || &rules[..rules.partition_point(|rule| rule.origin.is_preset())];
    rule.origin.is_preset() || rule.exception && rule.pattern.names_a_guard(guards())
}

/// [`last_match`] for a deny list. Where an exception lifts one of the user's own entries, that is
/// its purpose, so the guards still hold.
pub(crate) fn last_denial<P: Guarded>(
    rules: &[Rule<P>],
    matches: impl Fn(&Rule<P>) -> bool,
) -> Option<&Rule<P>> {
    last_match(rules, &matches).or_else(|| {
        rules
            .iter()
            .find(|rule| rule.is_own_entry() && matches(rule))?;
        last_match(rules, |rule| matches(rule) && is_about_guards(rules, rule))
    })
}

/// Why an entry is not a valid pattern, and how to mend it. The loader adds the file and line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(pub String);
