//! Go's cache and gofence's own never yield a binary without checks, or a stale verdict.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::world::{Done, Finish, GOFENCE, World};

/// Prints whether a write outside the workspace went through. It imports little, to build quickly.
const WRITES_OUTSIDE: &str = "package main

import \"syscall\"

func main() {
	_, err := syscall.Open(\"../outside/report.txt\", syscall.O_WRONLY, 0)
	println(\"wrote:\", err == nil)
}
";

fn wrote(world: &World, binary: &str) -> bool {
    world
        .command(world.root.join(binary))
        .done()
        .exits(0)
        .says("wrote:")
        .stderr
        .contains("wrote: true")
}

#[test]
fn plain_and_sandboxed_builds_never_stand_in_for_each_other() {
    let world = World::new();
    let module = world.module("program", WRITES_OUTSIDE);
    for sandboxed in [false, true, false, true] {
        let mut go = world.go("build", &module);
        go.args((!sandboxed).then_some("-toolexec="))
            .args(["-o", "../built"])
            .done()
            .exits(0);
        assert_eq!(wrote(&world, "built"), !sandboxed);
    }
}

#[test]
fn a_new_policy_relinks_and_recompiles_nothing() {
    let world = World::new();
    let module = world.module("program", WRITES_OUTSIDE);
    let build = || {
        world
            .go("build", &module)
            .args(["-x", "-o", "../built"])
            .done()
    };
    assert!(build().exits(0).stderr.contains("/compile "));
    for (policy, allowed) in [
        ("allowedPaths: [../outside]", true),
        ("extends: workspace", false),
        ("extends: open", true),
    ] {
        world.policy(policy);
        let steps = build().stderr;
        assert!(
            steps.contains("/link ") && !steps.contains("/compile "),
            "{steps}"
        );
        assert_eq!(wrote(&world, "built"), allowed);
    }
    assert!(!build().stderr.contains("/link "));
}

#[test]
fn go_run_caches_no_stale_policy() {
    let world = World::new();
    world.write("work/go.mod", "module program\n\ngo 1.24\n");
    world.write("work/main.go", WRITES_OUTSIDE);
    for (policy, said) in [
        ("extends: open", "wrote: true"),
        ("extends: workspace", "wrote: false"),
    ] {
        world.policy(policy);
        world
            .go("run", &world.work)
            .arg(".")
            .done()
            .exits(0)
            .says(said);
    }
}

/// Go keys cached packages by these answers, so each must reach it as the tool would give it.
#[test]
fn tools_and_the_c_compiler_keep_their_identity_in_both_forms_of_toolexec() {
    let world = World::new();
    let names = ["env", "-json", "GOROOT", "GOTOOLDIR", "GOVERSION"];
    let go_env: BTreeMap<String, String> =
        serde_json::from_str(&world.command("go").args(names).done().exits(0).stdout).unwrap();
    let tool = |name| vec![format!("{}/{name}", go_env["GOTOOLDIR"]), "-V=full".into()];
    let c_compiler = ["echo", "cc", "-###", "-x", "c", "-c", "-"]
        .map(String::from)
        .to_vec();
    for call in ["compile", "link", "asm", "cgo"]
        .map(tool)
        .into_iter()
        .chain([c_compiler])
    {
        for experiment in ["", "fieldtrack"] {
            let answer = |words: &[&str]| {
                let words: Vec<_> = words
                    .iter()
                    .copied()
                    .chain(call.iter().map(String::as_str))
                    .collect();
                let mut command = world.command(words[0]);
                let done = command
                    .args(&words[1..])
                    .envs(&go_env)
                    .env("GOEXPERIMENT", experiment)
                    .done();
                done.exits(0)
                    .stdout
                    .trim_end()
                    .split(" gofence buildID=")
                    .next()
                    .unwrap()
                    .to_owned()
            };
            assert_eq!(answer(&[GOFENCE]), answer(&[]));
            assert_eq!(answer(&[GOFENCE, "toolexec"]), answer(&[]));
        }
    }
}

/// In place of the warm ones that the tests share.
fn own_caches(world: &World) -> [(&'static str, std::path::PathBuf); 2] {
    [
        ("GOCACHE", world.root.join("go-cache")),
        ("GOFENCE_CACHE", world.root.join("cache")),
    ]
}

#[test]
fn eight_builds_at_once_recover_from_a_first_build_that_was_killed() {
    let world = World::new();
    let module = world.module("program", WRITES_OUTSIDE);
    let cold_build = |output: &str| {
        let mut go = world.command("go");
        go.args(["build", &format!("-toolexec='{GOFENCE}'"), "-o", output])
            .current_dir(&module);
        go.envs(own_caches(&world));
        go.stdout(Stdio::piped()).stderr(Stdio::piped());
        go
    };
    let mut first = cold_build("../killed").process_group(0).spawn().unwrap();
    while rewriters(&world.root.join("cache"), "source").is_empty() {
        assert!(
            first.try_wait().unwrap().is_none(),
            "{:?}",
            first.wait_with_output()
        );
        std::thread::sleep(Duration::from_millis(20));
    }
    // SAFETY: the group is the one that this test just started.
    assert_eq!(unsafe { libc::killpg(first.id() as i32, libc::SIGKILL) }, 0);
    first.wait().unwrap();
    assert!(!world.root.join("killed").exists());

    let builds: Vec<_> = (0..8)
        .map(|number| cold_build(&format!("../built{number}")).spawn().unwrap())
        .collect();
    for (number, build) in builds.into_iter().enumerate() {
        Done::from(build.wait_with_output().unwrap()).exits(0);
        assert!(!wrote(&world, &format!("built{number}")));
    }
}

#[test]
#[ignore = "recompiles part of the standard library"]
fn the_rewriters_own_build_leaves_nothing_that_a_sandboxed_one_cannot_use() {
    let world = World::new();
    let mut rewrite = world.command(GOFENCE);
    rewrite.args(["rewrite", "os"]).envs(own_caches(&world));
    rewrite.done().exits(0);
    let mut go = world.go("build", &world.module("program", WRITES_OUTSIDE));
    go.args(["-v", "-o", "../built"]).envs(own_caches(&world));
    let done = go.done();
    let compiled: Vec<_> = done.exits(0).stderr.lines().collect();
    assert!(compiled.contains(&"syscall"), "{compiled:?}");
    assert!(!compiled.contains(&"runtime"), "{compiled:?}");
    assert!(!wrote(&world, "built"));
}

#[test]
fn the_rewriters_own_build_takes_no_hooked_package_under_a_sandboxed_ones_key() {
    let world = World::new();
    let compiler = world.executable("tools/compile", "echo compiled");
    let compile = |package: &str, flags: &[&str]| {
        let mut wrapper = world.command(GOFENCE);
        wrapper.args(["toolexec", "--bootstrap"]).arg(&compiler);
        wrapper.env("TOOLEXEC_IMPORTPATH", package);
        wrapper.args(["-p", package]).args(flags).done()
    };
    for package in gofence_toolexec::hooked_packages() {
        let refused = compile(package, &[]);
        refused.says("only gofence itself");
        assert!(refused.code != 0 && refused.stdout.is_empty(), "{package}");
        compile(package, &["-D=gofence/bootstrap"]).prints("compiled");
    }
    compile("strings", &[]).prints("compiled");
}

#[test]
fn a_damaged_or_deleted_cache_mends_itself() {
    let world = World::new();
    let (module, cache) = (world.module("program", ""), world.root.join("cache"));
    let build = |round: &str| {
        world.write(
            "program/main.go",
            format!("{WRITES_OUTSIDE}\nvar _ = {round:?}\n"),
        );
        let mut go: Command = world.go("build", &module);
        go.env("GOFENCE_CACHE", &cache)
            .args(["-o", "../built"])
            .done()
            .exits(0);
        assert!(!wrote(&world, "built"), "{round}");
    };
    build("first");
    let [rewriter] = &rewriters(&cache, "rewriter")[..] else {
        panic!("there should be one rewriter")
    };
    let whole = fs::read(rewriter).unwrap();
    fs::write(rewriter, &whole[..whole.len() / 2]).unwrap();
    build("cut short");
    fs::remove_dir_all(&cache).unwrap();
    build("deleted");
}

/// The files called `name` in the rewriter's entries of a cache.
fn rewriters(cache: &Path, name: &str) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(cache.join("tools"))
        .into_iter()
        .flatten()
        .flatten();
    entries
        .map(|entry| entry.path().join(name))
        .filter(|path| path.exists())
        .collect()
}
