//! Limits, signals and gofence's own death leave no descendant behind.

use std::process::Stdio;

use super::stage::{PROBE, as_each_user, is_running, signal, until};
use crate::world::{Done, Finish, GOFENCE, World, text};

/// Leaves its session, its group and its parent, ignores every polite signal, and tells its pid.
pub const ESCAPE: &str = r#"(setsid bash -c 'trap "" INT TERM HUP; echo $$ > pid; exec sleep 600' > /dev/null 2>&1 &)
for _ in {1..1000}; do [ -s pid ] && break; sleep 0.01; done"#;

/// A world whose blocklist lets [`ESCAPE`] run.
pub fn escapable(more: &str) -> World {
    World::developing(&format!("deniedCommands: ['!setsid']\n{more}"))
}

#[test]
fn a_timeout_interrupts_and_then_kills() {
    as_each_user(|job| {
        let world = escapable("limits: {timeout: 3s}");
        let done = job(
            &world,
            &format!("trap 'echo interrupted' INT\n{ESCAPE}\nwhile :; do sleep 600; done"),
        )
        .done();
        done.exits(124).says("timeout (3s)").prints("interrupted");
        assert!(!is_running(world.pid_in("pid")));
    });
}

#[test]
fn max_output_stops_the_program_at_the_limit() {
    let world = World::developing("limits: {maxOutput: 1000}");
    assert_eq!(
        world
            .job("yes")
            .done()
            .exits(124)
            .says("maxOutput (1KB)")
            .stdout
            .len(),
        1000
    );
    let json = world
        .run(&["sh", "--json", "head -c 1001 /dev/zero"])
        .exits(124)
        .json();
    assert_eq!(
        (&json["status"], &json["truncated"], &json["error"]["code"]),
        (&"limit".into(), &true.into(), &"LIMIT_REACHED".into())
    );
    assert_eq!(
        world
            .job("head -c 1000 /dev/zero")
            .done()
            .exits(0)
            .stdout
            .len(),
        1000
    );
    world
        .job("head -c 100000 /dev/zero | wc -c")
        .done()
        .exits(0)
        .prints("100000");
}

#[test]
fn max_processes_counts_processes_that_run_at_once() {
    as_each_user(|job| {
        let world = World::developing("limits: {maxProcesses: 8}");
        job(
            &world,
            "for i in {1..30}; do /bin/true; done; (sleep 0 &); sleep 0.1",
        )
        .done()
        .is_undisturbed();
        job(
            &world,
            "for i in {1..20}; do sleep 600 & echo $! >> pids; done; wait",
        )
        .done()
        .exits(124)
        .says("maxProcesses (8)");
        assert!(
            !world
                .read("work/pids")
                .lines()
                .any(|pid| is_running(pid.parse().unwrap()))
        );
    });
}

#[test]
fn max_memory_stops_a_tree_and_threads_are_not_processes() {
    let world = World::developing("limits: {maxMemory: 100MB, maxProcesses: 2}");
    for action in ["hold-200MB", "hold-200MB-without-main-thread"] {
        world
            .job(&format!("exec {} {action}", text(&PROBE)))
            .done()
            .exits(124)
            .says("maxMemory (100MB)");
    }
}

/// On macOS any process whose parent has ended is in this position.
#[test]
fn a_process_that_got_away_with_the_output_does_not_hold_up_a_timeout() {
    let world = World::developing("limits: {timeout: 1s}");
    let get_away = "(ulimit -x 0; echo $BASHPID > pid; exec sleep 600)";
    for script in [format!("{get_away} & sleep 600"), format!("{get_away}; :")] {
        world.job(&script).done().exits(124).says("timeout (1s)");
        signal(world.pid_in("pid") as u32, libc::SIGKILL);
    }
}

#[test]
#[ignore = "needs root, for unshare"]
fn a_timeout_ends_the_tree_where_proc_numbers_processes_otherwise() {
    let world = escapable("limits: {timeout: 2s}");
    world.executable("work/job", &format!("{ESCAPE}\nsleep 600"));
    let script = format!("{GOFENCE} sh ./job; echo $?; sleep 0.2; kill -0 $(cat pid)");
    let mut unshare = world.command("unshare");
    unshare.args(["--pid", "--fork", "bash", "-c", &script]);
    unshare.done().prints("124").says("No such process");
}

#[test]
fn a_program_that_starts_commands_has_its_memory_counted_once() {
    let world = World::developing("limits: {maxMemory: 100MB}");
    for mut parent in world.parents(&["hold-60MB-and-start"]) {
        parent.done().is_undisturbed().prints("held 1");
    }
}

#[test]
fn a_build_ends_with_gofence() {
    let world = World::new();
    let go = world.plainly("command -v go").stdout;
    world.executable(
        "bin/go",
        &format!(
            "[ $1 = build ] && echo $$ > {}/pid && exec sleep 600; exec '{}' \"$@\"",
            text(&world.work),
            go.trim()
        ),
    );
    world.write("work/main.go", "package main\n\nfunc main() {}\n");
    let path = format!(
        "{}/bin:{}",
        text(&world.root),
        std::env::var("PATH").unwrap()
    );
    let mut run = world
        .gofence(&["run", "main.go"])
        .env("PATH", path)
        .spawn()
        .unwrap();
    let build = world.pid_in("pid");
    run.kill().and_then(|()| run.wait()).unwrap();
    until("the build ends", || !is_running(build));
}

#[test]
fn a_signal_is_passed_on_and_ends_the_tree() {
    for number in [libc::SIGINT, libc::SIGTERM] {
        let world = escapable("");
        let mut job = world.job(&format!(
            "trap 'echo cleaned up; exit 9' INT TERM\n{ESCAPE}\nwhile :; do sleep 0.05; done"
        ));
        let child = job
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let escaped = world.pid_in("pid");
        signal(child.id(), number);
        Done::from(child.wait_with_output().unwrap())
            .exits(9)
            .prints("cleaned up");
        assert!(!is_running(escaped));
    }
}

#[test]
fn the_tree_dies_with_gofence() {
    as_each_user(|job| {
        let world = escapable("");
        let mut child = job(&world, &format!("{ESCAPE}\nsleep 600"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let escaped = world.pid_in("pid");
        child.kill().unwrap();
        child.wait().unwrap();
        until("the escaped process dies", || !is_running(escaped));
    });
}

#[test]
fn nothing_is_left_running_after_a_script_ends() {
    let world = escapable("");
    world.job(ESCAPE).done().exits(0).says("left running");
    assert!(!is_running(world.pid_in("pid")));
}
