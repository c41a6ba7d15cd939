//! A job's output, in two files of which the older gives way.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const NEWER: &str = "log";
const OLDER: &str = "log.old";
/// An empty file, there once output has been dropped.
const CUT: &str = "log.cut";

pub(super) struct Log {
    folder: PathBuf,
    file: File,
    size: u64,
    most_per_file: u64,
}

impl Log {
    pub(super) fn create(folder: &Path, most: Option<u64>) -> io::Result<Self> {
        Ok(Self {
            file: File::create(folder.join(NEWER))?,
            folder: folder.to_owned(),
            size: 0,
            most_per_file: most.map_or(u64::MAX, |most| most / 2),
        })
    }

    pub(super) fn append(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() && self.most_per_file > 0 {
            if self.size == self.most_per_file {
                self.turn_over()?;
            }
            let room = (self.most_per_file - self.size).min(bytes.len() as u64);
            let (fitting, rest) = bytes.split_at(room as usize);
            (self.size, bytes) = (self.size + room, rest);
            self.file.write_all(fitting)?;
        }
        Ok(())
    }

    fn turn_over(&mut self) -> io::Result<()> {
        let [newer, older, cut] = [NEWER, OLDER, CUT].map(|name| self.folder.join(name));
        if older.exists() && !cut.exists() {
            File::create(cut)?;
        }
        if newer.exists() {
            fs::rename(&newer, older)?;
        }
        (self.file, self.size) = (File::create(newer)?, 0);
        Ok(())
    }
}

/// The output, and whether its start has been dropped.
pub(super) fn read(folder: &Path) -> io::Result<(Vec<u8>, bool)> {
    const TRIES: usize = 100;
    let open = |name| match File::open(folder.join(name)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    };
    let version = |file: &Option<File>| {
        let found = file.as_ref()?.metadata().ok()?;
        Some((found.created().ok(), found.modified().ok(), found.len()))
    };
    let mut files = [None, None];
    // A turn-over between the two would leave a gap.
    for _ in 0..TRIES {
        files = [open(OLDER)?, open(NEWER)?];
        if version(&files[0]) == version(&open(OLDER)?) {
            break;
        }
    }
    let mut bytes = Vec::new();
    for mut file in files.into_iter().flatten() {
        file.read_to_end(&mut bytes)?;
    }
    Ok((bytes, folder.join(CUT).exists()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_output_is_kept_within_the_bound_however_it_is_written() {
        let text = b"0123456789abcdefghijklmnopqrstuvwxyz";
        for (most, piece) in (0..80).flat_map(|most| [1, 7, 36].map(|piece| (most, piece))) {
            let folder = tempfile::tempdir().unwrap();
            let mut log = Log::create(folder.path(), Some(most)).unwrap();
            text.chunks(piece).for_each(|it| log.append(it).unwrap());
            let (kept, is_cut) = read(folder.path()).unwrap();
            let least = (most / 2).min(text.len() as u64);
            assert!(text.ends_with(&kept) && (least..=most).contains(&(kept.len() as u64)));
            assert_eq!(is_cut, most > 1 && kept.len() < text.len());
        }
    }
}
