//! What downloaders send, and what database clients are told.

use super::{Effect, Use};
use crate::command::{Argument, Call, Check};

const SENDS_FILE: &str = "--upload-file --post-file --body-file";
const SENDS_DATA: &str = "--data --data-ascii --data-binary --data-urlencode --json --form";
const SENDS_TEXT: &str = "--data-raw --form-string --post-data --body-data";

/// Sending a file is an upload. So is sending text, except to this machine or as a query.
pub(super) fn download(call: &Call, effects: &mut Vec<Effect>) {
    effects.push(Effect::Downloads);
    let names_file = |value: &Argument| {
        let content = value
            .text
            .split_once('=')
            .map_or("", |(_, content)| content);
        let before_at = value.text.split_once('@').map(|(name, _)| name);
        content.starts_with(['@', '<'])
            || before_at.is_some_and(|name| name.chars().all(char::is_alphanumeric))
    };
    let is_local =
        !call.operands.is_empty() && call.operands.iter().all(|url| is_loopback(&url.text));
    let stays = is_local || call.has("--get");
    let sends_file = call
        .flags_named(SENDS_DATA)
        .filter(|flag| flag.values.iter().any(names_file));
    let sends_text = call
        .flags_named(SENDS_DATA)
        .chain(call.flags_named(SENDS_TEXT))
        .filter(|_| !stays);
    let sender = call
        .flags_named(SENDS_FILE)
        .chain(sends_file)
        .chain(sends_text)
        .next();
    effects.extend(sender.map(|flag| Effect::Check(Check::Upload, flag.typed.clone())));

    let attached = call.values(SENDS_DATA).filter(|value| names_file(value));
    let attached =
        attached.filter_map(|value| Some(value.with(value.text.split_once(['@', '<'])?.1)));
    let local = call
        .operands
        .iter()
        .filter_map(|url| Some(url.with(url.text.strip_prefix("file://")?)));
    let read = call
        .values(SENDS_FILE)
        .cloned()
        .chain(attached)
        .chain(local);
    effects.extend(read.map(|file| Effect::Path(Use::Read, file)));
    let saves_here = match call.name {
        "curl" => call.has("--remote-name") && !call.has("--output-dir"),
        _ => {
            !call.operands.is_empty() && !call.has("--output-document --directory-prefix --spider")
        }
    };
    effects.extend(saves_here.then(|| Effect::Path(Use::WriteIn, Argument::new("."))));
}

fn is_loopback(url: &str) -> bool {
    let authority = url
        .split_once("://")
        .map_or(url, |(_, rest)| rest)
        .split(['/', '?', '#'])
        .next()
        .unwrap_or("");
    let is_host = |host| {
        authority
            .strip_prefix(host)
            .is_some_and(|port: &str| port.is_empty() || port.starts_with(':'))
    };
    !authority.contains('@')
        && ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"]
            .into_iter()
            .any(is_host)
}

pub(super) fn database(arguments: &[Argument], effects: &mut Vec<Effect>) {
    effects.push(Effect::SqlFromInput);
    // A statement may be attached to its flag, as in `-e"DROP …"`.
    let destroys = |word: &&Argument| {
        let attached = word
            .text
            .strip_prefix('-')
            .and_then(|flag| match flag.strip_prefix('-') {
                Some(long) => long.split_once('=').map(|(_, value)| value),
                None => flag
                    .split_once(['c', 'e', 'Q', 'q'])
                    .map(|(_, value)| value),
            });
        destroys_data(&word.text) || attached.is_some_and(destroys_data)
    };
    effects.extend(
        arguments
            .iter()
            .find(destroys)
            .map(|word| Effect::Check(Check::DropDatabase, word.shown().into())),
    );
}

/// Whether a statement in `sql` drops a database or schema, or empties a table. Strings and
/// comments are only text.
pub(crate) fn destroys_data(sql: &str) -> bool {
    let sql = sql.to_ascii_lowercase().replace("\\n", "\n");
    let mut code = String::new();
    let mut rest = sql.as_str();
    while let Some(c) = rest.chars().next() {
        let skipped =
            [("'", "'"), ("--", "\n"), ("/*", "*/")]
                .iter()
                .find_map(|(opener, closer)| {
                    rest.strip_prefix(opener)
                        .map(|inside| inside.split_once(closer).map_or("", |(_, after)| after))
                });
        code.push(if skipped.is_some() { ' ' } else { c });
        rest = skipped.unwrap_or(&rest[c.len_utf8()..]);
    }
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
