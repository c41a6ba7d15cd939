//! One call of `gofence sh` or `gofence run`, which may leave a job behind.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use gofence_policy_core::Policy;

use crate::jobs::{self, Front, Job, Started};
use crate::last_folder::LastFolder;
use crate::session::Session;
use crate::{Error, scratch};

/// The default keeps no job.
#[derive(Default)]
pub struct Call {
    front: Option<Front>,
    pub(crate) last_folder: Option<LastFolder>,
    pub(crate) session: Option<Arc<Session>>,
    pub(crate) left: Option<(Job, Vec<Box<dyn Read + Send>>)>,
}

impl Call {
    /// Under a policy with jobs, this returns in a new process, so no other thread may be running.
    /// The old one exits with the code that [`Self::end`] is given, or else with the new one's.
    pub fn begin(policy: &Policy) -> Result<Self, Error> {
        let front = jobs::are_kept(policy).then(|| Front::fork(policy));
        Ok(Self {
            front: (front.transpose()).map_err(Error::to("start the process that keeps jobs"))?,
            ..Self::default()
        })
    }

    /// Has the call's script tell [`Self::last_folder`] where it ends.
    pub fn follow_folder(&mut self) -> Result<(), Error> {
        let opened = LastFolder::open().map_err(Error::to("follow the script's folder"))?;
        self.last_folder = Some(opened);
        Ok(())
    }

    /// `None` if the script failed, or left by `exit` or `exec`.
    pub fn last_folder(&mut self) -> Option<PathBuf> {
        self.last_folder.take()?.read()
    }

    pub(crate) fn keeps_jobs(&self) -> bool {
        self.front.is_some()
    }

    pub fn job(&self) -> Option<&Started> {
        self.left.as_ref()?.0.started()
    }

    /// For when all has been printed, and the process is about to exit. If there is a job, the caller
    /// gets `code` now, and this returns when the job has ended.
    pub fn end(self, code: u8) {
        // Freeing the policy piece by piece would only delay the exit.
        std::mem::forget(self.session);
        if let (Some(front), Some((job, output))) = (self.front, self.left) {
            let session = job.session().clone();
            job.keep(output, || front.release(code));
            scratch::tidy(session.fence(), std::process::id());
        }
    }
}
