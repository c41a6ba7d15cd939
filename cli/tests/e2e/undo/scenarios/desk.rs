//! What these tests share: short ways to run, to undo and to look into the store.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use crate::undo::tree::Tree;
use crate::world::{Done, Finish, World};

pub const STORE: &str = "home/.local/state/gofence";

/// A world under `develop`, whose scripts can call `gofence` by name.
pub struct Desk(pub World);

impl Deref for Desk {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Desk {
    pub fn new() -> Self {
        Self::with("")
    }

    pub fn with(policy: &str) -> Self {
        Self(World::developing(policy))
    }

    pub fn sh_command(&self, args: &[&str]) -> std::process::Command {
        let own = std::path::Path::new(crate::world::GOFENCE)
            .parent()
            .unwrap();
        let path = format!("{}:{}", own.display(), std::env::var("PATH").unwrap());
        let mut command = self.gofence(&["sh"]);
        command.args(args).env("PATH", path);
        command
    }

    pub fn sh(&self, script: &str) -> Done {
        self.sh_command(&[script]).done()
    }

    /// The JSON result of a script that succeeds.
    #[track_caller]
    pub fn result(&self, script: &str) -> Value {
        self.sh_command(&["--json", script]).done().exits(0).json()
    }

    /// The id of the run that `script` makes.
    #[track_caller]
    pub fn change(&self, script: &str) -> String {
        id_of(&self.result(script))
    }

    /// What the user does, outside any run.
    #[track_caller]
    pub fn by_hand(&self, script: &str) -> String {
        self.plainly(script).exits(0).stdout.clone()
    }

    pub fn undo(&self, args: &[&str]) -> Done {
        self.gofence(&["undo"]).args(args).done()
    }

    #[track_caller]
    pub fn runs(&self) -> Vec<Value> {
        let listed = self.run(&["history", "--json"]).exits(0).json();
        listed["runs"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn listed(&self, id: &str) -> Value {
        self.runs().into_iter().find(|it| it["id"] == id).unwrap()
    }

    pub fn tree(&self) -> Tree {
        Tree::of(&self.work)
    }

    #[track_caller]
    pub fn is_as(&self, tree: &Tree) {
        tree.is_still_at(&self.work, "the workspace differs");
    }

    pub fn has(&self, path: &str) -> bool {
        self.work.join(path).symlink_metadata().is_ok()
    }

    /// Every file in the store.
    pub fn stored(&self) -> Vec<PathBuf> {
        let (mut files, mut pending) = (Vec::new(), vec![self.root.join(STORE)]);
        while let Some(path) = pending.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => pending.extend(entries.map(|it| it.unwrap().path())),
                Err(_) => files.extend(path.is_file().then_some(path)),
            }
        }
        files
    }

    #[track_caller]
    pub fn stored_as(&self, name: &str) -> PathBuf {
        let mut files = self.stored().into_iter();
        files.find(|it| it.ends_with(name)).unwrap()
    }

    pub fn store_holds(&self, text: &str) -> bool {
        let holds =
            |file: &PathBuf| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text);
        self.stored().iter().any(holds)
    }

    pub fn stored_bytes(&self) -> u64 {
        let sizes = self.stored().into_iter();
        sizes.map(|it| it.metadata().unwrap().len()).sum()
    }

    /// Runs `script` up to its first `PAUSE`.
    pub fn begin(&self, script: &str) -> Paused {
        let mut command = self.sh_command(&[&script.replace("PAUSE", "echo; read -r")]);
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut paused = Paused { child, stdout };
        assert!(paused.waits(), "{script} never paused");
        paused
    }
}

pub struct Paused {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Paused {
    fn waits(&mut self) -> bool {
        self.stdout.read_line(&mut String::new()).unwrap() > 0
    }

    /// To the next `PAUSE`, or to the end.
    pub fn go_on(&mut self) {
        writeln!(self.child.stdin.as_ref().unwrap()).unwrap();
        if !self.waits() {
            assert!(self.child.wait().unwrap().success());
        }
    }
}

/// Kills the run, if it is still going.
impl Drop for Paused {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[track_caller]
pub fn id_of(result: &Value) -> String {
    let id = result["run"].as_str();
    id.unwrap_or_else(|| panic!("no run: {result}")).into()
}
