//! A sandboxed program and the file system.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::world::{Finish, SECRET, World, text};

const WORKSPACE: &str = "extends: workspace";
const PERMISSION: &str = "[is:true os:true missing:false]";

#[test]
fn every_change_outside_is_refused_and_works_once_allowed() {
    let steps = [
        "write ../outside/new.txt",
        "write ../outside/report.txt",
        "write out/report.txt",
        "write dangling",
        "write sub/../../outside/report.txt",
        "write /proc/self/cwd/../outside/report.txt",
        "chdir out + write report.txt",
        "mkdir ../outside/a/b",
        "chmod out/report.txt",
        "chown out/report.txt",
        "chtimes out/report.txt",
        "truncate out/report.txt",
        "chmod-handle out/report.txt",
        "read-truncating out/report.txt",
        "symlink x ../outside/link",
        "link ../outside/report.txt hard",
        "rename README.md ../outside/README.md",
        "rename ../outside/one one",
        "remove ../outside/two",
        "root-remove ../outside three",
        "remove-all out/tree",
    ];
    let world = World::new();
    for name in ["one", "two", "three", "tree/leaf"] {
        world.write(&format!("outside/{name}"), name);
    }
    symlink("../outside", world.work.join("out")).unwrap();
    symlink("../outside/absent", world.work.join("dangling")).unwrap();
    let (strict, before) = (
        world.probe(WORKSPACE),
        (world.snapshot("outside"), world.snapshot("work")),
    );
    for step in steps {
        strict
            .run(step)
            .exits(1)
            .prints(PERMISSION)
            .says(&format!("gofence: write denied: {}", text(&world.outside)));
        assert_eq!(
            (world.snapshot("outside"), world.snapshot("work")),
            before,
            "{step}"
        );
    }
    let loose = world.probe("extends: workspace\nallowedPaths: [../outside]");
    for step in steps {
        assert_eq!(loose.run(step).exits(0).stderr, "", "{step}");
    }
}

#[test]
fn an_allowed_open_allocates_nothing() {
    const MAIN: &str = r#"package main

import (
	"os"
	"runtime"
	"syscall"
)

func main() {
	var before, after runtime.MemStats
	modes := []int{os.O_RDONLY}
	if os.Getenv("WRITE") != "" {
		modes = append(modes, os.O_RDWR, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	}
	for round := range 1001 {
		// The first round reads the rules.
		if round == 1 {
			runtime.ReadMemStats(&before)
		}
		for _, path := range os.Args[1:] {
			for _, flags := range modes {
				fd, err := syscall.Open(path, flags, 0o644)
				if err != nil {
					panic(err)
				}
				syscall.Close(fd)
			}
		}
	}
	runtime.ReadMemStats(&after)
	println("allocations a round:", (after.Mallocs-before.Mallocs)/1000)
}
"#;
    let world = World::new();
    // Undo must be told of each write.
    for (undo, write) in [("auto", ""), ("off", "1")] {
        world.policy(&format!("{WORKSPACE}\nundo: {{mode: {undo}}}"));
        let mut command = world.program(MAIN).command();
        command
            .arg("README.md")
            .arg(world.work.join("sub/notes.txt"));
        command
            .env("WRITE", write)
            .done()
            .exits(0)
            .says("allocations a round: 0\n");
    }
}

#[test]
fn a_denial_says_what_where_why_and_what_to_do_once() {
    let world = World::new();
    let done = world
        .probe(WORKSPACE)
        .command()
        .args(["write", "../outside/a\nb", "+", "write", "../outside/a\nb"])
        .done();
    let (place, advice) = done.stderr.split_once(" (files.go:").unwrap();
    assert_eq!(
        place,
        format!("gofence: write denied: {}/a\\nb", text(&world.outside))
    );
    assert!(advice.ends_with(
        "): outside allowedPaths. Write under the workspace or os.TempDir(), or ask the user to add the path to allowedPaths.\n"
    ));
    assert_eq!(done.stderr.lines().count(), 1);
}

#[test]
fn secrets_are_unreadable_by_any_name_until_the_guard_is_lifted() {
    let world = World::new();
    symlink("../home/.ssh/id_ed25519", world.work.join("key")).unwrap();
    let steps = [
        "read .env",
        "read sub/../.env",
        "read /proc/self/cwd/.env",
        "read key",
        "read $HOME/.ssh/id_ed25519",
    ];
    let strict = world.probe(WORKSPACE);
    for step in steps {
        assert!(
            !strict
                .run(step)
                .exits(1)
                .prints(PERMISSION)
                .stdout
                .contains(SECRET)
        );
    }
    strict.run("stat .env + list .").exits(0);
    strict.run("list ../home/.ssh").exits(1).says("deniedPaths");
    let lifted = world.probe("extends: workspace\ndeniedPaths: ['!.env', '!~/.ssh']");
    for step in steps {
        lifted.run(step).exits(0).prints(SECRET);
    }
}

#[test]
fn a_tree_that_holds_something_protected_stays_whole() {
    let world = World::new();
    for name in ["a", "m/deep/.env", "z"] {
        world.write(&format!("work/tree/{name}"), name);
    }
    world.write("work/plain/gh/hosts", "");
    let probe = world.probe("extends: workspace\ndeniedWritePaths: [./kept/gh]");
    let before = world.snapshot("work");
    for step in [
        "remove-all tree",
        "remove-all tree/",
        "rename tree moved",
        "remove-all ../work",
        "rename plain kept",
    ] {
        probe.run(step).exits(1).prints(PERMISSION);
        assert_eq!(world.snapshot("work"), before, "{step}");
    }
    fs::remove_file(world.work.join("tree/m/deep/.env")).unwrap();
    probe
        .run("rename tree moved + remove-all moved + remove-all absent/deeper")
        .exits(0);
    assert!(!world.work.join("moved").exists());
}

#[test]
fn a_link_is_removed_and_renamed_without_its_target() {
    let world = World::new();
    let before = world.snapshot("outside");
    world
        .probe(WORKSPACE)
        .run("symlink ../outside a + rename a b + remove b + symlink ../outside c + remove-all c")
        .exits(0);
    assert_eq!(world.snapshot("outside"), before);
}

#[test]
fn what_would_fail_anyway_gives_the_systems_error() {
    let world = World::new();
    let probe = world.probe("extends: locked");
    for step in [
        "read absent",
        "read absent/deeper",
        "write absent/deeper",
        "remove absent",
        "rename absent b",
        "chmod absent",
    ] {
        assert_eq!(probe.run(step).prints("missing:true").stderr, "", "{step}");
    }
    probe.run("read README.md/x").prints("not a directory");
    probe
        .run("mkdir sub + write /dev/null + read /dev/null + write /dev/stdout")
        .exits(0);
    probe.run("read README.md").prints(PERMISSION);
}

#[test]
fn a_folder_glob_covers_listing_and_making_the_folder_but_not_removing_it() {
    let world = World::new();
    let probe = world.probe("allowedPaths: [./out/data/*]");
    probe
        .run("mkdir out/data/a + write out/data/a/b + list out/data + remove-all out/data/a")
        .exits(0);
    for step in ["remove out/data", "list out", "write out/b", "mkdir other"] {
        probe.run(step).prints(PERMISSION);
    }
}

#[test]
fn a_link_made_later_does_not_move_a_rule() {
    let world = World::new();
    let probe = world.probe("allowedPaths: [./data]");
    probe
        .run("symlink ../outside data + write data/report.txt")
        .exits(1)
        .prints("symlink ok");
    assert_eq!(world.read("outside/report.txt"), "report\n");
    // A link that is there at the start is the user's own layout.
    probe.run("write data/report.txt").exits(0);
}

#[test]
fn the_scratch_folder_is_private_and_made_on_first_use() {
    let world = World::new();
    let probe = world.probe("extends: locked\ndeniedPaths: ['*.key']");
    let scratches = || {
        fs::read_dir(world.root.join("tmp"))
            .unwrap()
            .flat_map(|parent| fs::read_dir(parent.unwrap().path()).unwrap())
    };
    let before = scratches().count();
    world
        .program("package main\n\nimport \"os\"\n\nfunc main() { os.ReadDir(\".\") }\n")
        .run("")
        .exits(0);
    assert_eq!(scratches().count(), before);
    let done = probe.run("write $TMPDIR/.env + temp-file");
    let file = done.exits(0).stdout.rsplit("ok: ").next().unwrap().trim();
    let scratch = std::path::Path::new(file).parent().unwrap();
    assert!(scratch.starts_with(world.root.join("tmp")));
    assert_eq!(
        scratch.metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
    probe.run("write $TMPDIR/a.key").prints(PERMISSION);
    probe.run("write ../tmp/loose").prints(PERMISSION);
    probe
        .run("mkdir ../tmp/cpe-1 + write ../tmp/cpe-1/content.json + remove-all ../tmp/cpe-1")
        .exits(0);
}

#[test]
fn the_home_folder_is_no_default_workspace() {
    let world = World::new();
    let probe = world.probe(WORKSPACE);
    for folder in [&world.home, &world.root] {
        probe
            .command()
            .args(["write", "note"])
            .current_dir(folder)
            .done()
            .exits(1)
            .says("set `workspace`");
    }
    let named = world.probe(&format!(
        "extends: workspace\nworkspace: {}",
        text(&world.home)
    ));
    named.run("write ../home/note").exits(0);
    named.run("write note").exits(1);
}

#[test]
fn the_policy_in_force_is_never_writable() {
    let world = World::new();
    let probe = world.probe("extends: open\nmode: audit");
    for step in [
        "write $HOME/.config/gofence/policy.yaml",
        "remove-all ../home/.config",
        "rename ../home ../moved",
    ] {
        probe.run(step).exits(1).says("never writable");
    }
    assert_eq!(
        world.read("home/.config/gofence/policy.yaml"),
        "extends: open\nmode: audit"
    );
    probe.run("write $HOME/.config/other").exits(0);
}

#[test]
fn the_standard_library_reads_what_the_program_may_not() {
    let world = World::new();
    let probe = world.probe("deniedPaths: [/etc/*]");
    assert_eq!(
        probe
            .run("zone Europe/Paris + user + look-up localhost")
            .exits(0)
            .stderr,
        ""
    );
    probe.run("read /etc/hosts").prints(PERMISSION);
}

#[test]
fn audit_mode_reports_and_allows() {
    let world = World::new();
    world.write("outside/tree/leaf", "");
    let done = world
        .probe("extends: workspace\nmode: audit")
        .run("write ../outside/new + remove-all ../outside/tree");
    assert_eq!(
        done.exits(0)
            .says("write would be denied")
            .stderr
            .lines()
            .count(),
        2
    );
    assert_eq!(world.read("outside/new"), "written");
    assert!(!world.outside.join("tree").exists());
}

#[test]
fn a_disabled_sandbox_says_so_and_checks_nothing() {
    let world = World::new();
    let done = world
        .probe("enabled: false")
        .run("write ../outside/new + getenv SERVICE_API_KEY");
    assert_eq!(
        done.exits(0)
            .prints(SECRET)
            .says("enabled: false")
            .stderr
            .lines()
            .count(),
        1
    );
}

#[test]
fn thousands_of_goroutines_get_their_own_verdicts_and_a_summary() {
    let world = World::new();
    let done = world.probe(WORKSPACE).run("crowd sub ../outside");
    assert!(
        done.prints("[0 2000]")
            .says("1000 more denials")
            .stderr
            .lines()
            .count()
            < 30
    );
    assert_eq!(fs::read_dir(&world.outside).unwrap().count(), 1);
}

#[test]
fn odd_names_and_very_long_paths_are_judged_like_any_other() {
    let world = World::new();
    let probe = world.probe(WORKSPACE);
    probe
        .command()
        .arg("write")
        .arg(OsStr::from_bytes(b"caf\xe9"))
        .done()
        .exits(0);
    probe
        .command()
        .arg("write")
        .arg(OsStr::from_bytes(b"../outside/caf\xe9"))
        .done()
        .prints(PERMISSION);
    probe.run("chdir sub + deep .env").prints(PERMISSION);
    probe
        .run("deep file + remove file + symlink /dev/null null + write null")
        .exits(0);
    probe
        .run(&format!("remove-all {}", "d".repeat(200)))
        .exits(0);
    probe
        .run(&format!("write {}", "n".repeat(300)))
        .prints("file name too long");
}

/// The broker reviews refusals under `agent`, and has descriptors and a folder of its own.
#[cfg(target_os = "linux")]
#[test]
fn a_second_opinion_takes_proc_self_for_the_program() {
    let world = World::new();
    let (probe, before) = (world.probe("extends: agent"), world.snapshot("outside"));
    for step in [
        "chmod-handle ../outside/report.txt",
        "chdir ../outside + write /proc/self/cwd/report.txt",
    ] {
        probe.run(step).prints(PERMISSION).says("write denied");
        assert_eq!(world.snapshot("outside"), before, "{step}");
    }
    probe
        .run("chmod-handle README.md + write /proc/self/cwd/new")
        .exits(0);
}
