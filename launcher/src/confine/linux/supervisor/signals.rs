//! Keeps signals among the processes that the session started.

use super::caller::Caller;
use super::{Supervisor, Verdict};
use crate::procfs;

impl Supervisor {
    /// `pid` is as `kill` takes it: a process, a group if negative, the caller's group if 0.
    pub(super) fn signal(&self, caller: &Caller, pid: i32, number: i32) -> Verdict {
        if number == 0 || self.of.session.policy().allow_signals {
            return Verdict::Proceed;
        }
        match pid {
            -1 => self.refuse_signal(caller, "every process"),
            0 => self.signal_group(caller, group_of(caller.thread), number),
            ..0 => self.signal_group(caller, pid.saturating_neg(), number),
            _ if self.is_ours(pid as u32) || group_of(pid as u32) < 0 => Verdict::Proceed,
            _ => self.refuse_signal(caller, &format!("process {pid}")),
        }
    }

    pub(super) fn signal_by_handle(
        &self,
        caller: &Caller,
        descriptor: i32,
        number: i32,
    ) -> Verdict {
        let of_pidfd = procfs::number(caller.thread, &format!("fdinfo/{descriptor}"), "Pid:");
        // An open `/proc/PID` serves as a handle too.
        let pid = of_pidfd.or_else(|| {
            caller
                .opened(descriptor)
                .ok()?
                .strip_prefix("/proc")
                .ok()?
                .to_str()?
                .parse()
                .ok()
        });
        pid.filter(|&pid| pid > 0)
            .map_or(Verdict::Proceed, |pid| self.signal(caller, pid, number))
    }

    /// A script's group is usually its caller's too, so `kill 0` must reach only our part of it.
    fn signal_group(&self, caller: &Caller, group: i32, number: i32) -> Verdict {
        if group <= 0 || self.of.forest.contains(group as u32) {
            return Verdict::Proceed;
        }
        let mut members = self.of.forest.members();
        members.retain(|&pid| group_of(pid) == group);
        // SAFETY: no pointers; members have positive pids, and signal 0 sends nothing.
        unsafe {
            if members.is_empty() {
                let exists = libc::killpg(group, 0) == 0;
                return if exists {
                    self.refuse_signal(caller, &format!("process group {group}"))
                } else {
                    Verdict::Proceed
                };
            }
            members
                .iter()
                .for_each(|&pid| _ = libc::kill(pid as i32, number));
        }
        Verdict::Done
    }

    fn is_ours(&self, pid: u32) -> bool {
        self.of.forest.contains(pid) || self.of.program == Some(pid)
    }

    fn refuse_signal(&self, caller: &Caller, target: &str) -> Verdict {
        match self
            .of
            .session
            .policy()
            .signal_foreign(target)
            .map_err(|denial| self.settle(caller, *denial))
        {
            Ok(_) | Err(Verdict::Proceed) => Verdict::Proceed,
            Err(_) => Verdict::Fail(libc::EPERM),
        }
    }
}

/// Negative when there is no such process.
fn group_of(pid: u32) -> i32 {
    // SAFETY: no pointers.
    unsafe { libc::getpgid(pid as i32) }
}
