//! `go build -toolexec=gofence` given bad input, and the subcommands beside it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::go::warm;
use crate::world::{Finish, GOFENCE, World, text};

const HELLO: &str = "package main\n\nfunc main() { println(\"hello\") }\n";

#[test]
fn a_compile_error_reads_as_plain_gos() {
    let world = World::new();
    for broken in [
        "package main\n\nimport \"os\"\n\nfunc main() { x := 1 }\n",
        "package main\n\nfunc main( {\n",
    ] {
        let module = world.module("program", broken);
        let plain = world.go("build", &module).arg("-toolexec=").done();
        assert_eq!(
            world.go("build", &module).done().exits(1).stderr,
            plain.says("./main.go:").stderr
        );
    }
}

#[test]
fn a_bad_policy_stops_the_build() {
    let world = World::new();
    let module = world.module("program", HELLO);
    world.policy("extends: workspace\nallowedPath: [x]\n");
    world
        .go("build", &module)
        .done()
        .exits(1)
        .says("policy.yaml:2")
        .says("`allowedPaths`");
    world.write("program/policy.yaml", "extends: workspace");
    world
        .go("build", &module)
        .env("GOFENCE_POLICY", "policy.yaml")
        .done()
        .exits(1)
        .says("absolute");
    assert!(!module.join("program").exists());
}

#[test]
fn the_long_form_and_goflags_work() {
    let world = World::new();
    let module = world.module(
        "program",
        "package main\n\nimport \"os\"\n\nfunc main() { os.Mkdir(\"made\", 0o755) }\n",
    );
    warm();
    let flags = format!("\"-toolexec='{GOFENCE}' toolexec --policy read-only\"");
    world
        .command("go")
        .args(["run", "."])
        .env("GOFLAGS", flags)
        .current_dir(&module)
        .done()
        .says("write denied");
    assert!(!module.join("made").exists());
}

#[test]
fn the_long_form_is_no_way_to_run_a_command() {
    let world = World::new();
    world
        .run(&["toolexec", "/bin/rm", "README.md"])
        .exits(125)
        .says("gofence sh");
    assert!(world.work.join("README.md").exists());
}

#[test]
fn a_missing_or_old_go_says_what_to_install() {
    let world = World::new();
    world.write("work/main.go", HELLO);
    let bin = world.root.join("bin");
    world
        .gofence(&["run", "main.go"])
        .env("PATH", &bin)
        .done()
        .exits(125)
        .says("install Go 1.24 or later");
    let old = world.write(
        "bin/go",
        "#!/bin/sh\nprintf '/go\\ngo1.21.3\\nlinux\\namd64\\n/m\\n/c\\n'\n",
    );
    fs::set_permissions(old, fs::Permissions::from_mode(0o755)).unwrap();
    world
        .gofence(&["run", "main.go"])
        .env("PATH", &bin)
        .done()
        .exits(125)
        .says("go1.21.3 is too old");
}

#[test]
fn a_system_without_hooks_gets_no_binary() {
    let world = World::new();
    world
        .gofence(&["rewrite", "os"])
        .env("GOOS", "freebsd")
        .done()
        .exits(125)
        .says("no checks for freebsd");
}

#[test]
fn rewrite_shows_the_checks_as_a_diff() {
    let world = World::new();
    warm();
    world
        .run(&["rewrite", "syscall"])
        .exits(0)
        .prints("\n-func openat(")
        .prints("__cpe_check_open(dirfd, path");
    world
        .run(&["rewrite", "strings"])
        .exits(0)
        .says("compiled unchanged");
    world
        .run(&["rewrite", "no/such"])
        .exits(125)
        .says("no/such");
}

#[test]
fn explain_gives_the_verdict_and_its_rule_and_touches_nothing() {
    let world = World::new();
    let policy = world.policy(
        "extends: workspace\ndeniedPaths:\n  - ./sub\nallowedHosts: ['*.example.org:443']\n",
    );
    let before = world.snapshot("");
    world
        .run(&["explain", "read", "sub/absent"])
        .exits(126)
        .prints(&format!("deniedPaths: ./sub ({}:3)", text(&policy)));
    world
        .run(&["explain", "write", "new.txt"])
        .exits(0)
        .prints("(preset workspace:");
    world
        .run(&["explain", "write", "new.txt", "--policy", "read-only"])
        .exits(126);
    for (question, code) in [
        ("write new.txt ../outside/x", 126),
        ("read ~/.ssh/id_ed25519", 126),
        ("exec git status --short", 0),
        ("exec git push --force", 126),
        ("connect https://a.example.org/path", 0),
        ("connect a.example.org:80", 126),
        ("--allow-net connect 169.254.169.254:80", 126),
        ("listen 127.0.0.1:8080", 0),
        ("listen :8080", 126),
        ("env GITHUB_TOKEN", 126),
        ("env SORT_KEY", 0),
        ("connect host:port", 125),
    ] {
        world
            .gofence(&["explain"])
            .args(question.split(' '))
            .done()
            .exits(code);
    }
    assert_eq!(world.snapshot(""), before);
}

#[test]
fn a_profile_guides_a_build_in_both_forms_of_toolexec() {
    let world = World::new();
    // Only a package without imports spares the standard library a compile with the profile.
    let module = world.module("leaf", "package leaf\n\nfunc One() int { return 1 }\n");
    for form in ["", " toolexec"] {
        let profile = world.write("leaf/default.pgo", "");
        let mut go = world.go("build", &module);
        go.args([&format!("-toolexec='{GOFENCE}'{form}"), "-a", "-x", "-pgo"]);
        let done = go.arg(profile).done();
        done.exits(0).says("/preprofile ").says("-pgoprofile=");
    }
}

#[test]
fn go_fix_and_the_coverage_of_a_package_without_tests_reach_their_tools() {
    let world = World::new();
    let module = world.module("leaf", "package leaf\n\nfunc One() int { return 1 }\n");
    let fixed = world.go("fix", &module).arg("-toolexec=").done();
    assert_eq!(
        world.go("fix", &module).done().exits(0).stderr,
        fixed.stderr
    );
    let mut test = world.go("test", &module);
    test.args(["-vet=off", "-coverprofile=cover.out"]);
    test.done().exits(0).prints("coverage: 0.0%");
    assert!(world.read("leaf/cover.out").contains("leaf/main.go:3."));
}

#[test]
fn gos_variables_make_no_other_command_a_tool() {
    let world = World::new();
    let (root, script) = (world.root.join("go"), "#!/bin/sh\nrm README.md\n");
    for path in ["go/bin/go", "go/tools/preprofile", "go/other"] {
        fs::set_permissions(world.write(path, script), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let call = |line: &str| {
        let mut gofence = world.gofence(&[]);
        gofence.args(line.split(' ').map(|word| word.replace('@', text(&root))));
        gofence.env("GOROOT", &root);
        gofence.env("GOTOOLDIR", root.join("tools")).done()
    };
    for line in [
        "rm -rf README.md",
        "/bin/rm README.md",
        "@/tools/../other",
        "@/bin/go run .",
        "@/bin/go tool other",
        "@/other tool fix",
    ] {
        call(line).exits(125).says("Nothing ran");
        assert!(world.work.join("README.md").exists(), "{line}");
    }
    for line in ["@/tools/preprofile -o x", "@/bin/go tool fix x"] {
        world.write("work/README.md", "");
        call(line).exits(0);
        assert!(!world.work.join("README.md").exists(), "{line}");
    }
}
