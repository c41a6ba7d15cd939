//! Reads a settings file as editors and Windows tools save it: UTF-8 or UTF-16, with or without
//! a byte-order mark, with any line ends.

use std::io::{self, Read};

use super::tree::Fault;
use gofence_policy_core::text;

pub(crate) const MAX_BYTES: usize = 4_000_000;

/// Reads no more than it takes to see that a file is too large, so a device cannot fill memory.
pub(crate) fn read_bounded(file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        let message = "it is over the limit of 4 MB. Use globs in place of long lists";
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// The text of `bytes`, with `\n` for every line end.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, Fault> {
    if matches!(bytes, [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..]) {
        return Err(Fault::at(1, "the file is in UTF-32. Save it as UTF-8"));
    }
    let text = text::decode(bytes).or_else(|error| with_foreign_comments(bytes).ok_or(error));
    let text = text.map_err(|error| Fault::at(error.line as u32, error.to_string()))?;
    // Old Windows tools end a file with Ctrl-Z.
    let text = text
        .trim_start_matches('\u{feff}')
        .trim_end_matches('\u{1a}');
    let text = text
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    // The YAML parser takes a NUL for the end, which would drop every rule after it.
    match text.find(|c: char| c.is_ascii_control() && !matches!(c, '\n' | '\t')) {
        None => Ok(text),
        Some(at) => Err(Fault::at(
            line_after(&text.as_bytes()[..at]),
            format!(
                "this line holds the control character U+{:04X}, so the file is binary, damaged \
                 or in two encodings. Save it as UTF-8 text",
                text.as_bytes()[at]
            ),
        )),
    }
}

/// Text in a legacy code page is safe to read while only its comment lines depend on which one it is.
fn with_foreign_comments(bytes: &[u8]) -> Option<String> {
    let is_safe = |line: &[u8]| line.is_ascii() || line.trim_ascii_start().starts_with(b"#");
    bytes
        .split(|byte| b"\r\n".contains(byte))
        .all(is_safe)
        .then(|| String::from_utf8_lossy(bytes).into_owned())
}

fn line_after(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte == b'\n').count() as u32 + 1
}
