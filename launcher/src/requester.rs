//! Who wants an operation, as questions and the audit log show it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Requester {
    /// Empty when it is no command, but the Go program or an edit.
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// The script or command line that the command is a part of.
    pub script: Option<Arc<str>>,
}

impl Requester {
    pub(crate) fn new(argv: Vec<String>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            argv,
            cwd: cwd.into(),
            script: None,
        }
    }

    /// `argv[0]` is the caller's to choose, so it stands only if it names the program that will run.
    pub(crate) fn starting(program: &Path, argv: &[OsString], cwd: &Path) -> Self {
        let is_truthful =
            |name: &&OsString| program.is_absolute() && program.file_name() == Some(name);
        let name = argv.first().filter(is_truthful);
        let name = name.map_or(program.as_os_str(), OsString::as_os_str);
        let arguments = argv.iter().skip(1).map(OsString::as_os_str);
        let words = [name].into_iter().chain(arguments);
        let words = words.map(|word| word.to_string_lossy().into());
        Self::new(words.collect(), cwd)
    }

    pub(crate) fn command_line(&self) -> String {
        gofence_judge::command_line(&self.argv)
    }
}
