//! Answers `gofence undo`, `history` and `jobs` inside the sandbox, which cannot reach the store,
//! and `gofence edit`, which does not know the policy.

use std::fs::File;
use std::io::{self, BufReader};
use std::os::unix::fs::FileExt;

use super::caller::Caller;
use super::{Reply, Supervisor};
use crate::{inner_edit, jobs};

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Request {
    Journal(gofence_journal::Request),
    Jobs(jobs::Request),
    Edit(inner_edit::Request),
}

impl Supervisor {
    /// `enclosing.rs` is the other end.
    pub(super) fn answer_inner(&self, caller: &Caller, descriptor: i32) -> Reply {
        if descriptor < 0 {
            return Reply::Done;
        }
        match self.serve_inner(caller, descriptor) {
            Ok(()) => Reply::Done,
            Err(error) => Reply::Fail(error.raw_os_error().unwrap_or(libc::EINVAL)),
        }
    }

    fn serve_inner(&self, caller: &Caller, descriptor: i32) -> io::Result<()> {
        let entry = caller.entry(&format!("fd/{descriptor}"));
        // Any other file would be written here with gofence's own rights.
        if entry.read_link()?.as_os_str() != "/memfd:gofence (deleted)" {
            return Err(io::Error::from_raw_os_error(libc::ENOTTY));
        }
        let file = File::options().read(true).write(true).open(entry)?;
        let answer = match serde_json::from_reader(BufReader::new(&file))? {
            Request::Journal(request) => {
                let streams: Vec<_> = (1..=2).flat_map(|stream| caller.opened(stream)).collect();
                serde_json::to_vec(&self.of.session.answer(&request, &streams))?
            }
            Request::Jobs(request) => {
                serde_json::to_vec(&jobs::answer(&request, self.fence(), true))?
            }
            Request::Edit(request) => {
                serde_json::to_vec(&self.of.session.refusals_of_inner(&request))?
            }
        };
        file.set_len(0)?;
        file.write_all_at(&answer, 0)
    }
}
