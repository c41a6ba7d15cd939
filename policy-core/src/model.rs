//! The compiled policy: presets, files and flags merged, with one field per YAML key.
//! It does not depend on where it runs; [`crate::BoundPolicy`] binds it to a place.

use std::ffi::OsString;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::rule::ends_in;
use crate::{
    CommandPattern, HostPattern, ImportPattern, NamePattern, Operator, Origin, PathPattern, Rule,
};

/// The default allows nothing and denies nothing; presets build on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    /// `enabled: false`.
    pub disabled: bool,
    /// Built on the `open` preset: no scratch folder, and calls such as `mount` are allowed.
    pub open: bool,
    pub mode: Mode,
    /// Absolute. `None` is the folder that the program starts in.
    pub workspace: Option<NativePath>,
    pub allowed_paths: Vec<Rule<PathPattern>>,
    pub allowed_read_paths: Vec<Rule<PathPattern>>,
    pub denied_paths: Vec<Rule<PathPattern>>,
    pub denied_write_paths: Vec<Rule<PathPattern>>,
    pub allowed_commands: Vec<Rule<CommandPattern>>,
    pub denied_commands: Vec<Rule<CommandPattern>>,
    pub denied_operators: Vec<Rule<Operator>>,
    pub allow_signals: bool,
    pub allow_network: bool,
    pub allowed_hosts: Vec<Rule<HostPattern>>,
    pub denied_hosts: Vec<Rule<HostPattern>>,
    pub allowed_listen: Vec<Rule<HostPattern>>,
    pub denied_env: Vec<Rule<NamePattern>>,
    pub imports: Vec<Rule<ImportPattern>>,
    pub fetch_modules: bool,
    pub interactive: bool,
    /// A program and its arguments; empty for the terminal.
    pub approver: Vec<String>,
    pub limits: Limits,
    pub audit: Option<Audit>,
    pub confinement: Confinement,
    /// Absolute paths that no rule can make writable: the policy files in force, the audit log,
    /// gofence and its cache.
    pub protected: Vec<NativePath>,
    pub undo: Undo,
    /// `workspace: "@git-root"`. It counts only while `workspace` is `None`.
    pub workspace_is_git_root: bool,
    pub allow_unknown_targets: bool,
    pub allow_dotenv: bool,
    pub allow_tool_credentials: bool,
    pub jobs: Jobs,
    pub temp: Temp,
}

impl Policy {
    pub fn allows_whole_workspace(&self) -> bool {
        self.allowed_paths
            .iter()
            .any(|rule| !rule.exception && rule.pattern.is_whole_workspace())
    }

    /// Whether it has the commands of the `workspace` preset.
    pub fn extends_workspace(&self) -> bool {
        let mut origins = self.allowed_commands.iter().map(|rule| &rule.origin);
        origins.any(|origin| matches!(origin, Origin::Preset { name, .. } if &**name == "commands/workspace"))
    }

    /// True when a command needs no judge, confinement, limit or record.
    pub fn leaves_commands_alone(&self) -> bool {
        let is_unlimited = self.limits.timeout.is_none()
            && self.limits.max_processes.is_none()
            && self.limits.max_memory.is_none();
        !self.judges_commands()
            && self.confinement == Confinement::Off
            && is_unlimited
            && self.audit.is_none()
            && self.undo_mode() == UndoMode::Off
    }

    pub fn undo_mode(&self) -> UndoMode {
        if self.disabled {
            UndoMode::Off
        } else {
            self.undo.mode
        }
    }

    /// False when no rule could refuse a command, so that a script need not be understood to run.
    pub fn judges_commands(&self) -> bool {
        let allows_all = ends_in(&self.allowed_commands, |rule| rule.text == "*");
        let writes_all = ends_in(&self.allowed_paths, |rule| rule.text == "/");
        let denies_nothing = self.denied_commands.is_empty()
            && self.denied_operators.is_empty()
            && self.denied_paths.is_empty()
            && self.denied_write_paths.is_empty();
        !(self.disabled || self.open && allows_all && writes_all && denies_nothing)
    }

    /// Whether commands can read what the allow lists keep from a Go program: only deny rules bind
    /// a command's reads.
    pub fn commands_read_more(&self) -> bool {
        let reads_all = |rules: &[Rule<PathPattern>]| {
            let mut since_exception = rules.iter().rev().take_while(|rule| !rule.exception);
            since_exception.any(|rule| matches!(&*rule.text, "/" | "/*" | "/**"))
        };
        let runs_commands =
            self.interactive || self.allowed_commands.iter().any(|rule| !rule.exception);
        runs_commands
            && !self.disabled
            && self.mode == Mode::Enforce
            && !reads_all(&self.allowed_paths)
            && !reads_all(&self.allowed_read_paths)
    }

    /// Whether network rules were added to the `open` preset, and its confinement left off.
    pub fn is_open_but_limits_network(&self) -> bool {
        self.is_open_and_unconfined() && !(self.allows_every_host() && self.denied_hosts.is_empty())
    }

    pub fn is_open_and_unconfined(&self) -> bool {
        self.open && !self.disabled && self.confinement == Confinement::Off
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    Enforce,
    Audit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Confinement {
    #[default]
    Auto,
    Require,
    Off,
}

/// `None` is no limit. Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub timeout: Option<Duration>,
    pub max_output: Option<u64>,
    pub max_processes: Option<u64>,
    pub max_memory: Option<u64>,
    pub max_command_length: Option<u64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Some(Duration::from_secs(30)),
            max_output: Some(10_000_000),
            max_processes: Some(50),
            max_memory: None,
            max_command_length: Some(100_000),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// Absolute.
    pub file: NativePath,
    pub detail: AuditDetail,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum AuditDetail {
    #[default]
    Patterns,
    Full,
}

/// `None` is no limit. Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    /// As written. [`Policy::undo_mode`] gives the one in force.
    pub mode: UndoMode,
    pub skip_paths: Vec<Rule<PathPattern>>,
    pub keep: Option<Duration>,
    /// Of the whole store.
    pub max_size: Option<u64>,
    /// For a file that has to be copied.
    pub max_file_size: Option<u64>,
    /// Whether a bare binary prints the undo line.
    pub announce: bool,
}

impl Default for Undo {
    fn default() -> Self {
        Self {
            mode: UndoMode::Off,
            skip_paths: Vec::new(),
            keep: Some(Duration::from_secs(7 * 24 * 60 * 60)),
            max_size: Some(2_000_000_000),
            max_file_size: Some(256_000_000),
            announce: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UndoMode {
    /// A change that cannot be saved goes ahead, and is reported.
    Auto,
    /// It is denied.
    Require,
    Off,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Temp {
    /// Whether a workspace's runs share one scratch folder.
    pub lasting: bool,
    /// Whether a run may make new names in the system's temp folder.
    pub allow_new_names: bool,
}

/// `None` is no limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Jobs {
    pub enabled: bool,
    pub lifetime: Option<Duration>,
    /// In bytes.
    pub max_log: Option<u64>,
}

impl Default for Jobs {
    fn default() -> Self {
        Self {
            enabled: false,
            lifetime: Some(Duration::from_secs(8 * 60 * 60)),
            max_log: Some(10_000_000),
        }
    }
}

/// A path that can be serialised even when it is not UTF-8, which `PathBuf` cannot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NativePath(OsString);

impl From<PathBuf> for NativePath {
    fn from(path: PathBuf) -> Self {
        Self(path.into_os_string())
    }
}

impl Deref for NativePath {
    type Target = Path;

    fn deref(&self) -> &Path {
        Path::new(&self.0)
    }
}
