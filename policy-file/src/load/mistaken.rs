//! Entries that are valid patterns, but in another tool's syntax or the wrong list, and so match
//! nothing. A file could have such a name, so they get a warning and not an error.

use std::net::IpAddr;
use std::path::Path;

use super::entry::{List, split_exception};

const TOOLS: &str =
    "Read Edit MultiEdit NotebookEdit Write Bash Shell Glob Grep WebFetch WebSearch";
const PROGRAMS: &str = "cat cargo chmod cp curl docker git go make mv npm pip rm sed ssh sudo";
const NO_REGEX: &str = "an entry is no regular expression. Write `*` for any text";

/// Why `entry` matches nothing, and how to mend it.
pub(super) fn warning(list: List, entry: &str) -> Option<String> {
    let text = split_exception(entry).1;
    let cause = match list {
        List::AllowedCommands | List::DeniedCommands => command(text),
        List::AllowedHosts | List::DeniedHosts | List::AllowedListen => host(list, text),
        List::DeniedEnv => variable(text),
        List::DeniedOperators => None,
        // What exists is a name, however it looks.
        _ if Path::new(text).symlink_metadata().is_ok() => None,
        _ => path(text),
    };
    cause.map(|cause| format!("`{entry}` is taken literally, and so matches nothing: {cause}"))
}

pub(super) fn import_warning(text: &str) -> Option<String> {
    let is_foreign = text.contains(['"', '\'', '^', '$', '|', '(', ':', '@', '\\', '\u{fffd}']);
    let cause = "write an import path or a glob, without quotes, a scheme or a version";
    is_foreign.then(|| format!("`{text}` is taken literally, and so matches nothing: {cause}"))
}

fn first<const N: usize>(checks: [(bool, &'static str); N]) -> Option<&'static str> {
    checks
        .into_iter()
        .find_map(|(holds, cause)| holds.then_some(cause))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn has_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

fn in_any_list(text: &str) -> Option<&'static str> {
    let is_call = text.split_once('(').is_some_and(|(name, inside)| {
        let is_word = !name.is_empty() && name.chars().all(char::is_alphabetic);
        is_among(name, TOOLS)
            || is_word
                && inside.ends_with(')')
                && inside.contains(['/', '*', '.', ':'])
                && !inside.contains(")/")
    });
    let is_quoted = ['"', '\'', '`'].iter().any(|quote| {
        let inside = text
            .strip_prefix(*quote)
            .and_then(|rest| rest.strip_suffix(*quote));
        inside.is_some_and(|inside| !inside.contains(*quote))
    });
    first([
        (
            is_call,
            "this is another tool's syntax. Write what stands between the parentheses",
        ),
        (is_quoted, "the inner quotes are part of it. Remove them"),
        (
            text.contains('\u{fffd}'),
            "an editor has replaced a character by U+FFFD. Retype it",
        ),
        (text.starts_with('^'), NO_REGEX),
    ])
}

fn path(text: &str) -> Option<&'static str> {
    let head = text.split('/').next().unwrap_or(text);
    let has_label = text.split_once([':', '=']).is_some_and(|(label, value)| {
        let is_word = label.len() > 1 && label.trim_end().chars().all(char::is_alphabetic);
        let labels = "domain host regex re glob path paths file dir folder read write allow deny";
        is_word
            && (is_among(label.trim_end(), labels)
                || value.trim_start().starts_with(['/', '.', '~', '*']))
    });
    let (name, port) = head.rsplit_once(':').unwrap_or((head, ""));
    let is_host = head.parse::<IpAddr>().is_ok()
        || port.parse::<u16>().is_ok() && (name == "localhost" || name.contains('.'))
        || head == text
            && text.rsplit_once('.').is_some_and(|(rest, top)| {
                top == "com" && rest != "*"
                    || is_among(top, "org net io")
                        && rest
                            .split_once('.')
                            .is_some_and(|(first, _)| is_among(first, "* www api"))
            });
    let is_command = text
        .split_once(' ')
        .is_some_and(|(program, _)| is_among(program, PROGRAMS));
    // In .gitignore a leading `/` is the project's folder.
    let is_in_project = text.strip_prefix('/').is_some_and(|rest| {
        let fixed = Path::new(rest.split(['*', '?', '[', '{']).next().unwrap_or(rest));
        let top = fixed.iter().next();
        top.is_some_and(|top| !Path::new("/").join(top).exists()) && fixed.exists()
    });
    let has_comment = has_any(text, &[" # ", " // "])
        || text.starts_with("# ")
        || text
            .split(" #")
            .nth(1)
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    in_any_list(text).or(first([
        (text.contains("://"), "this is a URL. Write a plain path, or put a host in a list of hosts"),
        (has_label || text.ends_with(":ro") || text.ends_with(":rw"), "write the path alone, with no label"),
        (is_host, "a host belongs in a list of hosts. For a file, start with `./` or `**/`"),
        (is_command, "a command belongs in a list of commands. For a file, start with `./` or `**/`"),
        (has_comment, "the comment is part of it. Put it outside the quotes"),
        (
            has_any(text, &["|", ".+", "]+", "(?", "(.*", "@(", "!("]) || text.ends_with('$') && text.contains(['.', '*']),
            "an entry is no regular expression. Write `*` for any text, and `{a,b}` for alternatives",
        ),
        (has_any(text, &["$(", "{{", "`"]) || text.starts_with('<'), "only `${NAME}` is expanded. Write `.` for the workspace"),
        (text.ends_with("/..."), "a folder covers all beneath it. Leave out `/...`"),
        (
            has_any(text.trim_end_matches('/'), &[" ./", " ~/", " /", ":./", ":~/", ";./"]) || text.ends_with([',', ';']),
            "write one path per entry, with no separator",
        ),
        (is_in_project, "`/` is the root of the file system. Start with `./` for the workspace"),
    ]))
}

fn command(text: &str) -> Option<&'static str> {
    // Quotes make an argument of anything, and may hold a program's path with spaces.
    let bare = text.split(['"', '\'']).next().unwrap_or(text);
    if bare.is_empty() && text.contains('/') {
        return None;
    }
    let program = bare.split_whitespace().next().unwrap_or(bare);
    let any_word = |is: fn(&str) -> bool| bare.split_whitespace().any(is);
    let is_operator = |word: &str| {
        word.trim_start_matches(['1', '2', '&'])
            .starts_with(['<', '>'])
            || has_any(word, &["&&", "$(", "`"])
            || word.ends_with(';') && !matches!(word, ";" | "\\;")
    };
    let is_pattern = |word: &str| {
        word.starts_with('{') && word.contains(',') && word.ends_with('}')
            || word.starts_with('(') && word.contains('|')
            || word.len() > 1 && word.ends_with('$')
            || word == ".+"
    };
    let has_label = program
        .split_once(':')
        .is_some_and(|(label, rest)| label.len() > 1 && !rest.is_empty() && !rest.starts_with('-'));
    let is_quoted_word = bare.is_empty() && !text.contains(' ');
    in_any_list(text).filter(|_| !is_quoted_word).or(first([
        (is_among(program, TOOLS) || program.starts_with("mcp__"), "this is an agent's tool. Name a program"),
        (program.contains('=') && !program.contains(":-"), "variables are not matched. Start with the program's name"),
        (has_label || program.starts_with('$'), "start with the program's name or path, with nothing before it"),
        (any_word(|word| matches!(word, "#" | "//")), "the comment is part of it. Put it outside the quotes"),
        (
            any_word(is_operator) || bare.contains(" ; ") && program != "find",
            "write one command's leading words. Operators belong in deniedOperators, and files in a list of paths",
        ),
        (any_word(|word| matches!(word, "..." | "…")) && program != "go", "any arguments may follow. Leave out the dots"),
        (any_word(is_pattern), "write `*` for any text, and `a|b` for alternatives"),
        (program.ends_with('/') || program.contains("**"), "a path belongs in a list of paths"),
    ]))
}

fn host(list: List, text: &str) -> Option<&'static str> {
    let name = text.split(':').next().unwrap_or(text);
    let listens = list == List::AllowedListen;
    let is_name = name.contains(char::is_alphabetic)
        && text.matches(':').count() < 2
        && !text.starts_with('[');
    first([
        (
            listens && text.starts_with("unix:/"),
            "making a socket's file is a write. Allow its path in allowedPaths",
        ),
        (
            name == "unix" && has_any(text, &["{", "|", " # "]),
            "write one socket per entry, with `*` for any text",
        ),
        (
            is_among(name, "all any none tcp udp port http https"),
            "write `*` for every host, or `*:8080` for a port",
        ),
        (
            listens && is_name && name != "unix" && !name.eq_ignore_ascii_case("localhost"),
            "a listener is known by its address. Write one, or `localhost`",
        ),
    ])
}

fn variable(text: &str) -> Option<&'static str> {
    in_any_list(text).or(first([
        (
            has_any(text, &["|", "_.*", ".*_", ".+", "\\"]) || text.starts_with(".*"),
            NO_REGEX,
        ),
        (
            text.starts_with(['%', '/', '~'])
                || text.starts_with("./")
                || text.to_lowercase().starts_with("env:"),
            "write the variable's name alone",
        ),
    ]))
}
