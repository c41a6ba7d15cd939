//! Whether a call has the operands and flags of a family's rule, and the entry that names it.

use crate::command::pattern::{Match, is_word};
use crate::command::tools::lists;
use crate::command::tools::synonyms::is_same_subcommand;
use crate::command::{Argument, Call};
use gofence_policy_core::commands::FamilyRule;

/// Any number of operands: a cloud's command groups, or a build's other goals.
const GAP: &str = "...";
/// No further operand.
const END: &str = "$";
/// A gap ends at these, since what follows them is a name: `gcloud pubsub topics describe delete`.
const OTHER_VERBS: &str =
    "call create describe* g generate get get-* help list list-* ls read show show-* ssh status";
/// Verbs to some tools and groups to others. After one, what follows a flag is that flag's value.
const PERHAPS_VERBS: &str = "logs routes search tasks";
const DRY_RUN: &str = "--dry-run --dryrun --dry_run --dryRun";
const OFF: &str = "false none 0";

/// One way to have read the operands so far: the words taken, and how sure that is.
type Progress<'a> = (Vec<&'a str>, Match);

/// The entry that a denial shows, which is the rule with each choice made.
pub(super) fn matched(rule: &FamilyRule, call: &Call) -> Option<(String, Match)> {
    let words = rule.words.split_ascii_whitespace();
    let (flags, wanted): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
    let (mut shown, found) = operands(&wanted, call)?;
    for choices in flags {
        let flag = choices.split('|').find(|flag| has_flag(call, flag))?;
        shown.extend(flag.splitn(2, '='));
    }
    shown.insert(0, call.name);
    (!is_harmless(rule, call)).then(|| (shown.join(" "), found))
}

fn operands<'a>(wanted: &[&'a str], call: &'a Call) -> Option<Progress<'a>> {
    let is_whole = wanted.last() == Some(&END);
    let wanted = &wanted[..wanted.len() - usize::from(is_whole)];
    let has_gap = wanted.contains(&GAP);
    // The best reading for each number of words taken. After a flag that the tables do not list, an
    // operand may be that flag's value, so there can be several.
    let mut readings: Vec<Option<Progress>> = vec![None; wanted.len() + 1];
    let keep = |readings: &mut [Option<Progress<'a>>], taken: usize, new: Progress<'a>| {
        let last = taken + usize::from(wanted.get(taken) == Some(&GAP));
        for old in &mut readings[taken..=last] {
            if old.as_ref().is_none_or(|old| old.1 < new.1) {
                *old = Some(new.clone());
            }
        }
    };
    keep(&mut readings, 0, (Vec::new(), Match::Yes));
    let mut may_have_verb = false;
    for (at, operand) in call.operands.iter().enumerate() {
        let may_be_value = call.may_skip(at, operand);
        if may_be_value && may_have_verb {
            continue;
        }
        may_have_verb |= has_gap && lists(PERHAPS_VERBS, &operand.text);
        let before = std::mem::replace(&mut readings, vec![None; wanted.len() + 1]);
        for (taken, reading) in before.into_iter().enumerate() {
            let Some((shown, found)) = reading else {
                continue;
            };
            let with = |word| [&shown[..], &[word]].concat();
            let name = if is_name(operand) { &operand.text } else { "*" };
            match wanted.get(taken) {
                None if !is_whole => keep(&mut readings, taken, (shown.clone(), found)),
                None => {}
                Some(&GAP) if may_be_value || is_other_verb(operand) => {}
                Some(&GAP) if shown.len() > 8 => keep(&mut readings, taken, (shown.clone(), found)),
                Some(&GAP) => keep(&mut readings, taken, (with(name), found)),
                Some(&word) if fits(word, taken, call, operand) => {
                    // What only a wildcard or a path stands for is the command's object, not its name.
                    let is_object = word == "*" && taken + 1 == wanted.len() || word.contains('/');
                    let word = if is_object { "*" } else { name };
                    keep(&mut readings, taken + 1, (with(word), found));
                }
                Some(&word) if !has_gap && !may_be_value && could_fit(word, operand) => {
                    keep(&mut readings, taken + 1, (with("*"), Match::Perhaps));
                }
                Some(_) => {}
            }
            if may_be_value {
                keep(&mut readings, taken, (shown, found));
            }
        }
    }
    let (mut shown, found) = readings.pop()??;
    while shown.pop_if(|word| *word == "*").is_some() {}
    Some((shown, found))
}

fn is_other_verb(word: &Argument) -> bool {
    OTHER_VERBS.split(' ').any(|verb| is_word(verb, &word.text))
}

/// Whether the word can stand in a policy's entry as it is.
fn is_name(word: &Argument) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
    !word.text.is_empty()
        && word.text.chars().all(is_plain)
        && !word.text.starts_with('-')
        && !word.text.ends_with(':')
        && !word.text.contains(":-")
}

/// `choices` are globs. One after `!` rules a word out, and one in capitals holds in any case.
fn fits(choices: &str, depth: usize, call: &Call, operand: &Argument) -> bool {
    let is_given = |glob: &str| {
        is_word(glob, &operand.text)
            || !glob.contains(char::is_lowercase)
                && is_word(glob, &operand.text.to_ascii_uppercase())
    };
    let mut ruled_out = choices.split('|').filter_map(|it| it.strip_prefix('!'));
    (choices.split('|').any(is_given)
        || is_same_subcommand(call.name, depth, choices, &operand.text))
        && !ruled_out.any(is_given)
}

/// An unknown word may be a subcommand. Where a rule wants a path or a setting, it is taken for none.
fn could_fit(choices: &str, operand: &Argument) -> bool {
    let is_verb = |word: &str| !word.contains(['/', '=']) && !word.starts_with(['*', '!', '.']);
    let start = |word: &'_ str| word.split('*').next().unwrap_or_default().to_owned();
    choices
        .split('|')
        .any(|word| is_verb(word) && operand.could_be(&start(word)))
}

/// `flag` is a name, or `name=glob`.
fn has_flag(call: &Call, flag: &str) -> bool {
    let is_off = |word: &Argument| match word.name_and_value() {
        (name, Some(value)) => name == flag && lists(OFF, value),
        _ => false,
    };
    let is_denied = |pair: &[Argument]| pair[0].text == flag && pair[1].text == "false";
    match flag.split_once('=') {
        Some((name, value)) => call.is_given(name, Some(value)),
        None => {
            call.is_given(flag, None)
                && !call.arguments.iter().any(is_off)
                && !call.arguments.windows(2).any(is_denied)
        }
    }
}

fn is_harmless(rule: &FamilyRule, call: &Call) -> bool {
    let is_present = |word: &str| match word.starts_with('-') {
        true => has_flag(call, word),
        false => call.operands.iter().any(|it| is_word(word, &it.text)),
    };
    let is_dry_run = || {
        rule.values("despite").next().is_none()
            && (call.is_dry_run() || DRY_RUN.split(' ').any(|flag| has_flag(call, flag)))
    };
    asks_for_help(call)
        || is_dry_run()
        || rule
            .values("unless")
            .flat_map(|line| line.split(' '))
            .any(is_present)
}

fn asks_for_help(call: &Call) -> bool {
    let own = call.arguments.iter().take_while(|word| word.text != "--");
    let is_value = |word: &Argument| call.flags.iter().any(|flag| flag.values.contains(word));
    // What follows a container's name is its command's.
    let is_operand = |word: &Argument| call.operands.contains(word);
    let last = call.arguments.last().filter(|word| !is_value(word));
    // Elsewhere `-h` is a host, and `--version` a release's.
    last.is_some_and(|word| match word.text.as_str() {
        "-h" => !is_operand(word),
        "help" => call.name == "aws" || call.arguments.len() == 1,
        "--version" => call.arguments.len() == 1,
        _ => false,
    }) || own
        .into_iter()
        .any(|word| lists("--help -help", &word.text) && !is_value(word) && !is_operand(word))
}

/// Whether `shown` has a word for each of the rule's, its objects aside.
pub(super) fn spells(rule: &FamilyRule, name: &str, shown: &[&str]) -> bool {
    let call = Call::new(name, &[], None);
    let words = rule.words.split_ascii_whitespace();
    words.enumerate().all(|(depth, word)| {
        let is_shown = |it: &&str| match word.starts_with('-') {
            true => word
                .split('|')
                .any(|flag| flag.split('=').next() == Some(it)),
            false => fits(word, depth, &call, &Argument::new(it)),
        };
        [GAP, END].contains(&word)
            || word.starts_with('*') && word.ends_with('*')
            || !word.starts_with('-') && word.contains(['/', '=', '@'])
            || shown.iter().any(is_shown)
    })
}
