//! An agent's own tools for reading, searching, writing and patching.

use std::fs;

use serde_json::json;

use super::stand_in::{AGENTS, StandIn, patch, replace};
use crate::world::{SECRET, text};

#[test]
fn each_write_is_a_run_that_can_be_undone() {
    for name in AGENTS {
        let agent = StandIn::new(name, &[]);
        let before = agent.world.snapshot("work");
        assert_eq!(agent.write("README.md", "new\n").unwrap(), "null");
        agent.write("a b/c/new.txt", "new\n").unwrap();
        agent.write(".env.local", "A=1\n").unwrap();
        let told = agent.write("sub/notes.txt", "").unwrap();
        let runs = agent.runs();
        let undo_line = format!("gofence undo {}", runs[0]["id"].as_str().unwrap());
        assert!(told.contains(&undo_line), "{told}");
        assert!(runs[3]["command"].as_str().unwrap().ends_with(" README.md"));
        assert_eq!(runs[3]["changes"]["modified"], 1);
        for _ in 0..4 {
            agent.world.run(&["undo"]).exits(0);
        }
        assert_eq!(agent.world.snapshot("work"), before);
    }
}

#[test]
fn a_write_is_refused_where_a_command_would_be() {
    for name in AGENTS {
        let agent = StandIn::new(name, &[]);
        let work = &agent.world.work;
        std::os::unix::fs::symlink(&agent.world.outside, work.join("link")).unwrap();
        let settings = format!("~/{}", super::stand_in::settings_file(name));
        for path in [
            "../outside/x",
            "link/report.txt",
            "link/../x",
            ".env",
            ".git/config",
            &settings,
        ] {
            let reason = agent.write(path, "x").unwrap_err();
            assert!(reason.contains("write denied"), "{path}: {reason}");
        }
        assert!(agent.runs().is_empty());

        // The hint names a folder that a file tool can use.
        let reason = agent.write("../outside/x", "x").unwrap_err();
        let folder = reason.split_once("the workspace or ").unwrap().1;
        agent
            .write(&format!("{}/x", folder.split_once(',').unwrap().0), "x")
            .unwrap();
        agent
            .world
            .policy("extends: agent\nallowedPaths: [../outside]\n");
        agent.write("../outside/x", "x").unwrap();
    }
}

#[test]
fn a_read_is_judged() {
    for name in ["claude", "gemini"] {
        let agent = StandIn::new(name, &[]);
        let read = |path: &str| {
            let [mut event, _] = agent.recorded(&["Read", "read_file"]);
            event["tool_input"]["file_path"] = path.into();
            agent.send(&event)
        };
        assert!(read("README.md").output.is_null());
        assert!(read("../outside/report.txt").output.is_null());
        for path in [".env", "sub/../.env", "~/.ssh/id_ed25519"] {
            assert!(read(path).denial.unwrap().contains("read denied"), "{path}");
        }
    }
}

#[test]
fn a_search_loses_the_lines_of_denied_files() {
    for name in ["claude", "gemini"] {
        let agent = StandIn::new(name, &[]);
        let mut events = agent.recorded(&["Grep", "grep_search"]);
        assert!(events[1].to_string().contains(SECRET));
        let shown = agent.around(&events, || {}).unwrap();
        assert!(shown.contains("sub/notes.txt") && shown.contains("read denied"));
        assert!(!shown.contains(SECRET), "{shown}");

        agent
            .world
            .policy("extends: agent\ndeniedPaths: [\"!.env\"]\n");
        assert_eq!(agent.around(&events, || {}).unwrap(), "null");

        events[0]["tool_input"] = json!({"pattern": "x", "path": "~/.ssh", "dir_path": "~/.ssh"});
        assert!(agent.send(&events[0]).denial.is_some());
    }
}

#[test]
fn a_patch_is_one_run_and_one_denied_file_refuses_all_of_it() {
    let agent = StandIn::new("codex", &[]);
    let (work, before) = (&agent.world.work, agent.world.snapshot("work"));
    let events = |body: &str| {
        agent.recorded(&["apply_patch"]).map(|mut event| {
            event["tool_input"] = patch(body);
            event
        })
    };
    let body = "*** Delete File: README.md\n*** Update File: sub/notes.txt\n*** Move to: new/moved.txt\n@@\n-one\n+1";
    for denied in ["*** Move to: ../outside/x", "*** Delete File: .env"] {
        let reason = agent.send(&events(&format!("{body}\n{denied}"))[0]).denial;
        assert!(reason.unwrap().contains("write denied"));
    }
    let told = agent.around(&events(body), || {
        fs::remove_file(work.join("README.md")).unwrap();
        fs::remove_file(work.join("sub/notes.txt")).unwrap();
        replace(&work.join("new/moved.txt"), "1\ntwo\n");
    });
    assert!(told.unwrap().contains("deleted 2 files"));
    assert_eq!(agent.runs().len(), 1);
    agent.world.run(&["undo"]).exits(0);
    assert_eq!(agent.world.snapshot("work"), before);
    assert!(
        agent
            .send(&events("nothing")[0])
            .denial
            .unwrap()
            .contains("names no file")
    );
}

#[test]
fn geminis_readings_of_a_path_are_all_covered() {
    let agent = StandIn::new("gemini", &[]);
    let url = format!("file://{}/x", text(&agent.world.outside));
    for path in ["%2Eenv", "@.env", &url] {
        assert!(
            agent.send(&agent.write_events(path)[0]).denial.is_some(),
            "{path}"
        );
    }
    let readme = agent.world.work.join("README.md");
    for path in ["@README.md", "READ%4DE.md"] {
        agent
            .around(&agent.write_events(path), || replace(&readme, "new"))
            .unwrap();
        agent.world.run(&["undo"]).exits(0);
        assert_eq!(agent.world.read("work/README.md"), "# Demo\n");
    }
    let [mut guess, _] = agent.write_events("notes.txt");
    guess["tool_name"] = "replace".into();
    guess["tool_input"]["old_string"] = "one".into();
    assert!(agent.send(&guess).denial.unwrap().contains("full path"));
}

#[test]
fn an_agents_plans_and_notes_are_its_own_under_any_policy() {
    let uid = rustix::process::getuid().as_raw();
    let scratchpad = format!("../tmp/claude-{uid}/project/session/scratchpad/a.py");
    for (name, path) in [
        ("claude", "../home/.claude/plans/plan.md"),
        ("claude", "../home/.claude/projects/-work/memory/MEMORY.md"),
        ("claude", &scratchpad),
        ("claude", "../home/.claude/CLAUDE.md"),
        ("gemini", "../home/.gemini/GEMINI.md"),
        ("gemini", "../home/.gemini/tmp/work/memory/MEMORY.md"),
    ] {
        let agent = StandIn::new(name, &["--policy", "read-only"]);
        agent.write(path, "notes").unwrap();
        assert!(agent.write("README.md", "x").is_err());
        assert!(
            agent
                .write(&format!("../home/.{name}/other.md"), "x")
                .is_err()
        );
    }
}

#[test]
fn other_runs_may_come_between_while_the_user_is_asked() {
    let agent = StandIn::new("claude", &[]);
    let asked_for_long = || {
        agent.world.run(&["sh", "touch other"]).exits(0);
        assert_eq!(agent.runs().len(), 1);
        replace(&agent.world.work.join("README.md"), "new");
    };
    agent
        .around(&agent.write_events("README.md"), asked_for_long)
        .unwrap();
    agent.world.run(&["undo"]).exits(0);
    assert_eq!(agent.world.read("work/README.md"), "# Demo\n");
    assert!(agent.world.work.join("other").exists());
}

#[test]
fn a_refused_tool_leaves_no_run_and_claims_no_later_work() {
    let agent = StandIn::new("claude", &[]);
    let awaited = agent.world.home.join(".local/state/gofence/undo/awaited");
    let [before, _] = agent.write_events("README.md");
    agent.send(&before).allowed().unwrap();
    assert!(agent.runs().is_empty());
    agent
        .world
        .run(&["sh", "echo by a command > README.md"])
        .exits(0);
    assert_eq!(agent.runs().len(), 1);

    agent.world.run(&["history", "--clear"]).exits(0);
    assert_eq!(fs::read_dir(&awaited).unwrap().count(), 0);
    agent.send(&before).allowed().unwrap();
    let folder = fs::read_dir(&awaited)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let a_minute_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(60);
    for file in [folder.join("lock"), folder.join("journal"), folder] {
        fs::File::open(file)
            .unwrap()
            .set_modified(a_minute_ago)
            .unwrap();
    }
    agent.world.write("work/README.md", "by the user");
    assert!(agent.runs().is_empty());
}

#[test]
fn a_write_can_be_undone_though_the_agent_died_after_it() {
    let agent = StandIn::new("gemini", &[]);
    agent
        .send(&agent.write_events("README.md")[0])
        .allowed()
        .unwrap();
    agent.world.write("work/README.md", "");
    agent.world.run(&["undo"]).exits(0);
    assert_eq!(agent.world.read("work/README.md"), "# Demo\n");
}

#[test]
fn what_cannot_be_saved_is_reported_or_under_require_refused() {
    let agent = StandIn::new("claude", &[]);
    agent
        .world
        .policy("extends: agent\nundo: {maxFileSize: 1B, mode: require}\n");
    assert!(
        agent
            .write("README.md", "x")
            .unwrap_err()
            .contains("could not be undone")
    );
    agent
        .world
        .policy("extends: agent\nundo: {maxFileSize: 1B}\n");
    assert!(
        agent
            .write("README.md", "changed")
            .unwrap()
            .contains("cannot be undone")
    );

    fs::remove_dir_all(agent.world.home.join(".local/state")).unwrap();
    agent.world.write("home/.local/state", "in the way");
    assert!(
        agent
            .write("README.md", "again")
            .unwrap()
            .contains("cannot be undone")
    );
    agent
        .world
        .policy("extends: agent\nundo: {mode: require}\n");
    assert!(agent.write("new.txt", "x").is_err());
}

#[test]
fn claude_asks_about_a_file_that_no_rule_decides() {
    let agent = StandIn::new("claude", &[]);
    agent
        .world
        .policy("extends: workspace\ninteractive: true\n");
    let question = |path| agent.send(&agent.write_events(path)[0]).question;
    assert!(question("../outside/x").unwrap().contains("outside/x"));
    assert!(question("README.md").is_none() && question(".env").is_none());
}

#[test]
fn a_denial_reaches_the_audit_log() {
    let agent = StandIn::new("codex", &[]);
    agent
        .world
        .policy("extends: agent\naudit: {file: ~/audit.jsonl}\n");
    agent.write(".env", "x").unwrap_err();
    assert!(agent.send(&agent.shell_event("git push")).denial.is_some());
    let log = agent.world.read("home/audit.jsonl");
    assert!(
        log.contains("deniedPaths: .env") && log.contains("git push"),
        "{log}"
    );
}

#[test]
fn a_temp_file_is_the_workspaces_however_long_the_user_took() {
    let mut agent = StandIn::new("claude", &[]);
    let file = agent.world.root.join("tmp/draft.py");
    let uid = rustix::process::getuid().as_raw();
    let claim = agent
        .world
        .root
        .join(format!("tmp/gofence-{uid}/names/draft.py"));
    let asked_long_ago = || {
        let made = fs::read_link(&claim).unwrap();
        let lapsed = format!("{} 0", text(&made).rsplit_once(' ').unwrap().0);
        fs::remove_file(&claim).unwrap();
        std::os::unix::fs::symlink(lapsed, &claim).unwrap();
        replace(&file, "draft");
    };
    agent
        .around(&agent.write_events(text(&file)), asked_long_ago)
        .unwrap();
    agent.write(text(&file), "again").unwrap();
    agent
        .shell(&format!("rm {}", text(&file)))
        .unwrap()
        .exits(0);
    agent.world.write("tmp/draft.py", "somebody else's");
    assert!(agent.write(text(&file), "x").is_err());
}

#[test]
fn old_runs_go_though_only_file_tools_are_used() {
    let agent = StandIn::new("claude", &[]);
    agent.world.policy("extends: agent\nundo: {maxSize: 1B}\n");
    agent.write("a", "").unwrap();
    let lock = fs::File::open(agent.world.home.join(".local/state/gofence/undo/lock"));
    lock.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    agent.write("b", "").unwrap();
    assert_eq!(agent.runs().len(), 1);
}
