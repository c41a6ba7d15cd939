//! Decides on a dotenv file that a running program opens under `allowDotenv`.

use gofence_judge::Fence;
use gofence_policy_core::{Access, Actor, Denial, PathRequest, Presence, Resolved};

use super::Secrets;
use super::dotenv::Selection;
use crate::confine::enclosing;
use crate::lock;
use crate::session::Session;

/// An application may have written these files' values to a log in an earlier call.
const KNOWN_AHEAD: [&str; 4] = [".env", ".env.local", ".env.development", ".dev.vars"];

/// Whether a program's output passes through this gofence.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Relay {
    Here,
    /// It is a bare binary's.
    Elsewhere,
}

impl Relay {
    pub(crate) fn unless(is_bare: bool) -> Self {
        if is_bare { Self::Elsewhere } else { Self::Here }
    }
}

impl Secrets {
    pub(crate) fn known_ahead(fence: &Fence) -> Self {
        let secrets = Self::default();
        if fence.policy().allow_dotenv {
            let mut folders = vec![fence.workspace().to_owned(), fence.working_folder()];
            folders.dedup();
            for file in folders
                .iter()
                .flat_map(|folder| KNOWN_AHEAD.map(|name| folder.join(name)))
            {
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

impl Session {
    /// `relay` is `None` for a text tool, which may use only a file that this run made.
    pub(crate) fn lift_dotenv_guard(
        &self,
        denial: Box<Denial>,
        request: &PathRequest,
        real: &Resolved,
        relay: Option<Relay>,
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
        let (cause, hint) = match relay.filter(|_| is_read) {
            None => return Err(denial),
            // The gofence around this one decides again, and relays the output.
            Some(Relay::Elsewhere) if enclosing::is_there() => return Ok(()),
            Some(Relay::Elsewhere) => (
                "gofence does not relay a bare binary's output".into(),
                "Run it under `gofence run` or `gofence sh`, or ask the user for the value that you need.",
            ),
            Some(Relay::Here) => match self.secrets.learn(&real.path, Selection::All) {
                Ok(()) => return Ok(()),
                Err(error) => (error.to_string(), "Ask the user."),
            },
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
