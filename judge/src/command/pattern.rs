//! Whether a call has the words and flags of one entry.
//!
//! An entry that refuses is read `broadly`: it holds under every way that the tool might read its
//! arguments.

use super::call::Flag;
use super::tools::synonyms::is_same_subcommand;
use super::tools::{Operands, Role, Style};
use super::{Argument, Call};
use gofence_policy_core::commands::Words;
use gofence_policy_core::wildcard;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// It depends on a word whose value is unknown.
    Perhaps,
    Yes,
}

impl From<bool> for Match {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

/// A flag of an entry, and how it is read.
#[derive(Clone, Copy)]
struct Wanted<'p> {
    name: &'p str,
    /// How many of the entry's operands stand before it.
    position: usize,
    broadly: bool,
}

impl<'p> Wanted<'p> {
    /// One for each name in `-a|--all`.
    fn each(names: &'p str, position: usize, broadly: bool) -> impl Iterator<Item = Self> {
        names.split('|').map(move |name| Self {
            name,
            position,
            broadly,
        })
    }
}

impl Call<'_> {
    pub(super) fn is_led_by(&self, pattern: &Words, broadly: bool) -> Match {
        // git's flags are in one form already, and may mean something other than they seem to.
        let starts_with_flag = pattern.words.first().is_some_and(|it| it.starts_with('-'));
        if self.starts_with(pattern) && (self.git.is_none() || starts_with_flag) {
            return Match::Yes;
        }
        // gofence may take a first word that is no subcommand for a Go tool to run.
        if self.name == "gofence" && !broadly {
            return Match::No;
        }
        // Where the tables cannot tell what a flag is, an allow rule trusts only the words as typed.
        let reads_flags =
            broadly || !self.tool.names.is_empty() && self.tool.operands != Operands::Interpreter;
        let (mut operands, mut found) = (Vec::new(), Match::Yes);
        let mut words = pattern.words.iter().peekable();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                operands.push(word.as_str());
                continue;
            }
            let flags = || Wanted::each(word, operands.len(), broadly);
            if !reads_flags || !flags().any(|flag| self.has_flag(flag)) {
                return Match::No;
            }
            let Some(next) = words.peek().filter(|next| !next.starts_with('-')) else {
                continue;
            };
            let given = best(flags().map(|flag| self.gives(flag, next)));
            let needs_value = |flag: &Flag| {
                flag.entry
                    .is_some_and(|entry| entry.takes_value() && !entry.optional)
            };
            if given != Match::No || flags().any(|flag| self.named(flag).any(needs_value)) {
                found = found.min(given);
                words.next();
            }
        }
        found.min(self.has_operands(&operands, broadly))
    }

    /// Whether the entry's words are the first arguments, as typed.
    pub(super) fn starts_with(&self, pattern: &Words) -> bool {
        let mut pairs = pattern.words.iter().zip(self.arguments);
        pattern.words.len() <= self.arguments.len()
            && pairs.all(|(word, argument)| is_any_word(word, argument))
    }

    /// Whether it is only the entry's words and `--help`, or only `--version`.
    pub(super) fn asks_for_help(&self, pattern: &Words) -> bool {
        match self.arguments {
            [only] if only.text == "--version" => true,
            [words @ .., last] => {
                (last.text == "--help" || last.text == "-h" && self.git.is_some())
                    && words.len() == pattern.words.len()
            }
            [] => false,
        }
    }

    fn has_operands(&self, wanted: &[&str], broadly: bool) -> Match {
        // Each operand of `make` is a goal, and so is each of `python setup.py`.
        let is_goals = self.tool.operands == Operands::Goals || self.operand(0) == "setup.py";
        let (mut found, mut next) = (Match::Yes, 0);
        for (at, operand) in self.operands.iter().enumerate() {
            let Some(word) = wanted.get(next) else {
                break;
            };
            let is_doubtful = self.may_skip(at, operand);
            let is_same = is_any_word(word, operand)
                || is_same_subcommand(self.name, next, word, &operand.text);
            if is_same && (broadly || !is_doubtful || word.starts_with('+')) {
                next += 1;
            } else if broadly && is_doubtful {
                continue;
            } else if broadly && word.split('|').any(|word| operand.could_be(word)) {
                (next, found) = (next + 1, Match::Perhaps);
            } else if !(broadly && is_goals) {
                break;
            }
        }
        if next == wanted.len() {
            found
        } else {
            Match::No
        }
    }

    pub(super) fn refused_flag<'p>(&self, pattern: &'p Words) -> Option<&'p str> {
        Wanted::each(&pattern.refused_flags, pattern.words.len(), true)
            .find(|flag| !flag.name.is_empty() && self.has_flag(*flag))
            .map(|flag| flag.name)
    }

    /// Whether it has this flag, and with a value that fits, if one is wanted.
    pub(super) fn is_given(&self, name: &str, value: Option<&str>) -> bool {
        let wanted = Wanted {
            name,
            position: usize::MAX,
            broadly: value.is_some(),
        };
        match value {
            Some(value) => self.gives(wanted, value) == Match::Yes,
            None => self.has_flag(wanted),
        }
    }

    fn named(&self, wanted: Wanted) -> impl Iterator<Item = &Flag> {
        let name = match wanted.name.strip_prefix('-') {
            Some(rest) if self.tool.style == Style::Words && rest.starts_with('-') => rest,
            _ => wanted.name,
        };
        let git = self.git.as_ref().filter(|_| wanted.position == 0);
        let options = git.into_iter().flat_map(|git| &git.options);
        self.flags.iter().chain(options).filter(move |flag| {
            let abbreviates = self.tool.abbreviates
                && flag.entry.is_none()
                && flag.typed.starts_with("--")
                && name.starts_with(&flag.typed)
                && !name.contains('=');
            if !(flag.is(name) || wanted.broadly && abbreviates) {
                return false;
            }
            // `docker compose -f x rm` has no `rm -f`.
            let is_namesake = flag.position < wanted.position.min(self.verbs)
                && flag
                    .entry
                    .zip(self.entry(name))
                    .is_some_and(|(own, meant)| own.takes_value() != meant.takes_value());
            let is_off = !wanted.broadly && flag.role() == Role::DryRun && !self.is_dry_run();
            !is_namesake && !is_off
        })
    }

    fn has_flag(&self, wanted: Wanted) -> bool {
        let text = wanted.name;
        let has = |name: &str| self.named(Wanted { name, ..wanted }).next().is_some();
        let gives = |(name, value)| self.gives(Wanted { name, ..wanted }, value) == Match::Yes;
        let is_bundle =
            text.len() > 2 && !text.starts_with("--") && self.tool.style != Style::Words;
        // The tables cannot say whether `-abc` is three flags or one, nor whose a launched word is.
        let launches = matches!(
            self.tool.operands,
            Operands::Launcher(_) | Operands::Package
        );
        let is_opaque = self.tool.names.is_empty()
            || self.tool.style == Style::NoFlags
            || wanted.broadly && self.verbs > 0 && launches;
        let is_typed = |word: &Argument| word.text == text || word.name_and_value().0 == text;
        has(text)
            || text.split_once('=').is_some_and(gives)
            || is_bundle && text.split_at_checked(2).is_some_and(gives)
            || is_bundle && text[1..].chars().all(|letter| has(&format!("-{letter}")))
            || is_opaque && self.arguments.iter().any(is_typed)
    }

    /// Whether the flag is given with this value.
    fn gives(&self, wanted: Wanted, value: &str) -> Match {
        let compare = |given: &Argument| {
            // A method such as DELETE is the same in any case.
            if is_any_word(value, given) || wanted.broadly && is_method(value, &given.text) {
                Match::Yes
            } else if wanted.broadly && value.split('|').any(|word| given.could_be(word)) {
                Match::Perhaps
            } else {
                Match::No
            }
        };
        let values = self.named(wanted).filter_map(|flag| flag.values.first());
        if !wanted.broadly {
            return values.map(compare).min().unwrap_or(Match::No);
        }
        // A flag that the tables do not list may have its value attached, or in the next word.
        let is_listed = self.entry(wanted.name).is_some() || self.git.is_some();
        let words = self.arguments.iter().enumerate().filter(|_| !is_listed);
        let guessed = words.filter_map(|(at, word)| match word.text.strip_prefix(wanted.name)? {
            "" => self.arguments.get(at + 1).cloned(),
            rest if rest.starts_with('=') => Some(word.with(&rest[1..])),
            rest => (wanted.name.len() == 2).then(|| word.with(rest)),
        });
        best(values.map(compare)).max(best(guessed.map(|given| compare(&given))))
    }
}

pub(super) fn best(matches: impl Iterator<Item = Match>) -> Match {
    matches.max().unwrap_or(Match::No)
}

fn is_method(alternatives: &str, word: &str) -> bool {
    let is_known = |method: &&str| ["DELETE", "PATCH", "POST", "PUT"].contains(method);
    alternatives
        .split('|')
        .filter(is_known)
        .any(|method| method.eq_ignore_ascii_case(word))
}

pub(super) fn is_any_word(alternatives: &str, argument: &Argument) -> bool {
    let is_given = |word| is_word(word, &argument.text);
    alternatives == "*" || argument.is_exact() && alternatives.split('|').any(is_given)
}

pub(super) fn is_word(wanted: &str, word: &str) -> bool {
    wanted == word || wanted.contains('*') && wildcard::matches(wanted, word.as_bytes())
}
