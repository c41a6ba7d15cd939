//! A store that is not as gofence left it.

use std::fs;
use std::path::Path;

use super::desk::Desk;
use crate::launcher::stage::until;

type Damage = fn(&mut Vec<u8>);

const FLIPPED: Damage = |bytes| *bytes.last_mut().unwrap() ^= 1;
const CUT: Damage = |bytes| _ = bytes.pop();
const NEWER: Damage = |bytes| bytes["gofence undo ".len()] = b'9';

fn damage(file: &Path, how: Damage) {
    let mut bytes = fs::read(file).unwrap();
    how(&mut bytes);
    fs::write(file, bytes).unwrap();
}

/// The newest run is refused, and does not stand in the way of `older`.
#[track_caller]
fn is_refused(desk: &Desk, older: &str, why: &str) {
    until("the run is over", || desk.runs()[0]["running"] == false);
    let (tree, id) = (
        desk.tree(),
        desk.runs()[0]["id"].as_str().unwrap().to_owned(),
    );
    for args in [&["undo"][..], &["undo", "--force"], &["history", &id]] {
        desk.run(args)
            .exits(125)
            .says(why)
            .says("Nothing was changed");
    }
    desk.is_as(&tree);
    assert!(desk.store_holds("one\ntwo\n"));
    desk.undo(&[older, "--dry-run"]).exits(0);
    desk.run(&["history", "--clear", &id]).exits(0);
    desk.undo(&[]).exits(0).prints(older);
}

#[test]
fn an_ended_runs_journal_is_checked() {
    let emptied: Damage = Vec::clear;
    for (how, why) in [
        (FLIPPED, "damaged"),
        (CUT, "damaged"),
        (emptied, "damaged"),
        (NEWER, "a newer gofence (format 9)"),
    ] {
        let desk = Desk::new();
        let (older, id) = (desk.change("rm README.md"), desk.change("rm -r sub"));
        let is_it = |file: &&std::path::PathBuf| {
            file.ends_with("changes") && file.to_str().unwrap().contains(&format!(".{id}."))
        };
        damage(desk.stored().iter().find(is_it).unwrap(), how);
        is_refused(&desk, &older, why);
    }
}

#[test]
fn a_killed_runs_journal_is_checked() {
    for (how, why) in [(FLIPPED, "damaged"), (NEWER, "a newer gofence (format 9)")] {
        let desk = Desk::new();
        let older = desk.change("rm README.md");
        drop(desk.begin("rm -r sub; PAUSE"));
        damage(&desk.stored_as("journal"), how);
        is_refused(&desk, &older, why);
        assert!(desk.has("README.md"));
    }
}

#[test]
fn a_killed_runs_journal_counts_as_far_as_it_goes() {
    let desk = Desk::new();
    drop(desk.begin("rm README.md; rm sub/notes.txt; PAUSE"));
    damage(&desk.stored_as("journal"), CUT);
    until("the run is over", || desk.runs()[0]["interrupted"] == true);
    let done = desk.undo(&[]);
    done.exits(1)
        .prints("recovered README.md")
        .says("sub/notes.txt: it was not saved");
}

#[test]
fn a_saved_file_that_is_missing_or_altered_is_not_restored() {
    for spoil in ["rm", "echo more >>", "printf x 1<>"] {
        let desk = Desk::new();
        let id = desk.change("rm README.md; rm sub/notes.txt");
        let saved = desk.stored_as("0/0").display().to_string();
        desk.by_hand(&format!("cp -p {saved} ../backup; {spoil} {saved}"));
        desk.undo(&[])
            .exits(1)
            .prints("in part: 1 recovered")
            .says("README.md: its saved copy is gone from the store, or has changed");
        assert!(!desk.has("README.md") && desk.listed(&id)["undone"] == false);

        desk.by_hand(&format!("cp -p ../backup {saved}"));
        desk.undo(&[&id]).exits(0).prints("recovered README.md");
        assert_eq!(desk.listed(&id)["undone"], true);
    }
}
