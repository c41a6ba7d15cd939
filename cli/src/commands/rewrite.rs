//! `gofence rewrite`: the checks that go into a package, as a diff.

use std::process::ExitCode;
use std::{env, fs};

use gofence_launcher::Interruptions;
use gofence_toolexec::{Toolchain, hooked_packages, rewrite_package};
use similar::TextDiff;

use crate::building::{coded, unless_interrupted, with_progress};
use crate::outcome::{note, print};

/// Show the checks that are injected into a package, as a diff
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gofence rewrite os\n  GOOS=windows gofence rewrite syscall")]
pub struct Args {
    /// An import path, such as syscall, os or net
    package: String,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let folder = env::current_dir()?;
    let toolchain = Toolchain::find(&folder).map_err(coded)?;
    let (package, sources) = toolchain
        .list_package(&args.package, &folder)
        .map_err(coded)?;
    let (files, _out) = unless_interrupted(&Interruptions::catch(), false, || {
        let out = tempfile::tempdir()?;
        let files = with_progress(|| rewrite_package(&package, &sources, &toolchain, out.path()));
        anyhow::Ok((files.map_err(coded)?, out))
    })??;
    if files.is_empty() {
        let hooked = hooked_packages().collect::<Vec<_>>().join(", ");
        note(&format!(
            "{package} is compiled unchanged; its calls pass the checks in {hooked}"
        ));
    }
    for file in files {
        let Some(original) = file.original else {
            continue;
        };
        let before = fs::read_to_string(&original)?;
        let after = fs::read_to_string(&file.path)?;
        // The first line only gives the compiler the original's name.
        let after = after.split_once('\n').map_or(&*after, |(_, rest)| rest);
        let name = original.to_string_lossy();
        let lines = TextDiff::from_lines(before.as_str(), after);
        let mut diff = lines.unified_diff();
        print(diff.context_radius(1).header(&name, &name).to_string())?;
    }
    Ok(ExitCode::SUCCESS)
}
