//! The answer to `-V=full`, which is all that Go's cache knows of a tool. Were it the tool's own,
//! a sandboxed build would reuse plain packages and silently have no checks.

use std::env;
use std::io::{self, Write};
use std::process::Stdio;

use crate::error::Doing;
use crate::{Error, ToolCall};

pub(crate) fn answer(call: &ToolCall, key: &str) -> Result<i32, Error> {
    if let Some(line) = known_line(call) {
        return print(&with_key(&line, key));
    }
    let output = call.command()?.stderr(Stdio::inherit()).output();
    let output = output.doing("run", call.name())?;
    if !output.status.success() {
        return Ok(output.status.code().unwrap_or(1));
    }
    let line = String::from_utf8_lossy(&output.stdout);
    print(&with_key(line.trim(), key))
}

/// For a call that gofence has no business with.
pub(crate) fn answer_or_hand_over(call: &ToolCall) -> Result<i32, Error> {
    known_line(call).map_or_else(|| call.hand_over(), |line| print(&line))
}

/// What a tool of an ordinary release would say. Not starting it pays for most of the wrapper's time.
fn known_line(call: &ToolCall) -> Option<String> {
    if !call.asks_version() || !["compile", "link", "asm", "cgo"].contains(&call.name()) {
        return None;
    }
    let version = env::var("GOVERSION").ok()?;
    let number = version.strip_prefix("go")?;
    let is_release = number.chars().all(|c| c.is_ascii_digit() || c == '.');
    let has_experiments =
        env::var_os("GOEXPERIMENT").is_some_and(|experiments| !experiments.is_empty());
    (is_release && !has_experiments && call.is_in(env::var_os("GOTOOLDIR")?.as_ref()))
        .then(|| format!("{} version {version}", call.name()))
}

fn print(line: &str) -> Result<i32, Error> {
    writeln!(io::stdout(), "{line}").doing("write to", "stdout")?;
    Ok(0)
}

/// For a release the whole line counts, and for a development build only what follows the last `/`.
fn with_key(line: &str, key: &str) -> String {
    let tool = xxhash_rust::xxh3::xxh3_64(line.as_bytes());
    format!("{line} gofence buildID=_/{tool:016x}{key}")
}
