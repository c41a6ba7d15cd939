//! Reads the files that Linux keeps on each process, and its memory.

use std::{fs, io};

use crate::unix::retry;

/// Empty if the process is gone.
pub(crate) fn read(pid: u32, file: &str) -> String {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// False if `/proc` was mounted for an outer namespace, which numbers processes otherwise.
pub(crate) fn is_of_own_namespace() -> bool {
    let own = std::process::id().to_string();
    fs::read_link("/proc/self").is_ok_and(|it| it.as_os_str() == &*own)
}

/// The entries of one of its folders; none if the process is gone.
pub(crate) fn list(pid: u32, folder: &str) -> impl Iterator<Item = fs::DirEntry> + use<> {
    let entries = fs::read_dir(format!("/proc/{pid}/{folder}"));
    entries.into_iter().flatten().flatten()
}

/// The number after `key`.
pub(crate) fn number(pid: u32, file: &str, key: &str) -> Option<i32> {
    let text = read(pid, file);
    let value = text.lines().find_map(|line| line.strip_prefix(key))?;
    value.trim().parse().ok()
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
