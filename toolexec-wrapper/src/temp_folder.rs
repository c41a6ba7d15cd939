//! One folder for all the temporary files of a go command and its tools.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gofence_policy_core::folders;
use tempfile::TempDir;

use crate::Error;

const VARIABLE: &str = "GOTMPDIR";
const PREFIX: &str = "gofence-build-";

/// It is removed when this is dropped.
pub(crate) struct TempFolder(TempDir);

impl TempFolder {
    pub fn give_to(go: &mut Command) -> Result<Self, Error> {
        let folder = TempDir::with_prefix_in(PREFIX, parent()).map_err(|cause| {
            let advice = "set TMPDIR, or GOTMPDIR if that is set, to a writable folder";
            Error::Toolchain(format!(
                "Go cannot make its work folder ({advice}): {cause}"
            ))
        })?;
        let folder = Self(folder);
        go.env(VARIABLE, folder.0.path());
        Ok(folder)
    }

    /// For a command that the wrapper starts: cgo and the linker do not read Go's variable.
    pub fn pass_on(tool: &mut Command) {
        let is_ours = |folder: &PathBuf| {
            let name = folder.file_name().unwrap_or_default();
            name.to_string_lossy().starts_with(PREFIX)
        };
        if let Some(folder) = env::var_os(VARIABLE).map(PathBuf::from).filter(is_ours) {
            tool.env(if cfg!(windows) { "TMP" } else { "TMPDIR" }, folder);
        }
    }

    /// Ends what a dead go command had started, which is known by the variable. A process group
    /// would do, but would cut the build off from the terminal and from the caller's signals.
    #[cfg(target_os = "linux")]
    pub fn stop_users(&self) {
        use std::time::{Duration, Instant};

        use rustix::process::Signal;

        /// On SIGTERM a C compiler removes its own files.
        const GRACE: Duration = Duration::from_secs(1);
        let path = self.0.path().as_os_str().as_encoded_bytes();
        let mark = [VARIABLE.as_bytes(), b"=", path].concat();
        let user = |process: fs::DirEntry| {
            let pid = process.file_name().to_str()?.parse().ok()?;
            let variables = fs::read(process.path().join("environ")).ok()?;
            let mut variables = variables.split(|byte| *byte == 0);
            variables.any(|it| it.starts_with(&mark)).then_some(pid)
        };
        // A process shows no variables in the middle of an exec, so one empty look proves nothing.
        let (started, mut empty_looks) = (Instant::now(), 0);
        while empty_looks < 2 && started.elapsed() < 2 * GRACE {
            let is_late = started.elapsed() > GRACE;
            let signal = if is_late { Signal::KILL } else { Signal::TERM };
            empty_looks += 1;
            let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
            for pid in processes.filter_map(user) {
                _ = send(pid, signal);
                empty_looks = 0;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// The tools that are running go on to their end.
    #[cfg(not(target_os = "linux"))]
    pub fn stop_users(&self) {}
}

/// `pid` is as `/proc` has it, which in some sandboxes is by an outer namespace's numbers.
#[cfg(target_os = "linux")]
fn send(pid: i32, signal: rustix::process::Signal) -> std::io::Result<()> {
    use rustix::process::{Pid, kill_process, pidfd_send_signal};
    let is_own = fs::read_link("/proc/self")? == Path::new(&std::process::id().to_string());
    Ok(match Pid::from_raw(pid) {
        Some(pid) if is_own => kill_process(pid, signal),
        _ => pidfd_send_signal(fs::File::open(format!("/proc/{pid}"))?, signal),
    }?)
}

/// Where Go would make its work folder. Asking `go env` would cost every run another process.
pub(crate) fn parent() -> PathBuf {
    let saved = || {
        let text = fs::read_to_string(settings_file()?).ok()?;
        let mut lines = text.lines().rev();
        lines.find_map(|line| Some(line.strip_prefix(VARIABLE)?.strip_prefix('=')?.into()))
    };
    let chosen = variable(VARIABLE).or_else(saved);
    let chosen = chosen.filter(|folder| folder != Path::new(""));
    chosen.unwrap_or_else(env::temp_dir)
}

/// What `go env -w` writes.
pub(crate) fn settings_file() -> Option<PathBuf> {
    if let Some(file) = variable("GOENV") {
        return (file != Path::new("off")).then_some(file);
    }
    let config = if cfg!(windows) {
        variable("APPDATA")?
    } else if cfg!(target_os = "macos") {
        folders::home()?.join("Library/Application Support")
    } else {
        variable("XDG_CONFIG_HOME").or_else(|| Some(folders::home()?.join(".config")))?
    };
    Some(config.join("go/env"))
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}
