//! A refusal under `workspace` says so when `agent` would allow it, and only then.

use super::sh;
use crate::world::{Done, Finish, World};

fn suggests(done: &Done) -> bool {
    assert!(done.stderr.contains("denied"), "{done:?}");
    done.stderr.contains("The `agent` preset would allow this")
}

#[test]
fn for_a_script_as_a_whole() {
    let world = World::new();
    for (script, expected) in [
        ("sed -i s/a/b/ README.md", true),
        ("make & touch ../tmp/new", true),
        ("make && git push", false),
        ("cat .env", false),
        ("terraform destroy", false),
        ("touch ../outside/new", false),
    ] {
        assert_eq!(
            suggests(&world.run(&["sh", "--check", script])),
            expected,
            "{script}"
        );
    }
    assert!(suggests(&sh(&world, "make")));
    assert!(!suggests(&world.run(&["sh", "--policy=read-only", "make"])));
    assert!(!suggests(&world.run(&["sh", "--deny-run=make", "make"])));
}

#[test]
fn for_what_a_program_or_a_command_meets() {
    let world = World::new();
    let probe = world.probe("extends: workspace\nallowedCommands: [./job]");
    for (step, expected) in [
        ("write ../tmp/new", true),
        ("listen tcp 0.0.0.0:0", true),
        ("exec make", true),
        ("write ../outside/new", false),
        ("read ../home/.ssh/id_ed25519", false),
    ] {
        assert_eq!(suggests(&probe.run(step)), expected, "{step}");
    }
    assert!(suggests(&world.job("touch ../tmp/new").done()));
    assert!(!suggests(&world.job("touch ../outside/new").done()));
    assert!(!world.root.join("tmp/new").exists());
}
