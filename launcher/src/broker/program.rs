//! Tells how a bare binary ended, although it is not the broker's child.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Running,
    /// By itself, or in a way that this system does not reveal.
    Ended,
    Killed,
}

pub(super) struct Program {
    pub pid: u32,
    #[cfg(target_os = "linux")]
    handle: Option<std::os::fd::OwnedFd>,
}

#[cfg(not(target_os = "linux"))]
impl Program {
    pub(super) fn watch(pid: u32) -> Self {
        Self { pid }
    }

    pub(super) fn command_line(&self) -> String {
        "a Go program".into()
    }

    /// Asked only once the program has closed its channel.

    pub(super) fn fate(&self) -> Fate {
        Fate::Ended
    }
}

#[cfg(target_os = "linux")]
impl Program {
    pub(super) fn watch(pid: u32) -> Self {
        use rustix::process::{Pid, PidfdFlags, pidfd_open};
        let handle =
            Pid::from_raw(pid as i32).and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok());
        Self { pid, handle }
    }

    pub(super) fn command_line(&self) -> String {
        gofence_judge::command_line(&crate::procfs::argv(self.pid))
    }

    /// Asked only once the program has closed its channel, which replacing itself also does.
    pub(super) fn fate(&self) -> Fate {
        use std::os::fd::AsFd;
        let Some(handle) = &self.handle else {
            return Fate::Ended;
        };
        if crate::unix::poll(handle.as_fd(), std::time::Duration::from_millis(5)).is_empty() {
            return Fate::Running;
        }
        let status = self.status_as_zombie();
        match status.or_else(|| status_once_reaped(handle)) {
            Some(status) if libc::WIFSIGNALED(status) => Fate::Killed,
            _ => Fate::Ended,
        }
    }

    fn status_as_zombie(&self) -> Option<i32> {
        let stat = crate::procfs::read(self.pid, "stat");
        let [state, exit_status] = [3, 52].map(|number| crate::procfs::stat_field(&stat, number));
        exit_status.filter(|_| state == Some("Z"))?.parse().ok()
    }
}

/// Linux 6.15 keeps the status for whoever holds a pidfd.
#[cfg(target_os = "linux")]
fn status_once_reaped(handle: &std::os::fd::OwnedFd) -> Option<i32> {
    use std::os::fd::AsRawFd;
    #[repr(C)]
    struct Info {
        mask: u64,
        identifiers: [u32; 13],
        status: i32,
    }
    const GET_INFO: u32 = 0xC040_FF0B;
    const EXIT: u64 = 1 << 3;
    let mut info = Info {
        mask: EXIT,
        identifiers: [0; 13],
        status: 0,
    };
    // SAFETY: `Info` is the first version of `pidfd_info`, whose size the request encodes.
    let result = unsafe { libc::ioctl(handle.as_raw_fd(), GET_INFO as _, &mut info) };
    (result == 0 && info.mask & EXIT != 0).then_some(info.status)
}
