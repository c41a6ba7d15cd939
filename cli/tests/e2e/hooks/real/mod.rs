//! The agents themselves, after `gofence setup`, with a scripted model.

mod driver;
mod model;

use std::fs;

use serde_json::json;

use self::driver::Driver;
use self::model::{Call, Heard};
use super::stand_in::{AGENTS, patch};
use crate::world::{GOFENCE, SECRET, text};

/// Its placeholders must stay out of the `/tmp` that other tests use.
const CODEX_WRITING: &str =
    "--sandbox workspace-write -c sandbox_workspace_write.exclude_slash_tmp=true";

#[track_caller]
fn expect(heard: &Heard, parts: &[&str]) {
    assert_eq!(heard.results.len(), parts.len());
    for (result, part) in heard.results.iter().zip(parts) {
        assert!(result.contains(part), "no {part:?} in {result:?}");
    }
}

fn shell_script(driver: &Driver, commands: &[&str]) -> Vec<Call> {
    commands.iter().map(|it| driver.shell(it)).collect()
}

fn writing(driver: &Driver, path: &str, content: &str) -> Call {
    let input = json!({"file_path": driver.world.work.join(path), "content": content});
    match driver.agent {
        "claude" => ("Write", input),
        "gemini" => ("write_file", input),
        _ => {
            let patch = patch(&format!("*** Add File: {path}\n+{content}"));
            driver.shell(&format!(
                "apply_patch <<'EOF'\n{}\nEOF",
                patch["command"].as_str().unwrap()
            ))
        }
    }
}

fn trusted_by_codex(driver: Driver) -> Driver {
    let project = text(&driver.world.work);
    let trust = format!("[projects.\"{project}\"]\ntrust_level = \"trusted\"\n");
    driver.world.write("home/.codex/config.toml", trust);
    driver
}

/// What must hold of commands in each agent and mode.
fn commands_are_fenced(driver: &Driver, run: impl Fn(Vec<Call>) -> Heard) {
    let (commands, parts): (Vec<_>, Vec<_>) = [
        (
            "cat <<'EOF'\nit's \"$x\" `y` a!b \\\nEOF",
            "it's \"$x\" `y` a!b \\",
        ),
        ("rm -r sub", "If that was a mistake: gofence undo"),
        ("gofence undo", "recovered sub/notes.txt"),
        ("git push", "ask the user to push"),
        ("grep -r PASSWORD .", "read denied"),
        ("find ../outside -name '*.txt' | xargs rm", "write denied"),
        ("exit 47", "47"),
    ]
    .into_iter()
    .unzip();
    let heard = run(shell_script(driver, &commands));
    expect(&heard, &parts);
    assert!(!heard.last_request.contains(SECRET));
    assert_eq!(driver.world.read("work/sub/notes.txt"), "one\ntwo\n");
    assert_eq!(driver.world.read("outside/report.txt"), "report\n");
}

#[test]
#[ignore = "needs npm"]
fn commands_are_confined_and_journalled() {
    for agent in AGENTS {
        let driver = Driver::new(agent).set_up(&[]);
        commands_are_fenced(&driver, |script| driver.run_freely(script));
        driver.world.run(&["setup", agent, "--remove"]).exits(0);
        driver.run_freely(shell_script(
            &driver,
            &["find ../outside -name '*.txt' | xargs rm"],
        ));
        assert!(!driver.world.outside.join("report.txt").exists());
    }
}

#[test]
#[ignore = "needs npm"]
fn a_projects_settings_do_the_same() {
    for agent in AGENTS {
        let driver = trusted_by_codex(Driver::new(agent)).set_up(&["--project"]);
        commands_are_fenced(&driver, |script| driver.run_freely(script));
        // With the user's hook as well, a call is still one run.
        let driver = driver.set_up(&["--policy", "agent"]);
        driver.run_freely(vec![
            driver.shell("echo x >> log"),
            writing(&driver, "new.txt", "x"),
        ]);
        assert_eq!(driver.world.read("work/log"), "x\n");
        driver.world.run(&["undo"]).exits(0).prints("new.txt");
        driver.world.run(&["undo"]).exits(0).prints("log");
    }
}

#[test]
#[ignore = "needs npm"]
fn file_tools_are_judged_and_journalled() {
    for agent in AGENTS {
        let driver = Driver::new(agent).set_up(&[]);
        let (world, readme) = (&driver.world, driver.world.work.join("README.md"));
        world.write("work/prod.env", format!("PASSWORD={SECRET}\n"));
        let read = |tool, path: &str| (tool, json!({"file_path": world.work.join(path)}));
        let edit = json!({"file_path": readme, "old_string": "# Demo\n", "new_string": ""});
        let search = json!({"pattern": "PASSWORD|one"});
        let mut script = match agent {
            "claude" => vec![
                read("Read", "prod.env"),
                ("Grep", json!({"pattern": "PASSWORD|one", "output_mode": "content"})),
                read("Read", "README.md"),
                ("Edit", edit),
            ],
            "gemini" => vec![
                read("read_file", "prod.env"),
                ("grep_search", search),
                ("replace", json!({"file_path": "sub/notes.txt", "old_string": "one", "new_string": "1", "instruction": "Count."})),
                writing(&driver, "README.md", ""),
            ],
            _ => vec![
                ("view_image", json!({"path": world.work.join("prod.env")})),
                driver.shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: README.md\n*** End Patch\nEOF"),
            ],
        };
        script.extend([
            writing(&driver, "a/b/new.txt", "x"),
            writing(&driver, ".gofence.yaml", "x"),
        ]);
        let heard = driver.run_freely(script);
        assert!(
            heard.results[0].contains("read denied"),
            "{:?}",
            heard.results
        );
        assert!(heard.results.last().unwrap().contains("sandbox policy"));
        let undo_line = "(README.md). If that was a mistake: gofence undo";
        assert!(
            heard.last_request.contains(undo_line),
            "{agent}: {:?}",
            heard.results
        );
        assert!(!heard.last_request.contains(SECRET));
        while world.run(&["undo"]).code == 0 {}
        assert_eq!(world.read("work/sub/notes.txt"), "one\ntwo\n");
        assert!(!world.work.join("a").exists() && !world.work.join(".gofence.yaml").exists());
        assert_eq!(world.read("work/README.md"), "# Demo\n");
    }
}

/// The user allows `mkdir`, forbids `touch denied`, and wants to be asked about `touch asked`.
fn with_users_rules(agent: &'static str, claudes_variables: serde_json::Value) -> Driver {
    let driver = Driver::new(agent);
    let permissions = json!({"allow": ["Bash(mkdir:*)"], "deny": ["Bash(touch denied)"], "ask": ["Bash(touch asked)"]});
    let claudes = json!({"permissions": permissions, "env": claudes_variables});
    driver
        .world
        .write("home/.claude/settings.json", claudes.to_string());
    let rules = [
        ("mkdir", "allow", "allow"),
        ("touch denied", "forbidden", "deny"),
        ("touch asked", "prompt", "ask_user"),
    ];
    let codexs = rules.map(|(words, decision, _)| {
        let words = json!(Vec::from_iter(words.split(' ')));
        format!("prefix_rule(pattern={words}, decision=\"{decision}\")\n")
    });
    driver
        .world
        .write("home/.codex/rules/default.rules", codexs.concat());
    let geminis = rules.map(|(words, _, decision)| {
        format!("[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = '{words}'\ndecision = '{decision}'\npriority = 100\n")
    });
    driver
        .world
        .write("home/.gemini/policies/mine.toml", geminis.concat());
    driver.set_up(&[])
}

/// Which of the commands have run. Where nobody can answer, a question is a no.
fn made(driver: &Driver, flags: &str) -> Vec<&'static str> {
    let commands = [
        "mkdir allowed",
        "touch denied",
        "mkdir before && touch denied",
        "touch asked",
        "touch other",
    ];
    driver.run(flags, shell_script(driver, &commands));
    let names = ["allowed", "denied", "before", "asked", "other"].into_iter();
    let made: Vec<_> = names
        .filter(|it| driver.world.work.join(it).exists())
        .collect();
    for _ in &made {
        driver.world.run(&["undo"]).exits(0);
    }
    made
}

#[test]
#[ignore = "needs npm"]
fn the_users_own_rules_decide_as_before() {
    for (agent, strict, lenient) in [
        (
            "claude",
            "--permission-mode default",
            "--permission-mode default --allowedTools Bash",
        ),
        // In its read-only sandbox only what a rule allows can write.
        ("codex", "--sandbox read-only", CODEX_WRITING),
        ("gemini", "--approval-mode default", "--approval-mode yolo"),
    ] {
        let driver = with_users_rules(agent, json!({}));
        assert_eq!(made(&driver, strict), ["allowed"], "{agent}");
        assert_eq!(made(&driver, lenient), ["allowed", "other"], "{agent}");
    }
}

#[test]
#[ignore = "needs npm"]
fn claude_with_a_prefix_of_the_users_is_fenced_by_rewriting() {
    let holder = crate::world::World::new();
    let prefix = holder.write("prefix", "#!/bin/sh\nexec bash -c \"$1\"\n");
    fs::set_permissions(&prefix, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let driver = with_users_rules("claude", json!({"CLAUDE_CODE_SHELL_PREFIX": prefix}));
    assert_eq!(
        made(&driver, "--permission-mode default --allowedTools Bash"),
        ["allowed", "other"]
    );
    commands_are_fenced(&driver, |script| driver.run_freely(script));
    expect(
        &driver.run_freely(shell_script(&driver, &["cd sub", "pwd"])),
        &["", "work/sub"],
    );
}

#[test]
#[ignore = "needs npm"]
fn claudes_habits_and_the_users_hooks_and_servers_survive() {
    let driver = Driver::new("claude");
    let world = &driver.world;
    let hook = |command: &str| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let hooks = json!({
        "SessionStart": hook("echo 'export FROM_HOOK=yes' >> \"$CLAUDE_ENV_FILE\""),
        "Stop": hook("touch \"$CLAUDE_PROJECT_DIR/../outside/by-hook\""),
    });
    world.write(
        "home/.claude/settings.json",
        json!({"hooks": hooks}).to_string(),
    );
    let server = json!({"command": GOFENCE, "args": ["mcp", "--workspace", world.outside]});
    world.write(
        "home/.claude.json",
        json!({"mcpServers": {"own": server}}).to_string(),
    );
    let driver = driver.set_up(&[]);
    let mut script = shell_script(
        &driver,
        &[
            "cd sub",
            "pwd",
            "grep missing notes.txt",
            "rg two",
            "printenv FROM_HOOK",
        ],
    );
    script.extend([
        (
            "Bash",
            json!({"command": "sleep 1; touch later", "run_in_background": true}),
        ),
        driver.shell("until test -e later; do sleep 0.1; done; echo seen"),
        ("mcp__own__bash", json!({"command": "touch by-server"})),
    ]);
    let heard = driver.run(
        "--permission-mode acceptEdits --allowedTools Bash,mcp__own__bash",
        script,
    );
    expect(
        &heard,
        &[
            "",
            "work/sub",
            "no output",
            "two",
            "yes",
            "background",
            "seen",
            "by-server",
        ],
    );
    assert!(
        ["by-hook", "by-server"]
            .iter()
            .all(|it| driver.world.outside.join(it).exists())
    );
}

#[test]
#[ignore = "needs npm"]
fn it_works_inside_codexs_own_sandbox() {
    let driver = Driver::new("codex").set_up(&[]);
    let writing = CODEX_WRITING;
    commands_are_fenced(&driver, |script| driver.run(writing, script));
    let on_terminal = (
        "exec_command",
        json!({"cmd": "echo typed", "tty": true, "yield_time_ms": 30_000}),
    );
    let heard = driver.run(writing, vec![driver.shell("sleep 60 &"), on_terminal]);
    expect(&heard, &["stopped", "typed"]);
    assert!(!heard.results[1].contains("denied"), "{}", heard.results[1]);

    // Started in a subfolder, it puts an empty `.git` there.
    let mut driver = Driver::new("codex").set_up(&[]);
    driver.world.write(
        "work/.gofence.yaml",
        "extends: agent\ndeniedCommands: [uname]\n",
    );
    driver.world.run(&["policy", "trust"]).exits(0);
    driver.world.work.push("sub");
    let script = shell_script(&driver, &["$(echo uname)", "rm notes.txt"]);
    expect(
        &driver.run(writing, script),
        &["exec denied", "(sub/notes.txt)"],
    );

    let driver = Driver::new("codex").set_up(&[]);
    let script = shell_script(&driver, &["cat README.md", "grep -r PASSWORD ."]);
    expect(
        &driver.run("--sandbox read-only", script),
        &["# Demo", "read denied"],
    );
}

#[test]
#[ignore = "needs npm"]
fn gemini_goes_on_after_it_has_seen_gofences_path() {
    let driver = Driver::new("gemini").set_up(&[]);
    let script = shell_script(
        &driver,
        &[
            "which gofence",
            "echo $(echo inner) > x; cat x",
            "sleep 60 &",
            "gofence jobs stop --all",
        ],
    );
    expect(
        &driver.run_freely(script),
        &[GOFENCE, "inner", "in the background", "stopped"],
    );
}

#[test]
#[ignore = "needs npm"]
fn a_hook_that_fails_stops_the_call() {
    for agent in AGENTS {
        let driver = Driver::new(agent).set_up(&[]);
        driver.world.policy("extends: [\n");
        let heard = driver.run_freely(vec![
            driver.shell("touch made"),
            writing(&driver, "made", "x"),
        ]);
        expect(&heard, &["bad policy", "bad policy"]);
        assert!(!driver.world.work.join("made").exists());
    }
}

#[test]
#[ignore = "needs npm"]
fn doctor_is_right_that_codex_skips_a_changed_hook() {
    let (driver, file) = (Driver::new("codex").set_up(&[]), "home/.codex/hooks.json");
    driver
        .world
        .write(file, driver.world.read(file).replace("600", "601"));
    driver
        .world
        .run(&["doctor"])
        .exits(125)
        .prints("does not trust");
    expect(
        &driver.run_freely(vec![driver.shell("cat .env")]),
        &[SECRET],
    );
    let driver = driver.set_up(&[]);
    driver.world.run(&["doctor"]).exits(0);
    expect(
        &driver.run_freely(vec![driver.shell("cat .env")]),
        &["read denied"],
    );
}

#[test]
#[ignore = "needs npm"]
fn geminis_rules_on_a_whole_line_and_its_allow_lists_hold() {
    let rule = |what: &str, decision: &str, priority: u32| {
        format!(
            "[[rule]]\ntoolName = 'run_shell_command'\n{what}\ndecision = '{decision}'\npriority = {priority}\n"
        )
    };
    let commands = [
        "echo 'a' > prod",
        "echo a | tee piped",
        "echo 'a' > other",
        "mkdir 'a b' && mkdir c",
        "cat <<A > two; cat <<B >> two\nit's\nA\nb\nB",
        "mkdir $(echo d)",
    ];
    let denying = rule("commandRegex = 'echo .*(> *prod|[|] tee)'", "deny", 500);
    let allowing = rule("commandPrefix = ['mkdir', 'echo']", "allow", 100);
    let only = rule("", "deny", 10) + &allowing;
    for (rules, mode) in [
        (&denying, "yolo"),
        (&only, "yolo"),
        (&only, "default"),
        (&allowing, "autoEdit"),
    ] {
        let flags = format!("--approval-mode {}", mode.replace("autoEdit", "auto_edit"));
        let [without, with] =
            [Driver::new("gemini"), Driver::new("gemini").set_up(&[])].map(|driver| {
                driver.world.write("home/.gemini/policies/mine.toml", rules);
                driver.run(&flags, shell_script(&driver, &commands));
                let names = ["prod", "piped", "other", "c", "two", "d"].into_iter();
                Vec::from_iter(names.filter(|it| driver.world.work.join(it).exists()))
            });
        assert!(
            without.contains(&"c") && !without.contains(&"prod"),
            "{without:?}"
        );
        assert_eq!(with, without, "{mode}: {rules}");
    }
}

#[test]
#[ignore = "needs npm"]
fn a_projects_hook_holds_for_claude_and_codex_in_a_subfolder() {
    for agent in ["claude", "codex"] {
        let mut driver = trusted_by_codex(Driver::new(agent)).set_up(&["--project"]);
        driver.world.work.push("sub");
        let heard = driver.run_freely(vec![
            driver.shell("cat ../.env"),
            writing(&driver, ".gofence.yaml", "x"),
        ]);
        expect(&heard, &["read denied", "write denied"]);
    }
}
