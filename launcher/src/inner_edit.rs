//! A `gofence edit` inside a sandbox has its files judged by the gofence around it, which alone
//! knows the policy in force.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use gofence_judge::Verdict;
use gofence_policy_core::Denial;
use serde::{Deserialize, Serialize};

use crate::confine;
use crate::session::Session;

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    /// Absolute, and as the system encodes them, since a folder's name need not be text.
    files_to_edit: Vec<OsString>,
    dry_run: bool,
}

/// What the sandbox around this process refuses of an edit. `None` if there is none that answers.
pub fn refusals_of_enclosing(
    files: Vec<PathBuf>,
    dry_run: bool,
) -> io::Result<Option<Vec<Denial>>> {
    confine::ask_enclosing(&Request {
        files_to_edit: files.into_iter().map(PathBuf::into_os_string).collect(),
        dry_run,
    })
}

impl Session {
    /// What is only to be asked about or logged is left to the supervisor, which sees the writes.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has a supervisor")
    )]
    pub(crate) fn refusals_of_inner(&self, request: &Request) -> Vec<Denial> {
        let files = request.files_to_edit.iter().map(Path::new);
        let mut denials = self.fence().edit_denials(files, request.dry_run);
        denials.retain(|denial| self.verdict(denial) == Verdict::Deny);
        self.enforce(denials).err().unwrap_or_default()
    }
}
