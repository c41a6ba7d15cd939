//! A world with a Go of its own, whose go command and linker log their calls.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use crate::go::warm;
use crate::world::{Done, Finish, World, text};

pub struct Rig {
    world: World,
    /// Every run gets these.
    pub variables: BTreeMap<&'static str, String>,
}

/// How a run came by its program.
#[derive(Debug, PartialEq)]
pub enum Way {
    Kept,
    Direct,
    Go,
}

impl Deref for Rig {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Rig {
    /// `go/` is the real Go but for two scripts. The linker first runs `before-link`, if there is one.
    pub fn new() -> Self {
        warm();
        let world = World::new();
        let ask = |name| {
            let answer = world.command("go").args(["env", name]).done();
            PathBuf::from(answer.exits(0).stdout.trim())
        };
        let (real, real_tools) = (ask("GOROOT"), ask("GOTOOLDIR"));
        let tools = Path::new("go").join(real_tools.strip_prefix(&real).unwrap());
        let root = text(&world.root);
        let go = format!(
            "echo go >> {root}/calls\nGOROOT={root}/go exec {}/bin/go \"$@\"",
            text(&real)
        );
        world.executable("go/bin/go", &go);
        let link = format!(
            "echo link >> {root}/calls\n[ ! -e {root}/before-link ] || . {root}/before-link\nexec {}/link \"$@\"",
            text(&real_tools)
        );
        world.executable(text(&tools.join("link")), &link);
        world.write("go/go.env", fs::read(real.join("go.env")).unwrap());
        link_rest(&real_tools, &world.root.join(tools));
        link_rest(&real.join("pkg"), &world.root.join("go/pkg"));
        link_rest(&real.join("src"), &world.root.join("go/src"));
        link_rest(&real, &world.root.join("go"));
        let_files_age();
        let path = format!("{root}/bin:{root}/go/bin:{}", env::var("PATH").unwrap());
        let variables = [("PATH", path), ("GOFENCE_CACHE", format!("{root}/cache"))].into();
        Self { world, variables }
    }

    pub fn gofence_run(&self, args: &[&str]) -> Command {
        let mut command = self.gofence(&[&["run"], args].concat());
        command.envs(&self.variables);
        command
    }

    pub fn observe(&self, run: impl FnOnce() -> Done) -> (Done, Way) {
        self.write("calls", "");
        let (done, calls) = (run(), self.read("calls"));
        let way = match calls.as_str() {
            "" => Way::Kept,
            "link\n" => Way::Direct,
            _ => Way::Go,
        };
        (done, way)
    }

    pub fn run(&self, args: &[&str]) -> (Done, Way) {
        self.observe(|| self.gofence_run(args).done())
    }

    /// Every run prints `expected`, and soon one needs no tool at all.
    #[track_caller]
    pub fn settles(&self, source: &str, expected: &str) {
        // One run builds, and one learns unless a file is too new to be trusted.
        for _ in 0..4 {
            let (done, way) = self.run(&[source]);
            assert_eq!(done.exits(0).stdout.trim(), expected);
            if way == Way::Kept {
                return;
            }
        }
        panic!("{source} is built at every run");
    }

    /// Every run prints `expected`, and has asked Go.
    #[track_caller]
    pub fn always_asks_go(&self, source: &str, expected: &str) {
        for _ in 0..4 {
            let (done, way) = self.run(&[source]);
            assert_eq!((done.exits(0).stdout.trim(), way), (expected, Way::Go));
        }
    }

    /// Replaces a word in place, and leaves the file's size and time as they were.
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let (old, file) = (self.read(path), self.root.join(path));
        assert!(old.contains(from) && from.len() == to.len(), "{old}");
        let modified = file.metadata().unwrap().modified().unwrap();
        self.write(path, old.replace(from, to));
        let file = fs::File::open(file).unwrap();
        file.set_modified(modified).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root.join(path)).unwrap();
    }

    /// The files of this name in a section of gofence's cache.
    pub fn cached(&self, section: &str, name: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.root.join("cache").join(section)).unwrap();
        let files = entries.map(|entry| entry.unwrap().path().join(name));
        let files: Vec<_> = files.filter(|file| file.exists()).collect();
        assert!(!files.is_empty(), "no {name} in {section}");
        files
    }
}

/// Nothing is learnt from a file that a further change could leave with the same time.
fn let_files_age() {
    thread::sleep(Duration::from_millis(30));
}

fn link_rest(from: &Path, into: &Path) {
    fs::create_dir_all(into).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let link = into.join(entry.file_name());
        if !link.exists() {
            symlink(entry.path(), link).unwrap();
        }
    }
}
