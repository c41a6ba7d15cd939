//! All that the go command reads for a build. Each function gives `None` where that cannot be told.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::stored::hash;
use super::watch::Input;
use crate::Toolchain;
use crate::program::handoff::Witnessed;
use crate::program::listing::Package;
use crate::program::project::Project;
use crate::temp_folder::settings_file;
use crate::toolchain::own_path;

/// Raise it when what is stored, or what it means, changes.
const FORMAT: u32 = 1;
/// A later Go may read more.
const NEWEST_MINOR: u32 = 27;
const VARIABLES: [&str; 8] = [
    "AR",
    "CC",
    "CXX",
    "FC",
    "HOME",
    "PATH",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
];
/// Flags in `GOFLAGS` that name no file, and ask for nothing but the program.
const PLAIN_FLAGS: [&str; 7] = [
    "buildvcs",
    "mod",
    "modcacherw",
    "p",
    "tags",
    "toolexec",
    "trimpath",
];

/// What can be told without asking Go: the variables, the saved settings, and who builds.
pub(super) fn surroundings(go: &Path) -> Option<u64> {
    let counts = |name: &str| {
        let is_gos = name.starts_with("GO") && !name.starts_with("GOFENCE_");
        is_gos || name.starts_with("CGO_") || VARIABLES.contains(&name)
    };
    let variables = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(counts));
    let file = settings_file();
    let saved = file.as_ref().and_then(|file| fs::read(file).ok());
    // Go would run in another folder, or in a workspace that gofence does not know of.
    let is_odd = file.is_some_and(|file| file.is_relative())
        || String::from_utf8_lossy(saved.as_deref().unwrap_or_default()).contains("GOWORK");
    let builders = (go, own_path().ok()?, env!("GOFENCE_COMPILE_KEY"));
    (!is_odd).then(|| hash((FORMAT, BTreeSet::from_iter(variables), saved, builders)))
}

pub(super) fn of_toolchain(go: &Path, seen: &Witnessed) -> Option<Vec<Input>> {
    let toolchain = Toolchain::with(|name| seen.setting(name).into()).ok()?;
    // A shim, or a Go that switches to another release, may choose differently next time.
    let is_itself = go.canonicalize().ok()? == toolchain.go().canonicalize().ok()?;
    let is_plain = |flag: &str| {
        let name = flag.trim_start_matches('-').split('=').next();
        name.is_some_and(|name| PLAIN_FLAGS.contains(&name))
    };
    let is_known = is_itself
        && toolchain.minor() <= NEWEST_MINOR
        && seen.setting("GOFLAGS").split_whitespace().all(is_plain)
        && seen.setting("GOCACHEPROG").is_empty()
        && matches!(seen.setting("GOFIPS140"), "" | "off");
    let tools = seen.setting("GOTOOLDIR").into();
    let programs = [go.to_owned(), toolchain.go(), tools, own_path().ok()?];
    let files = ["VERSION", "go.env", "pkg/include"].map(|name| toolchain.root.join(name));
    let paths = programs.into_iter().chain(files).chain(settings_file());
    let c_compiler = Input::Command(seen.setting("CC").split(' ').next()?.into());
    is_known.then(|| paths.map(Input::Path).chain([c_compiler]).collect())
}

/// A private module's own files are left out: their content is in the key.
pub(super) fn of_program(
    packages: &[Package],
    project: Option<&Project>,
) -> Option<BTreeSet<Input>> {
    let mut inputs = BTreeSet::new();
    let owners = packages.iter().filter_map(|it| it.module.as_ref());
    let owners = BTreeSet::from_iter(owners.filter_map(|it| Some((&it.path, it.dir.as_ref()?))));
    for (position, package) in packages.iter().enumerate() {
        let c_files = [
            &package.cgo_files,
            &package.swig_files,
            &package.swig_cxx_files,
        ];
        if !package.standard && c_files.iter().any(|files| !files.is_empty()) {
            return None;
        }
        let mut folders = Vec::new();
        if package.standard {
            inputs.insert(Input::Standard(package.dir.clone()));
        } else if project.is_some() || position + 1 < packages.len() {
            folders.push(package.dir.clone());
        }
        // Any module whose path starts the package's could come to provide it.
        for (path, root) in &owners {
            let rest = Path::new(&package.import_path).strip_prefix(path).ok();
            folders.extend(rest.map(|rest| root.join(rest)));
        }
        for folder in folders {
            inputs.extend(module_bounds(&folder));
            inputs.insert(Input::Package(folder));
        }
        for pattern in &package.embed_patterns {
            inputs.extend(embedded(&package.dir, pattern));
        }
    }
    if let Some(project) = project {
        let mod_file = project.root.as_ref().map(|root| root.join("go.mod"));
        for file in mod_file.iter().chain(&project.work_file) {
            let beside = ["go.work.sum", "vendor/modules.txt"];
            inputs.extend(beside.map(|name| Input::Path(file.with_file_name(name))));
            add_module_file(file, 2, &mut inputs)?;
        }
    }
    Some(inputs)
}

/// A `go.mod` that appears above a folder takes it out of its module.
fn module_bounds(folder: &Path) -> impl Iterator<Item = Input> {
    folder.ancestors().map(|it| Input::Path(it.join("go.mod")))
}

/// With the modules that it uses or puts in place of others, whose requirements count even if
/// none of their packages does.
fn add_module_file(file: &Path, depth: u32, inputs: &mut BTreeSet<Input>) -> Option<()> {
    inputs.extend([file.to_owned(), file.with_file_name("go.sum")].map(Input::Path));
    if depth == 0 || !file.exists() {
        return Some(());
    }
    let text = fs::read_to_string(file).ok()?;
    for line in text.lines().filter_map(|line| line.split("//").next()) {
        if line.contains(['"', '`']) {
            return None;
        }
        let words = line.split([' ', '\t', '\r', '(', ')']);
        // A workspace may name a folder by any word.
        let is_folder = |word: &&str| word.starts_with(['.', '/']) || !file.ends_with("go.mod");
        for folder in words.filter(|word| !word.is_empty()).filter(is_folder) {
            let named = file.parent()?.join(folder).join("go.mod");
            add_module_file(&named, depth - 1, inputs)?;
        }
    }
    Some(())
}

/// At least what a `//go:embed` pattern can match.
fn embedded(package: &Path, pattern: &str) -> Vec<Input> {
    let mut path = PathBuf::from(package);
    let mut inputs = Vec::new();
    for name in pattern.strip_prefix("all:").unwrap_or(pattern).split('/') {
        inputs.push(Input::Path(path.join("go.mod")));
        if let Some((_, ending)) = name.rsplit_once(['*', '?', ']', '\\']) {
            inputs.push(Input::Ending(path, ending.into()));
            return inputs;
        }
        path.push(name);
    }
    inputs.push(Input::Path(path));
    inputs
}
