//! The devices that any program or command may open, whatever the rules say.

use std::path::Path;

use super::decide::PathRequest;
use super::resolve::Presence;
use crate::{BoundPolicy, Decision, Grant, wildcard};

/// Globs, separated by spaces. The last is macOS's name for a pseudo-terminal. The runtime is
/// given this list when it is linked, and the floor is opened to the whole folder of a `*`.
pub const OPEN_DEVICES: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty \
    /dev/ptmx /dev/pts/* /dev/ttys[0-9][0-9][0-9]";

pub(super) fn is_open_device(real: &Path) -> bool {
    let (real, mut globs) = (real.as_os_str().as_encoded_bytes(), OPEN_DEVICES.split(' '));
    real.starts_with(b"/dev/") && globs.any(|glob| wildcard::matches(glob, real))
}

impl BoundPolicy {
    /// Like [`Self::path`], for a call that does no more than open the file.
    pub fn opening(&self, request: &PathRequest) -> Decision<'_> {
        let resolved = self.resolve(request)?;
        let is_device = || is_open_device(&resolved.path);
        match self.resolved_path(request, &resolved) {
            Err(_) if resolved.presence == Presence::Present && is_device() => Ok(Grant::Because(
                "terminals and the zero, full and random devices can always be opened",
            )),
            decision => decision,
        }
    }
}
