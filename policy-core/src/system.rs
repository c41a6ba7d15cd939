//! Decisions on what lies outside the program's own process tree.

use crate::{Decision, Denial, Grant, Operation, Policy, wording};

impl Policy {
    /// Whether a process outside the program's own tree may be signalled.
    pub fn signal_foreign(&self, target: &str) -> Decision<'_> {
        if self.allow_signals || self.disabled {
            return Ok(Grant::Because("allowSignals: true"));
        }
        Err(Denial::new(
            Operation::Signal,
            target,
            wording::FOREIGN_PROCESS,
        ))
    }

    /// Whether a call such as `mount`, `chroot` or `reboot` is allowed.
    pub fn change_system(&self, call: &str) -> Decision<'_> {
        if self.open || self.disabled {
            return Ok(Grant::Because("the open preset"));
        }
        Err(Denial::new(Operation::Write, call, wording::SYSTEM_CHANGE))
    }
}
