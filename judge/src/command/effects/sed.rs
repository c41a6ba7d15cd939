//! The commands of a sed script that read, write or run something.

use super::{Effect, Effects, Use, after_main, main_words};
use crate::command::{Argument, Call, Check, SOME_NAME};
use crate::unknown::is_unknown;

pub(super) fn effects(call: &Call, effects: &mut Effects) {
    // BSD sed takes the backup suffix as a word of its own, which is usually empty.
    let in_place = call.has("--in-place");
    let mut scripts: Vec<&Argument> = main_words(call).collect();
    let mut files = after_main(call);
    if in_place && scripts.first().is_some_and(|script| script.text.is_empty()) {
        scripts.extend(files.split_off_first());
    }
    effects.files(if in_place { Use::Write } else { Use::Read }, files);
    let Some(word) = scripts.first() else { return };
    let lines: Vec<_> = scripts.iter().map(|it| it.text.as_str()).collect();
    let mut script = Script {
        rest: &lines.join("\n"),
        word,
        effects,
    };
    while !script.rest.is_empty() {
        if script.command().is_none() {
            return effects.push(Effect::Opaque("its sed script is unknown or not valid"));
        }
    }
}

struct Script<'a> {
    rest: &'a str,
    word: &'a Argument,
    effects: &'a mut Effects,
}

impl<'a> Script<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next();
        next.inspect(|c| self.rest = &self.rest[c.len_utf8()..])
    }

    fn until(&mut self, ends: &[char]) -> &'a str {
        let end = self.rest.find(ends).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    fn command(&mut self) -> Option<()> {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\n', ';']);
        if self.rest.is_empty() {
            return Some(());
        }
        match self.after_address()? {
            '#' => _ = self.until(&['\n']),
            ':' | 'b' | 't' | 'T' | 'q' | 'Q' | 'l' | 'v' => _ = self.until(&['\n', ';', '}']),
            'a' | 'i' | 'c' => {
                while self.until(&['\n']).ends_with('\\') && self.next().is_some() {}
            }
            'r' | 'R' => self.file(Use::Read),
            'w' | 'W' => self.file(Use::Write),
            'e' => self.runs(),
            's' => self.substitution()?,
            'y' => {
                let delimiter = self.next()?;
                self.delimited(delimiter, false)?;
                self.delimited(delimiter, false)?;
            }
            other => "{}=dDgGhHnNpPxzF".contains(other).then_some(())?,
        }
        Some(())
    }

    /// The command's letter.
    fn after_address(&mut self) -> Option<char> {
        loop {
            match self.next()? {
                '/' => self.delimited('/', true)?,
                '\\' => self.next().and_then(|end| self.delimited(end, true))?,
                '0'..='9' | SOME_NAME => {}
                c if is_unknown(c) => {}
                sign if "$,~+!IM \t".contains(sign) => {}
                letter => return Some(letter),
            }
        }
    }

    fn delimited(&mut self, delimiter: char, is_regex: bool) -> Option<()> {
        loop {
            match self.next()? {
                c if c == delimiter => return Some(()),
                '\\' => _ = self.next()?,
                '[' if is_regex => self.bracket()?,
                _ => {}
            }
        }
    }

    fn bracket(&mut self) -> Option<()> {
        self.rest = self.rest.strip_prefix('^').unwrap_or(self.rest);
        self.rest = self.rest.strip_prefix(']').unwrap_or(self.rest);
        loop {
            match self.next()? {
                ']' => return Some(()),
                '[' if self.rest.starts_with(':') => self.rest = self.rest.split_once(":]")?.1,
                _ => {}
            }
        }
    }

    fn substitution(&mut self) -> Option<()> {
        let delimiter = self.next()?;
        self.delimited(delimiter, true)?;
        self.delimited(delimiter, false)?;
        if self.until(&['w', ';', '\n', '}', '#']).contains('e') {
            self.effects.check(Check::HiddenCommand, "s///e");
        }
        Some(())
    }

    fn file(&mut self, used: Use) {
        let name = self.until(&['\n']).trim_start();
        self.effects.push(Effect::Path(used, self.word.with(name)));
    }

    fn runs(&mut self) {
        let command = format!("e {}", self.until(&['\n']).trim());
        self.effects.check(Check::HiddenCommand, command.trim_end());
    }
}
