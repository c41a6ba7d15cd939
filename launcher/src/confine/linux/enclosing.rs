//! How a gofence inside a sandbox reaches the one around it: by an `ioctl` that only a supervisor
//! answers, on a file in memory that holds the request, and then the answer.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsRawFd, RawFd};

use rustix::fs::{MemfdFlags, memfd_create};

use super::calls::ASK_SUPERVISOR;

pub(crate) fn is_there() -> bool {
    call(-1).is_ok()
}

pub(crate) fn ask(request: &[u8]) -> io::Result<Vec<u8>> {
    let mut file = File::from(memfd_create("gofence", MemfdFlags::CLOEXEC)?);
    file.write_all(request)?;
    call(file.as_raw_fd())?;
    let mut answer = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut answer).map(|_| answer)
}

fn call(descriptor: RawFd) -> io::Result<()> {
    // SAFETY: the request takes no argument, and means nothing to the kernel.
    crate::unix::retry(|| unsafe { libc::ioctl(descriptor, ASK_SUPERVISOR as _) }).map(drop)
}
