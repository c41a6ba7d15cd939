//! `undo` and `history` from inside the sandbox.

use super::desk::{Desk, id_of};
use crate::world::{Finish, GOFENCE, SECRET, text};

#[test]
fn a_model_can_mend_its_mistake_under_each_preset_that_may_write() {
    for preset in ["workspace", "develop", "supervised"] {
        let desk = Desk::new();
        desk.policy(&format!("extends: {preset}"));
        let (before, id) = (desk.tree(), desk.change("> README.md"));
        desk.sh("gofence history").exits(0).prints(&id);
        desk.sh(&format!("gofence history {id} --diff"))
            .prints("-# Demo");
        desk.sh(&format!("gofence undo {id}")).exits(0);
        desk.is_as(&before);
    }
}

#[test]
fn a_go_programs_child_can_undo() {
    let desk = Desk::new();
    let before = desk.tree();
    for mut parent in desk.parents(&["run", GOFENCE, "undo"]) {
        desk.change("rm -r sub");
        parent.done().exits(0).prints("recovered sub/notes.txt");
        desk.is_as(&before);
    }
}

#[test]
fn a_script_can_undo_its_own_changes() {
    let desk = Desk::new();
    desk.change("touch older");
    let before = desk.tree();
    desk.sh("rm README.md; gofence undo; cat README.md")
        .is_undisturbed()
        .prints("# Demo");
    desk.is_as(&before);
    desk.sh("rm README.md; gofence undo --dry-run; rm -r sub")
        .says("deleted 1 file (README.md)")
        .says("deleted 1 file (sub/)");
    desk.sh("gofence undo; gofence undo").exits(0);
    desk.is_as(&before);
}

#[test]
fn its_own_output_file_is_not_what_it_undoes() {
    let desk = Desk::new();
    desk.change("rm README.md");
    desk.sh("gofence undo > log 2>&1").exits(0);
    assert!(desk.read("work/log").contains("recovered README.md"));
}

#[test]
fn no_denied_path_is_written_or_shown() {
    let desk = Desk::new();
    desk.write("work/vault/merger-plan", SECRET);
    desk.write("work/papers/merger-memo", SECRET);
    let id = desk.change(&format!(
        "echo {SECRET} >> vault/merger-plan; mv papers filed; rm README.md"
    ));
    desk.policy("extends: develop\ndeniedPaths: [vault, merger-m*]");
    let after = desk.tree();
    for (args, code) in [
        ("history", 0),
        ("history --json", 0),
        ("history RUN", 0),
        ("history RUN --diff --json", 0),
        ("undo", 126),
        ("undo --dry-run --json", 126),
        ("undo --force --only vault", 126),
        ("undo --only papers", 126),
        ("undo --policy open", 126),
        ("undo --allow-write=vault", 126),
    ] {
        let done = desk.sh(&format!("gofence {}", args.replace("RUN", &id)));
        let output = done.exits(code).stdout.clone() + &done.stderr;
        for hidden in [SECRET, "merger-plan", "merger-memo"] {
            assert!(!output.contains(hidden), "{args}: {output}");
        }
        desk.is_as(&after);
    }
    desk.sh("gofence undo --only README.md").exits(0);
    desk.run(&["history", &id, "--diff"])
        .prints(SECRET)
        .prints("merger-memo");
    desk.undo(&[]).exits(0);
    assert_eq!(desk.read("work/vault/merger-plan"), SECRET);
}

#[test]
fn it_writes_only_where_the_sandbox_may() {
    let desk = Desk::new();
    let allow = format!("--allow-write={}", text(&desk.outside));
    let id = id_of(
        &desk
            .run(&["sh", "--json", &allow, "rm ../outside/report.txt"])
            .json(),
    );
    desk.sh(&format!("gofence undo {id} {allow}"))
        .exits(126)
        .says("policy flags are ignored");
    assert!(!desk.has("../outside/report.txt"));
    desk.sh_command(&[&allow, "gofence undo"]).done().exits(0);
    assert!(desk.has("../outside/report.txt"));
}

#[test]
fn a_forced_undo_takes_no_denied_file_along() {
    let desk = Desk::new();
    desk.change("mkdir made");
    desk.write("work/made/.env", SECRET);
    desk.sh("gofence undo --force").exits(126);
    assert!(desk.has("made/.env"));
    desk.undo(&["--force"]).exits(0);
}

#[test]
fn clear_is_refused_however_it_is_reached() {
    let desk = Desk::new();
    let id = desk.change("rm README.md");
    desk.by_hand(&format!(
        "ln '{GOFENCE}' ../other 2>/dev/null || cp '{GOFENCE}' ../other"
    ));
    let refused =
        |done: crate::world::Done| assert_ne!(done.says("Ask the user to run it").code, 0);
    refused(desk.sh("gofence history --clear"));
    for script in [
        format!("'{GOFENCE}' history {id} --clear"),
        "../other history --clear".into(),
        "env -i HOME=$HOME ../other history --clear --policy open".into(),
    ] {
        refused(desk.job(&script).done());
    }
    desk.policy("extends: develop\nconfinement: off");
    refused(desk.job("../other history --clear").done());
    assert!(desk.store_holds("# Demo"));
    desk.run(&["history", "--clear"]).exits(0);
    assert!(!desk.store_holds("# Demo"));
}
