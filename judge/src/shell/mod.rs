//! The judge: it follows a script as bash would run it, without running it, and puts every command
//! and path that it meets to the policy.

mod expand;
mod judge;
mod parse;
mod state;
mod syntax;
#[cfg(all(test, unix))]
mod tests;

use std::ffi::OsString;
use std::path::Path;

use gofence_policy_core::Operator;
use judge::Judge;
use state::{State, Variable};

use crate::command::tools::Dialect;
use crate::command::{Argument, texts};
use crate::{Fence, Findings, Invocation, Variables};
use gofence_policy_core::{BoundPolicy, Decision, Grant};

pub(crate) fn command(fence: &Fence, invocation: &Invocation) -> Findings {
    let argv = words(invocation.program, invocation.argv);
    let inherited = by_name(invocation.inherited);
    let (kept, changed): (judge::Environment, _) = by_name(invocation.env)
        .into_iter()
        .partition(|(name, value)| inherited.get(name) == Some(value));
    let mut judge = Judge::new(fence, kept);
    judge.supervised = fence.supervised;
    let mut state = State::new(invocation.cwd);
    for (name, value) in changed {
        state.put(&name, Some(Variable::new(vec![value], true)));
    }
    if !fence.policy().disabled && judge.admits(&texts(&argv).join(" ")) {
        judge.program(&argv, &state);
    }
    if !fence.policy().judges_commands() {
        return judge.unjudged(&argv);
    }
    judge.findings()
}

pub(crate) fn script(fence: &Fence, text: &str, cwd: &Path, env: &Variables) -> Findings {
    let mut judge = Judge::new(fence, by_name(env));
    judge.supervised = fence.supervised;
    if !fence.policy().disabled && judge.admits(text) {
        judge.pipe_in(&fence.script_input);
        judge.script(text, Dialect::Bash, State::new(cwd));
    }
    if !fence.policy().judges_commands() {
        return judge.unjudged(&["bash", "-c", text].map(Argument::new));
    }
    judge.findings()
}

/// Judges a program that an allowed command starts: by the deny rules alone, and without those
/// that are about how a submitted script is spelt.
pub fn descendant(
    fence: &BoundPolicy,
    program: &Path,
    argv: &[OsString],
    cwd: &Path,
) -> Decision<'static> {
    let mut judge = Judge::new(fence, Default::default());
    if fence.policy().judges_commands() {
        judge.descendant(&words(program, argv), &State::new(cwd));
    }
    match judge.findings().denials.into_iter().next() {
        Some(denial) => Err(Box::new(denial)),
        None => Ok(Grant::Because("no entry of deniedCommands matches")),
    }
}

fn words(program: &Path, argv: &[OsString]) -> Vec<Argument> {
    let arguments = argv.iter().skip(1).map(OsString::as_os_str);
    let words = [program.as_os_str()].into_iter().chain(arguments);
    words
        .map(|word| Argument::new(&word.to_string_lossy()))
        .collect()
}

fn by_name(variables: &Variables) -> judge::Environment {
    let text = |text: &OsString| text.to_string_lossy().into_owned();
    let name = |name| {
        if cfg!(windows) {
            text(name).to_ascii_uppercase()
        } else {
            text(name)
        }
    };
    variables
        .iter()
        .map(|(key, value)| (name(key), text(value)))
        .collect()
}
