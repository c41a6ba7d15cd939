//! Makes texts and outcomes fit a number of bytes. Sizes are those in JSON, where a NUL takes six.

use serde::Serialize;

use crate::outcome::{DenialReport, Outcome};

const GAP_ROOM: usize = 50;
/// For each field of a denial, and each changed path.
pub const FIELD_ROOM: usize = 500;

pub fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(usize::MAX, |json| json.len())
}

/// `text`, without its middle if it would take more than `room`.
pub fn abridge(text: &str, room: usize) -> String {
    if fitting(text.chars(), room) == text.len() {
        return text.to_owned();
    }
    let each = room.saturating_sub(GAP_ROOM) / 2;
    let (head, tail) = (
        fitting(text.chars(), each),
        text.len() - fitting(text.chars().rev(), each),
    );
    let (start, left_out, end) = (&text[..head], tail - head, &text[tail..]);
    format!("{start}[… {left_out} bytes left out …]{end}")
}

/// How many bytes of `characters` fit.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let mut used = 0;
    let fits = |character: &char| {
        used += match character {
            '"' | '\\' | '\n' | '\r' | '\t' | '\x08' | '\x0c' => 2,
            ..' ' => 6,
            _ => character.len_utf8(),
        };
        used <= room
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

/// The first of `items` that fit together.
pub fn first<T: Serialize>(items: impl IntoIterator<Item = T>, room: usize) -> Vec<T> {
    let mut used = 0;
    let fits = |item: &T| {
        used += size(item) + 1;
        used <= room
    };
    items.into_iter().take_while(fits).collect()
}

pub fn fits(outcome: &Outcome, room: usize) -> bool {
    outcome.stdout.len() + outcome.stderr.len() <= room && size(outcome) <= room
}

/// `outcome` in `room`, which is some tens of kB at least. The streams get what the rest leaves.
pub fn fitted(outcome: &Outcome, room: usize) -> Outcome {
    let mut fitted = outcome.clone();
    if fits(outcome, room) {
        return fitted;
    }
    let share = room / 8;
    if let Some(error) = &mut fitted.error {
        error.message = abridge(&error.message, share);
        error.ai_message = abridge(&error.ai_message, share);
    }
    fitted.denials = first(outcome.denials.iter().map(brief), share);
    for changed in &mut fitted.changes.paths {
        changed.path = abridge(&changed.path, FIELD_ROOM);
    }
    fitted.changes.paths = first(fitted.changes.paths, share);

    (fitted.stdout, fitted.stderr) = Default::default();
    let left = room.saturating_sub(size(&fitted));
    let for_stdout = size(&abridge(&outcome.stdout, left / 2));
    fitted.stderr = abridge(&outcome.stderr, left.saturating_sub(for_stdout));
    fitted.stdout = abridge(&outcome.stdout, left.saturating_sub(size(&fitted.stderr)));
    fitted.truncated |= fitted.stdout != outcome.stdout || fitted.stderr != outcome.stderr;
    fitted
}

fn brief(denial: &DenialReport) -> DenialReport {
    let mut denial = denial.clone();
    for field in [
        &mut denial.target,
        &mut denial.rule,
        &mut denial.source,
        &mut denial.hint,
    ] {
        *field = abridge(field, FIELD_ROOM);
    }
    denial
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_cut_only_beyond_its_room_and_keeps_both_ends() {
        for filler in ('\0'..='\u{a0}').chain(['é', '€', '😀']) {
            let text = format!("start{}end", filler.to_string().repeat(200));
            let whole = size(&text) - 2;
            assert_eq!(abridge(&text, whole), text);
            let shown = abridge(&text, whole - 1);
            assert!(
                shown.starts_with("start") && shown.ends_with("end") && shown.contains("left out")
            );
            assert!(size(&shown) - 2 < whole, "{filler:?}");
        }
    }
}
