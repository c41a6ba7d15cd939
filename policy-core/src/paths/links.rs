//! Remembers which paths are links, while the rules' prefixes are resolved.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::system;

type Target = Result<PathBuf, ErrorKind>;

/// The keys are no `PathBuf`s, which are much slower to hash.
#[derive(Default)]
pub(super) struct Links {
    targets: HashMap<OsString, Target>,
    /// Whether a link may lie on the way to each folder.
    folders: HashMap<OsString, bool>,
}

impl Links {
    /// Like [`system::read_link`]. Nothing is asked about what lies in a missing folder.
    pub fn read(&mut self, path: &Path) -> Target {
        let known = |path: &Path| self.targets.get(path.as_os_str());
        if let Some(target) = known(path) {
            return target.clone();
        }
        let target = match path.parent().and_then(known) {
            Some(Err(ErrorKind::NotFound)) => Err(ErrorKind::NotFound),
            _ => system::read_link(path).map_err(|error| error.kind()),
        };
        self.targets.insert(path.into(), target.clone());
        target
    }

    /// False if resolving `path` would only clean it, as for nearly every rule. That takes one
    /// look at its folder, where resolving takes one for each name.
    pub fn may_lead_elsewhere(&mut self, path: &Path) -> bool {
        if !cfg!(target_os = "linux") {
            return true;
        }
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return path != Path::new("/");
        };
        let known = self.folders.get(folder.as_os_str()).copied();
        let is_astray = known.unwrap_or_else(|| {
            let is_astray = self.may_lead_elsewhere(folder);
            self.folders.insert(folder.into(), is_astray);
            is_astray
        });
        let no_link = [Err(ErrorKind::InvalidInput), Err(ErrorKind::NotFound)];
        is_astray || !no_link.contains(&self.read(&folder.join(name)))
    }
}
