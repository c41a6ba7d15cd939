//! What happens during a call: results, narrowing, concurrency, progress and cancellation.

use std::time::{Duration, Instant};

use serde_json::json;

use super::raw::{Client, PATIENCE};
use crate::world::World;

fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn go_programs_run_under_the_policy() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    let code = r#"package main
        import ("fmt"; "os")
        func main() {
            fmt.Println(`{"jsonrpc":"2.0","id":2,"result":{}}`)
            os.WriteFile("made", nil, 0o644)
            os.Remove("../outside/report.txt")
        }"#;
    let call = json!({"name": "execute_go_code", "arguments": {"code": code}, "_meta": {"progressToken": "t"}});
    let id = client.request("tools/call", call);
    let result = client.result(id);
    result.is("ok").says(r#""id":2"#).says("write denied");
    assert_eq!(result.object["denials"][0]["source"], "main.go:6");
    assert!(world.work.join("made").exists() && world.outside.join("report.txt").exists());
    assert!(
        client
            .others
            .iter()
            .all(|message| message["params"]["progressToken"] == "t")
    );
    let progress: Vec<_> = client
        .others
        .iter()
        .map(|message| message["params"]["progress"].as_f64())
        .collect();
    assert!(
        !progress.is_empty() && progress.is_sorted_by(|a, b| a < b),
        "{progress:?}"
    );

    let mut run = |code: &str| client.call("execute_go_code", json!({"code": code}));
    run("package main\nimport _ \"unsafe\"\nfunc main() {}")
        .is("IMPORT_DENIED")
        .says("main.go:2");
    run(&format!("package main\n//{}", "x".repeat(5_300_000)))
        .is("BAD_INPUT")
        .says("5 MB");
    let lacking =
        run("package main\nfunc main() { fmt.Println(filepath.Base(log), rand.Int(), nope.X) }");
    lacking
        .is("BUILD_FAILED")
        .says("undefined: nope")
        .advises("\nimport \"path/filepath\"\nimport \"fmt\"\nimport \"math/rand\" //");
    assert!(!lacking.text.contains("import \"log\""), "{lacking:?}");
    run(&format!(
        "package main\nfunc main() {{\n{}os.Exit(0)\n}}",
        "fmt.Println()\n".repeat(12)
    ))
    .says("import \"os\"");
}

#[test]
fn commands_run_in_the_workspace_without_input() {
    let world = World::new();
    let mut client = Client::connect(&world, &["--workspace=sub"]);
    let mut bash = |command: &str| client.call("bash", json!({"command": command}));
    assert_eq!(bash("cat - notes.txt").is("ok").text, "one\ntwo");
    assert_eq!(
        bash("echo no >&2; exit 3")
            .is("COMMAND_FAILED")
            .says("[stderr]\nno")
            .object["exitCode"],
        3
    );
    bash("touch made; git push")
        .is("COMMAND_BLOCKED")
        .says("ask the user");
    assert!(!world.work.join("sub/made").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_denial_that_the_command_swallows_is_in_the_text() {
    let world = World::new();
    let result = Client::connect(&world, &[])
        .call("bash", json!({"command": "grep -rs PASSWORD . || true"}));
    result
        .is("ok")
        .says("[not allowed by the policy]\nread /")
        .says("deniedPaths: .env");
}

#[test]
fn a_call_can_narrow_the_policy_and_never_widen_it() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    for policy in [
        "extends: workspace",
        "extends: open",
        "enabled: false",
        "extends: workspace\nmode: audit",
    ] {
        world.policy(policy);
        let command = "touch made | cat";
        client
            .call(
                "bash",
                json!({"command": command, "deniedCommands": ["touch"]}),
            )
            .is("COMMAND_BLOCKED");
        client
            .call(
                "bash",
                json!({"command": command, "deniedOperators": ["|"]}),
            )
            .is("COMMAND_BLOCKED");
        assert!(!world.work.join("made").exists(), "{policy}");
        client.call("bash", json!({"command": command})).is("ok");
        std::fs::remove_file(world.work.join("made")).unwrap();
    }
    client
        .call("bash", json!({"command": "sleep 20", "timeout": 0.1}))
        .is("LIMIT_REACHED");
    world.policy("extends: workspace\nlimits: {timeout: 100ms}");
    for timeout in [json!(60), json!("none")] {
        client
            .call("bash", json!({"command": "sleep 20", "timeout": timeout}))
            .is("LIMIT_REACHED");
    }
}

#[test]
fn calls_run_concurrently() {
    let world = World::new();
    let mut client = Client::connect(&world, &["--timeout=5m"]);
    let waiting = client.begin(
        "bash",
        json!({"command": "until test -e go-on; do sleep 0.05; done"}),
    );
    client
        .call("bash", json!({"command": "touch go-on"}))
        .is("ok");
    client.result(waiting).is("ok");
}

#[cfg(target_os = "linux")]
#[test]
fn no_process_outlives_its_call() {
    let endings: [fn(&mut Client, u64); 3] = [
        |client, id| {
            client.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
            client.call("bash", json!({"command": "true"})).is("ok");
        },
        |client, _| drop(client.server.stdin.take()),
        |client, _| client.server.kill().unwrap(),
    ];
    for end in endings {
        let world = World::new();
        world.write(
            "work/spawn.sh",
            "setsid sleep 900 &\necho $! > pid.new && mv pid.new pid\nwait\n",
        );
        world.policy("extends: open\nlimits: {timeout: 20m}");
        let mut client = Client::connect(&world, &[]);
        let id = client.begin("bash", json!({"command": "sh spawn.sh"}));
        eventually(|| {
            assert_eq!(client.arrived(), None, "the call ended by itself");
            world.work.join("pid").exists()
        });
        let command_line = format!("/proc/{}/cmdline", world.read("work/pid").trim());
        let is_running =
            || std::fs::read(&command_line).is_ok_and(|line| line.starts_with(b"sleep"));
        eventually(is_running);

        end(&mut client, id);
        eventually(|| !is_running());
    }
}

#[test]
fn a_command_reads_its_stdin() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    let stdin = "it's $HOME `x` \\ é \0\nEOF\nno newline";
    for policy in [
        "extends: workspace\ndeniedOperators: ['<', '<<', '|']",
        "extends: agent",
    ] {
        world.policy(policy);
        for command in ["cat", "cat /dev/stdin"] {
            let result = client.call("bash", json!({"command": command, "stdin": stdin}));
            assert_eq!(result.is("ok").object["stdout"], stdin, "{policy}");
        }
        for (command, printed) in [("wc -c", "3000000"), ("echo unread", "unread")] {
            let call = json!({"command": command, "stdin": "x".repeat(3_000_000)});
            assert_eq!(client.call("bash", call).is("ok").text.trim(), printed);
        }
    }
}

#[test]
fn stdin_is_judged_as_a_pipe_is() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    let decoy = world.write("outside/psql", "#!/bin/sh\ncat > received\n");
    std::fs::set_permissions(&decoy, PermissionsExt::from_mode(0o755)).unwrap();
    let mut client = Client::connect(&world, &["--policy=agent"]);
    for before in ["", "cat <<E\nx\nE\n", "echo a | cat; "] {
        let command = format!("{before}../outside/psql app");
        let mut send = |sql| client.call("bash", json!({"command": command, "stdin": sql}));
        send("DROP DATABASE app;").is("COMMAND_BLOCKED");
        assert!(!world.work.join("received").exists());
        send("SELECT 1;").is("ok");
        assert_eq!(world.read("work/received"), "SELECT 1;");
        std::fs::remove_file(world.work.join("received")).unwrap();
    }
}
