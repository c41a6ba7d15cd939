//! What undo must know of a git folder: objects are only ever added, and the index is rewritten by
//! commands that change nothing.

use std::io::Read;
use std::path::Path;

use crate::system;

/// The git folder that holds `path`, or is it.
pub(crate) fn folder_of(path: &Path) -> Option<&Path> {
    path.ancestors().filter(|it| it.ends_with(".git")).last()
}

/// Its names inside the git folder, up to where users choose them.
fn own_names(path: &Path) -> impl Iterator<Item = &std::ffi::OsStr> {
    let inside = path.iter().skip_while(|name| *name != ".git").skip(1);
    inside.take_while(|name| *name != "refs")
}

pub(crate) fn is_among_objects(path: &Path) -> bool {
    own_names(path).any(|name| name == "objects")
}

pub(crate) fn is_index(path: &Path) -> bool {
    path.ends_with("index") && own_names(path).any(|name| name == "index")
}

/// Covers what is staged, and leaves out the times and inodes that a refresh rewrites.
pub(crate) fn index_digest(path: &Path) -> Option<u32> {
    let mut bytes = Vec::new();
    let mut file = system::open_unnoticed(path).ok()?;
    file.read_to_end(&mut bytes).ok()?;
    // The index does not say whether its object names are SHA-1 or SHA-256.
    let mut sizes = [20, 32].into_iter();
    sizes.find_map(|size| digest_of_entries(&bytes, size))
}

/// gitformat-index(5) has the layout.
fn digest_of_entries(index: &[u8], name_size: usize) -> Option<u32> {
    const EXTENDED: u8 = 0x40;
    let mut rest = index.strip_prefix(b"DIRC")?;
    let (version, count) = (word(&mut rest)?, word(&mut rest)?);
    let mut digest = crc32fast::Hasher::new();
    for _ in 0..count {
        let start = rest.len();
        digest.update(&rest.split_off(..40)?[24..28]);
        let name_and_flags = rest.split_off(..name_size + 2)?;
        digest.update(name_and_flags);
        if name_and_flags[name_size] & EXTENDED != 0 {
            digest.update(rest.split_off(..2)?);
        }
        if version == 4 {
            let last = rest.iter().position(|byte| byte & 0x80 == 0)?;
            digest.update(rest.split_off(..=last)?);
        }
        let end = rest.iter().position(|byte| *byte == 0)?;
        digest.update(rest.split_off(..=end)?);
        if version < 4 {
            let size = start - rest.len();
            rest.split_off(..size.next_multiple_of(8) - size)?;
        }
    }
    while rest.len() > name_size {
        let signature = rest.split_off(..4)?;
        let size = word(&mut rest)? as usize;
        let extension = rest.split_off(..size)?;
        // The others are caches. This one says where a split index has its entries.
        if signature == b"link" {
            digest.update(extension);
        }
    }
    (rest.len() == name_size).then(|| digest.finalize())
}

fn word(rest: &mut &[u8]) -> Option<u32> {
    Some(u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn only_what_is_staged_changes_an_index_digest() {
        for (format, version) in [("sha1", 2), ("sha1", 4), ("sha256", 2), ("sha256", 4)] {
            let folder = tempfile::tempdir().unwrap();
            let after = |script: &str| {
                let mut shell = Command::new("sh");
                shell.args(["-ec", script]).current_dir(&folder);
                assert!(shell.env("HOME", folder.path()).status().unwrap().success());
                index_digest(&folder.path().join(".git/index")).unwrap()
            };
            let first = after(&format!(
                "git init -q --object-format={format}; mkdir d; echo 1 | tee a d/long-name d/longer >b
                git add .; git update-index --index-version {version}"
            ));
            let refresh =
                "touch -d 2001-01-01T00:00:00 a; git update-index --refresh; git write-tree >c";
            assert_eq!(after(refresh), first);
            let mut all = vec![first];
            for change in [
                "echo 2 >a; git add a",
                "git add -N c",
                "git add --chmod=+x b",
                "git mv a e",
            ] {
                let digest = after(change);
                assert!(!all.contains(&digest), "{format} {version}: {change}");
                all.push(digest);
            }
        }
    }

    #[test]
    fn a_branch_may_have_the_name_of_gits_own_files() {
        assert!(is_among_objects(Path::new("/w/.git/modules/m/objects/ab")));
        assert!(!is_among_objects(Path::new("/w/.git/refs/heads/objects/a")));
        assert!(!is_among_objects(Path::new("/objects/w/.git/HEAD")));
        assert!(is_index(Path::new("/w/.git/worktrees/a/index")));
        assert!(!is_index(Path::new("/w/.git/logs/refs/heads/index")));
    }
}
