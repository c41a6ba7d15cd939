//! What gofence inherited and must not pass on: its own `-toolexec` flag, and code for bash.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use gofence_judge::{Environment, Fence, is_bash_code};

pub(crate) fn corrected(fence: &Fence, mut variables: Environment) -> Environment {
    correct_inherited(fence, &mut variables);
    variables
}

/// Takes out of `variables` what gofence inherited and a command must not. Returns the changes, each
/// as `NAME=value`, or as `NAME` for a removal.
pub(crate) fn correct_inherited(fence: &Fence, variables: &mut Environment) -> Vec<OsString> {
    let is_inherited_code = |name: &str, value: &OsString| {
        is_bash_code(name)
            && fence.policy().judges_commands()
            && env::var_os(name).as_ref() == Some(value)
    };
    let mut changes = Vec::new();
    variables.retain_mut(|(name, value)| {
        let corrected = match (name.to_str(), value.to_str()) {
            (Some("GOFLAGS"), Some(flags)) => without_own_toolexec(flags).map(OsString::from),
            (Some(name), _) if is_inherited_code(name, value) => None,
            _ => return true,
        };
        let Some(corrected) = corrected else {
            changes.push(name.clone());
            return false;
        };
        changes.push([name.as_os_str(), &corrected].join("=".as_ref()));
        *value = corrected;
        true
    });
    changes
}

/// `None` when gofence's own flag was the only one.
fn without_own_toolexec(flags: &str) -> Option<String> {
    let (own, others): (Vec<_>, Vec<_>) = fields(flags)
        .into_iter()
        .partition(|flag| is_own_toolexec(flag));
    if own.is_empty() {
        Some(flags.to_owned())
    } else {
        (!others.is_empty()).then(|| others.join(" "))
    }
}

fn is_own_toolexec(flag: &str) -> bool {
    let flag = unquote(flag).trim_start_matches('-');
    let Some(value) = flag.strip_prefix("toolexec=") else {
        return false;
    };
    let Some(program) = fields(value).first().map(|word| Path::new(unquote(word))) else {
        return false;
    };
    program.file_stem().is_some_and(|stem| stem == "gofence")
        || env::current_exe().is_ok_and(|own| own.file_name() == program.file_name())
}

/// Splits as the go command does: at spaces, except within quotes that open a field.
fn fields(mut text: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let end = match first {
            '"' | '\'' => text[1..].find(first).map(|inner| inner + 2),
            _ => text.find(char::is_whitespace),
        };
        let (field, rest) = text.split_at(end.unwrap_or(text.len()));
        fields.push(field);
        text = rest;
    }
    fields
}

fn unquote(field: &str) -> &str {
    ['"', '\'']
        .iter()
        .find_map(|&quote| field.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(field)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_toolexec_leaves_goflags() {
        for (flags, left) in [
            ("-toolexec=gofence", None),
            ("-race --toolexec=/opt/bin/gofence -v", Some("-race -v")),
            (
                "'-toolexec=gofence toolexec --policy p' '-ldflags=-s -w'",
                Some("'-ldflags=-s -w'"),
            ),
            ("\"-toolexec='/my tools/gofence' toolexec\"", None),
            ("-toolexec=garble  -v", Some("-toolexec=garble  -v")),
            ("'", Some("'")),
            ("", Some("")),
        ] {
            assert_eq!(without_own_toolexec(flags).as_deref(), left, "{flags}");
        }
    }
}
