//! The benchmark's folder, and how a row is measured.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub const GOFENCE: &str = env!("CARGO_BIN_EXE_gofence");
#[rustfmt::skip]
pub const BUBBLEWRAP: &[&str] = &[
    "bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-all", "--die-with-parent",
];

pub struct Bench {
    pub root: PathBuf,
    pub work: PathBuf,
    _folder: tempfile::TempDir,
}

impl Bench {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let bench = Self {
            work: root.join("work"),
            root,
            _folder: folder,
        };
        bench.write("work/src/internal/data/4k.txt", &"x".repeat(4096));
        for number in 0..10_000 {
            bench.write(
                &format!("work/tree/{}/{number}.txt", number / 100),
                &"a line of text\n".repeat(270),
            );
        }
        wall(bench.command(GOFENCE).arg("warm"));
        bench
    }

    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.work)
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        // Cargo's library path would slow every dynamically linked program on both sides.
        command
            .env("GOFENCE_POLICY", "workspace")
            .env("GOFLAGS", "-buildvcs=false")
            .env_remove("LD_LIBRARY_PATH");
        // As in an agent's shell, there is a secret to hide.
        command.env("SERVICE_API_KEY", "decoy");
        command.env("XDG_STATE_HOME", self.root.join("state"));
        command
    }

    /// `go build` in `folder`, under `policy` or else plain.
    pub fn go_build(&self, folder: &Path, policy: Option<&str>, output: &str) -> Command {
        let mut go = self.command("go");
        go.arg("build")
            .current_dir(folder)
            .arg("-o")
            .arg(self.root.join(output));
        if let Some(yaml) = policy {
            let policy = self.write(
                &format!("{output}.yaml"),
                &format!("extends: workspace\n{yaml}"),
            );
            go.arg(format!("-toolexec='{GOFENCE}'"))
                .env("GOFENCE_POLICY", policy);
        }
        go
    }

    /// Builds `testdata/workload`.
    pub fn workload(&self, policy: Option<&str>, name: &str) -> PathBuf {
        wall(&mut self.go_build(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/workload"),
            policy,
            name,
        ));
        self.root.join(name)
    }

    /// The seconds that a workload reports.
    pub fn inside(&self, workload: &Path, args: &[&str]) -> f64 {
        let output = self
            .command(workload)
            .args(args)
            .stdout(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout)
            .trim()
            .parse::<f64>()
            .unwrap()
            / 1e9
    }
}

/// Seconds from start to exit.
pub fn wall(command: &mut Command) -> f64 {
    let started = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?}");
    started.elapsed().as_secs_f64()
}

/// Seconds, and the peak bytes of the largest process in the tree.
pub fn wall_and_memory(command: &mut Command) -> (f64, f64) {
    let started = Instant::now();
    let pid = command.spawn().unwrap().id() as i32;
    let mut status = 0;
    // SAFETY: all zeros is a valid rusage, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::wait4(pid, &mut status, 0, &mut usage), pid);
        usage
    };
    assert_eq!(status, 0, "{command:?}");
    (
        started.elapsed().as_secs_f64(),
        usage.ru_maxrss as f64 * 1024.0,
    )
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The medians of both sides, and of what `relate` makes of each pair. The sides take turns to go
/// first, after a round to warm up unless `rounds` is small.
pub fn take_turns(
    rounds: usize,
    mut measured: impl FnMut() -> f64,
    mut against: impl FnMut() -> f64,
    relate: fn(f64, f64) -> f64,
) -> [f64; 3] {
    if rounds > 3 {
        measured();
        against();
    }
    let mut round = |number: usize| {
        if number.is_multiple_of(2) {
            (measured(), against())
        } else {
            let second = against();
            (measured(), second)
        }
    };
    let pairs: Vec<_> = (0..rounds).map(&mut round).collect();
    [|first, _| first, |_, second| second, relate]
        .map(|part| median(pairs.iter().map(|pair| part(pair.0, pair.1)).collect()))
}

/// Prints one row.
pub fn compare(
    work: &str,
    target: Option<f64>,
    rounds: usize,
    measured: impl FnMut() -> f64,
    against: impl FnMut() -> f64,
) {
    let [first, second, ratio] = take_turns(rounds, measured, against, |a, b| a / b);
    let target = target.map_or("–".into(), |most| {
        format!("≤ {most}×{}", missed(ratio > most))
    });
    println!(
        "| {work} | {} | {} | {ratio:.2}× | {target} |",
        duration(first),
        duration(second)
    );
}

pub fn missed(is_missed: bool) -> &'static str {
    if is_missed { " (missed)" } else { "" }
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.1} s"),
        0.02.. => format!("{:.0} ms", seconds * 1e3),
        0.0005.. => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{:.1} µs", seconds * 1e6),
    }
}
