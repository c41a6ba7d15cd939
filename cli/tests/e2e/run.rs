//! `gofence run`.

use std::fs;
use std::process::Command;

use crate::go::warm;
use crate::world::{Done, Finish, World, text};

pub fn printing(imports: &str, expression: &str) -> String {
    format!(
        "package main\n\nimport \"fmt\"\n{imports}\nfunc main() {{ fmt.Println({expression}) }}\n"
    )
}

fn run(world: &World, args: &[&str]) -> Command {
    warm();
    world.gofence(&[&["run"], args].concat())
}

#[test]
fn runs_a_file_a_folder_and_stdin_in_the_current_folder() {
    let world = World::new();
    let source = "package main\n\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\nfunc main() {\n\tfolder, _ := os.Getwd()\n\tfmt.Println(folder, os.Args[1:])\n\tos.Exit(7)\n}\n";
    world.module("module", source);
    world.write("loose/main.go", source);
    world.write("tmp/main.go", source);
    let before = (world.snapshot("module"), world.snapshot("loose"));
    let expected = format!("{} [-a b c]\n", text(&world.work));
    for place in [
        "../module",
        "../module/main.go",
        "../loose",
        "../tmp/main.go",
        "-",
    ] {
        let done = run(&world, &[place, "--", "-a", "b c"]).done_with_input(source);
        assert_eq!(
            (done.exits(7).stdout.as_str(), done.stderr.as_str()),
            (expected.as_str(), ""),
            "{place}"
        );
    }
    assert_eq!((world.snapshot("module"), world.snapshot("loose")), before);
}

#[test]
fn a_second_source_file_is_an_argument_only_after_the_separator() {
    let world = World::new();
    world.write("work/main.go", printing("import \"os\"", "os.Args[1:]"));
    world.write("work/more.go", "package main\n");
    run(&world, &["main.go", "more.go"])
        .done()
        .exits(125)
        .says("Name the folder");
    run(&world, &["main.go", "--", "more.go"])
        .done()
        .exits(0)
        .prints("[more.go]");
}

#[test]
fn an_unusable_temp_folder_is_no_compile_error() {
    let world = World::new();
    world.write("work/main.go", printing("", "1"));
    run(&world, &["main.go"])
        .env("GOTMPDIR", world.root.join("missing"))
        .done()
        .exits(125)
        .says("writable folder");
}

#[test]
fn a_flag_that_cannot_work_is_an_error() {
    let world = World::new();
    run(&world, &["--policy=develop", "--allow-net=!a.example", "."])
        .done()
        .exits(125)
        .says("Use --deny-net");
    let module = world.module("module", &printing("", "1"));
    let toolexec = format!(
        "-toolexec='{}' toolexec --allow-read=data",
        crate::world::GOFENCE
    );
    world
        .go("build", &module)
        .arg(toolexec)
        .done()
        .exits(1)
        .says("takes only --policy");
}

#[test]
fn a_compile_error_reads_as_plain_gos_and_exits_1() {
    let world = World::new();
    for file in ["main.go", "sub/main.go", "../outside/main.go"] {
        fs::write(
            world.work.join(file),
            "package main\n\nfunc main() { x := 1 }\n",
        )
        .unwrap();
        let plain = world
            .go("build", &world.work)
            .args(["-toolexec=", file])
            .done();
        assert_eq!(run(&world, &[file]).done().exits(1).stderr, plain.stderr);
    }
    let json = run(&world, &["--json", "main.go"]).done().exits(1).json();
    assert_eq!(
        (&json["status"], &json["error"]["code"]),
        (&"build-error".into(), &"BUILD_FAILED".into())
    );
}

#[test]
fn json_holds_the_output_and_each_kind_of_denial() {
    let world = World::new();
    let json = |source: &str, code| {
        run(&world, &["--json", "-"])
            .done_with_input(source)
            .exits(code)
            .json()
    };
    let ran = json(
        &printing(
            "import \"os\"",
            "os.Remove(\"../outside/report.txt\") != nil",
        ),
        0,
    );
    assert_eq!(
        (&ran["status"], &ran["stdout"], &ran["error"]),
        (&"ok".into(), &"true\n".into(), &().into())
    );
    let [denial] = &ran["denials"].as_array().unwrap()[..] else {
        panic!("{ran}")
    };
    assert_eq!(
        (&denial["operation"], &denial["source"]),
        (&"write".into(), &"main.go:5".into())
    );

    let gated = json(&printing("import \"reflect\"", "reflect.TypeOf(1)"), 126);
    assert_eq!(
        (&gated["status"], &gated["error"]["code"]),
        (&"refused".into(), &"IMPORT_DENIED".into())
    );
    assert_eq!(gated["denials"][0]["source"], "main.go:4");
    for bad in ["", "package library\n"] {
        assert_eq!(json(bad, 125)["error"]["code"], "BAD_INPUT");
    }
    run(&world, &["absent.go"])
        .done()
        .exits(125)
        .says("absent.go");
}

#[test]
fn flags_change_the_policy_for_one_call() {
    let world = World::new();
    world.write(
        "work/main.go",
        printing(
            "import \"os\"",
            "os.WriteFile(\"../outside/new\", nil, 0o644)",
        ),
    );
    run(
        &world,
        &[
            "--allow-write=../outside",
            "--deny-write=../outside/new",
            "main.go",
        ],
    )
    .done()
    .says("write denied");
    assert!(!world.outside.join("new").exists());
    run(&world, &["--allow-write=../outside", "main.go"])
        .done()
        .prints("<nil>");
    run(&world, &["main.go"]).done().says("write denied");
}

#[test]
fn nothing_cached_is_stale() {
    let world = World::new();
    let main = |word: &str| {
        let imports = "import (_ \"embed\"; \"dep\")\n//go:embed data.txt\nvar data string";
        printing(imports, &format!("{word:?}, data, dep.Word, tagged"))
    };
    world.module("program", &main("source1"));
    world.write(
        "program/go.mod",
        "module program\n\ngo 1.24\n\nrequire dep v0.0.0\nreplace dep => ../dep\n",
    );
    world.write("program/data.txt", "data1");
    world.write(
        "program/a.go",
        "//go:build !other\npackage main\nconst tagged = \"tag1\"\n",
    );
    world.write(
        "program/b.go",
        "//go:build other\npackage main\nconst tagged = \"tag2\"\n",
    );
    world.write("dep/go.mod", "module dep\n");
    world.write("dep/dep.go", "package dep\nconst Word = \"dep1\"\n");
    let output = |flags: &str| {
        run(&world, &["../program"])
            .env("GOFLAGS", flags)
            .done()
            .exits(0)
            .stdout
            .clone()
    };
    assert_eq!(output(""), "source1 data1 dep1 tag1\n");
    world.write("program/main.go", main("source2"));
    assert_eq!(output(""), "source2 data1 dep1 tag1\n");
    world.write("program/data.txt", "data2");
    assert_eq!(output(""), "source2 data2 dep1 tag1\n");
    world.write("dep/dep.go", "package dep\nconst Word = \"dep2\"\n");
    assert_eq!(output(""), "source2 data2 dep2 tag1\n");
    assert_eq!(output("-tags=other"), "source2 data2 dep2 tag2\n");
}

#[test]
fn a_new_file_counts_even_where_go_has_no_module_cache() {
    let world = World::new();
    world.module("program", &printing("var word = \"old\"", "word"));
    let output = || {
        let mut run = run(&world, &["../program"]);
        run.env_remove("HOME")
            .env_remove("GOPATH")
            .env_remove("GOMODCACHE")
            .done()
            .exits(0)
            .stdout
            .clone()
    };
    assert_eq!(output(), "old\n");
    world.write(
        "program/new.go",
        "package main\nfunc init() { word = \"new\" }\n",
    );
    assert_eq!(output(), "new\n");
}

#[test]
fn a_lone_file_that_imports_its_own_module_is_told_to_name_the_folder() {
    for module in ["program", "example.com/program"] {
        let world = World::new();
        let folder = world.module(
            "program",
            &printing(&format!("import \"{module}/words\""), "words.Word"),
        );
        world.write("program/go.mod", format!("module {module}\n\ngo 1.24\n"));
        world.write(
            "program/words/words.go",
            "package words\nconst Word = \"found\"\n",
        );
        let start = |target| run(&world, &["--policy=locked", target]).done();
        start("../program/main.go").exits(1).says(&format!(
            "the folder in place of the file: {}",
            text(&folder)
        ));
        start("../program").exits(0).prints("found");
    }
}

#[test]
fn one_program_runs_several_times_at_once() {
    let world = World::new();
    world.write("work/main.go", printing("", "42"));
    let runs: Vec<_> = (0..4)
        .map(|_| {
            run(&world, &["main.go"])
                .stdout(std::process::Stdio::piped())
                .spawn()
                .unwrap()
        })
        .collect();
    for child in runs {
        Done::from(child.wait_with_output().unwrap())
            .exits(0)
            .prints("42");
    }
}

/// Serves one module from a folder, as a module proxy would.
fn with_own_proxy(world: &World, args: &[&str]) -> Done {
    let mut command = run(world, args);
    command
        .env("GOPROXY", format!("file://{}/proxy", text(&world.root)))
        .env("GOSUMDB", "off");
    command
        .env("GOMODCACHE", world.root.join("modules"))
        .env("GOFLAGS", "-modcacherw")
        .done()
}

/// Puts `example.com/greet` into the folder `proxy`.
pub fn publish_module(world: &World) {
    let (go_mod, versions) = (
        "module example.com/greet\n\ngo 1.24\n",
        "proxy/example.com/greet/@v",
    );
    world.write("source/go.mod", go_mod);
    world.write(
        "source/greet.go",
        "package greet\n\nimport \"reflect\"\n\nvar Word = reflect.TypeOf(1).Name()\n",
    );
    world.write(&format!("{versions}/list"), "v1.0.0\n");
    world.write(
        &format!("{versions}/v1.0.0.info"),
        r#"{"Version":"v1.0.0"}"#,
    );
    world.write(&format!("{versions}/v1.0.0.mod"), go_mod);
    let zip = format!(
        "git init -q && git add . && git archive --prefix=example.com/greet@v1.0.0/ -o ../{versions}/v1.0.0.zip $(git write-tree)"
    );
    world
        .command("sh")
        .args(["-c", &zip])
        .current_dir(world.root.join("source"))
        .done()
        .exits(0);
}

#[test]
fn third_party_modules_are_fetched_and_named_and_the_users_files_stay() {
    let world = World::new();
    publish_module(&world);
    world.module(
        "program",
        &printing("import \"example.com/greet\"", "greet.Word"),
    );
    let before = world.snapshot("program");

    with_own_proxy(&world, &["--policy=locked", "../program"])
        .exits(1)
        .says("fetchModules");
    with_own_proxy(&world, &["../program"])
        .exits(0)
        .prints("int")
        .says("downloading example.com/greet v1.0.0");
    with_own_proxy(&world, &["../program/main.go"])
        .exits(0)
        .prints("int");
    assert_eq!(world.snapshot("program"), before);
}

#[test]
#[ignore = "needs the Go 1.24 that .ci/go-versions installs"]
fn another_go_release_builds_the_program_anew() {
    let cache = std::env::var("XDG_CACHE_HOME")
        .unwrap_or_else(|_| format!("{}/.cache", std::env::var("HOME").unwrap()));
    let path = std::env::var("PATH").unwrap();
    let world = World::new();
    world.write(
        "work/main.go",
        printing(
            "import (\"os\"; \"runtime\")",
            "runtime.Version(), os.Remove(\".env\") != nil",
        ),
    );
    let current = run(&world, &["main.go"])
        .done()
        .exits(0)
        .prints(" true")
        .stdout
        .clone();
    let older = run(&world, &["main.go"])
        .env("PATH", format!("{cache}/gofence-ci/go1.24/bin:{path}"))
        .done();
    assert_ne!(
        older.exits(0).prints("go1.24").prints(" true").stdout,
        current
    );
    assert_eq!(run(&world, &["main.go"]).done().stdout, current);
}
