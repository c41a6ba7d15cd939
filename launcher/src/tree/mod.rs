//! Finds, measures and ends a process together with all its descendants.
//!
//! Each system provides two types. A `Forest` stands for everything that one gofence started, and
//! ends it all if that gofence dies. A `Tree` is the whole forest, or one command's part of it.
//! `tracking` says by what means every descendant is found, or why some may be missed.

#[cfg(not(target_os = "linux"))]
mod jobless;
#[cfg(unix)]
mod kin;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(not(any(target_os = "linux", windows)))]
mod portable;
#[cfg(unix)]
mod process_table;
#[cfg(target_os = "linux")]
mod tag;
#[cfg(target_os = "linux")]
mod watchdog;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub(crate) use linux::{Forest, Tree, tracking};
#[cfg(not(any(target_os = "linux", windows)))]
pub(crate) use portable::{Forest, Tree, tracking};
#[cfg(windows)]
pub(crate) use windows::{Forest, Tree, tracking};

#[cfg(unix)]
impl Tree {
    pub(crate) fn signal(&self, signal: crate::signals::Signal) {
        use crate::unix::{group_of, kill};
        self.for_each(|pid| {
            let has_it_already = signal.from_terminal && group_of(pid) == group_of(0);
            if !has_it_already {
                kill(pid, signal.number);
            }
        });
    }

    /// Kills every process, and waits a moment for the kernel to finish them.
    pub(crate) fn kill(&self) {
        for _ in 0..1000 {
            self.signal(crate::signals::Signal::KILL);
            if self.members().is_empty() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }
}
