//! Finds out in which folder a script ends, for an agent whose shell stays there.

use std::io::{self, PipeReader, PipeWriter};
use std::path::PathBuf;

use gofence_policy_core::text::quoted;

/// A pipe needs no writable folder, and no rule of the policy's.
#[cfg_attr(not(unix), expect(dead_code, reason = "only Unix passes one on"))]
pub(crate) struct LastFolder {
    reader: PipeReader,
    writer: PipeWriter,
    descriptor: i32,
}

impl LastFolder {
    /// The script, and then the report. The script itself does not get the pipe.
    pub(crate) fn around(&self, script: &str) -> String {
        let (script, pipe) = (quoted(script), self.descriptor);
        format!(
            "eval -- {script} {pipe}>&- && {{ set +x; }} 2>/dev/null && builtin pwd -P >&{pipe}"
        )
    }
}

#[cfg(unix)]
impl LastFolder {
    pub(crate) fn open() -> io::Result<Self> {
        use std::os::fd::AsRawFd;
        /// Scripts name low descriptors themselves, as in `exec 3>log` and `200>lock`.
        const OUT_OF_THE_WAY: i32 = 231;
        let (reader, low) = io::pipe()?;
        let writer = rustix::io::fcntl_dupfd_cloexec(low, OUT_OF_THE_WAY)?;
        rustix::io::fcntl_setfd(&writer, rustix::io::FdFlags::empty())?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok(Self {
            reader,
            descriptor: writer.as_raw_fd(),
            writer: writer.into(),
        })
    }

    pub(crate) fn read(mut self) -> Option<PathBuf> {
        use std::io::Read;
        use std::os::unix::ffi::OsStringExt;
        drop(self.writer);
        let mut line = Vec::new();
        // A job's subshell may still hold the other end.
        _ = self.reader.read_to_end(&mut line);
        line.pop_if(|last| *last == b'\n')?;
        Some(std::ffi::OsString::from_vec(line).into())
    }
}

#[cfg(not(unix))]
impl LastFolder {
    pub(crate) fn open() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn read(self) -> Option<PathBuf> {
        None
    }
}
