//! Finds the bash that runs scripts.

use std::io;
use std::path::{Path, PathBuf};

use gofence_judge::Fence;

use crate::Error;

pub(crate) fn find(fence: &Fence) -> Result<PathBuf, Error> {
    let on_path = |name| {
        let found = which::which_in_global(name, Some(&fence.start().search_path));
        found.into_iter().flatten()
    };
    let (found, advice) = if cfg!(windows) {
        let found = choose_on_windows(on_path("bash"), on_path("git"));
        (found, "install Git for Windows; WSL's bash cannot be used")
    } else {
        let mut found = on_path("bash").chain(["/bin/bash".into()]);
        (found.find(|bash| is_usable(bash)), "install it")
    };
    let missing = || io::Error::other(format!("bash is not on PATH; {advice}"));
    found.ok_or_else(|| Error::to("run a script")(missing()))
}

/// A relative folder on the `PATH` would be the workspace's to fill.
fn is_usable(bash: &Path) -> bool {
    bash.is_absolute() && bash.is_file()
}

/// Git's installer puts only its `cmd` folder on the `PATH`, and its bash is in `bin` beside that.
fn choose_on_windows(
    bashes: impl Iterator<Item = PathBuf>,
    gits: impl Iterator<Item = PathBuf>,
) -> Option<PathBuf> {
    let beside = |git: PathBuf| {
        let roots = git.ancestors().skip(2).take(2);
        Vec::from_iter(roots.map(|root| root.join("bin").join("bash.exe")))
    };
    let mut found = bashes.chain(gits.flat_map(beside));
    found.find(|bash| is_usable(bash) && !starts_wsl(bash))
}

/// That bash runs in another system, where paths mean other files and no Job Object reaches.
fn starts_wsl(bash: &Path) -> bool {
    const FOLDERS: [&str; 4] = ["System32", "Sysnative", "SysWOW64", "WindowsApps"];
    let folder = bash.parent().and_then(Path::file_name).unwrap_or_default();
    FOLDERS.iter().any(|it| folder.eq_ignore_ascii_case(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_gits_bash_is_taken_and_never_that_of_wsl() {
        let drive = tempfile::tempdir().unwrap();
        let file = |name: &&str| {
            let path = drive.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, "").unwrap();
            path
        };
        let choose = |bashes: &[&str], gits: &[&str]| {
            choose_on_windows(bashes.iter().map(file), gits.iter().map(file))
        };
        let wsl = [
            "Windows/system32/bash.exe",
            "Local/Microsoft/WindowsApps/bash.exe",
        ];
        let gits = Some(file(&"Programs/Git/bin/bash.exe"));
        assert_eq!(choose(&wsl, &[]), None);
        assert_eq!(choose(&wsl, &["Programs/Git/cmd/git.exe"]), gits);
        assert_eq!(choose(&wsl, &["Programs/Git/mingw64/bin/git.exe"]), gits);
        let msys = "msys64/usr/bin/bash.exe";
        let chosen = choose(&[wsl[0], msys], &["Programs/Git/cmd/git.exe"]);
        assert_eq!(chosen, Some(file(&msys)));
    }
}
