//! Whose temp files are whose: a workspace's lasting scratch folder, and its names in a shared temp
//! folder. `temp.go` is the runtime's twin.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::bound::real;
use crate::{BoundPolicy, folders};

/// How long after its claim an entry may come to be.
const CLAIM_SLACK: Duration = Duration::from_secs(5);
const CLAIM_VERSION: &str = "1";
const SHARED: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// An entry directly in a shared temp folder, which need not exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TempName {
    pub path: PathBuf,
    /// A link whose text is the version, the workspace's key, and which entry is meant.
    pub claim: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TempOwner {
    /// The name is free.
    Nobody,
    ThisWorkspace,
    OtherWorkspace,
    /// No run made it.
    Stranger,
}

impl TempOwner {
    pub fn lets_workspace_write(self) -> bool {
        matches!(self, Self::Nobody | Self::ThisWorkspace)
    }
}

impl TempName {
    pub fn owner(&self, workspace_key: &str) -> TempOwner {
        let entry = match self.path.symlink_metadata() {
            Ok(entry) => entry,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return TempOwner::Nobody,
            Err(_) => return TempOwner::Stranger,
        };
        let text = fs::read_link(&self.claim).unwrap_or_default();
        let fields: Vec<_> = text.to_str().unwrap_or_default().split(' ').collect();
        let key = match fields[..] {
            [CLAIM_VERSION, key, "is", meant] if meant == identity(&entry) => key,
            [CLAIM_VERSION, key, "by", time]
                if time
                    .parse()
                    .is_ok_and(|time: u64| birth(&entry).as_secs() <= time) =>
            {
                key
            }
            _ => return TempOwner::Stranger,
        };
        if key == workspace_key {
            TempOwner::ThisWorkspace
        } else {
            TempOwner::OtherWorkspace
        }
    }

    /// A claim is written ahead of the call, whose result gofence does not learn.
    pub fn claim_ahead(workspace_key: &str) -> String {
        let latest = since_epoch(SystemTime::now() + CLAIM_SLACK).as_secs();
        format!("{CLAIM_VERSION} {workspace_key} by {latest}")
    }

    /// Whether the workspace has said that it would make the entry, however long ago.
    pub fn is_claimed_ahead(&self, workspace_key: &str) -> bool {
        let start = format!("{CLAIM_VERSION} {workspace_key} by ");
        fs::read_link(&self.claim).is_ok_and(|text| text.to_string_lossy().starts_with(&start))
    }

    /// A claim to the entry that is there now, and to no later one of its name.
    pub fn claim_as_it_is(&self, workspace_key: &str) -> Option<String> {
        let identity = identity(&self.path.symlink_metadata().ok()?);
        Some(format!("{CLAIM_VERSION} {workspace_key} is {identity}"))
    }
}

fn identity(entry: &Metadata) -> String {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(entry);
    #[cfg(not(unix))]
    let inode = 0;
    format!("{inode}-{}", birth(entry).as_nanos())
}

/// Zero on a file system that keeps no such time.
fn birth(entry: &Metadata) -> Duration {
    entry.created().map(since_epoch).unwrap_or_default()
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

impl BoundPolicy {
    /// Where `temp.allowNewNames` holds, resolved through links.
    pub fn shared_temp_folders(&self) -> &[PathBuf] {
        self.shared_temp.get_or_init(|| {
            // A claim is a symbolic link, which Windows lets few users make.
            if !(cfg!(unix) && self.policy().temp.allow_new_names) {
                return Vec::new();
            }
            let all = SHARED
                .map(Path::new)
                .into_iter()
                .chain([&*self.start().temp]);
            let mut all: Vec<_> = all.map(real).filter(|folder| folder.is_dir()).collect();
            all.sort();
            all.dedup();
            all
        })
    }

    /// The name that `real` has in a shared temp folder, unless that holds the workspace or gofence's own files.
    pub fn temp_name(&self, real: &Path) -> Option<TempName> {
        let around = self
            .shared_temp_folders()
            .iter()
            .filter(|folder| real.starts_with(folder));
        let folder = around.max_by_key(|folder| folder.as_os_str().len())?;
        let name = real.strip_prefix(folder).ok()?.iter().next()?;
        let (path, workspace) = (folder.join(name), self.workspace());
        if workspace.starts_with(&path) || path.starts_with(workspace) {
            return None;
        }
        let own = folders::scratch_parent(folder);
        (path != own).then(|| TempName {
            path,
            claim: own.join("names").join(name),
        })
    }

    pub(super) fn temp_owner(&self, real: &Path) -> Option<TempOwner> {
        Some(self.temp_name(real)?.owner(self.workspace_key()))
    }

    /// Whether `real` is in the workspace or among its temp files.
    pub fn is_workspaces_own(&self, real: &Path) -> bool {
        real.starts_with(self.workspace())
            || self
                .scratch()
                .is_some_and(|scratch| real.starts_with(scratch))
            || self.temp_owner(real) == Some(TempOwner::ThisWorkspace)
    }

    pub(super) fn is_other_workspaces_temp(&self, real: &Path) -> bool {
        let in_lasting_folder = |scratch: &Path| {
            let name = real.strip_prefix(scratch.parent()?).ok()?.iter().next()?;
            let folder = scratch.with_file_name(name);
            let is_lasting = folders::scratch_owner(&folder) == Some(folders::LASTING_OWNER);
            Some(is_lasting && folder != scratch && !self.workspace().starts_with(folder))
        };
        self.policy().temp.lasting && self.scratch().and_then(in_lasting_folder) == Some(true)
            || self.temp_owner(real) == Some(TempOwner::OtherWorkspace)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn claims_of_version_1_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let name = TempName {
            path: folder.path().join("entry"),
            claim: folder.path().join("claim"),
        };
        assert_eq!(name.owner("a1"), TempOwner::Nobody);
        fs::write(&name.path, "").unwrap();
        let this_one = identity(&name.path.metadata().unwrap());
        for (text, owner) in [
            (format!("1 a1 is {this_one}"), TempOwner::ThisWorkspace),
            (format!("1 b2 is {this_one}"), TempOwner::OtherWorkspace),
            ("1 a1 by 99999999999".into(), TempOwner::ThisWorkspace),
            ("1 a1 is 12-34".into(), TempOwner::Stranger),
            (format!("2 a1 is {this_one}"), TempOwner::Stranger),
        ] {
            _ = fs::remove_file(&name.claim);
            std::os::unix::fs::symlink(&text, &name.claim).unwrap();
            assert_eq!(name.owner("a1"), owner, "{text}");
        }
    }
}
