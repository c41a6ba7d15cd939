//! Line ends, line numbers and indentation of a text.

use std::borrow::Cow;

/// `text` with LF in place of CRLF, or of CR if that is the only line end in it.
pub(crate) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    match (text.contains('\r'), text.contains('\n')) {
        (false, _) => Cow::Borrowed(text),
        (true, true) => Cow::Owned(text.replace("\r\n", "\n")),
        (true, false) => Cow::Owned(text.replace('\r', "\n")),
    }
}

/// The number, from 1, of the line that holds the byte `at`.
pub(crate) fn number_at(text: &str, at: usize) -> usize {
    1 + feeds_in(&text.as_bytes()[..at])
}

pub(crate) fn feeds_in(text: impl AsRef<[u8]>) -> usize {
    text.as_ref().iter().filter(|b| **b == b'\n').count()
}

/// "line 3" or "lines 3, 9, …", for ascending numbers.
pub(crate) fn list(numbers: impl ExactSizeIterator<Item = usize>) -> String {
    const SHOWN: usize = 10;
    let more = if numbers.len() > SHOWN { ", …" } else { "" };
    let numbers = numbers.take(SHOWN).map(|number| number.to_string());
    let mut numbers: Vec<_> = numbers.collect();
    numbers.dedup();
    let plural = if numbers.len() > 1 { "s" } else { "" };
    format!("line{plural} {}{more}", numbers.join(", "))
}

/// The indentation before `at`, if nothing else precedes it on its line.
pub(crate) fn indent_before(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches(is_blank);
    (before.is_empty() || before.ends_with('\n')).then(|| &text[before.len()..at])
}

/// Where the next line starts, if only blanks follow `at` on its own.
pub(crate) fn next_line_after(text: &str, at: usize) -> Option<usize> {
    let rest = text[at..].trim_start_matches(|c| is_blank(c) || c == '\r');
    let rest = rest
        .strip_prefix('\n')
        .or(rest.is_empty().then_some(rest))?;
    Some(text.len() - rest.len())
}

pub(crate) fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(is_blank).len()]
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && c != '\n' && c != '\r'
}

/// Tells, for ascending offsets, how their lines end, so that a file with mixed line ends keeps
/// each region's own.
pub(crate) struct LineEnds<'a> {
    text: &'a str,
    next_feed: Option<usize>,
    last_feed: Option<usize>,
}

impl<'a> LineEnds<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self {
            text,
            next_feed: text.find('\n'),
            last_feed: text.rfind('\n'),
        }
    }

    pub(crate) fn is_crlf_at(&mut self, at: usize) -> bool {
        if self.next_feed.is_some_and(|feed| feed < at) {
            self.next_feed = self.text[at..].find('\n').map(|offset| at + offset);
        }
        (self.next_feed.or(self.last_feed)).is_some_and(|feed| self.text[..feed].ends_with('\r'))
    }
}
