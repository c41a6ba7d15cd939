//! A file as it was when the edit began: read once, and held against concurrent edits.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::MAX_FILE_BYTES;
use crate::encoding::{self, Format};
use crate::error::Cause;

/// Some other program may hold a lock for good, so the edit then goes on without it.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Original {
    /// Where the file really is, so that a symlink to it stays a symlink.
    pub path: PathBuf,
    pub metadata: Metadata,
    pub text: String,
    pub format: Format,
    lock: Option<File>,
}

pub(crate) fn locate(path: &Path) -> Result<PathBuf, Cause> {
    fs::canonicalize(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Cause::Missing,
        _ => Cause::Read(error),
    })
}

impl Original {
    /// Reads the file at a located `path`.
    pub(crate) fn read(path: PathBuf) -> Result<Self, Cause> {
        // Checked before opening, which would wait for ever on a named pipe.
        let found = fs::metadata(&path).map_err(Cause::Read)?;
        if !found.is_file() {
            return Err(Cause::NotAFile);
        }
        if found.len() > MAX_FILE_BYTES {
            return Err(Cause::TooLarge(found.len()));
        }
        let (file, metadata) = open_locked(&path).map_err(Cause::Read)?;
        let mut bytes = Vec::with_capacity(found.len() as usize);
        let length = (&file).take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        if length.map_err(Cause::Read)? as u64 > MAX_FILE_BYTES {
            return Err(Cause::ChangedMeanwhile);
        }
        let (text, format) = encoding::decode(&bytes)?;
        // Windows cannot replace a file that is open.
        let lock = cfg!(unix).then_some(file);
        Ok(Self {
            path,
            metadata,
            text,
            format,
            lock,
        })
    }

    pub(crate) fn unlock(&mut self) {
        self.lock = None;
    }

    pub(crate) fn is_current(&self) -> bool {
        fs::metadata(&self.path).is_ok_and(|now| same_version(&self.metadata, &now))
    }
}

/// Waits for other edits of the file. Each of them replaces it, so it is then opened afresh.
fn open_locked(path: &Path) -> io::Result<(File, Metadata)> {
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        let file = File::open(path)?;
        let is_held = matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock));
        let metadata = file.metadata()?;
        let is_ours = !is_held && same_version(&metadata, &fs::metadata(path)?);
        if is_ours || Instant::now() > deadline {
            return Ok((file, metadata));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn same_version(a: &Metadata, b: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if (a.dev(), a.ino()) != (b.dev(), b.ino()) {
            return false;
        }
    }
    a.len() == b.len() && a.modified().ok() == b.modified().ok()
}
