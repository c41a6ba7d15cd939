//! Marks processes with a number that every descendant inherits.
//!
//! The mark is the value of a resource limit that Linux has ignored since 2.4. Unlike a process
//! group, a session or a parent, it survives `setsid`, double forks and gofence's own death, and
//! unlike a cgroup it needs no privilege. The soft limit holds the innermost gofence's tag and the
//! hard limit the outermost's. No method of [`Tags`] allocates, so all are usable after `fork`.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::RangeInclusive;
use std::ptr;
use std::sync::LazyLock;

use rustix::process::{Pid, Resource, Rlimit, geteuid, prlimit};

use crate::procfs;
use crate::unix::retry;

/// The low bits of a tag number the trees of one forest.
const TREE_BITS: u32 = 24;
const LAST_TREE: u64 = (1 << TREE_BITS) - 1;
const HIGHEST: u64 = 1 << 62;
const LOWEST_CEILING: u64 = 1 << 16;

/// The limits that can carry a mark, with their rows in `/proc/PID/limits`. gVisor lets nobody set
/// the first. A label holds the position, so the order stays.
const CARRIERS: [(Resource, &str); 2] = [
    (Resource::Locks, "Max file locks"),
    (Resource::Rss, "Max resident set"),
];

/// The first carrier with room beneath its hard limit, which nobody may raise, and how many forests fit.
static USABLE: LazyLock<Option<(usize, u64)>> = LazyLock::new(|| {
    (0..CARRIERS.len()).find_map(|carrier| {
        let inherited = read(carrier, 0).ok()?;
        let ceiling = inherited.rlim_max.min(HIGHEST) >> TREE_BITS;
        let is_usable = ceiling >= LOWEST_CEILING
            && write(carrier, 0, inherited.rlim_cur, inherited.rlim_max).is_ok();
        is_usable.then_some((carrier, ceiling))
    })
});

pub(super) fn can_be_applied() -> bool {
    USABLE.is_some()
}

#[derive(Clone)]
pub(super) struct Tags {
    carrier: usize,
    values: RangeInclusive<u64>,
}

impl Tags {
    /// For a new forest. The first tag is its root's own, and the last one stands in the hard limit.
    pub(super) fn unused(random: u64) -> Option<Self> {
        let (carrier, ceiling) = (*USABLE)?;
        let first = (ceiling / 2 + random % (ceiling / 2)) << TREE_BITS;
        Self::labelled(first + carrier as u64)
    }

    pub(super) fn label(&self) -> u64 {
        self.values.start() + self.carrier as u64
    }

    /// The forest that has `label`, if `unused` could have given it. Other values could match
    /// processes that no gofence has started.
    pub(super) fn labelled(label: u64) -> Option<Self> {
        let (first, carrier) = (label & !LAST_TREE, (label & LAST_TREE) as usize);
        let is_possible = carrier < CARRIERS.len()
            && (LOWEST_CEILING / 2..HIGHEST >> TREE_BITS).contains(&(first >> TREE_BITS));
        let values = first..=first | LAST_TREE;
        is_possible.then_some(Self { carrier, values })
    }

    /// Those of all the forest's trees.
    pub(super) fn of_trees(&self) -> Self {
        let values = self.values.start() + 1..=self.values.end() - 1;
        Self { values, ..*self }
    }

    pub(super) fn of_tree(&self, number: u64) -> Self {
        let tag = self.values.start() + 1 + number % (LAST_TREE - 1);
        let values = tag..=tag;
        Self { values, ..*self }
    }

    /// Marks process `pid`, or the calling process if that is 0, with the first tag.
    pub(super) fn apply(&self, pid: i32) -> io::Result<()> {
        let (tag, inherited) = (*self.values.start(), read(self.carrier, pid)?.rlim_max);
        let maximum = match inherited > HIGHEST {
            true => tag | LAST_TREE,
            false => inherited,
        };
        write(self.carrier, pid, tag, maximum)
    }

    pub(super) fn are_on(&self, pid: i32) -> bool {
        match read(self.carrier, pid) {
            Ok(it) => self.values.contains(&it.rlim_cur) || self.values.contains(&it.rlim_max),
            // In a container even root may not ask about a child that has become another user.
            Err(error) if error.raw_os_error() == Some(libc::EPERM) && geteuid().is_root() => {
                procfs::is_of_own_namespace() && self.are_listed_for(pid).unwrap_or(false)
            }
            Err(_) => false,
        }
    }

    /// The slow way, through `/proc/PID/limits`.
    fn are_listed_for(&self, pid: i32) -> Option<bool> {
        let (mut path, mut text) = ([0; 32], [0; 2048]);
        write!(&mut path[..], "/proc/{pid}/limits").ok()?;
        let path = CStr::from_bytes_until_nul(&path).ok()?.to_str().ok()?;
        let length = File::open(path).ok()?.read(&mut text).ok()?;
        let text = str::from_utf8(&text[..length]).ok()?;
        let (_, row) = text.split_once(CARRIERS[self.carrier].1)?;
        let mut limits = row.split_whitespace().take(2);
        Some(limits.any(|limit| limit.parse().is_ok_and(|tag| self.values.contains(&tag))))
    }

    /// Calls `visit` with each process that carries one of them, zombies included.
    pub(super) fn for_each(&self, mut visit: impl FnMut(i32)) {
        procfs::for_each_process(|pid| {
            if self.are_on(pid) {
                visit(pid);
            }
        });
    }
}

/// rustix reads another process's limit only while it sets it.
fn read(carrier: usize, pid: i32) -> io::Result<libc::rlimit64> {
    let mut limit = libc::rlimit64 {
        rlim_cur: 0,
        rlim_max: 0,
    };
    let resource = CARRIERS[carrier].0;
    // SAFETY: `limit` is valid for the call.
    retry(|| unsafe { libc::prlimit64(pid, resource as _, ptr::null(), &mut limit) })?;
    Ok(limit)
}

fn write(carrier: usize, pid: i32, current: u64, maximum: u64) -> io::Result<()> {
    let [current, maximum] = [current, maximum].map(Some);
    let limit = Rlimit { current, maximum };
    Ok(prlimit(Pid::from_raw(pid), CARRIERS[carrier].0, limit).map(drop)?)
}
