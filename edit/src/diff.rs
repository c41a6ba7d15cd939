//! A change as a unified diff.
//!
//! Only the stretch between the first and the last difference goes to the differ, which needs
//! several times the size of its input in memory.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use crate::lines;

const CONTEXT_LINES: usize = 3;
/// After this, the diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) fn unified(path: &Path, old: &str, new: &str) -> String {
    let (head, tail) = shared_lines(old.as_bytes(), new.as_bytes());
    let skipped = lines::number_at(old, head) - 1;
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(&old[head..old.len() - tail], &new[head..new.len() - tail]);

    let (a, b) = if path.is_absolute() {
        ("", "")
    } else {
        ("a/", "b/")
    };
    let mut text = format!("--- {a}{0}\n+++ {b}{0}\n", path.display());
    for hunk in diff
        .unified_diff()
        .context_radius(CONTEXT_LINES)
        .iter_hunks()
    {
        let (Some(first), Some(last)) = (hunk.ops().first(), hunk.ops().last()) else {
            continue;
        };
        let old_lines = span(first.old_range().start..last.old_range().end, skipped);
        let new_lines = span(first.new_range().start..last.new_range().end, skipped);
        text += &format!("@@ -{old_lines} +{new_lines} @@\n");
        text += hunk.to_string().split_once('\n').unwrap_or_default().1;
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
