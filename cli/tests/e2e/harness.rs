//! `examples/cpe-harness`, with the real MCP SDK: two environment variables are all that it takes.

use std::path::Path;
use std::{env, fs};

use crate::world::{Finish, GOFENCE, World};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/cpe-harness");

const BUILDS_THE_PROJECT: &str = r#"package main
import ("context"; "os/exec"; "github.com/modelcontextprotocol/go-sdk/mcp")
func Run(ctx context.Context) ([]mcp.Content, error) {
    output, err := exec.CommandContext(ctx, "go", "build", "-o", "built", ".").CombinedOutput()
    print(string(output))
    return nil, err
}"#;

#[test]
#[ignore = "needs the module proxy"]
fn a_cpe_style_harness_is_sandboxed_by_its_environment_alone() {
    let world = World::new();
    let harness = world
        .root
        .join(format!("harness{}", env::consts::EXE_SUFFIX));
    world
        .command("go")
        .args(["build", "-buildvcs=false", "-o"])
        .arg(&harness)
        .current_dir(EXAMPLE)
        .done()
        .exits(0);
    let search_path = env::var_os("PATH").unwrap();
    let folders = [Path::new(GOFENCE).parent().unwrap().to_owned()]
        .into_iter()
        .chain(env::split_paths(&search_path));
    let search_path = env::join_paths(folders).unwrap();
    let execute = |policy: &Path, code: &Path| {
        let mut command = world.command(&harness);
        command.arg(code).env("PATH", &search_path);
        command
            .env("GOFLAGS", "-buildvcs=false -toolexec=gofence")
            .env("GOFENCE_POLICY", policy)
            .done()
    };

    let (sample, note) = (
        Path::new(EXAMPLE).join("run.go.txt"),
        world.root.join("note.txt"),
    );
    let done = execute(Path::new("workspace"), &sample);
    done.exits(0)
        .says("gofence: write denied: ")
        .says("(run.go:18)");
    done.prints(r#"[{"type":"text","text":"the project has 3 entries; the note was not saved"}]"#);
    assert!(!note.exists());

    let config = "defaults:\n  codeMode:\n    sandboxing:\n      allowedReadPaths: [.]\n      allowedPaths: [../note.txt]";
    execute(&world.write("cpe.yaml", config), &sample)
        .exits(0)
        .prints(r#"has 3 entries"}]"#);
    assert!(note.exists());

    // The SDK may import reflect; the model's own file may not.
    let reflecting = fs::read_to_string(&sample)
        .unwrap()
        .replace("\"os\"", "\"os\"; _ \"reflect\"");
    execute(
        Path::new("workspace"),
        &world.write("reflect.go", reflecting),
    )
    .exits(1)
    .says("reflect (run.go:7)");

    // A sandboxed build would refuse this project's import, and its binary could not read .env.
    world.write("work/go.mod", "module project\n\ngo 1.24\n");
    let project = "package main\nimport (\"os\"; _ \"unsafe\")\nfunc main() { _, err := os.Open(\".env\"); println(err == nil) }";
    world.write("work/main.go", project);
    let cache = world.command("go").args(["env", "GOCACHE"]).done().stdout;
    let develop = world.write(
        "develop.yaml",
        format!("extends: develop\nallowedPaths: [{:?}]", cache.trim()),
    );
    execute(&develop, &world.write("build.go", BUILDS_THE_PROJECT)).exits(0);
    world
        .command(world.work.join("built"))
        .done()
        .exits(0)
        .says("true");
}
