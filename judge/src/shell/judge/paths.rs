//! Puts the paths that a command names to the path rules.

use std::path::{Path, PathBuf, is_separator};

use super::Judge;
use crate::command::effects::{Layout, Transferral, Use};
use crate::command::tools::Transfer;
use crate::command::{Argument, Check, SOME_NAME, UNKNOWN};
use crate::shell::state::State;
use crate::unknown;
use gofence_policy_core::wording::UNRESOLVED;
use gofence_policy_core::{
    Access, Actor, Decision, Denial, PathRequest, deep, is_text_tool, resolve,
};

/// What an unknown name is judged and shown as. Unlike `*`, every file system takes it.
pub(super) const STAND_IN: &str = "…";

impl State {
    pub(super) fn absolute(&self, word: &Argument) -> Option<PathBuf> {
        let path = PathBuf::from(word.text.replace(SOME_NAME, STAND_IN));
        match &self.folder {
            _ if !word.is_placed() => None,
            Some(folder) => Some(folder.join(path)),
            None => Some(path).filter(|path| path.is_absolute()),
        }
    }

    /// The path, after what is known of an unknown current folder.
    pub(super) fn in_full(&self, word: &Argument) -> String {
        if self.folder.is_some() || Path::new(&word.text).is_absolute() {
            return word.text.clone();
        }
        let folder = self.lost_in.as_deref().unwrap_or("\0");
        format!("{folder}/{}", word.text)
    }

    pub(super) fn enter(&mut self, folder: &Argument) {
        let known = self.absolute(folder);
        let path = match &self.folder {
            Some(here) if !folder.text.starts_with(UNKNOWN) => {
                here.join(&folder.text).to_string_lossy().into_owned()
            }
            _ => self.in_full(folder),
        };
        self.lost_in = known.is_none().then(|| path.into());
        self.folder = known.map(Into::into);
    }
}

impl Judge<'_> {
    pub(super) fn path(&mut self, used: Use, word: &Argument, state: &State) {
        let is_opened = matches!(used, Use::Read | Use::List | Use::Write);
        let is_terminal = word.text == "/dev/tty" && self.defers_targets();
        if word.text.is_empty() || is_opened && (is_stream(&word.text) || is_terminal) {
            return;
        }
        let Some(mut path) = state.absolute(word) else {
            return self.unplaced(used, word, state);
        };
        if self.in_container {
            _ = used == Use::RemoveTree && self.removes_root(word, state);
            return;
        }
        // To list a file is only to ask for its size and mode.
        let is_harmless = used == Use::List && !deep::is_dir(&path);
        let cost = 20 + path.as_os_str().len();
        if is_harmless
            || !self.spend(cost)
            || !self.judged_paths.insert((used, path.clone()))
            || !self.spend(cost * 2)
        {
            return;
        }
        let is_refused = match used {
            Use::Write => self.writes_device(&path),
            Use::Own => self.owns_outside(&path),
            Use::RemoveTree | Use::Unlink => {
                self.removes_root(word, state) || self.replaces_device(&path)
            }
            _ => false,
        };
        match used {
            Use::Create => self.make(&path),
            Use::WriteIn => path.push(STAND_IN),
            _ => {}
        }
        let access = match used {
            Use::Read | Use::List => Access::Read,
            Use::Create => Access::CreateFolder,
            _ => Access::Write,
        };
        let request = PathRequest {
            follow: used != Use::Unlink,
            ..PathRequest::new(&path, access, Actor::Argument)
        };
        match used {
            _ if is_refused => {}
            Use::RemoveTree => self.decided(self.fence.tree(&request, None), access),
            _ => self.decided(self.fence.path(&request), access),
        }
    }

    /// For a path among the arguments of `tool`, which may load a dotenv file if it is an application.
    pub(super) fn argument(&mut self, tool: &str, used: Use, word: &Argument, state: &State) {
        let may_load = used == Use::Read && self.fence.policy().allow_dotenv && !is_text_tool(tool);
        if !(may_load && self.is_dotenv(word, state) && self.is_supervised()) {
            self.path(used, word, state);
        }
    }

    /// Whether nothing but the guard on dotenv files denies it.
    fn is_dotenv(&mut self, word: &Argument, state: &State) -> bool {
        let name = unknown::replaced(base_name(&word.text), SOME_NAME);
        let path = state
            .absolute(word)
            .unwrap_or_else(|| self.fence.workspace().join(name));
        let request = PathRequest::new(&path, Access::Read, Actor::Argument);
        self.spend(20 + path.as_os_str().len())
            && self
                .fence
                .resolve(&request)
                .is_ok_and(|it| self.fence.is_only_dotenv(&request, &it))
    }

    fn decided(&mut self, decision: Decision, access: Access) {
        let Err(denial) = decision else { return };
        // A word that the system does not take for a path cannot be read, and may not be meant as one.
        let is_no_path = denial.target.len() >= 1024
            || cfg!(windows) && denial.target.contains(['*', '?', '"', '<', '>', '|']);
        if access != Access::Read || denial.rule != UNRESOLVED.rule || !is_no_path {
            let target = denial
                .target
                .strip_suffix(STAND_IN)
                .and_then(|folder| folder.strip_suffix(is_separator))
                .filter(|folder| !folder.is_empty())
                .unwrap_or(&denial.target)
                .to_owned();
            self.deny(Denial { target, ..*denial });
        }
    }

    /// An unknown path may be read, unless its known end is denied in every folder.
    fn unplaced(&mut self, used: Use, word: &Argument, state: &State) {
        if matches!(used, Use::Read | Use::List) {
            let end = match word.text.rsplit_once(UNKNOWN) {
                Some((_, end)) => end.split_once('/').map(|(_, end)| end),
                None => Some(word.text.as_str()),
            };
            if let Some(end) = end.filter(|end| !end.contains("..") && !word.text.contains("://")) {
                self.path(used, &word.with(format!("/{SOME_NAME}/{end}")), state);
            }
            return;
        }
        if self.spend(state.lost_in.as_deref().map_or(0, str::len)) {
            self.unknown_target(used, word, state);
        }
    }

    pub(super) fn is_folder(&self, path: &Path) -> bool {
        self.made.contains(path) || deep::is_dir(path)
    }

    pub(super) fn make(&mut self, folder: &Path) {
        for folder in folder.ancestors() {
            if !self.spend(folder.as_os_str().len()) || !self.made.insert(folder.to_owned()) {
                break;
            }
        }
    }

    fn writes_device(&mut self, path: &Path) -> bool {
        let real = real(path, true);
        is_device(&real)
            && real != Path::new("/dev/null")
            && self.check(Check::DeviceWrite, format!("a write to {}", real.display()))
    }

    /// `mv file /dev/null` would put the file in the device's place.
    fn replaces_device(&mut self, path: &Path) -> bool {
        let real = real(path, false);
        is_device(&real) && self.check(Check::DeviceWrite, change_to(&real))
    }

    fn owns_outside(&mut self, path: &Path) -> bool {
        let real = real(path, true);
        // Whose a name in /tmp is, or will be once the script has made it, the path rules say.
        let is_inside =
            self.fence.is_workspaces_own(&real) || self.fence.temp_name(&real).is_some();
        !is_inside && self.check(Check::ChmodOutside, change_to(&real))
    }

    /// For `/`, the home folder or one above it, and for `*` in any of them.
    pub(super) fn removes_root(&mut self, word: &Argument, state: &State) -> bool {
        let Some(mut path) = state.absolute(word).map(|path| real(&path, false)) else {
            return false;
        };
        if word.source.ends_with("/*") && (word.found || word.text.ends_with('*')) {
            path.pop();
        }
        let home = self.fence.start().home.as_deref();
        let home = home.map(|home| real(home, true));
        let is_root = path.parent().is_none() || home.is_some_and(|home| home.starts_with(&path));
        is_root && self.check(Check::RmRoot, format!("the removal of {}", word.source))
    }

    pub(super) fn transfer(&mut self, transfer: &Transferral, state: &State) {
        let to = &transfer.destination;
        let is_folder =
            |judge: &Self, word| state.absolute(word).is_some_and(|it| judge.is_folder(&it));
        let layout = match transfer.layout {
            Layout::Either if to.text.ends_with('/') || is_folder(self, to) => Layout::Beneath,
            other => other,
        };
        for source in &transfer.sources {
            if !self.spend(to.text.len()) {
                return;
            }
            let name = base_name(&source.text);
            let target = match layout {
                Layout::Either | Layout::Onto => to.clone(),
                Layout::Beneath if name == "." || name == ".." => to.clone(),
                Layout::Beneath => to.join(&unknown::replaced(name, SOME_NAME)),
                Layout::Parents => to.join(&source.text),
            };
            match transfer.kind {
                Transfer::Copy => {
                    self.path(Use::Read, source, state);
                    if is_folder(self, source) {
                        self.path(Use::Create, &target, state);
                        self.path(Use::WriteIn, &target, state);
                    } else if !(self.asks_before_copying
                        && self.is_dotenv(&target, state)
                        && self.is_supervised())
                    {
                        self.path(Use::Write, &target, state);
                    }
                }
                Transfer::Move => self.rename(source, &target, state),
                Transfer::HardLink => {
                    self.path(Use::Write, source, state);
                    self.path(Use::Unlink, &target, state);
                }
                Transfer::SymbolicLink => self.path(Use::Unlink, &target, state),
            }
        }
    }

    fn rename(&mut self, source: &Argument, target: &Argument, state: &State) {
        match (state.absolute(source), state.absolute(target)) {
            (Some(from), Some(to)) if deep::is_dir(&from) && self.spend(1000) => {
                let request = PathRequest::new(&from, Access::Write, Actor::Argument);
                self.decided(self.fence.tree(&request, Some(&to)), Access::Write);
                self.path(Use::Create, target, state);
            }
            _ => {
                self.path(Use::Unlink, source, state);
                self.path(Use::Unlink, target, state);
            }
        }
    }
}

/// As `[ -f .env ] || cp .env.example .env` does. A wrong yes only leaves the copy to the supervisor.
pub(super) fn asks_before_copying(script: &str) -> bool {
    [
        "[ -f ", "[ -e ", "test -f ", "test -e ", "! -f ", "! -e ", "cp -n ",
    ]
    .iter()
    .any(|words| script.contains(words))
}

pub(super) fn base_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The null device, and the command's own descriptors, which the judge's are not.
fn is_stream(path: &str) -> bool {
    let descriptor = path
        .strip_prefix("/dev/fd/")
        .or(path.strip_prefix("/proc/self/fd/"));
    ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"].contains(&path)
        || descriptor.is_some_and(|it| it.parse::<u32>().is_ok())
}

fn change_to(path: &Path) -> String {
    format!("a change to {}", path.display())
}

fn is_device(real: &Path) -> bool {
    real.starts_with("/dev") && !real.starts_with("/dev/shm")
}

fn real(path: &Path, follow: bool) -> PathBuf {
    resolve(path, follow, None).map_or_else(|_| path.to_owned(), |resolved| resolved.path)
}
