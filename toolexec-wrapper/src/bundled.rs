//! The Go programs that ship as source inside gofence. Each is built once per toolchain, under a
//! lock and with no network.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use xxhash_rust::xxh3::xxh3_64;

use crate::cache::TOOLS;
use crate::error::Doing;
use crate::toolchain::{self, toolexec_flag};
use crate::{Error, Toolchain, go_process};

/// The flag by which the bootstrap's copy of a hooked package is cached apart from a sandboxed one.
pub(crate) const BOOTSTRAP_MARK: &str = "-D=gofence/bootstrap";
/// What a sandboxed build cannot share with the bootstrap is not worth optimising.
const UNSHARED: [&str; 10] = [
    "syscall",
    "time",
    "io/fs",
    "os",
    "fmt",
    "path/filepath",
    "internal/poll",
    "internal/syscall/...",
    "go/...",
    "gofence/...",
];
const EXIT_REFUSED: i32 = 3;

/// A `main` package of `rewriter-go`. Requests and answers are fields ended by NUL; an answer ends
/// with `done`, and a refusal is exit status 3 with its reason on stderr.
pub struct BundledTool<'a> {
    name: &'static str,
    toolchain: &'a Toolchain,
}

impl<'a> BundledTool<'a> {
    pub fn new(name: &'static str, toolchain: &'a Toolchain) -> Self {
        Self { name, toolchain }
    }

    /// Builds the tool first if it is missing, and again if it turns out to be damaged.
    pub fn ask(&self, request: &[impl AsRef<OsStr>]) -> Result<Vec<String>, Error> {
        let request: Vec<u8> = request
            .iter()
            .flat_map(|field| [field.as_ref().as_encoded_bytes(), b"\0"].concat())
            .collect();
        let path = TOOLS.entry(&self.key())?.join(self.file_name());
        let tried = modified(&path);
        if let Ok(output) = exchange(&path, &request)
            && let Some(answer) = read_answer(&output)
        {
            return answer;
        }
        let entry = TOOLS.lock(&self.key())?;
        // Another process may have built it during the wait.
        if modified(&path) == tried || !path.exists() {
            self.build(&entry.folder)?;
        }
        drop(entry);
        let output = exchange(&path, &request).doing("run", &path)?;
        read_answer(&output).unwrap_or_else(|| {
            let cause = String::from_utf8_lossy(&output.stderr);
            let message = format!("the {} failed ({}): {cause}", self.name, output.status);
            Err(Error::Toolchain(message))
        })
    }

    /// Whether the first build's extra work has been done for this toolchain.
    pub fn is_built(&self) -> bool {
        TOOLS
            .entry(&self.key())
            .is_ok_and(|entry| entry.join(self.file_name()).exists())
    }

    fn key(&self) -> String {
        let Toolchain { root, version, .. } = self.toolchain;
        let identity = format!("{}{root:?}{version}", env!("GOFENCE_TOOLS_KEY"));
        format!("{}-{:016x}", self.name, xxh3_64(identity.as_bytes()))
    }

    fn file_name(&self) -> String {
        format!("{}{}", self.name, env::consts::EXE_SUFFIX)
    }

    fn build(&self, entry: &Path) -> Result<(), Error> {
        let source = entry.join("source");
        _ = fs::remove_dir_all(&source);
        fs::create_dir_all(&source)
            .and_then(|()| gofence_rewriter_go::SOURCE.extract(&source))
            .doing("write", &source)?;
        // It gets its name only when it is whole, so a killed build leaves nothing that looks ready.
        let unfinished = source.join(format!("new-{}", self.file_name()));
        let mut go = toolchain::command(&self.toolchain.go());
        let toolexec = toolexec_flag("toolexec --bootstrap")?;
        go.args(["build", "-buildvcs=false", "-ldflags=-s -w", &toolexec]);
        let unoptimised = |which| format!("-gcflags={which}=-N -l -dwarf=false {BOOTSTRAP_MARK}");
        go.args(UNSHARED.map(unoptimised));
        go.arg("-o")
            .arg(&unfinished)
            .arg(format!("./{}", self.name))
            .current_dir(&source);
        for target in [
            "GOOS",
            "GOARCH",
            "GOFLAGS",
            "GOEXPERIMENT",
            "GOFIPS140",
            "GO111MODULE",
            "TOOLEXEC_IMPORTPATH",
        ] {
            go.env_remove(target);
        }
        go.envs([
            ("GOENV", "off"),
            ("GOWORK", "off"),
            ("GOPROXY", "off"),
            ("GOTOOLCHAIN", "local"),
            ("CGO_ENABLED", "0"),
        ]);
        go.env("GOROOT", &self.toolchain.root)
            .env("GOCACHE", &self.toolchain.build_cache)
            .env("PWD", &source);
        let mut cause = String::new();
        if go_process::run(&mut go, &mut |line| cause.extend([line, "\n"]))?.is_none() {
            let (name, version) = (self.name, &self.toolchain.version);
            let message = format!("cannot build the {name} with {version}: {}", cause.trim());
            return Err(Error::Toolchain(message));
        }
        fs::rename(&unfinished, entry.join(self.file_name())).doing("write", entry)?;
        fs::remove_dir_all(&source).doing("remove", &source)
    }
}

fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

fn exchange(tool: &Path, request: &[u8]) -> std::io::Result<Output> {
    let mut child = Command::new(tool)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // A tool reads all of its request before it answers; one that dies first is seen by its status.
    let stdin = child.stdin.take();
    _ = stdin.expect("stdin is piped").write_all(request);
    child.wait_with_output()
}

/// `None` when the tool did not work at all.
fn read_answer(output: &Output) -> Option<Result<Vec<String>, Error>> {
    if output.status.code() == Some(EXIT_REFUSED) {
        let reason = String::from_utf8_lossy(&output.stderr);
        return Some(Err(Error::Toolchain(reason.trim().to_owned())));
    }
    let answer = String::from_utf8_lossy(output.stdout.strip_suffix(b"done\0")?);
    let fields = answer.split_terminator('\0').map(str::to_owned);
    output.status.success().then(|| Ok(fields.collect()))
}
