//! Undo of a Go program's changes, which works on every system.

use crate::site::{BUILT, Ran, Site};

#[test]
fn what_a_program_changed_comes_back() {
    let site = Site::new();
    let files = [
        "work/README.md",
        "work/tree/a.txt",
        "work/out/new.txt",
        "work/moved/a.txt",
    ];
    let before = files.map(|file| site.read(file));
    let plain = || {
        site.root
            .join("work/plain")
            .read_dir()
            .map(Iterator::count)
            .ok()
    };
    let entries = plain();
    let steps = "mkdir out + write out/new.txt + write README.md + remove-all plain + truncate tree/a.txt \
        + rename out moved + rename tree/a.txt moved/a.txt";
    site.probe(&steps.split_whitespace().collect::<Vec<_>>())
        .works();
    let after = files.map(|file| site.read(file));
    assert!(after != before && plain() != entries);

    let gofence = |args: &[&str]| Ran::of(site.command(&BUILT.gofence).args(args));
    let undone = gofence(&["undo"]).works();
    assert_eq!(
        (files.map(|file| site.read(file)), plain()),
        (before, entries)
    );
    assert!(!site.root.join("work/moved").exists());

    let (_, rest) = undone
        .text
        .split_once("To reverse this: gofence undo ")
        .unwrap();
    gofence(&["undo", rest.lines().next().unwrap()]).works();
    assert_eq!((files.map(|file| site.read(file)), plain()), (after, None));
}
