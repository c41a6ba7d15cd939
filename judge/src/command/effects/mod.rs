//! What a call will do, as far as its words and the tool tables tell.

mod awk;
mod files;
mod git;
mod launchers;
mod runners;
mod sed;
mod servers;

pub(crate) use git::work_tree_of;
pub(crate) use runners::script_file;
pub(crate) use servers::destroys_data;

use super::tools::{Dialect, Operands, Role, Transfer};
use super::{Argument, Call, Check};

#[derive(Debug, PartialEq)]
pub(crate) enum Effect {
    /// The effects after this one happen in that folder.
    Enter(Argument),
    Path(Use, Argument),
    /// Writes this file in the home folder.
    WriteHome(&'static str),
    Transfer {
        kind: Transfer,
        sources: Vec<Argument>,
        destination: Argument,
        layout: Layout,
    },
    Run(Run),
    /// A shell or an interpreter runs this file, with these arguments.
    RunFile(Vec<Argument>),
    /// `parameters` start with `$0`.
    Script {
        text: Argument,
        dialect: Dialect,
        parameters: Vec<Argument>,
    },
    /// A shell takes its script from a pipe or from its standard input.
    ScriptFromInput,
    /// An interpreter takes its code from there, or from a word that is unknown.
    CodeFromInput,
    SqlFromInput,
    Downloads,
    /// A script in a tool's own language that cannot be followed, and why.
    Opaque(&'static str),
    /// Refused if the policy has this check; with the word at fault.
    Check(Check, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Use {
    Read,
    List,
    Write,
    /// Makes a folder.
    Create,
    /// Makes files in a folder.
    WriteIn,
    /// Removes or replaces the name, and does not follow it.
    Unlink,
    RemoveTree,
    /// Changes a mode or an owner.
    Own,
}

/// Where the sources of a transfer land.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layout {
    /// Beneath the destination if that is a folder, and otherwise on it.
    Either,
    Beneath,
    /// Beneath it, with their whole paths.
    Parents,
    Onto,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Run {
    pub argv: Vec<Argument>,
    /// Covered by the allow rule of the tool that runs it.
    pub launched: bool,
    /// Its paths are not this machine's.
    pub in_container: bool,
    pub folder: Option<Argument>,
    pub clears_environment: bool,
    /// `NAME=value` sets, and `NAME` removes.
    pub variables: Vec<Argument>,
}

pub(crate) fn effects(call: &Call) -> Vec<Effect> {
    let mut effects = Vec::new();
    if let Some(context) = &call.git {
        git::before_subcommand(call, context, &mut effects);
    }
    of_flags(call, &mut effects);
    of_operands(call, &mut effects);
    effects
}

fn of_flags(call: &Call, effects: &mut Vec<Effect>) {
    effects.extend(
        call.with_role(Role::Enter)
            .flat_map(|flag| &flag.values)
            .cloned()
            .map(Effect::Enter),
    );
    for flag in &call.flags {
        let file = |at: usize, used| {
            flag.values
                .get(at)
                .filter(|value| value.text != "-")
                .map(|value| Effect::Path(used, value.clone()))
        };
        effects.extend(match flag.role() {
            Role::Read | Role::MainFile => file(0, Use::Read),
            Role::NamedRead => file(1, Use::Read),
            Role::Write | Role::WriteFormat => file(0, Use::Write),
            Role::Folder => file(0, Use::WriteIn),
            Role::Program => Some(Effect::Check(Check::HiddenCommand, flag.typed.clone())),
            Role::Script => flag.values.first().map(script),
            Role::Module => launch(&flag.values),
            Role::NoValue => flag
                .values
                .first()
                .filter(|_| guesses_paths(call))
                .and_then(possible_path),
            _ => None,
        });
    }
}

fn guesses_paths(call: &Call) -> bool {
    matches!(
        call.tool.operands,
        Operands::Unknown
            | Operands::Goals
            | Operands::Rewrite(_)
            | Operands::Launcher(_)
            | Operands::Package
    )
}

fn of_operands(call: &Call, effects: &mut Vec<Effect>) {
    let operands = call.own_operands();
    let (first, later) = operands.split_at(operands.len().min(1));
    match call.tool.operands {
        Operands::Data | Operands::Setting | Operands::Git | Operands::ForeignShell => {}
        Operands::Unknown | Operands::Goals => {
            effects.extend(operands.iter().filter_map(possible_path))
        }
        Operands::Read if call.git.is_some() => {
            effects.extend(operands.iter().filter_map(git::named_file))
        }
        Operands::Read => effects.extend(paths(Use::Read, operands)),
        Operands::List if call.has("--directory") => {}
        Operands::List => effects.extend(paths(Use::List, operands)),
        Operands::Write => effects.extend(paths(Use::Write, operands)),
        Operands::CreateFolder => effects.extend(paths(Use::Create, operands)),
        Operands::Replace(keeping) if call.has(keeping) => {
            effects.extend(paths(Use::Read, operands))
        }
        Operands::Replace(_) => effects.extend(paths(Use::Write, operands)),
        // A formatter is often handed a list that only another command knows.
        Operands::Rewrite(flags) if flags.is_empty() && !call.is_dry_run() || call.has(flags) => {
            let placed = operands.iter().filter(|file| file.is_placed());
            effects.extend(placed.map(|file| Effect::Path(Use::Write, file.clone())))
        }
        Operands::Rewrite(_) => effects.extend(operands.iter().filter_map(possible_path)),
        Operands::Configure(flags, file) => {
            effects.extend((flags.is_empty() || call.has(flags)).then_some(Effect::WriteHome(file)))
        }
        Operands::PatternThenRead if call.has("--args --jsonargs") => {}
        Operands::PatternThenRead if call.git.is_some() => {
            effects.extend(after_main(call).iter().filter_map(git::named_file));
        }
        Operands::PatternThenRead => effects.extend(paths(Use::Read, after_main(call))),
        Operands::PatternThenList => runners::fd(call, effects),
        Operands::ReadThenWrite => {
            effects.extend(paths(Use::Read, first).chain(paths(Use::Write, later)))
        }
        Operands::WriteThenRead => {
            effects.extend(paths(Use::Write, first).chain(paths(Use::Read, later)))
        }
        Operands::Remove => files::remove(call, effects),
        Operands::Own => files::own(call, effects),
        Operands::Transfer(kind) => files::transfer(call, kind, effects),
        Operands::Tar => files::tar(call, effects),
        Operands::Dd => files::dd(call, effects),
        Operands::Sed => sed::effects(call, effects),
        Operands::Awk => awk::effects(call, effects),
        Operands::Download => servers::download(call, effects),
        Operands::Database => servers::database(call.arguments, effects),
        Operands::Container => launchers::container(call, effects),
        Operands::Find => runners::find(call, effects),
        Operands::Wrapper(skipped) | Operands::Prefix(skipped) => {
            runners::wrapper(call, skipped, effects)
        }
        Operands::Privileged | Operands::Env => runners::env(call, effects),
        Operands::Xargs => runners::xargs(call, effects),
        Operands::Watch => runners::watch(call, effects),
        Operands::Launcher(skipped) => launchers::launcher(call, skipped, effects),
        Operands::Package => launchers::launcher(call, 0, effects),
        Operands::Joined => effects.extend(joined(operands)),
        Operands::Scripts => effects.extend(operands.iter().map(script)),
        Operands::Parallel => launchers::parallel(call, effects),
        Operands::Shell(dialect) => runners::shell(call, dialect, effects),
        Operands::Interpreter => runners::interpreter(call, effects),
    }
}

/// A lone `-` is a standard stream.
fn paths(used: Use, operands: &[Argument]) -> impl Iterator<Item = Effect> {
    operands
        .iter()
        .filter(|operand| operand.text != "-")
        .map(move |operand| Effect::Path(used, operand.clone()))
}

/// A read of a word that may not be a path at all. Addresses and sentences are not.
fn possible_path(word: &Argument) -> Option<Effect> {
    let is_text = word.text.contains("://")
        || word.text.contains(char::is_whitespace) && !word.text.starts_with('/');
    (!is_text).then(|| Effect::Path(Use::Read, word.clone()))
}

fn has_main_flag(call: &Call) -> bool {
    call.flags
        .iter()
        .any(|flag| matches!(flag.role(), Role::Main | Role::MainFile))
}

/// The pattern or script: from flags, or else the first operand.
fn main_words<'c>(call: &'c Call) -> impl Iterator<Item = &'c Argument> {
    let first = call.own_operands().first().filter(|_| !has_main_flag(call));
    call.with_role(Role::Main)
        .flat_map(|flag| &flag.values)
        .chain(first)
}

fn after_main<'c>(call: &'c Call) -> &'c [Argument] {
    call.own_operands()
        .get(usize::from(!has_main_flag(call))..)
        .unwrap_or_default()
}

fn script(text: &Argument) -> Effect {
    Effect::Script {
        text: text.clone(),
        dialect: Dialect::Sh,
        parameters: Vec::new(),
    }
}

fn run(argv: &[Argument]) -> Option<Effect> {
    (!argv.is_empty()).then(|| {
        Effect::Run(Run {
            argv: argv.to_vec(),
            ..Run::default()
        })
    })
}

fn launch(argv: &[Argument]) -> Option<Effect> {
    (!argv.is_empty()).then(|| {
        Effect::Run(Run {
            argv: argv.to_vec(),
            launched: true,
            ..Run::default()
        })
    })
}

/// The words as one script, as tools that hand them to `sh -c` join them.
fn joined(words: &[Argument]) -> Option<Effect> {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    words
        .first()
        .map(|first| script(&first.with(texts.join(" "))))
}
