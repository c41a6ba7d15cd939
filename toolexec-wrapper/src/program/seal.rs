//! Tells whether a program's cache entry is as a finished build left it. Go takes a binary for up to
//! date by its first bytes, whatever has become of the rest.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use crate::Error;
use crate::cache::Locked;
use crate::error::Doing;

pub(super) const BINARY: &str = if cfg!(windows) {
    "program.exe"
} else {
    "program"
};
/// Starts the name of a folder that holds a run's own link to the binary.
pub(super) const RUNNING: &str = "run-";
const SEAL: &str = "seal";

pub(super) fn write(entry: &Path) -> Result<(), Error> {
    let path = entry.join(SEAL);
    fs::write(&path, fingerprint(entry)).doing("write", &path)
}

/// `None` if no build has finished here.
pub(super) fn read(entry: &Path) -> Option<String> {
    fs::read_to_string(entry.join(SEAL)).ok()
}

/// Empties an entry that its seal does not describe.
pub(super) fn verify(entry: &Locked) {
    if read(&entry.folder).is_none_or(|sealed| sealed != fingerprint(&entry.folder)) {
        entry.clear(|name| name.starts_with(RUNNING));
    }
}

fn fingerprint(entry: &Path) -> String {
    let describe = |name| {
        let (file, mut hash) = (File::open(entry.join(name)).ok()?, Xxh3::new());
        let mode = file.metadata().ok()?.permissions();
        io::copy(&mut BufReader::with_capacity(1 << 16, file), &mut hash).ok()?;
        Some((mode, hash.digest()))
    };
    format!("{:?}", [BINARY, "go.mod", "go.sum"].map(describe))
}
