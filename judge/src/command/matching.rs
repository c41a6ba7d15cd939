//! Which entry of `allowedCommands` and `deniedCommands` decides on a call.

use std::path::{Path, PathBuf};

use super::families;
use super::pattern::{Match, is_word};
use super::program::{Program, System, is_path, plain_name};
use super::spellings::{Kinship, spellings};
use super::{Call, CommandRule};
use gofence_policy_core::commands::{Shape, Words};
use gofence_policy_core::{BoundPolicy, resolve};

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
    fence: &'f BoundPolicy,
    program: &'c Program<'c>,
    call: &'c Call<'c>,
}

impl<'f, 'c> Rules<'f, 'c> {
    pub fn new(fence: &'f BoundPolicy, program: &'c Program<'c>, call: &'c Call<'c>) -> Self {
        Self {
            fence,
            program,
            call,
        }
    }

    /// The deny rule that holds or may hold, among those that are `wanted`. An exception that
    /// matches the call as typed lifts all before it; one that matches another spelling, only that.
    pub fn denial(
        &self,
        wanted: impl Fn(&CommandRule) -> bool,
    ) -> Option<(&'f CommandRule, Match)> {
        let spellings = spellings(self.call);
        let mut others = Vec::new();
        for it in &spellings {
            let call = Call::new(&it.name, &it.arguments, None);
            others.push((Program::builtin(&it.name), call, it.kinship));
        }
        let mut readings = vec![(Rules { ..*self }, Kinship::Typed)];
        for (program, call, kinship) in &others {
            readings.push((Rules::new(self.fence, program, call), *kinship));
        }
        let mut doubt = None;
        let rules = &self.fence.policy().denied_commands;
        for (place, rule) in rules.iter().enumerate().rev() {
            // The entry that a denial shows lifts all that it refused, whatever flags come first.
            let is_repealed = || {
                let repeals = |it: &CommandRule| it.exception && it.pattern == rule.pattern;
                rules[place + 1..].iter().any(repeals)
            };
            let mut at = 0;
            while let Some((reading, kinship)) = readings.get(at) {
                match reading.denies(rule, *kinship) {
                    Match::Yes if rule.exception && at == 0 => return doubt,
                    Match::Yes if rule.exception => {
                        readings.remove(at);
                        continue;
                    }
                    Match::Yes | Match::Perhaps if is_repealed() => {}
                    Match::Yes if wanted(rule) => return Some((rule, Match::Yes)),
                    Match::Perhaps if !rule.exception => {
                        doubt = doubt.or(Some((rule, Match::Perhaps)))
                    }
                    _ => {}
                }
                at += 1;
            }
        }
        doubt
    }

    fn denies(&self, rule: &CommandRule, kinship: Kinship) -> Match {
        let words = match &rule.pattern.0 {
            Shape::Any if kinship == Kinship::Typed => return Match::Yes,
            Shape::Words(words) if self.is_program(&words.program, false) => words,
            // A family refuses through `families::denial`. Lifting one lifts its members here too.
            Shape::Family(family) if rule.exception => return families::holds(*family, self.call),
            _ => return Match::No,
        };
        let is_preset = rule.origin.is_preset();
        let is_bare = words.words.is_empty() && words.refused_flags.is_empty();
        let is_meant = match kinship {
            Kinship::Typed | Kinship::Does => true,
            Kinship::Alias => !is_bare || rule.exception,
            Kinship::MayRun => !(is_bare && (is_preset || self.call.name == "format")),
        };
        // A preset names what a command does. The user may have other reasons.
        let is_harmless = is_preset
            && !rule.exception
            && (self.call.is_dry_run() || self.call.asks_for_help(words));
        let has_flag = words.refused_flags.is_empty() || self.call.refused_flag(words).is_some();
        if is_meant && has_flag && !is_harmless {
            self.call.is_led_by(words, !rule.exception)
        } else {
            Match::No
        }
    }

    /// The last entry whose leading words match decides.
    pub fn allowance(&self) -> Allowance<'f> {
        for rule in self.fence.policy().allowed_commands.iter().rev() {
            let refused = match &rule.pattern.0 {
                Shape::Any => None,
                Shape::Words(words) if self.is_program(&words.program, !rule.exception) => {
                    let refused = || self.call.refused_flag(words);
                    let applies = match self.call.is_led_by(words, rule.exception) {
                        _ if is_question(words) && !self.only_asks(words) => false,
                        Match::No => false,
                        _ if rule.exception => {
                            words.refused_flags.is_empty() || refused().is_some()
                        }
                        found => found == Match::Yes,
                    };
                    if !applies {
                        continue;
                    }
                    refused()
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

    /// `cargo install x --version 1` is no question, and `ruby -v x.rb` goes on to run the file.
    fn only_asks(&self, question: &Words) -> bool {
        match self.call.arguments.get(question.words.len() - 1..) {
            Some([flag, rest @ ..]) => {
                self.call.starts_with(question) && (rest.is_empty() || flag.text.starts_with("--"))
            }
            _ => false,
        }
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
        let wanted = self.fence.expand_home(Path::new(wanted));
        let wanted = self.fence.workspace().join(wanted);
        let name = |path: &Path| plain_name(&path.to_string_lossy(), System::HOST);
        let folder = |path: &Path| Some(resolve(path.parent()?, true, None).ok()?.path);
        let is_same =
            |file: PathBuf| folder(&file).is_some_and(|real| Some(real) == folder(&wanted));
        is_word(&name(&wanted), &self.program.name)
            && self.program.file(self.fence).is_some_and(is_same)
    }
}

fn is_question(pattern: &Words) -> bool {
    let last = pattern.words.last();
    last.is_some_and(|flags| flags.starts_with("--version|") || flags.starts_with("--help|"))
}
