//! `golang.org/x/sys/unix`, in real releases from the module proxy.

use std::path::Path;

use super::routes::assert_every_call_has_a_decision;
use crate::go::repository;
use crate::world::{Finish, World};

/// The last release that Go 1.24 builds.
pub(super) const RECENT: &str = "v0.41.0";

pub(super) fn require(world: &World, module: &Path, version: &str) {
    world
        .command("go")
        .args(["get", &format!("golang.org/x/sys@{version}")])
        .current_dir(module)
        .done()
        .exits(0);
}

#[test]
#[ignore = "needs the module proxy"]
fn every_route_of_seven_releases_is_hooked_or_exempt() {
    let world = World::new();
    let mut go = world.command("go");
    go.args(["test", "-v", "-tags=proxy", "-run=XSys", "./inject"])
        .current_dir(repository().join("rewriter-go/go"));
    go.done().exits(0).prints("--- PASS");
}

#[test]
#[ignore = "needs strace and the module proxy"]
fn every_system_call_of_old_and_new_releases_has_a_decision() {
    for (version, tags) in [
        ("v0.0.0-20190215142949-d0b11bdaac8a", "xsys"),
        ("v0.13.0", "xsys,recent"),
        (RECENT, "xsys,recent"),
    ] {
        let world = World::new();
        let module = world.copy_module("routes");
        require(&world, &module, version);
        assert_every_call_has_a_decision(&world, &module, tags);
    }
}

#[test]
#[ignore = "needs the module proxy"]
fn a_route_that_a_later_release_adds_builds_and_is_refused_when_called() {
    const MAIN: &str = "package main\n\nimport \"golang.org/x/sys/unix\"\n\n\
        func main() {\n\tunix.Mkdir(\"made\", 0o755)\n\tunix.Shred(\"README.md\")\n}\n";
    const LATER: &str = "package unix\n\nimport \"unsafe\"\n\nfunc Shred(path string) error {\n\
        name, _ := BytePtrFromString(path)\nSyscall(SYS_TRUNCATE, uintptr(unsafe.Pointer(name)), 0, 0)\nreturn nil\n}\n";
    let world = World::new();
    let module = world.module("program", MAIN);
    require(&world, &module, RECENT);
    world
        .command("go")
        .args(["mod", "vendor"])
        .current_dir(&module)
        .done()
        .exits(0);
    world.write("program/vendor/golang.org/x/sys/unix/later.go", LATER);
    world
        .build(&module)
        .run("")
        .says("unix.Shred (main.go:7)")
        .says("upgrade gofence");
    assert!(world.work.join("made").exists());
    assert_eq!(world.read("work/README.md"), "# Demo\n");
    world.policy("extends: open");
    world.build(&module).run("").exits(0);
    assert_eq!(world.read("work/README.md"), "");
}
