//! Judges what a running command starts, at any depth: by the deny rules alone.

use gofence_policy_core::{Access, Denial};

use super::caller::{Caller, Seen};
use super::locate::Located;
use super::{Reply, Supervisor};
use crate::confine::review::Attempt;
use crate::confine::system::calls::Name;
use crate::requester::Requester;

impl Supervisor {
    pub(super) fn execute(&self, caller: &Caller, name: Name, argv: u64) -> Seen<Reply> {
        let program = Located::of(caller, name)?;
        // A search of the PATH tries each folder in turn.
        if !program.exists() {
            return Ok(Reply::Proceed);
        }
        let readable = self.access(caller, &program, Access::Read, Attempt::Other);
        if readable != Reply::Proceed {
            return Ok(readable);
        }
        let (argv, cwd) = (caller.strings(argv)?, caller.opened(libc::AT_FDCWD)?);
        let Err(denial) = self.fence().descendant(&program.written, &argv, &cwd) else {
            return Ok(Reply::Proceed);
        };
        let requester = Requester::starting(&program.written, &argv, &cwd);
        // One name for all the places on the PATH where the caller will now try it.
        let denial = Box::new(Denial {
            target: requester.command_line(),
            ..*denial
        });
        let ruling = self.review(caller, Attempt::Start(&program.written), |_| {
            Err(denial.clone())
        });
        Ok(self.enforce(caller, ruling, || requester))
    }
}
