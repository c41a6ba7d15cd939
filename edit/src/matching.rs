//! Finds an edit's search text and replaces it.
//!
//! The strictest kind of match that finds anything decides: exact, then but for line ends, then
//! but for whitespace.

use std::ops::Range;

use crate::error::Cause;
use crate::indent::{Reindenter, SAMPLE_LINES};
use crate::lines::{self, LineEnds};
use crate::squeeze::{self, is_word, squeeze};
use crate::{Edit, nearest};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Exact,
    ButForLineEnds,
    ButForWhitespace,
}

impl Likeness {
    fn manner(self) -> &'static str {
        match self {
            Likeness::Exact => "",
            Likeness::ButForLineEnds => " ignoring line ends",
            Likeness::ButForWhitespace => " ignoring whitespace and indentation",
        }
    }
}

/// The new text, and a note on how and where it matched, if not exactly. `line_at` numbers the
/// lines, since `text` may be an extract.
pub(crate) fn apply(
    text: &str,
    edit: &Edit,
    line_at: &dyn Fn(usize) -> usize,
) -> Result<(String, Option<String>), Cause> {
    let (likeness, matches) =
        find(text, &edit.search).ok_or_else(|| Cause::NotFound(nearest::advice(text, edit)))?;
    let line_of = |found| line_at(visible_start(text, found));
    let places = || lines::list(matches.iter().map(line_of));
    if matches.len() != edit.count {
        return Err(wrong_count(edit.count, matches.len(), likeness, places()));
    }
    if let [only] = &matches[..]
        && overlaps_another(text, only)
    {
        return Err(Cause::Overlap(line_of(only)));
    }
    let manner = likeness.manner();
    let note = (likeness != Likeness::Exact)
        .then(|| format!("no exact match; matched at {}{manner}", places()));
    let replacements = matches.iter().map(|found| match likeness {
        Likeness::ButForWhitespace => fit(text, found.clone(), edit),
        _ => (with_whole_line_end(text, found), edit.replace.clone()),
    });
    Ok((splice(text, replacements), note))
}

/// How many line ends on each side of a match [`apply`] may look at, beyond the next visible character.
pub(crate) fn least_context(edit: &Edit) -> usize {
    usize::from(edit.replace.contains('\n'))
}

/// The larger number that holds if the match in `text` is a loose one.
pub(crate) fn further_context(text: &str, edit: &Edit) -> Option<usize> {
    let is_loose = find_strictly(text, &edit.search).is_none();
    is_loose.then_some(SAMPLE_LINES + 1)
}

type Found = Option<(Likeness, Vec<Range<usize>>)>;

fn find(text: &str, search: &str) -> Found {
    find_strictly(text, search)
        .or_else(|| found(Likeness::ButForWhitespace, loose_matches(text, search)))
}

fn find_strictly(text: &str, search: &str) -> Found {
    let with_crlf = || occurrences(text, &search.replace('\n', "\r\n")).collect();
    found(Likeness::Exact, occurrences(text, search).collect())
        .or_else(|| found(Likeness::ButForLineEnds, with_crlf()))
}

fn found(likeness: Likeness, matches: Vec<Range<usize>>) -> Found {
    (!matches.is_empty()).then_some((likeness, matches))
}

fn occurrences(text: &str, search: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(search)
        .map(|(at, found)| at..at + found.len())
}

fn loose_matches(text: &str, search: &str) -> Vec<Range<usize>> {
    let wanted = squeeze(search);
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut matches = squeeze::restore(text, occurrences(&squeeze(text), &wanted));
    matches.retain(|found| !splits_word(text, found.start) && !splits_word(text, found.end));

    // A line break at an edge of the search pins that edge to the edge of a line. Breaks at both
    // edges may be mere layout around a piece of a line.
    let (before, after) = breaks_around(search);
    let is_pinned = |found: &Range<usize>| {
        (before == 0 || lines::indent_before(text, found.start).is_some())
            && (after == 0 || lines::next_line_after(text, found.end).is_some())
    };
    if before == 0 || after == 0 || matches.iter().any(is_pinned) {
        matches.retain(is_pinned);
    }
    matches
}

fn splits_word(text: &str, at: usize) -> bool {
    text[..at].ends_with(is_word) && text[at..].starts_with(is_word)
}

/// How many line breaks precede and follow the visible part of `text`.
fn breaks_around(text: &str) -> (usize, usize) {
    let breaks = |part: &str| part.matches('\n').count();
    let rest = text.trim_start();
    (
        breaks(&text[..text.len() - rest.len()]),
        breaks(&rest[rest.trim_end().len()..]),
    )
}

fn visible_start(text: &str, found: &Range<usize>) -> usize {
    match text[found.clone()].trim_start().len() {
        0 => found.start,
        visible => found.end - visible,
    }
}

/// Whether the matched text occurs again starting inside itself, like two of three equal lines.
fn overlaps_another(text: &str, found: &Range<usize>) -> bool {
    let matched = &text[found.clone()];
    let second = found.start + matched.chars().next().map_or(0, char::len_utf8);
    (text[second..].find(matched)).is_some_and(|offset| second + offset < found.end)
}

/// A match that starts at the LF of a CRLF takes the CR too.
fn with_whole_line_end(text: &str, found: &Range<usize>) -> Range<usize> {
    let splits = text[..found.start].ends_with('\r') && text[found.start..].starts_with('\n');
    found.start - usize::from(splits)..found.end
}

/// Adapts the replacement to a loose match, which spans visible characters only: the file keeps
/// the whitespace around it, and the replacement takes on the file's indentation.
fn fit(text: &str, found: Range<usize>, edit: &Edit) -> (Range<usize>, String) {
    let (search_before, search_after) = breaks_around(&edit.search);
    let (before, after) = breaks_around(&edit.replace);
    let indent = lines::indent_before(text, found.start);
    let line_start = found.start - indent.map_or(0, str::len);
    if edit.replace.trim().is_empty() {
        let removes_lines = indent.is_some() && search_before + search_after > before;
        let next_line = lines::next_line_after(text, found.end).filter(|_| removes_lines);
        return (
            next_line.map_or(found, |end| line_start..end),
            String::new(),
        );
    }
    let mut replacement = "\n".repeat(before.saturating_sub(search_before));
    replacement += &Reindenter::new(text, found.clone(), edit).apply(indent);
    replacement += &"\n".repeat(after.saturating_sub(search_after));
    (line_start..found.end, replacement)
}

fn splice(text: &str, replacements: impl Iterator<Item = (Range<usize>, String)>) -> String {
    let mut result = String::with_capacity(text.len());
    let mut line_ends = LineEnds::new(text);
    let mut copied = 0;
    for (range, replacement) in replacements {
        result += &text[copied..range.start.max(copied)];
        if line_ends.is_crlf_at(range.start) {
            result += &replacement.replace('\n', "\r\n");
        } else {
            result += &replacement;
        }
        copied = range.end;
    }
    result + &text[copied..]
}

fn wrong_count(expected: usize, found: usize, likeness: Likeness, lines: String) -> Cause {
    let otherwise = if found > expected {
        "Add surrounding text to single out what you mean"
    } else {
        "Check the other places"
    };
    let (plural, manner) = (if expected == 1 { "" } else { "es" }, likeness.manner());
    Cause::WrongCount(format!(
        "expected {expected} match{plural} but found {found}{manner}, at {lines}. \
         {otherwise}, or set <count>{found}</count>."
    ))
}
