//! What wrappers, shells, `find` and their like run.

use super::{Effect, Effects, Run, Use, after_main, has_main_flag, main_words, split_assignments};
use crate::command::tools::{Dialect, Role, lists};
use crate::command::{Argument, Call, SOME_NAME, UNKNOWN};

pub(super) fn wrapper(call: &Call, skipped: usize, effects: &mut Effects) {
    let (own, command) = call.operands.split_at(skipped.min(call.operands.len()));
    let writes_first = call.name == "script" || call.name == "flock" && !command.is_empty();
    effects.files(Use::Write, own.iter().filter(|_| writes_first));
    if call.name == "script" && own.is_empty() && !call.has("--log-out --log-io") {
        effects.push(Effect::Path(Use::Write, Argument::new("typescript")));
    }
    match command.first() {
        // Both take flags after their file too.
        Some(flag) if writes_first && flag.text.starts_with('-') => {
            super::of_flags(&Call::read_as(call.tool, call.name, command), effects)
        }
        _ if call.is_dry_run() => {}
        _ => effects.run(Run::of(command)),
    }
}

pub(super) fn env(call: &Call, effects: &mut Effects) {
    let dash = call.operand(0) == "-";
    let (assignments, argv) = split_assignments(&call.operands[usize::from(dash)..]);
    effects.run(Run {
        clears_environment: dash || call.has("--ignore-environment"),
        variables: call.values("--unset").chain(assignments).cloned().collect(),
        ..Run::of(argv)
    });
}

pub(super) fn xargs(call: &Call, effects: &mut Effects) {
    let mut argv = call.operands.clone();
    if argv.is_empty() {
        argv.push(Argument::new("echo"));
    }
    match call.flags_named("-I -i").last() {
        Some(flag) => {
            let mark = flag.values.first().map_or("{}", |mark| &mark.text);
            argv = substituted(&argv, mark, &UNKNOWN.to_string());
        }
        None => argv.push(Argument::unknown("<input of xargs>")),
    }
    effects.run(Run::of(&argv));
}

fn substituted(argv: &[Argument], mark: &str, value: &str) -> Vec<Argument> {
    let substitute = |word: &Argument| Argument {
        found: word.found || word.text.contains(mark),
        ..word.with(word.text.replace(mark, value))
    };
    argv.iter().map(substitute).collect()
}

pub(super) fn shell(call: &Call, dialect: Dialect, effects: &mut Effects) {
    let operands = match call.operands.as_slice() {
        [dash, rest @ ..] if dash.text == "-" => rest,
        all => all,
    };
    match operands.split_first() {
        Some((text, parameters)) if call.has("-c") => {
            effects.push(Effect::Script(text.clone(), dialect, parameters.to_vec()));
        }
        _ if call.has("--version --help") => {}
        // With `-n`, the file is only parsed.
        Some((file, _))
            if call.has("-n") && !call.has("-s") && file.is_placed() && !is_stream(file) =>
        {
            effects.push(Effect::Path(Use::Read, file.clone()));
        }
        Some(_) if !call.has("-s") => effects.0.extend(script_file(operands)),
        _ => effects.push(Effect::ScriptFromInput),
    }
}

/// `argv` is the file and its arguments.
pub(crate) fn script_file(argv: &[Argument]) -> Vec<Effect> {
    match argv.first() {
        None => Vec::new(),
        Some(file) if is_stream(file) => vec![Effect::ScriptFromInput],
        Some(file) if file.is_placed() => vec![
            Effect::Path(Use::Read, file.clone()),
            Effect::RunFile(argv.to_vec()),
        ],
        Some(file) => vec![super::script(file)],
    }
}

fn is_stream(file: &Argument) -> bool {
    lists("- /dev/stdin", &file.text)
        || file.text.starts_with("/dev/fd/")
        || file.text.starts_with("/proc/self/fd/")
}

pub(super) fn interpreter(call: &Call, effects: &mut Effects) {
    if call.with_role(Role::Module).next().is_some() {
        return;
    }
    let from_input = match main_words(call).next() {
        Some(code) if has_main_flag(call) => !code.is_placed(),
        Some(file) => is_stream(file),
        None => !has_main_flag(call),
    };
    if from_input {
        effects.push(Effect::CodeFromInput);
    } else if !has_main_flag(call) {
        effects.push(Effect::RunFile(call.operands.clone()));
    }
    if lists("perl ruby", call.name) && call.has("-i") {
        effects.files(Use::Write, after_main(call));
    } else {
        effects.possible_paths(&call.operands);
    }
}

/// The tests that make `find` pick some files rather than all.
const SELECTING: &str =
    "-name -iname -path -ipath -wholename -regex -iregex -empty -lname -xtype -size";

pub(super) fn find(call: &Call, effects: &mut Effects) {
    let mut starts = call.operands.clone();
    starts.retain(|word| !lists("( ) ! ,", &word.text));
    if call.has("-files0-from") {
        starts.push(Argument::unknown("-files0-from"));
    } else if starts.is_empty() {
        starts.push(Argument::new("."));
    }
    effects.files(Use::List, &starts);
    let name = found_name(call);
    let actions: Vec<_> = call.with_role(Role::Command).collect();
    let (deletes, selects) = (call.has("-delete"), call.has(SELECTING));
    let words = || call.role_values(Role::Command).map(|word| &word.text);
    let bytes: usize = words().map(|word| 50 + word.len()).sum();
    let marks: usize = words().map(|word| word.matches("{}").count()).sum();
    let size = |start: &Argument| bytes + marks * (start.text.len() + name.len());
    if starts.iter().map(size).sum::<usize>() > MOST_FOUND_BYTES {
        let reason = "it has too many folders and actions to judge";
        return effects.push(Effect::Opaque(reason));
    }
    for start in &starts {
        let found = start.join(&name);
        match (deletes, selects) {
            (true, true) => effects.push(Effect::Path(Use::Unlink, found.clone())),
            (true, false) => effects.push(Effect::Path(Use::RemoveTree, start.clone())),
            _ => {}
        }
        for action in actions.iter().filter(|action| !action.values.is_empty()) {
            let (path, folder) = if action.typed.ends_with("dir") {
                (format!("./{name}"), Some(start.clone()))
            } else {
                (found.text.clone(), None)
            };
            effects.run(Run {
                argv: substituted(&action.values, "{}", &path),
                folder,
                ..Run::default()
            });
        }
    }
}

const MOST_FOUND_BYTES: usize = 2_000_000;

/// What is known of the names that `find` will find. A name is judged as if it stood right in the
/// start folder, and the detour through an unknown one keeps it from passing for exact.
fn found_name(call: &Call) -> String {
    let negates =
        call.has("-o -or -not -prune") || call.operands.iter().any(|word| word.text == "!");
    let (name, some) = (call.values("-name -iname").next(), SOME_NAME.to_string());
    match name.filter(|name| !negates && name.is_exact() && name.text.len() < 256) {
        Some(name) => format!("{some}/../{}", name.text.replace(['*', '/'], &some)),
        None => some,
    }
}

pub(super) fn fd(call: &Call, effects: &mut Effects) {
    effects.files(Use::List, after_main(call));
    let actions = call.with_role(Role::Command);
    for action in actions.filter(|action| !action.values.is_empty()) {
        let mut argv = action.values.clone();
        for mark in ["{}", "{/}", "{//}", "{.}", "{/.}"] {
            argv = substituted(&argv, mark, &UNKNOWN.to_string());
        }
        if argv == action.values {
            argv.push(Argument::unknown("<what fd finds>"));
        }
        effects.run(Run::of(&argv));
    }
}
