//! Lets a command finish the file that it has just made. `tar` and `cp -p` set each one's times, owner
//! and mode, and none of that needs a verdict or a record of its own.

use std::path::PathBuf;
use std::sync::Mutex;

use super::proc_links::Link;
use crate::confine::system::calls::Call;
use crate::lock;

/// A thread, and the new file that it was allowed to open for writing. Any other call ends this. So
/// a descriptor on that path is the one that writes, and undo still sees the file as in use.
#[derive(Default)]
pub(super) struct JustMade(Mutex<Option<(u32, PathBuf)>>);

impl JustMade {
    pub(super) fn note(&self, thread: u32, real: PathBuf) {
        *lock(&self.0) = Some((thread, real));
    }

    pub(super) fn forget(&self) {
        *lock(&self.0) = None;
    }

    /// Whether `call` changes only that file, through a descriptor.
    pub(super) fn is_finished_by(&self, caller: u32, call: Call) -> bool {
        let mut made = lock(&self.0);
        *made = made.take().filter(|(thread, path)| {
            let (Call::Attributes(name) | Call::Times(name) | Call::Rewrite(name)) = call else {
                return false;
            };
            let opened = || Link::Descriptor(caller, name.descriptor).read();
            *thread == caller && name.path == 0 && opened().is_ok_and(|it| it == *path)
        });
        made.is_some()
    }
}
