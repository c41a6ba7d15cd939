//! Hints are tried as a model would read them: what one names is taken from its text, and done.

use std::path::Path;

use crate::edit::block;
use crate::go::warm;
use crate::world::{Done, Finish, GOFENCE, SECRET, World, text};

fn sh(world: &World, policy: &str, script: &str) -> Done {
    let folder = Path::new(GOFENCE).parent().unwrap();
    let rest = std::env::var("PATH").unwrap();
    let mut command = world.gofence(&["sh", "--policy", policy, script]);
    command
        .env("PATH", format!("{}:{rest}", text(folder)))
        .done()
}

fn between<'a>(done: &'a Done, start: &str, end: &str) -> &'a str {
    let (_, rest) = done.says(start).stderr.split_once(start).unwrap();
    rest.split_once(end).unwrap().0
}

/// What stands in backquotes after the reason.
fn commands_in_hint(done: &Done) -> Vec<&str> {
    let line = done.stderr.lines().find(|it| it.contains("exec denied"));
    let hint = line.unwrap().split_once(". ").unwrap().1;
    let hint = hint.split("The `agent` preset").next().unwrap();
    hint.split('`').skip(1).step_by(2).collect()
}

const WITHOUT_REFLECT: &str = r#"package main
import ("encoding/json"; "fmt")
type node struct { Name string; Tags map[string][]int; Next *node }
func shown(v any) string { return fmt.Sprintf("%#v", v) }
func marshalled(v any) string { data, _ := json.Marshal(v); return string(data) }
func main() {
    nested := func(last int) map[string]any { return map[string]any{"a": []any{1, map[string]int{"b": last}}, "c": nil} }
    linked := func(last int) node { return node{Next: &node{Tags: map[string][]int{"t": {last}}}} }
    fmt.Println(fmt.Sprintf("%T", nested(1)["a"]))
    fmt.Println(shown(nested(1)) == shown(nested(1)), shown(nested(1)) == shown(nested(2)))
    fmt.Println(marshalled(linked(1)) == marshalled(linked(1)), marshalled(linked(1)) == marshalled(linked(2)))
    var fields map[string]any
    json.Unmarshal([]byte(marshalled(node{Name: "n"})), &fields)
    fmt.Println(fields)
}"#;

#[test]
fn what_is_offered_for_reflect_works_on_nested_values() {
    warm();
    let world = World::new();
    let run = |source| world.gofence(&["run", "-"]).done_with_input(source);
    run("package main\nimport \"reflect\"\nfunc main() { println(reflect.TypeOf(1)) }")
        .exits(126)
        .says(r#"For TypeOf or Kind, use fmt.Sprintf("%T", v)"#)
        .says(r#"For DeepEqual, compare fmt.Sprintf("%#v", v)"#)
        .says("if they hold pointers their json.Marshal")
        .says("json.Unmarshal that into a map[string]any");
    run(WITHOUT_REFLECT)
        .exits(0)
        .prints("[]interface {}\ntrue false\ntrue false\nmap[Name:n Next:<nil> Tags:<nil>]\n");
}

const READS: &str = r#"package main
import "os"
func main() { data, _ := os.ReadFile(os.Args[1]); os.Stdout.Write(data) }"#;

#[test]
fn a_dotenv_template_is_named_only_if_it_can_be_read() {
    let world = World::new();
    let policy = world.policy("extends: workspace\ndeniedPaths: [./closed/*.example]");
    let program = world.program(READS);
    for file in ["a/.env", "a/.env.local", "a/.dev.vars", "closed/.env"] {
        world.write(&format!("work/{file}"), format!("PASSWORD={SECRET}"));
    }
    for file in [
        "a/.env.sample",
        "a/.dev.vars.example",
        "closed/.env.example",
    ] {
        world.write(&format!("work/{file}"), format!("# {file}"));
    }
    let readers: [&dyn Fn(&str) -> Done; 2] = [&|file| program.run(file), &|file| {
        sh(&world, text(&policy), &format!("cat {file}"))
    }];
    for read in readers {
        for (file, template) in [
            ("a/.env", "a/.env.sample"),
            ("a/.env.local", "a/.env.sample"),
            ("a/.dev.vars", "a/.dev.vars.example"),
        ] {
            let refused = read(file);
            read(between(&refused, "For the names, read ", ". Ask")).prints(template);
        }
        for file in [".env", "closed/.env"] {
            read(file).says("in deniedPaths). Ask the user for the value");
        }
    }
}

#[test]
fn the_line_that_loads_a_dotenv_file_names_that_file() {
    let world = World::new();
    world.write("work/sub dir/.env.local", format!("OTHER={SECRET}-2\n"));
    let refused = sh(&world, "agent", "cat 'sub dir/.env.local'");
    let line = between(refused.exits(126), "the shell with `", "`");
    sh(&world, "agent", &format!("{line}; printenv OTHER"))
        .exits(0)
        .prints("[masked: OTHER]");
    world.write("work/master.key", SECRET);
    sh(&world, "agent", "cat master.key").says("An application may load it. Do");
}

#[test]
fn gofence_edit_works_where_it_is_suggested() {
    for policy in ["workspace", "develop"] {
        let world = World::new();
        let refused = sh(&world, policy, "sed -i s/Demo/Done/ README.md");
        let edit = between(refused.exits(126), "pipe ", " to `gofence edit`");
        let edit = edit.replace("FILE", "README.md").replace("OLD", "Demo");
        let script = format!("echo '{edit}' | gofence edit");
        sh(&world, policy, &script).exits(0).prints("+# NEW");
        assert_eq!(world.read("work/README.md"), "# NEW\n");
        world.run(&["undo"]).exits(0);
        assert_eq!(world.read("work/README.md"), "# Demo\n");
    }
}

#[test]
fn an_inner_edit_follows_the_policy_around_it() {
    let world = World::new();
    let yaml =
        "extends: workspace\nallowedPaths: [../outside]\ndeniedWritePaths: [./sub/notes.txt]";
    let policy = world.write("policy.yaml", yaml);
    let edit = |before: &str, blocks: &str, flags: &str| {
        let script = format!("{before} echo '{blocks}' | gofence edit {flags}");
        sh(&world, text(&policy), &script)
    };
    let before = world.snapshot("work");
    let both = block("README.md", "Demo", "Done") + &block("sub/notes.txt", "one", "1");
    for flags in ["", "--policy open", "--allow-write"] {
        edit("", &both, flags).exits(126).says("deniedWritePaths");
    }
    let secret = edit("", &block(".env", "PASSWORD", "X"), "--dry-run");
    assert!(!secret.exits(126).stdout.contains(SECRET));
    edit(
        "",
        &block("README.md", "Demo", "Done"),
        "--policy read-only",
    )
    .exits(126);
    edit("cd ../home;", &block(".gitconfig", "Test", "X"), "").exits(126);
    assert_eq!(world.snapshot("work"), before);

    let wider =
        block("../README.md", "Demo", "Done") + &block("../../outside/report.txt", "report", "new");
    edit("cd sub;", &wider, "").exits(0);
    assert_eq!(world.read("outside/report.txt"), "new\n");
    assert_eq!(world.read("work/README.md"), "# Done\n");
}

#[test]
fn gofence_edit_is_not_suggested_where_it_is_refused() {
    let script = format!(
        "echo '{}' | gofence edit",
        block("README.md", "Demo", "Done")
    );
    for yaml in [
        "extends: workspace\nconfinement: off\nallowedCommands: [echo",
        "extends: read-only\nallowedPaths: [.]\nallowedCommands: [echo",
    ] {
        let world = World::new();
        let policy = world.write("policy.yaml", format!("{yaml}]"));
        let refused = sh(&world, text(&policy), "sed -i s/Demo/Done/ README.md");
        let entry = between(&refused, "ask the user to add `", "` to allowedCommands");
        sh(&world, text(&policy), &script).exits(126);
        assert_eq!(world.read("work/README.md"), "# Demo\n");
        world.write("policy.yaml", format!("{yaml}, {entry}]"));
        sh(&world, text(&policy), &script).exits(0);
        assert_eq!(world.read("work/README.md"), "# Done\n");
    }
}

#[test]
fn each_command_that_a_hint_names_runs_under_the_same_policy() {
    let refused = [
        "git reset --hard",
        "git clean -fd",
        "git checkout -- README.md",
        "git restore README.md",
        "git config user.name X",
        "git fetch --unshallow",
        "dd if=README.md of=copy",
        "python3 -c 1",
        "nohup true",
    ];
    let complete = |command: &str| match command {
        "git switch" => "git switch -c other".into(),
        "cp" => "cp README.md copy".into(),
        "head -c" => "head -c 2 README.md".into(),
        "awk" => "awk 1 README.md".into(),
        // It need not be installed, and a refusal would stop the whole line.
        "jq" => "jq -n 1 || true".into(),
        "timeout" => "timeout 600 true".into(),
        "git fetch --deepen=N" => "git fetch --deepen=1 . main".into(),
        _ if command.ends_with("commit") => format!("{command} -am message"),
        _ if command.contains("-u --") => command.replace("PATH", "untracked"),
        _ => command.replace("PATH", "README.md"),
    };
    for (policy, expected) in [("read-only", 3), ("workspace", 13), ("develop", 7)] {
        let mut followed = 0;
        for script in refused {
            let world = World::new().with_repository();
            let verdict = world.run(&["sh", "--check", "--policy", policy, script]);
            if verdict.code == 0 {
                continue;
            }
            for command in commands_in_hint(verdict.exits(126)) {
                // An untracked .env is what makes a bare `git stash -u` fail.
                world.write("work/.gitignore", "remote.git\n");
                world.write("work/README.md", "changed\n");
                world.write("work/untracked", "");
                sh(&world, policy, &complete(command)).exits(0);
                followed += 1;
            }
        }
        assert_eq!(followed, expected, "{policy}");
    }
}

#[test]
fn a_command_that_is_too_long_can_be_sent_in_parts() {
    let world = World::new();
    let policy = world.write(
        "policy.yaml",
        "extends: workspace\nlimits: {maxCommandLength: 60}",
    );
    let half = "x".repeat(30);
    sh(
        &world,
        text(&policy),
        &format!("printf {half}{half} > long"),
    )
    .exits(126)
    .says("in parts with `>>`");
    for _ in 0..2 {
        sh(&world, text(&policy), &format!("printf {half} >> long")).exits(0);
    }
    assert_eq!(world.read("work/long"), half.repeat(2));
}

/// Each line from the fourth on is refused in a closure or a callback of another package.
const CALLS_BACK: &str = r#"package main
import ("io/fs"; "iter"; "os"; "strings"; "sync"; "testing/fstest"; "text/template"; "example.com/dependency")
func main() {
    os.CopyFS("../outside/copy", fstest.MapFS{"a": {}})
    fs.WalkDir(fstest.MapFS{}, ".", func(string, fs.DirEntry, error) error { return os.Mkdir("../outside/walked", 0o755) })
    sync.OnceValues(dependency.Reader(".env"))()
    template.Must(template.New("").Funcs(template.FuncMap{"rm": os.Remove}).Parse(`{{rm "../outside/report.txt"}}`)).Execute(os.Stdout, nil)
    for range iter.Seq[error](dependency.Made("../outside/yielded")) {}
    os.CopyFS("deep", fstest.MapFS{strings.Repeat("d/", 150) + ".env": {}})
}"#;

const DEPENDENCY: &str = r#"package dependency
import "os"
func Reader(name string) func() ([]byte, error) { return func() ([]byte, error) { return os.ReadFile(name) } }
func Made(name string) func(func(error) bool) { return func(yield func(error) bool) { yield(os.Mkdir(name, 0o755)) } }
"#;

#[test]
fn a_denial_names_the_programs_line_whatever_lies_between() {
    let world = World::new();
    let folder = world.module("program", "package main");
    // The standard library's file of this name holds CopyFS.
    world.write("program/dir.go", CALLS_BACK);
    let module = "module program\ngo 1.24\nrequire example.com/dependency v1.0.0\n";
    world.write("program/go.mod", module);
    let listed = "# example.com/dependency v1.0.0\n## explicit; go 1.24\nexample.com/dependency\n";
    world.write("program/vendor/modules.txt", listed);
    world.write("program/vendor/example.com/dependency/lib.go", DEPENDENCY);
    let before = world.snapshot("outside");
    let bare = world.build(&folder).run("");
    std::fs::remove_dir_all(world.work.join("deep")).unwrap();
    for done in [bare, world.run(&["run", text(&folder)])] {
        for (line, target) in (4..).zip([
            "copy",
            "walked",
            "work/.env",
            "report.txt",
            "yielded",
            "d/.env",
        ]) {
            done.says(&format!("/{target} (dir.go:{line}): "));
        }
    }
    assert_eq!(world.snapshot("outside"), before);
}
