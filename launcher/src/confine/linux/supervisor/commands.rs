//! Judges what a running command starts, at any depth: by the deny rules alone.

use gofence_policy_core::{Access, Denial};

use super::caller::{Caller, Seen};
use super::locate::Located;
use super::{Supervisor, Verdict, git};
use crate::clearance::{command_line, shown_argv};
use crate::confine::system::calls::Name;

impl Supervisor {
    pub(super) fn execute(&self, caller: &Caller, name: Name, argv: u64) -> Seen<Verdict> {
        let program = Located::of(caller, name)?;
        // A search of the PATH tries each folder in turn.
        if !program.exists() {
            return Ok(Verdict::Proceed);
        }
        let readable = self.access(caller, &program, Access::Read);
        if readable != Verdict::Proceed {
            return Ok(readable);
        }
        let (argv, cwd) = (caller.strings(argv)?, caller.opened(libc::AT_FDCWD)?);
        Ok(
            match self
                .of
                .session
                .fence()
                .descendant(&program.written, &argv, &cwd)
            {
                Err(denial) if !git::is_delegating(caller, &program.written) => {
                    let argv = shown_argv(&program.written, &argv);
                    // One name for all the places on the PATH where the caller will now try it.
                    let denial = Denial {
                        target: command_line(&argv),
                        ..*denial
                    };
                    self.settle_for(argv, caller, denial)
                }
                _ => Verdict::Proceed,
            },
        )
    }
}
