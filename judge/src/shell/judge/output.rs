//! What a command prints, for the few whose output follows from their words. That lets
//! `cd "$(git rev-parse --show-toplevel)"` and `tmp=$(mktemp)` name a path that can be judged.

use std::path::Path;

use super::Judge;
use crate::command::effects::destroys_data;
use crate::command::program::Program;
use crate::command::{Argument, Call, SOME_NAME};
use crate::shell::Operator;
use crate::shell::expand::LONGEST_SEQUENCE;
use crate::shell::state::State;
use crate::shell::syntax::{Form, List, Pipeline, Word};

impl Judge<'_> {
    /// Judges a substitution, and gives its output if that is known.
    pub(in crate::shell) fn substitution(&mut self, list: &List, state: &State) -> Option<String> {
        self.printed = None;
        let mut state = state.clone();
        // bash does not hand `set -e` on to a substitution.
        state.options.exit_on_error = false;
        self.nested(|judge| judge.subshell(vec![state], |judge, states| judge.list(list, states)));
        let [statement] = list.as_slice() else {
            return None;
        };
        let prints_last = match statement.rest.as_slice() {
            [] => first_word(&statement.first).is_some(),
            [(Operator::And, last)] => {
                first_word(&statement.first) == Some("cd") && first_word(last).is_some()
            }
            _ => false,
        };
        self.printed.take().filter(|_| prints_last)
    }

    pub(super) fn note_output(&mut self, program: &Program, call: &Call, state: &State) {
        if ["echo", "printf"].contains(&call.name) {
            let words: Vec<&str> = call
                .arguments
                .iter()
                .map(|word| word.text.as_str())
                .collect();
            self.output.destroys_data |= destroys_data(&words.join(" "));
        }
        self.printed = self.output_of(call, state).filter(|_| program.is_installed);
    }

    fn output_of(&mut self, call: &Call, state: &State) -> Option<String> {
        let words: Vec<&str> = call
            .arguments
            .iter()
            .map(|word| word.text.as_str())
            .filter(|it| *it != "--")
            .collect();
        let text = |path: &Path| path.to_str().map(str::to_owned);
        let last = call.arguments.last().filter(|word| word.is_placed());
        match (call.name, words.as_slice()) {
            ("pwd", []) => text(state.folder.as_deref()?),
            ("pwd", ["-P"]) => text(&state.folder.as_deref()?.canonicalize().ok()?),
            ("realpath", [_]) | ("readlink", ["-f" | "-e" | "-m", _])
                if call.operands.len() == 1 =>
            {
                text(
                    &gofence_policy_core::resolve(&self.absolute(last?, state)?, true, None)
                        .ok()?
                        .path,
                )
            }
            ("git", ["rev-parse", "--show-toplevel"]) => {
                let folder = state.folder.as_deref()?.canonicalize().ok()?;
                text(
                    folder
                        .ancestors()
                        .find(|folder| folder.join(".git").exists())?,
                )
            }
            ("dirname", [path]) if call.flags.is_empty() => last.map(|_| parent(path).to_owned()),
            ("basename", [path, suffix @ ..])
                if call.flags.is_empty() && call.operands.iter().all(Argument::is_placed) =>
            {
                let name = path
                    .trim_end_matches('/')
                    .rsplit('/')
                    .next()
                    .filter(|name| !name.is_empty())?;
                let stem = suffix.first().and_then(|suffix| name.strip_suffix(suffix));
                Some(
                    stem.filter(|stem| !stem.is_empty())
                        .unwrap_or(name)
                        .to_owned(),
                )
            }
            ("seq", bounds) => sequence(bounds),
            ("mktemp", _) => self.temporary(call, state),
            _ => None,
        }
    }

    /// The template, which names a file in the same folder as the real name will.
    fn temporary(&mut self, call: &Call, state: &State) -> Option<String> {
        let template = call
            .operands
            .first()
            .cloned()
            .unwrap_or_else(|| Argument::new("tmp.XXXXXXXXXX"));
        let path = match call.values("--tmpdir -p").last() {
            Some(folder) => folder.join(&template.text),
            None if call.operands.is_empty() || call.has("-t --tmpdir") => Argument::new(
                &self
                    .scalar("TMPDIR", state)
                    .unwrap_or_else(|| "/tmp".into()),
            )
            .join(&template.text),
            None => template,
        };
        self.path(
            if call.has("-d") {
                super::Use::Create
            } else {
                super::Use::Write
            },
            &path,
            state,
        );
        Some(path.text)
    }
}

fn first_word(pipeline: &Pipeline) -> Option<&str> {
    match pipeline.stages.as_slice() {
        [only] => match &only.form {
            Form::Simple(simple) => simple.words.first().and_then(Word::bare),
            _ => None,
        },
        _ => None,
    }
}

fn parent(path: &str) -> &str {
    match path
        .trim_end_matches('/')
        .rsplit_once('/')
        .map(|(parent, _)| parent.trim_end_matches('/'))
    {
        Some("") => "/",
        Some(parent) => parent,
        None if path.starts_with('/') => "/",
        None => ".",
    }
}

/// Whatever its bounds, `seq` without a format prints numbers.
fn sequence(bounds: &[&str]) -> Option<String> {
    if bounds
        .iter()
        .any(|bound| bound.starts_with('-') && *bound != "-w")
    {
        return None;
    }
    let numbers: Option<Vec<u64>> = bounds.iter().map(|bound| bound.parse().ok()).collect();
    let range = match numbers.as_deref() {
        Some([last]) => Some(1..=*last),
        Some([first, last]) => Some(*first..=*last),
        _ => None,
    };
    let range =
        range.filter(|range| !range.is_empty() && range.end() - range.start() <= LONGEST_SEQUENCE);
    Some(range.map_or(SOME_NAME.into(), |range| {
        range
            .map(|it| it.to_string())
            .collect::<Vec<_>>()
            .join("\n")
    }))
}
