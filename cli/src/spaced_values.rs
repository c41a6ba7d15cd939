//! Reads `--allow-write PATH` as `--allow-write=PATH` where the spelling leaves no doubt.
//!
//! As in Deno, a bare `--allow-write` means every path, so the word after it may be the operand.
//! Only the words decide, never what exists.

use std::ffi::OsString;

use clap::Command;
use gofence_judge::is_plain_tool;
use gofence_policy_core::text::visible;
use gofence_policy_file::authoring::preset_names;

/// Tools whose names are as likely a folder's.
const FOLDER_NAMES: [&str; 8] = [
    "test", "tree", "file", "date", "dir", "diff", "patch", "install",
];

/// `args`, with each such value joined to its flag. The error asks for a clear spelling.
pub fn join(definition: fn() -> Command, mut args: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let words: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    let words: Vec<&str> = words.iter().map(|word| &**word).collect();
    if !words.iter().any(|word| list_of(word).is_some()) {
        return Ok(args);
    }
    let mut definition = definition();
    definition.build();
    for at in flags_with_values(&definition, &words)?.into_iter().rev() {
        let value = args.remove(at + 1);
        args[at].extend(["=".as_ref(), value.as_os_str()]);
    }
    Ok(args)
}

fn list_of(flag: &str) -> Option<&str> {
    let (verb, list) = flag.strip_prefix("--")?.split_once('-')?;
    let is_list = match list {
        "read" | "write" | "run" | "net" | "op" => matches!(verb, "allow" | "deny"),
        "listen" | "import" | "env" => verb == "allow",
        _ => false,
    };
    is_list.then_some(list)
}

fn flags_with_values(mut command: &Command, words: &[&str]) -> Result<Vec<usize>, String> {
    let (mut flags, mut has_operand, mut at) = (Vec::new(), false, 1);
    while let Some(&word) = words.get(at).filter(|word| **word != "--") {
        let width = flag_width(command, &words[at..]);
        if list_of(word).is_some() && width == Some(2) {
            let (value, rest) = (words[at + 1], &words[at + 2..]);
            let is_subcommand = |word: &str| command.find_subcommand(word).is_some();
            let is_value = match next_operand(command, rest) {
                next if is_subcommand(value) => Some(next.is_some_and(is_subcommand)),
                _ if has_operand || command.get_positionals().next().is_none() => Some(true),
                Some(_) if words[1] == "policy" => Some(true),
                None if words[1] == "policy" => is_value_for_policy(word, value),
                None => Some(false),
                Some(_) if is_plainly_value(word, value) => Some(true),
                Some(next) if command.get_name() == "run" => is_value_for_run(value, next, rest[0]),
                Some(next) => is_value(takes_script(command), word, value, next, rest),
            };
            if is_value.ok_or_else(|| unclear(word, value))? {
                flags.push(at);
                at += 1;
            }
            at += 1;
        } else if let Some(subcommand) = command.find_subcommand(word) {
            (command, at) = (subcommand, at + 1);
        } else if width.is_none() && takes_script(command) {
            break;
        } else {
            has_operand |= width.is_none();
            at += width.unwrap_or(1);
        }
    }
    Ok(flags)
}

/// How many of `words` the flag at their start can take, if it is one of the subcommand's.
fn flag_width(command: &Command, words: &[&str]) -> Option<usize> {
    let name = words.first()?.strip_prefix("--")?.split('=').next();
    let flag = command
        .get_arguments()
        .find(|flag| flag.get_long() == name)?;
    let has_word = words
        .get(1)
        .is_some_and(|next| !next.is_empty() && !next.starts_with('-'));
    let takes_word = flag.get_action().takes_values() && !words[0].contains('=');
    Some(1 + usize::from(has_word && takes_word))
}

/// The word that would be the operand if the word before `words` were a flag's value.
fn next_operand<'a>(command: &Command, words: &[&'a str]) -> Option<&'a str> {
    match (words, flag_width(command, words)) {
        ([flag, word, rest @ ..], Some(2)) => {
            next_operand(command, rest).or(list_of(flag).and(Some(word)))
        }
        ([_, rest @ ..], Some(_)) => next_operand(command, rest),
        (["--", word, ..], _) => Some(word),
        ([word, ..], _) if *word == "-" || !word.starts_with('-') => Some(word),
        _ => None,
    }
}

fn takes_script(command: &Command) -> bool {
    command
        .get_positionals()
        .any(|arg| arg.is_trailing_var_arg_set())
}

/// Whether `word` can be nothing but a value of `flag`: no program or script is spelled so.
fn is_plainly_value(flag: &str, word: &str) -> bool {
    let is_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || "_*".contains(c);
    word.split(',').all(|entry| match flag {
        "--allow-env" => entry.len() > 1 && entry.chars().all(is_name),
        "--allow-import" => matches!(entry, "unsafe" | "reflect" | "C" | "plugin"),
        _ => false,
    })
}

/// Whether the last `word` is the value of `flag`, or the policy to look at.
fn is_value_for_policy(flag: &str, word: &str) -> Option<bool> {
    let is_yaml = word.ends_with(".yaml") || word.ends_with(".yml");
    match flag {
        "--deny-read" | "--deny-write" if is_yaml => Some(true),
        "--allow-read" | "--allow-write" if is_yaml => None,
        _ => Some(!is_yaml && !preset_names().contains(&word)),
    }
}

/// Whether `word` is the flag's value and `next` the program, or `word` is the program.
fn is_value_for_run(word: &str, next: &str, following: &str) -> Option<bool> {
    let is_file = |word: &str| word == "-" || word.ends_with(".go");
    if is_file(word) || following == "--" {
        return (!is_file(next)).then_some(false);
    }
    let can_be_program =
        !word.contains([':', ',', '*']) && word.contains(char::is_alphanumeric) || word == ".";
    (is_file(next) || next.contains('/') || next == "." || !can_be_program).then_some(true)
}

/// Whether `word` is the value of `flag` and `next` the operand, or both are operands.
fn is_value(is_script: bool, flag: &str, word: &str, next: &str, rest: &[&str]) -> Option<bool> {
    let is_phrase = |word: &str| word.contains(char::is_whitespace);
    let is_tool = |text: &str| is_script && text.split(' ').next().is_some_and(is_plain_tool);
    let program = word.split([',', ' ', ':']).next();
    let mut later_words = rest.iter().flat_map(|it| it.split(' '));
    let is_named_again = later_words.any(|it| Some(it) == program);
    let starts_command = is_script && !is_phrase(word) && !is_phrase(next) && !is_tool(next);
    let may_be_value_and_program = next.starts_with("./") || FOLDER_NAMES.contains(&word);
    let list = list_of(flag)?;
    Some(match list {
        "op" => !word.contains(char::is_alphanumeric),
        "net" | "listen" | "import" | "env"
            if is_phrase(word) || word.starts_with(['.', '/', '~']) =>
        {
            false
        }
        "env" if word.contains('=') => false,
        "net" | "listen" if word.contains(['.', ':']) || word == "localhost" => true,
        "run" if !is_script || flag == "--deny-run" || is_named_again => true,
        "read" | "write" if word.contains(['/', '*', '~', '.']) && !is_phrase(word) => true,
        _ if rest[0].starts_with("--") && !is_tool(word) => true,
        "net" | "listen" | "run" if starts_command => false,
        _ if starts_command && is_tool(word) && !may_be_value_and_program => false,
        _ if is_phrase(next) && is_tool(next) && !is_tool(word) => true,
        _ => return None,
    })
}

fn unclear(flag: &str, word: &str) -> String {
    let word = gofence_judge::command_line(&[word.into()]);
    visible(&format!(
        "{word} could be the value of {flag} or an operand, so nothing ran. \
         Write {flag}={word}, or {flag}='*' for all."
    ))
    .into_owned()
}
