//! `{a,b}` and `{1..9}`.

use std::borrow::Cow;

use crate::command::SOME_NAME;
use crate::shell::judge::Judge;
use crate::shell::syntax::{Part, Word};

/// A longer sequence of numbers is judged as one unknown number.
pub(in crate::shell) const LONGEST_SEQUENCE: u64 = 200;

#[derive(Clone)]
pub(super) enum Piece<'w> {
    /// Unquoted.
    Text(Cow<'w, str>),
    Part(&'w Part),
}

impl<'w> Piece<'w> {
    pub fn of(part: &'w Part) -> Self {
        match part {
            Part::Bare(text) => Self::Text(text.into()),
            other => Self::Part(other),
        }
    }

    /// Empty unless it is unquoted text.
    fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Part(_) => "",
        }
    }
}

type Words<'w> = Vec<Vec<Piece<'w>>>;

/// An open brace: the words before it, and the alternatives that a comma has ended.
struct Group<'w> {
    before: Words<'w>,
    alternatives: Vec<Words<'w>>,
}

impl Judge<'_> {
    pub(super) fn braces<'w>(&mut self, word: &'w Word) -> Words<'w> {
        let has = |sign| {
            word.parts
                .iter()
                .any(|it| Piece::of(it).text().contains(sign))
        };
        if !has('{') || !has('}') {
            return vec![word.parts.iter().map(Piece::of).collect()];
        }
        let (mut words, mut open) = (vec![Vec::new()], Vec::<Group>::new());
        for piece in word.parts.iter().flat_map(at_signs) {
            words = match (piece.text(), open.last_mut()) {
                ("{", _) => {
                    open.push(Group {
                        before: words,
                        alternatives: Vec::new(),
                    });
                    vec![Vec::new()]
                }
                (",", Some(group)) => {
                    group.alternatives.push(words);
                    vec![Vec::new()]
                }
                ("}", Some(_)) => open
                    .pop()
                    .map(|group| self.close(group, words, word))
                    .unwrap_or_default(),
                _ => self.product(words, &[vec![piece]]),
            };
        }
        while let Some(group) = open.pop() {
            words = self.as_text(group, words);
        }
        words
    }

    fn close<'w>(&mut self, group: Group<'w>, last: Words<'w>, word: &Word) -> Words<'w> {
        let sequence = match last.as_slice() {
            [only] if group.alternatives.is_empty() && only.len() == 1 => sequence(only[0].text()),
            _ => None,
        };
        let alternatives: Words = match sequence {
            Some(items) => items
                .into_iter()
                .map(|item| vec![Piece::Text(item.into())])
                .collect(),
            None if group.alternatives.is_empty() => {
                let words = self.as_text(group, last);
                return self.product(words, &text("}"));
            }
            None => group
                .alternatives
                .into_iter()
                .flatten()
                .chain(last)
                .collect(),
        };
        self.needs_bash("braces", &word.source);
        self.product(group.before, &alternatives)
    }

    /// For a brace that turns out to be an ordinary character.
    fn as_text<'w>(&mut self, group: Group<'w>, last: Words<'w>) -> Words<'w> {
        let mut words = self.product(group.before, &text("{"));
        for alternative in group.alternatives {
            words = self.product(words, &alternative);
            words = self.product(words, &text(","));
        }
        self.product(words, &last)
    }

    fn product<'w>(&mut self, mut starts: Words<'w>, ends: &[Vec<Piece<'w>>]) -> Words<'w> {
        let copied = if ends.len() == 1 {
            0
        } else {
            size(&starts).saturating_mul(ends.len())
        };
        if !self.spend(copied.saturating_add(size(ends).saturating_mul(starts.len()))) {
            return Vec::new();
        }
        if let [end] = ends {
            starts.iter_mut().for_each(|start| append(start, end));
            return starts;
        }
        let join = |start: &Vec<Piece<'w>>, end: &Vec<Piece<'w>>| {
            let mut word = start.clone();
            append(&mut word, end);
            word
        };
        starts
            .iter()
            .flat_map(|start| ends.iter().map(|end| join(start, end)))
            .collect()
    }
}

fn size(words: &[Vec<Piece>]) -> usize {
    let size = |word: &Vec<Piece>| word.iter().map(|it| 4 + it.text().len()).sum::<usize>();
    words.iter().map(|word| 10 + size(word)).sum()
}

fn text(text: &str) -> [Vec<Piece<'_>>; 1] {
    [vec![Piece::Text(text.into())]]
}

fn append<'w>(word: &mut Vec<Piece<'w>>, pieces: &[Piece<'w>]) {
    for piece in pieces {
        match (word.last_mut(), piece) {
            (Some(Piece::Text(text)), Piece::Text(more)) => text.to_mut().push_str(more),
            _ => word.push(piece.clone()),
        }
    }
}

/// Cuts unquoted text so that each brace and comma is a piece.
fn at_signs(part: &Part) -> Vec<Piece<'_>> {
    let Part::Bare(text) = part else {
        return vec![Piece::Part(part)];
    };
    let signs = ['{', ',', '}'];
    let halves = text
        .split_inclusive(signs)
        .map(|run| run.split_at(run.len() - usize::from(run.ends_with(signs))));
    halves
        .flat_map(<[&str; 2]>::from)
        .filter(|half| !half.is_empty())
        .map(|half| Piece::Text(half.into()))
        .collect()
}

fn sequence(text: &str) -> Option<Vec<String>> {
    let mut bounds = text.splitn(3, "..");
    let (first, last) = (bounds.next()?, bounds.next()?);
    let step: i64 = bounds.next().unwrap_or("1").parse().ok()?;
    let step = step.unsigned_abs().max(1);
    let letter = |text: &str| match text.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => Some(i64::from(*letter)),
        _ => None,
    };
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or(first.parse().ok().zip(last.parse().ok()))?;
    let steps = from.abs_diff(to) / step;
    if steps > LONGEST_SEQUENCE {
        return Some(vec![SOME_NAME.into()]);
    }
    let is_padded = |bound: &str| bound.len() > 1 && bound.starts_with('0');
    let width = if is_padded(first) || is_padded(last) {
        first.len().max(last.len()).min(255)
    } else {
        0
    };
    let item = |count: u64| {
        let number = i128::from(from) + i128::from(count * step) * if from <= to { 1 } else { -1 };
        if letters.is_some() {
            char::from(number as u8).to_string()
        } else {
            format!("{number:0width$}")
        }
    };
    Some((0..=steps).map(item).collect())
}
