//! A signal that comes before the program runs: the call reports it, and leaves nothing behind.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::go::warm;
use crate::launcher::stage::until;
use crate::world::{Done, Finish, GOFENCE, World, text};

const MAIN: &str = "package main\n\nimport \"os\"\n\nfunc main() { os.Remove(\"README.md\") }\n";

/// The processes that have this world's home, with their command lines.
fn processes(world: &World) -> Vec<(i32, String)> {
    let home = format!("HOME={}\0", text(&world.home));
    let read = |path: &Path| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned());
    let own = |process: fs::DirEntry| {
        read(&process.path().join("environ")).filter(|it| it.contains(&home))?;
        let pid = process.file_name().to_str()?.parse().ok()?;
        Some((pid, read(&process.path().join("cmdline"))?))
    };
    let all = fs::read_dir("/proc").unwrap().flatten();
    all.filter_map(own).collect()
}

pub fn start(command: &mut Command) -> Child {
    // SAFETY: `signal` is async-signal-safe. Tests that run in the background inherit an ignored SIGINT.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.process_group(0).spawn().unwrap()
}

/// Starts a build whose compiler waits for ever, to read a named pipe. Gives the compiler's pid too.
fn stuck_build(world: &World, verb: &str) -> (Child, i32) {
    stick(world, world.gofence(&[verb, "--json", "main.go"]))
}

fn stick(world: &World, mut gofence: Command) -> (Child, i32) {
    warm();
    world.write("work/main.go", MAIN);
    let pipe = world.root.join("pipe");
    if !pipe.exists() {
        world.command("mkfifo").arg(&pipe).done().exits(0);
    }
    let child = start(gofence.env("GOFLAGS", format!("-gcflags=-symabis={}", text(&pipe))));
    let is_compiler = |(_, line): &(i32, String)| {
        line.split('\0').next().unwrap().ends_with("/compile") && line.contains("-symabis")
    };
    let compiler = || processes(world).into_iter().find(is_compiler);
    until("the compiler runs", || compiler().is_some());
    (child, compiler().unwrap().0)
}

pub fn send(target: i32, signal: i32) {
    // SAFETY: each target is a process, or a group, that this test started and that still runs.
    assert_eq!(unsafe { libc::kill(target, signal) }, 0);
}

pub fn ends_cleanly(world: &World, child: Child, code: i32) -> String {
    let done = Done::from(child.wait_with_output().unwrap());
    let result = done.exits(code).json();
    assert_eq!(result["exitCode"], code);
    assert_eq!(processes(world), []);
    let left: Vec<_> = fs::read_dir(world.root.join("tmp")).unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
    assert!(world.work.join("README.md").exists());
    result["error"]["message"].as_str().unwrap().to_owned()
}

#[test]
fn a_signal_during_the_build_is_reported_and_leaves_no_file_or_process() {
    let world = World::new();
    for (verb, signal, to_group) in [
        ("run", libc::SIGTERM, false),
        ("run", libc::SIGINT, true),
        ("run", libc::SIGHUP, false),
        ("check", libc::SIGTERM, true),
    ] {
        let (child, _) = stuck_build(&world, verb);
        send(child.id() as i32 * if to_group { -1 } else { 1 }, signal);
        let message = ends_cleanly(&world, child, 128 + signal);
        assert!(message.contains("stopped the build"), "{message}");
    }
    world.run(&["run", "main.go"]).exits(0);
    assert!(!world.work.join("README.md").exists());
}

#[test]
#[ignore = "needs root, for unshare"]
fn the_compiler_is_found_where_proc_numbers_processes_otherwise() {
    let world = World::new();
    let script = format!("{GOFENCE} run main.go; touch ended; sleep 600");
    let mut unshare = world.command("unshare");
    unshare.args(["--pid", "--fork", "bash", "-c", &script]);
    let (mut child, compiler) = stick(&world, unshare);
    let is_gofence = |(_, line): &(i32, String)| line.starts_with(&format!("{GOFENCE}\0run\0"));
    send(
        processes(&world).into_iter().find(is_gofence).unwrap().0,
        libc::SIGTERM,
    );
    until("gofence ends", || world.work.join("ended").exists());
    let left = processes(&world);
    send(-(child.id() as i32), libc::SIGKILL);
    child.wait().unwrap();
    assert!(left.iter().all(|process| process.0 != compiler), "{left:?}");
}

#[test]
fn a_signal_during_the_wait_for_the_source_is_reported_too() {
    let world = World::new();
    let pipe = world.root.join("pipe");
    world.command("mkfifo").arg(&pipe).done().exits(0);
    let child = start(&mut world.gofence(&["run", "--json", text(&pipe)]));
    // This returns when gofence has opened the other end.
    let _source = File::options().write(true).open(&pipe).unwrap();
    send(child.id() as i32, libc::SIGTERM);
    ends_cleanly(&world, child, 128 + libc::SIGTERM);
}

#[test]
fn a_toolchain_that_is_killed_is_no_compile_error() {
    let world = World::new();
    let (child, compiler) = stuck_build(&world, "run");
    send(compiler, libc::SIGKILL);
    assert!(ends_cleanly(&world, child, 125).contains("SIGKILL"));

    let (child, _) = stuck_build(&world, "run");
    let is_go = |(_, line): &(i32, String)| line.contains("/go\0build\0");
    send(
        processes(&world).into_iter().find(is_go).unwrap().0,
        libc::SIGKILL,
    );
    assert!(ends_cleanly(&world, child, 125).contains("SIGKILL"));
}
