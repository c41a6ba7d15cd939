//! How much memory the processes of a tree hold on Linux.

use super::{Tree, process_table};
use crate::procfs;

impl Tree {
    /// Whether `members` together hold more than `limit` bytes that no file backs.
    pub(crate) fn holds_more_than(members: &[u32], limit: u64) -> bool {
        let all = || members.iter().copied();
        let owners = all().filter(|&pid| !borrows_memory(pid));
        // The first sum is cheap, but counts a page once for each fork that shares it.
        all().map(resident).sum::<u64>() > limit && owners.map(proportional).sum::<u64>() > limit
    }
}

/// Older kernels lack these lines, and a process can keep them from its own user.
fn proportional(pid: u32) -> u64 {
    let sums = procfs::read(procfs::live_thread(pid), "smaps_rollup");
    bytes_in(&sums, &["Pss_Anon:", "Pss_Shmem:"]).unwrap_or_else(|| resident(pid))
}

/// gVisor does not tell what files back from the rest.
fn resident(pid: u32) -> u64 {
    let status = procfs::read(pid, "status");
    let of = |status: &str| {
        bytes_in(status, &["RssAnon:", "RssShmem:"]).or_else(|| bytes_in(status, &["VmRSS:"]))
    };
    let of_live_thread = || of(&procfs::read(procfs::live_thread(pid), "status"));
    of(&status).or_else(of_live_thread).unwrap_or(0)
}

/// Between `vfork` and `execve`, a child reports all of its parent's memory as its own.
fn borrows_memory(pid: u32) -> bool {
    const SAME_ADDRESS_SPACE: i32 = 1;
    process_table::find(pid).is_some_and(|process| {
        let [child, parent] = [pid, process.parent].map(procfs::live_thread);
        // SAFETY: no pointers.
        unsafe { libc::syscall(libc::SYS_kcmp, child, parent, SAME_ADDRESS_SPACE, 0, 0) == 0 }
    })
}

/// The sum of the lines that have one of `keys`, if there are any.
fn bytes_in(text: &str, keys: &[&str]) -> Option<u64> {
    let bytes = |line: &str| {
        let value = keys.iter().find_map(|key| line.strip_prefix(key))?;
        Some(value.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
    };
    text.lines().filter_map(bytes).reduce(u64::saturating_add)
}
