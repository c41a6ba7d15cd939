//! What the store says of a run, apart from its changes.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::report::Counts;
use crate::stamp::Time;

/// The first frame of a journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    #[serde(with = "crate::format::native")]
    pub workspace: PathBuf,
    pub command: String,
    /// When it made its first change.
    pub started: Time,
    pub keep: Option<Duration>,
    pub undoes: Option<Undoes>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Undoes {
    pub run: String,
    /// The numbers of the changes that it undoes, if it leaves others for later.
    pub only: Option<Vec<u32>>,
    pub force: bool,
    /// The numbers of those that it could not put back; ascending, for an undo of a whole run.
    pub failed: Vec<u32>,
}

/// The only frame of a run's `job` file: the background job that goes on with it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub id: String,
    /// When the run's call ended.
    pub since: Time,
}

/// The first frame of an ended run's file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub header: Header,
    /// When it last began a change.
    pub last_change: Time,
    pub ended: Time,
    pub was_killed: bool,
    pub counts: Counts,
    /// Why some of its changes may have gone unseen.
    pub incomplete: Option<String>,
}
