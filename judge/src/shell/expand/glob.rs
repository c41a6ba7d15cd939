//! The files that a glob matches now.

use std::path::Path;

use crate::command::{SOME_NAME, is_exact};
use crate::shell::judge::Judge;
use crate::shell::state::State;
use gofence_policy_core::{deep, wildcard};

/// A glob that needs more is judged by its folder and its fixed characters alone.
const MOST_ENTRIES: usize = 20_000;
const MOST_MATCHES: usize = 2_000;

impl Judge<'_> {
    /// Sorted; empty when nothing matches or the glob is not known.
    pub(super) fn glob(&mut self, glob: &str, state: &State) -> Vec<String> {
        let root = glob.starts_with('/').then_some(Path::new("/"));
        let folder = state.folder.as_deref().or(root);
        let Some(folder) = folder.filter(|_| is_exact(glob) && glob.len() < 4096) else {
            return Vec::new();
        };
        let mut search = Search {
            folder,
            state,
            entries: 0,
        };
        let found = search.all(glob);
        self.spend(search.entries * (2 + glob.len() / 16));
        found.unwrap_or_else(|| vec![unescaped(glob, Some(SOME_NAME))])
    }
}

struct Search<'a> {
    folder: &'a Path,
    state: &'a State,
    entries: usize,
}

impl Search<'_> {
    fn all(&mut self, glob: &str) -> Option<Vec<String>> {
        let mut paths = vec![String::new()];
        for component in glob.split_inclusive('/') {
            let (name, slash) =
                component.split_at(component.len() - usize::from(component.ends_with('/')));
            let mut next = Vec::new();
            for path in paths {
                if name == "**" && self.state.options.glob_star {
                    next.extend(self.beneath(path, slash)?);
                } else if has_wildcard(name) {
                    let names = self.names(&path, name)?;
                    next.extend(names.iter().map(|name| format!("{path}{name}{slash}")));
                } else {
                    self.entries += 1;
                    next.push(format!("{path}{}", unescaped(component, None)));
                }
            }
            paths = next;
        }
        self.entries += paths.len();
        let exists = |path: &str| deep::symlink_metadata(&self.folder.join(path)).is_ok();
        paths.retain(|path| !path.is_empty() && exists(path));
        paths.sort();
        (paths.len() <= MOST_MATCHES).then_some(paths)
    }

    fn names(&mut self, path: &str, glob: &str) -> Option<Vec<String>> {
        let glob = with_ranges(glob);
        let sees_hidden = self.state.options.dot_glob || glob.starts_with('.');
        let mut names = Vec::new();
        self.entries += 10;
        let entries = deep::read_dir(&self.folder.join(path));
        for entry in entries.into_iter().flatten().flatten() {
            self.entries += 1;
            if self.entries > MOST_ENTRIES / (1 + glob.len() / 64) {
                return None;
            }
            let name = entry.file_name().to_string_lossy().into_owned();
            if (sees_hidden || !name.starts_with('.')) && wildcard::matches(&glob, name.as_bytes())
            {
                names.push(name);
            }
        }
        Some(names)
    }

    /// What `**` matches: with a slash the folders, and without one the files too.
    fn beneath(&mut self, top: String, slash: &str) -> Option<Vec<String>> {
        let (mut found, mut pending) = (Vec::new(), vec![top]);
        while let Some(path) = pending.pop() {
            for name in self.names(&path, "*")? {
                let child = format!("{path}{name}");
                let metadata = deep::symlink_metadata(&self.folder.join(&child));
                if metadata.is_ok_and(|metadata| metadata.is_dir()) {
                    pending.push(child + "/");
                } else if slash.is_empty() {
                    found.push(child);
                }
            }
            found.push(path);
        }
        Some(found)
    }
}

fn has_wildcard(glob: &str) -> bool {
    unescaped(glob, Some(SOME_NAME)).contains(SOME_NAME)
}

/// Without escapes, and with `stand_in` for each wildcard.
fn unescaped(glob: &str, stand_in: Option<char>) -> String {
    let (mut text, mut chars) = (String::new(), glob.chars());
    while let Some(c) = chars.next() {
        text.extend(match c {
            '\\' => chars.next(),
            '*' | '?' => stand_in.or(Some(c)),
            '[' if stand_in.is_some() && chars.as_str().contains(']') => {
                chars.find(|c| *c == ']').and(stand_in)
            }
            c => Some(c),
        });
    }
    text
}

/// Spells out the named classes, which the matcher does not know.
pub(super) fn with_ranges(glob: &str) -> String {
    const CLASSES: [(&str, &str); 7] = [
        ("[:alnum:]", "a-zA-Z0-9"),
        ("[:alpha:]", "a-zA-Z"),
        ("[:digit:]", "0-9"),
        ("[:lower:]", "a-z"),
        ("[:upper:]", "A-Z"),
        ("[:space:]", " \t-\r"),
        ("[:punct:]", "\"-/!:-@[-`{-~"),
    ];
    let spell_out = |glob: String, (name, ranges)| glob.replace(name, ranges);
    CLASSES.into_iter().fold(glob.to_owned(), spell_out)
}
