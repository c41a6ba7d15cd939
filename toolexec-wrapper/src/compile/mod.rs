//! The compile step. The files of this folder are part of the key of Go's cache, as they decide
//! what a compiled package holds.

pub(crate) mod exit_hook;
mod gate;
mod hooks;
mod record;

use std::path::{Path, PathBuf};
use std::thread;

pub(crate) use hooks::has_hooks;
pub use hooks::{Rewritten, hooked_packages, rewrite_package};
pub(crate) use record::{Embedded, Record};

use crate::error::Doing;
use crate::{Error, ToolCall, Toolchain};

pub(crate) fn run(call: ToolCall) -> Result<i32, Error> {
    let toolchain = Toolchain::of_caller()?;
    let mut call = call.expand(&toolchain)?;
    let package = Package::read(&call)?;
    if package.path == exit_hook::PACKAGE {
        exit_hook::offer(&mut call, &package)?;
    }
    let hooked = has_hooks(&package.path);
    let gated = !call.has("-std") && gate::applies(&package, &toolchain);
    if !hooked && !gated {
        return call.hand_over();
    }
    let original = call.clone();
    if hooked {
        hooks::inject(&mut call, &package, &toolchain)?;
    }
    let (code, record) = thread::scope(|scope| {
        let inspect = || gate::inspect(&original, &package, &toolchain);
        let gate = gated.then(|| thread::Builder::new().spawn_scoped(scope, inspect));
        let code = call.run();
        let record = gate.map(|gate| {
            let gate = gate.doing("start", "a thread")?;
            gate.join().expect("the gate does not panic")
        });
        (code, record)
    });
    // Source that does not parse is the compiler's to report, in its own words.
    match code? {
        0 => Record {
            hooked,
            ..record.transpose()?.unwrap_or_default()
        }
        .append_to(&package.archive)
        .map(|()| 0),
        code => Ok(code),
    }
}

struct Package {
    /// The import path, or `main`.
    path: String,
    archive: PathBuf,
    /// Absolute.
    sources: Vec<PathBuf>,
}

impl Package {
    fn read(call: &ToolCall) -> Result<Self, Error> {
        let absolute =
            |path: &std::ffi::OsStr| std::path::absolute(path).unwrap_or_else(|_| path.into());
        Ok(Self {
            path: call.required("-p")?.to_string_lossy().into_owned(),
            archive: absolute(call.required("-o")?),
            sources: call.args[call.sources_start()..]
                .iter()
                .map(|source| absolute(source))
                .collect(),
        })
    }

    /// The folder that Go made for this package's build, where generated files are.
    fn work(&self) -> &Path {
        self.archive
            .parent()
            .expect("an absolute file has a folder")
    }
}
