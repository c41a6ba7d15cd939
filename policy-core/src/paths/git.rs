//! Finds the git folders of the repository that holds a folder.

use std::fs;
use std::path::{Path, PathBuf};

/// `workspace/.git` is always among them, so that `git init` can make it.
pub fn git_folders(workspace: &Path) -> Vec<PathBuf> {
    let mut folders = vec![workspace.join(".git")];
    let Some(found) = workspace.ancestors().find_map(git_folder_of) else {
        return folders;
    };
    // A worktree keeps its objects and refs in the main repository's folder.
    folders.extend(pointer(&found.join("commondir"), ""));
    folders.push(found);
    folders.dedup();
    folders
}

/// The root of the work tree around the real `folder`. One that holds the home folder, as a repository
/// of dotfiles does, is no project. `rules.go` has the twin.
pub fn work_tree_root<'a>(folder: &'a Path, real_home: Option<&Path>) -> Option<&'a Path> {
    let holds_home = |folder: &Path| {
        folder.parent().is_none() || real_home.is_some_and(|home| home.starts_with(folder))
    };
    let mut around = folder.ancestors().take_while(|folder| !holds_home(folder));
    around.find(|folder| has_git_entry(folder))
}

/// While a command runs in Codex's sandbox, each folder that it may write has an empty `.git` and a `.codex`.
fn has_git_entry(folder: &Path) -> bool {
    let is_there = |name: &str| folder.join(name).symlink_metadata().is_ok();
    let is_placeholder = || is_there(".codex") && is_there(".git/.") && !is_there(".git/HEAD");
    is_there(".git") && !is_placeholder()
}

fn git_folder_of(folder: &Path) -> Option<PathBuf> {
    let entry = folder.join(".git");
    let found = if entry.is_dir() {
        real(&entry)
    } else {
        pointer(&entry, "gitdir:")
    };
    found.filter(|found| found.join("HEAD").exists())
}

/// The git folder that a one-line file names.
fn pointer(file: &Path, label: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    let folder = real(&file.parent()?.join(text.strip_prefix(label)?.trim()))?;
    folder.join("HEAD").exists().then_some(folder)
}

fn real(path: &Path) -> Option<PathBuf> {
    super::resolve(path, true, None)
        .ok()
        .map(|resolved| resolved.path)
}
