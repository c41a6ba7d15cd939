//! The audit log, and `gofence audit`.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::world::{Finish, World, text};

fn logging(detail: &str, more: &str) -> World {
    let world = World::new();
    world.policy(&format!(
        "extends: workspace\naudit: {{file: ~/logs/audit.jsonl, detail: {detail}}}\n{more}"
    ));
    world
}

fn records(world: &World) -> Vec<Value> {
    world
        .read("home/logs/audit.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn events(records: &[Value]) -> Vec<&str> {
    records
        .iter()
        .map(|record| record["event"].as_str().unwrap())
        .collect()
}

#[test]
fn full_detail_records_denials_approvals_and_exit_codes() {
    let world = logging("full", "interactive: true\napprover: ['true']");
    world.run(&["sh", "git push"]).exits(126);
    world
        .run(&["sh", "mkfifo pipe; grep -r PASSWORD sub . --exclude=pipe"])
        .exits(2);
    let records = records(&world);
    assert_eq!(
        events(&records),
        ["denial", "approval", "command", "denial", "exit"]
    );
    assert!(
        records
            .iter()
            .all(|record| record["version"] == 1 && record["workspace"] == text(&world.work))
    );
    assert_eq!(
        (
            &records[0]["kind"],
            &records[1]["kind"],
            &records[1]["allowed"]
        ),
        (&"denied".into(), &"unlisted".into(), &true.into())
    );
    assert_eq!(
        (&records[3]["target"], &records[3]["argv"][0]),
        (&text(&world.work.join(".env")).into(), &"grep".into())
    );
    assert_eq!(records[4]["exitCode"], 2);
    assert_eq!(
        world
            .home
            .join("logs/audit.jsonl")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn patterns_record_no_path_or_argument() {
    let world = logging("patterns", "");
    for script in [
        "echo private",
        "echo x > ../outside/private",
        "private-tool",
        "git push private",
        "grep -r private .",
    ] {
        world.run(&["sh", script]);
    }
    let log = world.read("home/logs/audit.jsonl");
    assert!(
        !log.contains("private") && !log.contains(text(&world.root)),
        "{log}"
    );
    assert!(
        log.contains("allowedPaths") && log.contains("deniedPaths: .env"),
        "{log}"
    );
}

#[test]
fn a_program_logs_its_denials_and_its_commands_exit_codes() {
    let world = logging("full", "");
    for mut parent in world.parents(&["run", "grep", "-q", "absent", "README.md"]) {
        parent.done().prints("exit status 1");
    }
    for mut parent in world.parents(&["write", "../outside/new"]) {
        parent.done().prints("write denied");
    }
    let records = records(&world);
    assert_eq!(
        events(&records),
        ["command", "exit", "command", "exit", "denial", "denial"]
    );
    assert_eq!(
        records
            .iter()
            .filter(|record| record["exitCode"] == 1)
            .count(),
        2
    );
    assert!(
        records
            .iter()
            .all(|record| record["source"].as_str().unwrap().starts_with("main.go:"))
    );
}

#[test]
fn what_cannot_be_logged_is_refused() {
    let world = logging("full", "mode: audit");
    let parents = world.parents(&["write", "../outside/new"]);
    world.write("home/logs", "a file where the folder should be");
    world
        .run(&["sh", "touch ran"])
        .exits(126)
        .says("the audit log");
    for mut parent in parents {
        parent.done().prints("cannot be written");
    }
    assert!(!world.work.join("ran").exists() && !world.outside.join("new").exists());
}

#[test]
fn no_command_can_change_the_log() {
    let world = logging("full", "allowedCommands: [./job]\nallowedPaths: [~/logs]");
    world
        .job("echo forged >> ~/logs/audit.jsonl; rm ~/logs/audit.jsonl")
        .done()
        .says("never writable");
    assert_eq!(
        events(&records(&world)),
        ["command", "denial", "denial", "exit"]
    );
}

#[test]
fn concurrent_runs_leave_whole_lines() {
    let world = logging("full", "");
    let script = format!("true {}", "x".repeat(20_000));
    let runs: Vec<_> = (0..8)
        .map(|_| world.gofence(&["sh", &script]).spawn().unwrap())
        .collect();
    assert!(
        runs.into_iter()
            .all(|mut run| run.wait().unwrap().success())
    );
    assert_eq!(records(&world).len(), 16);
}

#[test]
fn the_summary_counts_rules_and_retries_despite_a_torn_line() {
    let world = logging("patterns", "");
    world.run(&["audit"]).exits(0).prints("no records");
    for script in ["touch ../outside/x", "touch ../outside/x", "false"] {
        world.run(&["sh", script]);
    }
    world.write(
        "home/logs/audit.jsonl",
        world.read("home/logs/audit.jsonl") + r#"{"version":1,"ti"#,
    );
    world
        .run(&["audit"])
        .exits(0)
        .prints("      2        1  write      allowedPaths")
        .says("line 5 is cut short");
    world
        .run(&["audit", "README.md"])
        .exits(125)
        .says("no audit record");
    world
        .run(&["audit", "missing"])
        .exits(125)
        .says("cannot read");
    World::new().run(&["audit"]).exits(125).says("audit.file");
}
