//! The store's bounds, and stores that cannot take everything.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use super::desk::{Desk, STORE, id_of};
use crate::world::{Finish, GOFENCE};

#[test]
fn a_file_over_max_file_size_is_never_called_restored() {
    let desk = Desk::with("undo: {maxFileSize: 1KB}");
    desk.by_hand("seq 1000 > big");
    let result = desk.result("echo x > big; rm README.md");
    assert_eq!(result["changes"]["notSaved"], 1);
    assert!(
        result["stderr"]
            .as_str()
            .unwrap()
            .contains("(big) were not saved")
    );
    let id = id_of(&result);
    desk.run(&["history", &id])
        .prints("Not saved:\n  big: ")
        .prints("undo.maxFileSize");
    let done = desk.undo(&[]);
    done.exits(1)
        .prints("in part: 1 recovered")
        .says("not restored:\n  big: it was not saved");
    assert!(!done.stdout.contains("  big") && desk.has("README.md"));
    assert_eq!(desk.listed(&id)["undone"], false);
    assert_eq!(desk.listed(&id)["undoneInPart"], true);
    desk.undo(&[]).exits(1).says("nothing to undo");
    desk.undo(&[&id]).exits(1).prints("Undid nothing of run");
}

#[test]
fn require_denies_what_cannot_be_saved() {
    const EDIT: &str = r#"<edit path="big"><search>1000</search><replace>x</replace></edit>"#;
    let desk = Desk::with("undo: {maxFileSize: 1KB, mode: require}");
    desk.by_hand("seq 1000 > big");
    let before = desk.tree();
    desk.sh("echo x > big")
        .exits(1)
        .says("undo.mode is require")
        .says("undo.maxFileSize");
    desk.gofence(&["edit"])
        .done_with_input(EDIT)
        .exits(126)
        .says("undo.mode is require");
    desk.is_as(&before);
    assert!(desk.runs().is_empty());
    desk.change("echo x > README.md");
    desk.policy("extends: develop\nundo: {mode: require}");
    desk.change("echo x > big");
}

#[test]
fn a_full_store_is_reported() {
    let desk = Desk::new();
    desk.by_hand("seq 9000 > big");
    let limited = |kilobytes: u32, args: &str| {
        desk.plainly(&format!("ulimit -f {kilobytes}; '{GOFENCE}' {args}"))
    };
    limited(8, "sh 'echo x > big; rm README.md'")
        .exits(0)
        .says("(big) were not saved")
        .says("store cannot be written");
    let after = desk.tree();
    limited(0, "undo").exits(125).says("nothing was changed");
    desk.is_as(&after);
    desk.undo(&[])
        .exits(1)
        .prints("recovered README.md")
        .says("big: it was not saved");

    let unstored = limited(0, "sh --json 'rm README.md'").exits(0).json();
    assert!(unstored["run"].is_null() && unstored["changes"]["notSaved"] == 1);
    assert!(
        !unstored["stderr"]
            .as_str()
            .unwrap()
            .contains("gofence undo")
    );
}

#[test]
fn a_read_only_store_is_reported() {
    let desk = Desk::new();
    let job = |script: &str| desk.job_as_ordinary_user(script).done();
    job("touch first").exits(0);
    desk.by_hand(&format!("chmod -R a-w ../{STORE}"));
    job("rm README.md")
        .exits(0)
        .says("(README.md) were not saved")
        .says("Permission denied");
    let sh = desk.job_as_ordinary_user("");
    let mut undo = desk.command(sh.get_program());
    let owner = desk.work.metadata().unwrap();
    undo.arg("undo").uid(owner.uid()).gid(owner.gid());
    undo.done()
        .exits(125)
        .says("nothing was changed")
        .says("store cannot be written");
    desk.policy("extends: develop\nundo: {mode: require}");
    job("rm -r sub").exits(1).says("undo.mode is require");
    assert!(desk.has("sub/notes.txt"));
    desk.by_hand(&format!("chmod -R u+w ../{STORE}"));
    job("rm -r sub").exits(0).says("gofence undo");
}

#[test]
fn doctor_tells_of_a_store_that_cannot_be_used() {
    let desk = Desk::new();
    desk.write("home/.local/state", "a file");
    desk.run(&["doctor"]).prints("NOTHING IS SAVED");
    desk.undo(&[])
        .exits(125)
        .says("cannot read")
        .says(".local/state/gofence");
}

#[test]
fn a_store_on_another_file_system_takes_copies() {
    let (desk, state) = (
        Desk::with("undo: {maxFileSize: 10KB}"),
        tempfile::tempdir_in("/dev/shm").unwrap(),
    );
    let device = |path: &std::path::Path| path.metadata().unwrap().dev();
    assert_ne!(device(state.path()), device(&desk.work));
    let run = |args: &[&str]| {
        desk.gofence(args)
            .env("XDG_STATE_HOME", state.path())
            .done()
    };
    desk.by_hand("seq 9000 > big; chmod 640 sub/notes.txt");
    let before = desk.tree();
    run(&["sh", "rm -r sub"]).exits(0);
    run(&["undo"]).exits(0);
    desk.is_as(&before);
    run(&["sh", "rm big"]).says("(the store is on another file system)");
    run(&["undo"]).exits(1).says("big: it was not saved");
    run(&["doctor"]).prints("on another file system");
}

#[test]
fn it_is_private_and_stays_within_max_size() {
    let desk = Desk::with("undo: {maxSize: 300KB}");
    fs::create_dir_all(desk.root.join(STORE)).unwrap();
    let remove = |size: usize| {
        desk.write("work/data", "o".repeat(size));
        let result = desk.result("rm data");
        assert!(desk.stored_bytes() <= 300_000);
        result
    };
    let ids = [0; 4].map(|_| id_of(&remove(100_000)));
    let kept: Vec<_> = desk.runs().iter().map(|it| it["id"].clone()).collect();
    assert_eq!(kept, [ids[3].as_str(), &ids[2]]);
    assert!(
        remove(400_000)["stderr"]
            .as_str()
            .unwrap()
            .contains("undo.maxSize")
    );
    assert_eq!(
        desk.root.join(STORE).metadata().unwrap().mode() & 0o777,
        0o700
    );
}

#[test]
fn old_runs_go_and_the_audit_log_stays() {
    let desk = Desk::new();
    desk.policy("extends: supervised\nallowedCommands: [rm]");
    let old = desk.change("rm README.md");
    std::thread::sleep(Duration::from_millis(1100));
    desk.policy("extends: supervised\nallowedCommands: [rm]\nundo: {keep: 1s}");
    desk.change("rm -r sub");
    assert!(desk.runs().iter().all(|it| it["id"] != old) && !desk.store_holds("# Demo"));
    desk.run(&["history", "--clear"]).exits(0);
    let log = desk.read(&format!("{STORE}/audit.jsonl"));
    assert!(log.contains("rm README.md") && log.contains("rm -r sub"));
}

#[test]
fn a_store_in_format_1_is_read() {
    let desk = Desk::new();
    let sample = crate::go::repository().join("testdata/store-1");
    desk.by_hand(&format!(
        "mkdir -p ../{STORE}; cp -r '{}/undo' ../{STORE}",
        sample.display()
    ));
    desk.run(&["history", "2eeeee"])
        .exits(0)
        .prints("2023-11-14T22:13:27Z  undo 3rrrrr")
        .prints("  deleted   from\n  deleted   removed\n  modified  .git/\n  modified  appended\n")
        .prints("  created   odd\\xff\n")
        .prints("Not saved:\n  lost: it was too large\n");
    desk.run(&["history", "1kkkkk"])
        .exits(0)
        .prints("(interrupted)")
        .prints("  deleted   removed\n");
}
