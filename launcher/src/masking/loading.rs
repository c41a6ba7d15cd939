//! Decides on a dotenv file that a running program opens under `allowDotenv`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use gofence_judge::Fence;
use gofence_policy_core::{Access, Actor, Denial, PathRequest, Presence, Resolved};

use super::Secrets;
use super::dotenv::Selection;
use crate::confine::enclosing;
use crate::lock;
use crate::session::Session;

/// An application may have written these files' values to a log in an earlier call.
const KNOWN_AHEAD: [&str; 4] = [".env", ".env.local", ".env.development", ".dev.vars"];

impl Secrets {
    pub(crate) fn known_ahead(fence: &Fence) -> Self {
        let secrets = Self::default();
        if fence.policy().allow_dotenv {
            let mut folders = vec![fence.workspace().to_owned(), fence.working_folder()];
            folders.dedup();
            let usual = folders
                .iter()
                .flat_map(|folder| KNOWN_AHEAD.map(|name| folder.join(name)));
            for file in usual.chain(loaded_before(fence)).collect::<BTreeSet<_>>() {
                let is_guarded = || {
                    fence
                        .path(&PathRequest::new(&file, Access::Read, Actor::Argument))
                        .is_err()
                };
                // What cannot be learnt now is refused when it is opened.
                if file.is_file() && is_guarded() {
                    _ = secrets.learn(&file, Selection::Credentials);
                }
            }
        }
        secrets
    }
}

/// Lists the files that this workspace's runs have loaded, one to a line. The name has the format's version.
fn list_of_loaded(fence: &Fence) -> Option<PathBuf> {
    Some(
        fence
            .scratch()?
            .with_file_name(format!("dotenv-1-{}", fence.workspace_key())),
    )
}

fn loaded_before(fence: &Fence) -> Vec<PathBuf> {
    let list = list_of_loaded(fence).and_then(|list| fs::read_to_string(list).ok());
    list.unwrap_or_default()
        .lines()
        .map(PathBuf::from)
        .collect()
}

fn note_loaded(fence: &Fence, file: &Path) -> io::Result<()> {
    if let Some(list) =
        list_of_loaded(fence).filter(|_| !loaded_before(fence).iter().any(|it| it == file))
    {
        let mut list = File::options().create(true).append(true).open(list)?;
        list.write_all(format!("{}\n", file.display()).as_bytes())?;
    }
    Ok(())
}

impl Session {
    /// What is no application may use only a file that this run made.
    pub(crate) fn lift_dotenv_guard(
        &self,
        denial: Box<Denial>,
        request: &PathRequest,
        real: &Resolved,
        is_application: impl FnOnce() -> bool,
    ) -> Result<(), Box<Denial>> {
        if !self.fence().is_only_dotenv(request, real) {
            return Err(denial);
        }
        let is_read = request.access == Access::Read;
        if lock(&self.new_dotenv_files).contains(&real.path)
            || is_read && real.presence != Presence::Present
        {
            return Ok(());
        }
        if !is_read || !is_application() {
            return Err(denial);
        }
        let (cause, hint) = if self.secrets.are_masked.load(Ordering::Relaxed) {
            match self.secrets.learn(&real.path, Selection::All) {
                Ok(()) => {
                    // This run is masked either way.
                    _ = note_loaded(self.fence(), &real.path);
                    return Ok(());
                }
                Err(error) => (error.to_string(), "Ask the user."),
            }
        } else if enclosing::is_there() {
            // The gofence around this one decides again, and relays the output.
            return Ok(());
        } else {
            let hint = "Run it under `gofence run`, or ask the user for the value that you need.";
            ("gofence does not relay this program's output".into(), hint)
        };
        Err(Box::new(Denial {
            reason: format!(
                "{}, and its values cannot be masked: {cause}",
                denial.reason
            ),
            hint: hint.into(),
            ..*denial
        }))
    }
}
