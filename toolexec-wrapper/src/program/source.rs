//! What `gofence run` was given to build.

use std::path::{Path, PathBuf};
use std::{env, fs};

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
        let unreadable = |error: std::io::Error| {
            Error::Input(format!("cannot read {}: {error}", path.display()))
        };
        if path == Path::new("-") {
            return Self::read(std::io::stdin()).map_err(unreadable)?.checked();
        }
        let absolute = std::path::absolute(path).map_err(unreadable)?;
        let metadata = absolute.metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            return Ok(Self::Folder(
                fs::canonicalize(absolute).map_err(unreadable)?,
            ));
        }
        // The go command would not take a file of any other name for a program.
        let name = absolute.file_name().unwrap_or_default().to_string_lossy();
        let is_go_file = name.ends_with(".go")
            && !name.ends_with("_test.go")
            && !name.starts_with(['.', '_', '-']);
        if is_go_file && absolute.to_str().is_some() && metadata.len() <= LARGEST_SOURCE as u64 {
            let folder =
                fs::canonicalize(absolute.parent().unwrap_or(&absolute)).map_err(unreadable)?;
            return Ok(Self::File(folder.join(&*name)));
        }
        fs::File::open(path)
            .and_then(Self::read)
            .map_err(unreadable)?
            .checked()
    }

    fn read(input: impl std::io::Read) -> std::io::Result<Self> {
        let mut text = Vec::new();
        std::io::Read::read_to_end(&mut input.take(LARGEST_SOURCE as u64 + 1), &mut text)?;
        Ok(Self::Text(text))
    }

    fn checked(self) -> Result<Self, Error> {
        match &self {
            Self::Text(text) if text.len() > LARGEST_SOURCE => Err(Error::Input(
                "the source is over 5 MB; keep data in files of its own".into(),
            )),
            Self::Text(text) if text.trim_ascii().is_empty() => Err(Error::Input(
                "the source is empty; give a complete `package main`".into(),
            )),
            _ => Ok(self),
        }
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

    pub(super) fn own_module(&self) -> Option<&Path> {
        let Self::Folder(folder) = self else {
            return None;
        };
        module_root(folder)
    }
}

fn module_root(folder: &Path) -> Option<&Path> {
    // Go ignores a go.mod in the temp folder itself.
    folder
        .ancestors()
        .find(|folder| folder.join("go.mod").is_file() && *folder != env::temp_dir())
}

/// The path of the module that `folder` is in.
pub(super) fn module_path(folder: &Path) -> Option<String> {
    let text = fs::read_to_string(module_root(folder)?.join("go.mod")).ok()?;
    let rest = text
        .lines()
        .find_map(|line| line.trim_start().strip_prefix("module"))?;
    Some(rest.split_whitespace().next()?.trim_matches('"').to_owned())
}
