//! The run's scratch folder: made private, removed if it stayed empty, and evicted when old.

mod claims;

use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use gofence_judge::Fence;
use gofence_policy_core::folders;

pub(crate) use self::claims::Claims;
use crate::Error;
use crate::confine::enclosing;

const KEPT_FOR: Duration = Duration::from_secs(3 * 24 * 60 * 60);

pub(crate) fn create(fence: &Fence) -> Result<(), Error> {
    let Some(scratch) = fence.scratch() else {
        return Ok(());
    };
    for folder in scratch.parent().into_iter().chain([scratch]) {
        match make_private(folder) {
            // As in an agent's own read-only sandbox, where a command that only reads must still run.
            Err(error) if is_forbidden(&error) && !folder.exists() => return Ok(()),
            made => made.map_err(Error::to(format!(
                "use {} for scratch files (set TMPDIR to a writable folder)",
                folder.display()
            )))?,
        }
    }
    if is_lasting(scratch) {
        // Its age counts from the workspace's last call.
        _ = fs::File::open(scratch).and_then(|folder| folder.set_modified(SystemTime::now()));
    }
    Ok(())
}

/// Linux's sandboxes mount read-only, and macOS's answer `EPERM`. A folder's own mode gives `EACCES`.
fn is_forbidden(error: &io::Error) -> bool {
    const EPERM: i32 = 1;
    error.kind() == io::ErrorKind::ReadOnlyFilesystem
        || cfg!(unix) && error.raw_os_error() == Some(EPERM)
}

fn is_lasting(scratch: &Path) -> bool {
    folders::scratch_owner(scratch) == Some(folders::LASTING_OWNER)
}

/// What a run leaves in its scratch folder stays for a while, since it may have printed the path.
/// A folder that `process` only inherited is not its own to tidy.
pub(crate) fn tidy(fence: &Fence, process: u32) {
    let is_own = |scratch: &&Path| folders::scratch_owner(scratch) == Some(process);
    if let Some(scratch) = fence.scratch().filter(is_own) {
        _ = fs::remove_dir(scratch);
        evict_scratch(&fence.start().temp);
    } else if fence.scratch().is_some_and(is_lasting) && !enclosing::is_there() {
        evict_scratch(&fence.start().temp);
    }
}

/// Removes this user's scratch folders in `temp` that have not changed for three days.
pub fn evict_scratch(temp: &Path) {
    let parent = folders::scratch_parent(temp);
    if own_folder(&parent).is_err() {
        return;
    }
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let folder = entry.metadata().ok().filter(fs::Metadata::is_dir);
        let age = folder.and_then(|found| found.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            _ = gofence_journal::remove_tree(&entry.path());
        }
    }
}

fn make_private(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    let created =
        std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700).create(folder);
    #[cfg(not(unix))]
    let created = fs::create_dir(folder);
    match created {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            close_to_others(folder, &own_folder(folder)?)
        }
        created => created,
    }
}

/// The temp folder is shared, so somebody else may have put a folder or a link under our name.
fn own_folder(folder: &Path) -> io::Result<fs::Metadata> {
    let metadata = folder.symlink_metadata()?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&metadata) != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user"));
    }
    if metadata.is_dir() {
        Ok(metadata)
    } else {
        Err(io::Error::other("it is a link or a file, not a folder"))
    }
}

/// It also opens a lasting folder that an earlier run has closed to its owner.
#[cfg(unix)]
fn close_to_others(folder: &Path, metadata: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    if metadata.permissions().mode() & 0o777 == 0o700 {
        Ok(())
    } else {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o700))
    }
}

/// The temp folder is already the user's own.
#[cfg(not(unix))]
fn close_to_others(_folder: &Path, _metadata: &fs::Metadata) -> io::Result<()> {
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn aged(folder: &Path, age: Duration) {
        fs::create_dir_all(folder.join("contents")).unwrap();
        fs::File::open(folder)
            .unwrap()
            .set_modified(SystemTime::now() - age)
            .unwrap();
    }

    #[test]
    fn only_old_folders_are_evicted() {
        let temp = tempfile::tempdir().unwrap();
        let parent = folders::scratch_parent(temp.path());
        aged(&parent.join("old"), KEPT_FOR * 2);
        aged(&parent.join("recent"), KEPT_FOR / 2);
        evict_scratch(temp.path());
        assert!(!parent.join("old").exists() && parent.join("recent/contents").exists());
    }

    #[test]
    fn a_planted_link_is_neither_used_nor_emptied() {
        let temp = tempfile::tempdir().unwrap();
        let (parent, victim) = (
            folders::scratch_parent(temp.path()),
            temp.path().join("victim"),
        );
        aged(&victim.join("old"), KEPT_FOR * 2);
        std::os::unix::fs::symlink(&victim, &parent).unwrap();
        evict_scratch(temp.path());
        assert!(victim.join("old/contents").exists());
        assert!(make_private(&parent).is_err());
    }
}
