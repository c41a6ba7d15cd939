//! Users' text: reading it as editors save it, and printing it without trusting it.

use std::borrow::Cow;
use std::fmt::Write;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// Spells out control and direction-changing characters, so that text cannot forge a line of output.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '\t' => shown.push_str("\\t"),
            c if is_hidden(c) && c.is_ascii() => _ = write!(shown, "\\x{:02x}", c as u32),
            c if is_hidden(c) => _ = write!(shown, "\\u{:04x}", c as u32),
            c => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// Like [`visible`], but keeps the lines apart, each behind a margin that marks it as quoted.
pub fn visible_block(text: &str) -> String {
    let lines: Vec<_> = text
        .trim_end()
        .split('\n')
        .map(|line| format!("  | {}", visible(line)))
        .collect();
    lines.join("\n")
}

/// The text as one word of a shell's, in single quotes.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line} is not valid {encoding} text; save the file as UTF-8")]
pub struct DecodeError {
    pub line: usize,
    encoding: &'static str,
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark. Line ends are kept.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    let (text, error) = decode_lossy(bytes);
    error.map_or_else(|| Ok(text.into_owned()), Err)
}

/// Like [`decode`], with U+FFFD for what the error is about.
pub fn decode_lossy(bytes: &[u8]) -> (Cow<'_, str>, Option<DecodeError>) {
    let unmarked = match bytes {
        [1..=255, 0, ..] => UTF_16LE,
        [0, 1..=255, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, encoding, is_malformed) = unmarked.decode(bytes);
    let first = text.split_once('\u{fffd}').filter(|_| is_malformed);
    let error = first.map(|(before, _)| DecodeError {
        line: before.split('\n').count(),
        encoding: if encoding == UTF_8 { "UTF-8" } else { "UTF-16" },
    });
    (text, error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        assert_eq!(visible("é a\n\x1b[2J\u{202e}"), "é a\\n\\x1b[2J\\u202e");
    }

    #[test]
    fn every_encoding_reads_alike() {
        let text = "a: é\r\n";
        for mark in ["", "\u{feff}"] {
            let marked = format!("{mark}{text}");
            let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [marked.as_bytes(), &little, &big] {
                assert_eq!(decode(bytes).unwrap(), text);
            }
        }
        assert_eq!(decode(b"a\nb\xe9\n").unwrap_err().line, 2);
        assert_eq!(decode(b"\xff\xfea\0\n\0b").unwrap_err().line, 2);
        assert_eq!(decode("\u{fffd}".as_bytes()).unwrap(), "\u{fffd}");
    }
}
