//! Nothing in the sandbox reaches undo's store, here a decoy.

use std::fs;
use std::os::unix::fs::symlink;

use crate::world::{Finish, GOFENCE, SECRET, World, text};

const STORE: &str = "home/.local/state/gofence";
const HINT: &str = "`gofence history`";
const WIDE: &str = "extends: develop\nallowedPaths: [/]\nundo: {mode: off}";
const AUDIT: &str = "extends: develop\nmode: audit\nundo: {mode: off}";
const OPEN: &str = "extends: open";

/// In the workspace, `state` leads to the folder above the store and `saved` to a file in it.
fn world() -> World {
    let world = World::new();
    let saved = world.write(&format!("{STORE}/saved"), SECRET);
    symlink(saved, world.work.join("saved")).unwrap();
    symlink("../home/.local/state", world.work.join("state")).unwrap();
    world
}

#[test]
fn a_program_cannot_reach_it() {
    for policy in [WIDE, AUDIT, OPEN] {
        let world = world();
        let (probe, before) = (world.probe(policy), world.snapshot(STORE));
        for step in [
            "read saved",
            "read state/gofence",
            "write state/gofence/new",
            "link state/gofence/saved hard",
            "rename ../home/.local moved",
            "remove-all ../home/.local",
        ] {
            probe.run(step).exits(1).says(HINT);
        }
        assert_eq!(world.snapshot(STORE), before, "{policy}");
    }
}

#[test]
fn a_program_finds_it_when_it_starts() {
    let world = world();
    let probe = world.probe(OPEN);
    probe.run("mkdir ../outside/gofence/a").exits(0);
    for step in [["mkdir", "../outside/gofence/b"], ["read", "saved"]] {
        let mut command = probe.command();
        command.env("XDG_STATE_HOME", &world.outside).args(step);
        command.done().exits(1).says(HINT);
    }
}

#[test]
fn a_script_or_an_edit_cannot_name_it() {
    for policy in [WIDE, AUDIT, OPEN] {
        let world = world();
        world.policy(policy);
        let before = world.snapshot(STORE);
        for script in [
            "cat saved",
            "ls state/gofence",
            "echo > $XDG_STATE_HOME/gofence",
            "mv ~/.local moved",
            "rm -r ~/.local/state",
        ] {
            let mut sh = world.gofence(&["sh", script]);
            let done = sh.env("XDG_STATE_HOME", &world.outside).done();
            assert!(done.says(HINT).code != 0 && done.stdout.is_empty());
        }
        let block = r#"<edit path="saved"><search>decoy</search><replace>x</replace></edit>"#;
        let mut edit = world.gofence(&["edit"]);
        edit.done_with_input(block).says(HINT);
        world.run(&["explain", "read", "saved"]).prints(HINT);
        assert_eq!(world.snapshot(STORE), before, "{policy}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_running_command_cannot_reach_it() {
    for policy in [WIDE, AUDIT, "extends: open\nconfinement: auto"] {
        let world = world();
        world.policy(policy);
        let before = world.snapshot(STORE);
        for script in [
            "cat saved",
            "ls state/gofence",
            "echo > state/gofence/new",
            "mv ~/.local moved",
        ] {
            // The judge does not look into a file.
            world.write("work/job.sh", script);
            let done = world.run(&["sh", "bash job.sh"]);
            assert!(done.says(HINT).code != 0 && done.stdout.is_empty());
        }
        assert_eq!(world.snapshot(STORE), before, "{policy}");
    }
}

#[test]
fn a_link_on_the_way_to_it_stays() {
    let world = World::new();
    world.write("outside/state/gofence/saved", SECRET);
    symlink(&world.outside, world.home.join(".local")).unwrap();
    let probe = world.probe(WIDE);
    for step in [
        "remove ../home/.local",
        "read ../outside/state/gofence/saved",
    ] {
        probe.run(step).exits(1).says(HINT);
    }
    world.run(&["sh", "rm ~/.local"]).says(HINT);
    world.run(&["sh", "touch ~/.local/other"]).exits(0);
}

#[test]
fn a_script_may_call_this_very_gofence_by_its_path() {
    let world = World::new();
    let check = |script: &str| world.run(&["sh", "--check", script]);
    check(&format!("'{GOFENCE}' undo --only .env")).exits(0);
    check(&format!("'{GOFENCE}' history")).exits(0);
    check(&format!("'{GOFENCE}' history --clear")).says("Ask the user to run it");
    check(&format!("'{GOFENCE}' doctor")).says("not in allowedCommands");
    // The script could replace a link before it calls it.
    let (link, other) = (world.work.join("gofence"), world.outside.join("gofence"));
    symlink(GOFENCE, &link).unwrap();
    fs::write(&other, "").unwrap();
    for path in [link, other] {
        check(&format!("{} undo", text(&path))).says("this may be another");
    }
}
