//! Answers the kernel's questions about one process tree, with the same decisions as `explain`.
//!
//! An allowed call simply goes on. A thread that changes its arguments after they were read could
//! slip past, as no accident does; the floor holds even then.

mod caller;
mod commands;
mod files;
mod git;
mod lender;
mod listener;
mod locate;
mod network;
mod signals;
mod work_tree;

use std::os::fd::OwnedFd;

use gofence_policy_core::{Confinement, Denial};

pub(super) use self::caller::read_memory;
use self::caller::{Caller, Seen, Unjudged};
use self::lender::Lender;
use self::listener::Listener;
use super::calls::{self, Call};
use super::filter::NATIVE_ARCHITECTURE;
use crate::broker::Channel;
use crate::confine::Supervision;
use crate::session::Occasion;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Proceed,
    Fail(i32),
    /// The supervisor has done what was asked, so the call succeeds without being made.
    Done,
}

const DENIED: Verdict = Verdict::Fail(libc::EACCES);

pub(super) struct Supervisor {
    of: Supervision,
    lender: Option<Lender>,
    /// Whether the command itself, which was judged before it got here, has been started.
    has_started: bool,
    bound: network::Bound,
    work_trees: work_tree::Verdicts,
}

impl Supervisor {
    pub(super) fn new(of: Supervision, lender: Option<Channel>) -> Self {
        Self {
            of,
            lender: lender.map(Lender::new),
            has_started: false,
            bound: network::Bound::default(),
            work_trees: work_tree::Verdicts::new(),
        }
    }

    /// Returns when no process is left in the tree.
    pub(super) fn serve(mut self, listener: OwnedFd) {
        let listener = Listener::new(listener);
        while let Some(question) = listener.receive() {
            listener.send(&question, self.answer(&question));
        }
    }

    fn answer(&mut self, question: &libc::seccomp_notif) -> Verdict {
        let call = calls::decode(question.data.nr, &question.data.args)
            .filter(|_| question.data.arch == NATIVE_ARCHITECTURE);
        let Some(call) = call else {
            return self.stop_foreign(question.pid);
        };
        if !self.has_started && matches!(call, Call::Execute { .. }) {
            self.has_started = true;
            // Its broker reports a failure, once it has tried again.
            _ = self.of.tree.mark(question.pid);
            return Verdict::Proceed;
        }
        // Until then the lender may be frozen by its own `vfork`.
        let lender = self.lender.as_mut().filter(|_| self.has_started);
        let memory = lender.and_then(|lender| {
            lender.memory_of(question.pid, matches!(call, Call::Execute { .. }))
        });
        let caller = Caller::new(question.pid, memory);
        match self.judge(&caller, call) {
            Ok(verdict) => verdict,
            Err(Unjudged::Doomed) => Verdict::Proceed,
            Err(Unjudged::Unresolved(path)) => self.unresolved(&caller, &path),
            Err(Unjudged::Opaque) => self.cannot_see(&caller),
        }
    }

    fn judge(&mut self, caller: &Caller, call: Call) -> Seen<Verdict> {
        match call {
            Call::Open { name, flags } => self.open(caller, name, flags),
            Call::OpenHow { name, how } => self.open(caller, name, caller.word(how)? as i32),
            Call::Create(name, access) => self.create(caller, name, access),
            Call::Change(name) => self.change(caller, name),
            Call::Touch(name) => self.touch(caller, name),
            Call::Rename(from, to) => self.rename(caller, from, to),
            Call::Link(from, to) => self.link(caller, from, to),
            Call::Execute { name, argv } => self.execute(caller, name, argv),
            Call::Connect { address, length } => self.connect(caller, address, length),
            Call::Bind { address, length } => self.bind(caller, address, length),
            Call::Send { headers, count } => self.send(caller, headers, count),
            Call::Signal { pid, number } => Ok(self.signal(caller, pid, number)),
            Call::SignalByHandle { descriptor, number } => {
                Ok(self.signal_by_handle(caller, descriptor, number))
            }
        }
    }

    /// Lets the session log, print or ask about a denial.
    fn settle(&self, caller: &Caller, denial: Denial) -> Verdict {
        self.settle_for(caller.argv(), caller, denial)
    }

    fn settle_for(&self, argv: Vec<String>, caller: &Caller, denial: Denial) -> Verdict {
        let source = match (caller.name(), self.of.source.as_str()) {
            (name, "") => name,
            (name, source) => format!("{name}, from {source}"),
        };
        let occasion = Occasion::new(argv, caller.opened(libc::AT_FDCWD).unwrap_or_default());
        if self
            .of
            .session
            .permits(Denial { source, ..denial }, &occasion)
        {
            Verdict::Proceed
        } else {
            DENIED
        }
    }

    /// For what a tool tries on its own account and does well without: no question and no message.
    fn decline_quietly(&self, denial: &Denial) -> Verdict {
        if self.of.session.is_audited(denial) {
            Verdict::Proceed
        } else {
            DENIED
        }
    }

    fn cannot_see(&self, caller: &Caller) -> Verdict {
        let required = self.of.session.policy().confinement == Confinement::Require;
        let outcome = if required {
            "its calls fail, since confinement is required"
        } else {
            "only the floor holds for it"
        };
        self.of.session.notice(&format!(
            "`{}` cannot be supervised because its memory cannot be read, so {outcome}",
            caller.name()
        ));
        if required { DENIED } else { Verdict::Proceed }
    }

    fn stop_foreign(&self, thread: u32) -> Verdict {
        let name = Caller::new(thread, None).name();
        self.of.session.notice(&format!(
            "stopped `{name}`: 32-bit system calls cannot be supervised. Use a 64-bit program."
        ));
        if thread > 1 {
            // SAFETY: no pointers. The thread is waiting for this answer, so the number is still its own.
            unsafe { libc::kill(thread as i32, libc::SIGKILL) };
        }
        Verdict::Fail(libc::ENOSYS)
    }
}
