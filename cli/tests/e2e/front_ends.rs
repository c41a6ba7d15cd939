//! Every front end gives one verdict. The scripts here are harmless, since they also run.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::edit::block;
use crate::mcp::raw::Client;
use crate::world::{Finish, World, text};

const POLICIES: &[&str] = &[
    "extends: workspace",
    "extends: read-only",
    "extends: develop\ndeniedWritePaths: [./sub]\ndeniedCommands: [mkdir]",
    "extends: workspace\nmode: audit",
    "extends: read-only\ninteractive: true\napprover: ['false']",
    "allowedPaths: [./sub]\nallowedCommands: [touch, cat, echo]",
];
const FOLDERS: &[&str] = &["work", "work/sub", "outside"];
const PATHS: &[&str] = &[
    "new",
    "README.md",
    "sub/notes.txt",
    "../outside/report.txt",
    "../new",
    ".env",
    ".git/config",
];
const EXPANDED: &[&str] = &[
    "\"$TMPDIR/x\"",
    "~/.ssh/id_ed25519",
    "\"$SERVICE_API_KEY\"",
    "\"$PWD/x\"",
    "./*",
];
const SCRIPTS: &[&str] = &[
    "touch {}",
    "cat {}",
    "echo x >> {}",
    "mkdir -p {}",
    "cd sub && touch {}",
    "env touch {}",
];

fn script() -> impl Strategy<Value = String> {
    (select(SCRIPTS), select([PATHS, EXPANDED].concat()))
        .prop_map(|(script, path)| script.replace("{}", path))
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn all_agree(
        policy in select(POLICIES),
        folder in select(FOLDERS),
        scripts in prop::collection::vec(script(), 6),
        paths in prop::collection::vec(select(PATHS), 3),
    ) {
        agree(policy, folder, &scripts, &paths);
    }
}

fn agree(policy: &str, folder: &str, scripts: &[String], paths: &[&str]) {
    let world = World::new();
    world.policy(&format!("{policy}\nworkspace: {}", text(&world.work)));
    let run = |args: &[&str], input: &str| {
        world
            .gofence(args)
            .current_dir(world.root.join(folder))
            .done_with_input(input)
    };
    let passes = |args: &[&str], input: &str| {
        let done = run(args, input);
        assert_ne!(done.code, 125, "{done:?}");
        done.code != 126
    };

    let starts = scripts
        .iter()
        .map(|script| format!("exec.Command(`bash`, `-c`, `{script}`).Run()\n"));
    let writes = paths
        .iter()
        .map(|path| format!("os.WriteFile(`{path}`, nil, 0o644)\n"));
    let body: String = starts.chain(writes).collect();
    let source = format!("package main\nimport (\"os\"; \"os/exec\")\nfunc main() {{\n{body}}}\n");
    let report = run(&["check", "--json", "-"], &source).json();
    let checked = |at: usize| {
        let verdict = report["findings"][at]["verdict"].as_str().unwrap();
        assert_ne!(verdict, "unknown");
        ["allowed", "reported"].contains(&verdict)
    };
    // Outside the workspace, a program stays where it is while scripts and edits start in the workspace.
    let is_inside = folder != "outside";

    for (at, path) in paths.iter().enumerate() {
        let explained = passes(&["explain", "write", path], "");
        assert_eq!(checked(scripts.len() + at), explained, "check: {path}");
        if is_inside {
            assert_eq!(
                passes(&["edit"], &block(path, "absent", "")),
                explained,
                "edit: {path}"
            );
        }
    }
    let explained: Vec<_> = scripts
        .iter()
        .map(|script| passes(&["explain", "exec", script], ""))
        .collect();
    for (at, script) in scripts.iter().enumerate() {
        assert_eq!(
            passes(&["sh", "--check", script], ""),
            explained[at],
            "sh --check: {script}"
        );
        let as_words = ["explain", "exec", "bash", "-c", script];
        assert_eq!(passes(&as_words, ""), explained[at], "explain: {script}");
        assert!(
            !is_inside || checked(at) == explained[at],
            "check: {script}"
        );
    }
    let mut client = Client::connect(&world, &[]);
    for script in scripts {
        let explained = passes(&["explain", "exec", script], "");
        if folder == "work/sub" {
            assert_eq!(passes(&["sh", script], ""), explained, "sh: {script}");
        } else {
            let call = json!({"name": "bash", "arguments": {"command": script}});
            let status = &client.ask("tools/call", call)["result"]["structuredContent"]["status"];
            assert_eq!(
                status.as_str().unwrap() != "refused",
                explained,
                "mcp: {script}"
            );
        }
    }
}

#[test]
fn the_scratch_folder_is_known_to_all() {
    let script = "touch \"$TMPDIR/x\"";
    World::new().run(&["explain", "exec", script]).exits(0);
    agree("extends: workspace", "work", &[script.into()], &["new"]);
}

#[test]
fn a_file_in_the_current_folder_is_not_taken_for_the_program() {
    let world = World::new();
    world.write("work/git", "");
    world.run(&["explain", "exec", "git", "status"]).exits(0);
    world
        .run(&["explain", "exec", "./git", "status"])
        .exits(126);
}

#[test]
fn a_script_starts_in_the_current_folder_if_that_is_in_the_workspace() {
    let world = World::new();
    std::os::unix::fs::symlink("work", world.root.join("link")).unwrap();
    let workspace = format!("--workspace={}", text(&world.root.join("link")));
    let from = |folder: &str, args: &[&str]| {
        let mut command = world.gofence(&[args[0], "--policy=develop", &workspace]);
        command
            .args(&args[1..])
            .current_dir(world.root.join(folder))
            .done()
    };
    assert_eq!(
        from("outside", &["sh", "pwd -P"]).stdout.trim(),
        text(&world.work)
    );
    from("work/sub", &["sh", "touch ../made"]).exits(0);
    from("work/sub", &["explain", "exec", "touch ../made"]).exits(0);
    from("outside", &["explain", "exec", "touch", "../made"]).exits(126);
    from("link/sub", &["sh", "rm -rf ./*"]).exits(0);
    let left = ["sub/notes.txt", "README.md", "made"].map(|file| world.work.join(file).exists());
    assert_eq!(left, [false, true, true]);
}

#[test]
fn bounds_on_reading_are_reported_as_not_binding_commands() {
    let (world, gap) = (World::new(), "the allow lists, as far as reading goes");
    let cat = ["sh", "cat ../outside/report.txt"];
    for policy in [
        "allowedPaths: [.]\nallowedCommands: [cat]",
        "extends: workspace\nallowedReadPaths: ['!../outside']",
    ] {
        world.policy(policy);
        world.run(&cat).exits(0).says(gap);
        world.run(&["doctor"]).prints(gap);
        world
            .run(&["explain", "read", "../outside/report.txt"])
            .exits(126)
            .prints("a command may still read it");
    }
    world.policy("extends: workspace");
    assert_eq!(world.run(&cat).exits(0).stderr, "");
    world.policy("extends: workspace\ndeniedPaths: [../outside]");
    world.run(&cat).exits(126);
}
