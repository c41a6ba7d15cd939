//! Marks processes with a number that every descendant inherits.
//!
//! The mark is the value of `RLIMIT_LOCKS`, which Linux has ignored since 2.4.25. Unlike a process
//! group, a session or a parent, it survives `setsid`, double forks and gofence's own death, and
//! unlike a cgroup it needs no privilege. The soft limit holds the innermost gofence's tag and the
//! hard limit the outermost's. Nothing here allocates, so it is all usable after `fork`.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::RangeInclusive;
use std::ptr;

use crate::unix::{retry, user_id};

/// The low bits of a tag number the trees of one forest.
pub(super) const TREE_BITS: u32 = 24;
const HIGHEST: u64 = 1 << 62;

pub(super) type Tags = RangeInclusive<u64>;

/// Tags for a new forest: below the inherited hard limit, which nobody may raise.
pub(super) fn unused(random: u64) -> io::Result<Tags> {
    let ceiling = read(0)?.rlim_max.min(HIGHEST) >> TREE_BITS;
    if ceiling < 1 << 16 {
        return Err(io::Error::other(
            "the limit on file locks is too low; raise it with `ulimit -x unlimited`",
        ));
    }
    let first = (ceiling / 2 + random % (ceiling / 2)) << TREE_BITS;
    Ok(first..=first + (1 << TREE_BITS) - 1)
}

/// Marks process `pid`, or the calling process if that is 0.
pub(super) fn apply(pid: i32, tag: u64) -> io::Result<()> {
    let inherited = read(pid)?.rlim_max;
    let last_of_forest = tag | ((1 << TREE_BITS) - 1);
    let rlim_max = if inherited > HIGHEST {
        last_of_forest
    } else {
        inherited
    };
    let limit = libc::rlimit64 {
        rlim_cur: tag,
        rlim_max,
    };
    // SAFETY: `limit` is valid for the call.
    retry(|| unsafe { libc::prlimit64(pid, libc::RLIMIT_LOCKS, &limit, ptr::null_mut()) }).map(drop)
}

pub(super) fn is_on(pid: i32, tags: &Tags) -> bool {
    match read(pid) {
        Ok(limit) => tags.contains(&limit.rlim_cur) || tags.contains(&limit.rlim_max),
        // In a container even root may not ask about a child that has become another user.
        Err(error) if error.raw_os_error() == Some(libc::EPERM) && user_id() == 0 => {
            is_listed(pid, tags).unwrap_or(false)
        }
        Err(_) => false,
    }
}

/// The slow way, through `/proc/PID/limits`.
fn is_listed(pid: i32, tags: &Tags) -> Option<bool> {
    let (mut path, mut text) = ([0; 32], [0; 2048]);
    write!(&mut path[..], "/proc/{pid}/limits").ok()?;
    let length = File::open(CStr::from_bytes_until_nul(&path).ok()?.to_str().ok()?)
        .ok()?
        .read(&mut text)
        .ok()?;
    let limits = str::from_utf8(&text[..length])
        .ok()?
        .split_once("Max file locks")?
        .1;
    Some(
        limits
            .split_whitespace()
            .take(2)
            .any(|limit| limit.parse().is_ok_and(|tag| tags.contains(&tag))),
    )
}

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
    const LENGTH_AT: usize = 16;
    const NAME_AT: usize = 19;
    // SAFETY: plain system calls on a descriptor and a buffer that this function owns.
    unsafe {
        let folder = libc::open(
            c"/proc".as_ptr(),
            libc::O_RDONLY | libc::O_DIRECTORY | libc::O_CLOEXEC,
        );
        let mut buffer = [0u8; 16 << 10];
        while let size @ 1.. = libc::syscall(
            libc::SYS_getdents64,
            folder,
            buffer.as_mut_ptr(),
            buffer.len(),
        ) {
            let mut entries = &buffer[..size as usize];
            while entries.len() > NAME_AT {
                let length = u16::from_ne_bytes([entries[LENGTH_AT], entries[LENGTH_AT + 1]]);
                let digits = entries[NAME_AT..]
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit());
                let pid = digits.fold(0, |pid, digit| pid * 10 + i32::from(digit - b'0'));
                if pid > 1 && is_on(pid, tags) {
                    visit(pid);
                }
                entries = &entries[length.into()..];
            }
        }
        libc::close(folder);
    }
}
