//! The undo and history tools.

use serde_json::{Value, json};

use super::raw::Client;
use crate::world::{SECRET, World};

fn run(client: &mut Client, command: &str) -> Value {
    client
        .call("bash", json!({"command": command}))
        .is("ok")
        .object["run"]
        .clone()
}

#[test]
fn a_run_is_listed_shown_and_undone() {
    let world = World::new();
    let mut client = Client::connect(&world, &["--policy=develop"]);
    client.call("history", json!({})).is("ok").says("No run");
    client.call("undo", json!({})).is("UNDO_FAILED");
    let before = world.snapshot("work");
    let id = run(&mut client, "rm -r sub; echo oops > README.md");

    client
        .call("history", json!({"run": ""}))
        .says(id.as_str().unwrap())
        .says("1 deleted, 1 modified");
    client
        .call("history", json!({"run": id}))
        .says("deleted   sub/notes.txt");
    client
        .call("history", json!({"run": id, "diff": true}))
        .says("-# Demo\n+oops");
    client
        .call("history", json!({"diff": true}))
        .is("BAD_INPUT")
        .says("needs `run`");
    client
        .call("history", json!({"clear": true}))
        .is("BAD_INPUT");
    client
        .call("history", json!({"run": "--clear"}))
        .is("COMMAND_BLOCKED");

    client
        .call("undo", json!({"dryRun": true}))
        .is("ok")
        .says("Would undo");
    assert!(!world.work.join("sub").exists());
    client
        .call("undo", json!({"run": id, "only": ["sub"]}))
        .is("ok")
        .says("recovered sub/notes.txt");
    assert_eq!(world.read("work/README.md"), "oops\n");

    world.write("work/README.md", "later work\n");
    client
        .call("undo", json!({}))
        .is("UNDO_FAILED")
        .advises("later work");
    assert_eq!(world.read("work/README.md"), "later work\n");
    let forced = client.call("undo", json!({"force": true}));
    assert_eq!(world.snapshot("work"), before);
    client
        .call("undo", json!({"run": forced.is("ok").object["run"]}))
        .is("ok");
    assert_eq!(world.read("work/README.md"), "later work\n");
}

#[test]
fn the_policy_holds_for_both() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    world.policy("extends: develop");
    let id = run(
        &mut client,
        &format!("echo {SECRET} > sub/notes.txt; rm README.md"),
    );
    let before = world.snapshot("work");
    for (policy, expected) in [
        ("extends: read-only", "PATH_DENIED"),
        ("extends: develop\ndeniedWritePaths: [./sub]", "PATH_DENIED"),
        (
            "extends: develop\ndeniedCommands: [gofence undo]",
            "COMMAND_BLOCKED",
        ),
        ("extends: develop\ndeniedPaths: [./sub]", "PATH_DENIED"),
    ] {
        world.policy(policy);
        client.call("undo", json!({"force": true})).is(expected);
        client.call("history", json!({})).is("ok");
        assert_eq!(world.snapshot("work"), before, "{policy}");
    }
    for (tool, arguments) in [
        ("history", json!({})),
        ("history", json!({"run": id})),
        ("history", json!({"run": id, "diff": true})),
        ("undo", json!({"dryRun": true})),
    ] {
        let shown = format!("{:?}", client.call(tool, arguments));
        assert!(
            !shown.contains(SECRET) && !shown.contains("notes.txt"),
            "{shown}"
        );
    }
    client
        .call("history", json!({"run": id}))
        .says("README.md")
        .says("hides 1");

    // The tools need no rule for commands.
    world.policy("extends: locked\nallowedPaths: [.]");
    client
        .call("history", json!({"run": id, "diff": true}))
        .says(SECRET);
    client.call("undo", json!({})).is("ok");
    assert_eq!(world.read("work/sub/notes.txt"), "one\ntwo\n");
}

#[test]
fn another_workspaces_run_is_out_of_reach() {
    let world = World::new();
    let mut other = Client::connect(&world, &["--policy=develop", "--workspace=../outside"]);
    let call = json!({"run": run(&mut other, "rm report.txt")});
    let mut client = Client::connect(&world, &["--policy=develop"]);
    for tool in ["history", "undo"] {
        client.call(tool, call.clone()).is("UNDO_FAILED");
    }
    assert!(!world.outside.join("report.txt").exists());
    other.call("undo", call).is("ok");
    assert_eq!(world.read("outside/report.txt"), "report\n");
}
