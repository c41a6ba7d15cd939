//! Finds, measures and ends a process together with all its descendants.
//!
//! Each system provides two types. A `Forest` stands for everything that one gofence started, and
//! ends it all if that gofence dies. A `Tree` is the whole forest, or one command's part of it.

#[cfg(not(target_os = "linux"))]
mod jobless;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(any(target_os = "linux", windows)))]
mod portable;
#[cfg(target_os = "linux")]
mod tag;
#[cfg(target_os = "linux")]
mod watchdog;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub(crate) use linux::{Forest, TRACKS_DESCENDANTS, Tree};
#[cfg(not(any(target_os = "linux", windows)))]
pub(crate) use portable::{Forest, TRACKS_DESCENDANTS, Tree};
#[cfg(windows)]
pub(crate) use windows::{Forest, TRACKS_DESCENDANTS, Tree};
