//! `deniedOperators`: the shell operators that a policy can deny one by one.

use serde::{Deserialize, Serialize};

use crate::PatternError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    /// `*`
    Any,
    Background,
    Pipe,
    And,
    Or,
    Sequence,
    Input,
    Output,
    Append,
    HereDocument,
    Substitution,
    ProcessSubstitution,
}

/// Each operator's sign, and how to do without it.
#[rustfmt::skip]
const OPERATORS: [(Operator, &str, &str); 11] = [
    (Operator::Background, "&", "Run the commands one after another, in the foreground."),
    (Operator::Pipe, "|", "Run one command at a time."),
    (Operator::And, "&&", "Run one command at a time."),
    (Operator::Or, "||", "Run one command at a time."),
    (Operator::Sequence, ";", "Run one command at a time; a new line counts as `;`."),
    (Operator::Input, "<", "Pass the file as an argument."),
    (Operator::Output, ">", "Let the command print its output."),
    (Operator::Append, ">>", "Let the command print its output."),
    (Operator::HereDocument, "<<", "Pass the text as a quoted argument."),
    (Operator::Substitution, "$(", "Run the inner command first, then write out its result."),
    (Operator::ProcessSubstitution, "<(", "Run the inner command first, into a file."),
];

impl Operator {
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        match OPERATORS.iter().find(|(_, sign, _)| *sign == text.trim()) {
            Some((operator, ..)) => Ok(*operator),
            None if text == "*" => Ok(Self::Any),
            None => {
                let signs = OPERATORS.map(|(_, sign, _)| sign).join(" ");
                Err(PatternError(format!(
                    "it is not an operator; write one of  {signs}  per entry, in quotes"
                )))
            }
        }
    }

    /// The sign, and how to do without it.
    pub fn describe(self) -> (&'static str, &'static str) {
        OPERATORS
            .iter()
            .find(|(operator, ..)| *operator == self)
            .map_or(("*", ""), |(_, sign, hint)| (sign, hint))
    }
}
