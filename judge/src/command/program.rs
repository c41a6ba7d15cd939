//! Which program a command's first word means.

use std::env::{current_exe, join_paths, split_paths};
use std::ffi::OsStr;
use std::fs::canonicalize;
use std::path::{Path, PathBuf};

use gofence_policy_core::{BoundPolicy, resolve};

/// Searched when there is no `PATH`, and as trusted as the starting one.
const SYSTEM_FOLDERS: [&str; 6] = [
    "/usr/local/sbin",
    "/usr/local/bin",
    "/usr/sbin",
    "/usr/bin",
    "/sbin",
    "/bin",
];

/// Systems differ in which names mean the same program.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    pub const HOST: Self = match () {
        () if cfg!(windows) => Self::Windows,
        () if cfg!(target_os = "macos") => Self::MacOs,
        () => Self::Linux,
    };
}

pub(crate) struct Program<'a> {
    /// As deny rules and the tool tables know it.
    pub name: String,
    /// Whether it is the program of that name on the starting `PATH`, or this very gofence.
    pub is_installed: bool,
    word: &'a str,
    folder: Option<&'a Path>,
    /// `None` for the starting one.
    search_path: Option<&'a str>,
}

impl<'a> Program<'a> {
    pub fn new(
        fence: &BoundPolicy,
        word: &'a str,
        folder: Option<&'a Path>,
        search_path: Option<&'a str>,
    ) -> Self {
        let mut program = Self {
            search_path,
            ..Self::for_deny_rules(word, folder)
        };
        program.is_installed = program.comes_from_start(fence);
        program
    }

    /// Deny rules hold wherever a program lives, so this does not look for it on the `PATH`.
    pub fn for_deny_rules(word: &'a str, folder: Option<&'a Path>) -> Self {
        Self {
            name: plain_name(word, System::HOST),
            is_installed: false,
            word,
            folder,
            search_path: None,
        }
    }

    pub fn builtin(word: &'a str) -> Self {
        Self {
            name: word.to_owned(),
            is_installed: true,
            word,
            folder: None,
            search_path: None,
        }
    }

    /// The file, with the links in its folder resolved.
    pub fn file(&self, fence: &BoundPolicy) -> Option<PathBuf> {
        let file = if is_path(self.word) {
            self.absolute(Path::new(self.word))?
        } else {
            self.find_in(self.searched(fence))?
        };
        Some(resolve(&file, false, None).ok()?.path)
    }

    fn find_in(&self, folders: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
        let folders = join_paths(folders.filter_map(|folder| self.absolute(&folder))).ok()?;
        let mut found = which::which_in_global(self.word, Some(folders)).ok()?;
        found.next()
    }

    fn searched(&self, fence: &'a BoundPolicy) -> impl Iterator<Item = PathBuf> {
        let started = fence.start().search_path.as_os_str();
        split_paths(self.search_path.map_or(started, OsStr::new))
    }

    fn absolute(&self, path: &Path) -> Option<PathBuf> {
        if path.is_absolute() {
            Some(path.to_owned())
        } else {
            self.folder.map(|folder| folder.join(path))
        }
    }

    /// No script can write this file, but it could replace a link to it.
    fn is_this_gofence(&self, fence: &BoundPolicy) -> bool {
        let own = || Some(resolve(&current_exe().ok()?, true, None).ok()?.path);
        self.name == "gofence" && self.file(fence).is_some_and(|file| Some(file) == own())
    }

    fn comes_from_start(&self, fence: &BoundPolicy) -> bool {
        let started = || split_paths(&fence.start().search_path);
        let trusted = || {
            started()
                .filter(|folder| folder.is_absolute())
                .chain(SYSTEM_FOLDERS.map(PathBuf::from))
        };
        if is_path(self.word) {
            let file = self.absolute(Path::new(self.word));
            let Some(folder) = file.as_deref().and_then(Path::parent) else {
                return false;
            };
            return trusted().any(|known| known == folder)
                || self.is_this_gofence(fence)
                || canonicalize(folder)
                    .is_ok_and(|real| trusted().flat_map(canonicalize).any(|known| known == real));
        }
        if self.search_path.is_none() && started().all(|folder| folder.is_absolute()) {
            return true;
        }
        // The script could still put a program into a folder that it added.
        let is_known = |folder: &PathBuf| {
            self.absolute(folder).is_some()
                && trusted().chain(started()).any(|known| known == *folder)
        };
        match self.find_in(self.searched(fence).take_while(is_known)) {
            Some(file) => trusted().any(|known| file.parent() == Some(&known)),
            None => self.searched(fence).all(|folder| is_known(&folder)),
        }
    }
}

pub(crate) fn is_path(word: &str) -> bool {
    word.contains(std::path::is_separator)
}

/// The name without its folder; where the system ignores them, without case and `.exe` too.
pub(crate) fn plain_name(word: &str, system: System) -> String {
    let is_separator = |c| c == '/' || c == '\\' && system == System::Windows;
    let name = word.rsplit(is_separator).next().unwrap_or_default();
    if system == System::Linux {
        return name.to_owned();
    }
    let name = name.to_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "exe" | "com" | "cmd" | "bat")) if system == System::Windows => stem.to_owned(),
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_each_system_reads_them() {
        assert_eq!(
            plain_name(r"C:\Program Files\Git\cmd\GIT.EXE", System::Windows),
            "git"
        );
        assert_eq!(plain_name("C:/tools/npm.cmd", System::Windows), "npm");
        assert_eq!(plain_name("mkfs.ext4", System::Windows), "mkfs.ext4");
        assert_eq!(plain_name("/bin/RM", System::MacOs), "rm");
        assert_eq!(plain_name("/bin/RM.exe", System::Linux), "RM.exe");
    }
}
