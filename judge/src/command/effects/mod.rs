//! What a call will do, as far as its words and the tool tables tell.

mod awk;
mod files;
mod git;
mod launchers;
mod runners;
mod sed;
mod servers;
mod statements;

pub(crate) use git::work_tree_of;
pub(crate) use runners::script_file;
pub(crate) use servers::is_loopback;
pub(crate) use statements::{Losses, destroys_data, of_arguments};

use std::borrow::Borrow;

use super::tools::{Dialect, Operands, Role, Transfer};
use super::{Argument, Call, Check, texts};

#[derive(Debug, PartialEq)]
pub(crate) enum Effect {
    /// The effects after this one happen in that folder.
    Enter(Argument),
    Path(Use, Argument),
    /// Writes this file in the home folder.
    WriteHome(&'static str),
    Transfer(Transferral),
    Run(Run),
    /// A shell or an interpreter runs this file, with these arguments.
    RunFile(Vec<Argument>),
    /// A script's text, and its parameters from `$0` on.
    Script(Argument, Dialect, Vec<Argument>),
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

#[derive(Debug, PartialEq)]
pub(crate) struct Transferral {
    pub kind: Transfer,
    pub sources: Vec<Argument>,
    pub destination: Argument,
    pub layout: Layout,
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

impl Run {
    fn of(argv: &[Argument]) -> Self {
        Self {
            argv: argv.to_vec(),
            ..Self::default()
        }
    }

    fn launched(argv: &[Argument]) -> Self {
        Self {
            launched: true,
            ..Self::of(argv)
        }
    }
}

/// The effects found so far, in order.
#[derive(Default)]
struct Effects(Vec<Effect>);

impl Effects {
    fn push(&mut self, effect: Effect) {
        self.0.push(effect);
    }

    fn enter<'a>(&mut self, folders: impl Iterator<Item = &'a Argument>) {
        self.0.extend(folders.cloned().map(Effect::Enter));
    }

    fn paths(&mut self, used: Use, words: impl IntoIterator<Item: Borrow<Argument>>) {
        for word in words {
            self.push(Effect::Path(used, word.borrow().clone()));
        }
    }

    /// As `paths`, where a lone `-` is a standard stream.
    fn files<'a>(&mut self, used: Use, words: impl IntoIterator<Item = &'a Argument>) {
        self.paths(used, words.into_iter().filter(|word| word.text != "-"));
    }

    /// Reads of words that may not be paths at all. Addresses and sentences are not.
    fn possible_paths<'a>(&mut self, words: impl IntoIterator<Item = &'a Argument>) {
        let is_text = |text: &str| {
            text.contains("://") || text.contains(char::is_whitespace) && !text.starts_with('/')
        };
        self.paths(Use::Read, words.into_iter().filter(|it| !is_text(&it.text)));
    }

    /// One with a colon is an address, a container's path or a format's name.
    fn output(&mut self, word: Option<&Argument>) {
        self.possible_paths(word);
        let Some(word) = word.filter(|it| it.is_placed() && !it.text.contains(':')) else {
            return;
        };
        let is_device = word.text.starts_with("/dev/");
        self.files(if is_device { Use::Write } else { Use::WriteIn }, [word]);
    }

    fn check(&mut self, check: Check, word: &str) {
        self.push(Effect::Check(check, word.to_owned()));
    }

    fn run(&mut self, run: Run) {
        if !run.argv.is_empty() {
            self.push(Effect::Run(run));
        }
    }

    fn scripts(&mut self, texts: impl IntoIterator<Item: Borrow<Argument>>) {
        self.0
            .extend(texts.into_iter().map(|it| script(it.borrow())));
    }

    /// The words as one script, as tools that hand them to `sh -c` join them.
    fn joined(&mut self, words: &[Argument]) {
        self.scripts(words.first().map(|it| it.with(texts(words).join(" "))));
    }
}

pub(crate) fn effects(call: &Call) -> Vec<Effect> {
    let mut effects = Effects::default();
    if let Some(context) = &call.git {
        git::before_subcommand(call, context, &mut effects);
    }
    of_flags(call, &mut effects);
    of_operands(call, &mut effects);
    effects.0
}

fn of_flags(call: &Call, effects: &mut Effects) {
    effects.enter(call.role_values(Role::Enter));
    for flag in &call.flags {
        let value = flag.values.first();
        match flag.role() {
            Role::Read | Role::MainFile => effects.files(Use::Read, value),
            Role::NamedRead => effects.files(Use::Read, flag.values.get(1)),
            Role::Write | Role::WriteFormat => effects.files(Use::Write, value),
            Role::Folder => effects.files(Use::WriteIn, value),
            Role::Output => effects.output(value),
            Role::Program => effects.check(Check::HiddenCommand, &flag.typed),
            Role::Script => effects.scripts(value),
            Role::Module => effects.run(Run::launched(&flag.values)),
            Role::NoValue if guesses_paths(call) => effects.possible_paths(value),
            _ => {}
        }
    }
}

fn guesses_paths(call: &Call) -> bool {
    use Operands::{Goals, Launcher, OutputLast, Package, Rewrite, Unknown};
    matches!(
        call.tool.operands,
        Unknown | Goals | OutputLast | Rewrite(_) | Launcher(_) | Package
    )
}

fn of_operands(call: &Call, effects: &mut Effects) {
    let operands = call.own_operands();
    let (first, later) = operands.split_at(operands.len().min(1));
    match call.tool.operands {
        Operands::Data | Operands::Setting | Operands::Git | Operands::ForeignShell => {}
        Operands::Unknown | Operands::Goals => effects.possible_paths(operands),
        Operands::Read if call.git.is_some() => git::read(operands, effects),
        Operands::Read => effects.files(Use::Read, operands),
        Operands::List if call.has("--directory") => {}
        Operands::List => effects.files(Use::List, operands),
        Operands::Write => effects.files(Use::Write, operands),
        Operands::CreateFolder => effects.files(Use::Create, operands),
        Operands::Replace(keeping) if call.has(keeping) => effects.files(Use::Read, operands),
        Operands::Replace(_) => effects.files(Use::Write, operands),
        // A formatter is often handed a list that only another command knows.
        Operands::Rewrite(flags) if flags.is_empty() && !call.is_dry_run() || call.has(flags) => {
            effects.paths(Use::Write, operands.iter().filter(|file| file.is_placed()))
        }
        Operands::Rewrite(_) => effects.possible_paths(operands),
        Operands::Configure(flags, _) if !flags.is_empty() && !call.has(flags) => {}
        Operands::Configure(_, file) => effects.push(Effect::WriteHome(file)),
        Operands::PatternThenRead if call.has("--args --jsonargs") => {}
        Operands::PatternThenRead if call.git.is_some() => git::read(after_main(call), effects),
        Operands::PatternThenRead => effects.files(Use::Read, after_main(call)),
        Operands::PatternThenList => runners::fd(call, effects),
        Operands::ReadThenWrite => {
            effects.files(Use::Read, first);
            effects.files(Use::Write, later);
        }
        Operands::WriteThenRead => {
            effects.files(Use::Write, first);
            effects.files(Use::Read, later);
        }
        Operands::OutputLast => {
            effects.possible_paths(operands);
            // A bare word may be the value of a flag that the tables do not list.
            effects.output(operands.last().filter(|it| it.text.contains('/')));
        }
        Operands::Remove => files::remove(call, effects),
        Operands::Own => files::own(call, effects),
        Operands::Transfer(kind) => files::transfer(call, kind, effects),
        Operands::Tar => files::tar(call, effects),
        Operands::Dd => files::dd(call, effects),
        Operands::Sed => sed::effects(call, effects),
        Operands::Awk => awk::effects(call, effects),
        Operands::Download => servers::download(call, effects),
        Operands::Database => servers::database(call, effects),
        Operands::Container => launchers::container(call, effects),
        Operands::Find => runners::find(call, effects),
        Operands::Wrapper(skipped) | Operands::Prefix(skipped) => {
            runners::wrapper(call, skipped, effects)
        }
        Operands::Privileged | Operands::Env => runners::env(call, effects),
        Operands::Xargs => runners::xargs(call, effects),
        Operands::Watch if call.has("--exec") => effects.run(Run::of(&call.operands)),
        Operands::Watch => effects.joined(&call.operands),
        Operands::Launcher(skipped) => launchers::launcher(call, skipped, effects),
        Operands::Package => launchers::launcher(call, 0, effects),
        Operands::Joined => effects.joined(operands),
        Operands::Scripts => effects.scripts(operands),
        Operands::Parallel => launchers::parallel(call, effects),
        Operands::Shell(dialect) => runners::shell(call, dialect, effects),
        Operands::Interpreter => runners::interpreter(call, effects),
    }
}

fn has_main_flag(call: &Call) -> bool {
    call.flags
        .iter()
        .any(|flag| matches!(flag.role(), Role::Main | Role::MainFile))
}

/// The pattern or script: from flags, or else the first operand.
fn main_words<'c>(call: &'c Call) -> impl Iterator<Item = &'c Argument> {
    let first = call.own_operands().first().filter(|_| !has_main_flag(call));
    call.role_values(Role::Main).chain(first)
}

fn after_main<'c>(call: &'c Call) -> &'c [Argument] {
    call.own_operands()
        .get(usize::from(!has_main_flag(call))..)
        .unwrap_or_default()
}

/// The leading `NAME=value` words, and the command after them.
fn split_assignments(words: &[Argument]) -> (&[Argument], &[Argument]) {
    let assignments = words.iter().take_while(|word| word.text.contains('='));
    words.split_at(assignments.count())
}

fn write_here() -> Effect {
    Effect::Path(Use::WriteIn, Argument::new("."))
}

fn script(text: &Argument) -> Effect {
    Effect::Script(text.clone(), Dialect::Sh, Vec::new())
}
