//! Builds a program for `gofence run`. The go command does it, unless a shortcut is sure to give the same.

mod handoff;
mod listing;
mod machine_fault;
mod module;
mod project;
mod seal;
mod shortcut;
mod source;
mod survey;

use std::path::{Path, PathBuf};
use std::{env, fs};

use gofence_policy_core::Policy;
pub(crate) use handoff::Handoff;
pub use module::Module;
use shortcut::Shortcuts;
pub use source::Source;
pub use survey::{Action, Call, Survey, Usage};
use tempfile::TempDir;

use crate::error::Doing;
use crate::{Error, go_process};

/// A binary that no later build replaces. It is removed when this is dropped.
pub struct Program {
    pub path: PathBuf,
    _folder: TempDir,
}

pub struct Build {
    pub program: Program,
    /// What the toolchain said, such as the modules that it downloaded and the gate's warnings.
    pub notes: String,
}

#[derive(Debug)]
pub enum BuildFailure {
    /// The toolchain's own words.
    Compile(String),
    Other(Error),
}

impl From<Error> for BuildFailure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Build {
    /// `on_download` hears of each module as Go starts to fetch it.
    pub fn new(
        source: &Source,
        policy: &Policy,
        on_download: &dyn Fn(&str),
    ) -> Result<Self, BuildFailure> {
        let module = Module::new(source, policy)?;
        let shortcuts = Shortcuts::new(&module);
        let mut notes = String::new();
        if !shortcuts.as_ref().is_some_and(|it| it.provide(policy)) {
            notes = go_build(&module, on_download)?;
            // A shortcut says nothing, so it cannot stand in for a build that does.
            if let Some(shortcuts) = shortcuts.filter(|_| notes.is_empty()) {
                shortcuts.learn();
            }
        }
        let program = Program::keep(&module.binary(), &source.name())?;
        Ok(Self { program, notes })
    }
}

/// Gives the notes.
fn go_build(module: &Module, on_download: &dyn Fn(&str)) -> Result<String, BuildFailure> {
    let mut go = module.go("build")?;
    go.arg("-o").arg(module.binary()).args(module.packages());
    let mut notes = String::new();
    let built = go_process::run(&mut go, &mut |line| {
        let line = module.as_seen_by_user(line);
        if line.starts_with("go: downloading ") {
            on_download(&line);
        } else if !line.starts_with("go: finding module for package ") {
            notes.extend([&line, "\n"]);
        }
    })?;
    if built.is_none() {
        return Err(module.failure(notes));
    }
    seal::write(module.entry())?;
    Ok(notes)
}

impl Program {
    fn keep(binary: &Path, name: &str) -> Result<Self, Error> {
        let mut start = [0; 8];
        fs::File::open(binary)
            .and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start))
            .doing("read", binary)?;
        if start == *b"!<arch>\n" {
            return Err(Error::Input(
                "this is not a program; it needs `package main` and `func main()`".into(),
            ));
        }
        let entry = binary.parent().expect("a binary is in a cache entry");
        let folder = TempDir::with_prefix_in(seal::RUNNING, entry).doing("write in", entry)?;
        let file_name = format!("{name}{}", env::consts::EXE_SUFFIX);
        let path = folder.path().join(file_name);
        fs::hard_link(binary, &path)
            .or_else(|_| fs::copy(binary, &path).map(drop))
            .doing("write", &path)?;
        Ok(Self {
            path,
            _folder: folder,
        })
    }
}
