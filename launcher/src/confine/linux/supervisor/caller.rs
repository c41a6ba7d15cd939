//! Looks into the thread whose system call is waiting: its memory, descriptors and command line.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use super::proc_links::Link;
use crate::confine::review::Process;
use crate::procfs::{self, read_memory, write_memory};
use crate::requester::Requester;

/// No system has smaller pages, so a read that stays within one of these is whole or fails.
const PAGE: u64 = 4096;
/// The kernel's own bounds on one argument, and on how many fit in its largest allowance.
const MAX_STRING: usize = 128 << 10;
const MAX_STRINGS: usize = 1 << 20;

/// Why a call cannot be judged.
#[derive(Debug)]
pub(super) enum Unjudged {
    /// The kernel will fail it anyway, or the caller is gone.
    Doomed,
    /// The kernel does not let gofence look into the caller.
    Opaque,
    /// gofence cannot tell where this path leads.
    Unresolved(PathBuf),
}

impl From<io::Error> for Unjudged {
    fn from(error: io::Error) -> Self {
        use libc::{EFAULT, EIO, ENOENT, ESRCH};
        match error.raw_os_error() {
            Some(EFAULT | EIO | ENOENT | ESRCH) | None => Self::Doomed,
            Some(_) => Self::Opaque,
        }
    }
}

pub(super) type Seen<T> = Result<T, Unjudged>;

#[derive(Clone)]
pub(super) struct Caller {
    pub(super) thread: u32,
    /// `/proc/PID/mem`, where `process_vm_readv` is not permitted.
    memory: Option<Arc<File>>,
}

impl Caller {
    pub(super) fn new(thread: u32, memory: Option<Arc<File>>) -> Self {
        Self { thread, memory }
    }

    pub(super) fn read(&self, address: u64, buffer: &mut [u8]) -> Seen<()> {
        if let Some(memory) = &self.memory {
            return Ok(memory.read_exact_at(buffer, address)?);
        }
        match read_memory(self.thread, address, buffer) {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EPERM | libc::ENOSYS)) => {
                // Some container runtimes filter the call, yet leave the file.
                Ok(File::open(self.entry("mem"))?.read_exact_at(buffer, address)?)
            }
            result => Ok(result?),
        }
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) -> Seen<()> {
        if let Some(memory) = &self.memory {
            return Ok(memory.write_all_at(bytes, address)?);
        }
        // The file can also write a constant's page.
        let file = || File::options().write(true).open(self.entry("mem"));
        let written = write_memory(self.thread, address, bytes);
        Ok(written.or_else(|_| file()?.write_all_at(bytes, address))?)
    }

    pub(super) fn word(&self, address: u64) -> Seen<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    pub(super) fn string(&self, mut address: u64) -> Seen<OsString> {
        let mut text = Vec::new();
        while text.len() <= MAX_STRING {
            let start = text.len();
            let size = (PAGE - address % PAGE).min(start as u64 + 256);
            text.resize(start + size as usize, 0);
            self.read(address, &mut text[start..])?;
            if let Some(end) = text[start..].iter().position(|&byte| byte == 0) {
                text.truncate(start + end);
                return Ok(OsString::from_vec(text));
            }
            address = address.wrapping_add(size);
        }
        Err(Unjudged::Doomed)
    }

    /// A null-terminated list of strings, such as `argv`.
    pub(super) fn strings(&self, address: u64) -> Seen<Vec<OsString>> {
        let mut strings = Vec::new();
        while address != 0 && strings.len() < MAX_STRINGS {
            match self.word(address.wrapping_add(8 * strings.len() as u64))? {
                0 => break,
                pointer => strings.push(self.string(pointer)?),
            }
        }
        Ok(strings)
    }

    pub(super) fn entry(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.thread).into()
    }

    /// What a descriptor is open on, or the working folder for `AT_FDCWD`.
    pub(super) fn opened(&self, descriptor: i32) -> Seen<PathBuf> {
        let link = match descriptor {
            libc::AT_FDCWD => Link::Folder(self.thread),
            _ => Link::Descriptor(self.thread, descriptor),
        };
        match link.read() {
            Err(error) if error.raw_os_error() == Some(libc::ENAMETOOLONG) => {
                Err(Unjudged::Unresolved(link.path()))
            }
            target => Ok(target?),
        }
    }

    pub(super) fn has_udp_socket(&self, descriptor: i32) -> bool {
        let (socket, mut protocol) = (self.entry(&format!("fd/{descriptor}")), [0; 32]);
        let named = rustix::fs::getxattr(socket, "system.sockprotoname", &mut protocol);
        named.is_ok() && protocol.starts_with(b"UDP")
    }

    pub(super) fn requester(&self) -> Requester {
        Requester::new(self.argv(), self.folder().unwrap_or_default())
    }

    pub(super) fn process(&self) -> u32 {
        procfs::number(self.thread, "status", "Tgid:").map_or(self.thread, |pid| pid as u32)
    }
}

impl Process for Caller {
    fn program(&self) -> Option<PathBuf> {
        Link::Program(self.thread).read().ok()
    }

    fn name(&self) -> String {
        procfs::read(self.process(), "comm").trim_end().to_owned()
    }

    fn argv(&self) -> Vec<String> {
        procfs::argv(self.thread)
    }

    fn folder(&self) -> Option<PathBuf> {
        self.opened(libc::AT_FDCWD).ok()
    }

    fn parent(&self) -> Option<Self> {
        let pid = procfs::number(self.thread, "status", "PPid:").filter(|&pid| pid > 1)?;
        Some(Self::new(pid as u32, None))
    }
}
