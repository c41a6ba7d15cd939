//! How builtins change the shell: its folder, variables and options, and where it goes on.

use std::rc::Rc;

use super::{Judge, Jump, refusals};
use crate::command::effects::{Use, script_file};
use crate::command::program::Program;
use crate::command::tools::lists;
use crate::command::{Argument, Call, UNKNOWN, is_exact, texts};
use crate::shell::state::{PARAMETERS, State, States, Variable};
use crate::shell::syntax::is_name;
use crate::unknown::{Marks, made_from};
use gofence_policy_core::clean;

const BUILTINS: &str = ": . [ alias bg break builtin cd command continue declare dirs disown echo enable eval exec exit
    export false fg getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray readonly return set
    shift shopt source test trap true type typeset ulimit umask unalias unset wait";
/// The variable that holds the folders of `pushd`.
const PUSHED: &str = "DIRSTACK";

impl Judge<'_> {
    pub(super) fn builtin_or_program(&mut self, argv: &[Argument], state: State) -> States {
        let is_builtin = |name: &str| lists(BUILTINS, name);
        let Some((name, arguments)) = argv.split_first().filter(|(it, _)| is_builtin(&it.text))
        else {
            self.program(argv, &state);
            return vec![state.ending(None)];
        };
        let call = Call::new(&name.text, arguments, state.folder.as_deref());
        let runs_builtin = is_builtin(call.operand(0));
        if lists("command builtin", call.name) && call.flags.is_empty() && runs_builtin {
            let after =
                self.nested(|judge| judge.builtin_or_program(&call.operands, state.clone()));
            return after.unwrap_or_else(|| vec![state]);
        }
        match call.name {
            "eval" if !self.admits_unknown_code() => {
                self.refuse(refusals::command_line(argv), refusals::EVAL)
            }
            _ if renames(&call) && !self.defer(refusals::command_line(argv), refusals::RENAMES) => {
            }
            _ => self.known_program(&Program::builtin(call.name), argv, &call, &state),
        }
        if call.name == "eval" && self.admits_unknown_code() {
            return self.eval(argv, state.ending(None));
        }
        self.builtin(&call, state.ending(None))
    }

    fn builtin(&mut self, call: &Call, mut state: State) -> States {
        let first = call.operands.first();
        match call.name {
            "cd" | "pushd" | "popd" => return self.change_folder(call, state),
            "exit" => state.reachable = false,
            "exec" if first.is_some() => state.reachable = false,
            "return" => state = self.jump(Jump::Return, state),
            "break" | "continue" if first.is_some() => state = self.jump(Jump::OuterLoop, state),
            "break" => state = self.jump(Jump::Break, state),
            "continue" => state = self.jump(Jump::Continue, state),
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                self.declare(call, &mut state)
            }
            "unset" => {
                let only_functions = call.has("-f");
                for name in &call.operands {
                    if only_functions {
                        forget_function(name, &mut state);
                    } else {
                        self.unset(name, &mut state);
                    }
                }
            }
            "read" | "mapfile" | "readarray" => {
                self.forget(call.values("-a").chain(&call.operands), &mut state)
            }
            "getopts" => self.forget(call.operands.get(1), &mut state),
            "printf" => {
                let name =
                    match first.and_then(|flag| Some(flag.with(flag.text.strip_prefix("-v")?))) {
                        Some(name) if name.text.is_empty() => call.operands.get(1).cloned(),
                        attached => attached,
                    };
                self.input.marks = Marks::of(texts(call.arguments));
                self.forget(&name, &mut state);
            }
            "let" => {
                for expression in &call.operands {
                    self.calculate(&expression.text, &mut state);
                }
            }
            "set" => self.set_options(call.arguments, &mut state),
            "shopt" if call.has("-s") => {
                let names = |option| call.operands.iter().any(|name| name.text == option);
                state.options.dot_glob |= names("dotglob");
                state.options.glob_star |= names("globstar");
            }
            "shift" => self.shift(first, &mut state),
            "trap" => self.trap(call, &state),
            "source" | "." => {
                self.effects(script_file(&call.operands), call, &state);
                first.inspect(|file| self.note_sourced(file, &state));
                state.options.sourced = true;
            }
            _ => {}
        }
        vec![state]
    }

    fn jump(&mut self, jump: Jump, state: State) -> State {
        // Outside a function, `return` is an error that the script goes on from.
        if jump == Jump::Return && !self.is_in_function()
            || jump != Jump::Return && self.scope.loops == 0
        {
            return state;
        }
        self.scope.jumps.push((jump, state.clone()));
        state.unreachable()
    }

    /// A `cd` to a folder that is not there fails, and the script goes on where it was.
    fn change_folder(&mut self, call: &Call, state: State) -> States {
        let mut moved = state.clone();
        let here = self.scalar("PWD", &state).unwrap_or_else(|| UNKNOWN.into());
        let mut pushed = self.values(PUSHED, &state).to_vec();
        self.spend(pushed.len());
        let named =
            |text: Option<String>| Argument::new(call.name).with(text.unwrap_or(UNKNOWN.into()));
        let target = match (call.name, call.operands.first()) {
            ("cd", None) => named(self.scalar("HOME", &state)),
            ("cd", Some(dash)) if dash.text == "-" => named(self.scalar("OLDPWD", &state)),
            ("cd", Some(folder)) => folder.clone(),
            ("pushd", Some(folder)) if call.flags.is_empty() && !folder.text.starts_with('+') => {
                pushed.push(here.clone());
                folder.clone()
            }
            ("popd", None) if call.flags.is_empty() => named(pushed.pop()),
            _ => named(None),
        };
        self.path(Use::List, &target, &state);
        let target = self.searched(target, &state);
        let folder = state.absolute(&target).map(|folder| {
            // Without -P, `..` goes back along the way that the shell came, not through links.
            let real = call.has("-P").then(|| folder.canonicalize().ok()).flatten();
            real.unwrap_or_else(|| clean(&folder))
        });
        let is_there = folder.as_deref().is_some_and(|it| self.is_folder(it));
        moved.enter(&target);
        self.spend(moved.lost_in.as_deref().map_or(0, str::len));
        moved.folder = folder
            .filter(|it| is_there || !self.cannot_appear(it))
            .map(Rc::from);
        self.put("PWD", None, &mut moved);
        self.set("OLDPWD", vec![here], &mut moved);
        if call.name != "cd" {
            self.set(PUSHED, pushed, &mut moved);
        }
        let mut states = vec![moved.ending(Some(true))];
        if !is_there || call.operands.len() > 1 {
            states.push(state.ending(Some(false)));
        }
        states
    }

    /// `cd` looks for a plain name in the folders of `CDPATH` first.
    fn searched(&mut self, target: Argument, state: &State) -> Argument {
        let is_plain = !matches!(target.text.split('/').next(), Some("" | "." | ".."));
        let Some(folders) = self.scalar("CDPATH", state).filter(|_| is_plain) else {
            return target;
        };
        for folder in folders.split(':') {
            let folder = if folder.is_empty() { "." } else { folder };
            let candidate = target.with(folder).join(&target.text);
            let path = state.absolute(&candidate);
            let is_there = path.is_none_or(|path| self.is_folder(&path));
            if is_there || !self.spend(50 + candidate.text.len()) {
                return candidate;
            }
        }
        target
    }

    /// The assignments among the operands are made already; one that was quoted whole is not.
    fn declare(&mut self, call: &Call, state: &mut State) {
        let is_local = self.declares_locals(call.name, call.arguments);
        if call.has("-f -F -p") {
            return;
        }
        let converts = call.has("-i -l -u -A");
        let exports = call.name == "export" || call.has("-x");
        for operand in &call.operands {
            let (name, value) = operand.name_and_value();
            if !is_name(name) {
                state.options.sourced = true;
                continue;
            }
            if is_local {
                self.make_local(name, state);
            }
            match value {
                _ if converts => {
                    let value = made_from(self.values(name, state).iter().chain([&operand.text]));
                    self.set(name, vec![value], state)
                }
                Some(value) => self.set(name, vec![value.to_owned()], state),
                None if is_local && !operand.source.contains('=') => {
                    self.set(name, Vec::new(), state)
                }
                None => {}
            }
            if exports {
                self.export(name, state);
            }
        }
    }

    pub(super) fn export(&mut self, name: &str, state: &mut State) {
        let variable = Variable::new(self.values(name, state), true);
        self.put(name, Some(variable), state);
    }

    fn unset(&mut self, name: &Argument, state: &mut State) {
        if is_name(&name.text) {
            forget_function(name, state);
            self.set(&name.text, Vec::new(), state);
        } else {
            self.forget([name], state);
        }
    }

    /// The variables get values that are not known, out of the command's input.
    fn forget<'a>(&mut self, names: impl IntoIterator<Item = &'a Argument>, state: &mut State) {
        for name in names {
            let plain = name.text.split('[').next().unwrap_or_default();
            if is_exact(plain) {
                self.set(plain, vec![self.input.marks.value()], state);
            } else {
                self.defer(name.shown().into(), refusals::RENAMES);
            }
        }
    }

    fn set_options(&mut self, mut arguments: &[Argument], state: &mut State) {
        let mut has_parameters = false;
        while let [option, rest @ ..] = arguments
            && option.text.starts_with(['-', '+'])
        {
            arguments = rest;
            if option.text == "--" {
                has_parameters = true;
                break;
            }
            let takes_name = option.text.contains('o');
            let long = takes_name.then(|| arguments.split_off_first()).flatten();
            let names = |letter, name| {
                option.text.contains(letter) || long.is_some_and(|long| long.text == name)
            };
            if names('e', "errexit") {
                state.options.exit_on_error = option.text.starts_with('-');
            }
            if names('a', "allexport") {
                state.options.export_all = option.text.starts_with('-');
            }
        }
        if has_parameters || !arguments.is_empty() {
            let parameters = arguments.iter().map(|word| word.text.clone()).collect();
            self.set(PARAMETERS, parameters, state);
        }
    }

    fn shift(&mut self, count: Option<&Argument>, state: &mut State) {
        let parameters = self.values(PARAMETERS, state);
        self.spend(parameters.iter().map(|parameter| 1 + parameter.len()).sum());
        let count = count.map_or(Some(1), |count| count.text.parse().ok());
        let is_open = parameters.last().is_some_and(|last| last.contains(UNKNOWN));
        let rest = match count.map(|count| parameters.get(count..)) {
            Some(Some(rest)) if !rest.is_empty() || !is_open => rest.to_vec(),
            Some(None) if !is_open => parameters.to_vec(),
            _ => vec![UNKNOWN.into()],
        };
        self.set(PARAMETERS, rest, state);
    }

    /// A trap is judged with what is known at the script's end, when most of them run.
    fn trap(&mut self, call: &Call, state: &State) {
        let [action, signals @ ..] = call.operands.as_slice() else {
            return;
        };
        if signals.is_empty()
            || action.text == "-"
            || !action.is_exact()
                && !self.defer_code(
                    &action.text,
                    action.shown().into(),
                    refusals::UNKNOWN_SCRIPT,
                )
        {
        } else if signals.iter().any(|it| lists("RETURN DEBUG", &it.text)) {
            self.nested(|judge| {
                judge.subshell(vec![state.clone()], |judge, states| {
                    judge.source(&action.text, states)
                })
            });
        } else {
            self.scope.traps.push(action.text.clone());
        }
    }
}

fn renames(call: &Call) -> bool {
    let defines = |word: &Argument| word.text.contains(['=', UNKNOWN]);
    match call.name {
        "alias" => call.operands.iter().any(defines),
        "hash" => call.has("-p"),
        "enable" => !call.operands.is_empty(),
        "declare" | "local" | "typeset" => call.has("-n"),
        _ => false,
    }
}

fn forget_function(name: &Argument, state: &mut State) {
    if state.functions.contains_key(&name.text) {
        Rc::make_mut(&mut state.functions).remove(&name.text);
    }
}
