//! Records which names in a shared temp folder are this workspace's. [`TempName`] reads the records.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;
use std::{fs, io};

use gofence_judge::Fence;
use gofence_policy_core::{TempName, TempOwner};

use super::make_private;
use crate::{lock, random};

/// A younger claim may be for an entry that another run is about to make.
const STALE_AFTER: Duration = Duration::from_secs(60);

/// The names that one session has claimed.
#[derive(Default)]
pub(crate) struct Claims(Mutex<HashSet<TempName>>);

impl Claims {
    /// Call it before `real` is made or replaced.
    pub(crate) fn claim(&self, fence: &Fence, real: &Path) -> io::Result<()> {
        let key = fence.workspace_key();
        let is_ours = |name: &TempName| name.owner(key).lets_workspace_write();
        if let Some(name) = fence
            .temp_name(real)
            .filter(|name| name.path == real && is_ours(name))
        {
            let folders: Vec<_> = name.claim.ancestors().skip(1).take(2).collect();
            folders.into_iter().rev().try_for_each(make_private)?;
            write(&name, &TempName::claim_ahead(key))?;
            lock(&self.0).insert(name);
        }
        Ok(())
    }

    /// Settles the claim of an earlier call of the hook, whose tool may have waited long for the user's yes.
    pub(crate) fn settle_late(fence: &Fence, real: &Path) {
        let key = fence.workspace_key();
        if let Some(name) = fence.temp_name(real).filter(|it| it.is_claimed_ahead(key)) {
            _ = name.claim_as_it_is(key).map(|text| write(&name, &text));
        }
    }

    /// Narrows each claim to the entry that came of it, and drops those whose entries are gone.
    pub(crate) fn settle(&self, fence: &Fence) {
        let (claimed, key) = (std::mem::take(&mut *lock(&self.0)), fence.workspace_key());
        for name in &claimed {
            match (name.owner(key), name.claim_as_it_is(key)) {
                (TempOwner::ThisWorkspace, Some(text)) => _ = write(name, &text),
                (TempOwner::OtherWorkspace, _) => {}
                _ => _ = fs::remove_file(&name.claim),
            }
        }
        if let Some(name) = claimed.iter().next() {
            sweep(name);
        }
    }
}

/// Drops the old claims beside that of `name` that lead nowhere.
fn sweep(name: &TempName) {
    let claims = name
        .claim
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok());
    for claim in claims.into_iter().flatten().flatten() {
        let is_gone = name
            .path
            .with_file_name(claim.file_name())
            .symlink_metadata()
            .is_err();
        let age = || claim.metadata().ok()?.modified().ok()?.elapsed().ok();
        if is_gone && age().is_some_and(|age| age > STALE_AFTER) {
            _ = fs::remove_file(claim.path());
        }
    }
}

fn write(name: &TempName, text: &str) -> io::Result<()> {
    let draft = name.claim.with_file_name(format!(".{:x}", random()));
    #[cfg(unix)]
    std::os::unix::fs::symlink(text, &draft)?;
    #[cfg(windows)]
    std::os::windows::fs::symlink_file(text, &draft)?;
    fs::rename(draft, &name.claim)
}
