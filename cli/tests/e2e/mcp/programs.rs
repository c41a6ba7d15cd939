//! A Go program that imports the packages of the project it runs in.

use serde_json::json;

use super::raw::{Client, ToolResult};
use crate::world::{Finish, World};

fn program(import: &str, body: &str) -> String {
    format!(
        "package main\nimport (\n\t\"os\"\n\t\"{import}\"\n)\nfunc main() {{ _ = os.Args; {body} }}"
    )
}

fn run(client: &mut Client, import: &str, body: &str) -> ToolResult {
    client.call("execute_go_code", json!({"code": program(import, body)}))
}

fn package(world: &World, path: &str, word: &str) {
    world.write(
        &format!("work/{path}/words.go"),
        format!("package words\nconst Word = {word:?}\n"),
    );
}

#[test]
fn the_projects_packages_are_imported_and_its_files_stay() {
    let world = World::new();
    world.write(
        "work/go.mod",
        "module example.com/app\n\ngo 1.24\n\nrequire dep v0.0.0\nreplace dep => ./dep // local\n",
    );
    world.write("work/dep/go.mod", "module dep\n");
    package(&world, ".", "root");
    package(&world, "internal/words", "internal");
    package(&world, "dep/words", "replaced");
    let before = world.snapshot("work");
    let mut client = Client::connect(&world, &["--policy=read-only"]);
    let internal = "example.com/app/internal/words";
    for (import, word) in [
        ("example.com/app", "root"),
        (internal, "internal"),
        ("dep/words", "replaced"),
    ] {
        assert_eq!(
            run(&mut client, import, "print(words.Word)")
                .is("ok")
                .object["stderr"],
            word
        );
    }
    let removes = "os.Remove(\"README.md\"); _ = words.Word";
    let denied = run(&mut client, internal, removes);
    assert_eq!(
        denied.object["denials"][0]["source"], "main.go:6",
        "{denied:?}"
    );
    run(&mut client, internal, "fmt.Println(words.Word)")
        .is("BUILD_FAILED")
        .says("\n./main.go:6:")
        .advises("import \"fmt\"");
    let check = world
        .gofence(&["check", "--policy=read-only", "-"])
        .done_with_input(program(internal, removes));
    check.prints("main.go:6").prints("README.md");
    assert_eq!(world.snapshot("work"), before);

    package(&world, "internal/words", "changed");
    run(&mut client, internal, "print(words.Word)").says("changed");
    world.write(
        "work/internal/words/raw.go",
        "package words\nimport _ \"unsafe\"\n",
    );
    run(&mut client, internal, "print(words.Word)")
        .is("IMPORT_DENIED")
        .says("internal/words/raw.go:2");
}

#[test]
fn the_modules_of_a_go_workspace_are_imported() {
    let world = World::new();
    world.write("work/go.work", "go 1.24\n\nuse (\n\t./lib\n)\n");
    world.write("work/lib/go.mod", "module lib\n\ngo 1.24\n");
    package(&world, "lib/words", "found");
    run(
        &mut Client::connect(&world, &[]),
        "lib/words",
        "print(words.Word)",
    )
    .is("ok")
    .says("found");
}

#[test]
fn a_broken_project_stops_no_program_that_does_without_it() {
    let world = World::new();
    world.write("work/go.mod", "module app\n<<<<<<< HEAD\n");
    let mut client = Client::connect(&world, &[]);
    run(&mut client, "fmt", "fmt.Print(\"app/words\")")
        .is("ok")
        .says("app/words");
    run(&mut client, "app/words", "_ = words.Word")
        .is("BUILD_FAILED")
        .says("go.mod:2");
}

#[test]
fn a_vendored_project_is_built_from_a_subfolder() {
    let world = World::new();
    world.write(
        "work/go.mod",
        "module app\n\ngo 1.24\n\nrequire example.com/dep v1.0.0\n",
    );
    world.write(
        "work/vendor/modules.txt",
        "# example.com/dep v1.0.0\n## explicit\nexample.com/dep\n",
    );
    package(&world, "vendor/example.com/dep", "vendored");
    world.write(
        "work/words/words.go",
        "package words\nimport dep \"example.com/dep\"\nconst Word = dep.Word\n",
    );
    let mut client = Client::connect(&world, &["--workspace=sub"]);
    run(&mut client, "app/words", "print(words.Word)")
        .is("ok")
        .says("vendored");
}
