//! What a decision says: the rule that grants an operation, or why it is refused and what to do.

use std::fmt;

use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::text::visible;
use crate::wording::Wording;
use crate::{Mode, Origin, Policy, Rule};

/// Decisions ignore `mode` and `interactive`: [`Policy::treatment`] applies those.
pub type Decision<'a> = Result<Grant<'a>, Box<Denial>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Read,
    Write,
    Exec,
    Connect,
    Listen,
    Env,
    Signal,
    Import,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Exec => "exec",
            Self::Connect => "connect",
            Self::Listen => "listen",
            Self::Env => "env",
            Self::Signal => "signal",
            Self::Import => "import",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::deserialize(StrDeserializer::<value::Error>::new(name)).ok()
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A deny rule matches. Never asked about.
    Denied,
    /// No rule allows it, so an interactive policy may ask.
    Unlisted,
    /// Refused whatever the rules say, in audit mode too.
    Invariant,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    pub operation: Operation,
    pub kind: Kind,
    pub target: String,
    /// A rule's label, or the key that lacks one. Never holds the target.
    pub rule: String,
    pub origin: Option<Origin>,
    /// The place in the program or script, such as `main.go:12`; may be empty.
    pub source: String,
    /// A clause without a full stop.
    pub reason: String,
    /// What to do instead.
    pub hint: String,
}

impl Denial {
    pub fn new(operation: Operation, target: impl Into<String>, wording: Wording) -> Box<Self> {
        Box::new(Self {
            operation,
            kind: wording.kind,
            target: target.into(),
            rule: wording.rule.into_owned(),
            origin: wording.origin,
            source: String::new(),
            reason: wording.reason.into_owned(),
            hint: wording.hint.into_owned(),
        })
    }

    /// The message with another word for `denied`, as audit mode and warnings need.
    pub fn message(&self, verdict: &str) -> String {
        let source = match self.source.as_str() {
            "" => "",
            source => &format!(" ({source})"),
        };
        let line = format!(
            "gofence: {} {verdict}: {}{source}: {}. {}",
            self.operation, self.target, self.reason, self.hint
        );
        visible(line.trim_end()).into_owned()
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message("denied"))
    }
}

impl std::error::Error for Denial {}

/// What becomes of an operation that a decision denies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Refused,
    /// Under `interactive: true`.
    Asked,
    /// Under `mode: audit`; it goes ahead.
    Reported,
}

impl Policy {
    pub fn treatment(&self, denial: &Denial) -> Treatment {
        let is_firm = denial.kind == Kind::Invariant
            || denial.operation == Operation::Env
            || denial.origin == Some(Origin::Narrowing);
        if self.mode == Mode::Audit && !is_firm {
            Treatment::Reported
        } else if self.interactive
            && denial.kind == Kind::Unlisted
            && denial.operation != Operation::Import
        {
            Treatment::Asked
        } else {
            Treatment::Refused
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grant<'a> {
    Rule {
        key: &'static str,
        text: &'a str,
        origin: &'a Origin,
    },
    /// Allowed without a list entry, for the reason given.
    Because(&'static str),
}

impl<'a> Grant<'a> {
    pub const DISABLED: Self = Self::Because("enabled: false");

    pub fn by<P>(key: &'static str, rule: &'a Rule<P>) -> Self {
        Self::Rule {
            key,
            text: &rule.text,
            origin: &rule.origin,
        }
    }
}

impl fmt::Display for Grant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule { key, text, origin } => write!(f, "{key}: {text} ({origin})"),
            Self::Because(reason) => f.write_str(reason),
        }
    }
}
