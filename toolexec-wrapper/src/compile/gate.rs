//! Records what a package imports and embeds, for the link step to judge.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf, is_separator};

use super::Package;
use super::record::{Embedded, Record, Use};
use crate::error::Doing;
use crate::{BundledTool, Error, ToolCall, Toolchain};

const EMBED: &str = "//go:embed";

/// False for a dependency that does not use C, which is all that the gate asks of one.
pub(super) fn applies(package: &Package, toolchain: &Toolchain) -> bool {
    package
        .sources
        .iter()
        .any(|source| source.to_string_lossy().ends_with(".cgo1.go"))
        || !package
            .sources
            .iter()
            .any(|source| is_dependency(source, package, toolchain))
}

fn is_dependency(file: &Path, package: &Package, toolchain: &Toolchain) -> bool {
    let is_vendored = || {
        let vendor = file.ancestors().nth(package.path.split('/').count() + 1);
        vendor.is_some_and(|vendor| {
            vendor.ends_with("vendor")
                && file.starts_with(vendor.join(&package.path))
                && vendor.join("modules.txt").exists()
        })
    };
    toolchain.module_cache.is_absolute() && file.starts_with(&toolchain.module_cache)
        || is_vendored()
}

pub(super) fn inspect(
    call: &ToolCall,
    package: &Package,
    toolchain: &Toolchain,
) -> Result<Record, Error> {
    let mut request = vec![OsStr::new("gate"), package.work().as_os_str()];
    request.extend(package.sources.iter().map(|source| source.as_os_str()));
    let answer = BundledTool::new("rewriter", toolchain).ask(&request)?;
    let (mut record, mut embed_lines, mut folder) = (Record::default(), Vec::new(), None);
    let mut names = BTreeMap::new();
    for [file, line, import, usage] in answer.as_chunks().0 {
        let (path, is_own, name) = names.entry(file).or_insert_with(|| {
            let path = PathBuf::from(call.replaced_by(file).unwrap_or(file));
            let is_own = !is_dependency(&path, package, toolchain);
            let name = if is_own {
                in_module(&path).1
            } else {
                format!("{}/{}", package.path, file_name(&path))
            };
            (path, is_own, name)
        });
        let source = format!("{name}:{line}");
        if *is_own {
            folder = path.parent().map(Path::to_owned);
            record.own.insert(traced_folder(call, file));
        }
        match import.as_str() {
            "" => {}
            EMBED if *is_own => embed_lines.push((source, usage.as_str())),
            _ if *is_own || import == "C" => record.uses.push(Use {
                import: import.clone(),
                usage: usage.clone(),
                source,
            }),
            _ => {}
        }
    }
    if let Some(folder) = folder {
        record.uses.extend(foreign_code(call, &folder, toolchain));
        record.embedded = embedded(call, &folder, &embed_lines)?;
    }
    Ok(record)
}

/// The folder of a source file as stack traces spell it, after the first `-trimpath` rule that fits.
fn traced_folder(call: &ToolCall, file: &str) -> String {
    let rules = call
        .value("-trimpath")
        .unwrap_or_default()
        .to_string_lossy();
    let traced = rules.split(';').find_map(|rule| {
        let (old, new) = rule.rsplit_once("=>").unwrap_or((rule, ""));
        let rest = file.strip_prefix(old).filter(|_| !old.is_empty())?;
        match rest.strip_prefix(is_separator) {
            Some(beneath) if new.is_empty() => Some(beneath.to_owned()),
            None if !rest.is_empty() => None,
            _ => Some(format!("{new}{rest}")),
        }
    });
    let traced = traced.as_deref().unwrap_or(file).replace(is_separator, "/");
    traced.rsplit_once('/').unwrap_or_default().0.to_owned()
}

/// The module's root, and the path from there. Records hold no other paths where they can avoid it,
/// so that a `-trimpath` build is the same in any folder.
fn in_module(file: &Path) -> (&Path, String) {
    let root = file
        .ancestors()
        .skip(1)
        .find(|folder| folder.is_absolute() && folder.join("go.mod").is_file());
    let root = root.or(file.parent()).unwrap_or(file);
    (
        root,
        file.strip_prefix(root)
            .unwrap_or(file)
            .to_string_lossy()
            .into_owned(),
    )
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Assembly and object files never reach the compiler, but its flags show that there are some.
fn foreign_code(call: &ToolCall, folder: &Path, toolchain: &Toolchain) -> Vec<Use> {
    if call.has("-complete") {
        return Vec::new();
    }
    let mut files: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    files.sort_by_key(|file| (!file_name(file).contains(&toolchain.arch), file.clone()));
    let first = |extension: &str| {
        files
            .iter()
            .find(|file| file.extension().is_some_and(|found| found == extension))
            .cloned()
    };
    let assembly = call
        .has("-symabis")
        .then(|| first("s").unwrap_or_else(|| folder.join("*.s")));
    let found = [("assembly", assembly), ("an object file", first("syso"))];
    let as_use = |(usage, file): (&str, Option<PathBuf>)| {
        Some(Use {
            import: "unsafe".into(),
            usage: usage.into(),
            source: format!("{}:1", in_module(&file?).1),
        })
    };
    found.into_iter().filter_map(as_use).collect()
}

fn embedded(
    call: &ToolCall,
    folder: &Path,
    lines: &[(String, &str)],
) -> Result<Vec<Embedded>, Error> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Config {
        patterns: BTreeMap<String, Vec<String>>,
        files: BTreeMap<String, PathBuf>,
    }
    let Some(path) = call.value("-embedcfg") else {
        return Ok(Vec::new());
    };
    let config: Config = fs::read(path)
        .and_then(|text| Ok(serde_json::from_slice(&text)?))
        .doing("read", path)?;
    let root = in_module(&folder.join("file")).0.to_owned();
    let mut embedded = Vec::new();
    for (pattern, names) in &config.patterns {
        let names_it = |patterns: &str| {
            patterns
                .split([' ', '\t', '"', '`'])
                .any(|word| word == pattern)
        };
        let line = lines
            .iter()
            .find(|(_, patterns)| names_it(patterns))
            .or(lines.first());
        let files = names
            .iter()
            .filter_map(|name| config.files.get(name).cloned())
            .collect();
        embedded.push(Embedded {
            root: root.clone(),
            files,
            source: line.map(|(source, _)| source.clone()).unwrap_or_default(),
        });
    }
    Ok(embedded)
}
