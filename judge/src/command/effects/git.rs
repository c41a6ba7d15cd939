//! Where git works and writes, and what it is told to run.

use super::{Effect, Use, joined, launch, paths};
use crate::command::git::{Context, setting_runs_program};
use crate::command::tools::Role;
use crate::command::tools::git::Mode;
use crate::command::{Argument, Call, Check};

pub(super) fn before_subcommand(call: &Call, git: &Context, effects: &mut Vec<Effect>) {
    let options = |name| {
        git.options
            .iter()
            .filter(move |flag| flag.is(name))
            .flat_map(|flag| &flag.values)
    };
    effects.extend(options("-C").cloned().map(Effect::Enter));
    let settings = options("-c")
        .chain(options("--config-env"))
        .chain(call.values("--config"));
    let settings = settings
        .filter(|setting| setting_runs_program(&setting.text))
        .map(|setting| setting.shown());
    let programs = git
        .options
        .iter()
        .filter(|flag| flag.role() == Role::Program && !flag.values.is_empty());
    let hidden = settings.chain(programs.map(|flag| flag.typed.as_str()));
    effects.extend(hidden.map(|word| Effect::Check(Check::HiddenCommand, word.to_owned())));
    if git.writes {
        effects.extend(
            options("--work-tree").map(|folder| Effect::Path(Use::WriteIn, folder.clone())),
        );
        effects.extend(
            options("--git-dir").map(|folder| Effect::Path(Use::WriteIn, work_tree_of(folder))),
        );
        effects.push(written(call, git.mode));
    }
    let tail = |verb: &str| {
        let rest = call
            .arguments
            .iter()
            .skip_while(|word| word.text != verb)
            .skip(1);
        rest.skip_while(|word| word.text.starts_with('-'))
            .cloned()
            .collect::<Vec<_>>()
    };
    match leading(call) {
        ["submodule", "foreach"] => effects.extend(joined(&tail("foreach"))),
        ["bisect", "run"] => effects.extend(launch(&tail("run"))),
        ["worktree", verb @ ("add" | "remove" | "move")] => {
            let folders = call
                .operands
                .iter()
                .skip(2)
                .take(1 + usize::from(verb == "move"));
            effects.extend(folders.map(|folder| Effect::Path(Use::WriteIn, folder.clone())));
        }
        ["bundle", "create"] => effects.extend(paths(
            Use::Write,
            call.operands.get(2..3).unwrap_or_default(),
        )),
        _ => {}
    }
}

fn leading<'c>(call: &'c Call) -> [&'c str; 2] {
    [0, 1].map(|at| {
        call.operands
            .get(at)
            .map_or("", |operand| operand.text.as_str())
    })
}

/// What a subcommand that writes counts as writing.
fn written(call: &Call, mode: Mode) -> Effect {
    let here = || Effect::Path(Use::WriteIn, Argument::new("."));
    match (mode, leading(call)) {
        (Mode::Creates(at), _) => call
            .own_operands()
            .get(at)
            .map_or_else(here, |folder| Effect::Path(Use::WriteIn, folder.clone())),
        (_, ["config", _]) if call.has("--global") => Effect::WriteHome(".gitconfig"),
        (_, ["config", _]) if call.has("--system") => {
            Effect::Path(Use::Write, Argument::new("/etc/gitconfig"))
        }
        (_, ["config", _]) => call
            .values("--file")
            .last()
            .map_or_else(here, |to| Effect::Path(Use::Write, to.clone())),
        _ => here(),
    }
}

pub(crate) fn work_tree_of(git_folder: &Argument) -> Argument {
    match git_folder.text.trim_end_matches('/').strip_suffix(".git") {
        Some(parent) if parent.is_empty() || parent.ends_with('/') => {
            git_folder.with(format!("{parent}."))
        }
        _ => git_folder.clone(),
    }
}

/// The file in an operand: `path`, `HEAD:path` or a pathspec. One that is left out is not read.
pub(super) fn named_file(word: &Argument) -> Option<Effect> {
    if [":!", ":^", ":(exclude"]
        .iter()
        .any(|start| word.text.starts_with(start))
    {
        return None;
    }
    let path = word
        .text
        .split_once(':')
        .map_or(word.text.as_str(), |(_, path)| path.trim_start_matches('/'));
    Some(Effect::Path(Use::Read, word.with(path)))
}
