//! Why no rule allows a command, and what to try in its place.

use super::refusals::unlisted;
use crate::command::program::Program;
use crate::command::tools::{Operands, lists};
use crate::command::{Allowance, Call};
use gofence_policy_core::BoundPolicy;
use gofence_policy_core::wording::Wording;

const ASK: &str = "ask the user to add it to allowedCommands.";

/// Programs, a subcommand or none, and what a model can do instead.
const ALTERNATIVES: &[(&str, &str, &str)] = &[
    (
        "rm rmdir unlink find",
        "",
        "Leave the files, or remove them from Go with os.Remove",
    ),
    (
        "git",
        "checkout",
        "Change branch with `git switch`, and set changes aside with `git stash`",
    ),
    (
        "git",
        "restore",
        "Unstage with `git restore --staged`, and set changes aside with `git stash`",
    ),
    (
        "git",
        "config",
        "Pass the setting to one command, as in `git -c user.name=NAME commit`",
    ),
    (
        "python python3 node perl ruby php",
        "",
        "Write it in Go, or use awk or jq",
    ),
    ("mktemp", "", "Name a file under \"$TMPDIR\""),
    (
        "sed awk gawk mawk",
        "",
        "Write the script on the command line",
    ),
    (
        "bash sh dash source .",
        "",
        "Run the script's commands directly",
    ),
    ("curl wget", "", "Work with what is on this machine"),
];

pub(super) fn for_unlisted(
    fence: &BoundPolicy,
    program: &Program,
    call: &Call,
    allowance: &Allowance,
) -> Wording {
    let name = call.name;
    if let Allowance::NotWith(rule, flag) = allowance {
        let flag = if *flag == "--" && call.git.is_some() {
            "files".into()
        } else {
            format!("`{flag}`")
        };
        let reason = format!(
            "`{}` in allowedCommands does not allow it with {flag}",
            rule.text
        );
        let reason = rule.reason.as_ref().map_or(reason.clone(), |own| {
            format!("{} ({reason})", own.trim_end_matches('.'))
        });
        let advice = rule
            .hint
            .clone()
            .unwrap_or_else(|| hint(alternative(call).unwrap_or("Do without that flag")));
        let wording = unlisted(reason, advice);
        return Wording {
            rule: rule.label("allowedCommands").into(),
            origin: Some(rule.origin.clone()),
            ..wording
        };
    }
    if let Allowance::Excepted(rule) = allowance {
        let reason = rule
            .reason
            .clone()
            .unwrap_or_else(|| format!("`!{}` takes it out of allowedCommands", rule.text));
        let wording = unlisted(
            reason,
            rule.hint.clone().unwrap_or_else(|| hint("Do without it")),
        );
        return Wording {
            origin: Some(rule.origin.clone()),
            ..wording
        };
    }
    if call.tool.operands == Operands::ForeignShell {
        let reason =
            format!("a script for {name} cannot be judged, and {name} is not in allowedCommands");
        return unlisted(
            reason,
            hint("Start the programs directly or through `bash -c`"),
        );
    }
    let forms: Vec<_> = fence.policy().allowed_forms(name).collect();
    if !program.is_installed && !forms.is_empty() {
        let reason = format!(
            "allowedCommands means the {name} on the starting PATH, and this may be another"
        );
        return unlisted(
            reason,
            hint(&format!("Run plain `{name}` with PATH unchanged")),
        );
    }
    let subcommand = call
        .operands
        .first()
        .map_or("", |first| first.text.as_str());
    let is_near = |words: &[String]| {
        words
            .first()
            .is_some_and(|word| word.split('|').any(|word| word == subcommand))
    };
    let near = forms
        .iter()
        .filter(|(_, words)| is_near(words))
        .map(|(rule, _)| format!("`{}`", rule.text));
    let near = near.take(3).collect::<Vec<_>>().join(" and ");
    let reason = if near.is_empty() {
        "not in allowedCommands".into()
    } else {
        format!("allowedCommands has only {near}")
    };
    unlisted(
        reason,
        hint(alternative(call).unwrap_or("Use an allowed command")),
    )
}

fn alternative(call: &Call) -> Option<&'static str> {
    let has = |subcommand: &str| {
        subcommand.is_empty()
            || call
                .operands
                .first()
                .is_some_and(|it| it.text == subcommand)
    };
    let applies = |programs, subcommand| lists(programs, call.name) && has(subcommand);
    let is_plain_find = call.name == "find" && !call.has("-delete");
    let found = ALTERNATIVES
        .iter()
        .find(|(programs, subcommand, _)| applies(programs, subcommand) && !is_plain_find);
    found.map(|(.., advice)| *advice)
}

fn hint(alternative: &str) -> String {
    format!("{alternative}, or {ASK}")
}
