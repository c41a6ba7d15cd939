//! Finds out which layers of confinement this kernel, and whatever already confines gofence, allow.

use std::{fs, io, ptr};

use libc::{
    SECCOMP_FILTER_FLAG_NEW_LISTENER, SECCOMP_FILTER_FLAG_TSYNC_ESRCH,
    SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, c_ulong,
};
use rustix::thread::{SecureComputingMode, secure_computing_mode, set_no_new_privs};

use super::filter::{Filter, on_own_thread};
use crate::confine::{PROTECTIONS, Protection};
use crate::unix::retry;

/// Version 1 refuses every rename between folders, which ordinary work needs.
const OLDEST_LANDLOCK: i64 = 2;
const LANDLOCK_WITH_SCOPES: i64 = 6;

/// Each layer, or why it is missing.
pub(crate) struct Kernel {
    /// The ABI version.
    pub(super) landlock: Result<i64, String>,
    pub(super) seccomp: Result<(), String>,
    /// The flags for a filter with a listener.
    pub(super) supervisor: Result<c_ulong, String>,
}

impl Kernel {
    pub(crate) fn probe() -> Self {
        let seccomp = if accepts(0) {
            Ok(())
        } else {
            Err("seccomp is not available".to_owned())
        };
        Self {
            landlock: landlock(),
            supervisor: seccomp.clone().and_then(|()| supervisor()),
            seccomp,
        }
    }

    /// Whether a bare binary's commands can be supervised only with that binary's help.
    pub(crate) fn needs_memory_proxy(&self) -> bool {
        self.supervisor.is_ok() && !strangers_may_read_memory()
    }

    pub(super) fn scopes_signals(&self) -> bool {
        matches!(self.landlock, Ok(LANDLOCK_WITH_SCOPES..))
    }

    pub(crate) fn supervises(&self) -> bool {
        self.supervisor.is_ok()
    }

    pub(crate) fn protections(&self) -> Vec<Protection> {
        let (landlock, supervisor) = (self.landlock.clone(), self.supervisor.clone());
        let landlock = landlock.map(|version| format!("Landlock, ABI {version}"));
        let supervisor = supervisor.map(|_| "the seccomp supervisor".to_owned());
        let signals = if self.scopes_signals() {
            landlock.clone()
        } else {
            supervisor.clone()
        };
        let seccomp = self.seccomp.clone().map(|()| "seccomp".to_owned());
        let (paths, commands, sockets) = (supervisor.clone(), supervisor.clone(), supervisor);
        let states = [landlock, paths, commands, sockets, seccomp, signals];
        std::iter::zip(PROTECTIONS, states)
            .map(|(name, state)| Protection { name, state })
            .collect()
    }
}

fn landlock() -> Result<i64, String> {
    const ASK_VERSION: u32 = 1;
    let (call, no_rules) = (libc::SYS_landlock_create_ruleset, ptr::null::<u8>());
    // SAFETY: with this flag the null pointer is not read.
    match retry(|| unsafe { libc::syscall(call, no_rules, 0usize, ASK_VERSION) }) {
        Ok(version) if version >= OLDEST_LANDLOCK => Ok(version),
        Ok(_) => Err("Landlock needs Linux 5.19".into()),
        Err(_) => Err("Landlock is not available".into()),
    }
}

fn supervisor() -> Result<c_ulong, String> {
    // The second flag is only a sign that the kernel can let a call go on, as the supervisor needs.
    if !accepts(SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH) {
        return Err("seccomp user notification is not available".into());
    }
    // Without this flag a signal can interrupt a call that is being judged.
    let steady = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    let flags = if accepts(steady) {
        steady
    } else {
        SECCOMP_FILTER_FLAG_NEW_LISTENER
    };
    let is_filtered = secure_computing_mode() != Ok(SecureComputingMode::Disabled);
    if is_filtered && try_listener(flags).is_err() {
        return Err(
            "another supervisor, such as an outer gofence, already serves this process".into(),
        );
    }
    // A command's number would lead to another process's folder.
    if !crate::procfs::is_of_own_namespace() {
        return Err("/proc belongs to another process namespace, as in some sandboxes".into());
    }
    // At level 2 only an administrator may, and at 3 nobody.
    let (scope, is_root) = (yama_scope(), rustix::process::geteuid().is_root());
    if scope >= if is_root { 3 } else { 2 } {
        return Err("kernel.yama.ptrace_scope forbids reading a command's memory".into());
    }
    Ok(flags)
}

/// The kernel checks the flags before it finds that there is no program.
fn accepts(flags: c_ulong) -> bool {
    let (mode, no_program) = (libc::SECCOMP_SET_MODE_FILTER, ptr::null::<u8>());
    // SAFETY: the kernel checks the null pointer.
    let result = retry(|| unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, no_program) });
    result.is_err_and(|error| error.raw_os_error() == Some(libc::EFAULT))
}

/// A chain of filters has only one listener, and the only way to find one is to try to add another.
fn try_listener(flags: c_ulong) -> io::Result<()> {
    on_own_thread(|| {
        set_no_new_privs(true)?;
        Filter::idle(flags).install().map(drop)
    })
}

/// Whether a process that is no ancestor, as a bare binary's broker is not, can look into a command.
pub(super) fn strangers_may_read_memory() -> bool {
    let known = 1u8;
    yama_scope() == 0
        && crate::procfs::read_memory(std::process::id(), &raw const known as u64, &mut [0]).is_ok()
}

fn yama_scope() -> u8 {
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    scope.trim().parse().unwrap_or(0)
}
