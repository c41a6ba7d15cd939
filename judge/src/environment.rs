//! Where a script or a command starts, and with which variables. The launcher starts it just so.

use std::ffi::OsString;
use std::path::PathBuf;

use gofence_policy_core::resolve;

use crate::Fence;

pub type Environment = Vec<(OsString, OsString)>;

/// They make bash read a script in a way that the judge did not.
const STEERS_BASH: &[&str] = &[
    "SHELLOPTS",
    "BASHOPTS",
    "CDPATH",
    "GLOBIGNORE",
    "EXECIGNORE",
    "PS4",
];

impl Fence {
    /// Unless the caller chose one: the current folder if that is in the workspace, and otherwise the workspace.
    pub fn working_folder(&self) -> PathBuf {
        if let Some(chosen) = &self.script_folder {
            return chosen.clone();
        }
        let current = resolve(&self.start().folder, true, None).map(|resolved| resolved.path);
        let inside = current
            .ok()
            .filter(|current| current.starts_with(self.workspace()));
        inside.unwrap_or_else(|| self.workspace().to_owned())
    }

    /// The variables that are not hidden, with the scratch folder as the temp folder.
    pub fn command_environment(&self) -> Environment {
        let mut variables = self.policy().visible_variables();
        if self.scratch().is_some() {
            let names: &[&str] = if cfg!(windows) {
                &["TMPDIR", "TMP", "TEMP"]
            } else {
                &["TMPDIR"]
            };
            let scratch = &self.start().scratch;
            variables.retain(|(name, _)| !names.iter().any(|temp| name == temp));
            variables.extend(names.iter().map(|name| (name.into(), scratch.into())));
        }
        variables
    }

    pub fn script_environment(&self) -> Environment {
        let mut variables = self.command_environment();
        variables.retain(|(name, _)| {
            let name = name.to_string_lossy();
            !is_bash_code(&name) && !STEERS_BASH.contains(&&*name)
        });
        variables
    }
}

/// Whether bash runs the value of this variable when it starts.
pub fn is_bash_code(name: &str) -> bool {
    name == "BASH_ENV" || name.starts_with("BASH_FUNC_")
}
