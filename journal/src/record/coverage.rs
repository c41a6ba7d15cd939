//! Which paths a recording leaves out.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use gofence_policy_core::{BoundPolicy, deep};

pub(super) const CACHE_TAG: &str = "CACHEDIR.TAG";
const CACHE_SIGNATURE: &[u8; 43] = b"Signature: 8a477f597d28d172789f06886806bc55";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coverage {
    Run,
    /// git may track what a run skips.
    Transaction,
    Undo,
}

impl Coverage {
    pub fn skips(self, policy: &BoundPolicy, path: &Path) -> bool {
        match self {
            Self::Run => policy.undo_skips(path),
            Self::Transaction => policy.is_temporary(path),
            Self::Undo => false,
        }
    }

    /// An exception in `undo.skipPaths` may keep something inside a folder that is skipped.
    pub fn skips_tree(self, policy: &BoundPolicy, path: &Path) -> bool {
        self.skips(policy, path)
            && (self != Self::Run || !deep::is_dir(path) || skips_all_of(policy, path))
    }

    /// A tag on the workspace, or above it, says nothing of the work in it.
    pub fn is_cache(self, policy: &BoundPolicy, folder: &Path) -> bool {
        let is_tagged = || {
            let (tag, mut start) = (folder.join(CACHE_TAG), [0; CACHE_SIGNATURE.len()]);
            let Ok(tag) = deep::reach(&tag) else {
                return false;
            };
            tag.is_file()
                && File::open(tag).is_ok_and(|mut tag| tag.read_exact(&mut start).is_ok())
                && start == *CACHE_SIGNATURE
        };
        self == Self::Run && !policy.workspace().starts_with(folder) && is_tagged()
    }

    /// Whether a tool can make it again, by its path or by its own tag.
    pub fn is_disposable(self, policy: &BoundPolicy, path: &Path, is_folder: bool) -> bool {
        self.skips(policy, path) || is_folder && self.is_cache(policy, path)
    }
}

/// Whether all that is beneath a folder that a run skips is skipped too.
pub(super) fn skips_all_of(policy: &BoundPolicy, folder: &Path) -> bool {
    let lies_within = |path: &Path| path.starts_with(folder) && path != folder;
    let roots = policy
        .writable_prefixes()
        .iter()
        .chain(policy.git_folders());
    let mut roots = roots.map(|root| root.as_path()).chain([policy.workspace()]);
    let mut rules = policy.policy().undo.skip_paths.iter();
    policy.undo_skips(folder) && !roots.any(lies_within) && !rules.any(|rule| rule.exception)
}
