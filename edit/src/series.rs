//! Applies one file's edits in order, in time that follows their size plus the file's.
//!
//! Every kind of match has the search text's visible characters, in order. One pass finds where
//! those of each edit occur, and after a change only its surroundings are searched again. An edit
//! is then applied to an extract that holds just those places, with the same result as on the whole.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::error::Cause;
use crate::pieces::{Margin, Pieces};
use crate::{Edit, lines, matching};

/// With fewer edits, searching the whole text for each is quicker than an index.
const FEW_EDITS: usize = 32;
const PIECE_BYTES: usize = 256;
/// How much of a search text is indexed, which bounds the index and each search after a change.
const KEY_BYTES: usize = 256;
/// Pieces grow and the index goes stale, so both are made anew after so many lengths of work.
const RENEW_AFTER: usize = 64;
/// The work of indexing a byte, where that of copying and searching it is 1.
const INDEXING_COST: usize = 16;
/// Stands between the parts of an extract. No file holds it.
const SEAM: char = '\0';

/// The new text and each note, or the first failure. Both come with the edit's position in `edits`.
type Applied = Result<(String, Vec<(usize, String)>), (usize, Cause)>;

pub(crate) fn apply(text: &str, edits: &[&Edit]) -> Applied {
    let has_seam = |edit: &&Edit| edit.search.contains(SEAM) || edit.replace.contains(SEAM);
    let is_worth_it = edits.len() > FEW_EDITS && !edits.iter().any(has_seam);
    match is_worth_it.then(|| Keys::of(edits, KEY_BYTES)).flatten() {
        Some(keys) => by_index(text, edits, &keys, PIECE_BYTES),
        None => one_by_one(text, edits),
    }
}

fn one_by_one(original: &str, edits: &[&Edit]) -> Applied {
    let (mut text, mut notes) = (std::borrow::Cow::Borrowed(original), Vec::new());
    for (position, edit) in edits.iter().enumerate() {
        let (edited, note) = on_whole(&text, edit).map_err(|cause| (position, cause))?;
        notes.extend(note.map(|note| (position, note)));
        text = edited.into();
    }
    Ok((text.into_owned(), notes))
}

fn on_whole(text: &str, edit: &Edit) -> Result<(String, Option<String>), Cause> {
    matching::apply(text, edit, &|at| lines::number_at(text, at))
}

fn by_index(text: &str, edits: &[&Edit], keys: &Keys, piece_bytes: usize) -> Applied {
    let (mut indexed, mut notes) = (Indexed::new(text, keys, piece_bytes), Vec::new());
    for (position, edit) in edits.iter().enumerate() {
        if indexed.work_left == 0 {
            indexed = Indexed::new(&indexed.text(), keys, piece_bytes);
        }
        let note = indexed.apply(edit, keys.of_edit[position]);
        notes.extend((note.map_err(|cause| (position, cause))?).map(|note| (position, note)));
    }
    Ok((indexed.text(), notes))
}

/// The starts of the search texts, without whitespace.
struct Keys {
    finder: AhoCorasick,
    /// `None` for a search of nothing but whitespace, which may be anywhere.
    of_edit: Vec<Option<usize>>,
}

impl Keys {
    /// `None` if they are too many for one automaton.
    fn of(edits: &[&Edit], most_bytes: usize) -> Option<Self> {
        let (mut keys, mut numbers) = (Vec::new(), HashMap::new());
        let mut number_of = |edit: &&Edit| {
            let key: Vec<_> = visible(&edit.search).take(most_bytes).collect();
            (!key.is_empty()).then(|| {
                *numbers.entry(key).or_insert_with_key(|key| {
                    keys.push(key.clone());
                    keys.len() - 1
                })
            })
        };
        let of_edit = edits.iter().map(&mut number_of).collect();
        let mut builder = AhoCorasick::builder();
        builder.kind(Some(AhoCorasickKind::ContiguousNFA));
        let finder = builder.build(keys).ok()?;
        Some(Self { finder, of_edit })
    }
}

fn visible(text: &str) -> impl Iterator<Item = u8> {
    text.split_whitespace().flat_map(str::bytes)
}

struct Indexed<'a> {
    pieces: Pieces,
    keys: &'a Keys,
    /// For each key, the pieces in which it starts, and some in which it once did.
    places: Vec<Vec<usize>>,
    work_left: usize,
}

impl<'a> Indexed<'a> {
    fn new(text: &str, keys: &'a Keys, piece_bytes: usize) -> Self {
        let count = keys.finder.patterns_len();
        let mut indexed = Self {
            pieces: Pieces::new(text, piece_bytes),
            keys,
            places: vec![Vec::new(); count],
            work_left: RENEW_AFTER * (text.len() + count),
        };
        indexed.index(0..indexed.pieces.all().len());
        indexed
    }

    fn text(&self) -> String {
        self.pieces.all().concat()
    }

    /// Gives the number of bytes that it searched.
    fn index(&mut self, range: Range<usize>) -> usize {
        let (mut haystack, mut ends) = (Vec::new(), Vec::new());
        for piece in &self.pieces.all()[range.clone()] {
            haystack.extend(visible(piece));
            ends.push(haystack.len());
        }
        for found in self.keys.finder.find_overlapping_iter(&haystack) {
            let piece = range.start + ends.partition_point(|end| *end <= found.start());
            let places = &mut self.places[found.pattern()];
            if places.last() != Some(&piece) {
                places.push(piece);
            }
        }
        haystack.len()
    }

    fn apply(&mut self, edit: &Edit, key: Option<usize>) -> Result<Option<String>, Cause> {
        let mut extract = self.extract(edit, key, matching::least_context(edit));
        if let Some(lines) = matching::further_context(&extract.text, edit) {
            extract = self.extract(edit, key, lines);
        }
        let line_at = |at| extract.line_at(at, &self.pieces);
        let (text, note) = match matching::apply(&extract.text, edit, &line_at) {
            Ok(applied) => applied,
            // The advice looks at the whole file, and is given only once.
            Err(cause) => return Err(on_whole(&self.text(), edit).err().unwrap_or(cause)),
        };
        let parts = extract.parts.into_iter().zip(text.split(SEAM));
        let changed = parts.map(|((_, range), text)| self.pieces.replace(range, text));
        let (lines, visible) = (0, self.keys.finder.max_pattern_len());
        for range in changed.collect::<Vec<_>>() {
            let bytes = self.index(self.pieces.widen(range, Margin { lines, visible }));
            self.work_left = self.work_left.saturating_sub(INDEXING_COST * bytes);
        }
        Ok(note)
    }

    /// The places where `edit` may match, with `lines` around each.
    fn extract(&mut self, edit: &Edit, key: Option<usize>, lines: usize) -> Extract {
        let mut ranges = Vec::<Range<usize>>::new();
        match key {
            None => ranges.push(0..self.pieces.all().len()),
            Some(key) => {
                let (places, length) = (&mut self.places[key], visible(&edit.search).count());
                places.sort_unstable();
                places.dedup();
                for &place in &*places {
                    let found = self.pieces.extend(place..place + 1, length);
                    let range = self.pieces.widen(found, Margin { lines, visible: 1 });
                    match ranges.last_mut() {
                        Some(last) if range.start <= last.end => last.end = range.end,
                        _ => ranges.push(range),
                    }
                }
            }
        }
        let mut extract = Extract::default();
        for range in ranges {
            extract.parts.push((extract.text.len(), range.clone()));
            let pieces = &self.pieces.all()[range];
            extract.text.extend(pieces.iter().map(String::as_str));
            extract.text.push(SEAM);
            self.work_left = self.work_left.saturating_sub(pieces.len());
        }
        extract.text.pop();
        self.work_left = self.work_left.saturating_sub(extract.text.len());
        extract
    }
}

#[derive(Default)]
struct Extract {
    text: String,
    /// Where each part starts in `text`, and its pieces.
    parts: Vec<(usize, Range<usize>)>,
}

impl Extract {
    fn line_at(&self, at: usize, pieces: &Pieces) -> usize {
        let (start, range) = &self.parts[self.parts.partition_point(|part| part.0 <= at) - 1];
        pieces.feeds_before(range.start) + lines::number_at(&self.text[*start..], at - start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;

    fn text(most: usize) -> impl Strategy<Value = String> {
        let bits = "a b c d e é ( ) ; \u{a0} \t \t\t \n \n \n\t \r\n".split(' ');
        let bits: Vec<_> = bits.chain([" ", "  ", "\n    "]).collect();
        prop::collection::vec(select(bits), 0..most).prop_map(|bits| bits.concat())
    }

    /// An edit of `text` as it now is, with the count that lets it apply if any does.
    fn edit_of(text: &str, (at, length, form, replace): &(Index, usize, u8, String)) -> Edit {
        let skipped = at.index(text.chars().count() + 1);
        let found: String = text.chars().skip(skipped).take(*length).collect();
        let search = match form {
            _ if found.is_empty() => "a".into(),
            0 => found.replace('\t', "    ").replace('(', " ("),
            1 => found.replace("\r\n", "\n"),
            2 => format!("\n{found}\n"),
            _ => found,
        };
        let with_count = |count| Edit {
            path: "f".into(),
            search: search.clone(),
            replace: replace.replace('\r', ""),
            count,
        };
        let fitting = (1..5).map(with_count).find(|it| on_whole(text, it).is_ok());
        fitting.unwrap_or_else(|| with_count(1))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_index_changes_no_result_note_or_error(
            original in prop_oneof![8 => text(100), 1 => text(2500)],
            seeds in prop::collection::vec((any::<Index>(), 1..14_usize, 0..5_u8, text(8)), 1..25),
            piece_bytes in 1..12_usize,
            key_bytes in 1..12_usize,
        ) {
            let (mut text, mut edits) = (original.clone(), Vec::new());
            for (position, seed) in seeds.iter().enumerate() {
                let edit = edit_of(&text, seed);
                match on_whole(&text, &edit) {
                    Ok((edited, _)) => text = edited,
                    Err(_) if position + 1 < seeds.len() => continue,
                    Err(_) => {}
                }
                edits.push(edit);
            }
            let edits: Vec<_> = edits.iter().collect();
            let keys = Keys::of(&edits, key_bytes).unwrap();
            let shown = |applied: Applied| format!("{applied:?}");
            prop_assert_eq!(
                shown(by_index(&original, &edits, &keys, piece_bytes)),
                shown(one_by_one(&original, &edits))
            );
        }
    }
}
