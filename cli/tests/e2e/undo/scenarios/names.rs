//! Odd names, and links where folders were.

use super::desk::{Desk, id_of};
use crate::undo::tree::Tree;

#[test]
fn odd_names_come_back_and_forge_no_line() {
    const NAMES: &str = r"$'a\nFORGED' $'b\xff\xfe' $'c\e[2J\rFORGED'";
    let desk = Desk::new();
    desk.by_hand(&format!("echo old | tee {NAMES}"));
    let before = desk.tree();
    let removal = desk.sh("rm a* b* c* # \nFORGED=1");
    removal
        .exits(0)
        .says(r"(a\nFORGED, b\xff\xfe, c\x1b[2J\rFORGED)");
    let id = desk.runs()[0]["id"].as_str().unwrap().to_owned();
    let mut outputs = vec![
        removal,
        desk.run(&["history"]),
        desk.run(&["history", &id]),
        desk.run(&["history", &id, "--diff"]),
    ];
    outputs.extend([
        desk.undo(&["--only", "x\nFORGED"]),
        desk.undo(&["x\nFORGED"]),
        desk.undo(&["--dry-run"]),
    ]);
    desk.by_hand(&format!("touch {NAMES}"));
    outputs.extend([desk.undo(&[]), desk.undo(&["--force"])]);
    for done in outputs {
        let text = done.stdout + &done.stderr;
        assert!(
            text.contains("FORGED") && !text.contains("\nFORGED"),
            "{text}"
        );
        assert!(!text.contains(['\x1b', '\r', '\u{fffd}']), "{text}");
    }
    let mut now = desk.tree();
    now.0.pop_first();
    assert!(now.0.iter().eq(before.0.iter().skip(1)));
}

#[test]
fn a_link_in_a_folders_place_is_never_followed() {
    for script in [
        "rm sub/notes.txt",
        "echo run > sub/notes.txt",
        "echo run >> sub/notes.txt",
        "chmod 600 sub/notes.txt; chmod 700 sub",
        "mkdir sub/made; touch sub/made/file",
        "mv sub/notes.txt sub/renamed",
        "mv README.md sub",
    ] {
        let desk = Desk::new();
        desk.change(script);
        desk.by_hand("mv sub ../outside; ln -s ../outside/sub sub");
        let (outside, inside) = (Tree::of(&desk.outside), desk.tree());
        desk.undo(&[]).exits(1).says("\n  sub: ");
        desk.is_as(&inside);
        let forced = id_of(&desk.undo(&["--force", "--json"]).json());
        outside.is_still_at(&desk.outside, script);
        desk.undo(&[&forced]).exits(0);
        outside.is_still_at(&desk.outside, script);
        assert!(desk.work.join("sub").is_symlink(), "{script}");
    }
}
