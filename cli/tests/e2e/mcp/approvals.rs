//! Questions to the client's user, and how far an answer reaches.

use serde_json::{Value, json};

use super::raw::Client;
use crate::edit::block;
use crate::world::World;

/// Answers the next question, and returns it.
fn answer(client: &mut Client, answer: Value) -> Value {
    let question = client.await_message(|message| !message["id"].is_null());
    assert_eq!(question["method"], "elicitation/create", "{question}");
    client.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": answer}));
    question["params"].clone()
}

#[test]
fn approvals_are_elicited() {
    let world = World::new();
    world.policy("extends: supervised");
    let mut client = Client::start(&world, &[]).initialize(json!({"elicitation": {}}));
    for (action, expected) in [
        ("decline", "COMMAND_BLOCKED"),
        ("cancel", "COMMAND_BLOCKED"),
        ("accept", "ok"),
    ] {
        let id = client.begin("bash", json!({"command": "touch made 'a\u{1b}[2J'"}));
        let question = answer(&mut client, json!({"action": action}));
        let message = question["message"].as_str().unwrap();
        assert!(
            message.contains("touch made") && !message.contains('\u{1b}'),
            "{message}"
        );
        assert_eq!(
            question["requestedSchema"]["properties"],
            json!({}),
            "a command is approved only once"
        );
        client.result(id).is(expected);
        assert_eq!(world.work.join("made").exists(), action == "accept");
    }

    let code = r#"package main
        import "os"
        func main() { for range 3 { if os.WriteFile("../outside/new", nil, 0o644) != nil { os.Exit(1) } } }"#;
    let id = client.begin("execute_go_code", json!({"code": code}));
    answer(
        &mut client,
        json!({"action": "accept", "content": {"forThisCall": false}}),
    );
    answer(
        &mut client,
        json!({"action": "accept", "content": {"forThisCall": true}}),
    );
    client.result(id).is("ok");
}

#[test]
fn without_elicitation_only_an_approver_can_say_yes() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    let change = json!({"edits": block("../outside/report.txt", "report", "x")});
    world.policy("extends: supervised");
    client.call("edit", change.clone()).is("PATH_DENIED");
    world.policy("extends: supervised\napprover: [sh, -c, 'echo noise']");
    client.call("edit", change).is("ok");
    assert_eq!(world.read("outside/report.txt"), "x\n");
}

fn yes(ticked: &str) -> Value {
    json!({"action": "accept", "content": {ticked: true}})
}

#[test]
fn a_folder_is_approved_once_and_no_further() {
    let world = World::new();
    world.policy("extends: workspace\ninteractive: true\ndeniedWritePaths: ['**/kept']");
    world.write("outside/reports/kept", "kept");
    std::os::unix::fs::symlink("../report.txt", world.outside.join("reports/link")).unwrap();
    let mut client = Client::start(&world, &[]).initialize(json!({"elicitation": {}}));
    let bash = |client: &mut Client, command: &str| {
        client.begin("bash", json!({"command": command, "cwd": "../outside"}))
    };

    let id = bash(&mut client, "touch reports/{1..20}");
    let question = answer(&mut client, yes("forThisFolder"));
    let offer = &question["requestedSchema"]["properties"]["forThisFolder"]["title"];
    assert!(
        offer.as_str().unwrap().contains("outside/reports until"),
        "{question}"
    );
    client.result(id).is("ok");
    let id = bash(&mut client, "mkdir reports/new && touch reports/new/file");
    client.result(id).is("ok");
    assert!(
        world.outside.join("reports/20").exists()
            && world.outside.join("reports/new/file").exists()
    );

    let before = world.snapshot("outside");
    let id = bash(&mut client, "echo x > reports/kept");
    client.result(id).is("PATH_DENIED");
    for path in ["reports/../report.txt", "reports/link", "reports-old"] {
        let id = bash(&mut client, &format!("echo x > {path}"));
        answer(
            &mut client,
            json!({"action": "decline", "content": {"forThisFolder": true}}),
        );
        client.result(id).is("PATH_DENIED");
    }
    assert_eq!(world.snapshot("outside"), before);

    for name in ["one", "two"] {
        let id = bash(&mut client, &format!("touch ~/{name}"));
        let question = answer(&mut client, yes("forThisFolder"));
        assert!(question["requestedSchema"]["properties"]["forThisFolder"].is_null());
        client.result(id).is("ok");
    }
}

#[test]
fn a_folder_approved_for_reading_is_not_written() {
    let world = World::new();
    world.policy("extends: locked\nallowedPaths: [.]\ninteractive: true");
    world.write("outside/other.txt", "other\n");
    let mut client = Client::start(&world, &[]).initialize(json!({"elicitation": {}}));
    let code = r#"package main
        import "os"
        func main() {
            for _, name := range []string{"report.txt", "other.txt"} {
                text, _ := os.ReadFile("../outside/" + name)
                os.Stdout.Write(text)
            }
            os.Remove("../outside/other.txt")
        }"#;
    let id = client.begin("execute_go_code", json!({"code": code}));
    answer(&mut client, yes("forThisFolder"));
    let question = answer(&mut client, json!({"action": "decline"}));
    assert!(question["message"].as_str().unwrap().contains("\nwrite: "));
    assert_eq!(client.result(id).object["stdout"], "report\nother\n");
    assert!(world.outside.join("other.txt").exists());
}

#[test]
fn a_question_shows_the_input_and_fits_a_message() {
    let world = World::new();
    let mut client =
        Client::start(&world, &["--policy=supervised"]).initialize(json!({"elicitation": {}}));
    let stdin = format!("first{}last", "\0".repeat(1_000_000));
    let id = client.begin("bash", json!({"command": "wc -c", "stdin": stdin}));
    let question = answer(&mut client, json!({"action": "accept"}));
    let message = question["message"].as_str().unwrap();
    assert!(message.contains("input:\n  | first") && message.ends_with("last"));
    client.result(id).is("ok").says("1000009");
}

/// Gives the result, and how many requests it took.
fn in_rounds(client: &mut Client, command: &str, answer: &Value) -> (Value, usize) {
    let mut call = json!({"name": "bash", "arguments": {"command": command}});
    for round in 1.. {
        let id = client.request_stateless("tools/call", call.clone());
        let result = client.response(id)["result"].take();
        if result["resultType"] != "input_required" {
            return (result["structuredContent"].clone(), round);
        }
        call["requestState"] = result["requestState"].clone();
        call["inputResponses"] = json!({"approval": answer});
    }
    unreachable!()
}

#[test]
fn a_call_ends_within_ten_rounds() {
    let world = World::new();
    let mut client = Client::start(&world, &["--policy=supervised"]);
    let touch = |count| Vec::from_iter((1..=count).map(|n| format!("touch f{n}"))).join("\n");
    let once = json!({"action": "accept"});

    let (result, rounds) = in_rounds(&mut client, &touch(12), &once);
    assert_eq!((&result["status"], rounds), (&json!("refused"), 10));
    assert!(result["advice"].to_string().contains("in smaller calls"));
    assert!(!world.work.join("f1").exists());

    let (result, rounds) = in_rounds(&mut client, &touch(9), &once);
    assert_eq!((&result["advice"], rounds), (&json!([]), 10), "{result}");

    // Only the last question offers it.
    let (result, rounds) = in_rounds(&mut client, &touch(12), &yes("forTheRest"));
    assert_eq!((&result["status"], rounds), (&json!("ok"), 10));
    assert!(world.work.join("f12").exists());
    assert_eq!(in_rounds(&mut client, "touch next", &once).1, 2);
}

#[test]
fn a_missing_answer_is_asked_for_again_and_another_calls_is_refused() {
    let world = World::new();
    let mut client = Client::start(&world, &["--policy=supervised"]);
    let call = json!({"name": "bash", "arguments": {"command": "touch made"}});
    let id = client.request_stateless("tools/call", call);
    let first = client.response(id)["result"].take();
    let mut send = |command: &str, state: &Value, answers: Value| {
        let call = json!({"name": "bash", "arguments": {"command": command}, "requestState": state, "inputResponses": answers});
        let id = client.request_stateless("tools/call", call);
        client.response(id)
    };
    let again = send("touch made", &first["requestState"], json!({}))["result"].take();
    assert_eq!(again["resultType"], "input_required");
    assert_eq!(again["inputRequests"], first["inputRequests"]);
    let other = send(
        "ls",
        &again["requestState"],
        json!({"approval": {"action": "accept"}}),
    );
    assert_eq!(other["error"]["code"], -32602);
    assert!(!world.work.join("made").exists());
}
