//! Listing runs, picking one to undo, and forgetting them.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::desk::{Desk, STORE, id_of};
use crate::launcher::stage::until;
use crate::world::{Done, Finish};

#[test]
fn lists_runs_newest_first_and_shows_one() {
    let desk = Desk::new();
    desk.run(&["history"]).exits(0).prints("No run has changed");
    let first = desk.change("rm -r sub; echo more >> README.md; touch new");
    let second = desk.change("rm new");
    let table = desk.run(&["history"]).stdout;
    let lines: Vec<_> = table.lines().collect();
    assert!(lines[0].starts_with(&second) && lines[0].contains("rm new"));
    assert!(lines[1].ends_with("1 deleted, 1 modified, 1 created"));
    desk.run(&["history", &first])
        .prints("  deleted   sub/notes.txt\n  modified  README.md\n  created   new\n");
    let shown = desk.run(&["history", &second, "--json"]).json();
    assert_eq!(
        shown["paths"],
        json!([{"path": "new", "change": "deleted"}])
    );
    assert_eq!(shown["command"], "rm new");
    assert!(shown["time"].as_str().unwrap().ends_with('Z'));
}

#[test]
fn repeating_undo_steps_back() {
    let desk = Desk::new();
    let steps = ["echo 1 > a", "echo 2 > a; mv sub moved", "rm -r a moved"];
    let steps = steps.map(|script| (desk.tree(), desk.change(script)));
    for (before, id) in steps.iter().rev() {
        desk.undo(&[]).exits(0).prints(&format!("Undid run {id}"));
        desk.is_as(before);
        assert_eq!(desk.listed(id)["undone"], true);
        desk.undo(&[id]).exits(1).says("undone already");
        desk.undo(&[id, "--force"]).exits(1).says("undone already");
    }
    desk.undo(&[]).exits(1).says("nothing to undo");
}

#[test]
fn an_undo_is_a_run_that_can_be_undone() {
    let desk = Desk::new();
    let id = desk.change("rm -r sub; echo new > README.md");
    let after = desk.tree();
    let undone = desk.undo(&["--json"]).exits(0).json();
    assert_eq!(undone["undoes"], id);
    desk.undo(&[&id_of(&undone)]).exits(0);
    desk.is_as(&after);
    assert_eq!(desk.listed(&id)["undone"], false);
    desk.undo(&[]).exits(0).prints(&id);
    assert_eq!(desk.read("work/README.md"), "# Demo\n");
}

#[test]
fn only_leaves_the_rest_for_later() {
    let desk = Desk::new();
    let before = desk.tree();
    let id = desk.change("rm -r sub README.md; touch new");
    desk.undo(&["--only", "other"])
        .exits(1)
        .says(r#"no change to "other""#);
    desk.undo(&["--only", "sub/notes.txt", "--only", "new"])
        .exits(0);
    assert!(desk.has("sub/notes.txt") && !desk.has("new") && !desk.has("README.md"));
    desk.run(&["history", &id]).prints("(undone in part)");
    desk.undo(&[]).exits(0).prints("recovered README.md");
    let mut now = desk.tree();
    // The first undo changed the workspace's entries, so its time stays.
    now.0.extend(
        before
            .0
            .first_key_value()
            .map(|(path, state)| (path.clone(), state.clone())),
    );
    assert!(now == before);
}

#[test]
fn a_dry_run_changes_and_stores_nothing() {
    let desk = Desk::new();
    desk.change("rm -r sub; touch new");
    let (after, store) = (desk.tree(), desk.snapshot(STORE));
    desk.undo(&["--dry-run"])
        .exits(0)
        .prints("Would undo")
        .prints("  removed   new\n  recovered sub/notes.txt\n");
    let foreseen = desk.undo(&["--dry-run", "--json"]).json();
    assert!(foreseen["run"].is_null());
    desk.is_as(&after);
    assert_eq!(desk.snapshot(STORE), store);
    assert_eq!(
        desk.undo(&["--json"]).json()["changes"],
        foreseen["changes"]
    );
}

#[test]
fn an_unknown_id_changes_nothing() {
    let desk = Desk::new();
    desk.change("rm README.md");
    for id in ["9zzzzz", "", "../ended"] {
        for command in [&["undo"][..], &["history"], &["history", "--clear"]] {
            let done = desk.gofence(command).arg(id).done();
            done.exits(1).says("there is no run");
        }
    }
    let failed = desk.undo(&["9zzzzz", "--json"]).json();
    assert_eq!(failed["error"]["code"], "UNDO_FAILED");
    assert!(desk.runs().len() == 1 && !desk.has("README.md"));
}

#[test]
fn it_works_from_a_subfolder() {
    let desk = Desk::new();
    let id = desk.change("rm sub/notes.txt README.md");
    let in_sub = |args: &[&str]| desk.gofence(args).current_dir(desk.work.join("sub")).done();
    in_sub(&["history"]).prints(&id);
    in_sub(&["undo", "--only", "notes.txt"]).exits(0);
    assert!(desk.has("sub/notes.txt") && !desk.has("README.md"));
}

#[test]
fn an_id_works_from_any_folder() {
    let desk = Desk::new();
    let mut in_sub = desk.sh_command(&["--json", "rm notes.txt"]);
    let id = id_of(&in_sub.current_dir(desk.work.join("sub")).done().json());
    desk.undo(&[&id]).exits(0);
    assert!(desk.has("sub/notes.txt"));
}

#[test]
fn another_workspaces_runs_stay_apart() {
    let desk = Desk::new();
    let own = desk.change("rm README.md");
    let there = |args: &[&str]| desk.gofence(args).current_dir(&desk.outside).done();
    there(&["undo"]).exits(1).says("nothing to undo");
    let other = id_of(&there(&["sh", "--json", "rm report.txt"]).json());
    assert_eq!(desk.runs().len(), 1);
    desk.sh(&format!("gofence undo {other}"))
        .exits(1)
        .says("there is no run");
    desk.undo(&[]).exits(0).prints(&own);
    desk.run(&["history", "--clear"]).exits(0);
    there(&["undo"]).exits(0).prints("recovered report.txt");
}

#[test]
fn clear_removes_a_leaked_key_from_the_store() {
    const KEY: &str = "leaked-key-7f3a";
    let desk = Desk::new();
    let other = desk.change("rm README.md");
    desk.write("work/key", KEY);
    let removal = desk.change("rm key");
    assert!(desk.store_holds(KEY));
    desk.run(&["history", "--clear", &removal])
        .exits(0)
        .prints("Forgot 1 run");
    assert!(!desk.store_holds(KEY));

    for names_the_undo in [false, true] {
        let leak = desk.change(&format!("echo {KEY} > sub/notes.txt"));
        let undo = id_of(&desk.undo(&["--json"]).json());
        let id = if names_the_undo { &undo } else { &leak };
        desk.run(&["history", "--clear", id])
            .prints(&format!("{leak}, {undo}"));
        assert!(!desk.store_holds(KEY));
    }
    desk.undo(&[]).exits(0).prints(&other);
    assert_eq!(
        desk.run(&["history", "--clear", "--json"]).json()["cleared"],
        2
    );
    assert_eq!(desk.stored_bytes(), 0);
}

#[test]
fn a_run_that_is_still_going_is_left_alone() {
    let desk = Desk::new();
    let mut run = desk.begin("rm README.md; PAUSE");
    assert_eq!(desk.runs()[0]["running"], true);
    desk.run(&["history", "--clear"])
        .prints("is still going, and keeps");
    run.go_on();
    desk.undo(&[]).exits(0).prints("recovered README.md");
}

#[test]
fn a_long_undo_shows_progress() {
    let desk = Desk::new();
    desk.change("rm -r sub");
    // Waiting for the store's lock makes it long on any machine.
    let path = desk.root.join(STORE).join("undo/lock");
    let lock = File::create(&path).unwrap();
    lock.lock().unwrap();
    let mut undo = desk.gofence(&["undo"]);
    let undo = undo
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    until("the undo waits", || {
        let mut open = fs::read_dir(format!("/proc/{}/fd", undo.id()))
            .unwrap()
            .flatten();
        open.any(|it| it.path().read_link().is_ok_and(|it| it == path))
    });
    std::thread::sleep(Duration::from_millis(1100));
    lock.unlock().unwrap();
    Done::from(undo.wait_with_output().unwrap())
        .exits(0)
        .says("gofence: undoing, ")
        .says("% done\n");
}
