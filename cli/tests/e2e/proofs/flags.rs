//! Calls whose flags decide what they touch, made by `testdata/flags`.

use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use super::x_sys::{RECENT, require};
use crate::go::Program;
use crate::world::{SECRET, World};

fn build<'a>(world: &'a World, policy: &str) -> Program<'a> {
    let module = world.copy_module("flags");
    require(world, &module, RECENT);
    world.policy(policy);
    world.build(&module)
}

fn world_with_links() -> World {
    let world = World::new();
    world.write("work/secrets/deep/.env", SECRET);
    for (target, link) in [
        ("../outside/report.txt", "work/out"),
        ("../work/README.md", "outside/in"),
        ("../home/.ssh/id_ed25519", "work/key"),
        ("/report.txt", "outside/rooted"),
        ("/README.md", "work/rooted"),
        ("README.md", "work/.env.local"),
    ] {
        symlink(target, world.root.join(link)).unwrap();
    }
    world
}

#[test]
#[ignore = "needs the module proxy"]
fn what_a_flag_reaches_is_refused_and_works_once_allowed() {
    let steps = [
        ("empty-in-root ../outside /report.txt", "outside/report.txt"),
        ("empty-in-root ../outside rooted", "outside/report.txt"),
        ("empty-in-root sub/.. ../../.env", "work/.env"),
        ("empty-in-root . /.env.local", "work/.env.local"),
        ("chown-handle ../outside/report.txt", "outside/report.txt"),
        ("chown-handle ../outside/in", "outside/in"),
        ("chown out", "outside/report.txt"),
        ("chown-no-follow ../outside/in", "outside/in"),
        ("link-follow out hard", "outside/report.txt"),
        ("link-unnamed ../outside/ ../outside/a", "outside"),
        ("link-unnamed . ../outside/b", "outside/b"),
        ("watch key", "home/.ssh/id_ed25519"),
        ("exchange sub secrets", "work/secrets/deep/.env"),
        ("exchange README.md .env", "work/.env"),
        ("exchange ../outside/report.txt key", "outside/report.txt"),
        ("no-replace README.md ../outside/c", "outside/c"),
    ];
    let world = world_with_links();
    let strict = build(&world, "extends: workspace");
    let state = || (world.snapshot("work"), world.snapshot("outside"));
    let before = state();
    for (step, blamed) in steps {
        let denial = format!("denied: {} (main.go", world.root.join(blamed).display());
        strict.run(step).exits(1).says(&denial);
        assert_eq!(state(), before, "{step}");
    }
    let open = build(&world, "extends: open");
    for (step, _) in steps {
        assert_eq!(open.run(step).exits(0).stderr, "", "{step}");
    }
    assert_eq!(world.read("work/sub/deep/.env"), SECRET);
}

#[test]
#[ignore = "needs the module proxy"]
fn what_a_flag_keeps_a_call_from_is_not_held_against_it() {
    let world = world_with_links();
    let program = build(&world, "extends: workspace\ndeniedWritePaths: ['#*']");
    let before = world.snapshot("outside");
    for step in [
        "chown-handle out",
        "chown-no-follow out",
        "link out second",
        "link-unnamed . named",
        "watch-no-follow key",
        "empty-in-root . rooted",
        "empty-in-root sub ../../notes.txt",
        "exchange out sub",
    ] {
        assert_eq!(program.run(step).exits(0).stderr, "", "{step}");
    }
    assert_eq!(world.read("work/README.md"), "");
    assert_eq!(world.read("work/out/notes.txt"), "");
    for (step, error) in [
        ("no-replace README.md ../outside/report.txt", "file exists"),
        ("exchange README.md ../outside/absent", "no such file"),
    ] {
        assert_eq!(program.run(step).prints(error).stderr, "", "{step}");
    }
    assert_eq!(world.snapshot("outside"), before);
}

#[test]
#[ignore = "needs the module proxy and Linux 6.9"]
fn a_signal_through_a_pidfd_can_be_to_a_whole_group() {
    let world = World::new();
    let mut cat = world.command("cat");
    let mut leader = cat.stdin(Stdio::piped()).process_group(0).spawn().unwrap();
    let step = format!("signal-group {}", leader.id());
    build(&world, "extends: workspace")
        .run(&step)
        .exits(1)
        .says(&format!("signal denied: process group {}", leader.id()));
    build(&world, "allowSignals: true").run(&step).exits(0);
    leader.wait().unwrap();
}
