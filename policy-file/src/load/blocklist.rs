//! Keeps the command blocklist in force behind an exception to one of the user's own entries.
//! The other deny lists do this as they decide; here the entries that it would lift are repeated.

use gofence_policy_core::commands::{CommandRule, Family, Shape, Words};
use gofence_policy_core::wildcard;

/// Call it when the last of `rules` is new.
pub(super) fn restore(rules: &mut Vec<CommandRule>) {
    let Some((new, earlier)) = rules.split_last() else {
        return;
    };
    let overlap = |a: &CommandRule, b: &CommandRule| a.pattern.overlaps(&b.pattern);
    let lifts_own = |exception, rules: &[CommandRule]| {
        rules
            .iter()
            .any(|rule| rule.is_own_entry() && overlap(rule, exception))
    };
    let mut blocklist = earlier.iter().take_while(|rule| rule.origin.is_preset());
    if !(new.exception && blocklist.any(|guard| overlap(guard, new)) && lifts_own(new, earlier)) {
        return;
    }
    let (mut guards, mut again) = (Vec::<&CommandRule>::new(), Vec::new());
    for (at, rule) in earlier.iter().enumerate() {
        let later = &earlier[at + 1..];
        if rule.exception {
            // What was lifted before stays so, unless repeating that would lift an own entry.
            if guards.iter().any(|guard| overlap(guard, rule))
                && (names(rule, new) || !lifts_own(rule, later))
                && !later.contains(rule)
            {
                again.push(rule.clone());
            }
        } else if rule.origin.is_preset()
            && overlap(rule, new)
            && !names(new, rule)
            && !later.contains(rule)
        {
            guards.push(rule);
            again.push(rule.clone());
        }
    }
    rules.extend(again);
}

/// Whether `exception` spells out every word of `entry`, as `git clean -fd` does of `git clean -f`.
fn names(exception: &CommandRule, entry: &CommandRule) -> bool {
    fn words(pattern: &Words) -> impl Iterator<Item = &String> {
        let flags = Some(&pattern.refused_flags).filter(|flags| !flags.is_empty());
        [&pattern.program]
            .into_iter()
            .chain(&pattern.words)
            .chain(flags)
    }
    let (mine, theirs) = match (&exception.pattern.0, &entry.pattern.0) {
        (Shape::Words(mine), Shape::Words(theirs)) => (mine, theirs),
        (Shape::Words(mine), Shape::Family(family)) => return names_member(mine, *family),
        (Shape::Family(_), Shape::Words(_)) => return true,
        (mine, theirs) => return mine == theirs,
    };
    let is_same = |mine: &str, theirs: &str| {
        wildcard::matches(theirs, mine.as_bytes())
            || theirs.starts_with('-') && mine.starts_with(theirs)
    };
    let mut mine = words(mine);
    words(theirs).all(|theirs| {
        mine.any(|mine| {
            mine.split('|')
                .any(|mine| theirs.split('|').any(|theirs| is_same(mine, theirs)))
        })
    })
}

/// Whether `exception` spells out the operands of one of the family's rules.
fn names_member(exception: &Words, family: Family) -> bool {
    exception.tails().any(|(program, mine)| {
        family.rules_for(program).any(|rule| {
            let mut mine = mine.iter().flat_map(|word| word.split('|'));
            let mut theirs = rule.words.split_whitespace();
            theirs.all(|theirs| {
                let is_same = |mine: &str| {
                    let mut globs = theirs.split('|');
                    globs.any(|glob| wildcard::matches(glob, mine.as_bytes()))
                };
                theirs.starts_with('-') || ["...", "$"].contains(&theirs) || mine.any(is_same)
            })
        })
    })
}
