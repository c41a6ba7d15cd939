//! Reads the files that Linux keeps on each process, and its memory.
//!
//! Some sandboxes keep an outer namespace's `/proc`, which numbers processes otherwise. All numbers
//! that are given to these functions are this namespace's.

use std::fs::{self, File};
use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::sync::LazyLock;

use rustix::fs::{Mode, OFlags, RawDir, open};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use crate::unix::retry;

static IS_OWN: LazyLock<bool> = LazyLock::new(|| {
    let own = std::process::id().to_string();
    fs::read_link("/proc/self").is_ok_and(|it| it.as_os_str() == &*own)
});

/// False if `/proc` was mounted for an outer namespace, or not at all.
pub(crate) fn is_of_own_namespace() -> bool {
    *IS_OWN
}

/// The number that `/proc` has for a process.
fn number_there(pid: u32) -> Option<u32> {
    if is_of_own_namespace() {
        return Some(pid);
    }
    let handle = handle_on(pid as i32)?;
    let info = text_of(format!("/proc/self/fdinfo/{}", handle.as_raw_fd()));
    value_of(&info, "Pid:")?.parse().ok()
}

fn handle_on(pid: i32) -> Option<OwnedFd> {
    pidfd_open(Pid::from_raw(pid)?, PidfdFlags::empty()).ok()
}

/// The reverse of [`number_there`], for a number that stands in one of its files.
pub(crate) fn number_here(there: u32) -> Option<u32> {
    if is_of_own_namespace() {
        return Some(there);
    }
    let status = text_of(format!("/proc/{there}/status"));
    let numbers = value_of(&status, "NSpid:")?.split_whitespace();
    (numbers.flat_map(str::parse)).find(|&pid| number_there(pid) == Some(there))
}

fn text_of(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

fn value_of<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let value = text.lines().find_map(|line| line.strip_prefix(key));
    value.map(str::trim)
}

/// Empty if the process is gone.
pub(crate) fn read(pid: u32, file: &str) -> String {
    let text = number_there(pid).map(|there| text_of(format!("/proc/{there}/{file}")));
    text.unwrap_or_default()
}

/// The entries of one of its folders; none if the process is gone.
pub(crate) fn list(pid: u32, folder: &str) -> impl Iterator<Item = fs::DirEntry> + use<> {
    let entries = number_there(pid).map(|there| fs::read_dir(format!("/proc/{there}/{folder}")));
    entries.into_iter().flatten().flatten().flatten()
}

/// Calls `visit` with each process but the first, zombies included. Once [`is_of_own_namespace`]
/// has been asked, nothing here allocates.
pub(crate) fn for_each_process(mut visit: impl FnMut(i32)) {
    if !is_of_own_namespace() {
        let is_process = |pid: &i32| handle_on(*pid).is_some();
        return (2..=last_number().unwrap_or(0))
            .filter(is_process)
            .for_each(visit);
    }
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let Ok(folder) = open(c"/proc", flags, Mode::empty()) else {
        return;
    };
    let mut buffer = [MaybeUninit::uninit(); 16 << 10];
    let mut entries = RawDir::new(folder, &mut buffer);
    while let Some(Ok(entry)) = entries.next() {
        if let Ok(Ok(pid @ 2..)) = entry.file_name().to_str().map(str::parse) {
            visit(pid);
        }
    }
}

/// The kernel ends this file with the last number of the reader's own namespace.
fn last_number() -> Option<i32> {
    let mut text = [0; 128];
    let length = File::open("/proc/loadavg").ok()?.read(&mut text).ok()?;
    let mut words = str::from_utf8(&text[..length]).ok()?.split_whitespace();
    words.next_back()?.parse().ok()
}

pub(crate) fn children(pid: u32) -> Vec<u32> {
    let lists = list(pid, "task").map(|thread| text_of(thread.path().join("children")));
    processes_in(&lists.collect::<String>())
}

pub(crate) fn children_of_first_thread(pid: u32) -> Vec<u32> {
    let first = number_there(pid).unwrap_or(0);
    processes_in(&read(pid, &format!("task/{first}/children")))
}

fn processes_in(list: &str) -> Vec<u32> {
    let numbers = list.split_whitespace().flat_map(str::parse);
    numbers.filter_map(number_here).collect()
}

/// Once a process's first thread has ended, only another's files tell of its memory and descriptors.
pub(crate) fn live_thread(pid: u32) -> u32 {
    let has_ended = |thread| matches!(stat_field(&read(thread, "stat"), 3), None | Some("Z" | "X"));
    if !has_ended(pid) || !is_of_own_namespace() {
        return pid;
    }
    let mut threads = list(pid, "task").filter_map(|it| it.file_name().to_str()?.parse().ok());
    threads.find(|&thread| !has_ended(thread)).unwrap_or(pid)
}

/// The number after `key`.
pub(crate) fn number(pid: u32, file: &str, key: &str) -> Option<i32> {
    value_of(&read(pid, file), key)?.parse().ok()
}

pub(crate) fn argv(pid: u32) -> Vec<String> {
    let line = read(pid, "cmdline");
    line.split_terminator('\0').map(String::from).collect()
}

/// One of the fields of `stat` that follow the name, by its number in proc(5).
pub(crate) fn stat_field(stat: &str, number: usize) -> Option<&str> {
    stat.rsplit(')').next()?.split_whitespace().nth(number - 3)
}

/// With its number, this tells a process from all others.
pub(crate) fn start_time(pid: u32) -> Option<u64> {
    stat_field(&read(pid, "stat"), 22)?.parse().ok()
}

pub(crate) fn read_memory(pid: u32, address: u64, buffer: &mut [u8]) -> io::Result<()> {
    let (local, remote) = spans(buffer.as_mut_ptr(), address, buffer.len());
    // SAFETY: `local` is our buffer; the kernel checks `remote`.
    let count = retry(|| unsafe { libc::process_vm_readv(pid as i32, &local, 1, &remote, 1, 0) })?;
    whole(count, buffer.len())
}

pub(crate) fn write_memory(pid: u32, address: u64, bytes: &[u8]) -> io::Result<()> {
    let (local, remote) = spans(bytes.as_ptr().cast_mut(), address, bytes.len());
    // SAFETY: `local` is our buffer, and is only read; the kernel checks `remote`.
    let count = retry(|| unsafe { libc::process_vm_writev(pid as i32, &local, 1, &remote, 1, 0) })?;
    whole(count, bytes.len())
}

fn spans(local: *mut u8, remote: u64, length: usize) -> (libc::iovec, libc::iovec) {
    let span = |start| libc::iovec {
        iov_base: start,
        iov_len: length,
    };
    (span(local.cast()), span(remote as *mut _))
}

fn whole(count: isize, length: usize) -> io::Result<()> {
    match count as usize == length {
        true => Ok(()),
        false => Err(io::Error::from_raw_os_error(libc::EFAULT)),
    }
}
