//! One line of the report: a call or an import, and what the policy makes of it.

use std::fmt;

use gofence_judge::Verdict;
use gofence_policy_core::text::visible;
use gofence_policy_core::{Denial, ImportAction, Operation, Policy};
use serde::{Serialize, Serializer};

/// A [`Verdict`] as the report words it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    Refused,
    /// Under `interactive: true`.
    Asked,
    /// Goes ahead with a message: under `mode: audit`, or as an import set to `warn`.
    Reported,
    /// Depends on values that only the run will tell.
    Unknown,
    Allowed,
}

impl Label {
    pub const ALL: [Self; 5] = [
        Self::Refused,
        Self::Asked,
        Self::Reported,
        Self::Unknown,
        Self::Allowed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Asked => "asked",
            Self::Reported => "reported",
            Self::Unknown => "unknown",
            Self::Allowed => "allowed",
        }
    }

    fn of(denial: &Denial, policy: &Policy) -> Self {
        match Verdict::of(denial, policy) {
            Verdict::Deny => Self::Refused,
            Verdict::Ask => Self::Asked,
            Verdict::Allow => Self::Reported,
        }
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Serialize)]
pub struct Finding {
    pub source: String,
    /// Empty for the gate's findings.
    pub call: String,
    pub operation: Operation,
    /// Empty if the source does not tell.
    pub target: String,
    pub verdict: Label,
    /// These three are those of the weightiest denial, if there is one.
    rule: String,
    reason: String,
    hint: String,
    #[serde(skip)]
    pub denials: Vec<Denial>,
}

impl Finding {
    pub fn unknown(source: &str, call: &str, operation: Operation, target: String) -> Self {
        let (source, call, verdict) = (source.to_owned(), call.to_owned(), Label::Unknown);
        let [rule, reason, hint] = Default::default();
        Self {
            source,
            call,
            operation,
            target,
            verdict,
            rule,
            reason,
            hint,
            denials: Vec::new(),
        }
    }

    pub fn of_gate(action: ImportAction, denial: &Denial, policy: &Policy) -> Self {
        let finding = Self::unknown(&denial.source, "", denial.operation, denial.target.clone());
        let mut finding = finding.judged(vec![denial.clone()], policy);
        if action == ImportAction::Warn {
            finding.verdict = Label::Reported;
        }
        finding
    }

    /// Takes all that the policy has against it.
    pub fn judged(mut self, mut denials: Vec<Denial>, policy: &Policy) -> Self {
        for denial in &mut denials {
            denial.source.clone_from(&self.source);
        }
        let label = |denial: &Denial| Label::of(denial, policy);
        let weightiest = denials.iter().min_by_key(|denial| label(denial));
        self.verdict = weightiest.map_or(Label::Allowed, label);
        if let Some(denial) = weightiest.cloned() {
            (self.rule, self.reason, self.hint) = (denial.rule, denial.reason, denial.hint);
        }
        Self { denials, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = self.verdict.name();
        let mut line = format!("{}: {verdict}: {}", self.source, self.operation);
        if !self.target.is_empty() {
            line += &format!(" {}", self.target);
        }
        if !self.call.is_empty() {
            line += &format!(" ({})", self.call);
        }
        if !self.reason.is_empty() {
            line += &format!(": {}. {}", self.reason, self.hint);
        }
        f.write_str(&visible(line.trim_end()))
    }
}
