//! What `gofence run` was given to build.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::Error;

const LARGEST_SOURCE: usize = 5_000_000;

pub enum Source {
    /// An absolute path.
    File(PathBuf),
    /// An absolute path.
    Folder(PathBuf),
    Text(Vec<u8>),
}

impl Source {
    /// `-` is stdin.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let unreadable = |error| Error::Input(format!("cannot read {}: {error}", path.display()));
        if path == Path::new("-") {
            return Self::text(read(io::stdin()).map_err(unreadable)?);
        }
        let absolute = std::path::absolute(path).map_err(unreadable)?;
        let metadata = absolute.metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            let folder = fs::canonicalize(absolute).map_err(unreadable)?;
            return Ok(Self::Folder(folder));
        }
        // The go command would not take a file of any other name for a program.
        let name = absolute.file_name().unwrap_or_default().to_string_lossy();
        let is_go_file = is_go_source(&name) && !name.starts_with('-');
        if is_go_file && absolute.to_str().is_some() && metadata.len() <= LARGEST_SOURCE as u64 {
            let folder =
                fs::canonicalize(absolute.parent().unwrap_or(&absolute)).map_err(unreadable)?;
            return Ok(Self::File(folder.join(&*name)));
        }
        Self::text(fs::File::open(path).and_then(read).map_err(unreadable)?)
    }

    fn text(text: Vec<u8>) -> Result<Self, Error> {
        let problem = if text.len() > LARGEST_SOURCE {
            "the source is over 5 MB; keep data in files of its own"
        } else if text.trim_ascii().is_empty() {
            "the source is empty; give a complete `package main`"
        } else {
            return Ok(Self::Text(text));
        };
        Err(Error::Input(problem.into()))
    }

    /// The name that `go run` would give the binary.
    pub(super) fn name(&self) -> String {
        let name = match self {
            Self::File(path) => path.file_stem(),
            Self::Folder(path) => path.file_name(),
            Self::Text(_) => None,
        };
        name.map_or("main".into(), |name| name.to_string_lossy().into_owned())
    }
}

/// Reads just enough to tell that a source is too large.
fn read(input: impl Read) -> io::Result<Vec<u8>> {
    let (mut text, most) = (Vec::new(), LARGEST_SOURCE as u64 + 1);
    input.take(most).read_to_end(&mut text)?;
    Ok(text)
}

pub(super) fn is_go_source(name: &str) -> bool {
    name.ends_with(".go") && !name.ends_with("_test.go") && !name.starts_with(['.', '_'])
}
