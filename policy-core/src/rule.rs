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

/// Why an entry is not a valid pattern, and how to mend it. The loader adds the file and line.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(pub String);
