//! Whether a call belongs to a family of effects on other systems that the policy refuses.

mod conditions;
mod mounts;
mod readings;
mod words;

pub(crate) use conditions::{EVERY_CONTAINER, Scene, filters, lists_every_container};

use std::collections::HashSet;
use std::sync::LazyLock;

use super::pattern::{Match, is_word};
use super::program::{System, plain_name};
use super::spellings::Kinship;
use super::{Argument, Call, CommandRule};
use conditions::Condition;
use gofence_policy_core::BoundPolicy;
use gofence_policy_core::commands::{Family, FamilyRule, Shape, Words};
use gofence_policy_core::wording::Wording;

const ASK: &str = "Ask the user to run it. A dry run, a plan or a read is allowed.";

/// The denial, and whether it is certain or depends on an unknown word.
pub(crate) fn denial(call: &Call, scene: &Scene) -> Option<(Wording, Match)> {
    let families = Vec::from_iter(scene.fence.policy().families());
    if families.is_empty() {
        return None;
    }
    let others = readings::of(call, false);
    let others = others
        .iter()
        .map(|it| (Call::new(&it.name, &it.arguments, None), it.kinship));
    let others = Vec::from_iter(others);
    let others = others.iter().map(|(call, kinship)| (call, *kinship));
    let mut doubt = None;
    for (call, kinship) in [(call, Kinship::Typed)].into_iter().chain(others) {
        for &(family, entry, later) in &families {
            // A container's services are its own, and `yarn service start` runs a script.
            if family == Family::Machine && (scene.in_container || kinship == Kinship::MayRun) {
                continue;
            }
            for rule in family.rules_for(call.name) {
                let Some((shown, found)) = words::matched(rule, call) else {
                    continue;
                };
                let conditions = Condition::of(rule).map(|it| it.holds(call, scene));
                let found = conditions.fold(found, Match::min);
                if found == Match::No || later.iter().any(|it| lifts(it, rule, call, &shown)) {
                    continue;
                }
                let denial = Some((wording(family, entry, rule, &shown), found));
                if found == Match::Yes {
                    return denial;
                }
                doubt = doubt.or(denial);
            }
        }
    }
    doubt
}

/// Whether the call's words alone make it a member.
pub(super) fn holds(family: Family, call: &Call) -> Match {
    let rules = family.rules_for(call.name);
    let rules = rules.filter(|rule| Condition::of(rule).next().is_none());
    let found = rules.filter_map(|rule| Some(words::matched(rule, call)?.1));
    found.max().unwrap_or(Match::No)
}

/// A quick look at a script: whether it may hand a program something by which a rule then holds.
pub(crate) fn may_depend_on_input(fence: &BoundPolicy, script: &str) -> bool {
    static READERS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let rules = Family::ALL.iter().flat_map(|family| family.rules());
        let rules = rules.filter(|rule| Condition::of(rule).any(Condition::reads_input));
        rules.flat_map(|it| it.programs.split(['|', '='])).collect()
    });
    let mut words = script.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    fence.policy().families().next().is_some()
        && (script.contains(['|', '`']) || script.contains("<<") || script.contains("$("))
        && words.any(|word| READERS.contains(word))
}

/// Whether a denial with this label comes from a rule that looks at its program's input.
pub(crate) fn depends_on_input(label: &str) -> bool {
    let Some(entry) = label.strip_prefix("deniedCommands: ") else {
        return false;
    };
    let name = entry.split(' ').next().unwrap_or_default();
    let mut rules = Family::ALL.iter().flat_map(|family| family.rules_for(name));
    rules.any(|rule| Condition::of(rule).any(Condition::reads_input) && shows(rule, entry))
}

/// Whether a denial by this rule may show `entry`.
pub(crate) fn shows(rule: &FamilyRule, entry: &str) -> bool {
    let mut words = entry.split(' ');
    let name = words.next().unwrap_or_default();
    rule.is_one_tool(name, name) && words::spells(rule, name, &Vec::from_iter(words))
}

fn wording(family: Family, entry: &CommandRule, rule: &FamilyRule, shown: &str) -> Wording {
    let reason = entry.reason.as_deref().or(rule.values("because").next());
    let reason = reason.unwrap_or(family.reason()).trim_end_matches('.');
    let hint = entry.hint.as_deref().or(rule.values("instead").next());
    let name = family.name();
    Wording {
        rule: format!("deniedCommands: {shown}").into(),
        reason: format!("{reason} (matches `{shown}` of `{name}` in deniedCommands)").into(),
        hint: hint.unwrap_or(ASK).to_owned().into(),
        ..Wording::denied_by("deniedCommands", entry)
    }
}

/// An exception is read as a command is, so `!npx prisma migrate reset` names what `npx` starts.
fn lifts(exception: &CommandRule, rule: &FamilyRule, call: &Call, shown: &str) -> bool {
    let (true, Shape::Words(pattern)) = (exception.exception, &exception.pattern.0) else {
        return false;
    };
    let covers = |name: &str, words: &[Argument]| {
        let pattern = Words {
            words: words.iter().map(|word| word.text.clone()).collect(),
            ..pattern.clone()
        };
        (is_word(name, call.name) || rule.is_one_tool(name, call.name))
            && call.is_led_by(&pattern, true) == Match::Yes
            && (pattern.refused_flags.is_empty() || call.refused_flag(&pattern).is_some())
    };
    let arguments = Vec::from_iter(pattern.words.iter().map(|word| Argument::new(word)));
    let names = pattern.program.split('|');
    exception.text.eq_ignore_ascii_case(shown)
        || names.map(|it| plain_name(it, System::HOST)).any(|name| {
            let others = readings::of(&Call::new(&name, &arguments, None), true);
            covers(&name, &arguments) || others.iter().any(|it| covers(&it.name, &it.arguments))
        })
}
