//! Whenever gofence is killed, nothing that it started is left.

use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::stage::{processes_at_work, signal, until};
use crate::world::{Done, GOFENCE, World};

const KILLS: usize = 200;

fn quiet(command: &mut Command) -> &mut Command {
    command.stdout(Stdio::null()).stderr(Stdio::null())
}

/// Seeded delays that cover the start of a command, however fast this machine is.
fn delays(world: &World, start: impl Fn() -> Command) -> impl Iterator<Item = Duration> {
    let began = Instant::now();
    let mut child = quiet(&mut start()).spawn().unwrap();
    let sleeper = || {
        processes_at_work(world)
            .into_iter()
            .find(|it| it.1 == "sleep")
    };
    until("the command runs", || sleeper().is_some());
    let span = began.elapsed().min(Duration::from_millis(100));
    signal(sleeper().unwrap().0, libc::SIGKILL);
    child.wait().unwrap();
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    std::iter::repeat_with(move || span * (random.next_u32() % 1000) / 1000)
}

#[test]
fn sh_that_is_killed_at_any_time_leaves_nothing() {
    for preset in ["develop", "agent"] {
        let world = World::new();
        let sh = || world.gofence(&["sh", "--policy", preset, "sleep 600; :"]);
        for delay in delays(&world, sh).take(KILLS) {
            let mut child = quiet(&mut sh()).spawn().unwrap();
            thread::sleep(delay);
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        until("nothing is left", || processes_at_work(&world).is_empty());
    }
}

#[test]
fn a_broker_that_is_killed_at_any_time_leaves_nothing_and_its_program_ends() {
    let world = World::developing("");
    let parent = world.build_parent(GOFENCE.as_ref());
    let start = || {
        let mut start = world.command(&parent);
        start.args(["run", "sleep", "600"]);
        start
    };
    for delay in delays(&world, start).take(KILLS / 4) {
        let mut child = quiet(&mut start()).spawn().unwrap();
        thread::sleep(delay);
        until("the program ends", || {
            let brokers = processes_at_work(&world)
                .into_iter()
                .filter(|it| it.1 == "gofence");
            // SAFETY: no pointers.
            brokers.for_each(|(pid, _)| _ = unsafe { libc::kill(pid as i32, libc::SIGKILL) });
            child.try_wait().unwrap().is_some()
        });
    }
    until("nothing is left", || processes_at_work(&world).is_empty());
}

#[test]
fn a_program_whose_broker_was_killed_is_told_to_run_again() {
    let world = World::developing("");
    let mut program = world.command(world.build_parent(GOFENCE.as_ref()));
    program.args(["carry-on", "sleep", "600"]);
    let child = program.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = child.spawn().unwrap();
    let named = |name| {
        processes_at_work(&world)
            .into_iter()
            .find(|it| it.1 == name)
    };
    until("the command runs", || named("sleep").is_some());
    signal(named("gofence").unwrap().0, libc::SIGKILL);

    let done = Done::from(child.wait_with_output().unwrap());
    for denial in ["exec denied", "write denied"] {
        let line = done.stdout.lines().find(|line| line.contains(denial));
        let line = line.unwrap_or_else(|| panic!("{done:?}"));
        assert!(line.contains("has stopped") && line.contains("run it again"));
        assert!(!line.contains("install"), "{line}");
    }
    assert!(!world.work.join("touched").exists() && !world.work.join("written").exists());
}
