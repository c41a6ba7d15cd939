//! The audit log: JSON Lines, one [`Record`] each.
//!
//! This is a stored format. A release may add fields without raising the version, so readers ignore
//! those that they do not know; it never changes the meaning of one.

mod reader;
mod summary;
mod writer;

use gofence_policy_core::{Kind, Operation};
use serde::{Deserialize, Serialize};

pub use reader::{ReadError, read};
pub use summary::{Counts, Summary};
pub(crate) use writer::Log;

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// The policy does not allow an operation.
    Denial,
    /// The user or the approver was asked.
    Approval,
    /// A command or script is about to start.
    Command,
    /// It has ended.
    Exit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub version: u32,
    pub time: jiff::Timestamp,
    /// The same in all records of one `gofence` call or one run of a binary.
    pub run: String,
    pub event: Event,
    pub operation: Operation,
    /// The rule that decided, or the key that lacks one.
    pub rule: String,
    /// Why the policy does not allow it; absent for commands and exits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// Whether the operation went ahead, as a denied one does in audit mode.
    pub allowed: bool,
    /// Pairs an exit with its command, within a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<u64>,
    /// 128+n after signal n. Absent if the command did not start, or nobody waited for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,

    // The rest is there only with `detail: full`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The command that was judged, or the one that attempted the operation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub argv: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
}
