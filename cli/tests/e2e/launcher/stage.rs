//! What these tests share: scripts that the judge cannot see into, helper programs, a second user,
//! and a kernel with a layer taken away.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use crate::world::{Done, Finish, GOFENCE, World, text};

const NOBODY: u32 = 65534;
/// Only a bound on a test that is failing anyway.
const PATIENCE: Duration = Duration::from_secs(120);

pub static PROBE: LazyLock<PathBuf> = LazyLock::new(|| {
    let probe = Path::new(env!("CARGO_TARGET_TMPDIR")).join("probe");
    World::new()
        .command("go")
        .current_dir(program("probe"))
        .args(["build", "-buildvcs=false", "-o"])
        .arg(&probe)
        .done()
        .exits(0);
    probe
});

pub fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../testdata/launcher")
        .join(name)
}

impl World {
    /// A world in which any command passes the judge, with `more` added to its policy.
    pub fn developing(more: &str) -> Self {
        let world = Self::new();
        world.policy(&format!("extends: develop\n{more}"));
        world
    }

    pub fn executable(&self, path: &str, script: &str) -> PathBuf {
        let path = self.write(path, format!("#!/usr/bin/env bash\n{script}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// `gofence sh` on a file that holds `script`, which leaves all that it does to the kernel.
    pub fn job(&self, script: &str) -> Command {
        self.executable("work/job", script);
        self.gofence(&["sh", "./job"])
    }

    /// Runs `script` with no sandbox.
    pub fn plainly(&self, script: &str) -> Done {
        self.command("bash").args(["-ec", script]).done()
    }

    /// A repository with one commit, and a bare remote in the workspace's ignored `remote.git`.
    pub fn with_repository(self) -> Self {
        self.write("work/.gitignore", ".env\njob\nremote.git\n");
        let script =
            "git init -q -b main; git init -q --bare remote.git; git remote add origin remote.git";
        self.plainly(&format!("{script}; git add -A; git commit -qm first"))
            .exits(0);
        self
    }

    /// Builds the `parent` program under this world's policy.
    pub fn build_parent(&self, gofence: &Path) -> PathBuf {
        let (binary, toolexec) = (
            self.root.join("parent"),
            format!("-toolexec={}", text(gofence)),
        );
        let mut build = self.command("go");
        build
            .current_dir(program("parent"))
            .args([
                "build",
                "-buildvcs=false",
                "-ldflags=-s -w",
                &toolexec,
                "-o",
            ])
            .arg(&binary)
            .done()
            .exits(0);
        binary
    }

    /// The `parent` program, as a bare binary and under `gofence run`.
    pub fn parents(&self, args: &[&str]) -> [Command; 2] {
        let mut both = [
            self.command(self.build_parent(GOFENCE.as_ref())),
            self.gofence(&["run", text(&program("parent")), "--"]),
        ];
        both.iter_mut().for_each(|command| _ = command.args(args));
        both
    }

    /// Like [`Self::job`], but as an ordinary user even if the tests run as root.
    pub fn job_as_ordinary_user(&self, script: &str) -> Command {
        let job = self.job(script);
        // SAFETY: no arguments.
        if unsafe { libc::geteuid() } != 0 {
            return job;
        }
        // The build folder may be closed to others. Another process makes the copy, since a file
        // that this one had open for writing might be busy in a fork from another test.
        self.plainly(&format!(
            "[ -e ../gofence ] || cp '{GOFENCE}' ../gofence; chown -hR {NOBODY}:{NOBODY} .."
        ))
        .exits(0);
        let mut job = self.command(self.root.join("gofence"));
        job.args(["sh", "./job"])
            .env("PATH", "/usr/local/bin:/usr/bin:/bin")
            .uid(NOBODY)
            .gid(NOBODY);
        job
    }

    /// Waits until a job has written a pid to `file` in the workspace.
    pub fn pid_in(&self, file: &str) -> i32 {
        let read = || {
            fs::read_to_string(self.work.join(file))
                .ok()?
                .strip_suffix('\n')?
                .parse()
                .ok()
        };
        until("a job writes its pid", || read().is_some());
        read().unwrap()
    }
}

/// Runs `test` with the tests' own user, who may be root, and then with an ordinary one.
pub fn as_each_user(test: impl Fn(fn(&World, &str) -> Command)) {
    test(World::job);
    test(World::job_as_ordinary_user);
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A process outside any run, which leads its own group.
pub fn bystander(world: &World) -> Child {
    world
        .command("sleep")
        .arg("600")
        .process_group(0)
        .spawn()
        .unwrap()
}

pub fn is_running(pid: i32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// The processes that are at work in the workspace, with their names.
pub fn processes_at_work(world: &World) -> Vec<(u32, String)> {
    let describe = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let is_here = entry.path().join("cwd").read_link().ok()? == world.work;
        let name = fs::read_to_string(entry.path().join("comm")).ok()?;
        (is_here && is_running(pid as i32)).then(|| (pid, name.trim_end().to_owned()))
    };
    let entries = fs::read_dir("/proc").unwrap().flatten();
    entries.filter_map(describe).collect()
}

pub fn signal(pid: u32, signal: i32) {
    // SAFETY: no pointers.
    assert_eq!(unsafe { libc::kill(pid as i32, signal) }, 0);
}

/// Makes `calls` fail with `errno` in all that `command` starts, as on a kernel that lacks them.
pub fn without<'a>(
    command: &'a mut Command,
    calls: &[libc::c_long],
    errno: i32,
) -> &'a mut Command {
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for &call in calls {
        let failure = libc::SECCOMP_RET_ERRNO | errno as u32;
        steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, 1, call as u32));
        steps.push(step(libc::BPF_RET, 0, failure));
    }
    filtered(command, steps, 0)
}

fn step(code: u32, jf: u8, k: u32) -> libc::sock_filter {
    let code = code as u16;
    libc::sock_filter { code, jt: 0, jf, k }
}

/// Puts `command` under a seccomp filter that allows what `steps` leave. It keeps the listener, if
/// `flags` ask for one.
pub fn filtered(
    command: &mut Command,
    mut steps: Vec<libc::sock_filter>,
    flags: libc::c_ulong,
) -> &mut Command {
    steps.push(step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW));
    // SAFETY: the calls are async-signal-safe, and the closure owns the steps.
    unsafe {
        command.pre_exec(move || {
            let filter = libc::sock_fprog {
                len: steps.len() as u16,
                filter: steps.as_mut_ptr(),
            };
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            match libc::syscall(libc::SYS_seccomp, mode, flags, &filter) {
                ..0 => return Err(io::Error::last_os_error()),
                0 => {}
                listener => _ = libc::fcntl(listener as i32, libc::F_SETFD, 0),
            }
            Ok(())
        })
    }
}

impl Done {
    /// Whether gofence had anything to say but how to undo.
    pub fn has_remarks(&self) -> bool {
        let is_remark =
            |line: &str| line.contains("gofence") && !line.contains("If that was a mistake");
        self.stderr.lines().any(is_remark)
    }

    /// Asserts success, and that gofence had nothing to say but how to undo.
    #[track_caller]
    pub fn is_undisturbed(&self) -> &Self {
        assert!(!self.has_remarks(), "{}", self.stderr);
        self.exits(0)
    }
}
