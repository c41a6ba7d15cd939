//! Replaces several files, all or none.
//!
//! Everything that can run out of space happens first, in temporary files beside the originals.
//! Then each is renamed into place, and if a rename fails the earlier ones are undone.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::EditError;
use crate::error::Cause;
use crate::original::Original;

/// A file and what is to become of it.
pub(crate) struct Change {
    /// The path as its first edit wrote it.
    pub name: PathBuf,
    pub original: Original,
    pub text: String,
    pub bytes: Vec<u8>,
}

struct Staged<'a> {
    change: &'a Change,
    new: TempPath,
    /// The old file under another name. The last file to be replaced needs none.
    backup: Option<TempPath>,
}

pub(crate) fn replace_all(changes: &[Change]) -> Result<(), EditError> {
    #[cfg(unix)]
    let _undisturbed = IgnoredSignals::new();
    let staged = (changes.iter().enumerate())
        .map(|(index, change)| {
            stage(change, index + 1 < changes.len())
                .map_err(|error| Cause::Write(error).at(&change.name))
        })
        .collect::<Result<Vec<_>, _>>()?;
    if let Some(stale) = changes.iter().find(|change| !change.original.is_current()) {
        return Err(Cause::ChangedMeanwhile.at(&stale.name));
    }
    rename_all(staged)
}

fn stage(change: &Change, needs_backup: bool) -> io::Result<Staged<'_>> {
    let path = &change.original.path;
    // A rename would replace even a file that its owner made read-only.
    let old = File::options().write(true).open(path)?;
    let create = |path: &Path| {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.write(true).create_new(true).open(path)
    };
    let (mut file, new) = beside(path, create)?;
    file.write_all(&change.bytes)?;
    copy_attributes(&old, &change.original.metadata, &file)?;
    file.sync_all()?;
    let backup = needs_backup.then(|| back_up(path)).transpose()?;
    Ok(Staged {
        change,
        new,
        backup,
    })
}

/// Makes something under a fresh name in the folder of `path`.
fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let folder = path.parent().unwrap_or(path);
    let made = tempfile::Builder::new()
        .prefix(".gofence-edit-")
        .make_in(folder, make)?;
    Ok(made.into_parts())
}

fn back_up(path: &Path) -> io::Result<TempPath> {
    if let Ok(((), backup)) = beside(path, |name| fs::hard_link(path, name)) {
        return Ok(backup);
    }
    let (_, backup) = beside(path, |name| File::create_new(name))?;
    fs::copy(path, &backup)?;
    Ok(backup)
}

fn rename_all(staged: Vec<Staged>) -> Result<(), EditError> {
    let mut done = Vec::new();
    for file in staged {
        let change = file.change;
        if let Err(failure) = file.new.persist(&change.original.path) {
            restore(done)?;
            return Err(Cause::Write(failure.error).at(&change.name));
        }
        done.extend(file.backup.map(|backup| (change, backup)));
    }
    Ok(())
}

fn restore(done: Vec<(&Change, TempPath)>) -> Result<(), EditError> {
    let mut result = Ok(());
    for (change, backup) in done {
        if let Err(mut failure) = backup.persist(&change.original.path) {
            failure.path.disable_cleanup(true);
            let (error, backup) = (failure.error, failure.path.to_path_buf());
            result = Err(Cause::NotRestored { error, backup }.at(&change.name));
        }
    }
    result
}

/// Owner and extended attributes are kept as far as the user may set them; the mode always is.
fn copy_attributes(old: &File, metadata: &Metadata, new: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(new, Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| fchown(new, None, Some(metadata.gid())));
    }
    copy_extended_attributes(old, new);
    // Last, since a change of owner clears the set-id bits.
    new.set_permissions(metadata.permissions())
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn copy_extended_attributes(old: &File, new: &File) {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};
    const LARGEST: usize = 64 * 1024;
    let (mut names, mut value) = (vec![0_u8; LARGEST], vec![0_u8; LARGEST]);
    let length = flistxattr(old, &mut names[..]).unwrap_or(0);
    for name in names[..length]
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
    {
        if let Ok(length) = fgetxattr(old, name, &mut value[..]) {
            let _ = fsetxattr(new, name, &value[..length], XattrFlags::empty());
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn copy_extended_attributes(_old: &File, _new: &File) {}

#[cfg(unix)]
pub(crate) fn has_other_names(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
pub(crate) fn has_other_names(_metadata: &Metadata) -> bool {
    false
}

/// While this lives, an interrupt cannot stop a commit half-way, and passing the file size limit
/// is an error rather than death. rustix has no stable call for this.
#[cfg(unix)]
struct IgnoredSignals([(libc::c_int, libc::sighandler_t); 4]);

#[cfg(unix)]
impl IgnoredSignals {
    fn new() -> Self {
        let signals = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGXFSZ];
        // SAFETY: ignoring a signal installs no handler.
        Self(signals.map(|signal| (signal, unsafe { libc::signal(signal, libc::SIG_IGN) })))
    }
}

#[cfg(unix)]
impl Drop for IgnoredSignals {
    fn drop(&mut self) {
        for (signal, previous) in self.0 {
            // SAFETY: this puts back what `signal` returned.
            unsafe { libc::signal(signal, previous) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_rename_undoes_the_earlier_ones() {
        let folder = tempfile::tempdir().unwrap();
        let changes = ["a", "b"].map(|name| {
            let path = folder.path().join(name);
            fs::write(&path, "old").unwrap();
            Change {
                name: name.into(),
                original: Original::read(path).unwrap(),
                text: "new".into(),
                bytes: "new".into(),
            }
        });
        let staged = vec![
            stage(&changes[0], true).unwrap(),
            stage(&changes[1], false).unwrap(),
        ];
        fs::remove_file(&staged[1].new).unwrap();

        let error = rename_all(staged).unwrap_err();

        assert!(error.to_string().starts_with("b: cannot write"), "{error}");
        assert!(error.changed_nothing());
        assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
