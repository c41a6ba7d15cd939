//! What a database client's statements destroy. Strings and comments are only text.

use std::ops::{BitOr, BitOrAssign};

use crate::command::Argument;
use crate::command::tools::lists;

/// What opens and closes strings and comments.
const SQL_TEXT: &[(&str, &str)] = &[("'", "'"), ("--", "\n"), ("/*", "*/")];
/// The same with quoted names, which are strings to MySQL and to JavaScript.
const ALL_TEXT: &[(&str, &str)] = &[
    ("'", "'"),
    ("--", "\n"),
    ("/*", "*/"),
    ("\"", "\""),
    ("`", "`"),
    ("$$", "$$"),
];
const MONGO_METHODS: &str =
    "dropdatabase drop deletemany deleteone remove findoneanddelete dropuser dropallusers";

/// What a text would destroy, were it a tool's input.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Losses {
    /// It drops a database or a schema, or truncates a table.
    pub database: bool,
    /// It drops anything, or deletes or overwrites rows.
    pub rows: bool,
    /// It empties Redis.
    pub keys: bool,
    /// It names all of the machine's containers or images.
    pub every_container: bool,
    /// Such a list has since been through a filter.
    pub filtered: bool,
}

impl BitOr for Losses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            database: self.database || other.database,
            rows: self.rows || other.rows,
            keys: self.keys || other.keys,
            every_container: self.every_container || other.every_container,
            filtered: self.filtered || other.filtered,
        }
    }
}

impl BitOrAssign for Losses {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// Any argument may be a statement, or have one attached, as `-e"DROP …"` does.
pub(crate) fn of_arguments(arguments: &[Argument]) -> Losses {
    let of_word = |word: &Argument| {
        let attached = match &word.text {
            long if long.starts_with("--") => long.split_once('='),
            short if short.starts_with('-') => short.split_once(['c', 'e', 'Q', 'q']),
            _ => None,
        };
        destroys_data(&word.text) | destroys_data(attached.map_or("", |(_, value)| value))
    };
    arguments
        .iter()
        .map(of_word)
        .fold(Losses::default(), BitOr::bitor)
}

pub(crate) fn destroys_data(text: &str) -> Losses {
    let text = text.to_ascii_lowercase();
    // Most texts are files on their way to the disk.
    let verbs = ["drop", "truncate", "delete", "update", "remove", "flush"];
    if !verbs.iter().any(|verb| text.contains(verb)) {
        return Losses::default();
    }
    let text = text.replace("\\n", "\n");
    // Without the flags and the format of an `echo` or a `printf`.
    let is_option = |word: &&str| lists("-e -n -ne -en %s %s\\r", word);
    let lines = || {
        text.lines()
            .map(|line| line.split_whitespace().find(|it| !is_option(it)))
    };
    Losses {
        database: drops_database(&code(&text, SQL_TEXT)),
        rows: loses_rows(&text),
        keys: lines()
            .flatten()
            .any(|verb| lists("flushall flushdb", verb.trim_end_matches("\\r"))),
        ..Losses::default()
    }
}

/// The text with a blank for each of the `skipped` spans, or `_` for one that may be a name.
fn code(mut rest: &str, skipped: &[(&str, &str)]) -> String {
    let mut code = String::new();
    while let Some(c) = rest.chars().next() {
        let after = skipped.iter().find_map(|(opener, closer)| {
            let inside = rest.strip_prefix(opener)?;
            Some(inside.split_once(closer).map_or("", |(_, after)| after))
        });
        match after {
            Some(_) if matches!(c, '"' | '`') => code.push_str(" _ "),
            Some(_) if c == '-' => code.push('\n'),
            Some(_) => code.push(' '),
            None => code.push(c),
        }
        rest = after.unwrap_or(&rest[c.len_utf8()..]);
    }
    code
}

fn drops_database(code: &str) -> bool {
    let destroys = |statement: &str| {
        let words: Vec<&str> = statement.split_whitespace().collect();
        words.windows(2).any(|pair| match pair {
            ["drop", "database" | "schema" | "keyspace"] => true,
            ["truncate", table] => {
                !table.starts_with(['(', ',']) && !["from", "on"].contains(table)
            }
            _ => false,
        })
    };
    code.contains(".dropdatabase(") || code.split(';').any(destroys)
}

/// Without the quotes that open or close no string to MySQL and JavaScript: those in their comment
/// lines, and the one in `it\'s`. To other dialects `'C:\'` is whole.
fn without_stray_quotes(text: &str) -> String {
    let is_comment = |line: &&str| {
        ["#", "//"]
            .iter()
            .any(|it| line.trim_start().starts_with(it))
    };
    let text = Vec::from_iter(text.lines().filter(|line| !is_comment(line))).join("\n");
    let mut pieces = text.split("\\'");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| {
        let is_in_word = piece.starts_with(char::is_alphanumeric);
        all + if is_in_word { "" } else { "'" } + piece
    })
}

fn loses_rows(text: &str) -> bool {
    let text = &without_stray_quotes(text);
    // The body of a `DO` runs at once, and a function's does not.
    let runs_body = text.contains("do $$");
    let code = code(text, &ALL_TEXT[..ALL_TEXT.len() - usize::from(runs_body)]);
    let calls = |(before, _): (usize, &str)| {
        let (_, method) = code[..before]
            .rsplit_once(|c: char| !c.is_ascii_alphabetic())
            .unwrap_or_default();
        lists(MONGO_METHODS, method) && code[..before - method.len()].ends_with('.')
    };
    // A client's own commands, such as `\c shop` and `GO`, end a statement without a semicolon.
    let is_own = |line: &str| {
        line.starts_with(['\\', '.'])
            || line == "go"
            || line.starts_with("use ") && !line.contains(';')
    };
    let lines = code
        .lines()
        .map(|line| if is_own(line.trim()) { ";" } else { line });
    let sql = lines
        .collect::<Vec<_>>()
        .join(" ")
        .replace('(', " ( ")
        .replace(',', " , ");
    code.match_indices('(').any(calls)
        || code.contains("dropdatabase:")
        || sql
            .split(';')
            .any(|it| is_destructive(&Vec::from_iter(it.split_whitespace())))
}

fn is_destructive(statement: &[&str]) -> bool {
    // What may stand before a statement: a block's start, and the flags and format of `echo` and `printf`.
    let is_lead = |word: &&&str| lists("do $$ begin -e -n %s", word);
    let mut words = statement[statement.iter().take_while(is_lead).count()..].to_vec();
    // After these, a keyword is a name.
    for at in (1..words.len()).rev() {
        if lists("as add column to", words[at - 1]) {
            words[at] = "_";
        }
    }
    let words = words.as_slice();
    let is_verb = |pair: &[&str]| match pair {
        ["delete", "from"] | ["detach", "delete"] => true,
        ["drop" | "truncate", kind] => lists("table database schema", kind),
        _ => false,
    };
    match words {
        ["explain", rest @ ..] if !rest.contains(&"analyze") => false,
        [
            "create" | "grant" | "revoke" | "prepare" | "show" | "help",
            ..,
        ] => false,
        ["drop", "temporary" | "prepare", ..] => false,
        ["drop" | "truncate" | "delete", name, ..] => !lists("( ,", name),
        ["update", _, ..] => words.contains(&"set") && !words.contains(&"where"),
        ["alter", ..] => words.windows(2).any(|pair| match pair {
            ["drop", what] => !lists("not default , )", what),
            ["delete", "where"] | ["truncate", "partition"] => true,
            _ => false,
        }),
        ["match", ..] => words.contains(&"delete"),
        _ => words.windows(2).any(is_verb),
    }
}
