//! `gofence check`. In these programs a comment `// VERDICT OPERATION` states each line's findings.

use crate::world::World;

/// Checks `source` as `work/main.go`, and returns the exit code.
#[track_caller]
fn assert_findings(world: &World, source: &str) -> i32 {
    world.write("work/main.go", source);
    let before = [world.snapshot("work"), world.snapshot("outside")];
    let done = world.run(&["check", "--json", "main.go"]);
    let report = done.json();
    let describe = |finding: &serde_json::Value| {
        ["source", "verdict", "operation"]
            .map(|field| finding[field].as_str().unwrap())
            .join(" ")
    };
    let found: Vec<_> = report["findings"]
        .as_array()
        .unwrap_or_else(|| panic!("{report}"))
        .iter()
        .map(describe)
        .collect();
    let expected: Vec<_> = (1..)
        .zip(source.lines())
        .filter_map(|(number, line)| Some((number, line.split_once(" // ")?.1)))
        .flat_map(|(number, comment)| {
            comment
                .split(", ")
                .map(move |finding| format!("main.go:{number} {finding}"))
        })
        .collect();
    assert_eq!(found, expected, "{}", report["stdout"].as_str().unwrap());
    assert_eq!(
        [world.snapshot("work"), world.snapshot("outside")],
        before,
        "something ran"
    );
    done.code
}

#[test]
fn calls_are_resolved_by_type_and_not_by_spelling() {
    let source = r#"package main
import (files "os"; . "os/exec")
type fake struct{}
func (fake) Remove(string) {}
type wrapped struct{ *files.File }
func init() { files.WriteFile("made", nil, 0o644) } // allowed write
func main() {
    var os fake
    os.Remove("../outside/report.txt")
    println(`os.RemoveAll("../outside")`)
    files.Remove("../outside/report.txt") // refused write
    erase := files.RemoveAll // unknown write
    erase("../outside") // refused write
    erase("sub") // allowed write
    Command("git", "status") // allowed exec
    wrapped{}.Chmod(0) // unknown write
    (*files.File).Chmod(nil, 0) // unknown write
}"#;
    assert_eq!(assert_findings(&World::new(), source), 126);
}

#[test]
fn constant_arguments_get_their_verdicts() {
    let world = World::new();
    world.policy("extends: workspace\nallowedHosts: [api.example.com:443]");
    let source = r#"package main
import ("context"; "fmt"; "net"; "net/http"; "os"; "os/exec"; "path/filepath"; "text/template")
const outside = ".." + "/outside"
var report = outside + "/report.txt"
func pair() (string, string) { return "a", "b" }
func main() {
    os.ReadFile(report) // allowed read
    os.Open(".env") // refused read
    template.ParseFiles("README.md", ".env") // refused read
    os.OpenInRoot("sub", "notes.txt") // allowed read
    os.OpenFile(report, os.O_RDONLY, 0) // allowed read
    os.OpenFile(report, os.O_WRONLY|os.O_APPEND, 0) // refused write
    os.OpenFile(report, len(os.Args), 0) // unknown write
    home, _ := os.UserHomeDir()
    os.ReadFile(filepath.Join(home, ".ssh", "id_ed25519")) // refused read
    os.CreateTemp("", "x") // allowed write
    os.Create(filepath.Join(os.TempDir(), "x")) // allowed write
    os.MkdirAll(outside, 0o755) // allowed write
    os.MkdirAll(outside+"/new", 0o755) // refused write
    os.RemoveAll(".") // refused write
    os.Rename("README.md", report) // refused write
    os.Rename(pair()) // unknown write
    os.Symlink(report, "link") // allowed write
    os.Link(report, "link") // refused write
    os.Getenv("SERVICE_API_KEY") // refused env
    os.Getenv("LANG") // allowed env
    exec.CommandContext(context.TODO(), "sh", "-c", "ls; git push") // refused exec
    words := []string{"reset", "--hard"}
    exec.Command("git", words...) // refused exec
    exec.Command("git", os.Args[1]) // unknown exec
    http.Get("https://api.example.com/v1/" + os.Args[1]) // allowed connect
    http.Get("https://api.example.com" + os.Args[1]) // unknown connect
    request, _ := http.NewRequest("GET", fmt.Sprintf("https://other.example.com/%d", 1), nil)
    http.DefaultClient.Do(request) // refused connect
    net.Listen("tcp", "127.0.0.1:8080") // allowed listen
    net.Dial("tcp", "127.0.0.1:8080") // unknown connect
    http.ListenAndServe(":8080", nil) // refused listen
}"#;
    assert_eq!(assert_findings(&world, source), 126);
}

#[cfg(unix)]
#[test]
fn only_a_signal_to_a_sure_stranger_is_refused() {
    let source = r#"package main
import ("os"; "syscall")
func neverCalled() {
    syscall.Kill(1, syscall.SIGCONT) // refused signal
    syscall.Kill(1, 0) // unknown signal
    syscall.Kill(os.Getpid(), syscall.SIGCONT) // unknown signal
}
func main() {}"#;
    assert_eq!(assert_findings(&World::new(), source), 126);
}

#[test]
fn what_the_program_may_change_is_never_refused() {
    let source = r#"package main
import ("flag"; "os"; "os/exec")
func main() {
    changed, pointed, ranged := "/a", "/b", "/c"
    changed += "x"
    flag.StringVar(&pointed, "out", "", "")
    for _, ranged = range os.Args {}
    os.Remove(changed); os.Remove(pointed); os.Remove(ranged) // unknown write, unknown write, unknown write
    os.Chdir("sub")
    os.Create("../README.md") // unknown write
    exec.Command("touch", "../README.md") // unknown exec
    words := []string{"push"}
    words[0] = "status"
    exec.Command("git", words...) // unknown exec
    os.Setenv("SERVICE_API_KEY", "own")
    os.Getenv("SERVICE_API_KEY") // unknown env
}"#;
    assert_eq!(assert_findings(&World::new(), source), 0);
}

#[test]
fn the_gate_and_the_policys_mode_count() {
    let world = World::new();
    let source = |gate: &str, call: &str| {
        format!(
            "package main\nimport _ \"reflect\" // {gate} import\nimport \"os\"\nfunc main() {{ os.Create(\"../x\") }} // {call} write"
        )
    };
    assert_eq!(assert_findings(&world, &source("refused", "refused")), 126);
    world.policy("extends: workspace\nmode: audit");
    assert_eq!(assert_findings(&world, &source("reported", "reported")), 0);
    world.policy("extends: workspace\ninteractive: true\nimports: {reflect: warn}");
    assert_eq!(assert_findings(&world, &source("reported", "asked")), 0);
}

#[test]
fn a_folder_is_checked_with_its_own_packages_and_left_alone() {
    let world = World::new();
    world.write("work/go.mod", "module demo\n");
    world.write(
        "work/main.go",
        "package main\nimport \"demo/store\"\nfunc main() { store.Wipe() }",
    );
    let store = "package store\nimport (_ \"embed\"; \"os\")\n//go:embed .env\nvar key string\nfunc Wipe() { os.RemoveAll(\"../outside\") }";
    world.write("work/store/store.go", store);
    world.write("work/store/.env", "KEY=1");
    let before = world.snapshot("work");
    let done = world.run(&["check", "."]);
    done.exits(126)
        .prints("store/store.go:3: refused: read ")
        .prints("gofence: 2 refused\n");
    done.prints(
        "store/store.go:5: refused: write ../outside (os.RemoveAll): outside allowedPaths. ",
    );
    assert_eq!(world.snapshot("work"), before);
}

#[test]
fn bad_programs_get_the_same_errors_as_under_run() {
    let world = World::new();
    world.write("work/main.go", "package main\nfunc main() { missing() }");
    world
        .run(&["check", "main.go"])
        .exits(1)
        .says("./main.go:2:15: undefined: missing");
    assert_eq!(
        world.run(&["check", "--json", "main.go"]).exits(1).json()["status"],
        "build-error"
    );
    assert_eq!(
        world.run(&["check", "--json", "none.go"]).exits(125).json()["error"]["code"],
        "BAD_INPUT"
    );
}
