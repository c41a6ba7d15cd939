//! Reads an audit log record by record, going on past lines that it cannot use.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;

use super::{Record, VERSION};

/// Several times the longest command line; it bounds memory when the file is not a log at all.
const MAX_LINE: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("line {0} is cut short, as when a writer was killed")]
    Torn(usize),
    #[error("line {0} is not an audit record")]
    Malformed(usize),
    #[error("line {line} has format version {version}, which needs a newer gofence")]
    Newer { line: usize, version: u32 },
    /// Nothing follows this one.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The records of the log at `path`, with an error in place of each line that is not one.
pub fn read(path: &Path) -> io::Result<impl Iterator<Item = Result<Record, ReadError>> + use<>> {
    Ok(records(BufReader::new(File::open(path)?)))
}

fn records(log: impl BufRead) -> impl Iterator<Item = Result<Record, ReadError>> {
    let (mut log, mut number, mut line) = (Some(log), 0, Vec::new());
    std::iter::from_fn(move || {
        loop {
            number += 1;
            line.clear();
            match log.as_mut()?.take(MAX_LINE).read_until(b'\n', &mut line) {
                Ok(0) => return None,
                Ok(_) if line.trim_ascii().is_empty() => {}
                Ok(_) => return Some(parse(&line, number)),
                Err(error) => {
                    log = None;
                    return Some(Err(error.into()));
                }
            }
        }
    })
}

fn parse(line: &[u8], number: usize) -> Result<Record, ReadError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line);
    let line = line.trim_ascii();
    match serde_json::from_slice(line) {
        Ok(Versioned { version }) if version > VERSION => Err(ReadError::Newer {
            line: number,
            version,
        }),
        Ok(_) => serde_json::from_slice(line).map_err(|_| ReadError::Malformed(number)),
        Err(error) if error.is_eof() => Err(ReadError::Torn(number)),
        Err(_) => Err(ReadError::Malformed(number)),
    }
}

#[cfg(test)]
mod tests {
    use gofence_policy_core::Kind;

    use super::*;

    /// Written by the first release. It must open in every later one.
    const VERSION_1: &str = r#"{"version":1,"time":"2026-12-25T06:30:00.25Z","run":"9f","event":"denial","operation":"write","rule":"allowedPaths","kind":"unlisted","allowed":false,"target":"/srv/é","addedLater":1}"#;

    #[test]
    fn the_first_format_opens() {
        let record = parse(VERSION_1.as_bytes(), 1).unwrap();
        assert_eq!(
            (record.kind, record.target.as_deref()),
            (Some(Kind::Unlisted), Some("/srv/é"))
        );
    }

    #[test]
    fn a_line_cut_anywhere_is_torn() {
        for length in 1..VERSION_1.len() {
            let torn = [&VERSION_1.as_bytes()[..length], b"\n"].concat();
            assert!(
                matches!(parse(&torn, 7), Err(ReadError::Torn(7))),
                "{length}"
            );
        }
    }

    #[test]
    fn bad_lines_are_named_and_the_rest_is_read() {
        let log = format!("{VERSION_1}\r\n\nnot json\n{{\"version\":2}}\n{VERSION_1}\n{{\"vers");
        let read: Vec<_> = records(log.as_bytes())
            .map(|line| line.map_or_else(|error| error.to_string(), |record| record.run))
            .collect();
        let newer = "line 4 has format version 2, which needs a newer gofence";
        let torn = "line 6 is cut short, as when a writer was killed";
        assert_eq!(
            read,
            ["9f", "line 3 is not an audit record", newer, "9f", torn]
        );
    }
}
