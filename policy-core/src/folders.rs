//! Where gofence keeps its own files.

use std::env;
use std::path::{Path, PathBuf};

/// `GOFENCE_CACHE`, else `gofence` in the user's cache folder.
pub fn cache() -> Option<PathBuf> {
    absolute_variable("GOFENCE_CACHE")
        .or_else(|| Some(user_folder("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache")?.join("gofence")))
}

/// The policy file that applies when none is named.
pub fn default_policy() -> Option<PathBuf> {
    let config = user_folder("XDG_CONFIG_HOME", "APPDATA", ".config")?;
    Some(config.join("gofence").join("policy.yaml"))
}

/// Undo's store, and then the places where it would be with fewer variables set.
pub(crate) fn stores(state_home: Option<&Path>, home: Option<&Path>) -> Vec<PathBuf> {
    let local = cfg!(windows).then(|| absolute_variable("LOCALAPPDATA"));
    let places = [
        state_home.map(|folder| folder.join("gofence")),
        // Beside the cache, which anyone may delete.
        local.flatten().map(|folder| folder.join("gofence-state")),
        home.map(|home| home.join(".local").join("state").join("gofence")),
    ];
    places.into_iter().flatten().collect()
}

pub(crate) fn state_home() -> Option<PathBuf> {
    absolute_variable("XDG_STATE_HOME")
}

pub fn home() -> Option<PathBuf> {
    env::home_dir().filter(|home| home.is_absolute())
}

/// The private folder in `temp` that holds this user's scratch folders.
pub fn scratch_parent(temp: &Path) -> PathBuf {
    #[cfg(unix)]
    let name = format!("gofence-{}", rustix::process::geteuid().as_raw());
    #[cfg(not(unix))]
    let name = "gofence";
    temp.join(name)
}

/// Stands for the process in the name of a workspace's lasting scratch folder.
pub const LASTING_OWNER: u32 = 0;

/// A short name for a workspace, by FNV-1a. `temp.go` has the twin.
pub(crate) fn workspace_key(real_workspace: &Path) -> String {
    let names: Vec<_> = crate::paths::names(real_workspace).collect();
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(1_099_511_628_211);
    let hash = names
        .join(&b'/')
        .iter()
        .fold(14_695_981_039_346_656_037, step);
    format!("{:014x}", hash >> 8)
}

/// The process that `folder` is the scratch folder of, if it is one. `initialize.go` has the twin.
pub fn scratch_owner(folder: &Path) -> Option<u32> {
    let parent = folder.parent()?;
    let (owner, time) = folder.file_name()?.to_str()?.split_once('-')?;
    let is_scratch =
        u64::from_str_radix(time, 16).is_ok() && scratch_parent(parent.parent()?) == parent;
    u32::from_str_radix(owner, 16).ok().filter(|_| is_scratch)
}

/// Whether a sandbox around this process, and not the process itself, chose `scratch`.
pub fn is_inherited(scratch: &Path) -> bool {
    scratch_owner(scratch) != Some(std::process::id())
}

fn user_folder(xdg: &str, windows: &str, in_home: &str) -> Option<PathBuf> {
    absolute_variable(if cfg!(windows) { windows } else { xdg })
        .or_else(|| Some(home()?.join(in_home)))
}

fn absolute_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}
