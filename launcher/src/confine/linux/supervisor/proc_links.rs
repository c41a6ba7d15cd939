//! Reads the links in `/proc` that name a thread's folder, program and descriptors.
//!
//! Finding such a link costs more than reading it, so handles on the latest are kept. A handle holds
//! no answer: the kernel works out the target at each reading.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use gofence_policy_core::deep;
use rustix::fs::{Mode, OFlags, open, readlinkat};

use crate::lock;

const MOST_KEPT: usize = 16;

/// Newest first. There is no handle until a link is read again, as most never are.
static KEPT: Mutex<VecDeque<(Link, Option<Arc<OwnedFd>>)>> = Mutex::new(VecDeque::new());

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Folder(u32),
    Program(u32),
    Descriptor(u32, i32),
}

impl Link {
    pub(super) fn path(self) -> PathBuf {
        PathBuf::from(match self {
            Self::Folder(thread) => format!("/proc/{thread}/cwd"),
            Self::Program(thread) => format!("/proc/{thread}/exe"),
            Self::Descriptor(thread, number) => format!("/proc/{thread}/fd/{number}"),
        })
    }

    pub(super) fn read(self) -> io::Result<PathBuf> {
        match self.handle().map(|handle| readlinkat(handle, c"", [])) {
            Some(Ok(target)) => return Ok(OsString::from_vec(target.into_bytes()).into()),
            // The thread's number may be another's by now.
            Some(Err(_)) => lock(&KEPT).retain(|(link, _)| *link != self),
            None => {}
        }
        deep::read_link(&self.path())
    }

    fn handle(self) -> Option<Arc<OwnedFd>> {
        let mut kept = lock(&KEPT);
        let known = kept.iter().position(|(link, _)| *link == self);
        let handle = known.and_then(|at| kept.remove(at)?.1.or_else(|| self.open()));
        kept.truncate(MOST_KEPT - 1);
        kept.push_front((self, handle.clone()));
        handle
    }

    fn open(self) -> Option<Arc<OwnedFd>> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        open(self.path(), flags, Mode::empty()).ok().map(Arc::new)
    }
}
