//! `resolve` against the kernel, in random trees with links and `..`.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rustix::fs::{Mode, OFlags};

use super::resolve::without_links;
use super::{Presence, resolve};

const FOLDERS: [&str; 4] = ["a", "a/a", "a/b", "b"];
/// A leading `/` stands for the tree's top.
const PATH: &str = r"/?((a|b|l|m|f|\.\.|\.)/){0,3}(a|b|l|l|m|m|f|new|\.\.|\.)/?";

fn kernels_answer(path: &Path, follow_last: bool) -> Option<PathBuf> {
    let mut flags = OFlags::PATH | OFlags::CLOEXEC;
    flags.set(OFlags::NOFOLLOW, !follow_last);
    let file = rustix::fs::open(path, flags, Mode::empty()).ok()?;
    Some(fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).unwrap())
}

fn spell(top: &Path, path: &str) -> PathBuf {
    if path.starts_with('/') {
        format!("{}{path}", top.display()).into()
    } else {
        path.into()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_path_leads_where_the_kernel_goes(
        targets in prop::collection::vec(PATH, 2 * FOLDERS.len()),
        questions in prop::collection::vec((0..FOLDERS.len(), PATH, any::<bool>()), 30),
    ) {
        let temp = tempfile::tempdir().unwrap();
        let top = temp.path().canonicalize().unwrap();
        for (folder, targets) in FOLDERS.map(|folder| top.join(folder)).iter().zip(targets.chunks(2)) {
            fs::create_dir_all(folder).unwrap();
            fs::write(folder.join("f"), "").unwrap();
            symlink(spell(&top, &targets[0]), folder.join("l")).unwrap();
            symlink(spell(&top, &targets[1]), folder.join("m")).unwrap();
        }
        for (folder, path, follow_last) in questions {
            let path = top.join(FOLDERS[folder]).join(spell(&top, &path));
            let resolved = resolve(&path, follow_last, None).unwrap();
            prop_assert!(without_links(&path, follow_last).is_none_or(|it| it == resolved));
            match kernels_answer(&path, follow_last) {
                Some(place) => prop_assert_eq!((resolved.path, resolved.presence), (place, Presence::Present)),
                // Where the kernel goes nowhere, the one thing to get right is what it would create.
                None if resolved.path.starts_with(&top) && follow_last && create_within(&path, &top) => {
                    prop_assert_eq!(resolved.presence, Presence::Missing);
                    prop_assert_eq!(kernels_answer(&path, true), Some(resolved.path.clone()));
                    fs::remove_file(resolved.path).unwrap();
                }
                None => {}
            }
        }
    }
}

/// Whatever `resolve` said, a file that lands outside the tree is taken away again.
fn create_within(path: &Path, top: &Path) -> bool {
    let created = File::create(path).is_ok();
    if let Some(place) =
        kernels_answer(path, true).filter(|place| created && !place.starts_with(top))
    {
        fs::remove_file(&place).unwrap();
        panic!("{} led to {}", path.display(), place.display());
    }
    created
}
