//! The command line itself.

use crate::world::{Finish, World};

#[test]
fn an_unknown_subcommand_runs_nothing() {
    let world = World::new();
    let done = world.run(&["rm", "-rf", "sub"]);
    done.exits(125).says("gofence sh");
    assert!(world.work.join("sub/notes.txt").exists());
}

#[test]
fn a_subcommand_is_never_taken_for_gos_probe_of_the_c_compiler() {
    let world = World::new();
    world.write("work/job", "touch ran");
    let mut sh = world.gofence(&["sh", "job", "-###", "-x", "c", "-c", "-"]);
    sh.env("GOROOT", &world.root)
        .done()
        .exits(126)
        .says("exec denied");
    assert!(!world.work.join("ran").exists());
}

#[test]
fn bad_flags_still_give_one_json_object() {
    let json = World::new()
        .run(&["--json", "--no-such-flag"])
        .exits(125)
        .json();
    assert_eq!(json["status"], "error");
    assert_eq!(json["error"]["code"], "BAD_INPUT");
}

/// `;` separates the words. Each line is tried before and after its words come to exist as folders.
#[test]
fn a_flags_meaning_never_depends_on_what_exists() {
    let unclear = "so nothing ran. Write --";
    for (line, code, message) in [
        (
            "explain;write;--allow-write;gen;../outside/x",
            125,
            "--allow-write=gen",
        ),
        ("explain;connect;--allow-net;gen;example.org", 125, unclear),
        (
            "sh;--check;--allow-write;gen;touch;../outside/x",
            125,
            unclear,
        ),
        ("sh;--check;--allow-write;env;./setup", 125, unclear),
        ("sh;--check;--allow-run;git push;./deploy", 125, unclear),
        ("run;--allow-write;gen;tool", 125, unclear),
        ("sh;--check;--allow-write;test;bin/build", 125, unclear),
        ("sh;--check;--deny-write;cat;./build.sh", 125, unclear),
        ("policy;show;--allow-write;config.yaml", 125, unclear),
        // A value
        ("explain;write;--allow-write=gen;../outside/x", 126, ""),
        ("explain;write;--allow-write;../outside;../outside/x", 0, ""),
        ("explain;write;--allow-write;../outside;../x", 126, ""),
        ("explain;--allow-write;../outside;write;../x", 126, ""),
        ("explain;write;../x;--allow-write;gen", 126, ""),
        (
            "sh;--check;--allow-write;gen;touch ../outside/x",
            126,
            "write denied",
        ),
        (
            "sh;--check;--allow-write;gen;--;touch;../outside/x",
            126,
            "write denied",
        ),
        (
            "sh;--allow-write;gen;--check;touch;../outside/x",
            126,
            "write denied",
        ),
        (
            "sh;--check;--allow-write;../outside;touch;../outside/x",
            0,
            "",
        ),
        ("sh;--check;--allow-run;rm;rm README.md", 0, ""),
        (
            "sh;--check;--allow-op;&;--allow-net;a.example;true &",
            0,
            "",
        ),
        ("sh;--check;--deny-run;cat;ls", 0, ""),
        ("run;--allow-write;gen;./tool", 125, "tool"),
        ("policy;show;--deny-read;secrets.yaml", 0, ""),
        ("policy;show;--allow-write;config.yaml;develop", 0, ""),
        ("explain;--allow-write;env;write;../outside/x", 126, ""),
        // Bare
        ("explain;write;--allow-write;../outside/x", 0, ""),
        ("explain;--allow-write;write;../outside/x", 0, ""),
        ("sh;--check;--allow-write;touch ../outside/x", 0, ""),
        ("sh;--check;--allow-write;touch;../outside/x", 0, ""),
        ("sh;--check;--allow-write;mkdir;-p;../outside/x", 0, ""),
        ("sh;--check;--allow-write;--;touch;../outside/x", 0, ""),
        ("sh;--check;--allow-run;terraform;plan", 0, ""),
        (
            "sh;--check;--allow-write;--allow-run;rm ../outside/x",
            0,
            "",
        ),
    ] {
        let (world, words) = (World::new(), line.split(';').collect::<Vec<_>>());
        for _ in ["absent", "present"] {
            let done = world.run(&words);
            assert_eq!(done.code, code, "{line}: {done:?}");
            assert!(done.stderr.contains(message), "{line}: {done:?}");
            for folder in ["gen", "env", "tool", "touch", "terraform"] {
                world.write(&format!("work/{folder}/notes.txt"), "");
            }
        }
    }
}
