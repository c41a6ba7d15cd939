//! The verdict on removing or moving a whole tree. `trees.go` is the runtime's twin.

use std::path::{Path, PathBuf};

use super::decide::{Access, PathRequest};
use super::deep;
use super::resolve::{Presence, Resolved, resolve};
use crate::{BoundPolicy, Decision, Denial, wording};

impl BoundPolicy {
    /// Judges removing the tree at `request.path`, or moving it to `destination`, before any of it
    /// changes. Links are not followed.
    pub fn tree(&self, request: &PathRequest, destination: Option<&Path>) -> Decision<'_> {
        let from = PathRequest {
            access: Access::Write,
            follow: false,
            ..*request
        };
        let top = self.resolve(&from)?;
        self.spares_store(&from, &top.path, destination)?;
        let grant = self.resolved_path(&from, &top)?;
        let is_folder = deep::symlink_metadata(&top.path).is_ok_and(|metadata| metadata.is_dir());
        let mut tops = vec![top.path];
        if let Some(path) = destination {
            let to = PathRequest {
                path,
                access: if is_folder {
                    Access::CreateFolder
                } else {
                    Access::Write
                },
                ..from
            };
            let resolved = self.resolve(&to)?;
            self.resolved_path(&to, &resolved)?;
            tops.push(resolved.path);
        }
        if is_folder && !self.policy().disabled {
            self.entries_beneath(&from, &tops)?;
        }
        Ok(grant)
    }

    /// It comes before a tree's other denials, which an approval or audit mode may lift.
    fn spares_store(
        &self,
        request: &PathRequest,
        top: &Path,
        destination: Option<&Path>,
    ) -> Result<(), Box<Denial>> {
        if self.policy().disabled {
            return Ok(());
        }
        let stores = &self.index().stores;
        let at_destination = || {
            let to = resolve(destination?, false, request.caller).ok()?;
            stores.beneath(&to.path, top)
        };
        match stores.beneath(top, top).or_else(at_destination) {
            Some(store) => Err(request.refuse(store, wording::STORE)),
            None => Ok(()),
        }
    }

    /// Judges each entry beneath `tops[0]`, under every one of `tops`.
    fn entries_beneath(&self, request: &PathRequest, tops: &[PathBuf]) -> Result<(), Box<Denial>> {
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let listed = tops[0].join(&folder);
            let entries = match deep::read_dir(&listed) {
                Ok(entries) => entries,
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                Err(_) => return Err(request.refuse(&listed, wording::UNRESOLVED)),
            };
            for entry in entries {
                let entry = entry.map_err(|_| request.refuse(&listed, wording::UNRESOLVED))?;
                let relative = folder.join(entry.file_name());
                for top in tops {
                    let resolved = Resolved {
                        path: top.join(&relative),
                        presence: Presence::Present,
                    };
                    let path = &resolved.path;
                    self.resolved_path(&PathRequest { path, ..*request }, &resolved)?;
                }
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(relative);
                }
            }
        }
        Ok(())
    }
}
