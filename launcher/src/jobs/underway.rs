//! An agent's calls that have not returned. It may have moved them to the background, where the
//! model expects to stop them as it would a job.

use std::fs::{self, File};
use std::path::PathBuf;

use gofence_policy_core::BoundPolicy;

use crate::tree::Tree;

/// An empty file named `WORKSPACE.PID.MARK`, locked while the call lasts. The folder's name has the format's version.
const FOLDER: &str = "hooks/underway-1";

pub(crate) struct Underway {
    file: PathBuf,
    _lock: File,
}

impl Underway {
    /// If this fails, other calls are denied their signals.
    pub(crate) fn announce(fence: &BoundPolicy, tree: &Tree) -> Option<Self> {
        let folder = fence.store()?.join(FOLDER);
        let (workspace, pid) = (fence.workspace_key(), std::process::id());
        let file = folder.join(format!("{workspace}.{pid}.{}", tree.label()));
        let make = || File::create(&file);
        let lock = make().or_else(|_| fs::create_dir(&folder).and_then(|()| make()));
        let _lock = lock.ok().filter(|lock| lock.lock().is_ok())?;
        Some(Self { file, _lock })
    }

    /// The workspace's other calls. It drops the files of those that were killed.
    #[cfg(target_os = "linux")]
    pub(super) fn others(fence: &BoundPolicy) -> Vec<Tree> {
        let listing = fence
            .store()
            .and_then(|it| fs::read_dir(it.join(FOLDER)).ok());
        let tree = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (pid, mark) = name
                .strip_prefix(fence.workspace_key())?
                .strip_prefix('.')?
                .split_once('.')?;
            if File::open(entry.path()).ok()?.try_lock_shared().is_ok() {
                _ = fs::remove_file(entry.path());
                return None;
            }
            Tree::labelled(mark.parse().ok()?).filter(|_| pid.parse() != Ok(std::process::id()))
        };
        listing
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(tree)
            .collect()
    }
}

impl Drop for Underway {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.file);
    }
}
