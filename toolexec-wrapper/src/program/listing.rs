//! Asks `go list` which packages a program is made of.

use std::path::PathBuf;

use serde::Deserialize;

use super::{BuildFailure, Module};
use crate::{Error, go_process};

const FIELDS: &str = "-json=ImportPath,Dir,Export,Standard,Module,Imports,GoFiles,CgoFiles,SwigFiles,SwigCXXFiles,EmbedPatterns";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(super) struct Package {
    pub import_path: String,
    pub dir: PathBuf,
    /// The archive, with `-export`.
    pub export: Option<PathBuf>,
    pub standard: bool,
    pub module: Option<Owner>,
    pub imports: Vec<String>,
    pub go_files: Vec<String>,
    pub cgo_files: Vec<String>,
    pub swig_files: Vec<String>,
    #[serde(rename = "SwigCXXFiles")]
    pub swig_cxx_files: Vec<String>,
    pub embed_patterns: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Owner {
    pub path: String,
    /// A vendored module has none.
    pub dir: Option<PathBuf>,
}

/// Gives the packages, the program's own last, and what Go said.
pub(super) fn list(
    module: &Module,
    flags: &[&str],
) -> Result<(Vec<Package>, String), BuildFailure> {
    let mut go = module.go("list")?;
    go.args(flags).args(["-deps", FIELDS]);
    go.args(module.packages());
    let mut notes = String::new();
    let mut note = |line: &str| notes.extend([&module.as_seen_by_user(line), "\n"]);
    let Some(listed) = go_process::run(&mut go, &mut note)? else {
        return Err(module.failure(notes));
    };
    let stream = serde_json::Deserializer::from_slice(&listed);
    let packages: Result<_, _> = stream.into_iter().collect();
    let packages = packages.map_err(|error| unreadable("`go list`", &error))?;
    Ok((packages, notes))
}

pub(super) fn unreadable(tool: &str, error: &serde_json::Error) -> Error {
    Error::Toolchain(format!("cannot read the answer of {tool}: {error}"))
}
