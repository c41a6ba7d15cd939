//! Why edits were not applied, in words that tell a model what to send instead.

use std::io;
use std::path::PathBuf;

/// The blocks could not be read.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    pub(crate) line: usize,
    pub(crate) cause: String,
}

/// Well-formed edits could not be applied.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", self.numbered(), path.display())]
pub struct EditError {
    /// The position of the block among several, from 1.
    pub(crate) number: Option<usize>,
    pub(crate) path: PathBuf,
    pub(crate) cause: Cause,
}

impl EditError {
    /// Whether every file is as it was: false only if undoing a failed commit failed too.
    pub fn changed_nothing(&self) -> bool {
        !matches!(self.cause, Cause::NotRestored { .. })
    }

    fn numbered(&self) -> String {
        self.number
            .map_or_else(String::new, |number| format!("edit {number}: "))
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(
        "no such file. An edit changes an existing file: check the path, or create the file first."
    )]
    Missing,
    #[error("not a regular file. Name a text file.")]
    NotAFile,
    #[error("the file has {0} bytes, and files over 100 MB are not edited.")]
    TooLarge(u64),
    #[error("the file is binary, and only text files are edited.")]
    Binary,
    #[error(
        "the file is in a single-byte encoding (read as Windows-1252), which cannot hold {0:?}. Use an escape sequence, or convert the file first."
    )]
    Unencodable(char),
    #[error("the search text was not found. {0}")]
    NotFound(String),
    #[error("{0}")]
    WrongCount(String),
    #[error(
        "the search text matches in places that overlap, at line {0}. Add surrounding text so that it matches once."
    )]
    Overlap(usize),
    #[error("another program changed the file during the edit. Read it again, then retry.")]
    ChangedMeanwhile,
    #[error("cannot read the file: {0}.")]
    Read(io::Error),
    #[error("cannot write the file: {0}.")]
    Write(io::Error),
    #[error("a later file could not be replaced, and this one could not be put back: {error}. Its old content is in {}.", backup.display())]
    NotRestored { error: io::Error, backup: PathBuf },
}

impl Cause {
    pub(crate) fn at(self, path: impl Into<PathBuf>) -> EditError {
        self.in_block(None, path)
    }

    pub(crate) fn in_block(self, number: Option<usize>, path: impl Into<PathBuf>) -> EditError {
        EditError {
            number,
            path: path.into(),
            cause: self,
        }
    }
}
