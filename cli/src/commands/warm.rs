//! `gofence warm`: does the first build's work ahead of time.

use std::process::ExitCode;
use std::time::SystemTime;

use gofence_launcher::Interruptions;
use gofence_policy_core::Policy;
use gofence_toolexec::{Build, Source};

use crate::building::{failed, unless_interrupted, with_progress};
use crate::outcome::note;

/// What generated programs commonly import; their dependencies are most of the rest.
const PACKAGES: &str = "archive/tar archive/zip bufio crypto/sha256 encoding/csv encoding/json encoding/xml flag go/format \
    html/template io/ioutil log/slog math/rand net/http/httptest net/http/httputil os/exec os/signal os/user regexp text/tabwriter";

/// Compile the sandboxed standard library now, so that the first run is quick
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gofence warm")]
pub struct Args {}

pub fn run(_: &Args) -> anyhow::Result<ExitCode> {
    let imports: String = PACKAGES
        .split_whitespace()
        .map(|package| format!("import _ \"{package}\"\n"))
        .collect();
    // A program that is in a cache already would show nothing of the packages.
    let now = SystemTime::now();
    let text = format!("package main\n{imports}func main() {{}}\n// {now:?}\n");
    let source = Source::Text(text.into_bytes());
    // Compiled packages serve every policy, so any will do.
    let build = || with_progress(|| Build::new(&source, &Policy::default(), &|_| ()));
    if let Err(failure) = unless_interrupted(&Interruptions::catch(), false, build)? {
        return Ok(failed(failure, false).finish(false));
    }
    note("the cache is warm");
    Ok(ExitCode::SUCCESS)
}
