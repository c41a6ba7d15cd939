//! Process trees on Linux: the processes that carry a tag or, where none can be put on, their kin.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Pid, WaitOptions, child_subreaper, getpid, set_child_subreaper, waitpid};

use super::kin::Kin;
use super::process_table;
use super::tag::{self, Tags};
use super::watchdog::Watchdog;
use crate::procfs;

/// A broker asks for each command that its program starts.
static IS_IN_PROC: LazyLock<bool> =
    LazyLock::new(|| process_table::find(std::process::id()).is_some());

pub(crate) fn tracking() -> Result<&'static str, &'static str> {
    if !*IS_IN_PROC {
        Err("/proc does not show this process")
    } else if tag::can_be_applied() {
        Ok("a watchdog")
    } else {
        Err("processes are marked through `ulimit -x` or `ulimit -m`, and neither can be set high")
    }
}

pub(crate) struct Forest {
    whole: Tree,
    trees: AtomicU64,
    watchdog: Option<Watchdog>,
}

impl Forest {
    /// The forest is killed if this process dies before dropping it.
    pub(crate) fn new() -> io::Result<Self> {
        // Asked now, since the watchdog may not allocate.
        procfs::is_of_own_namespace();
        let tags = Tags::unused(crate::random());
        Ok(Self {
            watchdog: tags.as_ref().map(Watchdog::start).transpose()?,
            whole: Tree(tags.map_or_else(|| Known::Kin(Kin::default()), Known::Tagged)),
            trees: AtomicU64::new(0),
        })
    }

    pub(crate) fn whole(&self) -> Tree {
        self.whole.clone()
    }

    /// The processes of every tree, and so not the root where it can be told from them.
    pub(crate) fn commands(&self) -> Vec<u32> {
        match &self.whole.0 {
            Known::Tagged(tags) => Tree(Known::Tagged(tags.of_trees())).members(),
            Known::Kin(kin) => kin.members(),
        }
    }

    pub(crate) fn new_tree(&self) -> Tree {
        let number = self.trees.fetch_add(1, Ordering::Relaxed);
        Tree(match &self.whole.0 {
            Known::Tagged(tags) => Known::Tagged(tags.of_tree(number)),
            Known::Kin(kin) => Known::Kin(kin.part()),
        })
    }

    /// Makes the process that `command` starts the root of the forest.
    pub(crate) fn plant(&self, command: &mut Command) {
        // Under Yama only an ancestor may read a process's memory, so orphans must stay ours.
        _ = set_child_subreaper(Some(getpid()));
        match self.whole().0 {
            // SAFETY: `apply` is async-signal-safe.
            Known::Tagged(tags) => _ = unsafe { command.pre_exec(move || tags.apply(0)) },
            Known::Kin(kin) => kin.adopt_own_children(),
        }
    }

    /// Collects the orphans that have ended, but not `root`, whose status another thread awaits.
    /// Orphans fall to the first thread; the children of the others are theirs to wait for.
    pub(crate) fn reap_orphans(&self, root: u32) {
        self.reap(Some(root));
    }

    /// The processes that are left, once the root has been waited for. `last_exit` gets the exit
    /// code of the last orphan to have ended.
    pub(crate) fn survivors(&self, last_exit: &mut Option<i32>) -> Vec<u32> {
        if self.is_childless() {
            return Vec::new();
        }
        loop {
            let members = self.whole.members();
            // A daemon can slip through one look by forking, but not without an orphan's ending.
            let ended = self.reap(None);
            *last_exit = ended.or(*last_exit);
            if ended.is_none() || !members.is_empty() {
                return members;
            }
        }
    }

    /// Whatever is left descends from a child of this process, as long as orphans fall to it.
    /// That spares a look at every process of the machine.
    fn is_childless(&self) -> bool {
        let (own, watchdog) = (
            std::process::id(),
            self.watchdog.as_ref().map(Watchdog::pid),
        );
        child_subreaper().is_ok_and(|it| it.is_some())
            && watchdog.is_some_and(|pid| procfs::children_of_first_thread(own) == [pid])
    }

    fn reap(&self, spared: Option<u32>) -> Option<i32> {
        let mut last_exit = None;
        for pid in procfs::children_of_first_thread(std::process::id()) {
            let orphan = Pid::from_raw(pid as i32);
            if Some(pid) != spared
                && (matches!(self.whole.0, Known::Kin(_)) || self.whole.contains(pid))
                && let Ok(Some((_, status))) = waitpid(orphan, WaitOptions::NOHANG)
            {
                let by_signal = status.terminating_signal().map(|number| 128 + number);
                last_exit = status.exit_status().or(by_signal);
            }
        }
        last_exit
    }
}

#[derive(Clone)]
pub(crate) struct Tree(Known);

#[derive(Clone)]
enum Known {
    Tagged(Tags),
    Kin(Kin),
}

impl Tree {
    /// What another gofence can find a whole forest by.
    pub(crate) fn label(&self) -> u64 {
        match &self.0 {
            Known::Tagged(tags) => tags.label(),
            Known::Kin(_) => 0,
        }
    }

    pub(crate) fn labelled(label: u64) -> Option<Self> {
        Tags::labelled(label).map(Known::Tagged).map(Self)
    }

    /// Whether one of `members` is at work, or waiting its turn to be.
    pub(crate) fn is_busy(members: &[u32]) -> bool {
        let mut stats = members.iter().map(|&pid| procfs::read(pid, "stat"));
        stats.any(|stat| matches!(procfs::stat_field(&stat, 3), Some("R" | "D")))
    }

    pub(crate) fn command_lines(&self) -> Vec<Vec<String>> {
        let threads = self.members().into_iter().map(procfs::live_thread);
        threads.map(procfs::argv).collect()
    }

    /// Takes in a process that somebody else started, with what it has started so far.
    pub(crate) fn adopt(&self, pid: u32) -> io::Result<()> {
        if pid <= 1 || self.contains(pid) {
            return Ok(());
        }
        match self.mark(pid) {
            Ok(()) => (procfs::children(pid).into_iter()).try_for_each(|pid| self.adopt(pid)),
            Err(error) if error.raw_os_error() == Some(libc::ESRCH) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Takes in a process that has not started anything yet.
    pub(crate) fn mark(&self, pid: u32) -> io::Result<()> {
        match &self.0 {
            Known::Tagged(tags) => tags.apply(pid as i32)?,
            Known::Kin(kin) => kin.adopt(pid),
        }
        Ok(())
    }

    pub(crate) fn contains(&self, pid: u32) -> bool {
        match &self.0 {
            Known::Tagged(tags) => tags.are_on(pid as i32),
            Known::Kin(kin) => kin.contains(pid),
        }
    }

    /// The processes that have not ended.
    pub(crate) fn members(&self) -> Vec<u32> {
        let mut members = Vec::new();
        self.for_each(|pid| members.push(pid as u32));
        members.retain(|&pid| process_table::find(pid).is_some());
        members
    }

    pub(super) fn for_each(&self, visit: impl FnMut(i32)) {
        match &self.0 {
            Known::Tagged(tags) => tags.for_each(visit),
            Known::Kin(kin) => (kin.members().into_iter().map(|pid| pid as i32)).for_each(visit),
        }
    }
}
