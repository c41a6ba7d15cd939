//! How the store's files are written: a line with the version, and then frames.
//!
//! A frame is its body's length, that length inverted, and the body's CRC-32, each in 32 bits,
//! little-endian. The body is one value in postcard's encoding, so a change to any stored type is a
//! new version.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

const VERSION: u32 = 1;
const MAGIC: &str = "gofence undo ";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("it was written by a newer gofence (format {0}); upgrade gofence to use it")]
    Newer(u32),
    #[error("its journal is damaged")]
    Damaged,
    #[error("its journal cannot be read: {0}")]
    Failed(#[from] io::Error),
}

pub(crate) fn first_line() -> Vec<u8> {
    format!("{MAGIC}{VERSION}\n").into()
}

pub(crate) fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    let body = postcard::to_stdvec(value).expect("the store holds only plain data");
    let length = body.len() as u32;
    for word in [length, !length, crc32fast::hash(&body)] {
        bytes.extend(word.to_le_bytes());
    }
    bytes.extend(body);
}

pub(crate) struct Reader {
    file: BufReader<File>,
    /// Where the last whole frame ends.
    pub end: u64,
}

impl Reader {
    /// `None` if the writer was killed before it had written anything.
    pub fn open(path: &Path) -> Result<Option<Self>, Unreadable> {
        let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        let end = file.by_ref().take(64).read_until(b'\n', &mut line)? as u64;
        let line = String::from_utf8_lossy(&line);
        match line.strip_prefix(MAGIC).map(|rest| rest.trim_end().parse()) {
            _ if line.is_empty() => Ok(None),
            Some(Ok(VERSION)) => Ok(Some(Self { file, end })),
            Some(Ok(version)) if version > VERSION => Err(Unreadable::Newer(version)),
            _ => Err(Unreadable::Damaged),
        }
    }

    /// `None` at the end, also if that cuts a frame short: its change was never made.
    pub fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Unreadable> {
        let Some(head) = self.take(12)? else {
            return Ok(None);
        };
        let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| head[at + byte]));
        if word(0) != !word(4) {
            return Err(Unreadable::Damaged);
        }
        let Some(body) = self.take(word(0).into())? else {
            return Ok(None);
        };
        self.end += (head.len() + body.len()) as u64;
        let value = (crc32fast::hash(&body) == word(8)).then(|| postcard::from_bytes(&body).ok());
        value.flatten().map(Some).ok_or(Unreadable::Damaged)
    }

    pub fn expect<T: DeserializeOwned>(&mut self) -> Result<T, Unreadable> {
        self.next()?.ok_or(Unreadable::Damaged)
    }

    fn take(&mut self, count: u64) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::with_capacity(count.min(4096) as usize);
        let read = self.file.by_ref().take(count).read_to_end(&mut bytes)?;
        Ok((read as u64 == count).then_some(bytes))
    }
}

/// For a `PathBuf`, which serde refuses unless it is UTF-8.
pub(crate) mod native {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(PathBuf::from)
    }
}
