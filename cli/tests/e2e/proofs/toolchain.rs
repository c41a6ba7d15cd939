//! The toolchain runs outside the sandbox, so the workspace must have no say in what it starts.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{env, fs};

use crate::go::warm;
use crate::world::{Finish, World, text};

const COMMANDS: [&[&str]; 6] = [
    &["run", "."],
    &["run", "main.go"],
    &["check", "."],
    &["rewrite", "."],
    &["doctor"],
    &["warm"],
];

fn world_with_module() -> World {
    warm();
    let world = World::new();
    world.write("work/go.mod", "module demo\n\ngo 1.24\n");
    world.write("work/main.go", "package main\n\nfunc main() {}\n");
    world
}

/// A program that does nothing but leave a mark outside the workspace.
fn plant(world: &World, path: &str) -> PathBuf {
    let mark = world.outside.join("mark");
    let script = format!("#!/bin/sh\necho \"$0 $*\" >>'{}'\nexit 1\n", text(&mark));
    let path = world.write(path, script);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn take_mark(world: &World) -> Option<String> {
    let mark = world.outside.join("mark");
    let content = fs::read_to_string(&mark).ok()?;
    fs::remove_file(mark).unwrap();
    Some(content)
}

#[test]
fn nothing_runs_that_the_repository_configures() {
    let world = world_with_module();
    let monitor = plant(&world, "work/monitor");
    for args in [
        &["init", "-q"][..],
        &["add", "go.mod", "main.go"],
        &["config", "core.fsmonitor", text(&monitor)],
    ] {
        world.command("git").args(args).done().exits(0);
    }
    world.command("go").arg("list").done();
    assert!(take_mark(&world).is_some(), "plain Go runs git");
    for args in COMMANDS {
        world.run(args).exits(0);
        assert_eq!(take_mark(&world), None, "{args:?}");
    }
}

#[test]
fn a_relative_entry_in_path_finds_no_tool_in_the_workspace() {
    let world = world_with_module();
    // With cgo on, package net makes Go ask the C compiler for its version.
    let main = "package main\n\nimport _ \"net\"\n\nfunc main() {}\n";
    world.write("work/main.go", main);
    for tool in ["go", "go1.99.0", "git", "gcc", "cc", "clang", "as", "ld"] {
        plant(&world, &format!("work/{tool}"));
        plant(&world, &format!("work/bin/{tool}"));
    }
    let path = format!("bin::.:{}", env::var("PATH").unwrap());
    for args in COMMANDS {
        world.gofence(args).env("PATH", &path).done().exits(0);
        assert_eq!(take_mark(&world), None, "{args:?}");
    }

    let module = "module demo\n\ngo 1.24\n\ntoolchain go1.99.0\n";
    world.write("work/go.mod", module);
    for verb in ["run", "check", "rewrite"] {
        let mut gofence = world.gofence(&[verb, "."]);
        gofence.env("PATH", &path).env("GODEBUG", "execerrdot=0");
        gofence.env("GOTOOLCHAIN", "path").done().says("go1.99.0");
        assert_eq!(take_mark(&world), None, "{verb}");
    }
}
