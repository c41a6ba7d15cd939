//! Turns a file's bytes into text and back, so that every byte outside an edit stays as it was.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::Cause;

const BOM: char = '\u{feff}';
/// Stray bytes in UTF-8 are held as the last 256 private-use characters.
const STRAY_BASE: u32 = 0x10_FF00;

/// How a file stores its text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Format {
    /// `None` is UTF-8 with stray bytes.
    encoding: Option<&'static Encoding>,
    has_bom: bool,
    /// Lines end in CR alone; the text has LF in its place.
    bare_cr: bool,
}

pub(crate) fn decode(bytes: &[u8]) -> Result<(String, Format), Cause> {
    let marked = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    let (mut text, encoding) = match marked.decode_without_bom_handling(bytes) {
        (text, false) => (text.into_owned(), Some(marked)),
        _ if marked == UTF_8 => decode_losslessly(bytes).ok_or(Cause::Binary)?,
        _ => return Err(Cause::Binary),
    };
    if text.contains('\0') {
        return Err(Cause::Binary);
    }
    let has_bom = text.starts_with(BOM);
    if has_bom {
        text.remove(0);
    }
    let bare_cr = text.contains('\r') && !text.contains('\n');
    if bare_cr {
        text = text.replace('\r', "\n");
    }
    Ok((
        text,
        Format {
            encoding,
            has_bom,
            bare_cr,
        },
    ))
}

/// U+FFFD could not be written back. Windows-1252 maps every byte to a character, so it preserves
/// any legacy encoding, but it would garble new text in a file that is mostly UTF-8.
fn decode_losslessly(bytes: &[u8]) -> Option<(String, Option<&'static Encoding>)> {
    let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\t\n\r\x0c\x1b".contains(byte);
    if bytes.iter().filter(is_control).count() * 50 > bytes.len() {
        return None;
    }
    let valid = || bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let strays: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    if valid().filter(|c| !c.is_ascii()).count() < strays || valid().any(|c| as_stray(c).is_some())
    {
        let (text, _) = WINDOWS_1252.decode_without_bom_handling(bytes);
        return Some((text.into_owned(), Some(WINDOWS_1252)));
    }
    let held = |byte: &u8| char::from_u32(STRAY_BASE + u32::from(*byte));
    let text = (bytes.utf8_chunks()).flat_map(|chunk| {
        chunk
            .valid()
            .chars()
            .chain(chunk.invalid().iter().filter_map(held))
    });
    Some((text.collect(), None))
}

fn as_stray(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(STRAY_BASE)?).ok()
}

impl Format {
    pub(crate) fn encode(self, text: &str) -> Result<Vec<u8>, Cause> {
        let mut text = if self.bare_cr {
            text.replace('\n', "\r")
        } else {
            text.to_owned()
        };
        if self.has_bom {
            text.insert(0, BOM);
        }
        // encoding_rs writes no UTF-16.
        let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
        match self.encoding {
            None => Ok(encode_with_strays(&text)),
            Some(encoding) if encoding == UTF_16LE => Ok(utf16(u16::to_le_bytes)),
            Some(encoding) if encoding == UTF_16BE => Ok(utf16(u16::to_be_bytes)),
            Some(encoding) => match encoding.encode(&text) {
                (bytes, _, false) => Ok(bytes.into_owned()),
                _ => {
                    let is_lacking = |c: &char| encoding.encode(c.encode_utf8(&mut [0; 4])).2;
                    Err(Cause::Unencodable(
                        text.chars().find(is_lacking).unwrap_or_default(),
                    ))
                }
            },
        }
    }
}

fn encode_with_strays(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match as_stray(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}
