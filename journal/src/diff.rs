//! A run's changes in the form of `git diff`.

use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;

use crate::catalog::Catalog;
use crate::change::{Change, Side};
use crate::content::Content;
use crate::git;
use crate::report::Report;
use crate::stamp::{Kind, Stamp};

const LARGEST_TEXT: u64 = 8 << 20;
/// After this, a file's diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

struct Differ<'a> {
    catalog: &'a Catalog,
    saved_in: &'a Path,
    text: String,
}

/// git's own files are left out, and so are folders, unless they were renamed.
pub(crate) fn of(report: &Report, catalog: &Catalog, saved_in: &Path) -> String {
    let mut differ = Differ {
        catalog,
        saved_in,
        text: String::new(),
    };
    for (_, row) in report
        .rows
        .iter()
        .filter(|(path, _)| git::folder_of(path).is_none())
    {
        let is_shown = |change: &&Change| change.moved || !change.is_folder();
        let (left, came) = (
            row.left.filter(|it| !it.moved).filter(is_shown),
            row.came.filter(is_shown),
        );
        let mode_type = |it: &Change| it.sides().next().map(|side| git_mode(&side.stamp) >> 12);
        match (left, came) {
            (Some(left), Some(came)) if !came.moved && mode_type(left) == mode_type(came) => {
                differ.add(Some(left), came.after.as_ref());
            }
            _ => {
                left.inspect(|left| differ.add(Some(left), None));
                came.inspect(|came| {
                    differ.add(Some(*came).filter(|it| it.moved), came.after.as_ref())
                });
            }
        }
    }
    differ.text
}

impl Differ<'_> {
    fn add(&mut self, from: Option<&Change>, new: Option<&Side>) {
        let old = from.and_then(|change| change.before.as_ref());
        let is_renamed = from.is_some_and(|change| change.moved);
        // A file in a renamed folder goes by its new name, since the folder's rename has been shown.
        let old_name = if is_renamed { old } else { new.or(old) };
        let (Some(old_name), Some(new_name)) = (old_name, new.or(old)) else {
            return;
        };
        let [a, b] =
            [("a/", old_name), ("b/", new_name)].map(|(prefix, side)| self.name(prefix, side));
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
            let [from, to] = [old_name, new_name].map(|side| self.name("", side));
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
                .saved_file(self.saved_in)
                .or_else(|| self.current(before)),
        })
    }

    /// Where a file is now that was once as `side` says.
    fn current(&self, side: &Side) -> Option<PathBuf> {
        let found = Stamp::of(&side.path).ok();
        let is_there = found
            .is_some_and(|found| found.is_file() && side.stamp.has_content_of(&side.path, &found));
        // A link on the way could lead to a file that the asker may not see.
        let is_real = || {
            gofence_policy_core::resolve(&side.path, true, None)
                .is_ok_and(|it| it.path == side.path)
        };
        (is_there && is_real())
            .then(|| side.path.clone())
            .or_else(|| self.catalog.saved_version(side))
    }

    /// Quoted as git does it.
    fn name(&self, prefix: &str, side: &Side) -> String {
        let path = side
            .path
            .strip_prefix(&self.catalog.workspace)
            .unwrap_or(&side.path);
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

fn octal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\{byte:03o}")).collect()
}

/// git would round the rights to one of two modes, and so hide a change.
fn git_mode(stamp: &Stamp) -> u32 {
    match stamp.kind {
        Kind::Link(_) => 0o120_000,
        Kind::File => 0o100_000 | stamp.mode & 0o7777,
        _ => stamp.mode,
    }
}

fn read(side: &Side, file: impl FnOnce() -> Option<PathBuf>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    match &side.stamp.kind {
        Kind::Link(target) => bytes.extend(target.as_encoded_bytes()),
        Kind::File if side.stamp.size > LARGEST_TEXT => return None,
        Kind::File if side.stamp.size > 0 => {
            let file = File::open(file()?).ok()?;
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
            let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
            diff.unified_diff().header(a, b).to_string()
        }
        _ => format!("Binary files {a} and {b} differ\n"),
    }
}
