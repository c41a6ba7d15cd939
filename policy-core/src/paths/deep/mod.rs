//! Reaches paths that are too long for one system call, which only Linux lets gofence do.
//! Any other path costs one comparison.

#[cfg(target_os = "linux")]
mod naming;
#[cfg(target_os = "linux")]
mod steps;

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::{fs, io};

#[cfg(target_os = "linux")]
pub use self::naming::{note, read_link};
#[cfg(target_os = "linux")]
pub use self::steps::open_without_links;

/// A name for a path that the system takes, for as long as this lives.
pub struct Reach<'a> {
    path: &'a Path,
    /// A folder on the way, and a short name that leads through it.
    stand_in: Option<(fs::File, PathBuf)>,
}

pub fn reach(path: &Path) -> io::Result<Reach<'_>> {
    #[cfg(target_os = "linux")]
    let stand_in = steps::stand_in(path)?;
    #[cfg(not(target_os = "linux"))]
    let stand_in = None;
    Ok(Reach { path, stand_in })
}

impl Deref for Reach<'_> {
    type Target = Path;

    fn deref(&self) -> &Path {
        self.stand_in.as_ref().map_or(self.path, |(_, name)| name)
    }
}

impl AsRef<Path> for Reach<'_> {
    fn as_ref(&self) -> &Path {
        self
    }
}

pub fn symlink_metadata(path: &Path) -> io::Result<fs::Metadata> {
    reach(path)?.symlink_metadata()
}

pub fn is_dir(path: &Path) -> bool {
    reach(path).is_ok_and(|path| path.is_dir())
}

/// Join an entry's name to `folder`: its own `path()` may lead nowhere.
pub fn read_dir(folder: &Path) -> io::Result<fs::ReadDir> {
    reach(folder)?.read_dir()
}

#[cfg(not(target_os = "linux"))]
pub fn read_link(link: &Path) -> io::Result<PathBuf> {
    fs::read_link(link)
}
