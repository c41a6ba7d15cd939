//! `gofence edit`: the policy, the output and the exit codes. The `edit` crate tests the matching.

use crate::world::{Done, Finish, GOFENCE, SECRET, World};

pub fn block(path: &str, search: &str, replace: &str) -> String {
    format!("<edit path=\"{path}\"><search>{search}</search><replace>{replace}</replace></edit>\n")
}

fn edit(world: &World, flags: &[&str], blocks: impl AsRef<[u8]>) -> Done {
    world.gofence(&["edit"]).args(flags).done_with_input(blocks)
}

#[test]
fn prints_the_diff_and_a_dry_run_changes_nothing() {
    let world = World::new();
    let blocks = block("sub/notes.txt", "two", "a < b && c");
    let diff =
        "--- a/sub/notes.txt\n+++ b/sub/notes.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+a < b && c\n";

    assert_eq!(
        edit(&world, &["--dry-run"], &blocks)
            .exits(0)
            .says("dry run")
            .stdout,
        diff
    );
    assert_eq!(world.read("work/sub/notes.txt"), "one\ntwo\n");
    assert_eq!(edit(&world, &["-"], &blocks).exits(0).stdout, diff);
    assert_eq!(world.read("work/sub/notes.txt"), "one\na < b && c\n");

    let loose = edit(&world, &["--json"], block("sub/notes.txt", "a<b", "x"))
        .exits(0)
        .json();
    assert!(
        loose["stdout"].as_str().unwrap().contains("+x && c"),
        "{loose}"
    );
    assert!(
        loose["stderr"]
            .as_str()
            .unwrap()
            .contains("line 2 ignoring whitespace"),
        "{loose}"
    );
}

#[test]
fn the_blocks_may_come_as_windows_tools_save_them() {
    let world = World::new();
    let blocks = format!(
        "\u{feff}{}",
        block("sub/notes.txt", "one\ntwo", "één\ntwee")
    )
    .replace('\n', "\r\n");
    for bytes in [
        blocks.clone().into_bytes(),
        blocks.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        world.write("work/blocks.xml", bytes);
        world
            .run(&["edit", "--dry-run", "blocks.xml"])
            .exits(0)
            .prints("-one\n-two\n+één\n+twee\n");
    }
}

#[test]
fn failures_have_their_codes() {
    let world = World::new();
    let before = world.snapshot("work");
    let good = block("README.md", "Demo", "Title");
    for (blocks, cause) in [
        (block("README.md", "# Dmeo", "x"), "1 | # Demo"),
        (block("missing.txt", "a", "b"), "missing.txt: no such file"),
        (
            "<edit path=\"README.md\"><search>Demo".into(),
            "line 2: <search> has no </search>",
        ),
    ] {
        let blocks = format!("{good}{blocks}").replace("Title", "Demo ");
        edit(&world, &[], &blocks).exits(1).says(cause);
        assert_eq!(
            edit(&world, &["--json"], &blocks).exits(1).json()["error"]["code"],
            "EDIT_FAILED"
        );
    }
    edit(&world, &[], b"<edit \xe9")
        .exits(125)
        .says("line 1 is not valid UTF-8");
    assert_eq!(
        world.run(&["edit", "--json", "none.xml"]).exits(125).json()["error"]["code"],
        "BAD_INPUT"
    );
    assert_eq!(world.snapshot("work"), before);
}

#[cfg(unix)]
#[test]
fn paths_go_through_the_policy() {
    let world = World::new();
    std::os::unix::fs::symlink("../outside/report.txt", world.work.join("link")).unwrap();
    let before = world.snapshot("");
    for path in [".env", "../outside/report.txt", "link", "~/.ssh/id_ed25519"] {
        for flags in [&["--json"][..], &["--json", "--dry-run"]] {
            let done = edit(
                &world,
                flags,
                block("README.md", "Demo", "x") + &block(path, "report", "x"),
            );
            assert_eq!(done.exits(126).json()["error"]["code"], "PATH_DENIED");
            assert!(!done.stdout.contains(SECRET));
        }
    }
    edit(
        &world,
        &["--policy=read-only"],
        block("README.md", "Demo", "x"),
    )
    .exits(126)
    .says("write denied");
    assert_eq!(world.snapshot(""), before);

    edit(
        &world,
        &["--allow-write=../outside"],
        block("link", "report", "x"),
    )
    .exits(0);
    assert_eq!(world.read("outside/report.txt"), "x\n");
}

#[cfg(unix)]
#[test]
fn audit_mode_and_approvals_apply() {
    let world = World::new();
    let change = |from, to| edit(&world, &[], block("../outside/report.txt", from, to));
    world.policy("extends: workspace\nmode: audit\naudit: {file: ~/log.jsonl, detail: full}");
    change("report", "audited").exits(0).says("would be denied");
    assert!(world.read("home/log.jsonl").contains("outside/report.txt"));

    world.policy("extends: workspace\ninteractive: true\napprover: [sh, -c, 'exit 1']");
    change("audited", "declined").exits(126);
    world.policy("extends: workspace\ninteractive: true\napprover: [sh, -c, 'exit 0']");
    change("audited", "approved").exits(0);
    assert_eq!(world.read("outside/report.txt"), "approved\n");
}

#[test]
fn relative_paths_start_at_the_workspace_when_called_from_outside_it() {
    let world = World::new();
    let mut command = world.gofence(&["edit", "--workspace=../work"]);
    command
        .current_dir(&world.outside)
        .done_with_input(block("README.md", "Demo", "x"))
        .exits(0);
    assert_eq!(world.read("work/README.md"), "# x\n");
}

/// A file size limit stands in for a full disk: the write fails part-way in the same manner.
#[cfg(unix)]
#[test]
fn running_out_of_space_leaves_every_file_whole() {
    let world = World::new();
    world.write("work/z-large.txt", format!("start{}", "\n".repeat(100_000)));
    world.write(
        "blocks.xml",
        block("README.md", "Demo", "x") + &block("z-large.txt", "start", "x"),
    );
    let before = world.snapshot("work");
    let script = r#"ulimit -f 8; exec "$0" edit ../blocks.xml"#;
    world
        .command("sh")
        .args(["-c", script, GOFENCE])
        .done()
        .exits(1)
        .says("z-large.txt: cannot write the file");
    assert_eq!(world.snapshot("work"), before);
}

#[cfg(target_os = "linux")]
#[test]
fn names_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let world = World::new();
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9");
    let folder = world.work.join(name);
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("f"), "old").unwrap();
    std::fs::write(folder.join(name), block("f", "old", "new")).unwrap();

    world
        .gofence(&["edit"])
        .arg(name)
        .current_dir(&folder)
        .done()
        .exits(0);
    assert_eq!(std::fs::read(folder.join("f")).unwrap(), b"new");
    world
        .gofence(&["edit"])
        .arg(name)
        .done()
        .exits(125)
        .says("cannot read caf");
}
