//! Policies as people write them, rightly and wrongly. What needs the environment is in the end-to-end tests.

mod faults;
mod forms;
pub(crate) mod fuzz;
mod meaning;
mod mistaken;
mod presets;
mod undo;

use std::path::Path;

use super::{Loaded, Request, load};
use gofence_policy_core::{Access, Actor, BoundPolicy, PathRequest, Policy, Start};

/// Loads the first of `files`, which are written to a fresh folder.
pub(crate) fn load_files(files: &[(&str, &[u8])], request: Request) -> Result<Loaded, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    load(&Request {
        policy: Some(folder.path().join(files[0].0)),
        ..request
    })
    .map_err(|error| error.to_string())
}

pub(crate) fn try_yaml(yaml: impl AsRef<[u8]>) -> Result<Loaded, String> {
    load_files(&[("p.yaml", yaml.as_ref())], Request::default())
}

#[track_caller]
pub(crate) fn policy(yaml: impl AsRef<[u8]>) -> Policy {
    try_yaml(yaml).unwrap().policy
}

/// Folders that do not exist, so that only the rules decide.
pub(crate) fn start() -> Start {
    let (folder, home) = ("/nowhere/home/project".into(), Some("/nowhere/home".into()));
    Start {
        folder,
        home,
        temp: "/nowhere/tmp".into(),
        scratch: "/nowhere/tmp/run".into(),
        ..Start::here().unwrap()
    }
}

/// `path` starts at the workspace, whose parent is the home folder.
pub(crate) fn allows(policy: &Policy, access: Access, path: impl AsRef<Path>) -> bool {
    let start = start();
    let path = match path.as_ref().strip_prefix("~") {
        Ok(rest) => Path::new("/nowhere/home").join(rest),
        Err(_) => start.folder.join(path),
    };
    BoundPolicy::new(policy.clone(), start)
        .path(&PathRequest::new(&path, access, Actor::Program))
        .is_ok()
}
