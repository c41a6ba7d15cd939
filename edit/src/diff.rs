//! A change as a unified diff.
//!
//! Only the stretch between the first and the last difference goes to the differ, which needs
//! several times the size of its input in memory.

use std::ops::Range;
use std::path::Path;

use crate::changed_lines::changes;
use crate::lines;

const CONTEXT_LINES: usize = 3;

pub(crate) fn unified(path: &Path, old: &str, new: &str) -> String {
    let (head, tail) = shared_lines(old.as_bytes(), new.as_bytes());
    let skipped = lines::number_at(old, head) - 1;
    let [old, new] = [old, new].map(|text| {
        let differing = &text[head..text.len() - tail];
        Vec::from_iter(differing.split_inclusive('\n'))
    });
    let changes = changes(&old, &new);

    let (a, b) = if path.is_absolute() {
        ("", "")
    } else {
        ("a/", "b/")
    };
    let mut text = format!("--- {a}{0}\n+++ {b}{0}\n", path.display());
    for hunk in changes.chunk_by(|(a, _), (b, _)| b.start - a.end <= 2 * CONTEXT_LINES) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let lead = CONTEXT_LINES.min(first.0.start);
        let trail = CONTEXT_LINES.min(old.len() - last.0.end);
        let old_lines = span(first.0.start - lead..last.0.end + trail, skipped);
        let new_lines = span(first.1.start - lead..last.1.end + trail, skipped);
        text += &format!("@@ -{old_lines} +{new_lines} @@\n");
        let mut show = |sign, lines: &[&str]| {
            for &line in lines {
                text.extend([sign, line]);
                if !line.ends_with('\n') {
                    text += "\n\\ No newline at end of file\n";
                }
            }
        };
        let mut shown = first.0.start - lead;
        for (removed, added) in hunk {
            show(" ", &old[shown..removed.start]);
            show("-", &old[removed.clone()]);
            show("+", &new[added.clone()]);
            shown = removed.end;
        }
        show(" ", &old[shown..shown + trail]);
    }
    text
}

/// The bytes of whole lines, at the start and at the end, that are equal and not needed as context.
fn shared_lines(old: &[u8], new: &[u8]) -> (usize, usize) {
    let equal_head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let from_end = old[equal_head..]
        .iter()
        .rev()
        .zip(new[equal_head..].iter().rev());
    let equal_tail = from_end.take_while(|(a, b)| a == b).count();
    let is_feed = |at: &usize| old[*at] == b'\n';
    let head = (0..equal_head)
        .rev()
        .filter(is_feed)
        .nth(CONTEXT_LINES)
        .map_or(0, |feed| feed + 1);
    let end = (old.len() - equal_tail..old.len())
        .filter(is_feed)
        .nth(CONTEXT_LINES)
        .map_or(old.len(), |feed| feed + 1);
    (head, old.len() - end)
}

/// An empty range is named by the line before it.
fn span(lines: Range<usize>, skipped: usize) -> String {
    let before = skipped + lines.start;
    match lines.len() {
        0 => format!("{before},0"),
        1 => format!("{}", before + 1),
        count => format!("{},{count}", before + 1),
    }
}
