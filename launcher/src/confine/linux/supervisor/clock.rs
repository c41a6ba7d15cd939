//! Lets a command read the clock's state through the calls that can also set it.

use super::caller::Caller;
use super::{Reply, Supervisor};

/// What `adjtime` passes when it only asks for the adjustment under way.
const READ_OFFSET: u32 = 0xa001;

impl Supervisor {
    /// `request` is the address of a `timex`, which starts with what is to be changed.
    pub(super) fn adjust_clock(&self, caller: &Caller, request: u64) -> Reply {
        let modes = caller.word(request).map(|word| word as u32);
        match modes {
            _ if self.of.plan.changes_system => Reply::Proceed,
            Ok(0 | READ_OFFSET) => Reply::Proceed,
            _ => Reply::Fail(libc::EPERM),
        }
    }
}
