//! An agent's shell tool.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::stand_in::{AGENTS, Reply, StandIn, patch};
use crate::world::{Finish, SECRET, World, text};

#[test]
fn a_command_is_confined_and_the_model_can_undo_it() {
    for mut agent in StandIn::all(&[]) {
        let before = agent.world.snapshot("work");
        let removed = agent.shell("rm -r sub").unwrap();
        removed
            .exits(0)
            .says("If that was a mistake: gofence undo ");
        assert!(!agent.world.work.join("sub").exists());
        // The PATH does not lead to gofence.
        agent.shell("gofence undo").unwrap().exits(0);
        assert_eq!(agent.world.snapshot("work"), before);

        let searched = agent.shell("grep -r PASSWORD .").unwrap();
        assert!(!searched.says("read denied").stdout.contains(SECRET));
        let script = "f=$(echo ../outside/report.txt); echo x > \"$f\"";
        agent.shell(script).unwrap().exits(1).says("write denied");
        assert_eq!(agent.world.read("outside/report.txt"), "report\n");
    }
}

#[test]
fn the_hook_refuses_with_the_reason_before_the_user_is_asked() {
    for mut agent in StandIn::all(&[]) {
        let reason = agent.shell("touch made; git push").unwrap_err();
        assert!(reason.contains("ask the user to push"), "{reason}");
        assert!(!agent.world.work.join("made").exists());
        agent.shell("touch made").unwrap().exits(0);
        assert!(agent.world.work.join("made").exists());
    }
}

#[test]
fn a_commands_text_reaches_bash_unchanged_and_runs_once() {
    let scripts = [
        r#"printf '%s|' 'it'\''s' "a!b \"q\" \$x" $'t\tu' é😀 \\ '"'"'"'"'"#,
        "cat <<'EOF'\n$(no) `no` 'one' \"two\" \\\n)\n}\nEOF",
        "cat <<-EOF | tr a-z A-Z\n\tsum $((1 + 2))\n\tEOF\necho after",
        "echo one \\\n  two # a comment with ' and )",
        "echo \"$(cat <<'END'\nnested ' (\nEND\n)\"",
        "case x in x) echo matched ;; esac\n\n\necho $#",
        "echo ' && eval x && pwd -P >| y < /dev/null'",
        "  # nothing but a comment",
        "--help 2>/dev/null; echo $?",
        "f() { return 3; }; f",
        "echo once >> \"$TMPDIR/count\"; cat \"$TMPDIR/count\"; exit 7",
    ];
    let long = format!(
        "cat <<'EOF' | cksum\n{}\nEOF",
        "a line of text\n".repeat(4000)
    );
    for mut agent in StandIn::all(&[]) {
        for script in scripts.into_iter().chain([&*long]) {
            let plain = agent
                .world
                .command("bash")
                .args(["-c", "--", script])
                .done();
            let done = agent.shell(script).unwrap();
            let name = agent.agent;
            assert_eq!(
                (done.code, &done.stdout),
                (plain.code, &plain.stdout),
                "{name}: {script}\n{done:?}"
            );
        }
    }
}

#[test]
fn the_agents_own_rules_still_see_the_command() {
    for agent in StandIn::all(&[]) {
        let event = agent.shell_event("touch a && touch b");
        let reply = agent.send(&event);
        let decision = &reply.output["hookSpecificOutput"]["permissionDecision"];
        // In Claude Code "allow" would skip the user's rules. Codex takes no rewrite without it.
        assert_eq!(
            decision.as_str(),
            (agent.agent == "codex").then_some("allow")
        );
        let Some(mut input) = reply.input else {
            assert!(agent.uses_prefix);
            continue;
        };
        let command = input["command"].as_str().unwrap();
        assert!(command.lines().any(|it| it == "touch a && touch b"));
        input["command"] = event["tool_input"]["command"].clone();
        assert_eq!(input, event["tool_input"]);
    }
}

#[test]
fn a_command_that_is_already_rewritten_runs_once() {
    for name in ["codex", "gemini"] {
        let mut agent = StandIn::new(name, &[]);
        let first = agent.send(&agent.shell_event("echo old")).input.unwrap();
        let copied = first["command"]
            .as_str()
            .unwrap()
            .replace("echo old", "echo new");
        assert_eq!(agent.shell(&copied).unwrap().stdout, "new\n");
        let first = agent
            .send(&agent.shell_event("echo a; echo b"))
            .input
            .unwrap();
        let again = agent.shell(first["command"].as_str().unwrap());
        assert_eq!(again.unwrap().stdout, "a\nb\n");
    }
}

#[test]
fn claude_stays_where_a_command_has_succeeded() {
    for mut agent in StandIn::all(&[])
        .into_iter()
        .filter(|it| it.agent == "claude")
    {
        let sub = agent.world.write("work/a 'b'/c", "").with_file_name("");
        agent
            .shell("cd a*; sleep 0.1 > /dev/null &")
            .unwrap()
            .exits(0);
        agent.shell("cd ..; false").unwrap().exits(1);
        assert_eq!(agent.folder, sub);
        let done = agent.shell("echo $FROM_SNAPSHOT; set -x; cd ..").unwrap();
        assert!(!done.exits(0).prints("yes").stderr.contains("pwd"));
        assert_eq!(agent.folder, agent.world.work);
    }
}

#[test]
fn the_workspace_stays_the_projects_wherever_the_model_goes() {
    for mut agent in StandIn::all(&[]) {
        agent.folder = agent.world.work.join("sub");
        agent.shell("touch ../above").unwrap().exits(0);
        assert!(agent.world.work.join("above").exists());

        agent.folder = agent.world.outside.clone();
        agent.shell("ls").unwrap().prints("report.txt");
        assert!(
            agent
                .shell("rm *")
                .unwrap_err()
                .contains("outside/report.txt")
        );
        assert!(agent.world.work.join("README.md").exists());
    }
}

#[test]
fn the_named_policy_holds_and_otherwise_the_configured_one() {
    for name in AGENTS {
        let world = World::new();
        world.write("work/p 1.yaml", "extends: agent\ndeniedCommands: [uname]\n");
        world.policy("extends: agent\ndeniedCommands: [whoami]\n");
        let mut agent = StandIn::in_world(world, name, &["--policy", "p 1.yaml"]);
        agent.folder = agent.world.work.join("sub");
        assert!(agent.shell("uname").is_err());
        agent.shell("$(echo uname)").unwrap().says("exec denied");
        agent.shell("whoami").unwrap().exits(0);

        agent.world.run(&["setup", name]).exits(0);
        agent.shell("uname").unwrap().exits(0);
        assert!(agent.shell("whoami").is_err());
    }
}

#[test]
fn only_a_policy_files_own_timeout_cuts_a_command_short() {
    let mut agent = StandIn::new("codex", &[]);
    agent
        .world
        .policy("extends: agent\njobs: {lifetime: 300ms}\n");
    agent.shell("sleep 60").unwrap().exits(124).says("300ms");
    agent
        .world
        .policy("extends: agent\nlimits: {timeout: 200ms}\n");
    agent.shell("sleep 60").unwrap().exits(124).says("200ms");
}

#[test]
fn claude_is_the_one_to_ask_and_the_others_need_an_approver() {
    for mut agent in StandIn::all(&[]) {
        agent.world.policy("extends: locked\ninteractive: true\n");
        let reply = agent.send(&agent.shell_event("expr 1"));
        if agent.agent == "claude" {
            assert!(reply.question.unwrap().contains("expr 1"));
            agent.shell("expr 1").unwrap().exits(0);
        } else {
            assert!(reply.denial.unwrap().contains("no approver"));
        }
        for (approver, code) in [("true", 0), ("false", 126)] {
            let policy =
                format!("extends: locked\ninteractive: true\napprover: [/bin/{approver}]\n");
            agent.world.policy(&policy);
            assert!(agent.send(&agent.shell_event("expr 1")).question.is_none());
            agent.shell("expr 1").unwrap().exits(code);
        }
    }
}

#[test]
fn claudes_prefix_confines_whatever_is_no_hook_or_server() {
    let mut agent = StandIn::new("claude", &[]);
    let script = "echo x > ../outside/new";
    // No hook has seen these.
    agent.execute(script).exits(126);
    agent.started(script).done().exits(126);
    let mut inherited = agent.started(&format!("true && eval '{script}' && pwd -P >| /dev/null"));
    inherited.env("CLAUDE_PROJECT_DIR", "/").done().exits(126);
    assert!(!agent.world.outside.join("new").exists());

    let mut users_hook = agent.started(script);
    users_hook.env("CLAUDE_PROJECT_DIR", "/").done().exits(0);
    assert!(agent.world.outside.join("new").exists());
}

#[test]
fn a_yes_holds_for_no_other_command() {
    let mut agent = StandIn::new("claude", &[]);
    agent.world.policy("extends: locked\ninteractive: true\n");
    assert!(agent.send(&agent.shell_event("expr 1")).question.is_some());
    agent.execute("expr 2").exits(126).says("no approver");
}

#[test]
fn a_lone_patch_is_left_for_codex_and_anything_more_is_confined() {
    let agent = StandIn::new("codex", &[]);
    let script = |quote: &str, body: &str, more: &str| {
        let patch = patch(body)["command"].as_str().unwrap().to_owned();
        let command = format!("cd sub && apply_patch <<{quote}EOF{quote}\n{patch}\nEOF{more}");
        agent.send(&agent.shell_event(&command))
    };
    assert!(script("'", "*** Add File: a\n+$(b)", "").output.is_null());
    assert!(script("'", "*** Add File: a\n+b", "\nls").input.is_some());
    let denial = |reply: Reply| reply.denial.unwrap();
    assert!(denial(script("'", "*** Delete File: ../.env", "")).contains("write denied"));
    assert!(denial(script("", "*** Add File: a\n+$(b)", "")).contains("<<'EOF'"));
}

#[test]
fn a_stored_call_is_private_and_goes_after_a_day() {
    let mut agent = StandIn::new("codex", &[]);
    let input = agent.send(&agent.shell_event("touch made")).input.unwrap();
    let hooks = agent.world.home.join(".local/state/gofence/hooks");
    assert!(agent.shell(&format!("ls {}", text(&hooks))).is_err());
    let calls = fs::read_dir(hooks.join("calls-1")).unwrap();
    for file in calls
        .map(|it| it.unwrap().path())
        .chain([hooks.join("codex")])
    {
        let file = fs::File::open(file).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    agent.shell("true").unwrap().exits(0);
    let late = agent.execute(input["command"].as_str().unwrap());
    late.exits(125).says("nothing ran");
    assert!(!agent.world.work.join("made").exists());
}

#[test]
fn of_two_hooks_the_projects_confines_whichever_answers_last() {
    for order in [[false, true], [true, false]] {
        let mut agent = StandIn::new("codex", &[]);
        let policy = agent
            .world
            .write("p.yaml", "extends: agent\ndeniedCommands: [uname]\n");
        let event = agent.shell_event("$(echo uname)").to_string();
        let [_, last] = order.map(|is_projects| {
            let mut hook = agent.world.gofence(&["hook", "codex"]);
            hook.args(
                ["--project", "--policy", text(&policy)]
                    .iter()
                    .filter(|_| is_projects),
            );
            Reply::of(&hook.done_with_input(&event)).input.unwrap()
        });
        agent
            .execute(last["command"].as_str().unwrap())
            .says("exec denied");
    }
}

#[test]
fn a_later_call_may_stop_one_that_the_agent_has_put_in_the_background() {
    let (mut agent, mut other_project) = (StandIn::new("codex", &[]), StandIn::new("codex", &[]));
    let input = agent
        .send(&agent.shell_event("echo $$; exec sleep 60"))
        .input
        .unwrap();
    let mut server = agent.started(input["command"].as_str().unwrap());
    let mut server = server.stdout(Stdio::piped()).spawn().unwrap();
    let pid = BufReader::new(server.stdout.as_mut().unwrap())
        .lines()
        .next();
    let kill = format!("kill {}", pid.unwrap().unwrap());
    other_project.shell(&kill).unwrap().says("signal denied");
    assert!(server.try_wait().unwrap().is_none());
    agent.shell(&kill).unwrap().exits(0);
    assert_eq!(server.wait().unwrap().code(), Some(143));
}

#[test]
fn a_command_that_no_shell_could_start_gets_advice() {
    let mut agent = StandIn::new("gemini", &[]);
    let long = format!("cat <<EOF\n{}EOF", "a line of text\n".repeat(6000));
    assert!(agent.shell(&long).unwrap_err().contains("Split it up"));
}

#[test]
fn a_call_in_the_first_format_still_runs() {
    let world = World::new();
    let call = r#"{"command":"echo stored","project":"$WORK","policy":"agent","is_approved":false,"process_namespace":null}"#;
    let file = "home/.local/state/gofence/hooks/calls-1/3f9a1c07b2e4";
    world.write(file, call.replace("$WORK", text(&world.work)));
    let done = world.run(&["hook", "codex", "3f9a1c07b2e4"]);
    done.exits(0).prints("stored");
}
