//! Path rules: their patterns, where a path really leads, and the verdict on it.
//! The Go runtime has a twin of the matcher and the verdict, held equal by shared tests.

mod decide;
pub mod deep;
mod devices;
mod dotenv;
mod folding;
mod git;
mod index;
#[cfg(all(test, target_os = "linux"))]
mod kernel_tests;
mod links;
#[cfg(test)]
mod other_systems;
mod pattern;
mod resolve;
mod skips;
mod store;
mod system;
mod system_files;
mod temp;
mod tree;
mod windows;

pub use decide::{Access, Actor, PathRequest};
pub use devices::OPEN_DEVICES;
pub use dotenv::is_text_tool;
pub use git::{git_folders, work_tree_root};
pub(crate) use index::Index;
pub use pattern::{Anchor, ListKind, Name, PathPattern};
pub use resolve::{Presence, Resolved, clean, resolve, resolve_in_root};
pub(crate) use skips::TempFolder;
pub(crate) use system::names;
pub use temp::{TempName, TempOwner};
