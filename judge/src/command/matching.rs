//! Which entry of `allowedCommands` and `deniedCommands` decides on a call.

use std::path::{Path, PathBuf};

use super::call::Flag;
use super::program::{Program, System, is_path, plain_name};
use super::tools::synonyms::is_same_subcommand;
use super::tools::{Operands, Role, Style};
use super::{Argument, Call, CommandRule};
use gofence_policy_core::commands::{Shape, Words};
use gofence_policy_core::{BoundPolicy, resolve, wildcard};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Match {
    No,
    /// It depends on a word whose value is unknown.
    Perhaps,
    Yes,
}

pub(crate) enum Allowance<'f> {
    By(&'f CommandRule),
    /// The entry allows the command, but not with this flag.
    NotWith(&'f CommandRule, &'f str),
    /// An exception takes it out.
    Excepted(&'f CommandRule),
    Unlisted,
}

/// The two lists, as they apply to one call.
pub(crate) struct Rules<'f, 'c> {
    pub fence: &'f BoundPolicy,
    pub program: &'c Program<'c>,
    pub call: &'c Call<'c>,
}

impl<'f> Rules<'f, '_> {
    /// The deny rule that holds or may hold, among those that are `wanted`.
    pub fn denial(
        &self,
        wanted: impl Fn(&CommandRule) -> bool,
    ) -> Option<(&'f CommandRule, Match)> {
        let mut doubt = None;
        for rule in self.fence.policy().denied_commands.iter().rev() {
            let found = match &rule.pattern.0 {
                Shape::Any => Match::Yes,
                Shape::Words(words) if self.is_program(&words.program, false) => {
                    let has_flag =
                        words.refused_flags.is_empty() || self.refused_flag(words).is_some();
                    if has_flag {
                        self.leading(words, !rule.exception)
                    } else {
                        Match::No
                    }
                }
                _ => Match::No,
            };
            match found {
                Match::Yes if rule.exception => break,
                Match::Yes if wanted(rule) => return Some((rule, found)),
                Match::Perhaps if !rule.exception => doubt = doubt.or(Some((rule, found))),
                _ => {}
            }
        }
        doubt
    }

    /// The last entry whose leading words match decides.
    pub fn allowance(&self) -> Allowance<'f> {
        for rule in self.fence.policy().allowed_commands.iter().rev() {
            let refused = match &rule.pattern.0 {
                Shape::Any => None,
                Shape::Words(words) if self.is_program(&words.program, !rule.exception) => {
                    let refused = self.refused_flag(words);
                    let applies = match self.leading(words, rule.exception) {
                        Match::No => false,
                        _ if rule.exception => words.refused_flags.is_empty() || refused.is_some(),
                        found => found == Match::Yes,
                    };
                    if !applies {
                        continue;
                    }
                    refused
                }
                _ => continue,
            };
            return match refused {
                _ if rule.exception && rule.is_any() => Allowance::Unlisted,
                _ if rule.exception => Allowance::Excepted(rule),
                Some(flag) => Allowance::NotWith(rule, flag),
                None => Allowance::By(rule),
            };
        }
        Allowance::Unlisted
    }

    /// A bare name in an entry that `grants` means only the installed program.
    fn is_program(&self, alternatives: &str, grants: bool) -> bool {
        // Every entry is tried on every command, and nearly all are plain names of other programs.
        let is_plain = System::HOST == System::Linux
            && !alternatives.bytes().any(|byte| matches!(byte, b'*' | b'/'));
        if is_plain && !alternatives.contains(&*self.program.name) {
            return false;
        }
        alternatives.split('|').any(|wanted| {
            if is_path(wanted) {
                return self.is_file(wanted);
            }
            let name = &self.program.name;
            let matches = match System::HOST {
                System::Linux => is_word(wanted, name),
                system => is_word(&plain_name(wanted, system), name),
            };
            matches && (self.program.is_installed || !grants || wanted == "*")
        })
    }

    fn is_file(&self, wanted: &str) -> bool {
        let home = self.fence.start().home.as_deref();
        let wanted = match wanted.strip_prefix("~/").zip(home) {
            Some((rest, home)) => home.join(rest),
            None => self.fence.workspace().join(wanted),
        };
        let name = |path: &Path| plain_name(&path.to_string_lossy(), System::HOST);
        let folder = |path: &Path| {
            resolve(path.parent()?, true, None)
                .ok()
                .map(|resolved| resolved.path)
        };
        let is_same =
            |file: PathBuf| folder(&file).is_some_and(|real| Some(real) == folder(&wanted));
        is_word(&name(&wanted), &self.program.name)
            && self.program.file(self.fence).is_some_and(is_same)
    }

    /// Whether the entry's words lead the call. A rule that refuses is read `broadly`: it holds
    /// under every way that the tool might read its arguments.
    fn leading(&self, pattern: &Words, broadly: bool) -> Match {
        let call = self.call;
        let as_typed = pattern.words.len() <= call.arguments.len()
            && pattern
                .words
                .iter()
                .zip(call.arguments)
                .all(|(word, argument)| is_any_word(word, argument));
        // Each operand of `make` is a goal, and so is each of `python setup.py`.
        let is_goals = call.tool.operands == Operands::Goals
            || call
                .operands
                .first()
                .is_some_and(|script| script.text == "setup.py");
        // git's flags are in one form already, and may mean something other than they seem to.
        if as_typed
            && (call.git.is_none()
                || pattern
                    .words
                    .first()
                    .is_some_and(|word| word.starts_with('-')))
        {
            return Match::Yes;
        }
        let mut wanted = Vec::new();
        let mut words = pattern.words.iter().peekable();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                wanted.push(word.as_str());
                continue;
            }
            // Where the tables cannot tell what a flag is, an allow rule trusts only the words as typed.
            let is_known = broadly
                || !call.tool.names.is_empty() && call.tool.operands != Operands::Interpreter;
            if !is_known
                || !word
                    .split('|')
                    .any(|flag| self.has_flag(flag, wanted.is_empty(), broadly))
            {
                return Match::No;
            }
            if let Some(flag) = call
                .flags_named(word)
                .find(|flag| flag.role() != Role::NoValue)
            {
                let is_value = |word: &&String| {
                    flag.values
                        .first()
                        .is_some_and(|value| is_any_word(word, value))
                };
                if words.next_if(is_value).is_none()
                    && words.peek().is_some_and(|next| !next.starts_with('-'))
                {
                    return Match::No;
                }
            }
        }
        self.operands(&wanted, broadly, broadly && is_goals)
    }

    fn operands(&self, mut wanted: &[&str], broadly: bool, anywhere: bool) -> Match {
        // Where a flag that the tables do not list stands, the next operand may be its value.
        let call = self.call;
        let may_take_value =
            |flag: &&Flag| flag.entry.is_none() && flag.values.is_empty() && call.git.is_none();
        let doubtful: Vec<usize> = call
            .flags
            .iter()
            .filter(may_take_value)
            .map(|flag| flag.position)
            .collect();
        let (mut found, words) = (Match::Yes, wanted.len());
        for (at, operand) in call.operands.iter().enumerate() {
            let Some((word, later)) = wanted.split_first() else {
                break;
            };
            let is_doubtful = doubtful.binary_search(&at).is_ok();
            let is_synonym =
                wanted.len() == words && is_same_subcommand(call.name, word, &operand.text);
            if (is_any_word(word, operand) || is_synonym) && (broadly || !is_doubtful) {
                wanted = later;
            } else if broadly && (is_doubtful || operand.text.starts_with('+')) {
                continue;
            } else if broadly && word.split('|').any(|word| operand.could_be(word)) {
                (wanted, found) = (later, Match::Perhaps);
            } else if !anywhere {
                break;
            }
        }
        if wanted.is_empty() { found } else { Match::No }
    }

    fn refused_flag<'p>(&self, pattern: &'p Words) -> Option<&'p str> {
        let mut flags = pattern
            .refused_flags
            .split('|')
            .filter(|flag| !flag.is_empty());
        flags.find(|flag| self.has_flag(flag, pattern.words.is_empty(), true))
    }

    /// `before_subcommand` says whether git's own options count.
    fn has_flag(&self, wanted: &str, before_subcommand: bool, broadly: bool) -> bool {
        let call = self.call;
        let options = call
            .git
            .iter()
            .filter(|_| before_subcommand)
            .flat_map(|git| &git.options);
        let flags = || call.flags.iter().chain(options.clone());
        let (name, value) = wanted
            .split_once('=')
            .map_or((wanted, None), |(name, value)| (name, Some(value)));
        let one_dash = name
            .strip_prefix('-')
            .filter(|rest| call.tool.style == Style::Words && rest.starts_with('-'));
        let is_wanted = |flag: &Flag| {
            let abbreviates = flag.entry.is_none()
                && flag.typed.starts_with("--")
                && name.starts_with(&flag.typed);
            let is_named = flag.is(one_dash.unwrap_or(name)) || broadly && abbreviates;
            is_named
                && value
                    .is_none_or(|value| flag.values.iter().any(|given| is_any_word(value, given)))
        };
        let is_bundle =
            name.len() > 2 && !name.starts_with("--") && call.tool.style != Style::Words;
        // The tables cannot say whether `-abc` is three flags or one.
        let is_opaque = call.tool.names.is_empty() || call.tool.style == Style::NoFlags;
        let is_typed = |argument: &Argument| {
            argument.text == wanted || argument.text.split('=').next() == Some(wanted)
        };
        flags().any(is_wanted)
            || is_bundle
                && name[1..]
                    .chars()
                    .all(|letter| flags().any(|flag| flag.is(&format!("-{letter}"))))
            || is_opaque && call.arguments.iter().any(is_typed)
    }
}

fn is_any_word(alternatives: &str, argument: &Argument) -> bool {
    alternatives == "*"
        || argument.is_exact()
            && alternatives
                .split('|')
                .any(|word| is_word(word, &argument.text))
}

fn is_word(wanted: &str, word: &str) -> bool {
    wanted == word || wanted.contains('*') && wildcard::matches(wanted, word.as_bytes())
}
