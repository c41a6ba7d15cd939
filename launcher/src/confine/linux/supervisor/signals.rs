//! Keeps signals, and the other ways to control a process, among those that the session started and
//! the workspace's jobs.

use std::path::Path;

use super::caller::Caller;
use super::{Reply, Supervisor};
use crate::confine::review::{Attempt, Process};
use crate::launch::BASH_FLAGS;
use crate::unix::{group_of, kill};
use crate::{jobs, procfs};

impl Supervisor {
    /// `pid` is as `kill` takes it: a process, a group if negative, the caller's group if 0.
    pub(super) fn signal(&self, caller: &Caller, pid: i32, number: i32) -> Reply {
        if self.of.plan.signals_any_process {
            return Reply::Proceed;
        }
        if pid > 0 && self.is_spared_by_pkill(caller, pid as u32) {
            return Reply::Fail(libc::ESRCH);
        }
        let is_ours = pid == 0 || self.is_ours(pid.unsigned_abs());
        if pid > 0 && (is_ours || is_callers_own(caller, pid)) {
            return Reply::Proceed;
        }
        if !is_ours && jobs::signal(self.fence(), &self.of.forest, pid, number) {
            if pid < 0 {
                self.signal_members(pid.saturating_neg(), number);
            }
            return Reply::Done;
        }
        match pid {
            _ if number == 0 => Reply::Proceed,
            -1 => self.refuse_signal(caller, "every process"),
            0 => self.signal_group(caller, group_of(caller.thread as i32), number),
            ..0 => self.signal_group(caller, pid.saturating_neg(), number),
            _ if group_of(pid) < 0 => Reply::Proceed,
            _ => self.refuse_signal(caller, &format!("process {pid}")),
        }
    }

    pub(super) fn signal_by_handle(
        &self,
        caller: &Caller,
        descriptor: i32,
        number: i32,
        flags: u32,
    ) -> Reply {
        // `PIDFD_SIGNAL_PROCESS_GROUP`: to the group that the process leads.
        let to_group = flags & 4 != 0;
        match process_behind(caller, descriptor) {
            Some(pid @ 1..) => self.signal(caller, if to_group { -pid } else { pid }, number),
            _ => Reply::Proceed,
        }
    }

    pub(super) fn control(&self, caller: &Caller, pid: i32) -> Reply {
        let is_allowed = self.of.plan.signals_any_process
            || self.is_ours(pid as u32)
            || is_callers_own(caller, pid)
            || group_of(pid) < 0
            || jobs::signal(self.fence(), &self.of.forest, pid, 0);
        match is_allowed {
            true => Reply::Proceed,
            false => self.refuse_signal(caller, &format!("process {pid}")),
        }
    }

    pub(super) fn control_by_handle(&self, caller: &Caller, descriptor: i32) -> Reply {
        match process_behind(caller, descriptor) {
            Some(pid @ 1..) => self.control(caller, pid),
            _ => Reply::Proceed,
        }
    }

    /// A script's group is usually its caller's too, so `kill 0` must reach only our part of it.
    fn signal_group(&self, caller: &Caller, group: i32, number: i32) -> Reply {
        if group > 0 && self.of.forest.contains(group as u32) {
            return Reply::Proceed;
        }
        if self.signal_members(group, number) {
            Reply::Done
        } else if kill(-group, 0) {
            self.refuse_signal(caller, &format!("process group {group}"))
        } else {
            Reply::Proceed
        }
    }

    /// Says whether the session has any process in `group`.
    fn signal_members(&self, group: i32, number: i32) -> bool {
        let mut members = self.of.forest.members();
        members.retain(|&pid| group_of(pid as i32) == group);
        members.iter().for_each(|&pid| _ = kill(pid as i32, number));
        !members.is_empty()
    }

    /// `pkill -f server` also finds each shell above it, whose command line spells the pattern out.
    fn is_spared_by_pkill(&self, caller: &Caller, pid: u32) -> bool {
        let above = || std::iter::successors(caller.parent(), Caller::parent);
        self.fence().policy().jobs.enabled
            && caller.name() == "pkill"
            && procfs::read(pid, "cmdline").contains("pkill")
            && above().any(|process| process.thread == pid)
    }

    /// `pgrep -f server` would find the shell that runs the script, and its subshells, which `kill` then ends.
    pub(super) fn is_hidden_from_pgrep(&self, caller: &Caller, file: &Path) -> bool {
        let is_scripts = |words: Vec<u8>| {
            let flags = words
                .split(|&byte| byte == 0)
                .skip(1)
                .take(BASH_FLAGS.len());
            flags.eq(BASH_FLAGS.map(str::as_bytes))
        };
        self.fence().policy().jobs.enabled
            && file.starts_with("/proc")
            && file.ends_with("cmdline")
            && caller.name() == "pgrep"
            && std::fs::read(file).is_ok_and(is_scripts)
    }

    fn is_ours(&self, pid: u32) -> bool {
        self.of.forest.contains(pid) || self.of.program == Some(pid)
    }

    fn refuse_signal(&self, caller: &Caller, target: &str) -> Reply {
        let policy = |_| self.fence().policy().signal_foreign(target).map(drop);
        match self.decide(caller, Attempt::Other, policy) {
            Reply::Proceed => Reply::Proceed,
            _ => Reply::Fail(libc::EPERM),
        }
    }
}

fn process_behind(caller: &Caller, handle: i32) -> Option<i32> {
    // An open `/proc/PID` serves as a handle too.
    let of_folder = || {
        let folder = caller.opened(handle).ok()?;
        folder.strip_prefix("/proc").ok()?.to_str()?.parse().ok()
    };
    procfs::number(caller.thread, &format!("fdinfo/{handle}"), "Pid:").or_else(of_folder)
}

/// `abort` signals the caller itself, which may have lost its mark.
fn is_callers_own(caller: &Caller, pid: i32) -> bool {
    Caller::new(pid as u32, None).process() == caller.process() || has_own_numbers(caller)
}

/// In a process namespace that the tree made, as a browser does, every number is one of the tree's.
fn has_own_numbers(caller: &Caller) -> bool {
    let namespaces = [&caller.entry("ns/pid"), Path::new("/proc/self/ns/pid")];
    matches!(namespaces.map(std::fs::read_link), [Ok(theirs), Ok(ours)] if theirs != ours)
}
