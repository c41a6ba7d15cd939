//! What the judge is asked, and what it answers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gofence_policy_core::Denial;
use gofence_policy_core::text::quoted;

/// An environment. Of two entries with one name, the later holds.
pub type Variables = [(OsString, OsString)];

/// A program about to be started.
#[derive(Clone, Copy, Debug)]
pub struct Invocation<'a> {
    /// The file to run; a relative one starts at `cwd`. A bare name is looked up on the `PATH`.
    pub program: &'a Path,
    /// With `argv[0]`, which is not judged.
    pub argv: &'a [OsString],
    pub env: &'a Variables,
    /// The environment that the user gave the sandboxed program. Only what `env` changes is judged.
    pub inherited: &'a Variables,
    /// Absolute.
    pub cwd: &'a Path,
}

/// The command or script may run when there is no denial.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// Each once. Those that an approval cannot lift come first.
    pub denials: Vec<Denial>,
    /// Each once, wrappers and what they run included.
    pub commands: Vec<FoundCommand>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FoundCommand {
    /// After expansion; a word whose value is unknown stands as typed.
    pub argv: Vec<String>,
    /// Where it runs, if that is known and always the same.
    pub folder: Option<PathBuf>,
    /// The entry that allows it, such as `allowedCommands: git status`; none for a wrapper.
    pub rule: Option<String>,
    pub origin: Option<gofence_policy_core::Origin>,
}

/// The words, quoted as a shell would need them.
pub fn command_line(argv: &[String]) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=:,@%+".contains(c);
    let words = argv.iter().map(|word| match word.as_str() {
        word if !word.is_empty() && word.chars().all(is_plain) => word.to_owned(),
        word => quoted(word),
    });
    words.collect::<Vec<_>>().join(" ")
}
