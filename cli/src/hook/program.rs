//! How settings and commands name gofence, and how a command finds it.

use std::env;
use std::io;
use std::path::{Path, PathBuf};

use gofence_judge::command_line;
use gofence_policy_core::{folders, real};

use super::{Hook, key};

const NAME: &str = "gofence";

/// The path that it was started by, if that leads to it. A package manager's link outlasts an upgrade.
pub fn own_path() -> io::Result<PathBuf> {
    let file = env::current_exe()?;
    let started = env::args_os().next().and_then(|it| which::which(it).ok());
    let started = started.and_then(|it| std::path::absolute(it).ok());
    Ok(started.filter(|it| real(it) == real(&file)).unwrap_or(file))
}

/// `gofence`, if the `PATH` leads from that to `program`.
pub fn bare_name(program: &Path) -> Option<&'static Path> {
    let found = which::which(NAME).ok()?;
    (found.is_absolute() && real(&found) == real(program)).then_some(NAME.as_ref())
}

/// The path as one word of a shell's, in quotes only if it needs them.
pub fn word(path: &Path) -> String {
    command_line(&[path.to_string_lossy().into()])
}

/// `PROGRAM hook AGENT [--project] [--policy P]`, for a shell.
pub fn invocation(program: &Path, hook: Hook) -> String {
    format!("{} hook {}", word(program), arguments(hook))
}

/// What follows `hook` there, and `setup` in the command that installs it.
pub fn arguments(hook: Hook) -> String {
    let scope = if hook.is_projects { " --project" } else { "" };
    let policy = hook.policy.map(|it| format!(" --policy {}", word(it)));
    let agent = hook.agent.facts().name;
    format!("{agent}{scope}{}", policy.unwrap_or_default())
}

/// Adds to the `PATH` what the model is told that it has: `gofence undo`, and the agent's own programs.
/// No other thread may be running.
pub fn complete_search_path(hook: Hook) {
    let is_missing = |name: &str| which::which(name).is_err();
    let own = is_missing(NAME).then(|| Some(own_path().ok()?.parent()?.to_owned()));
    let bundled = hook.agent.bundled_programs().into_iter();
    let linked = bundled.filter_map(|(name, file)| is_missing(name).then(|| link(name, &file))?);
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(own.flatten()).chain(linked);
    if let Ok(path) = env::join_paths(Vec::from_iter(folders)) {
        // SAFETY: this process has only one thread.
        unsafe { env::set_var("PATH", path) };
    }
}

/// A folder in which `name` leads to `file`.
fn link(name: &str, file: &Path) -> Option<PathBuf> {
    let links = folders::cache()?.join("links");
    let folder = links.join(key(&[name, file.to_str()?]));
    if !folder.join(name).exists() {
        std::fs::create_dir_all(&folder).ok()?;
        #[cfg(unix)]
        let _ = std::os::unix::fs::symlink(file, folder.join(name));
    }
    Some(folder)
}
