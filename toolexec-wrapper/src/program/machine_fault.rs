//! Tells a build that the machine failed from one that the source did. Go's exit status is the same.

use std::io::Write;
use std::path::Path;

use crate::{Error, Toolchain, temp_folder};

/// The system's words, as Go, the C compiler and gofence end a line with them.
const CAUSES: [&str; 18] = [
    "no space left on device",
    "disk quota exceeded",
    "disc quota exceeded",
    "file too large",
    "read-only file system",
    "permission denied",
    "operation not permitted",
    "input/output error",
    "too many open files",
    "too many open files in system",
    "cannot allocate memory",
    "out of memory",
    "resource temporarily unavailable",
    "there is not enough space on the disk",
    "the disk is full",
    "the media is write protected",
    "access is denied",
    "the paging file is too small for this operation to complete",
];
/// How Go starts a line when one of its folders is unusable, for whatever cause.
const OPENINGS: [&str; 5] = [
    "go: creating work dir: ",
    "go: could not create module cache: ",
    "go: module cache not found: ",
    "failed to initialize build cache at ",
    "build cache is required, but could not be located: ",
];
/// More than Go's index of any one package takes.
const PROBE_BYTES: usize = 4 << 20;

/// The machine's part in a build that failed in `folder` with the output `notes`, if it had one.
pub(super) fn find(notes: &str, folder: &Path) -> Option<Error> {
    let said = notes.lines().map(str::trim).find(|line| is_fault(line));
    // Go heads a tool's output like this, and starts none before it has found every package.
    let has_compiled = notes.lines().any(|line| line.starts_with("# "));
    let line = match said {
        Some(line) => line.to_owned(),
        None if has_compiled => return None,
        None => unwritable_cache(folder)?,
    };
    let temp = temp_folder::parent();
    Some(Error::Toolchain(format!(
        "the build failed because of the machine, not the source: {line}\n\
         A build writes to {} (TMPDIR or GOTMPDIR) and to the caches (GOCACHE, GOMODCACHE, GOFENCE_CACHE).",
        temp.display()
    )))
}

/// When Go cannot write its index of a package, it says only that there is no such package.
fn unwritable_cache(folder: &Path) -> Option<String> {
    let cache = Toolchain::find(folder).ok()?.build_cache;
    let probe = tempfile::tempfile_in(&cache);
    let cause = (probe.and_then(|mut file| file.write_all(&vec![1; PROBE_BYTES]))).err()?;
    Some(format!("cannot write in {}: {cause}", cache.display()))
}

/// Where Go's compiler repeats such words from the source they are in quotes, and end no line.
fn is_fault(line: &str) -> bool {
    let Some((before, last)) = line.rsplit_once(": ").filter(|_| !is_c_source(line)) else {
        return false;
    };
    let cause = last.split(" (os error ").next().unwrap_or(last);
    // The assembler puts them in single quotes, and Windows adds a full stop.
    let cause = cause.trim_matches(['\'', '.']).to_lowercase();
    let names_signal = before.ends_with(": signal") || last.contains(" signal terminated program ");
    let tool_was_killed = names_signal && !last.contains(['"', '`']);
    CAUSES.contains(&cause.as_str())
        || tool_was_killed
        || OPENINGS.iter().any(|opening| line.starts_with(opening))
}

/// A C compiler shows the line that it objects to after its number and a bar.
fn is_c_source(line: &str) -> bool {
    let margin = line.split_once(" | ").map(|(margin, _)| margin.trim());
    margin.is_some_and(|margin| margin.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_systems_words_count_only_where_the_system_said_them() {
        for line in [
            "compile: writing output: write $WORK/b001/_pkg_.a: no space left on device",
            "main.go:3:8: mkdir /go/pkg/mod/cache: read-only file system",
            "gofence: cannot write /tmp/a: Disk quota exceeded (os error 122)",
            "Fatal error: can't close $WORK/b001/_x001.o: 'No space left on device'",
            "write C:\\Temp\\importcfg: There is not enough space on the disk.",
            "program: /usr/bin/gofence: signal: killed",
            "gcc: fatal error: Killed signal terminated program cc1",
        ] {
            assert!(is_fault(line), "{line}");
        }
        for line in [
            r#"./main.go:4:2: "write: no space left on device" (untyped string constant) is not used"#,
            r#"./main.go:4:7: invalid import path: "a: permission denied""#,
            r#"./main.go:4:2: "a: signal: killed" (untyped string constant) is not used"#,
            "./main.go:4:2: undefined: signal",
            "    5 |   return nope; // ENOMEM: out of memory",
        ] {
            assert!(!is_fault(line), "{line}");
        }
    }
}
