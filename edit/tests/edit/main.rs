//! Applies blocks to real files in temporary folders.

mod blocks;
mod files;
mod fuzz;
mod matching;

use std::fs;
use std::path::Path;

use gofence_edit::Plan;

fn block(path: &str, search: &str, replace: &str) -> String {
    format!("<edit path=\"{path}\"><search>{search}</search><replace>{replace}</replace></edit>")
}

/// Applies `blocks` in `folder`, and returns the notes or the error.
fn apply(folder: &Path, blocks: &str) -> Result<String, String> {
    let edits = gofence_edit::parse(blocks).map_err(|error| error.to_string())?;
    let plan = Plan::new(&edits, folder).map_err(|error| error.to_string())?;
    let notes = plan.notes().join("\n");
    plan.commit().map_err(|error| error.to_string())?;
    Ok(notes)
}

/// What `blocks` make of a file `f` that holds `content`. An error must leave it untouched.
fn edited_bytes(content: &[u8], blocks: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    fs::write(&path, content).unwrap();
    let result = apply(folder.path(), blocks);
    let after = fs::read(&path).unwrap();
    assert!(
        result.is_ok() || after == content,
        "a failed edit changed the file"
    );
    assert_eq!(
        fs::read_dir(folder.path()).unwrap().count(),
        1,
        "a temporary file is left"
    );
    result.map(|_| after)
}

fn edited(content: &str, blocks: &str) -> Result<String, String> {
    edited_bytes(content.as_bytes(), blocks).map(|bytes| String::from_utf8(bytes).unwrap())
}

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T, String>, expected: &str) {
    let error = result.unwrap_err();
    assert!(error.contains(expected), "{expected:?} is not in: {error}");
}
