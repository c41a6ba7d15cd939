//! What downloaders send, and what database clients are told.

use super::{Effect, Effects, Use, of_arguments, write_here};
use crate::command::{Argument, Call, Check};

const SENDS_FILE: &str = "--upload-file --post-file --body-file";
const SENDS_DATA: &str = "--data --data-ascii --data-binary --data-urlencode --json --form";
const SENDS_TEXT: &str = "--data-raw --form-string --post-data --body-data";

/// Sending a file is an upload. So is sending text, except to this machine or as a query.
pub(super) fn download(call: &Call, effects: &mut Effects) {
    effects.push(Effect::Downloads);
    let names_file = |value: &Argument| {
        let content = value.name_and_value().1.unwrap_or_default();
        let before_at = value.text.split_once('@').map(|(name, _)| name);
        content.starts_with(['@', '<'])
            || before_at.is_some_and(|name| name.chars().all(char::is_alphanumeric))
    };
    let is_local =
        !call.operands.is_empty() && call.operands.iter().all(|url| is_loopback(&url.text));
    let stays = is_local || call.has("--get");
    let data = || call.flags_named(SENDS_DATA);
    let sends_file = data().filter(|flag| flag.values.iter().any(names_file));
    let sends_text = data()
        .chain(call.flags_named(SENDS_TEXT))
        .filter(|_| !stays);
    let senders = call.flags_named(SENDS_FILE).chain(sends_file);
    if let Some(flag) = senders.chain(sends_text).next() {
        let check = if is_local {
            Check::LocalUpload
        } else {
            Check::Upload
        };
        effects.check(check, &flag.typed);
    }

    let attached = |value: &Argument| Some(value.with(value.text.split_once(['@', '<'])?.1));
    let local = |url: &Argument| Some(url.with(url.text.strip_prefix("file://")?));
    let with_file = call.values(SENDS_DATA).filter(|value| names_file(value));
    effects.paths(Use::Read, call.values(SENDS_FILE));
    effects.paths(Use::Read, with_file.filter_map(attached));
    effects.paths(Use::Read, call.operands.iter().filter_map(local));
    let saves_here = match call.name {
        "curl" => call.has("--remote-name") && !call.has("--output-dir"),
        _ => {
            !call.operands.is_empty() && !call.has("--output-document --directory-prefix --spider")
        }
    };
    if saves_here {
        effects.push(write_here());
    }
}

pub(crate) fn is_loopback(url: &str) -> bool {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = address.split(['/', '?', '#']).next().unwrap_or("");
    let hosts = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];
    let mut ports = hosts.iter().filter_map(|host| authority.strip_prefix(host));
    !authority.contains('@') && ports.any(|port| port.is_empty() || port.starts_with(':'))
}

pub(super) fn database(call: &Call, effects: &mut Effects) {
    effects.push(Effect::SqlFromInput);
    if of_arguments(call.arguments).database {
        effects.check(Check::DropDatabase, call.name);
    }
}
