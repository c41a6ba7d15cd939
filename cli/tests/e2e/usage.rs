//! The command line itself.

use crate::world::{Finish, World};

#[test]
fn an_unknown_subcommand_runs_nothing() {
    let world = World::new();
    let done = world.run(&["rm", "-rf", "sub"]);
    done.exits(125).says("gofence sh");
    assert!(world.work.join("sub/notes.txt").exists());
}

#[test]
fn a_subcommand_is_never_taken_for_gos_probe_of_the_c_compiler() {
    let world = World::new();
    world.write("work/job", "touch ran");
    let mut sh = world.gofence(&["sh", "job", "-###", "-x", "c", "-c", "-"]);
    sh.env("GOROOT", &world.root)
        .done()
        .exits(126)
        .says("exec denied");
    assert!(!world.work.join("ran").exists());
}

#[test]
fn bad_flags_still_give_one_json_object() {
    let json = World::new()
        .run(&["--json", "--no-such-flag"])
        .exits(125)
        .json();
    assert_eq!(json["status"], "error");
    assert_eq!(json["error"]["code"], "BAD_INPUT");
}
