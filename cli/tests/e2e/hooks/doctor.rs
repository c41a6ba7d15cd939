//! What `doctor` says of each agent's hook.

use super::stand_in::{AGENTS, StandIn, settings_file};
use crate::world::{Finish, GOFENCE, World, text};

fn trusted(agent: &'static str) -> StandIn {
    let world = World::new();
    let folders = format!("{{\"{}\": \"TRUST_PARENT\"}}", text(&world.outside));
    world.write("home/.gemini/trustedFolders.json", folders);
    StandIn::in_world(world, agent, &[])
}

#[test]
fn a_hook_is_missing_then_live_and_then_called() {
    for name in AGENTS {
        let missing = format!("not installed (gofence setup {name})");
        World::new().run(&["doctor"]).exits(0).prints(&missing);
        let mut agent = trusted(name);
        let doctor = agent.world.run(&["doctor"]);
        doctor
            .exits(0)
            .prints("and live, under preset agent")
            .prints("has not called it yet");
        agent.shell("true").unwrap();
        agent.world.run(&["doctor"]).prints("last called at 20");
    }
}

#[test]
fn a_hook_that_will_not_work_is_a_problem_with_its_cause() {
    let (claude, codex, gemini) = (
        settings_file("claude"),
        settings_file("codex"),
        settings_file("gemini"),
    );
    let config = ".codex/config.toml";
    for (name, file, old, new, cause) in [
        (
            "claude",
            &*claude,
            "{",
            "{\"disableAllHooks\": true,",
            "disableAllHooks",
        ),
        ("claude", &claude, "{", "{ // mine\n", "comments"),
        (
            "claude",
            &claude,
            GOFENCE,
            "/gone/gofence",
            "no /gone/gofence",
        ),
        (
            "claude",
            &claude,
            "/.claude/hooks",
            "/gone/hooks",
            "is gone",
        ),
        ("claude", &claude, "Read|", "", "leaves out some tools"),
        (
            "claude",
            &claude,
            "hook claude",
            "hook claude --policy /gone.yaml",
            "bad policy",
        ),
        ("codex", &codex, "600", "60", "does not trust"),
        ("codex", &codex, "{", "\u{feff}{", "byte-order mark"),
        ("codex", config, "trusted_hash", "other", "does not trust"),
        (
            "codex",
            config,
            "trusted_hash",
            "enabled = false\ntrusted_hash",
            "switched off",
        ),
        (
            "codex",
            config,
            "[",
            "[features]\nhooks = false\n[",
            "switches hooks off",
        ),
        (
            "gemini",
            &gemini,
            "{",
            "{\"hooksConfig\": {\"enabled\": false},",
            "hooksConfig",
        ),
        (
            "gemini",
            ".gemini/trustedFolders.json",
            "TRUST_PARENT",
            "TRUST_FOLDER",
            "until you trust it",
        ),
    ] {
        let (world, file) = (trusted(name).world, format!("home/{file}"));
        world.write(
            &file,
            world
                .read(&file)
                .replacen(old, new, if old.len() == 1 { 1 } else { 9 }),
        );
        world
            .run(&["doctor"])
            .exits(125)
            .prints("NOT LIVE")
            .prints(cause);
    }
}

#[test]
fn a_projects_hook_shows_from_below_and_needs_codexs_trust() {
    let world = World::new();
    world
        .run(&["setup", "codex", "--project"])
        .exits(0)
        .prints("trust the project");
    let trust = format!(
        "[projects.\"{}\"]\ntrust_level = \"trusted\"\n",
        text(&world.work)
    );
    world.write(
        "home/.codex/config.toml",
        world.read("home/.codex/config.toml") + &trust,
    );
    let mut doctor = world.gofence(&["doctor"]);
    let done = doctor.current_dir(world.work.join("sub")).done();
    done.exits(0).prints("work/.codex/hooks.json, and live");
}

#[test]
fn a_subfolder_has_the_projects_hook_only_where_the_agent_looks_up() {
    let world = World::new();
    let doctor_in_sub = || {
        let mut doctor = world.gofence(&["doctor"]);
        doctor.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        doctor.current_dir(world.work.join("sub")).done()
    };
    world.run(&["setup", "claude", "--project"]).exits(0);
    doctor_in_sub()
        .exits(125)
        .prints("Claude Code reads it only when started in");
    world.command("git").args(["init", "-q"]).done().exits(0);
    doctor_in_sub().exits(0).prints("and live");
    world
        .run(&["setup", "gemini", "--project"])
        .prints("subfolder");
    doctor_in_sub()
        .exits(125)
        .prints("Gemini CLI reads it only when started in");
}

#[test]
fn following_the_advice_mends_the_hook() {
    let world = World::new();
    let setup = ["setup", "claude", "--project", "--policy", "develop"];
    world.run(&setup).exits(0);
    let script = world.work.join(".claude/hooks/gofence-shell");
    world.command("chmod").arg("-x").arg(script).done().exits(0);
    world
        .run(&["doctor"])
        .exits(125)
        .prints(&format!("`gofence {}`", setup.join(" ")));
    world.run(&setup).exits(0);
    world
        .run(&["doctor"])
        .exits(0)
        .prints("live, under preset develop");
    world
        .run(&setup[..3])
        .prints("no longer has --policy develop");
}
