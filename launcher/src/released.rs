//! Released names that gofence itself no longer uses.

use gofence_judge::{Action, Verdict};
use gofence_policy_core::Denial;

use crate::Session;

/// The denials of [`gofence_judge::Fence::assess`] on a script.
pub fn check_script(session: &Session, script: &str) -> Vec<Denial> {
    session.fence().assess(Action::Script(script)).denials
}

/// [`crate::serve_bare`], with the fence as it is.
pub fn serve_bare_program() -> Result<(), crate::Error> {
    crate::serve_bare(|fence| fence)
}

impl Session {
    /// The same as [`Self::enforce`].
    pub fn settle(&self, denials: Vec<Denial>) -> Result<(), Vec<Denial>> {
        self.enforce(denials)
    }

    /// Whether `mode: audit` reports this denial and then allows the operation.
    pub fn is_audited(&self, denial: &Denial) -> bool {
        self.verdict(denial) == Verdict::Allow
    }
}
