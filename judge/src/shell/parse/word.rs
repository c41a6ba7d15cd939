//! Words and their quoting.

use super::{Parsed, Parser, ends_word};
use crate::command::SOME_NAME;
use crate::shell::syntax::{Part, Word};

const CLOSE_QUOTE: &str =
    "Close the quote; for an apostrophe, use double quotes around the text or a here-document";

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Parsed<Word> {
        let word = self.word_or_nothing()?;
        if word.parts.is_empty() {
            return self.unexpected("a word");
        }
        Ok(word)
    }

    pub(super) fn word_or_nothing(&mut self) -> Parsed<Word> {
        let start = self.at;
        let mut parts = Vec::new();
        while self.at_word() {
            self.unquoted(&mut parts)?;
        }
        let source = self.text[start..self.at].into();
        Ok(Word { parts, source })
    }

    /// The right side of a match in `[[ … ]]`, where brackets and `|` belong to the word.
    pub(super) fn pattern_word(&mut self) -> Parsed<Word> {
        let start = self.at;
        let mut parts = Vec::new();
        let mut open = 0_usize;
        while let Some(c) = self.peek() {
            match c {
                '(' => open += 1,
                ')' if open > 0 => open -= 1,
                '|' if !self.sees("||") => {}
                _ if open == 0 && ends_word(c) && !self.at_word() => break,
                _ => {}
            }
            self.unquoted(&mut parts)?;
        }
        if parts.is_empty() {
            return self.unexpected("a pattern");
        }
        let source = self.text[start..self.at].into();
        Ok(Word { parts, source })
    }

    /// One character, quoted string or expansion outside double quotes.
    pub(super) fn unquoted(&mut self, parts: &mut Vec<Part>) -> Parsed<()> {
        match self.next() {
            Some('\\') => match self.next() {
                Some('\n') => {}
                escaped => push_quoted(parts, escaped.unwrap_or('\\')),
            },
            Some('\'') => {
                let Some(length) = self.rest().find('\'') else {
                    return self.fail("a `'` is never closed", CLOSE_QUOTE);
                };
                parts.push(Part::Quoted(self.take(length).to_owned()));
                self.at += 1;
            }
            Some('"') => self.double_quoted(parts)?,
            Some('$') if self.eat("'") => parts.push(Part::Quoted(self.escaped_string()?)),
            Some('$') if self.eat("\"") => {
                self.needs_bash("`$\"…\"`");
                self.double_quoted(parts)?;
            }
            Some('$') => self.dollar(parts, false)?,
            Some('`') => parts.push(self.backquotes(false)?),
            Some('<' | '>') if self.eat("(") => parts.push(self.process_substitution()?),
            Some('?' | '*' | '+' | '@' | '!') if self.eat_extended_glob() => {
                push_quoted(parts, SOME_NAME)
            }
            Some(c) => push_bare(parts, c),
            None => return self.unexpected("a word"),
        }
        Ok(())
    }

    /// The brackets of an extended glob, if all in them is plain text that names no other folder.
    fn eat_extended_glob(&mut self) -> bool {
        let inner = self.rest().strip_prefix('(');
        let Some(inner) = inner.filter(|_| self.tolerance.extended_globs) else {
            return false;
        };
        let is_plain = |c: char| c.is_alphanumeric() || "|.,-_*?[]".contains(c);
        let length = inner.find(|c| !is_plain(c)).unwrap_or(inner.len());
        let is_glob = length > 0 && inner[length..].starts_with(')');
        if is_glob {
            self.at += length + 2;
        }
        is_glob
    }

    pub(super) fn double_quoted(&mut self, parts: &mut Vec<Part>) -> Parsed<()> {
        let start = self.at;
        if self.sees("\"") {
            parts.push(Part::Quoted(String::new()));
        }
        while !self.eat("\"") {
            if self.peek().is_none() {
                self.at = start;
                return self.fail("a `\"` is never closed", CLOSE_QUOTE);
            }
            self.quoted(parts, true)?;
        }
        Ok(())
    }

    pub(super) fn document_parts(&mut self) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        while self.peek().is_some() {
            self.quoted(&mut parts, false)?;
        }
        Ok(parts)
    }

    /// One character or expansion in double quotes, or else in a here-document.
    pub(super) fn quoted(&mut self, parts: &mut Vec<Part>, in_quotes: bool) -> Parsed<()> {
        match self.next() {
            Some('\\') if self.eat("\n") => {}
            Some('\\') => match self.peek() {
                Some(c) if matches!(c, '$' | '`' | '\\') || (in_quotes && c == '"') => {
                    self.at += 1;
                    push_quoted(parts, c);
                }
                _ => push_quoted(parts, '\\'),
            },
            Some('$') => self.dollar(parts, true)?,
            Some('`') => parts.push(self.backquotes(in_quotes)?),
            Some(c) => push_quoted(parts, c),
            None => return self.unexpected("a closing sign"),
        }
        Ok(())
    }

    /// The rest of `$'…'`.
    fn escaped_string(&mut self) -> Parsed<String> {
        self.needs_bash("`$'…'`");
        let mut bytes = Vec::new();
        loop {
            match self.next() {
                None => return self.fail("a `$'` is never closed", CLOSE_QUOTE),
                Some('\'') => break,
                Some('\\') => self.escape(&mut bytes)?,
                Some(c) => push_utf8(&mut bytes, c),
            }
        }
        let before_nul = bytes.split(|byte| *byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(before_nul).into_owned())
    }

    fn escape(&mut self, bytes: &mut Vec<u8>) -> Parsed<()> {
        if let Some(value) = self.digits(8, 3) {
            bytes.push(value as u8);
            return Ok(());
        }
        let letter = self.next().unwrap_or('\\');
        let (radix, most) = match letter {
            'x' => (16, 2),
            'u' => (16, 4),
            'U' => (16, 8),
            'c' => return self.fail("`\\c` in `$'…'` is not supported", "Write `\\xNN`"),
            _ => (16, 0),
        };
        let named = "abeEfnrtv\\'\"?".find(letter);
        match (self.digits(radix, most), named) {
            (Some(value), _) if letter == 'x' => bytes.push(value as u8),
            (Some(value), _) => push_utf8(bytes, char::from_u32(value).unwrap_or('?')),
            (None, Some(at)) => bytes.push(b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[at]),
            (None, None) => ['\\', letter].into_iter().for_each(|c| push_utf8(bytes, c)),
        }
        Ok(())
    }

    fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let digits = self.rest().chars().take(most);
        let length = digits.take_while(|c| c.is_digit(radix)).count();
        u32::from_str_radix(self.take(length), radix).ok()
    }
}

pub(super) fn push_bare(parts: &mut Vec<Part>, c: char) {
    match parts.last_mut() {
        Some(Part::Bare(text)) => text.push(c),
        _ => parts.push(Part::Bare(c.into())),
    }
}

pub(super) fn push_quoted(parts: &mut Vec<Part>, c: char) {
    match parts.last_mut() {
        Some(Part::Quoted(text)) => text.push(c),
        _ => parts.push(Part::Quoted(c.into())),
    }
}

fn push_utf8(bytes: &mut Vec<u8>, c: char) {
    bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
}
