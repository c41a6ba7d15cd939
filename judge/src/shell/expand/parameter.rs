//! Variables: reading, setting and `${…}`. One that is unset is unknown, not empty, since a script
//! that builds a path from it has gone wrong already.

use std::rc::Rc;

use super::glob::with_ranges;
use super::{Chunk, joined};
use crate::command::tools::lists;
use crate::command::{SOME_NAME, UNKNOWN, is_exact};
use crate::shell::judge::Judge;
use crate::shell::state::{PARAMETERS, State, Variable};
use crate::shell::syntax::{Assigned, Assignment, Modifier, Parameter};
use crate::unknown::made_from;
use gofence_policy_core::wildcard;

/// Trimming and replacing take quadratic time, so a longer value gives an unknown result.
const LONGEST_EDITED: usize = 512;
/// Variables that bash sets by itself. The judge does not follow them, but they are not unset.
const SET_BY_BASH: &str =
    "EPOCHREALTIME EPOCHSECONDS FUNCNAME GROUPS HOSTTYPE LINENO MACHTYPE MAPFILE OPTIND
    PIPESTATUS SHLVL SRANDOM";

impl Judge<'_> {
    /// Empty when it is unset.
    pub(in crate::shell) fn values(&self, name: &str, state: &State) -> Rc<[String]> {
        if let Some(variable) = state.variables.get(name) {
            return Rc::clone(&variable.values);
        }
        let value = match name {
            "IFS" => None,
            "PWD" => Some(state.folder.as_ref().map_or_else(
                || made_from(&state.lost_in),
                |folder| folder.to_string_lossy().into_owned(),
            )),
            "?" | "$" | "#" | "RANDOM" | "BASHPID" | "PPID" | "UID" | "EUID" | "SECONDS" => {
                Some(SOME_NAME.into())
            }
            "!" | "-" | "_" | "0" | "REPLY" | "OPTARG" | "HOSTNAME" | "OSTYPE" | "BASH" => {
                Some(UNKNOWN.into())
            }
            _ if name.starts_with("BASH_") => Some(UNKNOWN.into()),
            _ => self.inherited(name, state).map(str::to_owned),
        };
        value.into_iter().collect()
    }

    pub(in crate::shell) fn scalar(&self, name: &str, state: &State) -> Option<String> {
        self.values(name, state).first().cloned()
    }

    pub(in crate::shell) fn set(&mut self, name: &str, values: Vec<String>, state: &mut State) {
        let exported = match state.variables.get(name) {
            Some(variable) => variable.exported,
            None => self.inherited(name, state).is_some(),
        };
        let exported = exported || state.options.export_all;
        self.put(name, Some(Variable::new(values, exported)), state);
    }

    pub(in crate::shell) fn put(
        &mut self,
        name: &str,
        variable: Option<Variable>,
        state: &mut State,
    ) {
        let is_shared = Rc::strong_count(&state.variables) > 1;
        if self.spend(if is_shared { state.variables.len() } else { 1 }) {
            state.put(name, variable);
        }
    }

    pub(in crate::shell) fn assign(&mut self, assignment: &Assignment, state: &mut State) {
        let mut values = Vec::new();
        if assignment.append {
            values = self.values(&assignment.name, state).to_vec();
        }
        self.spend(values.iter().map(|value| 1 + value.len()).sum());
        if let Some(index) = &assignment.index {
            self.arithmetic(index, state);
        }
        let mut is_sparse = assignment.index.is_some();
        match &assignment.value {
            Assigned::Scalar(word) => {
                values.resize(values.len().max(1), String::new());
                values[0].push_str(&self.text(&word.parts, state));
            }
            Assigned::Array(words) => {
                is_sparse |= words.iter().any(|word| word.source.starts_with('['));
                values.extend(self.word_texts(words, state));
            }
        }
        if is_sparse {
            values = vec![made_from(&values)];
        }
        self.set(&assignment.name, values, state);
    }

    pub(super) fn parameter(
        &mut self,
        parameter: &Parameter,
        quoted: bool,
        state: &mut State,
    ) -> Vec<Chunk> {
        if parameter.index.is_none() && parameter.operand.is_empty() {
            return self.modified(parameter, quoted, state);
        }
        self.nested(|judge| judge.modified(parameter, quoted, state))
            .unwrap_or_default()
    }

    fn modified(&mut self, parameter: &Parameter, quoted: bool, state: &mut State) -> Vec<Chunk> {
        let index = parameter.index.as_ref().map(|it| self.text(it, state));
        let (mut values, is_list) = self.selected(&parameter.name, index.as_deref(), state);
        self.spend(values.iter().map(|value| 1 + value.len()).sum());
        let operand = self.chunks(&parameter.operand, state);
        let missing = |judge: &Self, state: &State| match &parameter.name {
            name if lists(SET_BY_BASH, name) => UNKNOWN.into(),
            name => judge.missing_value(name, state),
        };
        match parameter.modifier {
            Modifier::None => {}
            Modifier::Length => values = vec![SOME_NAME.into()],
            Modifier::Other if values.is_empty() && !is_list => {}
            Modifier::Other => values = vec![made_from(&values)],
            Modifier::Fallback { sign, colon } => {
                let is_missing = values.first().is_none_or(|value| colon && value.is_empty());
                let is_unsure = if is_missing {
                    state.options.sourced
                } else {
                    values[0].contains(UNKNOWN)
                };
                match (sign, is_missing) {
                    // With a colon, bash gives no empty value: it stops, or takes the operand.
                    ('?', _) if is_unsure && colon => values = vec![UNKNOWN.into()],
                    ('-' | '=', _) if is_unsure && colon && !operand.is_empty() => {
                        values = vec![made_from(operand.iter().map(Chunk::text))];
                        if sign == '=' && is_missing {
                            self.set(&parameter.name, values.clone(), state);
                        }
                    }
                    ('-' | '=', true) if is_unsure && operand.is_empty() => {
                        values = vec![missing(self, state)]
                    }
                    _ if is_unsure => values = vec![made_from(&values)],
                    ('-', true) | ('+', false) => {
                        return operand.into_iter().map(|it| it.spliced(quoted)).collect();
                    }
                    ('+', true) => values = vec![String::new()],
                    ('=', true) => {
                        values = vec![joined(operand).text];
                        self.set(&parameter.name, values.clone(), state);
                    }
                    _ => {}
                }
            }
            edit => {
                let glob = joined(operand).glob;
                for value in &mut values {
                    *value = self
                        .edited(value, edit, &glob)
                        .unwrap_or_else(|| made_from([&*value]));
                }
            }
        }
        if values.is_empty() && !is_list {
            values.push(missing(self, state));
        }
        if quoted && (parameter.name == "*" || index.as_deref() == Some("*")) {
            values = vec![values.join(" ")];
        }
        values
            .into_iter()
            .flat_map(|value| [Chunk::Break, Chunk::value(value, quoted)])
            .skip(1)
            .collect()
    }

    /// The elements that a name and an index pick, and whether they are a list that may be empty.
    fn selected(&self, name: &str, index: Option<&str>, state: &State) -> (Vec<String>, bool) {
        let position = name.parse::<usize>().ok().and_then(|it| it.checked_sub(1));
        let is_list = matches!(name, "@" | "*");
        let name = if is_list || position.is_some() {
            PARAMETERS
        } else {
            name
        };
        let values = self.values(name, state);
        if is_list || matches!(index, Some("@" | "*")) {
            return (values.to_vec(), state.variables.contains_key(name));
        }
        let Some(at) = position.or(index.map_or(Some(0), |index| index.parse().ok())) else {
            let value = (!values.is_empty()).then(|| made_from(&*values));
            return (Vec::from_iter(value), false);
        };
        // An unknown element may stand for any number of them.
        let is_open = values.last().is_some_and(|last| last.contains(UNKNOWN));
        let value = values.get(at).cloned().or(is_open.then(|| UNKNOWN.into()));
        (Vec::from_iter(value), false)
    }

    fn edited(&mut self, value: &str, modifier: Modifier, glob: &str) -> Option<String> {
        let is_short = value.len() <= LONGEST_EDITED && glob.len() <= LONGEST_EDITED;
        let cost = value.len().saturating_mul(value.len() + glob.len()) / 32;
        if value.contains(UNKNOWN) || !is_short || !self.spend(cost) {
            return None;
        }
        let pattern = with_ranges(glob);
        let matches = |part: &str| wildcard::matches(&pattern, part.as_bytes());
        let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
        match modifier {
            Modifier::Replace { all } => replaced(value, glob, all),
            _ if !is_exact(glob) => None,
            Modifier::TrimStart { longest } => {
                let mut ends = cuts.filter(|(start, _)| matches(start)).map(|(_, end)| end);
                let end = if longest {
                    ends.next_back()
                } else {
                    ends.next()
                };
                Some(end.unwrap_or(value).to_owned())
            }
            Modifier::TrimEnd { longest } => {
                let mut starts = cuts.filter(|(_, end)| matches(end)).map(|(start, _)| start);
                let start = if longest {
                    starts.next()
                } else {
                    starts.next_back()
                };
                Some(start.unwrap_or(value).to_owned())
            }
            Modifier::Upper if glob.is_empty() => Some(value.to_uppercase()),
            Modifier::Lower if glob.is_empty() => Some(value.to_lowercase()),
            _ => None,
        }
    }
}

impl Chunk {
    /// As part of the word that `${name:-…}` stands in.
    fn spliced(self, quoted: bool) -> Self {
        match self {
            Self::Bare(text) => Self::value(text, quoted),
            other => other,
        }
    }
}

/// `${value/from/to}`, where `from` is plain text.
fn replaced(value: &str, operand: &str, all: bool) -> Option<String> {
    let (from, to) = operand.split_once('/').unwrap_or((operand, ""));
    let is_plain =
        !from.is_empty() && is_exact(from) && !operand.contains(['*', '?', '[', '\\', '&']);
    (is_plain && !to.contains('/'))
        .then(|| value.replacen(from, to, if all { usize::MAX } else { 1 }))
}
