//! What compile leaves in a package's archive for link, which must learn it even when the package
//! comes from Go's cache. It is one more member, of a name that the linker passes over.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::Doing;

const MEMBER: &str = "gofence.record";
const MAGIC: &[u8; 8] = b"!<arch>\n";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The checks were injected.
    pub hooked: bool,
    /// Where stack traces place the package, if it is the program's own code.
    pub own: BTreeSet<String>,
    pub uses: Vec<Use>,
    pub embedded: Vec<Embedded>,
}

/// An import, or something that counts as one.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Use {
    pub import: String,
    pub usage: String,
    pub source: String,
}

/// The files of one `//go:embed` pattern.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Embedded {
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
    pub source: String,
}

impl Record {
    pub fn append_to(&self, archive: &Path) -> Result<(), Error> {
        let append = || {
            let mut body = serde_json::to_vec(self)?;
            // Members start at even offsets.
            body.resize(body.len().next_multiple_of(2), b' ');
            let header = format!(
                "{MEMBER:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
                0,
                0,
                0,
                644,
                body.len()
            );
            File::options()
                .append(true)
                .open(archive)?
                .write_all(&[header.as_bytes(), &body].concat())
        };
        append().doing("write", archive)
    }

    pub fn read_from(archive: &Path) -> Result<Option<Self>, Error> {
        File::open(archive)
            .and_then(Self::find)
            .doing("read", archive)
    }

    fn find(mut archive: impl Read + Seek) -> io::Result<Option<Self>> {
        let damaged = || io::Error::other("it is damaged; run `go clean -cache` and build again");
        let (mut magic, mut header) = ([0; 8], [0; 60]);
        if archive.read_exact(&mut magic).is_err() || magic != *MAGIC {
            return Err(damaged());
        }
        while archive.read(&mut header[..1])? == 1 {
            archive
                .read_exact(&mut header[1..])
                .map_err(|_| damaged())?;
            let size = std::str::from_utf8(&header[48..58])
                .ok()
                .and_then(|size| size.trim().parse::<u32>().ok())
                .ok_or_else(damaged)?;
            if header[..16].trim_ascii_end() == MEMBER.as_bytes() {
                return serde_json::from_reader(io::BufReader::new(archive.take(size.into())))
                    .map(Some)
                    .map_err(|_| damaged());
            }
            archive.seek(SeekFrom::Current(i64::from(size) + i64::from(size % 2)))?;
        }
        Ok(None)
    }
}
