//! Finds out which layers of confinement this kernel, and whatever already confines gofence, allow.
//! It goes by what works, since a kernel with backports can report more than it has.

use std::{fs, io, ptr};

use libc::{
    SECCOMP_FILTER_FLAG_NEW_LISTENER, SECCOMP_FILTER_FLAG_TSYNC_ESRCH,
    SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, c_ulong,
};
use rustix::thread::{SecureComputingMode, no_new_privs, secure_computing_mode, set_no_new_privs};

use super::enclosing;
use super::filter::{Filter, on_own_thread};
use super::landlock::Landlock;
use crate::confine::{PROTECTIONS, Protection};
use crate::procfs;
use crate::unix::retry;

/// Each layer, or why it is missing.
pub(crate) struct Kernel {
    pub(super) landlock: Result<Landlock, String>,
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
        let mut kernel = Self {
            landlock: Landlock::probe(),
            supervisor: seccomp.clone().and_then(|()| supervisor()),
            seccomp,
        };
        let is_filtered = secure_computing_mode() != Ok(SecureComputingMode::Disabled);
        if (is_filtered || no_new_privs() != Ok(false))
            && let Err(error) = on_own_thread(|| kernel.try_layers())
        {
            let why = format!("no thread can be confined: {error}");
            (kernel.landlock, kernel.supervisor) = (Err(why.clone()), Err(why.clone()));
            kernel.seccomp = Err(why);
        }
        kernel
    }

    /// What confines gofence already may refuse a layer that the kernel has. This confines the thread.
    fn try_layers(&mut self) -> io::Result<()> {
        set_no_new_privs(true)?;
        if let Ok(Err(error)) = self.landlock.as_ref().map(Landlock::try_on_this_thread) {
            self.landlock = Err(format!("Landlock is refused to this process: {error}"));
        }
        let install = |flags| Filter::idle(flags).install();
        match self.supervisor.clone().map(install) {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(error)) => self.supervisor = Err(why_no_listener(&error)),
            Err(_) => {}
        }
        if let Ok(Err(error)) = self.seccomp.clone().map(|()| install(0)) {
            self.seccomp = Err(format!("seccomp is refused to this process: {error}"));
        }
        Ok(())
    }

    /// Whether a bare binary's commands can be supervised only with that binary's help.
    pub(crate) fn needs_memory_proxy(&self) -> bool {
        self.supervisor.is_ok() && !strangers_may_read_memory()
    }

    pub(super) fn scopes_signals(&self) -> bool {
        self.landlock.as_ref().is_ok_and(|it| it.scopes_signals)
    }

    pub(crate) fn supervises(&self) -> bool {
        self.supervisor.is_ok()
    }

    pub(crate) fn protections(&self) -> Vec<Protection> {
        let (landlock, supervisor) = (self.landlock.clone(), self.supervisor.clone());
        let landlock = landlock.map(|it| it.to_string());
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

fn supervisor() -> Result<c_ulong, String> {
    // The second flag is only a sign that the kernel can let a call go on, as the supervisor needs.
    if !accepts(SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH) {
        return Err("seccomp user notification is not available".into());
    }
    // A command's number would lead to another process's folder.
    if !procfs::is_of_own_namespace() {
        return Err("/proc belongs to another process namespace, as in some sandboxes".into());
    }
    // At level 2 only an administrator may, and at 3 nobody.
    let (scope, is_root) = (yama_scope(), rustix::process::geteuid().is_root());
    if scope >= if is_root { 3 } else { 2 } {
        return Err("kernel.yama.ptrace_scope forbids reading a command's memory".into());
    }
    // Without this flag a signal can interrupt a call that is being judged.
    let steady = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    Ok(match accepts(steady) {
        true => steady,
        false => SECCOMP_FILTER_FLAG_NEW_LISTENER,
    })
}

/// The kernel checks the flags before it finds that there is no program.
fn accepts(flags: c_ulong) -> bool {
    let (mode, no_program) = (libc::SECCOMP_SET_MODE_FILTER, ptr::null::<u8>());
    // SAFETY: the kernel checks the null pointer.
    let result = retry(|| unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, no_program) });
    result.is_err_and(|error| error.raw_os_error() == Some(libc::EFAULT))
}

/// A chain of filters has only one listener, and the only way to find one is to try to add another.
fn why_no_listener(error: &io::Error) -> String {
    if error.raw_os_error() != Some(libc::EBUSY) {
        return format!("seccomp user notification is refused to this process: {error}");
    }
    other_supervisor(enclosing::is_there(), &release()).into()
}

pub(super) fn release() -> String {
    fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default()
}

fn other_supervisor(is_gofence: bool, release: &str) -> &'static str {
    if is_gofence {
        "an outer gofence supervises this process, and only its own policy holds for these"
    } else if release.contains("microsoft") {
        "WSL takes the one seccomp listener, unless .wslconfig has networkingMode=nat"
    } else {
        "another supervisor has the one seccomp listener that a process can have"
    }
}

/// Whether a process that is no ancestor, as a bare binary's broker is not, can look into a command.
pub(super) fn strangers_may_read_memory() -> bool {
    let known = 1u8;
    yama_scope() == 0
        && procfs::read_memory(std::process::id(), &raw const known as u64, &mut [0]).is_ok()
}

fn yama_scope() -> u8 {
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    scope.trim().parse().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::other_supervisor;

    #[test]
    fn the_holder_of_the_listener_is_named() {
        let wsl = "6.6.87.2-microsoft-standard-WSL2";
        assert!(other_supervisor(false, wsl).contains("networkingMode=nat"));
        assert!(other_supervisor(true, wsl).contains("outer gofence"));
        assert!(other_supervisor(false, "6.1.0-40-amd64").contains("another supervisor"));
    }
}
