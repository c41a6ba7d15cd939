//! Reads the files that Linux keeps on each process, and its memory.

use std::{fs, io};

use crate::unix::retry;

/// Empty if the process is gone.
pub(crate) fn read(pid: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default())
        .into_owned()
}

/// The number after `key`.
pub(crate) fn number(pid: u32, file: &str, key: &str) -> Option<i32> {
    read(pid, file)
        .lines()
        .find_map(|line| line.strip_prefix(key))?
        .trim()
        .parse()
        .ok()
}

pub(crate) fn read_memory(pid: u32, address: u64, buffer: &mut [u8]) -> io::Result<()> {
    let local = libc::iovec {
        iov_base: buffer.as_mut_ptr().cast(),
        iov_len: buffer.len(),
    };
    let remote = libc::iovec {
        iov_base: address as *mut _,
        iov_len: buffer.len(),
    };
    // SAFETY: `local` is our buffer; the kernel checks `remote`.
    match retry(|| unsafe { libc::process_vm_readv(pid as i32, &local, 1, &remote, 1, 0) })? {
        count if count as usize == buffer.len() => Ok(()),
        _ => Err(io::Error::from_raw_os_error(libc::EFAULT)),
    }
}
