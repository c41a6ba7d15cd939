//! A Go release that gofence has never met, made from this one with an overlay.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::world::{Done, Finish, GOFENCE, World, text};

/// Compiles `package` with one more file, as the release `version`.
fn compile_with(version: &str, package: &str, code: &str) -> Done {
    let world = World::new();
    let script = format!(
        "#!/bin/sh\n[ \"$TOOLEXEC_IMPORTPATH\" = {package} ] && export GOVERSION={version}\nexec '{GOFENCE}' \"$@\"\n"
    );
    let wrapper = world.write("wrapper", script);
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    // The comment keeps Go's cache from answering.
    let added = world.write("added.go", format!("{code}\n// {}\n", text(&world.root)));
    let go_root = world.command("go").args(["env", "GOROOT"]).done().stdout;
    let replace = serde_json::json!({"Replace": {format!("{}/src/{package}/added.go", go_root.trim()): added}});
    let overlay = world.write("overlay.json", replace.to_string());
    world
        .go("build", &world.root)
        .args([
            "-toolexec",
            text(&wrapper),
            "-overlay",
            text(&overlay),
            package,
        ])
        .done()
}

#[test]
fn a_newer_go_works_until_it_has_a_route_that_nothing_covers() {
    const HARMLESS: &str =
        "package syscall\nfunc Count(fd int) { Syscall(1000, uintptr(fd), 0, 0) }";
    const SHRED: &str = "package syscall\nfunc Shred(path string) { Syscall(1000, 0, 0, 0) }";
    // No table names this package.
    const ELSEWHERE: &str = "package execenv\nimport \"syscall\"\nfunc Stop(pid int) { syscall.Syscall(1000, 0, 0, 0) }";
    compile_with("go1.99.0", "syscall", HARMLESS).exits(0);
    compile_with("go1.99.0", "syscall", SHRED)
        .exits(1)
        .says("go1.99.0")
        .says("covers: Shred;")
        .says("upgrade gofence");
    compile_with("go1.99.0", "internal/syscall/execenv", ELSEWHERE)
        .exits(1)
        .says("covers: Stop;");
}
