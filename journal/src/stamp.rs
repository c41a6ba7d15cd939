//! What can be told of a file without reading all of it.

use std::ffi::OsString;
use std::fs::Metadata;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use filetime::FileTime;
use gofence_policy_core::deep;
use serde::{Deserialize, Serialize};

use crate::{git, system};

/// How much of each end of a file its digest covers.
const SAMPLE: u64 = 32 << 10;
pub(crate) const OWNER_RIGHTS: u32 = 0o700;
pub(crate) const OWNER_READS: u32 = 0o400;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Time(pub i64, pub u32);

impl Time {
    pub fn now() -> Self {
        FileTime::now().into()
    }

    pub fn plus(self, duration: Duration) -> Self {
        let nanos = self.1 + duration.subsec_nanos();
        let seconds = i64::try_from(duration.as_secs()).unwrap_or(i64::MAX);
        let carried = self.0 + i64::from(nanos / 1_000_000_000);
        Self(carried.saturating_add(seconds), nanos % 1_000_000_000)
    }
}

impl From<FileTime> for Time {
    fn from(time: FileTime) -> Self {
        Self(time.unix_seconds(), time.nanoseconds())
    }
}

impl From<Time> for FileTime {
    fn from(time: Time) -> Self {
        Self::from_unix_time(time.0, time.1)
    }
}

/// Tells one file from another, whatever their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub inode: u64,
    /// When it was made, or else its device. An inode is used again at once, and a device's number
    /// does not survive a restart.
    pub origin: Time,
    pub is_folder: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kind {
    File,
    Folder,
    Link(OsString),
    /// A pipe, a socket or a device, with the device's number.
    Special(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub kind: Kind,
    pub identity: Identity,
    /// With the bits that give its type.
    pub mode: u32,
    pub owner: (u32, u32),
    /// How many hard links it has.
    pub names: u64,
    pub size: u64,
    pub accessed: Time,
    pub modified: Time,
    /// When anything about it last changed. No program can set this.
    pub touched: Time,
    /// Catches an edit that keeps the size and the time.
    pub digest: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Digest {
    Ends(u32),
    GitIndex(u32),
}

/// The part of a file's metadata that each system gives in its own way.
pub(crate) struct Status {
    pub device: u64,
    pub inode: u64,
    pub device_number: u64,
    pub mode: u32,
    pub owner: (u32, u32),
    pub names: u64,
    pub touched: Time,
}

pub(crate) type Attributes = Vec<(OsString, Vec<u8>)>;

impl Stamp {
    /// Follows no link at the end of `path`.
    pub fn of(path: &Path) -> io::Result<Self> {
        Self::from_metadata(path, &deep::symlink_metadata(path)?)
    }

    pub fn from_metadata(path: &Path, metadata: &Metadata) -> io::Result<Self> {
        let status = system::status(path, metadata)?;
        let kind = match metadata.file_type() {
            kind if kind.is_symlink() => Kind::Link(deep::read_link(path)?.into()),
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_file() => Kind::File,
            _ => Kind::Special(status.device_number),
        };
        let born = FileTime::from_creation_time(metadata).map(Time::from);
        // macOS and Windows let a file's birth time change, and do not use its number again.
        let origin = born.filter(|born| cfg!(target_os = "linux") && born.0 != 0);
        Ok(Self {
            identity: Identity {
                inode: status.inode,
                origin: origin.unwrap_or(Time(status.device as i64, 0)),
                is_folder: kind == Kind::Folder,
            },
            kind,
            mode: status.mode,
            owner: status.owner,
            names: status.names,
            size: metadata.len(),
            accessed: FileTime::from_last_access_time(metadata).into(),
            modified: FileTime::from_last_modification_time(metadata).into(),
            touched: status.touched,
            digest: None,
        })
    }

    pub fn is_file(&self) -> bool {
        self.kind == Kind::File
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    /// A folder's count of names includes the `..` of those in it.
    pub fn has_other_names(&self) -> bool {
        self.names > 1 && !self.is_folder()
    }

    pub fn is_same_object(&self, other: &Self) -> bool {
        self.identity == other.identity && self.kind == other.kind
    }

    pub fn has_same_rights(&self, other: &Self) -> bool {
        self.mode == other.mode && self.owner == other.owner
    }

    pub fn has_same_version(&self, other: &Self) -> bool {
        self.size == other.size && self.modified == other.modified
    }

    pub fn with_digest(mut self, path: &Path) -> Self {
        if self.is_file() && self.mode & OWNER_READS != 0 {
            let of_index = git::is_index(path).then(|| git::index_digest(path));
            let of_ends = || digest_of_ends(path, self.size).ok().map(Digest::Ends);
            self.digest = of_index.flatten().map(Digest::GitIndex).or_else(of_ends);
        }
        self
    }

    /// Whether its digest covers all of the content that matters.
    pub fn has_whole_digest(&self) -> bool {
        match self.digest {
            Some(Digest::Ends(_)) => self.size <= 2 * SAMPLE,
            Some(Digest::GitIndex(_)) => true,
            None => self.size == 0,
        }
    }

    /// Whether `found`, which is at `path`, is as this stamp says. It may be a restored copy.
    pub fn describes(&self, path: &Path, found: &Self) -> bool {
        self.kind == found.kind
            && match (&self.kind, self.digest) {
                (_, Some(Digest::GitIndex(digest))) => git::index_digest(path) == Some(digest),
                (Kind::Folder, _) => self.mode | OWNER_RIGHTS == found.mode | OWNER_RIGHTS,
                (Kind::File, _) => {
                    self.mode | OWNER_READS == found.mode | OWNER_READS
                        && self.has_content_of(path, found)
                }
                _ => true,
            }
    }

    pub fn has_content_of(&self, path: &Path, found: &Self) -> bool {
        let is_untouched = self.identity == found.identity && self.touched == found.touched;
        self.has_same_version(found)
            && match self.digest {
                Some(Digest::Ends(digest)) if !is_untouched => {
                    digest_of_ends(path, self.size).is_ok_and(|now| now == digest)
                }
                _ => true,
            }
    }
}

/// Of a file's first `size` bytes.
pub(crate) fn digest_of_ends(path: &Path, size: u64) -> io::Result<u32> {
    let mut file = system::open_unnoticed(path)?;
    let head = size.min(SAMPLE) as usize;
    let mut bytes = vec![0; size.min(2 * SAMPLE) as usize];
    file.read_exact(&mut bytes[..head])?;
    if size > 2 * SAMPLE {
        file.seek(SeekFrom::Start(size - SAMPLE))?;
    }
    file.read_exact(&mut bytes[head..])?;
    Ok(crc32fast::hash(&bytes))
}

/// Folders that a run has closed to their owner, opened for as long as this lives.
#[derive(Default)]
pub(crate) struct Opened(Vec<(PathBuf, u32)>);

impl Opened {
    pub fn open(&mut self, path: &Path, stamp: &Stamp) {
        const LIST_AND_ENTER: u32 = 0o500;
        let is_closed = stamp.is_folder() && stamp.mode & LIST_AND_ENTER != LIST_AND_ENTER;
        if is_closed && system::set_mode(path, stamp.mode | LIST_AND_ENTER).is_ok() {
            self.0.push((path.to_owned(), stamp.mode));
        }
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        for (path, mode) in self.0.iter().rev() {
            _ = system::set_mode(path, *mode);
        }
    }
}
