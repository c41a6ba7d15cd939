//! Shows the text that is most like a search that matched nothing.
//!
//! A window as long as the search slides over the file and counts the three-byte sequences that
//! the two share, whitespace aside. That takes linear time, unlike an edit distance.

use std::ops::Range;

use crate::squeeze::{self, squeeze};
use crate::{Edit, lines};

const BUCKETS: usize = 1 << 16;
const SHOWN_LINES: usize = 30;
/// How much of a long line is shown, and how much of that precedes the place of interest.
const SHOWN_CHARACTERS: usize = 240;
const LEAD_CHARACTERS: usize = 120;

/// What to tell the author of `edit`, whose search text is not in `text`.
pub(crate) fn advice(text: &str, edit: &Edit) -> String {
    let (squeezed, search) = (squeeze(text), squeeze(&edit.search));
    let unescaped = squeeze(&unescape(&edit.search));
    let (search, hint) = if unescaped != search && squeezed.contains(&unescaped) {
        (
            unescaped,
            "Text is taken literally: write <, > and & as they are, not as entities.",
        )
    } else {
        (search, "Copy the search text from the file as it is now.")
    };
    // A short search with one wrong letter may share only shorter sequences.
    let window = [3, 2]
        .into_iter()
        .find_map(|gram| best_window(squeezed.as_bytes(), search.as_bytes(), gram));
    let Some(nearest) = squeeze::restore(text, window.into_iter()).pop() else {
        return "Nothing in the file is like it: check the path, and read the file again.".into();
    };
    format!(
        "The nearest text is at line {}:\n{}{hint}",
        lines::number_at(text, nearest.start),
        excerpt(text, nearest)
    )
}

fn best_window(text: &[u8], search: &[u8], gram: usize) -> Option<Range<usize>> {
    let gram = gram.min(search.len());
    if gram == 0 {
        return None;
    }
    let bucket_at = |at: usize| bucket(&text[at..at + gram]);
    let mut wanted = vec![0_isize; BUCKETS];
    for piece in search.windows(gram) {
        wanted[bucket(piece)] += 1;
    }
    let span = search.len() - gram + 1;
    let mut lacking = wanted.clone();
    let (mut shared, mut most, mut best_last) = (0, 0, None);
    for at in 0..(text.len() + 1).saturating_sub(gram) {
        if let Some(leaving) = at.checked_sub(span).map(bucket_at) {
            lacking[leaving] += 1;
            shared -= usize::from(lacking[leaving] > 0);
        }
        shared += usize::from(lacking[bucket_at(at)] > 0);
        lacking[bucket_at(at)] -= 1;
        if shared > most {
            (most, best_last) = (shared, Some(at));
        }
    }
    let last = best_last?;
    let first = ((last + 1).saturating_sub(span)..=last).find(|at| wanted[bucket_at(*at)] > 0)?;
    Some(first..last + gram)
}

fn bucket(gram: &[u8]) -> usize {
    let packed = (gram.iter()).fold(0_u32, |packed, byte| packed << 8 | u32::from(*byte));
    (packed.wrapping_mul(0x9E37_79B1) >> 16) as usize
}

/// The numbered lines of `range`, with one more on each side.
fn excerpt(text: &str, range: Range<usize>) -> String {
    let first = lines::number_at(text, range.start);
    let last = first + text[range.clone()].matches('\n').count();
    let line_start = text[..range.start].rfind('\n').map_or(0, |feed| feed + 1);
    let column = text[line_start..range.start].chars().count();
    (1..)
        .zip(text.lines())
        .take(last + 1)
        .skip(first.saturating_sub(2))
        .take(SHOWN_LINES)
        .map(|(number, line)| {
            let skipped = if number == first {
                column.saturating_sub(LEAD_CHARACTERS)
            } else {
                0
            };
            format!("{number:>5} | {}\n", clip(line, skipped))
        })
        .collect()
}

fn clip(line: &str, skipped: usize) -> String {
    let mut characters = line.chars().skip(skipped);
    let mut shown = String::from(if skipped > 0 { "…" } else { "" });
    for c in characters.by_ref().take(SHOWN_CHARACTERS) {
        if c.is_control() && c != '\t' {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    if characters.next().is_some() {
        shown.push('…');
    }
    shown
}

fn unescape(text: &str) -> String {
    [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&amp;", "&"),
    ]
    .iter()
    .fold(text.to_owned(), |text, (entity, plain)| {
        text.replace(entity, plain)
    })
}
