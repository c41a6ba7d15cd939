//! Turns a file's bytes into text and back, so that every byte outside an edit stays as it was.

use encoding_rs::WINDOWS_1252;

use crate::error::Cause;

const BOM: char = '\u{feff}';
/// Stray bytes in UTF-8 are held as the last 256 private-use characters.
const STRAY_BASE: u32 = 0x10_FF00;

/// How a file stores its text.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Format {
    encoding: Encoding,
    has_bom: bool,
    /// Lines end in CR alone; the text has LF in its place.
    bare_cr: bool,
}

#[derive(Debug, Clone, Copy)]
enum Encoding {
    Utf8,
    Utf8WithStrayBytes,
    Utf16Le,
    Utf16Be,
    /// Maps every byte to a character, so it also preserves the other legacy encodings.
    Windows1252,
}

pub(crate) fn decode(bytes: Vec<u8>) -> Result<(String, Format), Cause> {
    let (mut text, encoding) = decode_characters(bytes).ok_or(Cause::Binary)?;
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

fn decode_characters(bytes: Vec<u8>) -> Option<(String, Encoding)> {
    match bytes[..] {
        [0xFF, 0xFE, ..] => Some((decode_utf16(&bytes, u16::from_le_bytes)?, Encoding::Utf16Le)),
        [0xFE, 0xFF, ..] => Some((decode_utf16(&bytes, u16::from_be_bytes)?, Encoding::Utf16Be)),
        _ => match String::from_utf8(bytes) {
            Ok(text) => Some((text, Encoding::Utf8)),
            Err(error) => decode_legacy(error.as_bytes()),
        },
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else {
        return None;
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .ok()
}

fn decode_legacy(bytes: &[u8]) -> Option<(String, Encoding)> {
    let is_control = |byte: &&u8| byte.is_ascii_control() && !b"\t\n\r\x0c\x1b".contains(byte);
    if bytes.iter().filter(is_control).count() * 50 > bytes.len() {
        return None;
    }
    let valid = || bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    let strays: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    if valid().filter(|c| !c.is_ascii()).count() < strays || valid().any(|c| as_stray(c).is_some())
    {
        let (text, _) = WINDOWS_1252.decode_without_bom_handling(bytes);
        return Some((text.into_owned(), Encoding::Windows1252));
    }
    let held = |byte: &u8| char::from_u32(STRAY_BASE + u32::from(*byte));
    let text = (bytes.utf8_chunks()).flat_map(|chunk| {
        chunk
            .valid()
            .chars()
            .chain(chunk.invalid().iter().filter_map(held))
    });
    Some((text.collect(), Encoding::Utf8WithStrayBytes))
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
        Ok(match self.encoding {
            Encoding::Utf8 => text.into_bytes(),
            Encoding::Utf8WithStrayBytes => encode_with_strays(&text),
            Encoding::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Encoding::Windows1252 => encode_windows_1252(&text)?,
        })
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

fn encode_windows_1252(text: &str) -> Result<Vec<u8>, Cause> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut encoder = WINDOWS_1252.new_encoder();
    match encoder.encode_from_utf8_to_vec_without_replacement(text, &mut bytes, true) {
        (encoding_rs::EncoderResult::Unmappable(character), _) => Err(Cause::Unencodable {
            encoding: "a single-byte encoding (read as Windows-1252)",
            character,
        }),
        (encoding_rs::EncoderResult::InputEmpty, _) => Ok(bytes),
        (encoding_rs::EncoderResult::OutputFull, _) => {
            unreachable!("no character takes more bytes than in UTF-8")
        }
    }
}
