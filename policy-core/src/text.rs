//! Users' text: reading it as editors save it, and printing it without trusting it.

use std::borrow::Cow;
use std::fmt::Write;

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
    match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => decode_utf8(rest),
        [0xff, 0xfe, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [1..=255, 0, ..] => decode_utf16(bytes, u16::from_le_bytes),
        [0, 1..=255, ..] => decode_utf16(bytes, u16::from_be_bytes),
        _ => decode_utf8(bytes),
    }
}

fn decode_utf8(bytes: &[u8]) -> Result<String, DecodeError> {
    std::str::from_utf8(bytes)
        .map(str::to_owned)
        .map_err(|error| DecodeError {
            line: bytes[..error.valid_up_to()]
                .split(|&byte| byte == b'\n')
                .count(),
            encoding: "UTF-8",
        })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    let error = |text: &str| DecodeError {
        line: text.split('\n').count(),
        encoding: "UTF-16",
    };
    for c in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(c.map_err(|_| error(&text))?);
    }
    if odd.is_empty() {
        Ok(text)
    } else {
        Err(error(&text))
    }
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
    }
}
