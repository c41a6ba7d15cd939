//! Lets a command read the clock's state through the calls that can also set it.

use super::caller::Caller;
use super::{Reply, Supervisor};

impl Supervisor {
    /// `request` is the address of a `timex`, which starts with what is to be changed.
    pub(super) fn adjust_clock(&self, caller: &Caller, request: u64) -> Reply {
        let only_reads = |modes| matches!(modes as u32, 0 | libc::ADJ_OFFSET_SS_READ);
        if self.of.plan.changes_system || caller.word(request).is_ok_and(only_reads) {
            Reply::Proceed
        } else {
            Reply::Fail(libc::EPERM)
        }
    }
}
