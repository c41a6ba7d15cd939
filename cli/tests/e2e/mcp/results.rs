//! A result fits one message, and its advice outlasts what clients cut. The client here checks the
//! size of every message.

use serde_json::json;

use super::raw::{Client, ToolResult};
use crate::edit::block;
use crate::world::World;

/// Claude Code shows only an object of this size, Codex the start of it, and others the end of the text.
#[track_caller]
fn assert_survives(result: &ToolResult, advice: &str) {
    let (object, text) = (
        result.object.to_string().into_bytes(),
        result.text.as_bytes(),
    );
    assert!(
        object.len() < 41_000 && text.len() <= 40_000,
        "{} and {}",
        object.len(),
        text.len()
    );
    for kept in [
        &object[..object.len().min(5_000)],
        &text[text.len().saturating_sub(5_000)..],
    ] {
        let kept = String::from_utf8_lossy(kept);
        assert!(kept.contains(advice), "no {advice:?} in {kept}");
    }
}

#[test]
fn long_output_keeps_its_head_and_tail() {
    let world = World::new();
    let mut client = Client::connect(&world, &["--policy=develop"]);
    for filler in ["seq 400000", "head -c 3000000 /dev/zero"] {
        let command = format!("f() {{ echo first; {filler}; echo last; }}; f; f >&2");
        let result = client.call("bash", json!({"command": command}));
        assert_eq!(result.is("ok").object["truncated"], true);
        for stream in ["stdout", "stderr"] {
            let text = result.object[stream].as_str().unwrap();
            assert!(
                text.starts_with("first\n")
                    && text.ends_with("last\n")
                    && text.contains("bytes left out")
            );
        }
        assert!(result.text.starts_with("first\n") && result.text.ends_with("last"));
    }
    let whole = client.call("bash", json!({"command": "seq 100000"})).object;
    assert_eq!(whole["stdout"].as_str().unwrap().lines().count(), 100_000);
    assert_eq!(whole["truncated"], false);

    let endless = client.call("bash", json!({"command": "cat /dev/zero"}));
    assert_survives(endless.is("LIMIT_REACHED"), "Do less in one call");
}

#[test]
fn the_undo_line_and_the_hints_outlast_long_output() {
    let world = World::new();
    let mut client = Client::connect(&world, &["--policy=develop"]);
    for (end, expected) in [("true", "ok"), ("false", "PATH_DENIED")] {
        world.write("work/sub/notes.txt", "notes");
        let command = format!("seq 200000; grep -rs PASSWORD .; rm -r sub; seq 200000 >&2; {end}");
        let result = client.call("bash", json!({"command": command}));
        let run = result.is(expected).object["run"].as_str().unwrap();
        let hint = result.object["denials"][0]["hint"].as_str().unwrap();
        for advice in [
            &format!("If that was a mistake: gofence undo {run}"),
            "call the undo tool",
            hint,
        ] {
            assert_survives(result.advises(advice), advice);
        }
        assert_eq!(result.text.matches("If that was a mistake").count(), 1);
    }
}

#[test]
fn long_diffs_refusals_and_errors_fit_too() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    let long = "\u{1}".repeat(1_000_000);
    world.write("work/long.txt", format!("old {}\n", "é".repeat(1_000_000)));
    client
        .call("edit", json!({"edits": block("long.txt", "old", "new")}))
        .is("ok")
        .says("-old é");

    let refused = client.call(
        "bash",
        json!({"command": format!("git push '{}'", &long[..90_000])}),
    );
    assert_survives(refused.is("COMMAND_BLOCKED"), "stop and ask the user");
    let paths = Vec::from_iter((0..2000).map(|n| format!("/{n}")));
    let refused = client.call(
        "bash",
        json!({"command": format!("cd ../outside; touch .{}", paths.join(" ."))}),
    );
    assert_survives(refused.is("PATH_DENIED"), "stop and ask the user");
    let unknown = client.call("bash", json!({"command": "true", &long: 1}));
    assert_survives(unknown.is("BAD_INPUT"), "Correct the call");

    assert_eq!(
        client.ask("tools/call", json!({"name": long}))["error"]["code"],
        -32602
    );
    assert_eq!(client.ask(&long, json!({}))["error"]["code"], -32601);
}
