//! Reads `--allow-write PATH` as `--allow-write=PATH` where nothing else can be meant.
//!
//! As in Deno, a bare `--allow-write` means every path, so the word after it is otherwise an operand.

use std::ffi::OsString;
use std::path::Path;

use clap::{Command, CommandFactory};

use crate::args::Cli;

/// `args`, with each such value joined to its flag.
pub fn join(args: Vec<OsString>) -> Vec<OsString> {
    let words: Vec<_> = args
        .iter()
        .map(|arg| arg.to_str().unwrap_or_default())
        .collect();
    if !(0..words.len()).any(|at| is_spaced(&words, at)) {
        return args;
    }
    let command = Cli::command();
    let Survey {
        spaced,
        needs_operand,
    } = Survey::of(&command, &words);
    let mut likely: Vec<_> = spaced
        .iter()
        .copied()
        .filter(|&at| looks_like_value(&words, at))
        .collect();
    if needs_operand && likely.len() == spaced.len() {
        likely.clear();
    }
    let all_but_last = spaced.split_last().map_or(&[][..], |(_, rest)| rest);
    let last_resort = if needs_operand { all_but_last } else { &spaced };
    // Where the readings disagree on which word is the operand, the user gets clap's error.
    let is_clear = !needs_operand
        || spaced
            .last()
            .is_some_and(|&at| !looks_like_value(&words, at));
    let readings = [
        Some(&likely[..]),
        Some(&[]),
        is_clear.then_some(last_resort),
    ];
    let mut joined = readings
        .into_iter()
        .flatten()
        .map(|flags| joined(&args, flags));
    joined
        .find(|args| command.clone().try_get_matches_from(args).is_ok())
        .unwrap_or_else(|| args.clone())
}

fn is_spaced(words: &[&str], at: usize) -> bool {
    kind(words[at]).is_some()
        && words
            .get(at + 1)
            .is_some_and(|next| !next.is_empty() && !next.starts_with('-'))
}

fn kind(word: &str) -> Option<&str> {
    let kind = word
        .strip_prefix("--allow-")
        .or_else(|| word.strip_prefix("--deny-"))?;
    ["read", "write", "run", "net", "op"]
        .contains(&kind)
        .then_some(kind)
}

struct Survey {
    /// The places of the bare flags that a word follows, short of a script's own words.
    spaced: Vec<usize>,
    /// The subcommand works on an operand, and has none but those words.
    needs_operand: bool,
}

impl Survey {
    fn of(mut command: &Command, words: &[&str]) -> Self {
        let (mut spaced, mut has_operand, mut at) = (Vec::new(), false, 1);
        while let Some(&word) = words.get(at) {
            let flag = command
                .get_arguments()
                .find(|arg| arg.get_long().is_some() && arg.get_long() == word.strip_prefix("--"));
            let takes_the_rest = command
                .get_positionals()
                .any(|arg| arg.is_trailing_var_arg_set() || arg.is_allow_hyphen_values_set());
            if word == "--" {
                has_operand |= !command.get_positionals().any(|arg| arg.is_last_set());
                break;
            } else if is_spaced(words, at) {
                spaced.push(at);
                at += 1;
            } else if let Some(flag) = flag {
                at += usize::from(flag.get_action().takes_values() && kind(word).is_none());
            } else if let Some(subcommand) = command.find_subcommand(word) {
                command = subcommand;
            } else if word == "-" || !word.starts_with('-') {
                has_operand = true;
                if takes_the_rest {
                    break;
                }
            }
            at += 1;
        }
        let works_on_operand =
            command.get_positionals().next().is_some() && words.get(1) != Some(&"policy");
        Self {
            spaced,
            needs_operand: works_on_operand && !has_operand,
        }
    }
}

fn looks_like_value(words: &[&str], at: usize) -> bool {
    let value = words[at + 1];
    let first = value.split(',').next().unwrap_or(value);
    let is_operand = [".go", ".yaml", ".yml"]
        .iter()
        .any(|ending| first.ends_with(ending))
        && Path::new(first).is_file();
    match kind(words[at]) {
        _ if is_operand => false,
        _ if words.get(1) == Some(&"run") => {
            let next = words[at + 2..]
                .iter()
                .find(|word| !word.starts_with("--") || **word == "--");
            !value.ends_with(".go")
                && (!is_program(value) || next.is_some_and(|next| is_program(next)))
        }
        Some("op") => !value.contains(char::is_alphanumeric),
        Some("net") => {
            (first.contains(['.', ':']) || first == "localhost")
                && !first.contains(' ')
                && !Path::new(first).exists()
        }
        Some("run") => {
            let program = first.split([' ', ':']).next();
            let mut later = words[at + 2..]
                .iter()
                .flat_map(|word| word.split_whitespace());
            later.any(|word| Some(word) == program)
                || words.get(1) == Some(&"policy") && !is_preset(first)
        }
        _ => {
            Path::new(first).exists()
                || !first.contains(' ') && first.contains(['/', '*', '~', '.'])
        }
    }
}

fn is_program(word: &str) -> bool {
    let is_source = |entry: std::fs::DirEntry| {
        entry
            .path()
            .extension()
            .is_some_and(|extension| extension == "go")
    };
    word == "-"
        || word.ends_with(".go")
        || std::fs::read_dir(word).is_ok_and(|folder| folder.flatten().any(is_source))
}

fn is_preset(name: &str) -> bool {
    gofence_policy_file::authoring::preset_names().contains(&name)
}

fn joined(args: &[OsString], flags: &[usize]) -> Vec<OsString> {
    let mut args = args.to_vec();
    for &at in flags.iter().rev() {
        let value = args.remove(at + 1);
        args[at].push("=");
        args[at].push(value);
    }
    args
}
