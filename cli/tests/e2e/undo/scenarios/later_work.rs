//! What came after a run is never overwritten unasked, and never lost.

use std::fs;

use super::desk::{Desk, id_of};
use crate::launcher::stage::until;

/// The undo is refused and names `path`. When forced it goes ahead, and can be taken back.
#[track_caller]
fn is_guarded(desk: &Desk, id: &str, path: &str) {
    let later = desk.tree();
    desk.undo(&[id])
        .exits(1)
        .says("nothing was changed")
        .says(&format!("\n  {path}: "));
    let refused = desk.undo(&[id, "--dry-run", "--json"]).exits(1).json();
    assert_eq!(refused["conflicts"][0]["path"], path);
    desk.is_as(&later);
    let forced = id_of(&desk.undo(&[id, "--force", "--json"]).exits(0).json());
    assert_eq!(desk.read("work/README.md"), "# Demo\n");
    desk.undo(&[&forced]).exits(0);
    desk.is_as(&later);
}

#[test]
fn the_link_that_a_failed_removal_left_is_no_later_work() {
    let desk = Desk::with("");
    let old = "old\n".repeat(30_000);
    desk.write("work/large", &old);
    // Whether a file's clock has moved on by the end of a run is chance.
    for _ in 0..20 {
        desk.change("rmdir large; seq 40000 > large");
        desk.undo(&[]).exits(0);
        assert_eq!(desk.read("work/large"), old);
    }
}

#[test]
fn a_later_run_that_left_a_large_file_as_it_was_is_no_conflict() {
    let desk = Desk::with("");
    desk.change("seq 100000 > large");
    desk.change("chmod +x large; chmod -x large; echo new > other");
    desk.undo(&[]).exits(0);
    desk.undo(&[]).exits(0);
    assert!(!desk.work.join("large").exists());
}

#[test]
fn the_users_work_is_guarded() {
    const RUN: &str = "echo run > README.md; rm sub/notes.txt; mkdir made; echo run > made/file";
    for (later, path) in [
        ("echo user >> README.md", "README.md"),
        ("echo user > .swap; mv .swap README.md", "README.md"),
        ("chmod 600 README.md", "README.md"),
        ("rm README.md", "README.md"),
        ("echo user > sub/notes.txt", "sub/notes.txt"),
        (
            "mkdir -p sub/notes.txt/deep; echo user > sub/notes.txt/deep/f",
            "sub/notes.txt",
        ),
        ("echo user > made/file", "made/file"),
        ("echo user > made/own", "made/own"),
    ] {
        let desk = Desk::new();
        let id = desk.change(RUN);
        desk.by_hand(later);
        is_guarded(&desk, &id, path);
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_is_guarded() {
    for (lines, at) in [(5, 2), (50_000, 100_000)] {
        for save in [
            "cat ../copy > README.md",
            "cp ../copy new; mv new README.md",
        ] {
            let desk = Desk::new();
            let id = desk.change(&format!("seq {lines} > README.md"));
            desk.by_hand(&format!(
                "cp -p README.md ../time; cp README.md ../copy
                printf x | dd of=../copy bs=1 seek={at} conv=notrunc
                {save}; touch -r ../time README.md"
            ));
            is_guarded(&desk, &id, "README.md");
        }
    }
}

#[test]
fn a_large_file_that_later_runs_gave_back_is_no_conflict() {
    let desk = Desk::new();
    let before = desk.tree();
    let scripts = [
        "seq 50000 > README.md",
        "ln README.md other",
        "chmod 600 README.md; mv README.md r",
        "rm r other",
    ];
    for _ in scripts.map(|script| desk.change(script)) {
        desk.undo(&[]).exits(0);
    }
    desk.is_as(&before);
}

#[test]
fn work_elsewhere_is_no_conflict() {
    let desk = Desk::new();
    desk.change("rm sub/notes.txt");
    desk.by_hand("echo user > sub/own; echo user > README.md");
    desk.undo(&[]).exits(0);
    assert_eq!(
        desk.by_hand("cat sub/* README.md"),
        "one\ntwo\nuser\nuser\n"
    );
}

#[test]
fn an_edit_while_the_run_is_still_going_is_guarded() {
    let desk = Desk::new();
    let mut run = desk.begin("exec 3> README.md; echo run >&3; PAUSE; exec 3>&-; PAUSE");
    let journal = desk.stored_as("journal");
    let length = || fs::metadata(&journal).unwrap().len();
    let while_open = length();
    run.go_on();
    until("the journal has the closed file", || length() > while_open);
    desk.write("work/README.md", "the user's\n");
    run.go_on();
    is_guarded(&desk, desk.runs()[0]["id"].as_str().unwrap(), "README.md");
}

#[test]
fn a_users_file_in_a_folder_that_the_run_is_still_filling_is_guarded() {
    let desk = Desk::new();
    let mut run = desk.begin("mkdir made; PAUSE; touch made/file");
    desk.write("work/made/own", "the user's\n");
    run.go_on();
    is_guarded(&desk, desk.runs()[0]["id"].as_str().unwrap(), "made/own");
}

#[test]
fn a_concurrent_runs_work_is_guarded() {
    let desk = Desk::new();
    let mut run = desk.begin("exec 3> README.md; echo first >&3; PAUSE");
    let second = desk.change("echo second run > README.md");
    run.go_on();
    let runs = desk.runs();
    let first = runs.iter().find(|it| it["id"] != second).unwrap();
    is_guarded(&desk, first["id"].as_str().unwrap(), "README.md");
}
