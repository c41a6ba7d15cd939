//! The lines that `gofence setup cpe` prints, pasted as they are around stand-ins for CPE.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::edit::block;
use crate::go::{repository, warm};
use crate::launcher::approvals::Terminal;
use crate::world::{Finish, GOFENCE, World, text};

/// What the user pastes.
struct Lines {
    model: String,
    server: String,
    start: String,
}

impl Lines {
    fn of(setup: &mut Command) -> Self {
        let done = setup.done();
        let paragraphs = done.exits(0).stdout.split("\n\n");
        let pasted: Vec<_> = paragraphs.filter(|it| it.starts_with("    ")).collect();
        let [model, server, start] = <[&str; 3]>::try_from(pasted).unwrap().map(String::from);
        Self {
            model,
            server,
            start,
        }
    }

    /// Runs the start line with `script` for the `cpe` on `PATH`.
    fn around(&self, world: &World, script: &str) -> Command {
        warm();
        world.executable("bin/cpe", script);
        let mut shell = with_path(world, "sh");
        shell
            .args(["-c", &self.start])
            .env("GOFLAGS", "-buildvcs=false");
        shell
    }
}

/// The world's `bin` comes first on its `PATH`.
fn with_path(world: &World, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = world.command(program);
    let rest = std::env::var("PATH").unwrap();
    command.env("PATH", format!("{}/bin:{rest}", text(&world.root)));
    command
}

/// With gofence on `PATH`.
fn installed(world: &World, flags: &[&str]) -> Lines {
    fs::create_dir_all(world.root.join("bin")).unwrap();
    std::os::unix::fs::symlink(GOFENCE, world.root.join("bin/gofence")).unwrap();
    Lines::of(
        with_path(world, "gofence")
            .args(["setup", "cpe"])
            .args(flags),
    )
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// Builds `../model` in a temp folder, and runs it in the project.
const CODE_MODE: &str = r#"set -e; folder=$(mktemp -d "$TMPDIR/cpe-code-mode-XXXXXX"); cp ../model/* "$folder"
(cd "$folder" && go build -o program .); "$folder/program" "$folder/content.json""#;

const CARELESS: &str = r#"package main
import ("fmt"; "os")
func main() {
    fmt.Println("result:", os.WriteFile(os.Args[1], nil, 0o644))
    fmt.Println("inside:", os.Remove("README.md"))
    fmt.Println("outside:", os.Remove("../outside/report.txt") == nil)
}"#;

#[test]
fn the_start_line_sandboxes_the_models_code_under_agent() {
    let world = World::new();
    let lines = installed(&world, &[]);
    assert!(
        lines
            .start
            .contains("-toolexec=gofence\" GOFENCE_POLICY=agent cpe")
    );
    world.module("model", CARELESS);
    let done = lines.around(&world, CODE_MODE).done();
    done.exits(0)
        .prints("result: <nil>\ninside: <nil>\noutside: false")
        .says("If that was a mistake: gofence undo");
    assert!(world.outside.join("report.txt").exists());
    world.run(&["undo"]).exits(0);
    assert_eq!(world.read("work/README.md"), "# Demo\n");
}

#[test]
fn the_start_line_keeps_the_users_go_flags() {
    let world = World::new();
    let lines = installed(&world, &[]);
    world.write("home/.config/go/env", "GOFLAGS=-tags=saved\n");
    let mut start = lines.around(&world, "echo $GOFLAGS");
    start.env_remove("GOFLAGS");
    start.done().prints("-tags=saved -toolexec=gofence");
    start.env("GOFLAGS", "-tags=exported");
    start.done().prints("-tags=exported -toolexec=gofence");
}

#[test]
fn odd_paths_of_gofence_and_the_policy_stay_text() {
    let world = World::new();
    let copy = |folder: &str| {
        let gofence = world
            .write(&format!("{folder}/kept"), "")
            .with_file_name("gofence");
        world
            .command("cp")
            .arg(GOFENCE)
            .arg(&gofence)
            .done()
            .exits(0);
        gofence
    };
    let gofence = copy("my $HOME, #tools");
    let yaml_text = "extends: workspace\nallowedPaths: [../outside]";
    let policy = world.write("it's `my` $policy.yaml", yaml_text);
    let setup = ["setup", "cpe", "--policy", text(&policy)];
    let lines = Lines::of(world.command(&gofence).args(setup));
    assert!(!lines.model.contains('$'), "CPE would expand it");
    let server = &yaml(&lines.model)["mcpServers"]["gofence"];
    assert_eq!(server["command"], text(&gofence));
    world.module("model", &CARELESS.replace("README.md", ".env"));
    let done = lines.around(&world, CODE_MODE).done();
    done.exits(0).prints("outside: true").says("write denied");
    assert!(world.work.join(".env").exists());

    let refused = world.command(copy("it's mine")).args(setup).done();
    refused.exits(125).says("both a space and a quote");
    let policy = world.write("two\nlines.yaml", yaml_text);
    let refused = world.run(&["setup", "cpe", "--policy", text(&policy)]);
    refused.exits(125).says("cannot be printed");
}

#[test]
fn the_edit_server_gets_the_policy_of_the_start_line() {
    let world = World::new();
    let policy = world.write("policy.yaml", "extends: agent\ndeniedWritePaths: [./sub]");
    let lines = installed(&world, &["--policy", text(&policy)]);
    let model = yaml(&lines.model);
    let server = json!({"command": "gofence", "args": ["mcp"], "enabledTools": ["edit"]});
    assert_eq!(
        model,
        json!({"disable_edit_tool": true, "mcpServers": {"gofence": server}})
    );
    let edit = |blocks: String| {
        let client = json!({"name": "cpe", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let call = json!({"name": "edit", "arguments": {"edits": blocks}});
        let input = [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
        ];
        world.write("input", input.map(|line| format!("{line}\n")).concat());
        // The server ends with its input, so that stays open until the answer has come.
        let script = r#"coproc gofence mcp; cat ../input >&"${COPROC[1]}"; grep -m1 '"id":2' <&"${COPROC[0]}""#;
        lines.around(&world, script).done()
    };
    edit(block("sub/notes.txt", "one", "1")).prints("deniedWritePaths");
    assert_eq!(world.read("work/sub/notes.txt"), "one\ntwo\n");
    edit(block("README.md", "Demo", "Done")).prints("+# Done");
    assert_eq!(world.read("work/README.md"), "# Done\n");
}

const OWN_SERVER: &str = r#"package main
import "os"
func main() { print("token: ", os.Getenv("SERVICE_API_KEY") != "") }"#;

#[test]
fn the_users_own_go_server_can_be_left_out() {
    let world = World::new();
    let lines = installed(&world, &[]);
    world.module("server", OWN_SERVER);
    let serve = |command: &str| {
        lines
            .around(&world, &format!("cd ../server; {command}"))
            .done()
    };
    serve("go run .").exits(0).says("token: false");
    let variables = yaml(&lines.server)["env"].as_object().unwrap().clone();
    let set = |(name, value)| format!("{name}={value} ");
    let variables: String = variables.into_iter().map(set).collect();
    serve(&format!("{variables} go run ."))
        .exits(0)
        .says("token: true");
    serve("go run -toolexec= .").exits(0).says("token: true");
}

#[test]
fn the_manual_shows_the_printed_lines() {
    let lines = installed(&World::new(), &[]);
    let page = fs::read_to_string(repository().join("docs/cpe.md")).unwrap();
    for line in [lines.model, lines.server, lines.start].join("\n").lines() {
        assert!(page.contains(line.trim()), "{line}");
    }
}

fn build_plainly(world: &World, folder: &Path, name: &str) {
    let mut go = world.command("go");
    go.args(["build", "-mod=mod", "-buildvcs=false", "-o"]);
    go.arg(world.root.join(name))
        .current_dir(folder)
        .done()
        .exits(0);
}

#[test]
#[ignore = "needs the module proxy"]
fn the_go_sdk_reads_the_config_and_edits_through_gofence() {
    let world = World::new();
    let lines = installed(&world, &[]);
    let source = fs::read_to_string(repository().join("testdata/cpe/client.go.txt")).unwrap();
    let folder = world.module("source", &source);
    let required =
        "require (\ngithub.com/modelcontextprotocol/go-sdk v1.6.1\ngopkg.in/yaml.v3 v3.0.1\n)";
    world.write(
        "source/go.mod",
        format!("module client\ngo 1.25.0\n{required}\n"),
    );
    build_plainly(&world, &folder, "client");
    world.write("work/cpe.yaml", format!("models:\n  -\n{}\n", lines.model));
    let edit = |path, search| {
        let arguments = json!({"edits": block(path, search, "Done")});
        world.write("arguments", arguments.to_string());
        lines
            .around(&world, r#"../client edit "$(< ../arguments)""#)
            .done()
    };
    edit("README.md", "Demo")
        .exits(0)
        .prints("failed: false")
        .prints("tools: [edit execute_go_code]");
    assert_eq!(world.read("work/README.md"), "# Done\n");
    let before = ["work", "outside"].map(|path| world.snapshot(path));
    for (path, search) in [
        ("../outside/report.txt", "report"),
        (".env", "PASSWORD"),
        ("cpe.yaml", "true"),
    ] {
        edit(path, search)
            .prints("failed: true")
            .prints("write denied");
    }
    assert_eq!(["work", "outside"].map(|path| world.snapshot(path)), before);
}

#[test]
#[ignore = "needs the module proxy"]
fn the_example_harness_lets_the_user_approve_at_the_terminal() {
    let world = World::new();
    let policy = world.write("policy.yaml", "extends: agent\ninteractive: true");
    let lines = installed(&world, &["--policy", text(&policy)]);
    let example = repository().join("examples/cpe-harness");
    build_plainly(&world, &example, "harness");
    let script = format!("../harness '{}/run.go.txt'", text(&example));
    // With no terminal to wait on, this run does the slow first build.
    let mut first = lines.around(&world, &format!("setsid -w {script}"));
    first.done().exits(0).says("no terminal");
    for (keys, result) in [("n\n", "the note was not saved"), ("y\n", r#"entries"}]"#)] {
        let mut terminal = Terminal::start(&mut lines.around(&world, &script), "");
        assert!(terminal.answer(keys).contains("run.go:18"));
        terminal.done().exits(0).prints(result);
        assert_eq!(world.root.join("note.txt").exists(), keys == "y\n");
    }
}
