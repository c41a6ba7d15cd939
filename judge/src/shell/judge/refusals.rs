//! The wording of the refusals that no entry of the policy words itself.

use crate::command::{Argument, is_exact};
use gofence_policy_core::text::quoted;
use gofence_policy_core::wording::Wording;
use gofence_policy_core::{Confinement, Kind, Policy};

/// What cannot be known cannot be put to the user either, so it counts as denied.
const fn unknown(reason: &'static str, hint: &'static str) -> Wording {
    Wording::fixed(Kind::Denied, "unknown value", reason, hint)
}

fn worded(kind: Kind, rule: &'static str, reason: String, hint: String) -> Wording {
    Wording {
        reason: reason.into(),
        hint: hint.into(),
        ..Wording::fixed(kind, rule, "", "")
    }
}

pub(super) const TOO_DEEP: Wording = Wording::fixed(
    Kind::Invariant,
    "nesting",
    "it is nested deeper than 64 levels",
    "Write it as a list of commands, or split it into several scripts.",
);
pub(super) const TOO_COMPLEX: Wording = Wording::fixed(
    Kind::Invariant,
    "complexity",
    "its loops, functions or braces expand to more than can be judged",
    "Split it into smaller scripts, or write it as a Go program.",
);
pub(super) const UNKNOWN_COMMAND: Wording = unknown(
    "which command this is cannot be known before it runs",
    "Write the program and its subcommand out. If they come from another command, run that one first.",
);
pub(super) const UNKNOWN_SCRIPT: Wording = unknown(
    "the script's text cannot be known before it runs",
    "Write the script out, and pass values as arguments: sh -c 'wc -l \"$1\"' _ VALUE.",
);
pub(super) const UNKNOWN_TARGET: Wording = unknown(
    "the path comes from an unset variable or from a command's output, so it could be anywhere",
    "Write the path out, or loop over a glob: for f in dir/*; do …; done.",
);
pub(super) const UNSET_TARGET: Wording = unknown(
    "the path or its folder is built from a variable that is not set, so it is not the one that is meant",
    "Variables do not last from call to call: set it in this script, or write the path out. If a sourced file sets it, write \"${NAME:?}\".",
);
pub(super) const UNKNOWN_FOLDER: Wording = unknown(
    "the current folder is unknown after a `cd`, so the path could be anywhere",
    "Give `cd` a literal folder, put it in a subshell, or use an absolute path.",
);
pub(super) const SCRIPT_ON_INPUT: Wording = unknown(
    "a script that a shell reads from its input or a pipe cannot be judged",
    "Run the commands directly, or pass them as text: bash -c '…'.",
);
pub(super) const EVAL: Wording = unknown(
    "what `eval` runs cannot be judged",
    "Write the command out, without `eval`.",
);
pub(super) const RENAMES: Wording = unknown(
    "it gives a command or a variable another name, which cannot be followed",
    "Use the real name, or define a function.",
);
pub(super) const NETWORK_REDIRECT: Wording = Wording::fixed(
    Kind::Denied,
    "allowNetwork",
    "it opens a connection that the policy is not known to allow",
    "Work without the network, or ask the user.",
);
pub(super) const UNSUPERVISED_EDIT: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowedCommands",
    "the preset allows it only where a supervisor holds it to this policy, and there is none",
    WITHOUT_EDIT,
);
pub(super) const WITHOUT_EDIT: &str =
    "Use the edit tool or a Go program, or ask the user to add `gofence edit` to allowedCommands.";

/// For what `allowUnknownTargets` would leave to a supervisor, if there were one.
pub(super) fn unsupervised(wording: Wording, policy: &Policy) -> Wording {
    let cause = match policy.confinement {
        Confinement::Off => "the policy has confinement: off",
        _ if cfg!(target_os = "linux") => {
            "this kernel offers none, or gofence is running inside gofence"
        }
        _ => "only Linux has one",
    };
    let hint = format!(
        "{} allowUnknownTargets needs a supervisor to judge the run, and {cause}.",
        wording.hint
    );
    Wording {
        hint: hint.into(),
        ..wording
    }
}

pub(super) fn too_long(length: u64, limit: u64) -> Wording {
    let reason = format!("it has {length} characters, and limits.maxCommandLength is {limit}");
    let hint = "Split it into several commands. Write long text in parts with `>>`, or from Go.";
    let rule = "limits.maxCommandLength";
    worded(Kind::Invariant, rule, reason, hint.into())
}

pub(super) fn syntax(line: usize, problem: &str, hint: &str) -> Wording {
    let reason = format!("line {line} cannot be parsed: {problem}");
    worded(Kind::Invariant, "syntax", reason, format!("{hint}."))
}

pub(super) fn bash_only(construct: &str) -> Wording {
    let reason = format!("it uses {construct}, which only bash has, and this shell is not bash");
    let hint = "To keep this syntax, use `bash -c`.";
    worded(Kind::Invariant, "syntax", reason, hint.into())
}

pub(super) fn opaque(reason: &'static str) -> Wording {
    let hint = "Write it out in full, in a simpler form, and check its syntax.";
    unknown(reason, hint)
}

pub(super) fn unlisted(reason: String, hint: String) -> Wording {
    worded(Kind::Unlisted, "allowedCommands", reason, hint)
}

/// The start of a long text.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The whole command, quoted so that its words can be told apart.
pub(super) fn command_line(argv: &[Argument]) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@%+^~*[]{}".contains(c);
    let shown = |word: &Argument| match word.text.as_str() {
        text if !is_exact(text) => word.source.to_string(),
        text if !text.is_empty() && text.chars().all(is_plain) => text.to_owned(),
        text => quoted(text),
    };
    argv.iter().map(shown).collect::<Vec<_>>().join(" ")
}
