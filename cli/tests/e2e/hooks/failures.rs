//! The agents go ahead when a hook fails, unless it says no. So each failure must say no.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::stand_in::{AGENTS, Reply, StandIn, settings_file};
use crate::world::{Finish, GOFENCE, text};

#[test]
fn a_malformed_event_denies() {
    for name in AGENTS {
        let agent = StandIn::new(name, &[]);
        let good = agent.shell_event("ls");
        let with = |field: &str, value: Value| {
            let mut event = good.clone();
            event[field] = value;
            event.to_string().into_bytes()
        };
        for input in [
            b"".to_vec(),
            b"[]".to_vec(),
            b"{}".to_vec(),
            b"\xff\xfe{".to_vec(),
            good.to_string().as_bytes()[..100].to_vec(),
            with("hook_event_name", "Other".into()),
            with("tool_name", Value::Null),
            with("cwd", "relative".into()),
            with("tool_input", Value::Null),
            with("tool_input", json!({})),
            with("tool_input", json!({"command": ["ls"]})),
            with("tool_input", json!({"command": "ls\0"})),
            with(
                "tool_input",
                json!({"command": "echo a ); touch b; ( echo c"}),
            ),
            with("tool_input", json!({"command": "x".repeat(200_000)})),
        ] {
            let done = agent.world.gofence(&["hook", name]).done_with_input(&input);
            let shown = String::from_utf8_lossy(&input[..input.len().min(900)]);
            assert!(Reply::of(&done).denial.is_some(), "{name}: {shown}");
        }
    }
}

#[test]
fn what_is_not_the_hooks_business_passes() {
    let agent = StandIn::new("claude", &[]);
    let mut other_tool = agent.shell_event("git push");
    other_tool["tool_name"] = "mcp__tracker__run".into();
    let mut monitor = other_tool.clone();
    (monitor["tool_name"], monitor["tool_input"]) = ("Monitor".into(), json!({"ws": {}}));
    // JavaScript can cut a string within a character.
    let cut = agent.write_events("a.txt")[0]
        .to_string()
        .replace("new\\n", "\\ud83d");
    assert!(cut.contains("ud83d"));
    let end = json!({"hook_event_name": "SessionEnd"});
    for event in [
        other_tool.to_string(),
        monitor.to_string(),
        end.to_string(),
        cut,
    ] {
        let done = agent.hook("PreToolUse").done_with_input(event);
        assert_eq!(done.exits(0).stdout, "");
    }
    monitor["tool_input"] = json!({"command": "git push"});
    assert!(agent.send(&monitor).denial.is_some());
}

#[test]
fn a_bad_policy_denies_and_names_the_fault() {
    for mut agent in StandIn::all(&[]) {
        let event = agent.shell_event("touch made");
        let passed = agent
            .send(&event)
            .input
            .unwrap_or(event["tool_input"].clone());
        agent.world.policy("allowedPath: [x]\n");
        assert!(agent.shell("ls").unwrap_err().contains("allowedPaths"));
        assert!(
            agent
                .write("README.md", "x")
                .unwrap_err()
                .contains("allowedPaths")
        );
        // It broke while the user was being asked.
        agent
            .execute(passed["command"].as_str().unwrap())
            .exits(125);
        assert!(!agent.world.work.join("made").exists());
    }
}

#[test]
fn a_gofence_that_crashes_or_is_gone_denies_and_runs_nothing() {
    for mut agent in StandIn::all(&[]) {
        let event = agent.shell_event("touch made");
        let passed = agent
            .send(&event)
            .input
            .unwrap_or(event["tool_input"].clone());
        let broken = agent.world.root.join("broken-gofence");
        let swap = |it: &str| it.replace(GOFENCE, text(&broken));
        let files = [
            settings_file(agent.agent),
            ".claude/hooks/gofence-shell".into(),
        ];
        for file in files.map(|it| agent.world.home.join(it)) {
            if let Ok(old) = fs::read_to_string(&file) {
                fs::write(file, swap(&old)).unwrap();
            }
        }
        for program in [None, Some("kill -KILL $$"), Some("exit 1")] {
            if let Some(program) = program {
                fs::write(&broken, format!("#!/bin/sh\n{program}\n")).unwrap();
                fs::set_permissions(&broken, fs::Permissions::from_mode(0o755)).unwrap();
            }
            assert!(agent.shell("ls").is_err());
            let done = agent.execute(&swap(passed["command"].as_str().unwrap()));
            assert!(done.code != 0 && !agent.world.work.join("made").exists());
        }
    }
}

#[test]
fn a_command_that_cannot_be_stored_is_refused() {
    for mut agent in StandIn::all(&[]) {
        agent.world.write("home/.local/state", "in the way");
        assert!(agent.shell("ls").unwrap_err().contains("XDG_STATE_HOME"));
    }
}
