//! A run's changes in the form of `git diff`.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use filetime::FileTime;
use similar::TextDiff;
use walkdir::{DirEntry, WalkDir};

use crate::catalog::{Catalog, Run};
use crate::change::{Change, Side};
use crate::content::Content;
use crate::git;
use crate::history::Asker;
use crate::report::{Report, Row};
use crate::stamp::{Kind, Stamp, Time};

const LARGEST_TEXT: u64 = 8 << 20;
/// After this, a file's diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

struct Differ<'a> {
    catalog: &'a Catalog,
    asker: &'a Asker<'a>,
    run: &'a Run,
    trail: OnceCell<Trail>,
    text: String,
}

/// As in git, there are only files and links, and git's own are left out.
pub(crate) fn of(report: &Report, run: &Run, catalog: &Catalog, asker: &Asker) -> String {
    let mut differ = Differ {
        catalog,
        asker,
        run,
        trail: OnceCell::new(),
        text: String::new(),
    };
    for (_, row) in report
        .rows
        .iter()
        .filter(|(path, _)| git::folder_of(path).is_none())
    {
        let is_shown = |change: &&Change| change.sides().all(|side| is_tracked(&side.stamp));
        let (left, came) = (
            row.left.filter(|it| !it.moved).filter(is_shown),
            row.came.filter(is_shown),
        );
        let place = |it: &Change| {
            let side = it.sides().next()?;
            Some((side.path.clone(), git_mode(&side.stamp) >> 12))
        };
        match (left, came) {
            (Some(left), Some(came)) if !came.moved && place(left) == place(came) => {
                differ.add(Some(left), came.after.as_ref());
            }
            _ => {
                left.inspect(|left| differ.add(Some(left), None));
                came.inspect(|came| {
                    differ.add(Some(*came).filter(|it| it.moved), came.after.as_ref())
                });
            }
        }
        if let Some(folder) = row.came.filter(|it| it.moved && it.is_folder()) {
            differ.add_carried(folder, report);
        }
    }
    differ.text
}

fn is_tracked(stamp: &Stamp) -> bool {
    matches!(stamp.kind, Kind::File | Kind::Link(_))
}

impl Differ<'_> {
    /// The files that a renamed folder took along have no record, so they are read from the disk.
    fn add_carried(&mut self, folder: &Change, report: &Report) -> Option<()> {
        let (from, to) = (folder.before.as_ref()?, folder.after.as_ref()?);
        let is_it =
            |path: &PathBuf| is_real(path) && Stamp::of(path).is_ok_and(|it| it.is_folder());
        let Some(now) = self.trail().places(&to.path).pop().filter(is_it) else {
            self.text += &self.rename(&from.path, &to.path);
            return None;
        };
        let ends = |path: &Path| {
            let rest = path.strip_prefix(&now).unwrap_or(path);
            [from.path.join(rest), to.path.join(rest)]
        };
        let is_carried = |entry: &DirEntry| {
            let [old, new] = ends(entry.path());
            let row = |path: &Path| report.rows.get(path);
            let is_told =
                |row: &Row| !row.is_folder() || row.came.or(row.left).is_some_and(|it| it.moved);
            let born = entry
                .metadata()
                .ok()
                .and_then(|it| FileTime::from_creation_time(&it));
            git::folder_of(&new).is_none()
                && [&old, &new]
                    .into_iter()
                    .all(|it| !row(it).is_some_and(is_told) && self.asker.may_read(it))
                && self.asker.may_read(entry.path())
                && (self.run.undone_by.is_some()
                    || born.is_none_or(|it| Time::from(it) <= self.run.time()))
        };
        let walk = WalkDir::new(&now).min_depth(1).sort_by_file_name();
        let carried = walk.into_iter().filter_entry(is_carried).flatten();
        let files = carried.filter(|it| it.file_type().is_file() || it.file_type().is_symlink());
        let text: String = files
            .map(|entry| ends(entry.path()))
            .map(|[old, new]| self.rename(&old, &new))
            .collect();
        self.text += &text;
        Some(())
    }

    fn rename(&self, from: &Path, to: &Path) -> String {
        let [a, b, from, to] = [("a/", from), ("b/", to), ("", from), ("", to)]
            .map(|(prefix, path)| self.name(prefix, path));
        format!("diff --git {a} {b}\nrename from {from}\nrename to {to}\n")
    }

    fn trail(&self) -> &Trail {
        self.trail
            .get_or_init(|| Trail::after(self.run, self.catalog))
    }

    fn add(&mut self, from: Option<&Change>, new: Option<&Side>) {
        let old = from.and_then(|change| change.before.as_ref());
        let (Some(old_name), Some(new_name)) = (old.or(new), new.or(old)) else {
            return;
        };
        let (old_name, new_name) = (&old_name.path, &new_name.path);
        let is_renamed = old_name != new_name;
        let [a, b] =
            [("a/", old_name), ("b/", new_name)].map(|(prefix, path)| self.name(prefix, path));
        let mut text = format!("diff --git {a} {b}\n");
        _ = match (
            old.map(|it| git_mode(&it.stamp)),
            new.map(|it| git_mode(&it.stamp)),
        ) {
            (Some(old), Some(new)) if old != new => {
                writeln!(text, "old mode {old:o}\nnew mode {new:o}")
            }
            (Some(old), None) => writeln!(text, "deleted file mode {old:o}"),
            (None, Some(new)) => writeln!(text, "new file mode {new:o}"),
            _ => Ok(()),
        };
        if is_renamed {
            let [from, to] = [old_name, new_name].map(|path| self.name("", path));
            _ = writeln!(text, "rename from {from}\nrename to {to}");
        }
        let has_same_content =
            from.is_some_and(|it| it.after.is_some() && it.content == Content::Untouched);
        if !has_same_content {
            let label =
                |side: Option<&Side>, name: String| side.map_or("/dev/null".into(), |_| name);
            let old_bytes = from.map_or(Some(Vec::new()), |change| self.old_content(change));
            let new_bytes = new.map_or(Some(Vec::new()), |side| read(side, || self.current(side)));
            let is_large = old
                .into_iter()
                .chain(new)
                .any(|side| side.stamp.size > LARGEST_TEXT);
            text += &hunks(
                [&label(old, a), &label(new, b)],
                old_bytes.zip(new_bytes),
                is_large,
            );
        }
        if text.lines().count() > 1 {
            self.text += &text;
        }
    }

    fn old_content(&self, change: &Change) -> Option<Vec<u8>> {
        let before = change.before.as_ref()?;
        read(before, || match change.content {
            Content::Prefix(_) => self.current(change.after.as_ref()?),
            _ => change
                .saved_file(&self.run.folder.path)
                .or_else(|| self.current(before)),
        })
    }

    /// Where a file is now that was once as `side` says.
    fn current(&self, side: &Side) -> Option<PathBuf> {
        let on_disk = |path: &Path| {
            let is_same = |found: Stamp| found.is_file() && side.stamp.has_content_of(path, &found);
            (Stamp::of(path).is_ok_and(is_same) && is_real(path)).then(|| path.to_owned())
        };
        on_disk(&side.path).or_else(|| {
            let places = self.trail().places(&side.path).into_iter();
            places
                .filter(|path| self.asker.may_read(path))
                .find_map(|path| {
                    let stamp = side.stamp.clone();
                    on_disk(&path).or_else(|| self.catalog.saved_version(&Side { path, stamp }))
                })
        })
    }

    /// Quoted as git does it.
    fn name(&self, prefix: &str, path: &Path) -> String {
        let path = path.strip_prefix(&self.catalog.workspace).unwrap_or(path);
        let prefix = if path.is_absolute() {
            prefix.trim_end_matches('/')
        } else {
            prefix
        };
        let mut name = String::from(prefix);
        for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
            for letter in chunk.valid().chars() {
                match letter {
                    std::path::MAIN_SEPARATOR => name.push('/'),
                    '\n' | '\t' | '\r' | '"' => name.extend(letter.escape_default()),
                    _ if letter == '\\' => name.push_str(r"\\"),
                    _ if letter.is_control() => name += &octal(letter.to_string().as_bytes()),
                    _ => name.push(letter),
                }
            }
            name += &octal(chunk.invalid());
        }
        if name.contains('\\') {
            format!("\"{name}\"")
        } else {
            name
        }
    }
}

/// A link on the way could lead to a file that the asker may not see.
fn is_real(path: &Path) -> bool {
    gofence_policy_core::resolve(path, true, None).is_ok_and(|it| it.path == path)
}

/// What each later run renamed, oldest first.
struct Trail(Vec<HashMap<PathBuf, PathBuf>>);

impl Trail {
    fn after(run: &Run, catalog: &Catalog) -> Self {
        let renames = |later: &Run| {
            let changes = later.changes().map(|(_, all)| all).unwrap_or_default();
            let moved = changes.into_iter().filter(|change| change.moved);
            moved
                .filter_map(|it| Some((it.before?.path, it.after?.path)))
                .collect()
        };
        let oldest_first = catalog.runs.iter().rev();
        Self(
            oldest_first
                .skip_while(|it| it.id() != run.id())
                .skip(1)
                .map(renames)
                .collect(),
        )
    }

    /// `path`, and each other that its file has had since.
    fn places(&self, path: &Path) -> Vec<PathBuf> {
        let mut places = vec![path.to_owned()];
        for renames in &self.0 {
            let now = &places[places.len() - 1];
            let next = now.ancestors().find_map(|from| {
                let rest = now.strip_prefix(from).ok()?;
                Some(renames.get(from)?.iter().chain(rest).collect::<PathBuf>())
            });
            places.extend(next);
        }
        places
    }
}

fn octal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\{byte:03o}")).collect()
}

/// git would round the rights to one of two modes, and so hide a change.
fn git_mode(stamp: &Stamp) -> u32 {
    match stamp.kind {
        Kind::Link(_) => 0o120_000,
        _ => 0o100_000 | stamp.mode & 0o7777,
    }
}

fn read(side: &Side, file: impl FnOnce() -> Option<PathBuf>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    match &side.stamp.kind {
        Kind::Link(target) => bytes.extend(target.as_encoded_bytes()),
        Kind::File if side.stamp.size > LARGEST_TEXT => return None,
        Kind::File if side.stamp.size > 0 => {
            let file = File::open(gofence_policy_core::deep::reach(&file()?).ok()?).ok()?;
            file.take(side.stamp.size).read_to_end(&mut bytes).ok()?;
        }
        _ => {}
    }
    Some(bytes)
}

fn hunks([a, b]: [&str; 2], contents: Option<(Vec<u8>, Vec<u8>)>, is_large: bool) -> String {
    let Some((old, new)) = contents else {
        let why = if is_large {
            "too large to show"
        } else {
            "one of them is not kept any more"
        };
        return format!("Files {a} and {b} differ ({why})\n");
    };
    match (str::from_utf8(&old), str::from_utf8(&new)) {
        _ if old == new => String::new(),
        (Ok(old), Ok(new)) if !old.contains('\0') && !new.contains('\0') => {
            format!("--- {a}\n+++ {b}\n{}", unified(old, new))
        }
        _ => format!("Binary files {a} and {b} differ\n"),
    }
}

/// `similar`'s own lines also end at a lone carriage return, and git's do not.
fn unified(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_slices(&old, &new);
    let mut text = String::new();
    for hunk in diff.unified_diff().iter_hunks() {
        _ = writeln!(text, "{}", hunk.header());
        for line in hunk.iter_changes() {
            _ = write!(text, "{}{}", line.tag(), line.value());
            if !text.ends_with('\n') {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}
