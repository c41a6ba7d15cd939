//! Confinement on Linux: a floor from Landlock and seccomp, and a supervisor that applies the policy.
//!
//! Both bind a thread, and whatever it starts. So a child is confined by starting it from a thread
//! that is made for the purpose, here or in the Go runtime, and needs no helper process in between.

mod calls;
mod filter;
mod floor;
mod kernel;
mod supervisor;

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::{io, thread};

use gofence_policy_core::Mode;

use self::filter::Filter;
pub(crate) use self::kernel::Kernel;
use self::supervisor::Supervisor;
use super::{Confined, Supervision};
use crate::broker::{Channel, Handle};
use crate::unix::retry;
use crate::{Session, enforcement};

#[derive(Default)]
pub(crate) struct Plan {
    ruleset: Option<OwnedFd>,
    filter: Option<Filter>,
}

impl Plan {
    pub(crate) fn new(
        session: &Session,
        confined: Confined,
        approved: &[PathBuf],
    ) -> io::Result<Self> {
        let (policy, kernel) = (session.policy(), session.kernel());
        if !enforcement::confines(policy) {
            return Ok(Self::default());
        }
        let filter = match (confined, &kernel.supervisor, &kernel.seccomp) {
            (Confined::Program, ..) => None,
            (_, Ok(flags), _) => Some(Filter::supervised(policy, *flags)),
            (_, _, Ok(())) => Some(Filter::unsupervised(policy)),
            _ => None,
        };
        let can_ask = confined == Confined::Program || kernel.supervisor.is_ok();
        let layers = floor::Layers {
            // A floor cannot be widened later, as an approval would need.
            writes: policy.mode == Mode::Enforce && !(policy.interactive && can_ask),
            // Each command has a floor of its own, which would keep it from signalling its siblings.
            signals: !policy.allow_signals
                && kernel.scopes_signals()
                && !(matches!(confined, Confined::Command { .. }) && can_ask),
        };
        let streams_of = match confined {
            Confined::Command { program: Some(pid) } => pid,
            _ => std::process::id(),
        };
        let ruleset = if kernel.landlock.is_ok() {
            floor::build(session.fence(), layers, approved, streams_of)?
        } else {
            None
        };
        Ok(Self { ruleset, filter })
    }

    pub(crate) fn spawn(
        self,
        command: &mut Command,
        supervision: Option<Supervision>,
    ) -> io::Result<Child> {
        if self.ruleset.is_none() && self.filter.is_none() {
            return command.spawn();
        }
        // Started first, since a thread would inherit the confinement of the one that makes it.
        let (sender, listener) = mpsc::sync_channel(1);
        if let Some(supervision) = supervision {
            thread::Builder::new().spawn(move || {
                listener
                    .recv()
                    .map(|listener| Supervisor::new(supervision, None).serve(listener))
            })?;
        }
        let start = || {
            if let Some(listener) = self.apply()? {
                sender.send(listener).map_err(io::Error::other)?;
            }
            command.spawn()
        };
        thread::scope(|scope| {
            thread::Builder::new()
                .spawn_scoped(scope, start)?
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Confines this thread for good. `runtime-go/go/process_linux.go` does the same for a Go program.
    fn apply(&self) -> io::Result<Option<OwnedFd>> {
        forbid_new_privileges()?;
        if let Some(ruleset) = &self.ruleset {
            // SAFETY: no pointers.
            retry(|| unsafe {
                libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0)
            })?;
        }
        self.filter.as_ref().map_or(Ok(None), install)
    }

    pub(crate) fn has_listener(&self) -> bool {
        self.filter.as_ref().is_some_and(|filter| filter.flags != 0)
    }

    /// The filter, its flags, and whether the supervisor needs to borrow memory; with the ruleset.
    pub(crate) fn into_message(self, bare: bool) -> (Vec<Vec<u8>>, Vec<Handle>) {
        let borrows = bare && self.has_listener() && !kernel::strangers_may_read_memory();
        let (program, flags) = self
            .filter
            .map_or((Vec::new(), 0), |filter| (filter.to_bytes(), filter.flags));
        (
            vec![
                program,
                flags.to_string().into(),
                if borrows { b"1".into() } else { Vec::new() },
            ],
            self.ruleset.into_iter().collect(),
        )
    }
}

/// `handles` holds the listener, and then the channel to the lender if one was asked for.
pub(crate) fn supervise(handles: Vec<Handle>, supervision: Supervision) -> io::Result<()> {
    let mut handles = handles.into_iter();
    let listener = handles
        .next()
        .ok_or_else(|| io::Error::other("too many open files"))?;
    let supervisor = Supervisor::new(supervision, handles.next().map(Channel::from));
    thread::Builder::new()
        .spawn(move || supervisor.serve(listener))
        .map(drop)
}

fn forbid_new_privileges() -> io::Result<()> {
    // SAFETY: no pointers.
    retry(|| unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) }).map(drop)
}

/// Returns the listener, if the filter has one.
fn install(filter: &Filter) -> io::Result<Option<OwnedFd>> {
    let program = libc::sock_fprog {
        len: filter.program.len() as u16,
        filter: filter.program.as_ptr().cast_mut(),
    };
    // SAFETY: the kernel copies the program, and with these flags returns a new descriptor.
    unsafe {
        let listener = retry(|| {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                filter.flags,
                &program,
            )
        })?;
        Ok((filter.flags & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0)
            .then(|| OwnedFd::from_raw_fd(listener as i32)))
    }
}
