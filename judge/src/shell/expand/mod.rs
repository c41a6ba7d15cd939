//! Expands words as bash would: braces, `~`, variables, substitutions, splitting and globs.
//! What only running the script would tell becomes [`UNKNOWN`].

mod braces;
mod glob;
mod parameter;

use std::rc::Rc;

pub(super) use braces::LONGEST_SEQUENCE;
use braces::Piece;

use super::judge::Judge;
use super::state::State;
use super::syntax::{Part, Word, name_length};
use crate::command::{Argument, SOME_NAME, UNKNOWN};
use crate::unknown::made_from;

/// What a process substitution expands to.
const PIPE: &str = "/dev/fd/63";

/// A stretch of an expanded word.
pub(super) enum Chunk {
    Quoted(String),
    /// May hold globs.
    Bare(String),
    /// Is split at `IFS`, and may hold globs.
    Expanded(String),
    /// Between the elements of `"$@"`.
    Break,
}

/// One word after splitting.
#[derive(Default)]
struct Field {
    text: String,
    /// The same with the quoted characters escaped.
    glob: String,
    has_wildcard: bool,
}

impl Field {
    fn push_str(&mut self, text: &str, quoted: bool) {
        text.chars().for_each(|c| self.push(c, quoted));
    }

    fn push(&mut self, c: char, quoted: bool) {
        self.text.push(c);
        if quoted && matches!(c, '*' | '?' | '[' | ']' | '\\') {
            self.glob.push('\\');
        }
        self.glob.push(c);
        self.has_wildcard |= !quoted && matches!(c, '*' | '?' | '[');
    }
}

impl Judge<'_> {
    pub(super) fn words(&mut self, words: &[Word], state: &mut State) -> Vec<Argument> {
        words.iter().flat_map(|it| self.word(it, state)).collect()
    }

    pub(super) fn word_texts(&mut self, words: &[Word], state: &mut State) -> Vec<String> {
        let words = self.words(words, state);
        words.into_iter().map(|word| word.text).collect()
    }

    pub(super) fn word(&mut self, word: &Word, state: &mut State) -> Vec<Argument> {
        let mut arguments = Vec::new();
        for pieces in self.braces(word) {
            let chunks = self.pieces(&pieces, false, state);
            for field in fields(chunks, &self.separators(state)) {
                let found = if field.has_wildcard {
                    self.glob(&field.glob, state)
                } else {
                    Vec::new()
                };
                let argument = |text, found| Argument {
                    text,
                    source: Rc::clone(&word.source),
                    found,
                };
                if !self.spend(10 * (1 + found.len())) {
                    return arguments;
                }
                if found.is_empty() {
                    arguments.push(argument(field.text, false));
                }
                arguments.extend(found.into_iter().map(|path| argument(path, true)));
            }
        }
        arguments
    }

    /// As one string, the way an assignment's value is expanded.
    pub(super) fn text(&mut self, parts: &[Part], state: &mut State) -> String {
        joined(self.chunks(parts, state)).text
    }

    fn chunks(&mut self, parts: &[Part], state: &mut State) -> Vec<Chunk> {
        let pieces: Vec<_> = parts.iter().map(Piece::of).collect();
        self.pieces(&pieces, true, state)
    }

    fn pieces(&mut self, pieces: &[Piece], is_value: bool, state: &mut State) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        for (at, piece) in pieces.iter().enumerate() {
            let done = chunks.len();
            match piece {
                Piece::Text(text) if text.contains('~') => {
                    let ends = (at == 0, at + 1 == pieces.len());
                    self.tildes(text, ends, is_value, state, &mut chunks);
                }
                Piece::Text(text) => chunks.push(Chunk::Bare(text.to_string())),
                Piece::Part(part) => self.part(part, state, &mut chunks),
            }
            let sizes = chunks[done..].iter().map(|chunk| 1 + chunk.text().len());
            if !self.spend(sizes.sum()) {
                return Vec::new();
            }
        }
        chunks
    }

    fn part(&mut self, part: &Part, state: &mut State, chunks: &mut Vec<Chunk>) {
        match part {
            Part::Bare(text) => chunks.push(Chunk::Bare(text.clone())),
            Part::Quoted(text) => chunks.push(Chunk::Quoted(text.clone())),
            Part::Parameter { parameter, quoted } => {
                chunks.extend(self.parameter(parameter, *quoted, state))
            }
            Part::Substitution { list, quoted } => {
                chunks.push(Chunk::value(self.substituted(list, state), *quoted));
            }
            Part::Process(list) => {
                self.substitution(list, state);
                chunks.push(Chunk::Quoted(PIPE.into()));
            }
            Part::Arithmetic(parts) => {
                self.nested(|judge| judge.arithmetic(parts, state));
                chunks.push(Chunk::Quoted(SOME_NAME.into()));
            }
            // The builtin that takes it makes the assignment.
            Part::Assignment(assignment) => chunks.push(Chunk::Quoted(assignment.name.clone())),
        }
    }

    /// `~` counts at the start of a word, and in an assignment also after `=` and `:`.
    fn tildes(
        &self,
        text: &str,
        (first, last): (bool, bool),
        is_value: bool,
        state: &State,
        chunks: &mut Vec<Chunk>,
    ) {
        let name = name_length(text);
        let assigns = first && !is_value && name > 0 && text[name..].starts_with('=');
        let (name, value) = text.split_at(if assigns { name + 1 } else { 0 });
        chunks.push(Chunk::Bare(name.to_owned()));
        let entries = value.split_inclusive(|c| c == ':' && (is_value || assigns));
        for (at, entry) in entries.enumerate() {
            let end = entry.find(['/', ':']).or(last.then_some(entry.len()));
            match end.filter(|_| (first || at > 0) && entry.starts_with('~')) {
                Some(end) => {
                    chunks.push(Chunk::Quoted(self.home(&entry[1..end], state)));
                    chunks.push(Chunk::Bare(entry[end..].into()));
                }
                None => chunks.push(Chunk::Bare(entry.to_owned())),
            }
        }
    }

    /// What `~user` means.
    pub(super) fn home(&self, user: &str, state: &State) -> String {
        let started = self.fence.start().home.as_deref();
        let started = started.filter(|home| user.is_empty() || home.ends_with(user));
        let started = || started.map(|home| home.to_string_lossy().into_owned());
        let folder = match user {
            "" => self.scalar("HOME", state).or_else(started),
            "+" => self.scalar("PWD", state),
            "-" => self.scalar("OLDPWD", state),
            _ => started(),
        };
        folder.unwrap_or_else(|| UNKNOWN.into())
    }

    fn separators(&self, state: &State) -> String {
        self.scalar("IFS", state).unwrap_or_else(|| " \t\n".into())
    }

    /// The judge does not calculate: whatever an expression assigns becomes some number.
    pub(super) fn arithmetic(&mut self, parts: &[Part], state: &mut State) {
        let expression = self.text(parts, state);
        self.calculate(&expression, state);
    }

    pub(super) fn calculate(&mut self, mut rest: &str, state: &mut State) {
        while let Some(start) = rest.find(|c: char| c.is_ascii_alphabetic() || c == '_') {
            let (name, after) = rest[start..].split_at(name_length(&rest[start..]));
            let sign = after.trim_start();
            let after_shift = sign.strip_prefix("<<").or(sign.strip_prefix(">>"));
            let sign = after_shift.unwrap_or(sign);
            let assigns = sign
                .trim_start_matches(['+', '-', '*', '/', '%', '&', '|', '^'])
                .starts_with('=');
            let touches = |step| sign.starts_with(step) || rest[..start].ends_with(step);
            let steps = touches("++") || touches("--");
            if steps || assigns && !sign.starts_with("==") {
                self.set(name, vec![SOME_NAME.into()], state);
            }
            rest = after;
        }
    }
}

impl Chunk {
    fn value(text: String, quoted: bool) -> Self {
        if quoted {
            Self::Quoted(text)
        } else {
            Self::Expanded(text)
        }
    }

    fn text(&self) -> &str {
        match self {
            Self::Quoted(text) | Self::Bare(text) | Self::Expanded(text) => text,
            Self::Break => " ",
        }
    }
}

fn joined(chunks: Vec<Chunk>) -> Field {
    let mut field = Field::default();
    for chunk in chunks {
        field.push_str(chunk.text(), matches!(chunk, Chunk::Quoted(_)));
    }
    field
}

fn fields(chunks: Vec<Chunk>, separators: &str) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut current: Option<Field> = None;
    for chunk in chunks {
        match chunk {
            Chunk::Break => fields.extend(current.take()),
            Chunk::Quoted(text) => current.get_or_insert_default().push_str(&text, true),
            Chunk::Bare(text) if text.is_empty() => {}
            Chunk::Bare(text) => current.get_or_insert_default().push_str(&text, false),
            Chunk::Expanded(text) if separators.contains(UNKNOWN) || separators.len() > 64 => {
                current
                    .get_or_insert_default()
                    .push_str(&made_from([text]), true);
            }
            Chunk::Expanded(text) => {
                for c in text.chars() {
                    if separators.contains(c) {
                        fields.extend(current.take());
                    } else {
                        current.get_or_insert_default().push(c, false);
                    }
                }
            }
        }
    }
    fields.extend(current);
    fields
}
