//! What wrappers, shells, `find` and their like run.

use super::{
    Effect, Run, Use, after_main, has_main_flag, joined, main_words, paths, possible_path, run,
};
use crate::command::tools::{Dialect, Role, lists};
use crate::command::{Argument, Call, SOME_NAME, UNKNOWN};

pub(super) fn wrapper(call: &Call, skipped: usize, effects: &mut Vec<Effect>) {
    let (own, command) = call.operands.split_at(skipped.min(call.operands.len()));
    let writes_first = call.name == "script" || call.name == "flock" && !command.is_empty();
    effects.extend(paths(Use::Write, own).filter(|_| writes_first));
    if call.name == "script" && own.is_empty() && !call.has("--log-out --log-io") {
        effects.push(Effect::Path(Use::Write, Argument::new("typescript")));
    }
    match command.first() {
        // Both take flags after their file too.
        Some(flag) if writes_first && flag.text.starts_with('-') => {
            super::of_flags(&Call::read_as(call.tool, call.name, command), effects)
        }
        _ if call.is_dry_run() => {}
        _ => effects.extend(run(command)),
    }
}

pub(super) fn env(call: &Call, effects: &mut Vec<Effect>) {
    let dash = call.operands.first().is_some_and(|first| first.text == "-");
    let operands = &call.operands[usize::from(dash)..];
    let (assignments, argv) = operands.split_at(
        operands
            .iter()
            .take_while(|word| word.text.contains('='))
            .count(),
    );
    if !argv.is_empty() {
        effects.push(Effect::Run(Run {
            argv: argv.to_vec(),
            clears_environment: dash || call.has("--ignore-environment"),
            variables: call.values("--unset").chain(assignments).cloned().collect(),
            ..Run::default()
        }));
    }
}

pub(super) fn xargs(call: &Call, effects: &mut Vec<Effect>) {
    let mut argv = if call.operands.is_empty() {
        vec![Argument::new("echo")]
    } else {
        call.operands.clone()
    };
    match call.flags_named("-I -i").last() {
        Some(flag) => {
            let mark = flag.values.first().map_or("{}", |mark| &mark.text);
            argv = substituted(&argv, mark, &UNKNOWN.to_string());
        }
        None => argv.push(Argument::unknown("<input of xargs>")),
    }
    effects.extend(run(&argv));
}

fn substituted(argv: &[Argument], mark: &str, value: &str) -> Vec<Argument> {
    let substitute = |word: &Argument| Argument {
        found: word.found || word.text.contains(mark),
        ..word.with(word.text.replace(mark, value))
    };
    argv.iter().map(substitute).collect()
}

pub(super) fn watch(call: &Call, effects: &mut Vec<Effect>) {
    effects.extend(if call.has("--exec") {
        run(&call.operands)
    } else {
        joined(&call.operands)
    });
}

pub(super) fn shell(call: &Call, dialect: Dialect, effects: &mut Vec<Effect>) {
    let operands = match call.operands.as_slice() {
        [dash, rest @ ..] if dash.text == "-" => rest,
        all => all,
    };
    match operands.split_first() {
        Some((text, parameters)) if call.has("-c") => {
            effects.push(Effect::Script {
                text: text.clone(),
                dialect,
                parameters: parameters.to_vec(),
            });
        }
        _ if call.has("--version --help") => {}
        // With `-n`, the file is only parsed.
        Some((file, _))
            if call.has("-n") && !call.has("-s") && file.is_placed() && !is_stream(file) =>
        {
            effects.push(Effect::Path(Use::Read, file.clone()));
        }
        Some(_) if !call.has("-s") => effects.extend(script_file(operands)),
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

pub(super) fn interpreter(call: &Call, effects: &mut Vec<Effect>) {
    if call.with_role(Role::Module).next().is_some() {
        return;
    }
    let from_input = match main_words(call).next() {
        Some(code) if has_main_flag(call) => !code.is_placed(),
        Some(file) => is_stream(file),
        None => !has_main_flag(call),
    };
    effects.extend(from_input.then_some(Effect::CodeFromInput));
    effects.extend(
        (!from_input && !has_main_flag(call)).then(|| Effect::RunFile(call.operands.clone())),
    );
    if lists("perl ruby", call.name) && call.has("-i") {
        effects.extend(paths(Use::Write, after_main(call)));
    } else {
        effects.extend(call.operands.iter().filter_map(possible_path));
    }
}

/// The tests that make `find` pick some files rather than all.
const SELECTING: &str =
    "-name -iname -path -ipath -wholename -regex -iregex -empty -lname -xtype -size";

pub(super) fn find(call: &Call, effects: &mut Vec<Effect>) {
    let mut starts: Vec<Argument> = call
        .operands
        .iter()
        .filter(|word| !lists("( ) ! ,", &word.text))
        .cloned()
        .collect();
    if call.has("-files0-from") {
        starts.push(Argument::unknown("-files0-from"));
    } else if starts.is_empty() {
        starts.push(Argument::new("."));
    }
    effects.extend(paths(Use::List, &starts));
    let name = found_name(call);
    let actions: Vec<_> = call.with_role(Role::Command).collect();
    let (deletes, selects) = (call.has("-delete"), call.has(SELECTING));
    let words = actions.iter().flat_map(|action| &action.values);
    let (bytes, marks) = words.fold((0, 0), |(bytes, marks), word| {
        (
            bytes + 50 + word.text.len(),
            marks + word.text.matches("{}").count(),
        )
    });
    if starts
        .iter()
        .map(|start| bytes + marks * (start.text.len() + name.len()))
        .sum::<usize>()
        > MOST_FOUND_BYTES
    {
        return effects.push(Effect::Opaque(
            "it has too many folders and actions to judge",
        ));
    }
    for start in &starts {
        let found = start.join(&name);
        match (deletes, selects) {
            (true, true) => effects.push(Effect::Path(Use::Unlink, found.clone())),
            (true, false) => effects.push(Effect::Path(Use::RemoveTree, start.clone())),
            _ => {}
        }
        for action in actions.iter().filter(|action| !action.values.is_empty()) {
            let in_folder = action.typed.ends_with("dir");
            let path = if in_folder {
                format!("./{name}")
            } else {
                found.text.clone()
            };
            let argv = substituted(&action.values, "{}", &path);
            effects.push(Effect::Run(Run {
                argv,
                folder: in_folder.then(|| start.clone()),
                ..Run::default()
            }));
        }
    }
}

const MOST_FOUND_BYTES: usize = 2_000_000;

/// What is known of the names that `find` will find. A name is judged as if it stood right in the
/// start folder, and the detour through an unknown one keeps it from passing for exact.
fn found_name(call: &Call) -> String {
    let negates =
        call.has("-o -or -not -prune") || call.operands.iter().any(|word| word.text == "!");
    match call
        .values("-name -iname")
        .next()
        .filter(|name| !negates && name.is_exact() && name.text.len() < 256)
    {
        Some(name) => format!(
            "{SOME_NAME}/../{}",
            name.text.replace(['*', '/'], &SOME_NAME.to_string())
        ),
        None => SOME_NAME.to_string(),
    }
}

pub(super) fn fd(call: &Call, effects: &mut Vec<Effect>) {
    effects.extend(paths(Use::List, after_main(call)));
    for action in call
        .with_role(Role::Command)
        .filter(|action| !action.values.is_empty())
    {
        let marks = ["{}", "{/}", "{//}", "{.}", "{/.}"];
        let unknown = UNKNOWN.to_string();
        let mut argv = marks.iter().fold(action.values.clone(), |argv, mark| {
            substituted(&argv, mark, &unknown)
        });
        if argv == action.values {
            argv.push(Argument::unknown("<what fd finds>"));
        }
        effects.extend(run(&argv));
    }
}
