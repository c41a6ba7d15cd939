//! Which paths undo does not save: `undo.skipPaths`, and the temp folders.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::devices::is_open_device;
use super::system::names;
use crate::bound::real;
use crate::{BoundPolicy, Start, folders};

pub(crate) struct TempFolder {
    path: PathBuf,
    /// Whether people keep work in it, as an allow rule on a folder inside it then shows.
    may_hold_work: bool,
}

impl TempFolder {
    pub(crate) fn all(start: &Start) -> Vec<Self> {
        let temp = real(&start.temp);
        let mut all = vec![(folders::scratch_parent(&temp), false), (temp, true)];
        if cfg!(unix) {
            all.extend([(real(Path::new("/tmp")), true), ("/dev/shm".into(), true)]);
            all.extend(["/dev", "/proc", "/sys"].map(|path| (path.into(), false)));
        }
        let folder = |(path, may_hold_work)| Self {
            path,
            may_hold_work,
        };
        all.into_iter().map(folder).collect()
    }
}

impl BoundPolicy {
    /// Whether undo leaves a change to `real` unsaved. Only the first call resolves the rules
    /// through links, so make it before the first change.
    pub fn undo_skips(&self, real: &Path) -> bool {
        // Every shell opens its terminal, which moves no link.
        if is_open_device(real) && self.is_temporary(real) {
            return true;
        }
        // A branch may be named `node_modules`, and a project may lie in a folder of that name.
        let open_names = if self.git_folders().iter().any(|git| is_within(real, git)) {
            0
        } else if is_within(real, self.workspace()) {
            names(real).count() - names(self.workspace()).count()
        } else {
            usize::MAX
        };
        let position = self.skip_index().last_skip(real, open_names);
        position.is_some_and(|at| !self.policy().undo.skip_paths[at].exception)
            || self.is_temporary(real)
    }

    /// Whether `real` lies in a temp folder, and not in a workspace, a repository or an allowed
    /// folder inside that.
    pub fn is_temporary(&self, real: &Path) -> bool {
        let around = self.temp_folders().iter();
        let around = around.filter(|temp| is_within(real, &temp.path));
        let Some(temp) = around.max_by_key(|temp| temp.path.as_os_str().len()) else {
            return false;
        };
        let keeps = |folder: &Path| is_within(real, folder) && is_within(folder, &temp.path);
        let is_allowed = |prefix: &PathBuf| keeps(prefix) && *prefix != temp.path;
        !(keeps(self.workspace())
            || self.git_folders().iter().any(|git| keeps(git))
            || temp.may_hold_work && self.writable_prefixes().iter().any(is_allowed))
    }
}

/// `Path::starts_with` for clean paths, which is several times faster.
fn is_within(path: &Path, folder: &Path) -> bool {
    let [path, folder] = [path, folder].map(|it| it.as_os_str().as_encoded_bytes());
    let separator = &(MAIN_SEPARATOR as u8);
    path.strip_prefix(folder).is_some_and(|rest| {
        rest.first().is_none_or(|next| next == separator) || folder.last() == Some(separator)
    })
}
