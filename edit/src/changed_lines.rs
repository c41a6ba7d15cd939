//! Which lines differ between two texts.
//!
//! The differ's time grows with the square of the changes, and so does that of its patience mode. So
//! it gets only the stretches between lines that each text has once.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// After this, the answer is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// Each run of old lines with the new ones that take its place, in order.
pub(crate) fn changes(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let ends = anchors(old, new)
        .into_iter()
        .chain([(old.len(), new.len())]);
    let deadline = Some(Instant::now() + PATIENCE);
    let (mut changes, mut start) = (Vec::new(), (0, 0));
    for end in ends {
        let (before, after) = (&old[start.0..end.0], &new[start.1..end.1]);
        if before != after {
            let mut at = start;
            for step in capture_diff_slices_deadline(Algorithm::Myers, before, after, deadline) {
                let next = (at.0 + step.old_range().len(), at.1 + step.new_range().len());
                if step.tag() != DiffTag::Equal {
                    changes.push((at.0..next.0, at.1..next.1));
                }
                at = next;
            }
        }
        start = (end.0 + 1, end.1 + 1);
    }
    changes
}

/// The most lines that both texts have once and in the same order, by their two positions.
fn anchors(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    let mut seen = HashMap::<&str, ([usize; 2], [usize; 2])>::new();
    for (side, lines) in [old, new].into_iter().enumerate() {
        for (position, line) in lines.iter().enumerate() {
            let (counts, positions) = seen.entry(line).or_default();
            (counts[side], positions[side]) = (counts[side] + 1, position);
        }
    }
    let unique = seen.into_values().filter(|(counts, _)| *counts == [1, 1]);
    let mut pairs: Vec<_> = unique.map(|(_, [old, new])| (old, new)).collect();
    pairs.sort_unstable();

    // The longest rising sequence: `ends[n]` is the pair that best ends one of n + 1.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < pair.1);
        previous.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |index| previous[*index]);
    let mut anchors: Vec<_> = backwards.map(|index| pairs[index]).collect();
    anchors.reverse();
    anchors
}
