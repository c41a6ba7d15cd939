//! Where git works and writes, and what it is told to run.

use super::{Effect, Effects, Run, Use, write_here};
use crate::command::git::{Context, setting_runs_program};
use crate::command::tools::Role;
use crate::command::tools::git::Mode;
use crate::command::{Argument, Call, Check};

pub(super) fn before_subcommand(call: &Call, git: &Context, effects: &mut Effects) {
    let options = |name| {
        git.options
            .iter()
            .filter(move |flag| flag.is(name))
            .flat_map(|flag| &flag.values)
    };
    effects.enter(options("-C"));
    let settings = options("-c").chain(options("--config-env"));
    for setting in settings.chain(call.values("--config")) {
        if setting_runs_program(&setting.text) {
            effects.check(Check::HiddenCommand, setting.shown());
        }
    }
    for flag in &git.options {
        if flag.role() == Role::Program && !flag.values.is_empty() {
            effects.check(Check::HiddenCommand, &flag.typed);
        }
    }
    if git.writes {
        effects.paths(Use::WriteIn, options("--work-tree"));
        effects.paths(Use::WriteIn, options("--git-dir").map(work_tree_of));
        effects.push(written(call, git.mode));
    }
    let tail = |verb: &str| {
        let rest = call.arguments.iter().skip_while(|word| word.text != verb);
        let command = rest.skip(1).skip_while(|word| word.text.starts_with('-'));
        command.cloned().collect::<Vec<_>>()
    };
    match (call.operand(0), call.operand(1)) {
        ("submodule", "foreach") => effects.joined(&tail("foreach")),
        ("bisect", "run") => effects.run(Run::launched(&tail("run"))),
        ("worktree", "add" | "remove") => effects.paths(Use::WriteIn, call.operands.get(2)),
        ("worktree", "move") => effects.paths(Use::WriteIn, call.operands.iter().skip(2).take(2)),
        ("bundle", "create") => effects.files(Use::Write, call.operands.get(2)),
        _ => {}
    }
}

/// What a subcommand that writes counts as writing.
fn written(call: &Call, mode: Mode) -> Effect {
    let system = Argument::new("/etc/gitconfig");
    let (used, target) = match (mode, call.operand(0)) {
        (Mode::Creates(at), _) => (Use::WriteIn, call.own_operands().get(at)),
        (_, "config") if call.has("--global") => return Effect::WriteHome(".gitconfig"),
        (_, "config") if call.has("--system") => (Use::Write, Some(&system)),
        (_, "config") => (Use::Write, call.values("--file").last()),
        _ => (Use::WriteIn, None),
    };
    target.map_or_else(write_here, |target| Effect::Path(used, target.clone()))
}

pub(crate) fn work_tree_of(git_folder: &Argument) -> Argument {
    match git_folder.text.trim_end_matches('/').strip_suffix(".git") {
        Some(parent) if parent.is_empty() || parent.ends_with('/') => {
            git_folder.with(format!("{parent}."))
        }
        _ => git_folder.clone(),
    }
}

/// Each operand is `path`, `HEAD:path` or a pathspec. One that is left out is not read.
pub(super) fn read(operands: &[Argument], effects: &mut Effects) {
    let file = |word: &Argument| match word.text.split_once(':') {
        Some(("", magic)) if magic.starts_with(['!', '^']) || magic.starts_with("(exclude") => None,
        Some((_, path)) => Some(word.with(path.trim_start_matches('/'))),
        None => Some(word.clone()),
    };
    effects.paths(Use::Read, operands.iter().filter_map(file));
}
