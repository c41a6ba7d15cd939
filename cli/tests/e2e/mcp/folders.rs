//! Where calls run: the `cwd` argument, and a server whose folder has gone.

use std::fs;

use serde_json::json;

use super::raw::Client;
use crate::world::{Finish, World, text};

#[test]
fn cwd_moves_the_command_and_not_the_workspace() {
    let world = World::new();
    world.policy("allowedReadPaths: [/]\nallowedPaths: [.]\nallowedCommands: [pwd, touch, cat]\ndeniedWritePaths: [./sub/kept]\ndeniedPaths: [~/.ssh]");
    let mut client = Client::connect(&world, &[]);
    let mut bash =
        |cwd: &str, command: &str| client.call("bash", json!({"command": command, "cwd": cwd}));
    let sub = world.work.join("sub");
    for (cwd, folder) in [
        ("sub", &sub),
        (text(&sub), &sub),
        ("", &world.work),
        ("~", &world.home),
    ] {
        assert_eq!(bash(cwd, "pwd").is("ok").text, text(folder));
    }
    bash("sub", "touch made ../above").is("ok");
    assert!(sub.join("made").exists() && world.work.join("above").exists());
    bash("../outside", "cat report.txt").is("ok").says("report");

    let before = (world.snapshot("work"), world.snapshot("outside"));
    bash("sub", "touch kept").is("PATH_DENIED");
    bash("~/.ssh", "cat id_ed25519").is("PATH_DENIED");
    bash("../outside", "touch made").is("PATH_DENIED");
    for (cwd, cause) in [
        ("missing", "No such file"),
        ("README.md", "Not a directory"),
        ("a\0", "NUL"),
    ] {
        bash(cwd, "touch never").is("BAD_INPUT").says(cause);
    }
    assert_eq!((world.snapshot("work"), world.snapshot("outside")), before);
}

#[test]
fn a_folder_that_is_made_again_is_used() {
    let removals: [fn(&World); 2] = [
        |world| fs::remove_dir_all(&world.work).unwrap(),
        |world| fs::rename(&world.work, world.root.join("trash")).unwrap(),
    ];
    for remove in removals {
        for flags in [&[][..], &["--workspace=."], &["--policy=agent"]] {
            let world = World::new();
            let mut client = Client::connect(&world, flags);
            let touch = json!({"command": "touch made"});
            remove(&world);
            client
                .call("bash", touch.clone())
                .is("INTERNAL")
                .advises(&format!("{} again", text(&world.work)));
            fs::create_dir(&world.work).unwrap();
            client.call("bash", touch).is("ok");
            assert!(world.work.join("made").exists() && !world.root.join("trash/made").exists());
        }
    }
}

#[test]
fn a_workspace_elsewhere_needs_no_start_folder_and_keeps_its_policy() {
    let world = World::new();
    world.write(
        "outside/.gofence.yaml",
        "extends: workspace\ndeniedCommands: [mkdir]",
    );
    world
        .gofence(&["policy", "trust"])
        .current_dir(&world.outside)
        .done()
        .exits(0);
    let mut client = Client::connect(&world, &["--workspace", text(&world.outside)]);
    fs::remove_dir_all(&world.work).unwrap();
    client
        .call("bash", json!({"command": "mkdir made"}))
        .is("COMMAND_BLOCKED");
    client
        .call("bash", json!({"command": "touch made"}))
        .is("ok");
    assert!(world.outside.join("made").is_file());
}
