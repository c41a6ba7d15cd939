//! Many paths as few patterns: sibling files become their folder, written from the workspace or `~`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use crate::load::expand::literal_pattern;
use gofence_policy_core::text::visible;

/// Where a run took place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub workspace: PathBuf,
    pub home: Option<PathBuf>,
}

impl Place {
    /// `path` from `.` or `~` where it lies beneath one, with `/` between names.
    pub fn abbreviate(&self, path: &Path) -> String {
        let (start, names) = self.split(path);
        join(start, names.iter().cloned())
    }

    fn split(&self, path: &Path) -> (&'static str, Vec<String>) {
        // Relative patterns do not make such a workspace writable.
        let is_usable = self.workspace.parent().is_some() && !self.holds_home(&self.workspace);
        let starts = [
            (".", is_usable.then_some(&self.workspace)),
            ("~", self.home.as_ref()),
        ];
        let relative = starts
            .into_iter()
            .find_map(|(start, folder)| Some((start, path.strip_prefix(folder?).ok()?)));
        let (start, rest) = relative.unwrap_or(("", path));
        let names = rest.components().filter(|name| *name != Component::RootDir);
        let names = names.map(|name| name.as_os_str().to_string_lossy().into_owned());
        (start, names.collect())
    }

    fn holds_home(&self, folder: &Path) -> bool {
        self.home
            .as_ref()
            .is_some_and(|home| home.starts_with(folder))
    }
}

fn join(start: &str, names: impl Iterator<Item = String>) -> String {
    let path = names.fold(start.to_owned(), |path, name| format!("{path}/{name}"));
    match path.strip_prefix('/') {
        _ if path.is_empty() => "/".into(),
        Some(from_drive) if cfg!(windows) => from_drive.into(),
        _ => path,
    }
}

/// A start (`.`, `~` or the root's empty text) and the names from there.
type Key = (&'static str, Vec<String>);

#[derive(Default)]
pub(super) struct PathSet {
    paths: BTreeSet<Key>,
    /// Those that stand for all that they hold, as `folder/*`.
    folders: BTreeSet<Key>,
    /// Too wide to propose for the sake of two files: the home folder and above, `/etc`, `/tmp` and their like.
    too_wide: BTreeSet<Key>,
}

impl PathSet {
    pub fn insert(&mut self, place: &Place, path: &Path) {
        let is_wide = |folder: &&Path| place.holds_home(folder) || folder.components().count() <= 2;
        if let Some(folder) = path.parent().filter(is_wide) {
            self.too_wide.insert(place.split(folder));
        }
        self.paths.insert(place.split(path));
    }

    pub fn without(mut self, other: &Self) -> Self {
        self.paths
            .retain(|key| !other.has(key) && !other.covers(key));
        self
    }

    fn has(&self, key: &Key) -> bool {
        self.paths.contains(key) || self.folders.contains(key)
    }

    /// Whether something above `key` is in the set.
    fn covers(&self, (start, names): &Key) -> bool {
        (0..names.len()).any(|length| self.has(&(start, names[..length].to_vec())))
    }

    pub fn folded(mut self) -> Self {
        let mut files_in = BTreeMap::<Key, usize>::new();
        let mut paths = self.paths.iter().peekable();
        while let Some((start, names)) = paths.next() {
            let is_folder = paths
                .peek()
                .is_some_and(|next| next.0 == *start && next.1.starts_with(names));
            if let (Some((_, folder)), false) = (names.split_last(), is_folder) {
                *files_in.entry((start, folder.to_vec())).or_default() += 1;
            }
        }
        files_in.retain(|folder, files| {
            *files > 1 && !self.too_wide.contains(folder) && !self.paths.contains(folder)
        });
        self.folders = files_in.into_keys().collect();
        let needed = |keys: &BTreeSet<Key>| {
            keys.iter()
                .filter(|key| !self.covers(key))
                .cloned()
                .collect()
        };
        Self {
            paths: needed(&self.paths),
            folders: needed(&self.folders),
            too_wide: BTreeSet::new(),
        }
    }

    pub fn patterns(&self) -> BTreeSet<String> {
        let pattern = |(start, names): &Key, last: Option<&str>| {
            let names = names.iter().map(|name| name_pattern(name));
            join(start, names.chain(last.map(str::to_owned)))
        };
        let paths = self.paths.iter().map(|key| pattern(key, None));
        let folders = self.folders.iter().map(|key| pattern(key, Some("*")));
        paths.chain(folders).collect()
    }
}

/// `?` stands for what a policy file cannot spell: control characters, bytes that are not UTF-8, a final space.
fn name_pattern(name: &str) -> String {
    let literal = literal_pattern(name);
    let is_unwritable = |(at, c): (usize, char)| {
        let character = &literal[at..at + c.len_utf8()];
        let is_last = at + c.len_utf8() == literal.len();
        visible(character) != character
            || matches!(c, '\u{fffd}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
            || is_last && c.is_whitespace()
    };
    literal
        .char_indices()
        .map(|(at, c)| if is_unwritable((at, c)) { '?' } else { c })
        .collect()
}
