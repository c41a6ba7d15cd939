//! What a model reads, word for word. `INSTA_UPDATE=always` records a change.

use crate::world::{World, text};

fn transcript(world: &World, calls: &[&[&str]]) -> String {
    let entry = |args: &&[&str]| {
        let done = world.run(args);
        let output = match serde_json::from_str::<serde_json::Value>(&done.stdout) {
            Ok(mut object) if object.is_object() => {
                object["durationMs"] = 0.into();
                format!("{object:#}\n")
            }
            _ => done.stdout,
        };
        format!(
            "$ {args:?}\n{output}{}[exit {}]\n\n",
            done.stderr, done.code
        )
    };
    calls
        .iter()
        .map(entry)
        .collect::<String>()
        .replace(text(&world.root), "")
}

#[test]
fn refusals() {
    let world = World::new();
    world.policy(
        "extends: workspace\ndeniedCommands: [{match: make deploy, reason: it ships, hint: Ask.}]",
    );
    let transcript = transcript(
        &world,
        &[
            &["sh", "touch ../outside/x"],
            &["sh", "cat .env"],
            &["sh", "git push"],
            &["sh", "rm README.md"],
            &["sh", "touch \"$UNSET/x\""],
            &["explain", "exec", "make", "deploy"],
            &["explain", "connect", "example.org:443"],
            &["sh", "--allow-write", "gen", "make"],
        ],
    );
    insta::assert_snapshot!(transcript);
}

#[test]
fn json_results() {
    let transcript = transcript(
        &World::new(),
        &[
            &["sh", "--json", "echo out; echo err >&2"],
            &["sh", "--json", "exit 3"],
            &["sh", "--json", "git push"],
            &["sh", "--json", "--timeout=0.2", "sleep 600"],
            &["sh", "--json", "--policy=workspce", "true"],
        ],
    );
    insta::assert_snapshot!(transcript);
}
