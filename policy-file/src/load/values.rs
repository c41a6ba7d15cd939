//! Reads one field as a switch, a word, a section or a list of text.

use super::keys::{self, Key};
use super::tree::{Fault, Field, Node, Value};

pub(super) fn text(field: &Field) -> Result<&str, Fault> {
    node_text(&field.node, &field.key)
}

/// `key` names the value's place in a message.
pub(super) fn node_text<'a>(node: &'a Node, key: &str) -> Result<&'a str, Fault> {
    let cause = match &node.value {
        Value::Plain(text) | Value::Quoted(text) if text.trim().is_empty() => {
            "this value is empty. Remove it, or if it is `|` or `>`, put it in quotes"
        }
        Value::Plain(text) | Value::Quoted(text) if !text.trim().contains('\n') => {
            return Ok(text.trim());
        }
        Value::Plain(_) | Value::Quoted(_) => {
            "this value has several lines. Write a list, with `- ` before each entry. \
            In double quotes a backslash starts an escape, so write a path with `/`"
        }
        Value::Joined(text) => &format!(
            "YAML joins these lines into the one value `{}`. Start each entry with `- ` at the same \
             indentation, or put commas between them inside `[ ]`",
            text.trim()
        ),
        Value::Null("~") => {
            "a bare `~` is null in YAML. For the home folder, put it in quotes: \"~\""
        }
        Value::Null(_) if node.aliased.is_some() => {
            "YAML reads an unquoted `&` as an anchor. Put the value in quotes, as in \"&&\""
        }
        Value::Null(_) => {
            "a value is missing here. Add it, and put it in quotes if it starts with `#`"
        }
        Value::Tagged(text) => {
            &format!("YAML reads an unquoted `{text}` as a tag. Put it in quotes: \"{text}\"")
        }
        Value::List(_) => {
            "one value belongs here, not a list. Put a value that starts with `[` in quotes"
        }
        Value::Map(_) => {
            "one value belongs here, not a map. Put a value that holds `{` or `: ` in quotes"
        }
    };
    Err(Fault::at(node.line, format!("{key}: {cause}")))
}

/// A sentence, which may run over several lines.
pub(super) fn prose(field: &Field) -> Result<String, Fault> {
    let text = match &field.node.value {
        Value::Plain(text) | Value::Quoted(text) | Value::Joined(text) => text,
        _ => text(field)?,
    };
    let words = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    Ok(words.collect::<Vec<_>>().join(" "))
}

pub(super) fn switch(field: &Field) -> Result<bool, Fault> {
    let text = text(field)?;
    as_switch(text).ok_or_else(|| {
        let hosts = if &*field.key == "allowNetwork" {
            ". Single hosts go in `allowedHosts`"
        } else {
            ""
        };
        field.fault(format!("write true or false, not `{text}`{hosts}"))
    })
}

pub(super) fn as_switch(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Some(true),
        "false" | "no" | "n" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// The value of `meanings` at the place of the field's word in `words`.
pub(super) fn choice<T: Copy>(field: &Field, words: &[&str], meanings: &[T]) -> Result<T, Fault> {
    let text = text(field)?;
    // A YAML 1.1 tool that saves `off` again writes `false`.
    let is_meant = |word: &&str| {
        word.eq_ignore_ascii_case(text) || *word == "off" && as_switch(text) == Some(false)
    };
    if let Some(at) = words.iter().position(is_meant) {
        return Ok(meanings[at]);
    }
    let fix = match keys::closest(text, words.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("write one of {}", words.join(", ")),
    };
    Err(field.fault(format!("unknown value `{text}`: {fix}")))
}

pub(super) fn amount<T>(field: &Field, read: fn(&str) -> Result<T, String>) -> Result<T, Fault> {
    let text = text(field)?;
    read(text).map_err(|cause| field.fault(format!("cannot use `{text}`: {cause}")))
}

/// The items of a list. One value stands for a list of it, and no value for an empty list.
pub(super) fn items(node: &Node) -> &[Node] {
    match &node.value {
        Value::List(items) => items,
        Value::Null("" | "null") if node.aliased.is_none() => &[],
        _ => std::slice::from_ref(node),
    }
}

/// The fields of a map. `example` shows one in the message for anything else.
pub(super) fn fields<'a>(field: &'a Field, example: &str) -> Result<&'a [Field], Fault> {
    let key = &field.key;
    match &field.node.value {
        Value::Map(fields) => Ok(fields),
        Value::Null(_) => Ok(&[]),
        _ => Err(field.fault(format!("write a map here, as in `{key}: {example}`"))),
    }
}

/// The fields that count, once each is known to have one of the `known` keys.
pub(super) fn checked<'a>(
    fields: &'a [Field],
    known: &[Key],
) -> Result<impl Iterator<Item = &'a Field>, Fault> {
    match fields.iter().find(|field| !keys::has(known, &field.key)) {
        Some(field) => Err(Fault::at(field.line, keys::unknown(&field.key, known))),
        None => Ok(fields.iter().filter(|field| !field.overridden)),
    }
}
