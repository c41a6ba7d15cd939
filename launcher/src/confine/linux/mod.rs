//! Confinement on Linux: a floor from Landlock and seccomp, and a supervisor that applies the policy.
//!
//! Both bind a thread, and whatever it starts. So a child is confined by starting it from a thread
//! that is made for the purpose, here or in the Go runtime, and needs no helper process in between.

mod calls;
pub(crate) mod enclosing;
mod filter;
mod floor;
mod hosts;
mod kernel;
mod landlock;
mod refused;
mod supervisor;
#[cfg(test)]
mod verdicts;

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Mutex, mpsc};
use std::{io, thread};

use gofence_judge::Fence;

use self::filter::{Filter, on_own_thread};
pub(crate) use self::hosts::Hosts;
pub(crate) use self::kernel::Kernel;
use self::supervisor::Supervisor;
use super::{Confined, KERNEL, Plan, Supervision};
use crate::channel::{Channel, Handle, Message};
use crate::{jobs, lock};

#[derive(Default)]
pub(crate) struct Restrictions {
    ruleset: Option<OwnedFd>,
    filter: Option<Filter>,
}

impl Restrictions {
    pub(crate) fn new(fence: &Fence, plan: Option<&Plan>, confined: Confined) -> io::Result<Self> {
        let Some(plan) = plan else {
            return Ok(Self::default());
        };
        let filter = match (confined, &KERNEL.supervisor, &KERNEL.seccomp) {
            (Confined::Program, ..) => None,
            (_, Ok(flags), _) => Some(Filter::supervised(plan, *flags)),
            (_, _, Ok(())) => Some(Filter::unsupervised(plan)),
            _ => None,
        };
        let can_ask = confined == Confined::Program || KERNEL.supervisor.is_ok();
        let layers = floor::Layers {
            // A floor cannot be widened later, as an approval would need.
            writes: plan.enforces && !(plan.asks && can_ask),
            // Each command has a floor of its own, which would keep it from signalling its siblings.
            signals: !plan.signals_any_process
                && KERNEL.scopes_signals()
                && !(matches!(confined, Confined::Command { .. }) && can_ask),
        };
        let streams_of = match confined {
            Confined::Command { program: Some(pid) } => pid,
            _ => std::process::id(),
        };
        let ruleset = match &KERNEL.landlock {
            Ok(landlock) => floor::build(landlock, fence, plan, layers, streams_of)?,
            Err(_) => None,
        };
        Ok(Self { ruleset, filter })
    }

    /// Lets `command` see what the workspace's jobs have open, if it seems to want to.
    pub(crate) fn showing_jobs_to(mut self, command: &str, fence: &Fence) -> Self {
        let is_hidden = self.ruleset.is_some() && self.has_listener();
        if let Some(filter) = &mut self.filter
            && is_hidden
            && jobs::are_sought_by(command, fence)
        {
            filter.add_inspecting();
        }
        self
    }

    /// Starts `command` from a thread that is confined, as is whatever it starts.
    pub(crate) fn spawn(
        self,
        supervision: Option<Supervision>,
        command: &mut Command,
    ) -> io::Result<Child> {
        self.spawn_and(supervision, command, Ok)
    }

    /// The thread stays for `attend`. Once it ends, the child counts as an orphan and may be reaped.
    fn spawn_and<T: Send>(
        self,
        supervision: Option<Supervision>,
        command: &mut Command,
        attend: impl FnOnce(Child) -> io::Result<T> + Send,
    ) -> io::Result<T> {
        /// Two children that each had a copy of the other's listener could keep each other waiting.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        if self.ruleset.is_none() && self.filter.is_none() {
            return attend(command.spawn()?);
        }
        // Started first, since a thread would inherit the confinement of the one that makes it.
        let (sender, listener) = mpsc::sync_channel(1);
        if let Some(supervision) = supervision {
            let serve = |listener| Supervisor::new(supervision, None).serve(listener);
            thread::Builder::new().spawn(move || listener.recv().map(serve))?;
        }
        on_own_thread(|| {
            let turn = lock(&ONE_AT_A_TIME);
            if let Some(listener) = self.apply()? {
                close_in_child(command, listener.as_raw_fd());
                sender.send(listener).map_err(io::Error::other)?;
            }
            let child = command.spawn()?;
            drop(turn);
            attend(child)
        })
    }

    /// Confines this thread for good. `runtime-go/go/process_linux.go` does the same for a Go program.
    fn apply(&self) -> io::Result<Option<OwnedFd>> {
        rustix::thread::set_no_new_privs(true)?;
        if let Some(ruleset) = &self.ruleset {
            landlock::restrict_this_thread(ruleset)?;
        }
        self.filter.as_ref().map_or(Ok(None), Filter::install)
    }

    pub(crate) fn has_listener(&self) -> bool {
        self.filter.as_ref().is_some_and(|filter| filter.flags != 0)
    }

    /// The filter, its flags, and whether the supervisor needs a memory proxy; with the ruleset.
    pub(crate) fn into_message(self, bare: bool) -> (Message, Vec<Handle>) {
        let needs_proxy = bare && self.has_listener() && !kernel::strangers_may_read_memory();
        let (program, flags) = self
            .filter
            .map_or((Vec::new(), 0), |filter| (filter.to_bytes(), filter.flags));
        let proxy = if needs_proxy { "1" } else { "" };
        let fields = vec![program, flags.to_string().into(), proxy.into()];
        (fields, self.ruleset.into_iter().collect())
    }
}

/// The child's `execve` waits for the supervisor. If gofence is killed meanwhile, the call fails only
/// once no copy of the listener is left.
fn close_in_child(command: &mut Command, listener: RawFd) {
    // SAFETY: `close` is async-signal-safe, and nothing in the child uses the descriptor.
    unsafe {
        command.pre_exec(move || {
            libc::close(listener);
            Ok(())
        })
    };
}

/// `handles` holds the listener, and then the channel to the memory proxy if one was asked for.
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
