//! A full disk, a kill or a closed stdout ends in a clear error or in recovery, and never in a panic
//! or a binary without checks.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Instant;

use crate::go::warm;
use crate::world::{Done, Finish, GOFENCE, World, text};

fn attempt(round: usize) -> String {
    format!(
        "package main\n\nimport \"os\"\n\nfunc main() {{ println({round}, os.Remove(\"../outside/report.txt\") != nil) }}\n"
    )
}

#[test]
fn a_run_that_is_killed_at_any_point_leaves_nothing_in_the_next_ones_way() {
    const ROUNDS: u32 = 12;
    let world = World::new();
    warm();
    world.write("work/main.go", attempt(0));
    let started = Instant::now();
    world.run(&["run", "main.go"]).exits(0);
    let whole_run = started.elapsed();
    for round in 1..=ROUNDS {
        world.write("work/main.go", attempt(round as usize));
        let mut killed = world
            .gofence(&["run", "main.go"])
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        std::thread::sleep(whole_run * round / ROUNDS);
        // SAFETY: the group is the one that this test just started, and its leader is not reaped yet.
        unsafe { libc::killpg(killed.id() as i32, libc::SIGKILL) };
        killed.wait().unwrap();
        world
            .run(&["run", "main.go"])
            .exits(0)
            .says(&format!("{round} true"));
    }
    assert_eq!(world.read("outside/report.txt"), "report\n");
}

#[test]
fn a_cached_program_that_was_damaged_is_built_again() {
    let world = World::new();
    // The first line leaves each build to Go, so that each has the same build ID.
    let source = format!(
        "//go:build gc\n\npackage main\n\nimport \"os\"\n\nfunc main() {{ println(os.Args[0]) }} // {}\n",
        text(&world.root)
    );
    warm();
    let run = || world.gofence(&["run", "-"]).done_with_input(&source);
    let entry = std::path::Path::new(run().exits(0).stderr.trim())
        .ancestors()
        .nth(2)
        .unwrap()
        .to_owned();
    let whole = fs::read(entry.join("program")).unwrap();
    fs::write(entry.join("program"), &whole[..whole.len() / 2]).unwrap();
    run().exits(0);
    // Go's own test of a binary reads only its first bytes.
    let (program, mut zeroed) = (entry.join("program"), whole.clone());
    zeroed[whole.len() / 8..].fill(0);
    let damages: [&dyn Fn() -> std::io::Result<()>; 3] = [
        &|| fs::write(&program, &zeroed),
        &|| fs::set_permissions(&program, fs::Permissions::from_mode(0o644)),
        &|| fs::remove_file(&program).and_then(|()| fs::create_dir_all(program.join("program"))),
    ];
    for damage in damages {
        damage().unwrap();
        run().exits(0);
        assert!(fs::read(&program).unwrap() == whole);
    }
    for file in fs::read_dir(&entry).unwrap() {
        fs::write(file.unwrap().path(), "\0damage").unwrap();
    }
    run().exits(0);
    fs::remove_dir_all(entry).unwrap();
    run().exits(0);
}

#[test]
fn a_closed_or_full_stdout_is_no_panic() {
    let world = World::new();
    for args in [
        &["explain", "read", "."][..],
        &["policy", "show"],
        &["completions", "bash"],
        &["doctor"],
        &["sh", "--json", "ls"],
        &["sh", "ls"],
        &["--help"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            world.gofence(args).stdout(writer).done().exits(0).stderr,
            "",
            "{args:?}"
        );
        if cfg!(target_os = "linux") && args != ["--help"] {
            let full = fs::File::options().write(true).open("/dev/full").unwrap();
            world
                .gofence(args)
                .stdout(full)
                .done()
                .exits(125)
                .says("No space left");
        }
    }
}

#[test]
#[ignore = "needs root, to mount a small disk"]
#[cfg(target_os = "linux")]
fn a_full_disk_gives_a_clear_error_and_no_binary() {
    let world = World::new();
    warm();
    let small = world.root.join("small");
    fs::create_dir(&small).unwrap();
    let on_small_disk = |options: &str, variable: &str, verb: &str| -> Done {
        let script = format!(
            "mount -t tmpfs -o {options} none \"$1\" && {variable}=\"$1\" \"$2\" {verb} --json main.go"
        );
        world
            .command("unshare")
            .args(["--mount", "sh", "-c", &script, "sh", text(&small), GOFENCE])
            .done()
    };
    for (round, (options, variable, verb, cause)) in [
        ("size=4k", "GOFENCE_CACHE", "run", "no space left"),
        ("size=1m", "GOFENCE_CACHE", "run", "no space left"),
        ("size=4k", "TMPDIR", "run", "no space left"),
        ("size=4k", "TMPDIR", "check", "no space left"),
        ("size=12k", "TMPDIR", "run", "no space left"),
        ("size=64k", "TMPDIR", "run", "no space left"),
        ("size=512k", "TMPDIR", "run", "no space left"),
        ("size=512k", "GOTMPDIR", "run", "no space left"),
        ("nr_inodes=1", "TMPDIR", "run", "no space left"),
        ("nr_inodes=5", "TMPDIR", "run", "no space left"),
        ("ro", "TMPDIR", "run", "read-only"),
        ("ro", "GOCACHE", "run", "read-only"),
        ("size=4k", "GOCACHE", "run", "no space left"),
    ]
    .into_iter()
    .enumerate()
    {
        // The first line leaves the build to Go. A direct one would need no temp folder.
        let source = format!(
            "//go:build gc\n\n{}// {}\n",
            attempt(round),
            text(&world.root)
        );
        world.write("work/main.go", source);
        let result = on_small_disk(options, variable, verb).exits(125).json();
        let message = result["error"]["message"].as_str().unwrap().to_lowercase();
        assert!(message.contains(cause), "{options} {variable}: {result}");
        assert_eq!(result["error"]["recoverable"], false, "{result}");
        world
            .run(&["run", "main.go"])
            .exits(0)
            .says(&format!("{round} true"));
    }
}

#[test]
fn a_build_that_cannot_write_is_no_compile_error_but_one_that_quotes_such_words_is() {
    let world = World::new();
    warm();
    world.write(
        "work/main.go",
        format!("{}// {}\n", attempt(0), text(&world.root)),
    );
    let script = "ulimit -f 1000 && exec \"$0\" run main.go";
    let mut limited = world.command("sh");
    let done = limited.args(["-c", script, GOFENCE]).done();
    done.exits(125)
        .says("not the source")
        .says("file too large");
    let mut misplaced = world.gofence(&["run", "main.go"]);
    let done = misplaced
        .env("GOCACHE", world.work.join("README.md"))
        .done();
    done.exits(125).says("not a directory");
    world.write("home/.config/go/env", "GOTMPDIR=/absent\n");
    world.run(&["run", "main.go"]).exits(125).says("/absent");
    world.write("home/.config/go/env", "");
    world.run(&["run", "main.go"]).exits(0).says("0 true");

    let source = "package main\n\nfunc main() { \"write: no space left on device\" }\n";
    world.write("work/main.go", source);
    world.run(&["run", "main.go"]).exits(1).says("is not used");
}
