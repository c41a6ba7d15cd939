//! The reasons and hints of path, host, variable and signal denials. The Go runtime gets them in
//! the compiled policy, so that both sides say the same.

use std::borrow::Cow;

use crate::{Kind, Origin, Rule};

#[derive(Clone)]
pub struct Wording {
    pub kind: Kind,
    pub rule: Cow<'static, str>,
    pub origin: Option<Origin>,
    pub reason: Cow<'static, str>,
    pub hint: Cow<'static, str>,
}

impl Wording {
    /// For an entry of the deny list `key`.
    pub fn denied_by<P>(key: &'static str, rule: &Rule<P>) -> Self {
        let matches = format!("matches `{}` in {key}", rule.text);
        let reason = match &rule.reason {
            Some(reason) => format!("{} ({matches})", reason.trim_end_matches('.')),
            None => matches,
        };
        let hint = rule
            .hint
            .clone()
            .map_or(Cow::Borrowed(KEEP_OUT), Cow::Owned);
        Self {
            kind: Kind::Denied,
            rule: rule.label(key).into(),
            origin: Some(rule.origin.clone()),
            reason: reason.into(),
            hint,
        }
    }

    pub const fn fixed(
        kind: Kind,
        rule: &'static str,
        reason: &'static str,
        hint: &'static str,
    ) -> Self {
        Self {
            kind,
            rule: Cow::Borrowed(rule),
            origin: None,
            reason: Cow::Borrowed(reason),
            hint: Cow::Borrowed(hint),
        }
    }
}

const KEEP_OUT: &str = "Do without it, or stop and ask the user; do not look for another way in.";

pub const KEEP_TMPDIR: &str = "Write under $TMPDIR, and keep that variable in the command's environment, \
    or ask the user to add the path to allowedPaths.";

pub const UNLISTED_READ: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowedReadPaths",
    "outside allowedPaths and allowedReadPaths",
    "Ask the user to add the path to allowedReadPaths.",
);
pub const UNLISTED_WRITE: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowedPaths",
    "outside allowedPaths",
    "Write under the workspace or os.TempDir(), or ask the user to add the path to allowedPaths.",
);
/// For a policy under which "write under the workspace" would be wrong advice.
pub const UNLISTED_WRITE_NO_WORKSPACE: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowedPaths",
    "outside allowedPaths",
    "Write under os.TempDir(), or ask the user to add the path to allowedPaths.",
);
pub const HOME_WORKSPACE: Wording = Wording::fixed(
    Kind::Unlisted,
    "workspace",
    "the workspace defaults to the start folder, which is not writable when it is the home folder or above it",
    "Start in a project folder, or ask the user to set `workspace` in the policy.",
);
pub const TAKEN_TEMP_NAME: Wording = Wording::fixed(
    Kind::Unlisted,
    "temp.allowNewNames",
    "it is in a shared temp folder, and no run in this workspace made it",
    "Choose a name that is not taken, or write under $TMPDIR.",
);
pub const OTHER_WORKSPACES_TEMP: Wording = Wording::fixed(
    Kind::Unlisted,
    "temp",
    "it is another workspace's temp file",
    "Choose a name that is not taken, or use $TMPDIR.",
);
pub const PROTECTED: Wording = Wording::fixed(
    Kind::Invariant,
    "protected",
    "the policy in force, the audit log, gofence and its cache are never writable",
    "Ask the user to make this change.",
);
pub const STORE: Wording = Wording::fixed(
    Kind::Invariant,
    "store",
    "gofence keeps what undo has saved there, and it is never readable or writable",
    "Use `gofence history` to see what a run changed, and `gofence undo` to put it back.",
);
pub const UNRESOLVED: Wording = Wording::fixed(
    Kind::Invariant,
    "unresolved",
    "gofence cannot tell where this path leads, or what this folder holds",
    "Use a shorter path without links. If the folder cannot be listed, ask the user to move or remove it.",
);
pub const FOREIGN_ENVIRONMENT: Wording = Wording::fixed(
    Kind::Denied,
    "deniedEnv",
    "another process's environment may hold variables that deniedEnv hides",
    KEEP_OUT,
);
pub const UNLISTED_HOST: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowedHosts",
    "outside allowedHosts",
    "Work without this host, or ask the user to add it to allowedHosts.",
);
pub const UNLISTED_SOCKET: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowedHosts",
    "a unix socket needs its own entry in allowedHosts",
    "Work without this socket, or ask the user to add it to allowedHosts.",
);
pub const UNLISTED_LISTEN: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowedListen",
    "outside allowedListen",
    "Most policies allow 127.0.0.1; otherwise ask the user to add the address to allowedListen.",
);
pub const FOREIGN_PROCESS: Wording = Wording::fixed(
    Kind::Invariant,
    "allowSignals",
    "the program did not start this process",
    "Ask the user to stop it, or to set allowSignals: true.",
);
pub const SYSTEM_CHANGE: Wording = Wording::fixed(
    Kind::Invariant,
    "system",
    "this call changes the system, or what paths mean, and only the open preset allows it",
    "Ask the user to make this change.",
);
pub const UNKNOWN_CALL: Wording = Wording::fixed(
    Kind::Invariant,
    "unknown",
    "this function is newer than gofence, which has no check for it",
    "Use package os or syscall, or an earlier release of the module, or ask the user to upgrade gofence.",
);
