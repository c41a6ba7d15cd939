//! A text in small pieces, so that a change costs its own length and not the text's.

use std::ops::Range;

use crate::lines::feeds_in;

pub(crate) struct Pieces {
    pieces: Vec<String>,
    /// A Fenwick tree of each piece's line feeds.
    feeds: Vec<usize>,
}

impl Pieces {
    pub(crate) fn new(text: &str, piece_bytes: usize) -> Self {
        let count = text.len() / piece_bytes + 1;
        let mut pieces = Self {
            pieces: vec![String::new(); count],
            feeds: vec![0; count],
        };
        pieces.spread(0..count, text);
        pieces
    }

    pub(crate) fn all(&self) -> &[String] {
        &self.pieces
    }

    /// Makes `text` the content of the pieces in `range`, and gives those that changed. Every piece
    /// keeps its number.
    pub(crate) fn replace(&mut self, mut range: Range<usize>, mut text: &str) -> Range<usize> {
        while range.len() > 1
            && let Some(rest) = text.strip_prefix(&self.pieces[range.start])
        {
            (text, range.start) = (rest, range.start + 1);
        }
        while range.len() > 1
            && let Some(rest) = text.strip_suffix(&self.pieces[range.end - 1])
        {
            (text, range.end) = (rest, range.end - 1);
        }
        self.spread(range.clone(), text);
        range
    }

    fn spread(&mut self, range: Range<usize>, mut text: &str) {
        for number in range.clone() {
            let share = text.len() / (range.end - number);
            let cut = (share..).find(|at| text.is_char_boundary(*at));
            let (piece, rest) = text.split_at(cut.unwrap_or(text.len()));
            self.set(number, piece);
            text = rest;
        }
    }

    fn set(&mut self, number: usize, text: &str) {
        let (old, new) = (feeds_in(&self.pieces[number]), feeds_in(text));
        text.clone_into(&mut self.pieces[number]);
        let mut node = number;
        while let Some(sum) = self.feeds.get_mut(node) {
            *sum = *sum + new - old;
            node |= node + 1;
        }
    }

    pub(crate) fn feeds_before(&self, mut number: usize) -> usize {
        let mut sum = 0;
        while number > 0 {
            sum += self.feeds[number - 1];
            number &= number - 1;
        }
        sum
    }

    /// `range`, widened on each side by `margin`.
    pub(crate) fn widen(&self, range: Range<usize>, margin: Margin) -> Range<usize> {
        let before = margin.pieces_of(self.pieces[..range.start].iter().rev());
        range.start - before..range.end + margin.pieces_of(self.pieces[range.end..].iter())
    }

    /// `range`, with as many later pieces as hold `visible` bytes.
    pub(crate) fn extend(&self, range: Range<usize>, visible: usize) -> Range<usize> {
        let margin = Margin { lines: 0, visible };
        range.start..range.end + margin.pieces_of(self.pieces[range.end..].iter())
    }
}

/// So many line feeds, and beyond those so many bytes that are not whitespace.
#[derive(Clone, Copy)]
pub(crate) struct Margin {
    pub lines: usize,
    pub visible: usize,
}

impl Margin {
    fn pieces_of<'a>(mut self, pieces: impl Iterator<Item = &'a String>) -> usize {
        let is_needed = |piece: &&String| {
            let was_lacking = self.lines > 0 || self.visible > 0;
            if self.lines > 0 {
                self.lines = self.lines.saturating_sub(feeds_in(piece));
            } else if self.visible > 0 {
                let bytes = piece.split_whitespace().map(str::len).sum();
                self.visible = self.visible.saturating_sub(bytes);
            }
            was_lacking
        };
        pieces.take_while(is_needed).count()
    }
}
