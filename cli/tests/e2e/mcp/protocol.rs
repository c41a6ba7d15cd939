//! Bad messages and bad arguments each get a clear error, and the server stays up.

use serde_json::{Value, json};

use super::raw::Client;
use crate::edit::block;
use crate::world::World;

fn assert_answers(client: &mut Client, line: &[u8], id: Value, code: i32, cause: &str) {
    client.send_bytes(line);
    let reply = client.await_message(|_| true);
    assert_eq!(
        (&reply["id"], &reply["error"]["code"]),
        (&id, &json!(code)),
        "{reply}"
    );
    assert!(reply["error"].to_string().contains(cause), "{reply}");
}

#[test]
fn malformed_messages_are_answered() {
    let world = World::new();
    let mut client = Client::start(&world, &[]);
    client.send(json!({"jsonrpc": "2.0", "id": 99, "result": {}}));
    assert_answers(&mut client, b"hello", Value::Null, -32700, "not valid JSON");
    let mut client = client.initialize(json!({}));

    for line in [
        &b"{\"jsonrpc\":"[..],
        b"\"\xff\"",
        "[".repeat(10_000).as_bytes(),
    ] {
        assert_answers(&mut client, line, Value::Null, -32700, "not valid JSON");
    }
    for (line, id, code, cause) in [
        (r#"[]"#, Value::Null, -32600, "one JSON object"),
        (r#"{"id":7,"method":"ping"}"#, json!(7), -32600, "jsonrpc"),
        (
            r#"{"jsonrpc":"2.0","id":"a"}"#,
            json!("a"),
            -32600,
            "method",
        ),
        (
            r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#,
            Value::Null,
            -32600,
            "string or an integer",
        ),
        (
            r#"{"jsonrpc":"2.0","id":7,"method":"no/such"}"#,
            json!(7),
            -32601,
            "no/such",
        ),
        (
            r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{}}"#,
            json!(7),
            -32602,
            "name",
        ),
        (
            r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"py"}}"#,
            json!(7),
            -32602,
            "bash, edit",
        ),
    ] {
        assert_answers(&mut client, line.as_bytes(), id, code, cause);
    }
    let huge = format!(
        r#"{{"params":{{"code":"{}"}},"id":8}}"#,
        "x".repeat(32_000_000)
    );
    assert_answers(&mut client, huge.as_bytes(), json!(8), -32600, "5 MB");

    client.send_bytes(b"\r");
    client.send(
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "an echo"}}),
    );
    assert_eq!(client.ask("ping", json!({}))["result"], json!({}));
    assert_eq!(client.others, Vec::<Value>::new());
    drop(client.server.stdin.take());
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn bad_arguments_are_tool_errors() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    for (arguments, cause) in [
        (json!({}), "`command` is missing"),
        (json!({"command": 1}), "`command` is wrong"),
        (json!({"command": "touch made\0"}), "NUL"),
        (json!({"command": "touch made", "timeout": -1}), "timeout"),
        (
            json!({"command": "touch made", "allowedCommands": ["*"]}),
            "never widen",
        ),
        (
            json!({"command": "touch made", "deniedCommands": ["!*"]}),
            "can only narrow",
        ),
        (
            json!({"command": "touch made", "deniedOperators": ["!&"]}),
            "can only narrow",
        ),
    ] {
        client.call("bash", arguments).is("BAD_INPUT").says(cause);
    }
    client
        .call("edit", json!({"edits": "<edit path=\"README.md\">"}))
        .is("EDIT_FAILED")
        .says("no </edit>");
    assert!(!world.work.join("made").exists());
}

#[test]
fn a_changed_policy_holds_from_the_next_call() {
    let world = World::new();
    world.policy("extends: read-only");
    let mut client = Client::connect(&world, &[]);
    let assert_described = |client: &mut Client| {
        let described = world.run(&["policy", "describe"]).stdout;
        let listed = client.ask("tools/list", json!({}));
        let tools = listed["result"]["tools"].as_array().unwrap();
        assert_eq!(
            tools.iter().map(|tool| &tool["name"]).collect::<Vec<_>>(),
            ["execute_go_code", "bash", "edit", "undo", "history"]
        );
        assert!(tools[..3].iter().all(|tool| {
            tool["description"]
                .as_str()
                .unwrap()
                .ends_with(described.trim_end())
        }));
    };
    let change = json!({"edits": block("README.md", "Demo", "x")});
    assert_described(&mut client);
    client
        .call("edit", change.clone())
        .is("PATH_DENIED")
        .says("ask the user");

    world.policy("deniedPath: [README.md]");
    client
        .call("edit", change.clone())
        .is("BAD_POLICY")
        .says("deniedPaths");
    world.run(&["mcp"]).exits(125).says("deniedPaths");

    world.policy("extends: workspace");
    client
        .call("edit", json!({"edits": change["edits"], "dryRun": true}))
        .is("ok")
        .says("+# x");
    assert_eq!(world.read("work/README.md"), "# Demo\n");
    client.call("edit", change).is("ok");
    assert_eq!(world.read("work/README.md"), "# x\n");
    client.await_message(|message| message["method"] == "notifications/tools/list_changed");
    assert_described(&mut client);
}

#[test]
fn every_tool_takes_geminis_own_argument() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    for (tool, mut arguments) in [
        (
            "execute_go_code",
            json!({"code": "package main\nfunc main() {}"}),
        ),
        ("bash", json!({"command": "true"})),
        ("edit", json!({"edits": block("README.md", "Demo", "x")})),
        ("history", json!({})),
        ("undo", json!({})),
    ] {
        arguments["wait_for_previous"] = true.into();
        client.call(tool, arguments).is("ok");
    }
}

fn is_list_changed(message: &Value) -> bool {
    message["method"] == "notifications/tools/list_changed"
}

#[test]
fn a_changed_policy_is_announced_without_a_call() {
    let world = World::new();
    let mut client = Client::connect(&world, &[]);
    client.ask("ping", json!({}));
    world.policy("extends: read-only");
    client.await_message(is_list_changed);
}

#[test]
fn without_a_handshake_changes_go_to_those_who_subscribed() {
    let world = World::new();
    let mut client = Client::start(&world, &[]);
    let subscriptions = [
        json!({"promptsListChanged": true}),
        json!({"toolsListChanged": true}),
    ]
    .map(|wanted| {
        let id = client.request_stateless("subscriptions/listen", json!({"notifications": wanted}));
        client.await_message(|it| it["method"] == "notifications/subscriptions/acknowledged");
        id
    });
    world.policy("extends: read-only");
    let changed = client.await_message(is_list_changed);
    assert_eq!(
        changed["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"],
        subscriptions[1]
    );

    drop(client.server.stdin.take());
    for id in subscriptions {
        assert_eq!(client.response(id)["result"]["resultType"], "complete");
    }
    assert_eq!(client.others, Vec::<Value>::new());
}
