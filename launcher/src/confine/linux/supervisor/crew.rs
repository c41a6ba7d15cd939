//! The threads that take a tree's calls: one while the callers come one at a time, and more while
//! they take turns.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex, RwLock};
use std::thread;

use super::listener::Listener;
use super::{Reply, Supervisor, approved};
use crate::lock;

/// Each call wakes every thread that waits, so more than these would cost more than they save.
const MOST_THREADS: usize = 4;
/// Callers take turns once this many of the latest 16 calls came from another than the one before.
const CHANGES_IN_A_CROWD: u32 = 5;
/// For how many calls that is taken to last.
const CROWD_LASTS: u32 = 500;

static THREADS: LazyLock<usize> = LazyLock::new(|| match Listener::can_be_shared() {
    true => MOST_THREADS.min(thread::available_parallelism().map_or(1, NonZero::get)),
    false => 1,
});

pub(super) struct Crew {
    listener: Arc<Listener>,
    /// Reads are judged side by side, and all else one call at a time.
    supervisor: RwLock<Supervisor>,
    traffic: Mutex<Traffic>,
}

impl Crew {
    /// This thread, or one that it starts, goes on until no process is left in the tree.
    pub(super) fn serve(supervisor: Supervisor, listener: Listener) {
        listener.hand_over_cpu(true);
        let crew = Self {
            listener: Arc::new(listener),
            supervisor: RwLock::new(supervisor),
            traffic: Mutex::default(),
        };
        Arc::new(crew).work();
    }

    fn work(self: Arc<Self>) {
        while let Some(question) = self.listener.receive() {
            let is_spare = self.keep_pace(question.pid);
            // A fault must neither let the call through nor leave it waiting.
            let answered = catch_unwind(AssertUnwindSafe(|| self.answer(question)));
            if !matches!(answered, Ok(Some(()))) {
                self.listener.send(&question, Reply::Fail(libc::ENOSYS));
            }
            if is_spare {
                return;
            }
        }
    }

    /// Says whether this thread is one too many.
    fn keep_pace(self: &Arc<Self>, caller: u32) -> bool {
        let mut traffic = lock(&self.traffic);
        let was_alone = traffic.is_alone();
        traffic.note(caller);
        if traffic.is_alone() != was_alone {
            self.listener.hand_over_cpu(!was_alone);
        }
        if traffic.crowded_for == 0 && traffic.helpers > 0 {
            traffic.helpers -= 1;
            return true;
        }
        if traffic.crowded_for > 0 && traffic.helpers + 1 < *THREADS {
            let crew = self.clone();
            let spawned = thread::Builder::new().spawn(move || crew.work());
            traffic.helpers += usize::from(spawned.is_ok());
        }
        false
    }

    /// `None` once a panic has left the supervisor's state in doubt.
    fn answer(&self, question: libc::seccomp_notif) -> Option<()> {
        let reply = self.supervisor.read().ok()?.answer_read(&question);
        if let Some(reply) = reply {
            self.listener.send(&question, reply);
            return Some(());
        }
        let mut supervisor = self.supervisor.write().ok()?;
        let reply = supervisor.answer(&question);
        let approved = std::mem::take(&mut supervisor.approved);
        if reply == Reply::Proceed && !approved.is_empty() {
            approved::complete(approved, supervisor.of.clone(), &self.listener, question);
        } else {
            drop(supervisor);
            self.listener.send(&question, reply);
        }
        Some(())
    }
}

#[derive(Default)]
struct Traffic {
    last_caller: Option<u32>,
    /// A bit for each of the latest calls, set if it came from another thread than the one before.
    changes: u16,
    crowded_for: u32,
    /// The threads beyond the first.
    helpers: usize,
}

impl Traffic {
    fn note(&mut self, caller: u32) {
        let has_changed = (self.last_caller.replace(caller)).is_some_and(|last| last != caller);
        self.changes = self.changes << 1 | u16::from(has_changed);
        self.crowded_for = match self.changes.count_ones() {
            CHANGES_IN_A_CROWD.. => CROWD_LASTS,
            _ => self.crowded_for.saturating_sub(1),
        };
    }

    /// If not, handing the CPU over would gather callers on one that ran on several.
    fn is_alone(&self) -> bool {
        self.changes & 1 == 0 && self.crowded_for == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(callers: impl IntoIterator<Item = u32>) -> Traffic {
        let mut traffic = Traffic::default();
        callers.into_iter().for_each(|caller| traffic.note(caller));
        traffic
    }

    #[test]
    fn commands_that_follow_one_another_are_no_crowd() {
        let traffic = after((1..100).flat_map(|command| [command; 5]));
        assert!(traffic.is_alone());
    }

    #[test]
    fn callers_that_take_turns_are_a_crowd_until_one_is_left() {
        let turns = || [1, 1, 2].repeat(10).into_iter();
        let alone_for = |calls| turns().chain((0..calls).map(|_| 2));
        assert!(after(turns()).crowded_for > 0);
        assert!(!after(alone_for(CROWD_LASTS / 2)).is_alone());
        assert!(after(alone_for(CROWD_LASTS + 16)).is_alone());
    }
}
