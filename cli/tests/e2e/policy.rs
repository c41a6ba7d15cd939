//! Choosing a policy, the per-call flags, and `gofence policy`.

use crate::world::{Finish, World, text};

const READS_ALL: &str = "allowedReadPaths:\n  - \"!*\"\n  - /\n";

#[test]
fn the_flag_beats_the_variable_which_beats_the_users_file() {
    let world = World::new();
    let source = |variable: &str, args: &[&str]| {
        let done = world
            .gofence(&[&["policy", "check"], args].concat())
            .env("GOFENCE_POLICY", variable)
            .done();
        done.exits(0)
            .stdout
            .split(": ok")
            .next()
            .unwrap()
            .to_owned()
    };
    for planted in [
        "policy.yaml",
        "gofence.yaml",
        "gofence/policy.yaml",
        "workspace",
        "develop",
    ] {
        world.write(&format!("work/{planted}"), "extends: open");
    }
    assert_eq!(source("", &[]), "preset workspace");
    let users = world.policy("extends: read-only");
    assert_eq!(source("", &[]), text(&users));
    assert_eq!(source("develop", &[]), "preset develop");
    assert_eq!(
        source("develop", &["--policy", "./develop"]),
        text(&world.work.join("develop"))
    );
}

#[test]
fn a_policy_that_cannot_be_read_never_falls_back() {
    let world = World::new();
    world
        .run(&["policy", "show", "wrokspace"])
        .exits(125)
        .says("did you mean `workspace`?");
    world
        .run(&["policy", "show", "sub"])
        .exits(125)
        .says("is a folder");
    world
        .gofence(&["policy", "show"])
        .env("GOFENCE_POLICY", "/no/such.yaml")
        .done()
        .exits(125)
        .says("GOFENCE_POLICY");
    world.write("home/.config/gofence/policy.yml", "extends: locked");
    world
        .run(&["policy", "show"])
        .exits(125)
        .says("Rename it to policy.yaml");
    world.policy("extends: open\ndeniedPath: [a]");
    let json = world.run(&["sh", "--json", "touch made"]).exits(125).json();
    assert_eq!(json["error"]["code"], "BAD_POLICY");
    assert!(
        json["error"]["message"]
            .as_str()
            .unwrap()
            .contains("policy.yaml:2: unknown key `deniedPath`")
    );
    assert!(!world.work.join("made").exists());
}

#[test]
fn a_policy_works_without_a_home_or_says_what_to_set() {
    let world = World::new();
    world
        .gofence(&["policy", "show"])
        .env_remove("HOME")
        .done()
        .exits(0)
        .prints(READS_ALL);
    world
        .gofence(&["policy", "show", "supervised"])
        .env("HOME", "relative")
        .done()
        .exits(125)
        .says("Set HOME");
}

#[test]
fn a_variables_value_is_literal_text() {
    let world = World::new();
    world.policy("allowedPaths: ['${DATA}/*.txt']\nallowedCommands: [touch]");
    let touches = |value: &str, path: &str| {
        let done = world
            .gofence(&["sh", "--check", &format!("touch '{path}'")])
            .env("DATA", value)
            .done();
        done.code
    };
    assert_eq!(
        [
            touches("s*[1]{a,b}", "s*[1]{a,b}/x.txt"),
            touches("s*", "sub/x.txt")
        ],
        [0, 126]
    );
    assert_eq!(touches("~", text(&world.home.join("x.txt"))), 126);
    assert_eq!(
        [touches("!a", "./!a/x.txt"), touches("", "/x.txt")],
        [0, 125]
    );
}

#[test]
fn develop_follows_caches_that_the_environment_moves() {
    let world = World::new();
    let shown = |value| {
        world
            .gofence(&["policy", "show", "develop"])
            .env("GOCACHE", value)
            .done()
            .exits(0)
            .stdout
            .clone()
    };
    assert!(shown("/srv/cache").contains("  - /srv/cache\n"));
    assert_eq!(shown("off"), shown(""));
}

#[test]
fn develop_lets_go_make_its_cache_in_a_fresh_home() {
    let world = World::new();
    world.write("work/go.mod", "module demo\n\ngo 1.24\n");
    world.write("work/demo.go", "package demo\n");
    let mut sh = world.gofence(&["sh", "--policy", "develop", "go build ."]);
    assert_eq!(
        sh.env_remove("GOCACHE")
            .env_remove("GOMODCACHE")
            .env_remove("GOPATH")
            .done()
            .exits(0)
            .stderr,
        ""
    );
    assert!(world.home.join(".cache/go-build/00").is_dir());
}

#[test]
fn flag_paths_start_at_the_current_folder() {
    let world = World::new();
    let check = |flags: &[&str], script: &str| {
        let workspace = ["sh", "--check", "--workspace", "sub"];
        world.run(&[&workspace, flags, &[script]].concat()).code
    };
    let outside = format!("touch {}/new", text(&world.outside));
    assert_eq!(check(&[], &outside), 126);
    for flags in [
        &["--allow-write=a,../outside"][..],
        &["--allow-write", "../outside"],
        &["--allow-write"],
    ] {
        assert_eq!(check(flags, &outside), 0, "{flags:?}");
    }
    assert_eq!(
        check(&["--allow-write", "../outside"], "touch ../README.md"),
        126
    );
    assert_eq!(
        check(
            &["--allow-write=../outside", "--deny-write=../outside/new"],
            &outside
        ),
        126
    );
    assert_eq!(
        [
            &[][..],
            &["--deny-read=sub/notes.txt"],
            &["--deny-read=notes.txt"]
        ]
        .map(|flags| check(flags, "cat notes.txt")),
        [0, 126, 126]
    );
}

#[test]
fn flags_allow_and_deny_commands_and_operators() {
    let world = World::new();
    let check = |args: &[&str]| world.run(&[&["sh", "--check"], args].concat()).code;
    assert_eq!(check(&["rm README.md"]), 126);
    assert_eq!(check(&["--allow-run=make,rm", "rm README.md"]), 0);
    assert_eq!(check(&["--allow-run", "rm", "rm README.md"]), 0);
    assert_eq!(check(&["--allow-run", "rm README.md"]), 0);
    assert_eq!(check(&["--allow-run", "git push"]), 126);
    assert_eq!(
        [check(&["true &"]), check(&["--allow-op=&", "true &"])],
        [126, 0]
    );
    assert_eq!(check(&["--allow-op=|", "--deny-op=|", "ls | wc"]), 126);
    for bad in [
        "--allow-write=",
        "--timeout=soon",
        "--workspace=missing",
        "--allow-net=https://a.example",
    ] {
        assert_eq!(
            world.run(&["sh", "--json", bad, "true"]).exits(125).json()["error"]["code"],
            "BAD_INPUT",
            "{bad}"
        );
    }
}

#[test]
fn a_value_after_a_space_is_never_taken_for_the_program() {
    let world = World::new();
    let spellings: [&[&str]; 4] = [
        &["--allow-net", "missing.go"],
        &["--allow-write", "out", "missing.go"],
        &[
            "--allow-run",
            "git",
            "--allow-net",
            "a.example:443",
            "missing.go",
        ],
        &["--allow-write", "missing.go", "an-argument"],
    ];
    for args in spellings {
        let done = world.run(&[&["run"], args].concat());
        assert!(
            !done.exits(125).says("missing.go").stderr.contains("Usage"),
            "{args:?}: {}",
            done.stderr
        );
    }
    world
        .run(&["policy", "show", "--allow-net", "a.example"])
        .exits(0)
        .prints("allowNetwork: false")
        .prints("a.example");
    world
        .run(&["policy", "show", "--allow-net", "locked"])
        .exits(0)
        .prints("allowNetwork: true");
}

#[test]
fn a_scripts_own_words_are_never_taken_for_flags() {
    World::new()
        .run(&["sh", "--", "echo", "--allow-write", "sub"])
        .exits(0)
        .prints("--allow-write sub\n");
}

#[test]
fn init_writes_the_users_policy_and_never_overwrites() {
    let world = World::new();
    world
        .run(&["policy", "init", "--extends", "read-only"])
        .exits(0)
        .prints("policy.yaml");
    let written = world.read("home/.config/gofence/policy.yaml");
    assert!(written.starts_with("# yaml-language-server: $schema=./gofence.schema.json\n"));
    assert_eq!(
        world.read("home/.config/gofence/gofence.schema.json"),
        world.run(&["policy", "schema"]).stdout
    );
    assert_eq!(
        world.run(&["policy", "show"]).stdout,
        world.run(&["policy", "show", "read-only"]).stdout
    );
    world
        .run(&["policy", "init"])
        .exits(125)
        .says("left as it is");
    assert_eq!(world.read("home/.config/gofence/policy.yaml"), written);
}

#[test]
fn check_warns_and_still_succeeds() {
    let world = World::new();
    world.policy("extends: workspace\nallowedReadPaths: [~/.ssh/config]");
    let done = world.run(&["policy", "check"]);
    done.exits(0)
        .prints("ok, with 1 warning")
        .says("policy.yaml:2: allowedReadPaths: `~/.ssh/config` can never take effect");
    assert_eq!(
        world.run(&["policy", "check", "--json"]).exits(0).json()["stderr"],
        done.stderr
    );
}

#[test]
fn an_imported_policy_judges_as_safecmd_did() {
    let world = World::new();
    let config = "[DEFAULT]\nok_ops = |, >\nok_dests = ./sub\nok_cmds = echo, wc, ssh\n  find:-delete:exec=-exec\n";
    let done = world
        .gofence(&["policy", "import", "-"])
        .done_with_input(config);
    world.policy(&done.exits(0).says("not carried over: `ssh`").stdout);
    let scripts = [
        "echo a | wc > sub/n",
        "find . -exec wc {} +",
        "echo a > n",
        "echo a && wc",
        "find . -delete",
        "ls",
    ];
    assert_eq!(
        scripts.map(|script| world.run(&["sh", "--check", script]).code),
        [0, 0, 126, 126, 126, 126]
    );
}

#[test]
fn what_is_learnt_in_audit_mode_allows_the_run_when_enforced() {
    let world = World::new();
    let script = "mkdir -p out && echo a > out/a && cp README.md ~/copy && touch ../outside/a ../outside/b && wc -l out/a";
    let log = "audit: {file: ~/log.jsonl, detail: full}\n";
    world.policy(&format!("mode: audit\n{log}"));
    world.run(&["sh", script]).exits(0).says("would be denied");
    world.run(&["sh", "wc -c .env"]).exits(0);
    let torn = world.read("home/log.jsonl") + "{\"version\":1,\"ti";
    world.write("home/log.jsonl", torn);

    let learnt = world.run(&["policy", "learn"]);
    learnt
        .exits(0)
        .says("cut short")
        .prints("  - ./out\n")
        .prints("  - ~/copy\n")
        .prints("/outside/*\n");
    learnt.prints(".env: forbidden by deniedPaths: .env");
    world.policy(&learnt.stdout);
    std::fs::remove_dir_all(world.work.join("out")).unwrap();
    let json = world.run(&["sh", "--json", script]).exits(0).json();
    assert_eq!(
        (&json["denials"], &json["stdout"]),
        (&serde_json::json!([]), &"1 out/a\n".into())
    );
    world.run(&["sh", "wc -c .env"]).exits(126);
    world.run(&["sh", "touch other"]).exits(126);
}

#[test]
#[cfg(target_os = "linux")]
fn a_commit_is_learnt_without_gits_own_writes() {
    let world = World::new().with_repository();
    let script = "git commit -q --allow-empty -m more";
    world.policy("mode: audit\naudit: {file: ~/log.jsonl, detail: full}");
    world.run(&["sh", script]).exits(0);
    let learnt = world.run(&["policy", "learn"]);
    assert!(!learnt.exits(0).stdout.contains(".git/"), "{learnt:?}");
    world.policy(&learnt.stdout);
    let done = world.run(&["sh", script]);
    assert!(!done.exits(0).stderr.contains("denied: "), "{done:?}");
}

const REPORTER: &str = r#"package main

import (
	"fmt"
	"net"
	"os"
)

func main() {
	text, err := os.ReadFile("sub/notes.txt")
	fmt.Println(err, os.MkdirAll("out/2026", 0o755), os.WriteFile("out/2026/a.tmp", text, 0o644))
	fmt.Println(os.Rename("out/2026/a.tmp", "out/2026/a"))
	_, err = net.Dial("tcp", os.Args[1])
	_, listenErr := net.Listen("tcp", "127.0.0.1:0")
	fmt.Println(err, listenErr)
}
"#;

#[test]
fn a_go_programs_policy_can_be_learnt() {
    let world = World::new();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    world.policy("mode: audit\naudit: {file: ~/log.jsonl, detail: full}");
    world
        .program(REPORTER)
        .run(&address)
        .exits(0)
        .says("would be denied");
    let learnt = world.run(&["policy", "learn"]);
    learnt
        .exits(0)
        .prints("allowedPaths:\n  - ./out\nallowedReadPaths:\n  - ./sub/notes.txt\n")
        .prints(&address);

    world.policy(&learnt.stdout);
    std::fs::remove_dir_all(world.work.join("out")).unwrap();
    let done = world.program(REPORTER).run(&address);
    assert_eq!(
        (&*done.stdout, &*done.stderr),
        ("<nil> <nil> <nil>\n<nil>\n<nil> <nil>\n", "")
    );
}

#[test]
fn learn_needs_a_log_with_targets() {
    let world = World::new();
    world
        .run(&["policy", "learn"])
        .exits(125)
        .says("keeps no audit log");
    world
        .run(&["policy", "learn", "README.md"])
        .exits(125)
        .says("line 1 is not an audit record");
    world.policy("audit: {file: ~/log.jsonl}");
    world.run(&["sh", "ls"]).exits(126);
    world
        .run(&["policy", "learn"])
        .exits(125)
        .says("detail: full");
}

#[test]
fn every_help_has_an_example() {
    let world = World::new();
    for subcommand in [
        "init", "trust", "check", "show", "describe", "schema", "import", "learn",
    ] {
        world
            .run(&["policy", subcommand, "--help"])
            .exits(0)
            .prints(&format!("  gofence policy {subcommand}"));
    }
}
