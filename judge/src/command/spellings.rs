//! The other command lines that do what a call does, so that a deny rule holds for each.

use super::pattern::is_any_word;
use super::tools::lists;
use super::tools::synonyms::{FORMS, OWN_COMMANDS, PACKAGE_TOOLS, without_version};
use super::{Argument, Call, texts};

/// A form may lead to another, but none needs more steps than this.
const MOST_SPELLINGS: usize = 8;

/// How a spelling relates to what was typed. It decides whether a rule that is only a program's
/// name holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kinship {
    Typed,
    /// `systemctl reboot` does `reboot`.
    Does,
    /// `yarn format` may run the program `format`, but more likely a script of that name.
    MayRun,
    /// A rule against all of `docker-compose` may well be there to steer to `docker compose`.
    Alias,
}

pub(super) struct Spelling {
    pub name: String,
    pub arguments: Vec<Argument>,
    pub kinship: Kinship,
}

pub(super) fn spellings(call: &Call) -> Vec<Spelling> {
    let is = |it: &Spelling, name: &str, arguments: &[Argument]| {
        it.name == name && texts(&it.arguments) == texts(arguments)
    };
    let (mut all, mut at) = (nearest(call), 0);
    while let Some(from) = all.get(at).filter(|_| all.len() < MOST_SPELLINGS) {
        let inherited = from.kinship;
        for mut next in nearest(&Call::new(&from.name, &from.arguments, None)) {
            if next.kinship == Kinship::Does {
                next.kinship = inherited;
            }
            if !is(&next, call.name, call.arguments)
                && !all.iter().any(|it| is(it, &next.name, &next.arguments))
            {
                all.push(next);
            }
        }
        at += 1;
    }
    all
}

fn nearest(call: &Call) -> Vec<Spelling> {
    let mut found = Vec::new();
    let mut add = |kinship, name: &str, arguments: &[&[Argument]]| {
        found.push(Spelling {
            name: name.to_owned(),
            arguments: arguments.concat(),
            kinship,
        });
    };
    // git's subcommands are also programs of their own.
    if let Some(subcommand) = call.name.strip_prefix("git-") {
        let subcommand = [Argument::new(subcommand)];
        add(Kinship::Does, "git", &[&subcommand, call.arguments]);
    }
    for form in FORMS.iter().filter(|form| form.contains(call.name)) {
        let ways = match (form.split_once(" > "), form.split_once(" = ")) {
            (Some((from, to)), _) => vec![(from, to, Kinship::Does)],
            (_, Some((a, b))) => vec![(a, b, Kinship::Alias), (b, a, Kinship::Alias)],
            _ => Vec::new(),
        };
        for (from, to, kinship) in ways {
            let (programs, words) = from.split_once(' ').unwrap_or((from, ""));
            let is_named = programs.split('|').any(|name| name == call.name);
            if let Some((options, rest)) = is_named.then(|| around(call, words)).flatten() {
                let (name, words) = to.split_once(' ').unwrap_or((to, ""));
                let words: Vec<_> = words.split_whitespace().map(Argument::new).collect();
                let keeps_name = name.contains('|') || name == "_";
                let name = if keeps_name { call.name } else { name };
                add(kinship, name, &[options, &words, &rest]);
            }
        }
    }
    if lists(PACKAGE_TOOLS, call.name) {
        let bare: Vec<_> = call.arguments.iter().map(without_version).collect();
        if bare != call.arguments {
            add(Kinship::Alias, call.name, &[&bare]);
        }
    }
    // These run a script or a package's program by its name, with or without `run`.
    if lists("pnpm yarn bun", call.name) {
        let explicit = around(call, "run");
        let is_explicit = explicit.is_some();
        let (options, rest) = explicit.unwrap_or_else(|| (&[], call.arguments.to_vec()));
        let inner = Call::new(call.name, &rest, None);
        for (at, script) in inner.operands.iter().enumerate().take(2) {
            if !script.is_exact() || lists(OWN_COMMANDS, &script.text) {
                break;
            }
            let start = rest.iter().position(|word| word == script).unwrap_or(0);
            add(Kinship::MayRun, &script.text, &[&rest[start + 1..]]);
            let run = Vec::from_iter((!is_explicit).then(|| Argument::new("run")));
            add(Kinship::Alias, call.name, &[options, &run, &rest]);
            if !inner.may_skip(at, script) {
                break;
            }
        }
    }
    found
}

/// If these words are the call's first operands: the arguments before them, and all the others.
fn around<'a>(call: &Call<'a>, words: &str) -> Option<(&'a [Argument], Vec<Argument>)> {
    let (mut rest, mut places) = (call.arguments.to_vec(), Vec::new());
    let mut operands = call.operands.iter().enumerate();
    for wanted in words.split_whitespace() {
        let (_, operand) =
            operands.find(|(at, it)| is_any_word(wanted, it) || !call.may_skip(*at, it))?;
        let at = rest
            .iter()
            .position(|word| word == operand)
            .filter(|_| is_any_word(wanted, operand))?;
        places.push(at);
        rest.remove(at);
    }
    let first = places.into_iter().min().unwrap_or(0);
    Some((&call.arguments[..first], rest.split_off(first)))
}
