//! Building Go programs in a world.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use crate::world::{Done, Finish, GOFENCE, World};

/// A sandboxed binary.
pub struct Program<'a> {
    world: &'a World,
    pub path: PathBuf,
}

impl World {
    /// Writes a module with this `main.go` into the folder `name`, beside the workspace.
    pub fn module(&self, name: &str, main: &str) -> PathBuf {
        self.write(
            &format!("{name}/go.mod"),
            format!("module {name}\n\ngo 1.24\n"),
        );
        self.write(&format!("{name}/main.go"), main)
            .parent()
            .unwrap()
            .to_owned()
    }

    /// `go VERB -toolexec=gofence`, in `folder`.
    pub fn go(&self, verb: &str, folder: &Path) -> Command {
        warm();
        let mut go = self.command("go");
        go.args([verb, &format!("-toolexec='{GOFENCE}'"), "-buildvcs=false"])
            .current_dir(folder);
        go
    }

    /// Builds the module in `folder` under the world's policy.
    pub fn build(&self, folder: &Path) -> Program<'_> {
        let output = tempfile::tempdir_in(&self.root)
            .unwrap()
            .keep()
            .join("program");
        self.go("build", folder)
            .args(["-ldflags=-s -w", "-o"])
            .arg(&output)
            .done()
            .exits(0);
        Program {
            world: self,
            path: output,
        }
    }

    /// Builds `main` under the world's policy.
    pub fn program(&self, main: &str) -> Program<'_> {
        self.build(&self.module("program", main))
    }

    /// Builds `testdata/probe` under the policy `yaml`.
    pub fn probe(&self, yaml: &str) -> Program<'_> {
        self.policy(yaml);
        self.build(&repository().join("testdata/probe"))
    }
}

impl Program<'_> {
    pub fn command(&self) -> Command {
        self.world.command(&self.path)
    }

    /// Runs it in the workspace; `line` is split at spaces.
    pub fn run(&self, line: &str) -> Done {
        self.command().args(line.split_whitespace()).done()
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Tests that start together on an empty cache would each compile the standard library.
pub fn warm() {
    static WARM: Once = Once::new();
    WARM.call_once(|| _ = World::new().run(&["warm"]).exits(0));
}
