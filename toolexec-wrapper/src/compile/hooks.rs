//! Has the rewriter put the checks into a package.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::Package;
use crate::error::Doing;
use crate::{BundledTool, Error, ToolCall, Toolchain};

pub fn hooked_packages() -> impl Iterator<Item = &'static str> {
    env!("GOFENCE_HOOKED_PACKAGES").split(' ')
}

/// A newer Go may add a system package, whose routes the rewriter must account for.
pub(crate) fn has_hooks(package: &str) -> bool {
    package.starts_with("internal/syscall/") || hooked_packages().any(|hooked| hooked == package)
}

/// A file to compile in place of `original`, or else beside the package's own.
pub struct Rewritten {
    pub original: Option<PathBuf>,
    pub path: PathBuf,
}

/// Writes what the package's files become into the folder `out`.
pub fn rewrite_package(
    package: &str,
    sources: &[PathBuf],
    toolchain: &Toolchain,
    out: &Path,
) -> Result<Vec<Rewritten>, Error> {
    if !has_hooks(package) {
        return Ok(Vec::new());
    }
    let (hooks, runtime) = (out.join("hooks"), out.join("runtime"));
    for (folder, embedded) in [
        (&hooks, &gofence_rewriter_go::HOOKS),
        (&runtime, &gofence_runtime_go::SOURCE),
    ] {
        fs::create_dir_all(folder)
            .and_then(|()| embedded.extract(folder))
            .doing("write", folder)?;
    }
    let mut request = [
        "inject",
        package,
        &toolchain.os,
        &toolchain.arch,
        &toolchain.version,
    ]
    .map(OsStr::new)
    .to_vec();
    request.extend([&hooks, &runtime, out].map(Path::as_os_str));
    request.extend(sources.iter().map(|source| source.as_os_str()));
    let answer = BundledTool::new("rewriter", toolchain).ask(&request)?;
    let file = |[original, path]: &[String; 2]| Rewritten {
        original: (!original.is_empty()).then(|| original.into()),
        path: path.into(),
    };
    Ok(answer.as_chunks().0.iter().map(file).collect())
}

/// The new files are in Go's work folder, which the compiler already trims from what it records.
pub(super) fn inject(
    call: &mut ToolCall,
    package: &Package,
    toolchain: &Toolchain,
) -> Result<(), Error> {
    let first = call.sources_start();
    for file in rewrite_package(
        &package.path,
        &package.sources,
        toolchain,
        &package.work().join("gofence"),
    )? {
        let Some(original) = file.original else {
            call.args.push(file.path.into());
            continue;
        };
        let position = package
            .sources
            .iter()
            .position(|source| *source == original);
        let position = position.ok_or_else(|| {
            Error::Toolchain(format!("cannot put checks in {}", original.display()))
        })?;
        call.args[first + position] = file.path.into();
    }
    Ok(())
}
