//! The ways to build. In each, allowed work is done, and the runtime and the gate name the right line.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::world::{Done, Finish, World, text};

const MAIN: &str = r#"package main

import "os"

func main() {
	os.WriteFile("inside.txt", nil, 0o644)
	os.WriteFile("../outside/new.txt", nil, 0o644)
}
"#;

const TEST: &str = r#"package sub

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	os.WriteFile("../inside.txt", nil, 0o644)
	os.Exit(m.Run())
}

func TestFiles(t *testing.T) {
	if err := os.WriteFile(t.TempDir()+"/file", []byte(Text()), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("../../outside/new.txt", nil, 0o644); !os.IsPermission(err) {
		t.Fatal(err)
	}
}
"#;

/// A file that the gate refuses twice: once for an import of the kind that cgo and cover add themselves.
fn gated(package: &str) -> String {
    format!(
        "package {package}\n\nimport _ \"unsafe\"\nimport \"reflect\"\n\nfunc Kind() any {{ return reflect.Int }}\n"
    )
}

#[track_caller]
fn assert_gated(done: &Done, file: &str) {
    assert_ne!(done.code, 0, "{done:?}");
    let output = format!("{}{}", done.stdout, done.stderr);
    assert!(
        [3, 4]
            .iter()
            .all(|line| output.contains(&format!("{file}:{line})"))),
        "{output}"
    );
    assert_eq!(
        output.matches("gofence: import denied").count(),
        2,
        "{output}"
    );
}

#[track_caller]
fn assert_fenced(world: &World, done: &Done, source: &str) {
    let output = format!("{}{}", done.exits(0).stdout, done.stderr);
    assert!(
        output.contains(&format!(
            "write denied: {}/new.txt ({source})",
            text(&world.outside)
        )),
        "{output}"
    );
    assert_eq!(output.matches("gofence:").count(), 1, "{output}");
    assert!(world.work.join("inside.txt").exists() && !world.outside.join("new.txt").exists());
}

/// Builds `MAIN` in `module` and runs it, then adds a gated file.
fn assert_mode_works(world: &World, module: &Path, mode: impl Fn(&mut Command) -> &mut Command) {
    let program = world.root.join("the program");
    let build = || {
        mode(&mut world.go("build", module))
            .arg("-o")
            .arg(&program)
            .done()
    };
    build().exits(0);
    assert_fenced(world, &world.command(&program).done(), "main.go:7");
    fs::write(module.join("gated.go"), gated("main")).unwrap();
    assert_gated(&build(), "gated.go");
}

/// `go test` of a package beneath the module's root, which is the workspace.
fn assert_test_works(flags: &[&str]) -> World {
    let world = World::new();
    world.write("work/go.mod", "module project\n\ngo 1.24\n");
    world.write(
        "work/sub/sub.go",
        "package sub\n\nfunc Text() string { return \"text\" }\n",
    );
    world.write("work/sub/sub_test.go", TEST);
    // Since Go 1.26, `t.TempDir` prefers this folder.
    let temp = world.root.join("tmp");
    let test = || {
        world
            .go("test", &world.work)
            .env("GOTMPDIR", &temp)
            .args(["-v", "-vet=off"])
            .args(flags)
            .arg("./sub")
            .done()
    };
    assert_fenced(
        &world,
        test().prints("--- PASS: TestFiles"),
        "sub_test.go:17",
    );
    world.write("work/sub/gated.go", gated("sub"));
    assert_gated(&test(), "sub/gated.go");
    world
}

#[test]
fn go_run() {
    let world = World::new();
    world.write("work/go.mod", "module program\n\ngo 1.24\n");
    world.write("work/main.go", MAIN);
    assert_fenced(
        &world,
        &world.go("run", &world.work).arg("main.go").done(),
        "main.go:7",
    );
    world.write("work/gated.go", gated("main"));
    assert_gated(&world.go("run", &world.work).arg(".").done(), "gated.go");
}

#[test]
fn go_test_with_test_main() {
    assert_test_works(&[]);
}

#[test]
fn go_test_writes_its_coverage_and_profiles_outside_the_workspace() {
    let world = assert_test_works(&[
        "-coverprofile=../cover.out",
        "-memprofile=../memory.out",
        "-o=../sub.test",
    ]);
    assert!(world.root.join("memory.out").metadata().unwrap().len() > 0);
    fs::remove_file(world.work.join("sub/gated.go")).unwrap();
    let mut test = world.go("test", &world.work);
    test.args([
        "-vet=off",
        "-covermode=atomic",
        "-coverprofile=../cover.out",
        "./sub",
    ])
    .done()
    .exits(0)
    .prints("100.0%");
    assert!(world.read("cover.out").contains("project/sub/sub.go:3."));
}

#[test]
#[ignore = "needs a C compiler, and recompiles the standard library"]
fn go_test_with_the_race_detector() {
    assert_test_works(&["-race"]);
}

#[test]
#[ignore = "needs a C compiler, and recompiles the standard library"]
fn the_race_detector_finds_nothing_in_the_checks_of_thousands_of_goroutines() {
    let world = World::new();
    let probe = world.build_as(
        "probe",
        &crate::go::repository().join("testdata/probe"),
        &["-race"],
    );
    world
        .command(probe)
        .args(["crowd", "sub", "../outside"])
        .done()
        .exits(0)
        .prints("[0 2000]");
}

#[test]
#[ignore = "recompiles the standard library"]
fn a_module_with_a_default_profile() {
    let world = World::new();
    let module = world.module("program", MAIN);
    world.write("program/default.pgo", "");
    assert_fenced(&world, &world.run(&["run", text(&module)]), "main.go:7");
    assert_mode_works(&world, &module, |go| go);
}

#[test]
fn go_vet_says_what_it_says_without_gofence() {
    let world = World::new();
    let module = world.module(
        "program",
        "package main\n\nimport _ \"syscall\"\n\nfunc main() { x := 1; x = x }\n",
    );
    let plain = world.go("vet", &module).arg(super::PLAIN).done();
    assert_eq!(
        world.go("vet", &module).done().exits(plain.code).stderr,
        plain.says("self-assignment").stderr
    );
}

#[test]
fn the_users_own_link_flags() {
    let world = World::new();
    let module = world.module("program", MAIN);
    world.write(
        "program/version.go",
        "package main\n\nvar version string\n\nfunc init() { println(version) }\n",
    );
    assert_mode_works(&world, &module, |go| {
        go.arg("-ldflags=-s -w -X 'main.version=1.0 beta'")
    });
    world
        .command(world.root.join("the program"))
        .done()
        .says("1.0 beta");
}

#[test]
fn spaces_and_quotes_in_every_path() {
    let world = World::new();
    let module = world.root.join("my project's é");
    fs::rename(world.module("program", MAIN), &module).unwrap();
    let policy = world.write("my policies/the policy.yaml", "extends: workspace");
    let gofence = world.root.join("my policies/go fence");
    std::os::unix::fs::symlink(crate::world::GOFENCE, &gofence).unwrap();
    let toolexec = format!(
        "-toolexec='{}' toolexec --policy '{}'",
        text(&gofence),
        text(&policy)
    );
    assert_mode_works(&world, &module, |go| {
        go.arg(&toolexec).env("TMPDIR", policy.parent().unwrap())
    });
}

#[test]
fn an_overlay() {
    let world = World::new();
    let module = world.module("program", "package main\n\nfunc main() {}\n");
    let replace = |files: &[(&str, &str)]| {
        let pair = |(name, code): &(&str, &str)| {
            (
                module.join(name),
                world.write(&format!("drafts/{name}.txt"), code),
            )
        };
        let files: std::collections::BTreeMap<_, _> = files.iter().map(pair).collect();
        let overlay = world.write(
            "overlay.json",
            serde_json::json!({"Replace": files}).to_string(),
        );
        world
            .go("build", &module)
            .args(["-overlay", text(&overlay)])
            .done()
    };
    replace(&[("main.go", MAIN)]).exits(0);
    assert_fenced(
        &world,
        &world.command(module.join("program")).done(),
        "main.go:7",
    );
    assert_gated(&replace(&[("gated.go", &gated("main"))]), "(gated.go");
}

/// A program that does its work in the module `example.com/library`, beside it.
fn with_library(world: &World, requirement: &str) -> PathBuf {
    world.write("library/go.mod", "module example.com/library\n\ngo 1.24\n");
    world.write(
        "library/library.go",
        MAIN.replace("package main", "package library")
            .replace("main()", "Run()"),
    );
    let main = "package main\n\nimport \"example.com/library\"\n\nfunc main() { library.Run() }\n";
    let module = world.module("program", main);
    world.write(
        "program/go.mod",
        format!("module program\n\ngo 1.24\n\n{requirement}"),
    );
    module
}

const REPLACED: &str =
    "require example.com/library v1.0.0\n\nreplace example.com/library => ../library\n";

fn assert_library_is_own_code(world: &World, module: &Path) {
    assert_fenced(world, &world.build(module).run(""), "library.go:7");
    world.write("library/gated.go", gated("library"));
    assert_gated(&world.go("build", module).done(), "gated.go");
}

#[test]
fn a_module_of_the_same_go_work_is_own_code() {
    let world = World::new();
    world.write("go.work", "go 1.24\n\nuse ./program\nuse ./library\n");
    assert_library_is_own_code(&world, &with_library(&world, ""));
}

#[test]
fn a_module_replaced_by_a_folder_is_own_code() {
    let world = World::new();
    assert_library_is_own_code(&world, &with_library(&world, REPLACED));
}

#[test]
fn a_vendored_module_is_checked_but_not_gated() {
    let world = World::new();
    let module = with_library(&world, REPLACED);
    world.write("library/gated.go", gated("library"));
    world
        .command("go")
        .args(["mod", "vendor"])
        .current_dir(&module)
        .done()
        .exits(0);
    assert_fenced(&world, &world.build(&module).run(""), "main.go:5");
    world
        .go("build", &module)
        .args(["-cover", "-coverpkg=example.com/library"])
        .done()
        .exits(0);
    world.write("program/gated.go", gated("main"));
    assert_gated(&world.go("build", &module).done(), "(gated.go");
}

#[test]
#[ignore = "needs a C compiler"]
fn cgo_once_the_policy_allows_it() {
    const WITH_C: &str =
        "package main\n\n// static int two() { return 2; }\nimport \"C\"\n\nvar _ = C.two()\n";
    let world = World::new();
    let module = world.module("program", MAIN);
    world.write("program/native.go", WITH_C);
    let refused = world.go("build", &module).env("CGO_ENABLED", "1").done();
    assert_eq!(
        refused
            .exits(1)
            .says("(native.go:4)")
            .stderr
            .matches("gofence:")
            .count(),
        1,
        "{refused:?}"
    );
    world.policy("extends: workspace\nimports: {C: allow}\n");
    assert_mode_works(&world, &module, |go| go.env("CGO_ENABLED", "1"));
}

#[test]
#[ignore = "recompiles part of the standard library"]
fn cgo_off() {
    let world = World::new();
    let module = world.module("program", MAIN);
    world.write(
        "program/twofold.go",
        "package main\n\nimport (\n\t_ \"net\"\n\t_ \"os/user\"\n)\n",
    );
    assert_mode_works(&world, &module, |go| go.env("CGO_ENABLED", "0"));
}

#[test]
#[ignore = "recompiles the standard library"]
fn trimpath_gives_the_same_bytes_in_any_folder() {
    let world = World::new();
    let (first, second) = (world.module("program", MAIN), world.root.join("elsewhere"));
    let build = |module: &Path| {
        world.go("build", module).arg("-trimpath").done().exits(0);
        fs::read(module.join("program")).unwrap()
    };
    let built = build(&first);
    fs::remove_file(first.join("program")).unwrap();
    fs::rename(&first, &second).unwrap();
    assert!(built == build(&second));
    // Go's work folder is `go-build` and a number. The policy names the cache, which has none.
    let holds_work_folder = (0..10).any(|digit| holds(&built, &format!("go-build{digit}")));
    assert!(!holds(&built, text(&first)) && !holds_work_folder);
    assert_mode_works(&world, &second, |go| go.arg("-trimpath"));
}

fn holds(binary: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(binary).contains(text)
}

#[test]
#[ignore = "recompiles the standard library"]
fn two_builds_from_nothing_give_the_same_bytes() {
    let world = World::new();
    let module = world.module("program", MAIN);
    let cached = world.build_as("cached", &module, &[]);
    let mut go = world.go("build", &module);
    go.args(["-ldflags=-s -w", "-o", "fresh"])
        .env("GOCACHE", world.root.join("empty"))
        .done()
        .exits(0);
    assert!(fs::read(cached).unwrap() == fs::read(module.join("fresh")).unwrap());
}
