//! A text without its whitespace, for comparing texts that differ only in that.
//!
//! One space stays between two words, so `a+b` equals `a + b`, but `go to` is not `goto`.

use std::ops::Range;

pub(crate) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The characters that remain, each with its offset in `text`.
pub(crate) fn characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut word_end = None;
    text.char_indices()
        .filter(|(_, c)| !c.is_whitespace())
        .flat_map(move |(at, c)| {
            let gap = word_end.filter(|end| *end < at && is_word(c));
            word_end = is_word(c).then_some(at + c.len_utf8());
            gap.map(|end| (end, ' ')).into_iter().chain([(at, c)])
        })
}

pub(crate) fn squeeze(text: &str) -> String {
    characters(text).map(|(_, c)| c).collect()
}

/// Maps ascending, disjoint, non-empty ranges of `squeeze(text)` to ranges of `text`. Walking the
/// text again saves a table of offsets several times its size.
pub(crate) fn restore(text: &str, ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut characters = characters(text);
    let mut position = 0;
    let mut restore_one = |range: Range<usize>| {
        let mut start = None;
        for (at, c) in characters.by_ref() {
            position += c.len_utf8();
            if position > range.start {
                let start = *start.get_or_insert(at);
                if position >= range.end {
                    return Some(start..if c == ' ' { at } else { at + c.len_utf8() });
                }
            }
        }
        None
    };
    ranges.map_while(&mut restore_one).collect()
}
