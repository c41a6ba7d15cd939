//! That every route to the system is checked, and that nothing else changes. What these tests
//! expect comes from the kernel, from strace and from plain Go.

mod flags;
mod https;
mod machine;
mod maze;
mod modes;
mod newer_go;
mod routes;
mod sqlite;
mod test_flags;
mod toolchain;
mod trace;
mod x_sys;

use std::fs;
use std::path::{Path, PathBuf};

use crate::go::repository;
use crate::world::{Finish, World};

impl World {
    /// Copies a module of `testdata` beside the workspace, so that its `go.mod` may change.
    fn copy_module(&self, name: &str) -> PathBuf {
        for entry in fs::read_dir(repository().join("testdata").join(name))
            .unwrap()
            .map(Result::unwrap)
        {
            self.write(
                &format!("{name}/{}", entry.file_name().display()),
                fs::read(entry.path()).unwrap(),
            );
        }
        self.root.join(name)
    }

    /// Builds the module in `folder` into the file `name`, beside the workspace.
    fn build_as(&self, name: &str, folder: &Path, flags: &[&str]) -> PathBuf {
        let output = self.root.join(name);
        self.go("build", folder)
            .args(flags)
            .args(["-ldflags=-s -w", "-o"])
            .arg(&output)
            .done()
            .exits(0);
        output
    }
}

/// After the flag that names gofence, this one turns it off.
const PLAIN: &str = "-toolexec=";
