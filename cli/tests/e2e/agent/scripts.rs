//! An agent's everyday scripts run, and the supervisor judges what their words do not tell.

use serde_json::json;

use super::{sh, unattended};
use crate::go::warm;
use crate::mcp::raw::Client;
use crate::world::{Finish, World};

const UNKNOWN_TARGET: &str = "echo changed > \"$(cat target)\"";

#[test]
fn unknown_targets_in_the_workspace_are_written_and_can_be_undone() {
    let world = unattended("");
    world.write("work/target", "README.md");
    let before = world.snapshot("work");
    let script = format!(
        "{UNKNOWN_TARGET}; grep -rl one sub | xargs sed -i s/one/1/
        cd \"$(echo sub)\" && printf abc | dd of=\"$(echo made)\" status=none"
    );
    sh(&world, &script).exits(0);
    let files = ["work/README.md", "work/sub/notes.txt", "work/sub/made"];
    assert_eq!(
        files.map(|it| world.read(it)),
        ["changed\n", "1\ntwo\n", "abc"]
    );
    world.run(&["undo"]).exits(0);
    assert_eq!(world.snapshot("work"), before);
}

#[test]
fn one_that_turns_out_to_be_outside_is_stopped_by_the_supervisor() {
    let world = unattended("");
    world.write("work/target", "../outside/report.txt");
    let before = world.snapshot("outside");
    for script in [
        UNKNOWN_TARGET,
        "xargs sed -i 1d < target",
        "xargs rm < target",
        "dd if=README.md of=\"$(cat target)\"",
        "cd \"$(xargs dirname < target)\" && touch made",
        "eval \"rm $(cat target)\"",
    ] {
        world.run(&["sh", "--check", script]).exits(0);
        assert_ne!(sh(&world, script).says("write denied").code, 0, "{script}");
        assert_eq!(world.snapshot("outside"), before, "{script}");
    }
}

#[test]
fn an_unknown_command_meets_the_deny_rules_when_it_starts() {
    let world = unattended("deniedCommands: [mkdir]");
    for script in [
        "$(echo TOOL) made",
        "eval \"$(echo TOOL made)\"",
        "echo TOOL made | sh",
        "echo TOOL | xargs -I{} sh -c '{} made'",
    ] {
        sh(&world, &script.replace("TOOL", "mkdir")).says("exec denied: mkdir made");
        assert!(!world.work.join("made").exists(), "{script}");
        sh(&world, &script.replace("TOOL", "touch")).exits(0);
        std::fs::remove_file(world.work.join("made")).unwrap();
    }
}

#[test]
fn a_script_in_the_temp_folder_is_written_and_run() {
    let world = unattended("");
    let script = "cat > ../tmp/try.sh <<'EOF'\n#!/bin/sh\necho ran\nEOF
        chmod +x ../tmp/try.sh && bash <<'EOF'\n../tmp/try.sh\nEOF";
    sh(&world, script).exits(0).prints("ran");
}

#[test]
fn the_shell_loads_a_dotenv_file_only_where_its_values_are_masked() {
    let script = "set -a; . ./.env; sh -c 'echo \"$SHOP\"'";
    let [supervised, unconfined] = ["", "confinement: off"].map(|more| {
        let world = unattended(more);
        world.write("work/.env", "SHOP=corner-shop-42\n");
        sh(&world, script)
    });
    assert_eq!(supervised.exits(0).stdout, "[masked: SHOP]\n");
    assert_eq!(unconfined.exits(126).stdout, "");
}

/// Whether each front end lets the script pass.
fn verdicts(world: &World, script: &str) -> [bool; 6] {
    let passes = |args: &[&str]| world.run(args).code == 0;
    let source = format!(
        "package main\nimport \"os/exec\"\nfunc main() {{
            if err := exec.Command(`bash`, `-c`, `{script}`).Run(); err != nil {{ panic(err) }}
        }}\n"
    );
    let go = |verb| world.gofence(&[verb, "-"]).done_with_input(&source).code == 0;
    let call = json!({"name": "bash", "arguments": {"command": script}});
    let answer = Client::connect(world, &[]).ask("tools/call", call);
    [
        passes(&["sh", script]),
        passes(&["sh", "--check", script]),
        passes(&["explain", "exec", script]),
        go("check"),
        go("run"),
        answer["result"]["structuredContent"]["status"] != "refused",
    ]
}

#[test]
fn with_confinement_off_every_front_end_refuses_it_up_front() {
    warm();
    let world = unattended("confinement: off");
    world.write("work/target", "made");
    assert_eq!(verdicts(&world, UNKNOWN_TARGET), [false; 6]);
    sh(&world, UNKNOWN_TARGET)
        .exits(126)
        .says("confinement: off");
    assert!(!world.work.join("made").exists());
    world.policy("extends: agent");
    assert_eq!(verdicts(&world, UNKNOWN_TARGET), [true; 6]);
    assert_eq!(world.read("work/made"), "changed\n");
}

#[test]
fn gofence_inside_gofence_refuses_it_up_front() {
    let world = unattended("");
    world.write("work/target", "made");
    let gofence = env!("CARGO_BIN_EXE_gofence");
    sh(&world, &format!("'{gofence}' sh '{UNKNOWN_TARGET}'"))
        .exits(126)
        .says("inside gofence");
    assert!(!world.work.join("made").exists());
}

#[test]
fn pgrep_does_not_find_the_script_that_spells_its_pattern() {
    let world = super::unattended("");
    let pattern = format!("sleep 600.{}", std::process::id());
    let script = format!(
        "{pattern} & until pgrep -xf '{pattern}'; do :; done; [ \"$(pgrep -f '{pattern}')\" = $! ] && kill $! && echo alone"
    );
    super::sh(&world, &script).is_undisturbed().prints("alone");
}
