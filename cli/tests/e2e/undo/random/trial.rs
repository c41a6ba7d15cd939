//! A random tree in a world of its own, and the ways to change it with `testdata/changes`.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::go::{repository, warm};
use crate::launcher::stage::until;
use crate::undo::tree::Tree;
use crate::world::{Done, Finish, GOFENCE, World, text};

const NOBODY: u32 = 65534;
pub const UNDO_OFF: &str = "undo: {mode: off}";

pub static KIT: LazyLock<Kit> = LazyLock::new(|| Kit::build("changes", ""));

/// Tries each seed, and fails at the end with all that did.
pub fn for_seeds(usual: Range<u64>, test: impl Fn(u64)) {
    let seeds = env::var("GOFENCE_TEST_SEEDS").map_or(usual, |range| {
        let (first, end) = range.split_once("..").expect("a range like 100..400");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let fails = |seed: &u64| panic::catch_unwind(AssertUnwindSafe(|| test(*seed))).is_err();
    let failed: Vec<_> = seeds.filter(fails).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

/// Numbers that follow from a seed, by SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % end
    }
}

/// The programs, and who runs them under which policy.
pub struct Kit {
    gofence: PathBuf,
    plain: PathBuf,
    fenced: PathBuf,
    policy: &'static str,
    user: Option<u32>,
}

impl Kit {
    pub fn build(name: &str, policy: &'static str) -> Self {
        static PLAIN: LazyLock<PathBuf> = LazyLock::new(|| {
            let plain = Path::new(env!("CARGO_TARGET_TMPDIR")).join("changes-plain");
            build("", "-tags=plain", &plain);
            plain
        });
        let kit = Self {
            gofence: GOFENCE.into(),
            plain: PLAIN.clone(),
            fenced: PLAIN.with_file_name(name),
            policy,
            user: None,
        };
        kit.build_fenced();
        kit
    }

    /// For a user who is not root. It lies in `folder`, since the build folder may be closed to others.
    pub fn of_ordinary_user(folder: &Path) -> Self {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o755)).unwrap();
        let mut copy = Command::new("cp");
        copy.args([&KIT.gofence, &KIT.plain, folder])
            .done()
            .exits(0);
        let kit = Self {
            gofence: folder.join("gofence"),
            plain: folder.join("changes-plain"),
            fenced: folder.join("changes"),
            policy: "",
            user: rustix::process::geteuid().is_root().then_some(NOBODY),
        };
        kit.build_fenced();
        kit
    }

    fn build_fenced(&self) {
        warm();
        let toolexec = format!("-toolexec='{}'", text(&self.gofence));
        build(self.policy, &toolexec, &self.fenced);
    }
}

fn source() -> PathBuf {
    repository().join("testdata/changes")
}

fn build(policy: &str, flag: &str, output: &Path) {
    let world = World::developing(policy);
    let mut go = world.command("go");
    go.args(["build", "-buildvcs=false", "-ldflags=-s -w", flag, "-o"]);
    go.arg(output).current_dir(source()).done().exits(0);
}

/// Who makes the changes.
#[derive(Clone, Copy, Debug)]
pub enum Way {
    Bare,
    BareWithChildren,
    Run,
    RunWithChildren,
    Shell,
}

impl Way {
    /// One of those that need no build.
    pub fn quick(seed: u64) -> Self {
        [Self::Bare, Self::Shell, Self::BareWithChildren][seed as usize % 3]
    }
}

pub struct Trial<'a> {
    pub world: World,
    kit: &'a Kit,
    /// What has happened so far, for a failure to show.
    story: RefCell<String>,
}

impl<'a> Trial<'a> {
    pub fn new(kit: &'a Kit, seed: u64) -> Self {
        let world = World::developing(kit.policy);
        fs::remove_dir_all(&world.work).unwrap();
        fs::create_dir(&world.work).unwrap();
        if let Some(user) = kit.user {
            world
                .plainly(&format!("chown -hR {user}:{user} .."))
                .exits(0);
        }
        let story = RefCell::new(format!("seed {seed}\n"));
        let trial = Self { world, kit, story };
        let mut plant = trial.command(&kit.plain);
        plant.args(["-plant", "-seed", &seed.to_string()]);
        plant.done().exits(0);
        trial
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.world.command(program);
        if let Some(user) = self.kit.user {
            command.uid(user).gid(user);
            command.env("PATH", "/usr/local/bin:/usr/bin:/bin");
        }
        command.env("XDG_STATE_HOME", self.world.home.join("state"));
        command
    }

    pub fn gofence(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.kit.gofence);
        command.args(args);
        command
    }

    pub fn changer(&self, way: Way, seed: u64, steps: usize, flags: &[&str]) -> Command {
        let flags = format!("-seed {seed} -steps {steps} {}", flags.join(" "));
        self.note(&format!("{way:?} {flags}"));
        let plain = text(&self.kit.plain);
        let mut command = match way {
            Way::Shell => return self.gofence(&["sh", &format!("'{plain}' {flags}")]),
            Way::Bare | Way::BareWithChildren => self.command(&self.kit.fenced),
            Way::Run | Way::RunWithChildren => self.gofence(&["run", text(&source()), "--"]),
        };
        command.args(flags.split_whitespace());
        if matches!(way, Way::BareWithChildren | Way::RunWithChildren) {
            command.args(["-child", plain]);
        }
        command
    }

    /// Gives each operation's outcome.
    pub fn change(&self, way: Way, seed: u64, steps: usize, flags: &[&str]) -> String {
        let done = self.changer(way, seed, steps, flags).done();
        self.note(&format!("{}{}", done.stdout, done.stderr));
        assert_eq!(done.code, 0, "{}", self.story());
        // A bare binary's run ends a moment after the binary does.
        if matches!(way, Way::Bare | Way::BareWithChildren) {
            self.ended_runs();
        }
        done.stdout
    }

    /// Waits until no run is going.
    pub fn ended_runs(&self) -> Vec<serde_json::Value> {
        let mut runs = Vec::new();
        until("every run has ended", || {
            let history = self.gofence(&["history", "--json"]).done().exits(0).json();
            runs = history["runs"].as_array().unwrap().clone();
            runs.iter().all(|run| run["running"] == false)
        });
        runs
    }

    pub fn try_undo<S: AsRef<OsStr>>(&self, args: &[S]) -> Done {
        let done = self.gofence(&["undo", "--json"]).args(args).done();
        let args: Vec<_> = args.iter().map(AsRef::as_ref).collect();
        self.note(&format!(
            "undo {args:?}: exit {} {}",
            done.code, done.stderr
        ));
        done
    }

    /// Gives the ids of the run that was undone, and of the undo.
    #[track_caller]
    pub fn undo(&self, args: &[&str]) -> [String; 2] {
        self.ids(&self.try_undo(args))
    }

    #[track_caller]
    pub fn ids(&self, undo: &Done) -> [String; 2] {
        assert_eq!(undo.code, 0, "{}{}", self.story(), undo.stdout);
        let result = undo.json();
        ["undoes", "run"].map(|key| result[key].as_str().expect(key).to_owned())
    }

    pub fn tree(&self) -> Tree {
        Tree::of(&self.world.work)
    }

    #[track_caller]
    pub fn has(&self, tree: &Tree) {
        tree.is_still_at(&self.world.work, &self.story());
    }

    /// Whether some file has this content.
    pub fn holds(&self, content: &str) -> bool {
        let mut paths = self.tree().0.into_keys().map(|it| self.world.work.join(it));
        paths.any(|path| path.is_file() && fs::read(path).unwrap() == content.as_bytes())
    }

    pub fn note(&self, line: &str) {
        *self.story.borrow_mut() += &format!("{}\n", line.trim_end());
    }

    pub fn story(&self) -> String {
        self.story.borrow().clone()
    }
}

impl Drop for Trial<'_> {
    /// Only root could remove closed folders.
    fn drop(&mut self) {
        if !rustix::process::geteuid().is_root() {
            self.world.plainly("chmod -R u+rwX ..");
        }
    }
}
