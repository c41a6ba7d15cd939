//! Answers the kernel's questions about one process tree, by the policy and the plan's exceptions.
//!
//! An allowed call simply goes on. A thread that changes its arguments after they were read could
//! slip past, as no accident does; the floor holds even then.

mod approved;
mod binding;
mod caller;
mod change;
mod clock;
mod commands;
mod crew;
mod diversion;
mod files;
mod git_query;
mod inner;
mod job_view;
mod just_made;
mod listener;
mod locate;
mod memory_proxy;
mod network;
mod proc_links;
mod rollback;
mod signals;
mod sockaddr;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use gofence_judge::{Fence, Verdict};
use gofence_policy_core::wording::UNRESOLVED;
use gofence_policy_core::{Actor, Confinement, Denial, Operation};

use self::caller::{Caller, Seen, Unjudged};
use self::change::Change;
use self::crew::Crew;
use self::listener::Listener;
use self::locate::Located;
use self::memory_proxy::MemoryProxy;
use super::calls::{self, Call};
use super::filter::NATIVE_ARCHITECTURE;
use crate::channel::Channel;
use crate::confine::Supervision;
use crate::confine::review::{Attempt, Process, Review, Ruling};
use crate::requester::Requester;

/// What the kernel is told to do with a call.
#[derive(Clone, Copy, PartialEq)]
enum Reply {
    Proceed,
    Fail(i32),
    /// Denied, where the tool does well without it.
    PassOver,
    /// The supervisor has done what was asked, so the call succeeds without being made.
    Done,
    /// The same, for a call that gives a number.
    Value(i64),
}

const DENIED: Reply = Reply::Fail(libc::EACCES);

impl Reply {
    fn and(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::Proceed { next() } else { self }
    }
}

pub(super) struct Supervisor {
    of: Supervision,
    proxy: Option<MemoryProxy>,
    /// Whether the command itself, which was judged before it got here, has been started.
    has_started: bool,
    diversions: diversion::Diversions,
    /// What the call in hand still waits for, if it goes ahead.
    approved: Vec<approved::Approved>,
    /// Sockets that were bound to any port on every address, by their links in `/proc`.
    bound_anywhere: HashMap<PathBuf, SocketAddr>,
    gits: rollback::Gits,
    just_made: just_made::JustMade,
}

impl Supervisor {
    pub(super) fn new(of: Supervision, proxy: Option<Channel>) -> Self {
        Self {
            of,
            proxy: proxy.map(MemoryProxy::new),
            has_started: false,
            diversions: diversion::Diversions::default(),
            approved: Vec::new(),
            bound_anywhere: HashMap::new(),
            gits: rollback::Gits::default(),
            just_made: just_made::JustMade::default(),
        }
    }

    pub(super) fn serve(self, listener: OwnedFd) {
        Crew::serve(self, Listener::new(listener));
    }

    /// `None` for any call but one that opens a file only to read it, and needs no memory proxy.
    fn answer_read(&self, question: &libc::seccomp_notif) -> Option<Reply> {
        let Call::Open { name, flags } = call_in(question)? else {
            return None;
        };
        (self.proxy.is_none() && files::only_reads(flags)).then(|| {
            self.just_made.forget();
            let caller = Caller::new(question.pid, None);
            self.conclude(&caller, self.open_to_read(&caller, name, flags))
        })
    }

    fn answer(&mut self, question: &libc::seccomp_notif) -> Reply {
        let Some(call) = call_in(question) else {
            return self.stop_foreign(question.pid);
        };
        if self.just_made.is_finished_by(question.pid, call) {
            return Reply::Proceed;
        }
        if !self.has_started && matches!(call, Call::Execute { .. }) {
            self.has_started = true;
            // Its broker reports a failure, once it has tried again.
            _ = self.of.tree.mark(question.pid);
            return Reply::Proceed;
        }
        if matches!(call, Call::Receive(socket, _) if !self.diversions.may_have(socket)) {
            return Reply::Proceed;
        }
        // Until then the memory proxy may be frozen by its own `vfork`.
        let proxy = self.proxy.as_mut().filter(|_| self.has_started);
        let memory = proxy
            .and_then(|proxy| proxy.memory_of(question.pid, matches!(call, Call::Execute { .. })));
        let caller = Caller::new(question.pid, memory);
        let judged = self.judge(&caller, call);
        self.conclude(&caller, judged)
    }

    fn conclude(&self, caller: &Caller, judged: Seen<Reply>) -> Reply {
        match judged {
            Ok(reply) => reply,
            Err(Unjudged::Doomed) => Reply::Proceed,
            Err(Unjudged::Unresolved(path)) => {
                let denial = Denial::new(Operation::Read, path.to_string_lossy(), UNRESOLVED);
                self.decide(caller, Attempt::Other, |_| Err(denial.clone()))
            }
            Err(Unjudged::Opaque) => self.cannot_see(caller),
        }
    }

    fn judge(&mut self, caller: &Caller, call: Call) -> Seen<Reply> {
        match call {
            Call::Open { name, flags } => self.open(caller, name, flags),
            Call::OpenHow { name, how } => self.open_how(caller, name, how),
            Call::Create(name, access) => {
                Ok(self.create(caller, Located::of(caller, name)?, access))
            }
            Call::Remove(name) => self.change(caller, name, Change::Remove),
            Call::Truncate(name) => self.change(caller, name, Change::Truncate),
            Call::Rewrite(name) => self.rewrite(caller, name),
            Call::Ask(descriptor) => Ok(self.answer_inner(caller, descriptor)),
            Call::Inspect(name, sought, buffer) => {
                let answered = self.inspect(caller, name, sought, buffer);
                Ok(answered.unwrap_or(Reply::Proceed))
            }
            Call::Attributes(name) => self.change(caller, name, Change::Attributes),
            Call::Times(name) => self.change(caller, name, Change::Times),
            Call::Rename(from, to, flags) => self.rename(caller, from, to, flags),
            Call::Link(from, to) => self.link(caller, from, to),
            Call::Execute { name, argv } => {
                self.gits.forget(caller.thread);
                self.execute(caller, name, argv)
            }
            Call::Connect(address) => self.connect(caller, address),
            Call::Bind(address) => self.bind(caller, address),
            Call::Listen(socket) => Ok(self.listen(caller, socket)),
            Call::Send {
                descriptor,
                headers,
                count,
            } => self.send(caller, descriptor, headers, count),
            Call::Receive(socket, sender) => {
                _ = self.diversions.disguise(caller, socket, sender);
                Ok(Reply::Proceed)
            }
            Call::SignalOne(..=0, _) | Call::Control(..=0) => Ok(Reply::Proceed),
            Call::Control(pid) => Ok(self.control(caller, pid)),
            Call::ControlByHandle(descriptor) => Ok(self.control_by_handle(caller, descriptor)),
            Call::AdjustClock(request) => Ok(self.adjust_clock(caller, request)),
            Call::Signal(pid, number) | Call::SignalOne(pid, number) => {
                Ok(self.signal(caller, pid, number))
            }
            Call::SignalByHandle(descriptor, number, flags) => {
                Ok(self.signal_by_handle(caller, descriptor, number, flags))
            }
        }
    }

    fn fence(&self) -> &Fence {
        self.of.session.fence()
    }

    /// Puts a call to the policy, then to the plan's exceptions, and acts on a denial that stands.
    fn decide(
        &self,
        caller: &Caller,
        attempt: Attempt,
        policy: impl Fn(Actor) -> Result<(), Box<Denial>>,
    ) -> Reply {
        let ruling = self.review(caller, attempt, policy);
        self.enforce(caller, ruling, || caller.requester())
    }

    fn review(
        &self,
        caller: &Caller,
        attempt: Attempt,
        policy: impl Fn(Actor) -> Result<(), Box<Denial>>,
    ) -> Ruling {
        let Err(denial) = policy(Actor::Command) else {
            return Ruling::Allowed;
        };
        let review = Review {
            plan: &self.of.plan,
            fence: self.fence(),
            process: caller,
            attempt,
            as_git: &|| policy(Actor::Git),
            ask_git: &|folder, arguments| git_query::ask(&self.of, caller, folder, arguments),
        };
        review.rule_on(*denial)
    }

    /// Lets the session log, print or ask about a denial.
    fn enforce(
        &self,
        caller: &Caller,
        ruling: Ruling,
        requester: impl FnOnce() -> Requester,
    ) -> Reply {
        let session = &self.of.session;
        let goes_ahead = match ruling {
            Ruling::Allowed => true,
            Ruling::RefusedQuietly(denial) if session.verdict(&denial) == Verdict::Allow => true,
            Ruling::RefusedQuietly(_) => return Reply::PassOver,
            Ruling::Stands(denial) => {
                let source = source_of(caller, &self.of);
                session.permits(Denial { source, ..denial }, &requester())
            }
        };
        if goes_ahead { Reply::Proceed } else { DENIED }
    }

    fn cannot_see(&self, caller: &Caller) -> Reply {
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
        if required {
            return DENIED;
        }
        self.of
            .session
            .expect_command(Some("a command could not be supervised"));
        Reply::Proceed
    }

    fn stop_foreign(&self, thread: u32) -> Reply {
        let name = Caller::new(thread, None).name();
        self.of.session.notice(&format!(
            "stopped `{name}`: 32-bit system calls cannot be supervised. Use a 64-bit program."
        ));
        if thread > 1 {
            // The thread is waiting for this answer, so the number is still its own.
            crate::unix::kill(thread as i32, libc::SIGKILL);
        }
        Reply::Fail(libc::ENOSYS)
    }
}

/// `None` for a 32-bit call.
fn call_in(question: &libc::seccomp_notif) -> Option<Call> {
    let data = &question.data;
    calls::decode(data.nr, &data.args).filter(|_| data.arch == NATIVE_ARCHITECTURE)
}

/// The caller, as a denial names it.
fn source_of(caller: &Caller, of: &Supervision) -> String {
    match (caller.name(), of.source.as_str()) {
        (name, "") => name,
        (name, source) => format!("{name}, from {source}"),
    }
}
