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

/// The text of `bytes`, with `\n` for every line end, and whether U+FFFD stands for some of them.
/// That is harmless in a comment, so the reader that knows the comments decides.
pub(crate) fn decode(bytes: &[u8]) -> Result<(String, bool), Fault> {
    let (text, error) = text::decode_lossy(bytes);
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
        None => Ok((text, error.is_some())),
        Some(at) => Err(Fault::at(
            text[..at].split('\n').count() as u32,
            format!(
                "this line holds the control character U+{:04X}, so the file is binary, damaged \
                 or in UTF-32 or two encodings. Save it as UTF-8 text",
                text.as_bytes()[at]
            ),
        )),
    }
}
