//! What counts as a run, what it saves, and what its result says.

use std::fs;

use serde_json::{Value, json};

use super::desk::{Desk, id_of};
use crate::launcher::stage::until;
use crate::mcp::raw::Client;
use crate::world::{Finish, GOFENCE, text};

const EDIT: &str = r#"<edit path="README.md"><search>Demo</search><replace>New</replace></edit>"#;
const REMOVES_SUB: &str = "package main\nimport \"os\"\nfunc main() { os.RemoveAll(\"sub\") }";

#[test]
fn every_front_end_names_its_run_and_changes() {
    let desk = Desk::new();
    let (before, program) = (desk.tree(), desk.write("main.go", REMOVES_SUB));
    let check = |result: &Value, path: &str, change: &str| {
        assert_eq!(
            result["changes"]["paths"],
            json!([{"path": path, "change": change}])
        );
        assert_eq!(result["changes"][change], 1);
        let line = format!(
            "gofence: deleted 1 file (sub/). If that was a mistake: gofence undo {}\n",
            id_of(result)
        );
        assert_eq!(result["stderr"] == line, change == "deleted", "{result}");
        desk.undo(&[&id_of(result)]).exits(0);
        desk.is_as(&before);
    };
    crate::go::warm();
    check(
        &desk.run(&["run", "--json", text(&program)]).json(),
        "sub/notes.txt",
        "deleted",
    );
    check(&desk.result("rm -r sub"), "sub/notes.txt", "deleted");
    check(
        &desk
            .gofence(&["edit", "--json"])
            .done_with_input(EDIT)
            .json(),
        "README.md",
        "modified",
    );

    let mut client = Client::connect(&desk, &[]);
    for (tool, arguments) in [
        ("bash", json!({"command": "rm -r sub"})),
        ("execute_go_code", json!({"code": REMOVES_SUB})),
    ] {
        let result = client.call(tool, arguments);
        result.says(&format!(
            "If that was a mistake: gofence undo {}",
            id_of(&result.object)
        ));
        check(&result.object, "sub/notes.txt", "deleted");
    }
    check(
        &client.call("edit", json!({"edits": EDIT})).object,
        "README.md",
        "modified",
    );
}

#[test]
fn the_list_of_paths_is_bounded_with_deletions_first() {
    let desk = Desk::new();
    desk.by_hand("touch z{1..5}");
    let result = desk.result("touch a{1..80}; rm z*");
    let (changes, line) = (&result["changes"], result["stderr"].as_str().unwrap());
    assert_eq!([&changes["created"], &changes["deleted"]], [80, 5]);
    let paths = changes["paths"].as_array().unwrap();
    assert!(paths.len() == 50 && paths[..5].iter().all(|it| it["change"] == "deleted"));
    assert!(
        line.starts_with("gofence: deleted 5 files (z1, z2, z3, …). "),
        "{line}"
    );
}

#[test]
fn the_undo_line_is_for_what_was_destroyed() {
    let desk = Desk::new();
    for harmless in [
        "mv README.md r; mv sub s",
        "echo 1 > own; : > own; rm own; mkdir d",
        "echo more >> r; echo other > s/notes.txt",
    ] {
        desk.sh(harmless).is_undisturbed();
    }
    let done = desk.sh(": > r; rm -r s");
    done.says(
        "gofence: deleted 1 file (s/) and emptied 1 file (r). If that was a mistake: gofence undo ",
    );
    assert_eq!(done.stderr.lines().count(), 1);
}

#[test]
fn a_run_that_changes_nothing_stores_nothing() {
    let desk = Desk(Desk::new().0.with_repository());
    // This makes git write a refreshed index.
    desk.by_hand("touch -d 2001-01-01 README.md");
    for script in [
        "cat README.md",
        "git status",
        "touch x; rm x",
        "mv sub s; mv s sub",
        ": >> README.md",
    ] {
        let result = desk.result(script);
        assert!(result["run"].is_null(), "{script}: {result}");
        assert_eq!(result["changes"]["paths"], json!([]));
        assert_eq!(desk.stored_bytes(), 0, "{script}");
    }
}

#[test]
fn what_a_tool_can_make_again_is_not_saved() {
    let desk = Desk::with("undo: {skipPaths: [out, '!node_modules/patched']}");
    desk.write(
        "work/target/CACHEDIR.TAG",
        "Signature: 8a477f597d28d172789f06886806bc55",
    );
    let skipped = ["out/a", "node_modules/b/c", "sub/__pycache__/d", "target/e"];
    for path in skipped.iter().chain(&["node_modules/patched/f"]) {
        desk.write(&format!("work/{path}"), "made");
    }
    let result = desk.result(&format!(
        "rm {}; echo 1 > $TMPDIR/t; echo 2 > $TMPDIR/t",
        skipped.join(" ")
    ));
    assert!(
        result["run"].is_null() && desk.stored_bytes() == 0,
        "{result}"
    );
    desk.change("rm -r node_modules");
    desk.undo(&[]).exits(0);
    assert_eq!(desk.read("work/node_modules/patched/f"), "made");
}

#[test]
fn a_new_folder_takes_its_caches_along_and_they_are_not_kept() {
    let desk = Desk::with("");
    desk.change(
        "mkdir -p app/node_modules; seq 200000 > app/node_modules/big; echo own > app/main.js",
    );
    let undone = desk.undo(&["--json"]).exits(0).json();
    assert!(!desk.work.join("app").exists() && desk.stored_bytes() < 100_000);
    desk.undo(&[undone["run"].as_str().unwrap()]).exits(0);
    assert_eq!(desk.read("work/app/main.js"), "own\n");
}

#[test]
fn ignored_files_and_allowed_paths_elsewhere_are_saved() {
    let desk = Desk(Desk::with("allowedPaths: [../outside]").0.with_repository());
    desk.by_hand("echo local.db >> .git/info/exclude; echo rows > local.db");
    desk.change("rm local.db ../outside/report.txt");
    desk.undo(&[]).exits(0);
    assert_eq!(
        desk.read("work/local.db") + &desk.read("outside/report.txt"),
        "rows\nreport\n"
    );
}

#[test]
fn open_and_mode_off_store_nothing() {
    for policy in ["extends: open", "extends: develop\nundo: {mode: off}"] {
        let desk = Desk::new();
        desk.policy(policy);
        let result = desk.result("rm README.md");
        assert!(
            result["run"].is_null() && result["stderr"] == "",
            "{result}"
        );
        assert!(desk.stored().is_empty());
        desk.run(&["doctor"]).prints("\nundo     off\n");
    }
}

#[test]
fn a_run_that_was_not_seen_is_called_incomplete() {
    let desk = Desk::with("confinement: off");
    desk.sh("rm README.md").exits(0);
    assert_eq!(desk.runs()[0]["incomplete"], true);
    desk.run(&["history"])
        .prints("changes unknown (incomplete: ");
    desk.undo(&[])
        .exits(1)
        .says("is incomplete")
        .says("confinement: off");
    desk.run(&["doctor"])
        .prints("undo     auto, in ")
        .prints("what commands change is not seen here");
}

#[test]
fn what_a_script_starts_is_part_of_its_run() {
    let desk = Desk::new();
    let program = desk.program(REMOVES_SUB);
    desk.write("edits.xml", EDIT);
    let mut job = desk.job(&format!(
        "{}; '{GOFENCE}' edit ../edits.xml; touch new",
        text(&program.path)
    ));
    let before = desk.tree();
    job.done().exits(0).says("deleted 1 file (sub/)");
    desk.run(&["history"])
        .prints("1 deleted, 1 modified, 1 created");
    assert_eq!(desk.runs().len(), 1);
    desk.undo(&[]).exits(0);
    desk.is_as(&before);
}

#[test]
fn a_bare_binary_says_when_its_gofence_is_gone() {
    crate::go::warm();
    for (mode, goes_ahead) in [("auto", true), ("require", false)] {
        let desk = Desk::with(&format!("undo: {{mode: {mode}}}"));
        let gofence = desk.root.join("gofence");
        desk.by_hand(&format!(
            "ln '{GOFENCE}' .. 2>/dev/null || cp '{GOFENCE}' .."
        ));
        let parent = desk.build_parent(&gofence);
        let write = || desk.command(&parent).args(["write", "README.md"]).done();
        write().is_undisturbed();
        until("its run ends", || desk.runs()[0]["running"] == false);
        desk.undo(&[]).exits(0);
        assert_eq!(desk.read("work/README.md"), "# Demo\n");

        fs::remove_file(gofence).unwrap();
        write().says("be undone");
        assert_eq!(desk.read("work/README.md") == "new", goes_ahead);
    }
}
