//! A project's own policy, the flags for single keys, and the guards that real processes meet.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::mcp::raw::Client;
use crate::world::{Done, Finish, GOFENCE, SECRET, World, text};

const NOTICE: &str = "gofence policy trust";
const STRICT: &str = "extends: develop\ndeniedPaths: [./sub/notes.txt]\n";

/// A repository with an untrusted policy that hides `sub/notes.txt`.
fn project() -> World {
    let world = World::new();
    git(&world, "init -q");
    world.write("work/.gofence.yaml", STRICT);
    world
}

fn trusted() -> World {
    let world = project();
    trust(&world).exits(0).prints("work/.gofence.yaml");
    world
}

fn git(world: &World, line: &str) {
    world.command("git").args(line.split(' ')).done().exits(0);
}

fn trust(world: &World) -> Done {
    world.run(&["policy", "trust"])
}

fn run_in(world: &World, folder: &str, args: &[&str]) -> Done {
    let folder = world.root.join(folder);
    world.gofence(args).current_dir(folder).done()
}

fn read_notes(world: &World) -> Done {
    world.run(&["sh", "cat sub/notes.txt"])
}

#[test]
fn it_holds_from_trust_until_that_is_revoked() {
    let world = project();
    read_notes(&world).exits(0).prints("one").says(NOTICE);
    trust(&world).exits(0);
    read_notes(&world).exits(126).says("./sub/notes.txt");
    run_in(&world, "work/sub", &["sh", "cat notes.txt"]).exits(126);
    assert_eq!(world.run(&["sh", "true"]).exits(0).stderr, "");

    run_in(&world, "work/sub", &["policy", "trust", "--revoke"])
        .exits(0)
        .prints("no longer trusted");
    read_notes(&world).exits(0).says(NOTICE);
}

#[test]
fn it_ranks_after_a_named_policy_and_before_the_users() {
    let world = trusted();
    world.policy("extends: locked");
    let source = format!("project policy {}/.gofence.yaml", text(&world.work));
    world.run(&["policy", "check"]).exits(0).prints(&source);
    world.run(&["doctor"]).prints(&source);
    for subcommand in ["show", "describe"] {
        let done = world.run(&["policy", subcommand]);
        done.prints("./sub/notes.txt").says(&source);
    }
    let named = ["policy", "check", "--workspace", text(&world.work)];
    run_in(&world, "outside", &named).prints(&source);

    world.write("work/.gofence.yaml", "changed");
    let script = ["sh", "--policy", "read-only", "cat sub/notes.txt"];
    assert_eq!(world.run(&script).exits(0).stderr, "");
    let mut check = world.gofence(&["policy", "check"]);
    let done = check.env("GOFENCE_POLICY", "agent").done();
    assert_eq!(done.exits(0).stdout, "preset agent: ok\n");
}

#[test]
fn an_untrusted_file_is_never_opened_and_hides_no_other() {
    let world = trusted();
    let planted = world.work.join("sub/.gofence.yaml");
    world.command("mkfifo").arg(&planted).done().exits(0);
    let done = run_in(&world, "work/sub", &["sh", "cat notes.txt"]);
    done.exits(126).says("sub/.gofence.yaml is ignored");
    run_in(&world, "work/sub", &["policy", "trust"])
        .exits(125)
        .says("not a regular file");

    let world = project();
    world.write("work/.gofence.yaml", "enabled: [");
    read_notes(&world).exits(0).says(NOTICE);
    trust(&world).exits(125).says(".gofence.yaml:1");
    read_notes(&world).exits(0).says(NOTICE);
}

#[test]
fn a_change_to_any_of_its_files_stops_everything() {
    let world = project();
    let files = [
        (
            "work/.gofence.yaml",
            "extends: ci/base.yaml\napprover: [sh, ask.sh]",
        ),
        ("work/ci/base.yaml", STRICT),
        ("work/ask.sh", "exit 1"),
    ];
    for (path, content) in files {
        world.write(path, content);
    }
    trust(&world).exits(0).prints("base.yaml").prints("ask.sh");
    for (path, content) in files {
        let overwrite = format!("echo > {}", text(&world.root.join(path)));
        world.run(&["sh", &overwrite]).exits(126);
        let file = world.write(path, format!("{content}\n# more"));
        let done = world.run(&["sh", "touch made"]);
        done.exits(125).says(&format!("{path} has changed"));
        fs::remove_file(file).unwrap();
        let done = world.run(&["sh", "--json", "touch made"]);
        assert_eq!(done.exits(125).json()["error"]["code"], "BAD_POLICY");
        done.prints(&format!("{path} is gone")).prints(NOTICE);
        world.write(path, content);
        read_notes(&world).exits(126);
    }
    assert!(!world.work.join("made").exists());

    world.write("work/ci/base.yaml", "extends: develop");
    trust(&world).exits(0);
    read_notes(&world).exits(0);
    fs::remove_file(world.work.join(".gofence.yaml")).unwrap();
    world.run(&["policy", "trust", "--revoke"]).exits(0);
    assert_eq!(read_notes(&world).exits(0).stderr, "");
}

#[test]
fn an_approvers_script_is_the_trusted_one_from_any_folder() {
    let world = project();
    let policy = "extends: workspace\ninteractive: true\napprover: [sh, ask.sh]";
    world.write("work/.gofence.yaml", policy);
    for (script, mark) in [("work/ask.sh", "trusted"), ("work/sub/ask.sh", "planted")] {
        let asked = world.root.join("asked");
        world.write(script, format!("echo {mark} >> {}; exit 1", text(&asked)));
    }
    trust(&world).exits(0);
    run_in(&world, "work/sub", &["sh", "rm notes.txt"]).exits(126);
    assert_eq!(world.read("asked"), "trusted\n");
}

#[test]
fn a_variable_cannot_bring_in_a_file_that_was_not_trusted() {
    let world = project();
    world.write("work/.gofence.yaml", "extends: ${BASE}.yaml");
    world.write("work/strict.yaml", STRICT);
    world.write("work/wide.yaml", "extends: open");
    let with = |base, verb| world.gofence(&["policy", verb]).env("BASE", base).done();
    with("strict", "trust").exits(0);
    with("strict", "check").exits(0);
    with("wide", "check").exits(125).says("was no part of it");
}

#[test]
fn trust_belongs_to_one_folder_and_ends_at_the_git_root() {
    let world = trusted();
    git(&world, "add .gofence.yaml sub");
    git(&world, "commit -qm first");
    git(&world, "worktree add -q ../tree");
    git(&world, "clone -q . ../copy");
    let original = world.work.join(".gofence.yaml");
    symlink(&original, world.outside.join(".gofence.yaml")).unwrap();
    for folder in ["tree", "copy", "outside"] {
        let done = run_in(&world, folder, &["policy", "check"]);
        done.prints("preset workspace").says(NOTICE);
    }
    symlink(&world.work, world.root.join("link")).unwrap();
    run_in(&world, "link/sub", &["policy", "check"]).prints("project policy");

    // A link is trusted for what it leads to, and outside a repository for its own folder alone.
    run_in(&world, "outside", &["policy", "trust"]).exits(0);
    run_in(&world, "outside", &["policy", "check"]).prints("project policy");
    world.write("outside/deep/file", "");
    let done = run_in(&world, "outside/deep", &["policy", "check"]);
    assert_eq!(done.stdout, "preset workspace: ok\n");

    git(&world, "init -q sub");
    run_in(&world, "work/sub", &["policy", "check"])
        .prints("preset workspace")
        .says("git work tree of its own");
    fs::write(original, "extends: open").unwrap();
    run_in(&world, "outside", &["policy", "check"]).exits(125);
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let crlf = format!("\u{feff}{}", STRICT.replace('\n', "\r\n"));
    let wide = crlf.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [crlf.clone().into_bytes(), wide] {
        let world = project();
        world.write("work/.gofence.yaml", bytes);
        trust(&world).exits(0);
        read_notes(&world).exits(126);
    }
}

#[test]
fn the_records_outlast_undos_housekeeping_and_a_damaged_one_is_an_error() {
    let world = project();
    let policy = format!("{STRICT}undo: {{maxSize: 1kB}}");
    world.write("work/.gofence.yaml", policy);
    trust(&world).exits(0);
    let store = "home/.local/state/gofence";
    let mode = world.root.join(store).metadata().unwrap().permissions();
    assert_eq!(mode.mode() & 0o777, 0o700);
    let records = world.snapshot(&format!("{store}/trust"));
    for script in ["rm README.md", "touch a", "touch b"] {
        world.run(&["sh", script]).exits(0);
    }
    world.run(&["undo"]).exits(0);
    world.run(&["history", "--clear"]).exits(0);
    assert_eq!(world.snapshot(&format!("{store}/trust")), records);

    fs::write(records.keys().last().unwrap(), "{\"version\": 2}").unwrap();
    read_notes(&world).exits(125).says("damaged").says(NOTICE);
    trust(&world).exits(0);
    read_notes(&world).exits(126);
}

#[test]
fn a_script_neither_writes_nor_trusts_it() {
    neither_writes_nor_trusts(|world, script| world.run(&["sh", script]));
}

/// The judge does not read a Makefile, so only the supervisor stands in the way.
#[test]
#[ignore = "needs make"]
fn a_running_command_neither_writes_nor_trusts_it() {
    neither_writes_nor_trusts(|world, script| {
        let recipe = script.replace('$', "$$");
        world.write("Makefile", format!("all:\n\t{recipe}\n"));
        world.run(&["sh", "make -f ../Makefile"])
    });
}

fn neither_writes_nor_trusts(run: fn(&World, &str) -> Done) {
    let world = trusted();
    world.write("work/team/.gofence.yaml", "extends: open");
    let before = [
        world.snapshot("work"),
        world.snapshot("home/.local/state/gofence/trust"),
    ];
    for script in [
        "echo >> .gofence.yaml".to_owned(),
        "rm .gofence.yaml".into(),
        "touch sub/.gofence.yaml".into(),
        "ln -s ../README.md sub/.gofence.yaml".into(),
        "mv team other".into(),
        "rm -r team".into(),
        "mkdir $TMPDIR/a; touch $TMPDIR/a/.gofence.yaml; mv $TMPDIR/a planted".into(),
        format!("cd team; {GOFENCE} policy trust"),
        format!("cd team; env -u TMPDIR {GOFENCE} policy trust"),
        format!("env -u TMPDIR {GOFENCE} policy trust --revoke"),
    ] {
        assert_ne!(run(&world, &script).code, 0, "{script}");
    }
    let after = [
        world.snapshot("work"),
        world.snapshot("home/.local/state/gofence/trust"),
    ];
    assert_eq!(after, before);
    fs::rename(
        world.work.join("team/.gofence.yaml"),
        world.work.join("team/a"),
    )
    .unwrap();
    run(&world, "mv team other").exits(0);
}

#[test]
fn an_mcp_server_follows_trust_from_call_to_call() {
    let world = project();
    let mut client = Client::connect(&world, &["--allow-env=SERVICE_API_KEY"]);
    let mut bash = |command: &str| client.call("bash", json!({"command": command}));
    bash("cat sub/notes.txt").is("ok");
    bash("echo > .gofence.yaml").is("PATH_DENIED");
    trust(&world).exits(0);
    bash("cat sub/notes.txt").is("PATH_DENIED");
    bash("printenv SERVICE_API_KEY").says(SECRET);
    bash(&format!("{GOFENCE} policy trust --revoke")).is("COMMAND_BLOCKED");
    assert_eq!(world.read("work/.gofence.yaml"), STRICT);
    world.write("work/.gofence.yaml", "extends: open");
    bash("cat sub/notes.txt").is("BAD_POLICY").says(NOTICE);
}

#[test]
fn a_gofence_inside_the_sandbox_does_not_fall_back_on_another_policy() {
    let world = trusted();
    let inner = format!("{GOFENCE} policy check");
    let done = world.run(&["sh", &inner]);
    done.says("cannot tell whether");
    assert_eq!((done.code != 0, &*done.stdout), (true, ""));
    let named = format!("{inner} .gofence.yaml");
    world.run(&["sh", &named]).exits(0).prints("ok");
    let elsewhere = run_in(&world, "outside", &["sh", "--policy", "develop", &inner]);
    assert_eq!(elsewhere.exits(0).stderr, "");
}

#[test]
fn init_writes_the_projects_file_in_a_repository() {
    let world = World::new();
    git(&world, "init -q");
    trust(&world).exits(125).says("there is no .gofence.yaml");
    run_in(&world, "work/sub", &["policy", "init"])
        .exits(0)
        .prints(NOTICE);
    assert_eq!(trust(&world).exits(0).stderr, "");
    assert_eq!(
        world.run(&["policy", "show"]).stdout,
        world.run(&["policy", "show", "agent"]).stdout
    );
    world
        .run(&["policy", "init"])
        .exits(125)
        .says("left as it is");

    world.run(&["policy", "init", "--user"]).exits(0);
    world.run(&["policy", "init", "ci.yaml"]).exits(0);
    for file in ["home/.config/gofence/policy.yaml", "work/ci.yaml"] {
        assert!(world.read(file).contains("\nextends: workspace\n"));
    }
}

const READS_NOTES: &str = r#"package main

import "os"

func main() {
	_, err := os.ReadFile(os.Getenv("NOTES"))
	println("read:", err == nil, "planted:", os.WriteFile(".gofence.yaml", nil, 0o644) == nil)
}
"#;

#[test]
fn it_holds_for_toolexec_builds_with_a_warm_cache() {
    let world = project();
    world.write("work/go.mod", "module demo\n\ngo 1.24\n");
    let test = "package main\n\nimport \"testing\"\n\nfunc TestIt(*testing.T) { main() }\n";
    for folder in ["work", "work/sub"] {
        world.write(&format!("{folder}/main.go"), READS_NOTES);
        world.write(&format!("{folder}/main_test.go"), test);
    }
    let (notes, binary) = (world.work.join("sub/notes.txt"), world.root.join("binary"));
    let each_way = |check: &dyn Fn(i32, String)| {
        for (folder, verb, args) in [
            ("", "run", &["."][..]),
            ("", "test", &["-v", "-vet=off", "./..."]),
            ("sub", "run", &["."]),
            ("sub", "test", &["-v", "-vet=off"]),
            ("sub", "build", &["-o", text(&binary)]),
        ] {
            let folder = world.work.join(folder);
            let done = world
                .go(verb, &folder)
                .args(args)
                .env("NOTES", &notes)
                .done();
            let mut output = done.stdout + &done.stderr;
            if verb == "build" && done.code == 0 {
                let mut built = world.command(&binary);
                output += &built.current_dir(folder).env("NOTES", &notes).done().stderr;
            }
            check(done.code, format!("go {verb} {args:?}: {output}"));
        }
    };
    let expect = |result: &'static str, notices| {
        move |code, output: String| {
            let found = (
                code,
                output.contains(result),
                output.matches(NOTICE).count(),
            );
            assert_eq!(found, (0, true, notices), "{output}");
        }
    };
    fs::remove_file(world.work.join(".gofence.yaml")).unwrap();
    each_way(&expect("read: true planted: false", 0));
    world.write("work/.gofence.yaml", STRICT);
    each_way(&expect("read: true planted: false", 1));
    // Nothing is linked now, and Go replays what each link said.
    each_way(&|_, output| assert!(output.contains(NOTICE), "{output}"));
    trust(&world).exits(0);
    each_way(&expect("read: false planted: false", 0));

    let link = world
        .command("go")
        .args(["tool", "-n", "link"])
        .done()
        .stdout;
    let mut plugin = world.gofence(&[link.trim(), "-buildmode=plugin"]);
    let done = plugin.env("TOOLEXEC_IMPORTPATH", "demo").done();
    done.exits(125).says("Set GOFENCE_POLICY");

    world.write("work/.gofence.yaml", "extends: develop");
    each_way(&|code, output| {
        assert!(code != 0 && output.contains("has changed"), "{output}");
        assert!(!output.contains("read:"), "{output}");
    });
}

const USES_ALL_THREE: &str = r#"package main

import (
	"net"
	"os"
	"reflect"
)

func main() {
	_, err := net.Listen("tcp", "127.0.0.1:0")
	println(reflect.TypeOf(0).String(), err == nil, os.Getenv("SERVICE_API_KEY") != "", os.Getenv("POSTGRES_URL") != "")
}
"#;

#[test]
fn flags_allow_listening_imports_and_variables() {
    crate::go::warm();
    let world = World::new();
    world.write("work/main.go", USES_ALL_THREE);
    let run = |flags: &str| {
        let line = format!("run --policy locked {flags} main.go");
        let mut run = world.gofence(&line.split_whitespace().collect::<Vec<_>>());
        run.env("POSTGRES_URL", "postgres://app:decoy@db.test")
            .done()
    };
    run("--allow-import=unsafe").exits(126).says("reflect");
    run("--allow-import").says("int false false false");
    run("--allow-import unsafe,reflect --allow-listen 127.0.0.1:* --allow-env POSTGRES_URL")
        .exits(0)
        .says("int true false true");
    run("--allow-import=reflect --allow-listen --allow-env").says("int true true true");
    for flag in [
        "--allow-import=!C",
        "--allow-env=A=b",
        "--allow-listen=a:b",
        "--allow-import=C,",
    ] {
        run(flag).exits(125).says(flag.split('=').next().unwrap());
    }
}

#[test]
fn a_command_sees_a_hidden_variable_only_by_the_flag() {
    let world = World::new();
    let url = format!("postgres://app:{SECRET}@db.test");
    let sh = |words: &[&str]| {
        let mut sh = world.gofence(&[&["sh", "--policy", "develop"], words].concat());
        sh.env("POSTGRES_URL", &url)
            .env("PLAIN_URL", "postgres://db.test");
        sh.done()
    };
    assert!(!sh(&["env"]).prints("PLAIN_URL").stdout.contains(SECRET));
    let done = sh(&["--allow-env", "POSTGRES_URL", "env"]);
    assert!(!done.prints(&url).stdout.contains("SERVICE_API_KEY"));
    sh(&["--allow-env", "printenv", "SERVICE_API_KEY"]).prints(SECRET);
    sh(&["--allow-env", "lower_case", "env"])
        .exits(125)
        .says("--allow-env=lower_case");
}
