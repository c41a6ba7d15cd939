//! The records of `gofence policy trust`: one JSON file for each project's folder, beside undo's
//! store, where no policy reaches.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::source::is_absent;

const VERSION: u32 = 1;

/// The content of the files that make up a project's policy.
pub(super) type Contents = BTreeMap<PathBuf, Vec<u8>>;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    /// For whoever looks through the records. The file's name decides.
    folder: String,
    /// Each file's SHA-256, by its path from the folder.
    files: BTreeMap<PathBuf, String>,
}

impl Record {
    pub fn of(folder: &Path, contents: &Contents) -> Self {
        let entry = |(path, bytes): (&PathBuf, &Vec<u8>)| {
            let path = path.strip_prefix(folder).unwrap_or(path);
            (path.to_owned(), digest(bytes))
        };
        Self {
            version: VERSION,
            folder: folder.to_string_lossy().into_owned(),
            files: contents.iter().map(entry).collect(),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        match serde_json::from_slice::<Self>(bytes) {
            Ok(record) if record.version == VERSION => Ok(record),
            _ => Err("the record of that is damaged, or from a later gofence"),
        }
    }

    /// Reads each file once, so that what is checked is what is loaded. The error says what differs.
    pub fn unchanged_contents(&self, folder: &Path) -> Result<Contents, String> {
        let read = |(path, expected): (&PathBuf, &String)| {
            let path = folder.join(path);
            let difference = match read_file(&path) {
                Ok(bytes) if digest(&bytes) == *expected => return Ok((path, bytes)),
                Ok(_) => "has changed".to_owned(),
                Err(error) if is_absent(&error) => "is gone".to_owned(),
                Err(error) => format!("cannot be read ({error})"),
            };
            Err(format!("{} {difference}", path.display()))
        };
        self.files.iter().map(read).collect()
    }
}

/// A repository may hold a link to a pipe or a device, which would never end.
pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    fs::read(path)
}

fn digest(bytes: &[u8]) -> String {
    let bytes = Sha256::digest(bytes);
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) struct Records(PathBuf);

impl Records {
    pub fn in_store(store: &Path) -> Self {
        Self(store.join("trust"))
    }

    /// False only if it is known that there is none.
    pub fn may_exist(&self) -> bool {
        match fs::symlink_metadata(&self.0) {
            Ok(_) => true,
            Err(error) => !is_absent(&error),
        }
    }

    fn path(&self, folder: &Path) -> PathBuf {
        let key = digest(folder.as_os_str().as_encoded_bytes());
        self.0.join(format!("{key}.json"))
    }

    /// It opens nothing, so a sandbox around this gofence has nothing to refuse.
    pub fn has(&self, folder: &Path) -> io::Result<bool> {
        match self.path(folder).symlink_metadata() {
            Err(error) if is_absent(&error) => Ok(false),
            found => found.map(|_| true),
        }
    }

    pub fn read(&self, folder: &Path) -> io::Result<Vec<u8>> {
        fs::read(self.path(folder))
    }

    pub fn write(&self, folder: &Path, record: &Record) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
        serde_json::to_writer_pretty(&mut draft, record)?;
        draft.persist(self.path(folder))?;
        Ok(())
    }

    pub fn remove(&self, folder: &Path) -> io::Result<()> {
        fs::remove_file(self.path(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As the first release with `policy trust` wrote it.
    const SAMPLE: &str = include_str!("../../tests/trust-1.json");

    #[test]
    fn a_record_of_version_1_is_found_and_read() {
        let name = Records::in_store("/state".as_ref()).path("/home/me/project".as_ref());
        assert!(name.ends_with(
            "trust/225df3094012a213addf6b7d1c3b643daff302a33347426db49b5872e519e971.json"
        ));

        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::write(folder.join(".gofence.yaml"), "extends: base.yaml\n").unwrap();
        fs::write(folder.join("base.yaml"), "extends: agent\n").unwrap();
        let record = Record::parse(SAMPLE.as_bytes()).unwrap();
        let contents = record.unchanged_contents(folder).unwrap();
        assert_eq!(contents[&folder.join("base.yaml")], b"extends: agent\n");
        assert_eq!(Record::of(folder, &contents).files, record.files);
    }

    #[test]
    fn no_other_version_and_no_part_of_a_record_is_read() {
        let later = SAMPLE.replace("\"version\": 1", "\"version\": 2");
        for text in [&later, &SAMPLE[..SAMPLE.len() / 2], ""] {
            assert!(Record::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
