//! Marks processes with a number that every descendant inherits.
//!
//! The mark is the value of `RLIMIT_LOCKS`, which Linux has ignored since 2.4.25. Unlike a process
//! group, a session or a parent, it survives `setsid`, double forks and gofence's own death, and
//! unlike a cgroup it needs no privilege. The soft limit holds the innermost gofence's tag and the
//! hard limit the outermost's. Nothing here allocates, so it is all usable after `fork`.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::ops::RangeInclusive;
use std::ptr;

use rustix::fs::{Mode, OFlags, RawDir, open};
use rustix::process::{Pid, Resource, Rlimit, geteuid, prlimit};

use crate::unix::retry;

/// The low bits of a tag number the trees of one forest.
pub(super) const TREE_BITS: u32 = 24;
const HIGHEST: u64 = 1 << 62;
const LOWEST_CEILING: u64 = 1 << 16;

pub(super) type Tags = RangeInclusive<u64>;

/// Tags for a new forest: below the inherited hard limit, which nobody may raise.
pub(super) fn unused(random: u64) -> io::Result<Tags> {
    let ceiling = read(0)?.rlim_max.min(HIGHEST) >> TREE_BITS;
    if ceiling < LOWEST_CEILING {
        return Err(io::Error::other(
            "the limit on file locks is too low; raise it with `ulimit -x unlimited`",
        ));
    }
    let first = (ceiling / 2 + random % (ceiling / 2)) << TREE_BITS;
    Ok(first..=first + (1 << TREE_BITS) - 1)
}

/// The forest that starts at `first`, if `unused` could have given it. Other values could match
/// processes that no gofence has started.
pub(super) fn starting_at(first: u64) -> Option<Tags> {
    let is_possible = first.trailing_zeros() >= TREE_BITS
        && (LOWEST_CEILING / 2..HIGHEST >> TREE_BITS).contains(&(first >> TREE_BITS));
    is_possible.then(|| first..=first + (1 << TREE_BITS) - 1)
}

/// Marks process `pid`, or the calling process if that is 0.
pub(super) fn apply(pid: i32, tag: u64) -> io::Result<()> {
    let inherited = read(pid)?.rlim_max;
    let last_of_forest = tag | ((1 << TREE_BITS) - 1);
    let maximum = Some(if inherited > HIGHEST {
        last_of_forest
    } else {
        inherited
    });
    let limit = Rlimit {
        current: Some(tag),
        maximum,
    };
    Ok(prlimit(Pid::from_raw(pid), Resource::Locks, limit).map(drop)?)
}

pub(super) fn is_on(pid: i32, tags: &Tags) -> bool {
    match read(pid) {
        Ok(limit) => tags.contains(&limit.rlim_cur) || tags.contains(&limit.rlim_max),
        // In a container even root may not ask about a child that has become another user.
        Err(error) if error.raw_os_error() == Some(libc::EPERM) && geteuid().is_root() => {
            is_listed(pid, tags).unwrap_or(false)
        }
        Err(_) => false,
    }
}

/// The slow way, through `/proc/PID/limits`.
fn is_listed(pid: i32, tags: &Tags) -> Option<bool> {
    let (mut path, mut text) = ([0; 32], [0; 2048]);
    write!(&mut path[..], "/proc/{pid}/limits").ok()?;
    let path = CStr::from_bytes_until_nul(&path).ok()?.to_str().ok()?;
    let length = File::open(path).ok()?.read(&mut text).ok()?;
    let text = str::from_utf8(&text[..length]).ok()?;
    let (_, row) = text.split_once("Max file locks")?;
    let mut limits = row.split_whitespace().take(2);
    Some(limits.any(|limit| limit.parse().is_ok_and(|tag| tags.contains(&tag))))
}

/// rustix reads another process's limit only while it sets it.
fn read(pid: i32) -> io::Result<libc::rlimit64> {
    let mut limit = libc::rlimit64 {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` is valid for the call.
    retry(|| unsafe { libc::prlimit64(pid, libc::RLIMIT_LOCKS, ptr::null(), &mut limit) })?;
    Ok(limit)
}

/// Calls `visit` with each process that carries one of `tags`, zombies included.
pub(super) fn for_each(tags: &Tags, mut visit: impl FnMut(i32)) {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let Ok(folder) = open(c"/proc", flags, Mode::empty()) else {
        return;
    };
    let mut buffer = [MaybeUninit::uninit(); 16 << 10];
    let mut entries = RawDir::new(folder, &mut buffer);
    while let Some(Ok(entry)) = entries.next() {
        match entry.file_name().to_str().map(str::parse) {
            Ok(Ok(pid @ 2..)) if is_on(pid, tags) => visit(pid),
            _ => {}
        }
    }
}
