//! How Go built a lone file that imports only the standard library, to do the same for the next.
//!
//! Both tools are called through the wrapper, as Go calls them, so the gate and the policy are
//! dealt with by the same code.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gofence_policy_core::Policy;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::stored;
use super::watch::{Input, Watch, holding};
use crate::cache::RECIPES;
use crate::compile::Record;
use crate::program::Module;
use crate::program::handoff::Witnessed;
use crate::program::listing::Package;
use crate::toolchain::own_path;
use crate::{Toolchain, go_process, link};

const FILE: &str = "recipe";
/// What Go calls a package that is given as files.
const MAIN: &str = "command-line-arguments";
/// These stand for what differs from build to build. No argument can hold a NUL.
const WORK: &str = "\0work";
const SOURCE: &str = "\0source";
const BUILD_ID: &str = "\0id";
/// Go adds these to a link where the system needs them.
const IMPLIED: [&str; 3] = ["runtime", "runtime/cgo", "math"];

#[derive(Serialize, Deserialize)]
pub(super) struct Recipe {
    toolchain: Vec<Watch>,
    settings: BTreeMap<String, String>,
    compile: Vec<String>,
    link: Vec<String>,
    /// The linker's line with what `debug.ReadBuildInfo` gives.
    build_info: String,
    /// Every standard package that such a file has needed so far.
    library: BTreeMap<String, Compiled>,
}

#[derive(Serialize, Deserialize)]
struct Compiled {
    /// In Go's cache, and named by its content.
    archive: PathBuf,
    imports: Vec<String>,
    sources: Watch,
}

impl Recipe {
    pub fn load(surroundings: u64) -> Option<Self> {
        let entry = RECIPES.entry(&format!("{surroundings:016x}")).ok()?;
        let recipe: Self = stored::read(&entry.join(FILE), surroundings)?;
        recipe.toolchain.iter().all(Watch::holds).then_some(recipe)
    }

    /// `None` unless Go compiled and linked `source` in a way that would suit any other such file.
    pub fn from_build(
        module: &Module,
        source: &Path,
        seen: &Witnessed,
        toolchain: Vec<Watch>,
    ) -> Option<Self> {
        let (compile, link) = (seen.compile.as_ref()?, seen.link.as_ref()?);
        let config = seen.link_config.as_ref()?;
        let work = link.last()?.strip_suffix("/_pkg_.a")?;
        let mut previous = "";
        let mut words =
            compile
                .iter()
                .chain(link)
                .map(|word| match std::mem::replace(&mut previous, word) {
                    "-buildid" => BUILD_ID.into(),
                    _ if word.starts_with("-buildid=") => format!("-buildid={BUILD_ID}"),
                    _ if module.folder().join(word) == source => SOURCE.into(),
                    _ => word.replace(work, WORK),
                });
        let recipe = Self {
            toolchain,
            settings: seen.settings.clone(),
            compile: words.by_ref().take(compile.len()).collect(),
            link: words.collect(),
            build_info: config.lines().find(|it| it.starts_with("modinfo "))?.into(),
            library: BTreeMap::new(),
        };
        let mut packages = config.lines().filter_map(|line| {
            let (package, _) = line.strip_prefix("packagefile ")?.split_once('=')?;
            package.split('/').next()
        });
        // With `-trimpath` this rule would name the source's folder too.
        let is_general = recipe.compile.contains(&format!("{WORK}=>"))
            && recipe.compile.last().is_some_and(|last| last == SOURCE)
            && !packages.any(|start| start.contains('.'));
        (is_general && recipe.suits(module, source)).then_some(recipe)
    }

    fn suits(&self, module: &Module, source: &Path) -> bool {
        let setting = |name: &str| self.settings.get(name).cloned().unwrap_or_default().into();
        let is_standard = |root: PathBuf| source.starts_with(root);
        Toolchain::with(setting).is_ok_and(|toolchain| {
            module.is_as_new(&toolchain) && !toolchain.root.canonicalize().is_ok_and(is_standard)
        })
    }

    /// Stores it, with these packages and those of the recipe that it replaces.
    pub fn save(
        mut self,
        surroundings: u64,
        packages: &[Package],
        started: SystemTime,
    ) -> Option<()> {
        for package in packages.iter().filter(|it| it.standard) {
            if let Some(archive) = package.export.clone() {
                let compiled = Compiled {
                    archive,
                    imports: package.imports.clone(),
                    sources: Watch::since(started, Input::Standard(package.dir.clone()))?,
                };
                self.library.insert(package.import_path.clone(), compiled);
            }
        }
        let entry = RECIPES.lock(&format!("{surroundings:016x}")).ok()?;
        let mut earlier = Self::load(surroundings).map_or_else(BTreeMap::new, |it| it.library);
        // A package that has changed takes with it all that may have been compiled against it.
        let agrees = |(path, new): (_, &Compiled)| {
            earlier
                .get(path)
                .is_none_or(|old| old.archive == new.archive)
        };
        if self.library.iter().all(agrees) {
            earlier.append(&mut self.library);
            self.library = earlier;
        }
        stored::write(&entry.folder.join(FILE), surroundings, &self)
    }

    /// Builds the module's binary, and gives all that it came from but `source`. `None` leaves
    /// to the go command whatever there is to say, ask or record.
    pub fn follow(
        &self,
        module: &Module,
        source: &Path,
        policy: &Policy,
        key: u64,
    ) -> Option<Vec<Watch>> {
        self.suits(module, source).then_some(())?;
        let folder = TempDir::with_prefix_in("work-", module.entry()).ok()?;
        let work = folder.path();
        // Were it one of Go's, a later `go build` could take this binary for another.
        let build_id = format!("gofence-{key:016x}");
        let blanks = [
            (WORK, work.to_str()?),
            (SOURCE, source.to_str()?),
            (BUILD_ID, &build_id),
        ];
        let call = |words: &[String]| {
            let fill = |word: String, (blank, value): &(&str, &str)| word.replace(blank, value);
            let mut wrapper = module.command(&own_path().ok()?);
            wrapper.arg("toolexec").envs(&self.settings);
            wrapper.args(words.iter().map(|it| blanks.iter().fold(it.clone(), fill)));
            let mut is_silent = true;
            let printed = go_process::run(&mut wrapper, &mut |_| is_silent = false).ok()??;
            (is_silent && printed.is_empty()).then_some(())
        };

        // The compiler refuses any other import, and the linker any package but `main`.
        let is_public = |path: &str| !path.split('/').any(|it| it == "internal" || it == "vendor");
        let public = self.library.iter().filter(|(path, _)| is_public(path));
        fs::write(work.join("importcfg"), import_config(public)).ok()?;
        call(&self.compile)?;
        let archive = work.join("_pkg_.a");
        let record = Record::read_from(&archive).ok()??;
        // Only the program's own code has its imports recorded.
        (!record.own.is_empty()).then_some(())?;
        let needed = self.needed(record.uses.iter().map(|it| it.import.as_str()))?;
        let findings = link::gate_findings(&[record], policy).ok()?;
        findings.is_empty().then_some(())?;

        let main = format!("packagefile {MAIN}={}\n", archive.display());
        let packages = import_config(needed.iter().map(|(path, it)| (*path, *it)));
        let config = [&main, &packages, &self.build_info, "\n"].concat();
        fs::write(work.join("importcfg.link"), config).ok()?;
        fs::create_dir(work.join("exe")).ok()?;
        let sources: Vec<_> = needed.values().map(|it| it.sources.clone()).collect();
        holding(&sources, || call(&self.link))?;
        fs::rename(work.join("exe/a.out"), module.binary()).ok()?;
        Some([&self.toolchain[..], &sources].concat())
    }

    fn needed<'a, 'b>(
        &'a self,
        imports: impl Iterator<Item = &'b str>,
    ) -> Option<BTreeMap<&'a String, &'a Compiled>>
    where
        'a: 'b,
    {
        let implied = IMPLIED.into_iter();
        let implied = implied.filter(|path| self.library.contains_key(*path));
        let (mut pending, mut needed) = (Vec::from_iter(imports.chain(implied)), BTreeMap::new());
        while let Some(path) = pending.pop() {
            if path != "unsafe" && path != "C" {
                let (path, package) = self.library.get_key_value(path)?;
                if needed.insert(path, package).is_none() {
                    pending.extend(package.imports.iter().map(String::as_str));
                }
            }
        }
        Some(needed)
    }
}

fn import_config<'a>(packages: impl Iterator<Item = (&'a String, &'a Compiled)>) -> String {
    let line =
        |(path, it): (_, &Compiled)| format!("packagefile {path}={}\n", it.archive.display());
    packages.map(line).collect()
}
