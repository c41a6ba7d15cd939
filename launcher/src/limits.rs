//! Holds a process tree to the policy's limits, and ends it.

use std::time::{Duration, Instant};
use std::{fmt, thread};

use gofence_policy_core::Policy;

use crate::confine::confines;
use crate::session::Session;
use crate::signals::Signal;
use crate::tree::Tree;

/// How long a tree may clean up after an interrupt, before it is killed.
pub(crate) const GRACE: Duration = Duration::from_secs(1);

/// A limit that was reached, with its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Timeout(Duration),
    MaxOutput(u64),
    MaxProcesses(u64),
    MaxMemory(u64),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("limit reached: ")?;
        match *self {
            Self::Timeout(time) => write!(f, "timeout ({time:?}). Do less in one run")?,
            Self::MaxOutput(bytes) => {
                let size = Size(bytes);
                write!(f, "maxOutput ({size}). Print less or write to a file")?
            }
            Self::MaxProcesses(count) => {
                write!(f, "maxProcesses ({count}). Run fewer commands at once")?
            }
            Self::MaxMemory(bytes) => {
                let size = Size(bytes);
                write!(f, "maxMemory ({size}). Work on less data at a time")?
            }
        }
        f.write_str(", or ask the user to raise it under limits.")
    }
}

struct Size(u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [
            (1_000_000_000, "GB"),
            (1_000_000, "MB"),
            (1_000, "KB"),
            (1 << 30, "GiB"),
            (1 << 20, "MiB"),
            (1 << 10, "KiB"),
        ];
        let (size, unit) = units
            .into_iter()
            .find(|&(size, _)| self.0 >= size && self.0.is_multiple_of(size))
            .unwrap_or((1, " bytes"));
        write!(f, "{}{unit}", self.0 / size)
    }
}

/// One tree under the limits.
pub(crate) struct Watch {
    pub(crate) tree: Tree,
    started: Instant,
    waited_before: Duration,
}

impl Watch {
    pub(crate) fn start(tree: Tree, session: &Session) -> Self {
        Self {
            tree,
            started: Instant::now(),
            waited_before: session.approvals.waited(),
        }
    }

    /// The limit that the tree, whose processes are `members`, has passed.
    pub(crate) fn exceeded(&self, session: &Session, members: &[u32]) -> Option<Limit> {
        let (elapsed, waited) = (self.started.elapsed(), session.approvals.waited());
        let running = elapsed.saturating_sub(waited.saturating_sub(self.waited_before));
        let timeout = session.policy().limits.timeout;
        let timeout = timeout.filter(|&most| running >= most).map(Limit::Timeout);
        overloaded(session.policy(), members).or(timeout)
    }
}

/// The limit on processes or memory that `members` have passed.
pub(crate) fn overloaded(policy: &Policy, members: &[u32]) -> Option<Limit> {
    match (policy.limits.max_processes, policy.limits.max_memory) {
        (Some(most), _) if members.len() as u64 > most => Some(Limit::MaxProcesses(most)),
        (_, Some(most)) if Tree::holds_more_than(members, most) => Some(Limit::MaxMemory(most)),
        _ => None,
    }
}

/// Whether a process that outlived gofence would slip out of a limit or of confinement.
pub(crate) fn governs_descendants(policy: &Policy) -> bool {
    let limits = &policy.limits;
    let limited =
        limits.timeout.is_some() || limits.max_processes.is_some() || limits.max_memory.is_some();
    limited || confines(policy)
}

/// How long to wait before the next look, so that looking takes a small share of a busy machine.
pub(crate) fn pause_after(look: Duration) -> Duration {
    (look * 20).clamp(Duration::from_millis(20), Duration::from_millis(100))
}

pub(crate) fn stop_at(limit: Limit, tree: &Tree) {
    match limit {
        Limit::Timeout(_) | Limit::MaxOutput(_) => stop(tree, Signal::INTERRUPT),
        // These would only get worse during a grace.
        Limit::MaxProcesses(_) | Limit::MaxMemory(_) => tree.kill(),
    }
}

/// Sends `signal`, gives the tree a short grace, and kills what is left.
pub(crate) fn stop(tree: &Tree, signal: Signal) {
    tree.signal(signal);
    if !ends_within_grace(tree) {
        tree.kill();
    }
}

pub(crate) fn ends_within_grace(tree: &Tree) -> bool {
    let started = Instant::now();
    while !tree.members().is_empty() {
        if started.elapsed() > GRACE {
            return false;
        }
        let pause = started.elapsed() / 4;
        thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(20)));
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_they_were_probably_written() {
        let shown = [10_000_000, 64 << 20, 1_500, 0].map(|bytes| Size(bytes).to_string());
        assert_eq!(shown, ["10MB", "64MiB", "1500 bytes", "0 bytes"]);
    }
}
