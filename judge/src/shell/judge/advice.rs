//! Why a command is refused, and what to try in its place.

use super::Judge;
use super::refusals::{WITHOUT_EDIT, unlisted};
use crate::command::program::Program;
use crate::command::tools::{Operands, lists};
use crate::command::{Allowance, Argument, Call, CommandRule};
use gofence_policy_core::wording::Wording;

const ASK: &str = "ask the user to add it to allowedCommands.";

/// Programs, a subcommand or none, and what a model can do instead.
#[rustfmt::skip]
const ALTERNATIVES: &[(&str, &str, &str)] = &[
    ("rm rmdir unlink find", "", "Leave the files, or remove them from Go with os.Remove"),
    ("git", "checkout", "Change branch with `git switch`, and set changes aside with `git stash`"),
    ("git", "restore", "Unstage with `git restore --staged PATH`, and set changes aside with `git stash`"),
    ("git", "config", "Pass the setting to one command, as in `git -c user.name=NAME commit`"),
    ("python python3 node perl ruby php", "", "Write it in Go, or use `awk` or `jq`"),
    ("mktemp", "", "Name a file under \"$TMPDIR\""),
    ("sed awk gawk mawk", "", "Write the script on the command line"),
    ("bash sh dash source .", "", "Run the script's commands directly"),
    ("curl wget", "", "Work with what is on this machine"),
];

/// The user's own hint stays as it is written.
pub(super) fn for_denied(judge: &Judge, rule: &CommandRule) -> Wording {
    let mut wording = Wording::denied_by("deniedCommands", rule);
    if rule.origin.is_preset() && !can_be_followed(judge, &wording.hint) {
        wording.hint = match wording.hint.contains("`gofence edit`") {
            true => WITHOUT_EDIT.into(),
            false => "Do without it, or ask the user.".into(),
        };
    }
    wording
}

/// Whether this policy lets each command run that the advice has in backquotes.
fn can_be_followed(judge: &Judge, advice: &str) -> bool {
    advice.split('`').skip(1).step_by(2).all(|command| {
        let mut words = command.split(' ');
        let name = words.next().unwrap_or_default();
        judge.lists_allow(name, &Vec::from_iter(words.map(Argument::new)))
    })
}

pub(super) fn for_unlisted(
    judge: &Judge,
    program: &Program,
    call: &Call,
    allowance: &Allowance,
) -> Wording {
    match allowance {
        Allowance::NotWith(rule, flag) => not_with(judge, rule, flag, call),
        Allowance::Excepted(rule) => {
            let reason = format!("`!{}` takes it out of allowedCommands", rule.text);
            by_rule(rule, rule.reason.clone().unwrap_or(reason), "Do without it")
        }
        _ => without_rule(judge, program, call),
    }
}

/// The rule's own hint comes before the `alternative`.
fn by_rule(rule: &CommandRule, reason: String, alternative: &str) -> Wording {
    let hint = rule.hint.clone().unwrap_or_else(|| hint(alternative));
    Wording {
        origin: Some(rule.origin.clone()),
        ..unlisted(reason, hint)
    }
}

fn not_with(judge: &Judge, rule: &CommandRule, flag: &str, call: &Call) -> Wording {
    let flag = match flag {
        "--" if call.git.is_some() => "files".into(),
        _ => format!("`{flag}`"),
    };
    let entry = &rule.text;
    let mut reason = format!("`{entry}` in allowedCommands does not allow it with {flag}");
    if let Some(own) = &rule.reason {
        reason = format!("{} ({reason})", own.trim_end_matches('.'));
    }
    let advice = alternative(judge, call).unwrap_or("Do without that flag");
    Wording {
        rule: rule.label("allowedCommands").into(),
        ..by_rule(rule, reason, advice)
    }
}

fn without_rule(judge: &Judge, program: &Program, call: &Call) -> Wording {
    let name = call.name;
    if call.tool.operands == Operands::ForeignShell {
        let reason =
            format!("a script for {name} cannot be judged, and {name} is not in allowedCommands");
        let advice = "Start the programs directly or through `bash -c`";
        return unlisted(reason, hint(advice));
    }
    let forms: Vec<_> = judge.fence.policy().allowed_forms(name).collect();
    if !program.is_installed && !forms.is_empty() {
        let reason = format!(
            "allowedCommands means the {name} on the starting PATH, and this may be another"
        );
        let advice = format!("Run plain `{name}` with PATH unchanged");
        return unlisted(reason, hint(&advice));
    }
    let is_typed = |names: &String| names.split('|').any(|name| name == call.operand(0));
    let near = forms
        .iter()
        .filter(|(_, words)| words.first().is_some_and(is_typed));
    let near = Vec::from_iter(near.take(3).map(|(rule, _)| format!("`{}`", rule.text)));
    let reason = if near.is_empty() {
        "not in allowedCommands".into()
    } else {
        format!("allowedCommands has only {}", near.join(" and "))
    };
    let advice = alternative(judge, call).unwrap_or("Use an allowed command");
    unlisted(reason, hint(advice))
}

fn alternative(judge: &Judge, call: &Call) -> Option<&'static str> {
    let is_plain_find = call.name == "find" && !call.has("-delete");
    let found = ALTERNATIVES.iter().find(|(programs, subcommand, _)| {
        lists(programs, call.name) && ["", call.operand(0)].contains(subcommand) && !is_plain_find
    });
    let advice = found.map(|(.., advice)| *advice);
    advice.filter(|advice| can_be_followed(judge, advice))
}

fn hint(alternative: &str) -> String {
    format!("{alternative}, or {ASK}")
}
