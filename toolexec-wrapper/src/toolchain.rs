//! Which Go is in use, and what it builds for.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;
use crate::error::Doing;

pub(crate) const OLDEST_MINOR: u32 = 24;
const VARIABLES: [&str; 6] = [
    "GOROOT",
    "GOVERSION",
    "GOOS",
    "GOARCH",
    "GOMODCACHE",
    "GOCACHE",
];

#[derive(Clone, Debug)]
pub struct Toolchain {
    pub root: PathBuf,
    /// Such as `go1.26.3`.
    pub version: String,
    pub os: String,
    pub arch: String,
    pub module_cache: PathBuf,
    pub build_cache: PathBuf,
}

impl Toolchain {
    /// Asks the `go` on `PATH`, in `folder`, whose module may select another release.
    pub fn find(folder: &Path) -> Result<Self, Error> {
        let text = ask_go(&go_on_path()?, &[&["env"], &VARIABLES[..]].concat(), folder)?;
        let mut lines = text.lines();
        Self::new(VARIABLES.map(|_| lines.next().unwrap_or_default().into()))
    }

    /// The go command puts its settings in the environment of every tool that it starts.
    pub(crate) fn of_caller() -> Result<Self, Error> {
        if env::var_os("GOROOT").is_none() {
            return Err(Error::Input(
                "only the go command can call this; use `go build -toolexec=gofence`".into(),
            ));
        }
        Self::with(|name| env::var_os(name).unwrap_or_default())
    }

    /// From settings that the go command once gave to a tool.
    pub(crate) fn with(setting: impl Fn(&str) -> OsString) -> Result<Self, Error> {
        Self::new(VARIABLES.map(setting))
    }

    fn new(
        [root, version, os, arch, module_cache, build_cache]: [OsString; 6],
    ) -> Result<Self, Error> {
        let text = |value: OsString| value.to_string_lossy().into_owned();
        let toolchain = Self {
            root: root.into(),
            version: text(version),
            os: text(os),
            arch: text(arch),
            module_cache: module_cache.into(),
            build_cache: build_cache.into(),
        };
        match toolchain.minor() {
            OLDEST_MINOR.. => Ok(toolchain),
            _ if toolchain.version.is_empty() => Err(Error::OldGo("this Go".into())),
            _ => Err(Error::OldGo(toolchain.version)),
        }
    }

    /// The 26 of `go1.26.3`, `go1.26rc1` or `devel go1.26-abcdef`.
    pub fn minor(&self) -> u32 {
        let rest = self.version.split_once("go1.").map_or("", |(_, rest)| rest);
        let digits = rest.split(|c: char| !c.is_ascii_digit()).next();
        digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)
    }

    /// The import path of the package that `pattern` names, and its Go files.
    pub fn list_package(
        &self,
        pattern: &str,
        folder: &Path,
    ) -> Result<(String, Vec<PathBuf>), Error> {
        const FORMAT: &str = "-f={{.ImportPath}}\n{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}";
        let list = ["list", "-buildvcs=false", "-toolexec=", FORMAT, "--"];
        let text = ask_go(&self.go(), &[&list[..], &[pattern]].concat(), folder)?;
        let mut lines = text.lines().take_while(|line| !line.is_empty());
        let package = lines.next().unwrap_or(pattern).to_owned();
        Ok((package, lines.map(PathBuf::from).collect()))
    }

    pub(crate) fn go(&self) -> PathBuf {
        let name = format!("go{}", env::consts::EXE_SUFFIX);
        self.root.join("bin").join(name)
    }
}

fn ask_go(go: &Path, args: &[&str], folder: &Path) -> Result<String, Error> {
    let output = command(go).args(args).current_dir(folder).output();
    let output = output.doing("run", go)?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        let message = format!("`go {}` failed: {}", args[0], cause.trim());
        return Err(Error::Toolchain(message));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The `go` on `PATH`, set up as for gofence's own calls. Give `build` and `list` `-buildvcs=false`,
/// or they run git, and with it whatever the repository configures.
pub fn go_command() -> Result<Command, Error> {
    Ok(command(&go_on_path()?))
}

pub(crate) fn command(go: &Path) -> Command {
    let mut command = Command::new(go);
    command.env("PATH", search_path()).stdin(Stdio::null());
    command
}

pub(crate) fn go_on_path() -> Result<PathBuf, Error> {
    let path = Some(search_path()).filter(|path| !path.is_empty());
    which::which_in("go", path, "").map_err(|_| Error::NoGo)
}

/// `PATH` without its relative entries. The toolchain runs outside the sandbox, and by those it
/// would find `go`, or a C compiler and its helpers, in the workspace.
pub(crate) fn search_path() -> OsString {
    let path = env::var_os("PATH").unwrap_or_default();
    env::join_paths(env::split_paths(&path).filter(|folder| folder.is_absolute()))
        .unwrap_or_default()
}

/// Go's default is `go` in the home folder, unless there is no home or Go itself is installed there.
pub(crate) fn may_lack_module_cache() -> bool {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let home = variable(if cfg!(windows) { "USERPROFILE" } else { "HOME" });
    variable("GOMODCACHE").is_none()
        && variable("GOPATH").is_none()
        && home.is_none_or(|home| Path::new(&home).join("go/VERSION").exists())
}

/// The `-toolexec` flag that makes `go` call this binary with `args`.
pub(crate) fn toolexec_flag(args: &str) -> Result<String, Error> {
    let path = own_path()?;
    // The go command splits this flag at quotes, and knows no escapes.
    match path.to_str() {
        Some(path) if !path.contains('\'') => Ok(format!("-toolexec='{path}' {args}")),
        Some(path) if !path.contains('"') => Ok(format!("-toolexec=\"{path}\" {args}")),
        _ => Err(Error::Input(format!(
            "go cannot start {}; move gofence to a path without quotes",
            path.display()
        ))),
    }
}

/// After an upgrade in place, Linux marks the running binary's path as deleted.
pub(crate) fn own_path() -> Result<PathBuf, Error> {
    let path = env::current_exe().doing("find", "gofence")?;
    let replaced = path.to_str().and_then(|it| it.strip_suffix(" (deleted)"));
    Ok(replaced.map(PathBuf::from).unwrap_or(path))
}
