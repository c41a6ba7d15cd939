//! The module that a program is built in: a copy of its own `go.mod`, or a private one, so that the
//! user's files never change.

use std::ffi::OsString;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use gofence_policy_core::Policy;
use serde_json::json;
use xxhash_rust::xxh3::Xxh3;

use super::handoff::Witnessed;
use super::project::Project;
use super::source::is_go_source;
use super::{BuildFailure, Handoff, Source, machine_fault, seal};
use crate::cache::{Locked, PROGRAMS};
use crate::error::Doing;
use crate::toolchain::{self, go_on_path, may_lack_module_cache, toolexec_flag};
use crate::{Error, Toolchain, collector};

/// Where in the project Go is shown a program that has no file. The folder is never made.
const GUEST_FOLDER: &str = ".gofence-run";

/// A cache entry, locked while this lives, and how to call `go` for the program in it.
pub struct Module {
    entry: Locked,
    go: PathBuf,
    folder: PathBuf,
    flags: Vec<OsString>,
    packages: Vec<OsString>,
    /// For a private module, the folder that the sources are in.
    sources: Option<PathBuf>,
    /// For a program that only an overlay puts in the project, where it seems to be.
    guest: Option<PathBuf>,
    fetches: bool,
    project: Option<Project>,
    handoff: Handoff,
}

impl Module {
    pub fn new(source: &Source, policy: &Policy) -> Result<Self, Error> {
        let (go, compiled) = (go_on_path()?, policy.to_compiled());
        let project = Project::of(source);
        let entry = PROGRAMS.lock(&key(source, project.as_ref(), &go, &compiled))?;
        seal::verify(&entry);
        let handoff = Handoff::new(&entry.folder, &compiled)?;
        let folder = entry.folder.clone();
        let mut module = Self {
            entry,
            go,
            folder,
            flags: Vec::new(),
            packages: Vec::new(),
            sources: None,
            guest: None,
            fetches: policy.fetch_modules,
            project: None,
            handoff,
        };
        match &project {
            Some(project) => module.join(project, source)?,
            None => module.make_private(source)?,
        }
        module.project = project;
        Ok(module)
    }

    fn join(&mut self, project: &Project, source: &Source) -> Result<(), Error> {
        self.folder.clone_from(&project.folder);
        // In a workspace, Go changes no module's files.
        if let (Some(root), None) = (&project.root, &project.work_file) {
            self.copy_own(root)?;
        }
        self.packages = vec![match source {
            Source::Text(text) => self.overlay(text)?.into(),
            _ => ".".into(),
        }];
        Ok(())
    }

    /// Only a file inside the project may import its internal packages.
    fn overlay(&mut self, text: &[u8]) -> Result<PathBuf, Error> {
        let (guest, real) = (self.folder.join(GUEST_FOLDER), self.write("main.go", text)?);
        let file = guest.join("main.go");
        let replace = json!({"Replace": {file.to_string_lossy(): real.to_string_lossy()}});
        let overlay = self.write("overlay.json", replace.to_string())?;
        self.flags.extend(["-overlay".into(), overlay.into()]);
        self.guest = Some(guest);
        Ok(file)
    }

    fn copy_own(&mut self, root: &Path) -> Result<(), Error> {
        // The requirements that a finished build added are worth keeping.
        if seal::read(self.entry()).is_none() {
            for name in ["go.sum", "go.mod"] {
                let own = root.join(name);
                if own.exists() {
                    self.write(name, fs::read(&own).doing("read", &own)?)?;
                }
            }
        }
        self.flags = vec!["-modfile".into(), self.entry().join("go.mod").into()];
        if !root.join("vendor/modules.txt").exists() {
            self.flags.push("-mod=mod".into());
        }
        Ok(())
    }

    fn make_private(&mut self, source: &Source) -> Result<(), Error> {
        let files = match source {
            Source::File(file) => vec![file.clone()],
            Source::Folder(folder) => go_files(folder)?,
            Source::Text(text) => vec![self.write("main.go", text)?],
        };
        self.sources = files[0].parent().map(Path::to_owned);
        self.packages = files.into_iter().map(OsString::from).collect();
        self.flags = vec!["-mod=mod".into()];
        Ok(())
    }

    /// Whether a private module has the language and the defaults of a new one. A requirement
    /// that an earlier program added can have raised them.
    pub(super) fn is_as_new(&self, toolchain: &Toolchain) -> bool {
        match fs::read_to_string(self.entry().join("go.mod")) {
            Ok(text) => text.starts_with(&private_mod_file(toolchain)),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        }
    }

    pub(super) fn project(&self) -> Option<&Project> {
        self.project.as_ref()
    }

    /// The source files of a private module.
    pub(super) fn loose_files(&self) -> impl Iterator<Item = &Path> {
        let files = self.packages.iter().map(Path::new);
        files.filter(|_| self.project.is_none())
    }

    pub(super) fn go_path(&self) -> &Path {
        &self.go
    }

    pub(super) fn witnessed(&self) -> Option<Witnessed> {
        self.handoff.witnessed()
    }

    pub(super) fn binary(&self) -> PathBuf {
        self.entry().join(seal::BINARY)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
        let path = self.entry().join(name);
        fs::write(&path, content).doing("write", &path)?;
        Ok(path)
    }

    pub(super) fn entry(&self) -> &Path {
        &self.entry.folder
    }

    /// Where the files are of the package that `go` takes to be in `folder`.
    pub(super) fn files_of<'a>(&'a self, folder: &'a Path) -> &'a Path {
        match self.guest.as_deref() == Some(folder) {
            true => self.entry(),
            false => folder,
        }
    }

    /// Where `go` runs.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The arguments that name the program to [`Self::go`].
    pub fn packages(&self) -> &[OsString] {
        &self.packages
    }

    /// `go build` or `go list`, with the checks, in this module.
    pub fn go(&self, verb: &str) -> Result<Command, Error> {
        if self.project.is_none() && !self.entry().join("go.mod").exists() {
            self.write("go.mod", private_mod_file(&Toolchain::find(self.entry())?))?;
        }
        let mut go = self.command(&self.go);
        go.args([verb, "-buildvcs=false", &toolexec_flag("toolexec")?])
            .args(&self.flags);
        // Like `go run`, leave out debug information: it is a third of the time of a link.
        if !env::var("GOFLAGS").is_ok_and(|flags| flags.contains("-ldflags")) {
            go.arg("-ldflags=-s -w");
        }
        go.env("GO111MODULE", "on");
        go.env_remove("GOOS").env_remove("GOARCH");
        collector::relax(&mut go);
        // Without a module cache, Go takes every module for unchangeable and never indexes it again.
        if may_lack_module_cache() {
            let settings = env::var("GODEBUG").unwrap_or_default();
            go.env("GODEBUG", format!("{settings},goindex=0"));
        }
        if self.sources.is_some() {
            go.env("GOWORK", "off");
        }
        if !self.fetches {
            go.env("GOPROXY", "off").env("GONOPROXY", "none");
        }
        Ok(go)
    }

    /// A step of the build: the go command, or a tool that it would have started.
    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = toolchain::command(program);
        command.current_dir(&self.folder).env("PWD", &self.folder);
        self.handoff.offer_to(&mut command);
        #[cfg(target_os = "linux")]
        // SAFETY: prctl is async-signal-safe. The signal is tied to this thread, which waits for it.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut command, || {
                use rustix::process::{Signal, set_parent_process_death_signal};
                _ = set_parent_process_death_signal(Some(Signal::TERM));
                Ok(())
            });
        }
        command
    }

    /// Why `go` failed, given what it said.
    pub fn failure(&self, mut notes: String) -> BuildFailure {
        let reported = self.handoff.reported();
        if let Some(error) = reported.or_else(|| machine_fault::find(&notes, &self.folder)) {
            return error.into();
        }
        if let Some(folder) = &self.sources
            && let Some(module) = Project::module_at(folder)
            && ["package ", ": "]
                .iter()
                .any(|before| notes.contains(&format!("{before}{module}/")))
        {
            let folder = folder.display();
            notes.push_str(&format!("gofence: a lone file is built outside its module, {module}. To use that module's packages, name the folder in place of the file: {folder}\n"));
        } else if !self.fetches && notes.contains("GOPROXY=off") {
            notes.push_str("gofence: the policy allows no module downloads. Use the standard library, or ask the user to set fetchModules: true.\n");
        }
        BuildFailure::Compile(notes)
    }

    /// Go names files from the folder that it runs in; plain Go would have run in the user's.
    pub fn as_seen_by_user(&self, line: &str) -> String {
        if let Some(guest) = &self.guest {
            let own = |line: String, folder: &Path| {
                line.replace(
                    &shortest(folder, &self.folder)
                        .join("main.go")
                        .display()
                        .to_string(),
                    "./main.go",
                )
            };
            return own(own(line.to_owned(), guest), self.entry());
        }
        let (Some(sources), Ok(user)) = (&self.sources, env::current_dir()) else {
            return line.to_owned();
        };
        if sources == self.entry() {
            return line.to_owned();
        }
        let prefix = |base| format!("{}{MAIN_SEPARATOR}", shortest(sources, base).display());
        let (indent, text) = line.split_at(line.len() - line.trim_start().len());
        match text.strip_prefix(&prefix(self.entry())) {
            Some(rest) => format!("{indent}{}{rest}", prefix(&user)),
            None => line.to_owned(),
        }
    }
}

fn private_mod_file(toolchain: &Toolchain) -> String {
    format!("module program\n\ngo 1.{}\n", toolchain.minor())
}

/// `folder` as the go command prints it when it runs in `base`.
fn shortest(folder: &Path, base: &Path) -> PathBuf {
    let relative = pathdiff::diff_paths(folder, base).unwrap_or_else(|| folder.to_owned());
    match relative.as_os_str().len() {
        0 => ".".into(),
        length if length < folder.as_os_str().len() => relative,
        _ => folder.to_owned(),
    }
}

fn go_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).doing("list", folder)?.flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_go_source))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    if files.is_empty() {
        let message = format!("there are no Go files in {}", folder.display());
        return Err(Error::Input(message));
    }
    Ok(files)
}

/// A changed program keeps its entry, and with it the requirements that were resolved for it.
fn key(source: &Source, project: Option<&Project>, go: &Path, compiled_policy: &str) -> String {
    let mut hash = Xxh3::new();
    let mut add = |bytes: &[u8]| hash.update(&[&bytes.len().to_le_bytes(), bytes].concat());
    match source {
        Source::File(path) | Source::Folder(path) => add(path.as_os_str().as_encoded_bytes()),
        Source::Text(text) => add(text),
    }
    if let Some(project) = project {
        add(project.folder.as_os_str().as_encoded_bytes());
    }
    if let Some(root) = project.and_then(|project| project.root.as_ref()) {
        for name in ["go.mod", "go.sum"] {
            add(&fs::read(root.join(name)).unwrap_or_default());
        }
    }
    let stamp = go.metadata().map(|file| (file.len(), file.modified().ok()));
    add(format!("{go:?}{:?}", stamp.ok()).as_bytes());
    add(compiled_policy.as_bytes());
    format!("{:032x}", hash.digest128())
}
