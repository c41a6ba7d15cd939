//! What a command prints, for the few whose output follows from their words. That lets
//! `cd "$(git rev-parse --show-toplevel)"` and `tmp=$(mktemp)` name a path that can be judged.

use std::path::Path;

use super::Judge;
use super::paths::base_name;
use crate::command::effects::{Use, destroys_data};
use crate::command::families::{EVERY_CONTAINER, filters, lists_every_container};
use crate::command::program::Program;
use crate::command::{Argument, Call, SOME_NAME, UNKNOWN, texts};
use crate::shell::Operator;
use crate::shell::expand::LONGEST_SEQUENCE;
use crate::shell::state::State;
use crate::shell::syntax::{List, Pipeline};
use gofence_policy_core::resolve;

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
            self.output.destroys_data |= destroys_data(&texts(call.arguments).join(" "));
        }
        self.output.destroys_data.every_container |= lists_every_container(call);
        self.output.destroys_data.filtered |=
            self.input.destroys_data.every_container && filters(call);
        self.printed = self.output_of(call, state).filter(|_| program.is_installed);
    }

    fn output_of(&mut self, call: &Call, state: &State) -> Option<String> {
        let mut words = texts(call.arguments);
        words.retain(|word| *word != "--");
        let text = |path: &Path| path.to_str().map(str::to_owned);
        let real_folder = || state.folder.as_deref()?.canonicalize().ok();
        let last = call.arguments.last().filter(|word| word.is_placed());
        match (call.name, words.as_slice()) {
            ("pwd", []) => text(state.folder.as_deref()?),
            ("pwd", ["-P"]) => text(&real_folder()?),
            ("realpath", [_]) | ("readlink", ["-f" | "-e" | "-m", _])
                if call.operands.len() == 1 =>
            {
                text(&resolve(&state.absolute(last?)?, true, None).ok()?.path)
            }
            ("git", ["rev-parse", "--show-toplevel"]) => {
                let is_top = |folder: &&Path| folder.join(".git").exists();
                text(real_folder()?.ancestors().find(is_top)?)
            }
            ("dirname", [path]) if call.flags.is_empty() => last.map(|_| parent(path).to_owned()),
            ("basename", [path, suffix @ ..])
                if call.flags.is_empty() && call.operands.iter().all(Argument::is_placed) =>
            {
                let name = Some(base_name(path)).filter(|name| !name.is_empty())?;
                let stem = suffix.first().and_then(|suffix| name.strip_suffix(suffix));
                Some(stem.filter(|it| !it.is_empty()).unwrap_or(name).to_owned())
            }
            ("which", [name]) | ("command", ["-v", name]) if !name.starts_with('-') => {
                Some(format!("{UNKNOWN}/{name}"))
            }
            ("seq", bounds) => sequence(bounds),
            _ if lists_every_container(call) && call.has("-q --quiet") => {
                Some(EVERY_CONTAINER.into())
            }
            ("mktemp", _) => self.temporary(call, state),
            _ => None,
        }
    }

    /// The template, which names a file in the same folder as the real name will.
    fn temporary(&mut self, call: &Call, state: &State) -> Option<String> {
        let default = Argument::new("tmp.XXXXXXXXXX");
        let template = call.operands.first().unwrap_or(&default);
        let path = match call.values("--tmpdir -p").last() {
            Some(folder) => folder.join(&template.text),
            None if call.operands.is_empty() || call.has("-t --tmpdir") => {
                let folder = self.scalar("TMPDIR", state);
                Argument::new(folder.as_deref().unwrap_or("/tmp")).join(&template.text)
            }
            None => template.clone(),
        };
        let is_folder = call.has("-d");
        let used = if is_folder { Use::Create } else { Use::Write };
        self.path(used, &path, state);
        Some(path.text)
    }
}

fn first_word(pipeline: &Pipeline) -> Option<&str> {
    match pipeline.stages.as_slice() {
        [only] => only.name(),
        _ => None,
    }
}

fn parent(path: &str) -> &str {
    let halves = path.trim_end_matches('/').rsplit_once('/');
    match halves.map(|(parent, _)| parent.trim_end_matches('/')) {
        Some("") => "/",
        Some(parent) => parent,
        None if path.starts_with('/') => "/",
        None => ".",
    }
}

/// Whatever its bounds, `seq` without a format prints numbers.
fn sequence(bounds: &[&str]) -> Option<String> {
    if bounds.iter().any(|it| it.starts_with('-') && *it != "-w") {
        return None;
    }
    let numbers: Option<Vec<u64>> = bounds.iter().map(|bound| bound.parse().ok()).collect();
    let range = match numbers.as_deref() {
        Some([last]) => 1..=*last,
        Some([first, last]) => *first..=*last,
        _ => return Some(SOME_NAME.into()),
    };
    if range.is_empty() || range.end() - range.start() > LONGEST_SEQUENCE {
        return Some(SOME_NAME.into());
    }
    Some(Vec::from_iter(range.map(|it| it.to_string())).join("\n"))
}
