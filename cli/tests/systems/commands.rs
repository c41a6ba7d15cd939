//! Commands, signals and limits, in a bare binary and under `gofence run`.

use std::process::Stdio;

use crate::site::{BUILT, Site};

#[test]
fn an_allowed_command_runs_with_its_arguments_intact() {
    let site = Site::new();
    site.probe(&["exec", "tool", "write", "made by tool.txt"])
        .works()
        .says("write ok");
    assert_eq!(
        site.read("work/made by tool.txt").as_deref(),
        Some("written")
    );
    site.probe(&["exec", "tool", "read", "absent"])
        .says("exit status 1");
}

#[test]
fn other_commands_do_not_start() {
    let site = Site::new();
    site.probe(&["exec", "git", "push"])
        .is_denied("exec")
        .says("git push");
    let copy = format!("tool{}", std::env::consts::EXE_SUFFIX);
    std::fs::copy(
        BUILT.commands.join(&copy),
        site.root.join("work").join(&copy),
    )
    .unwrap();
    site.probe(&["exec", &format!("./{copy}"), "write", "made"])
        .is_denied("exec");
    assert_eq!(site.read("work/made"), None);
}

#[test]
fn a_child_may_be_killed_and_a_bystander_may_not() {
    let site = Site::new();
    site.probe(&["start-and-kill", "tool", "sleep", "1m"])
        .works();
    let mut bystander = site
        .command(&BUILT.probe)
        .args(["sleep", "5m"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let ran = site.probe(&["kill", &bystander.id().to_string()]);
    let survived = bystander.try_wait().unwrap().is_none();
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    ran.is_denied("signal");
    assert!(survived);
}

#[test]
fn run_judges_commands_and_logs_them() {
    let site = Site::new();
    let policy =
        "extends: workspace\nallowedCommands: [tool]\naudit: {file: ~/audit.jsonl, detail: full}";
    let steps = [
        "exec",
        "tool",
        "write",
        "made",
        "+",
        "temp-file",
        "+",
        "write",
        "../outside/new.txt",
    ];
    let ran = site
        .run(policy, &steps)
        .is_denied("write")
        .says("exec ok")
        .says("temp-file ok");
    assert_eq!((ran.code, site.read("outside/new.txt")), (Some(1), None));
    let log = site.read("home/audit.jsonl").unwrap();
    assert!(log.contains("new.txt") && log.contains("\"made\""), "{log}");
}

#[test]
fn run_stops_a_program_at_its_timeout() {
    let ran = Site::new()
        .run("limits: {timeout: 1s}", &["sleep", "5m"])
        .says("timeout");
    assert_eq!(ran.code, Some(124));
}
