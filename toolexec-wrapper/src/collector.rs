//! The go command spends a fifth of a warm run collecting a heap of a few megabytes, so
//! `gofence run` lets it wait for a large one. Its tools, which run many at once, keep their defaults.

use std::env;
use std::process::Command;

const SETTINGS: [(&str, &str); 2] = [("GOGC", "off"), ("GOMEMLIMIT", "400MiB")];
const MARK: &str = "GOFENCE_RELAXED_COLLECTOR";

/// Leaves the user's own settings alone.
pub(crate) fn relax(go: &mut Command) {
    if SETTINGS.iter().all(|(name, _)| env::var_os(name).is_none()) {
        go.envs(SETTINGS).env(MARK, "1");
    }
}

/// Undoes [`relax`] for a command that the wrapper starts.
pub(crate) fn restore(tool: &mut Command) {
    if env::var_os(MARK).is_some() {
        SETTINGS
            .iter()
            .for_each(|(name, _)| _ = tool.env_remove(name));
    }
}
