//! Background jobs, and the undo line of a bare binary.
#![cfg(target_os = "linux")]

mod calls;
mod faults;
mod programs;
mod signals;
mod undo;

use std::ops::Deref;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;

use crate::world::{Done, GOFENCE, World};

/// Goes on once the test has made the file `go`.
const AWAIT_GO: &str = "until [ -e go ]; do sleep 0.02; done";

/// A world under `agent`, whose jobs end with it.
struct Site(World);

impl Deref for Site {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.run(&["jobs", "stop", "--all"]);
    }
}

impl Site {
    fn new() -> Self {
        Self::with("")
    }

    fn with(settings: &str) -> Self {
        let world = World::new();
        world.policy(&format!("extends: agent\n{settings}\n"));
        Self(world)
    }

    /// In the script, `gofence` is the one under test.
    fn sh(&self, script: &str) -> Done {
        self.run(&["sh", &script.replace("gofence ", &format!("{GOFENCE} "))])
    }

    /// Gives the id of the job that `script` leaves.
    #[track_caller]
    fn start(&self, script: &str) -> String {
        let result = self.run(&["sh", "--json", script]).exits(0).json();
        let id = result["job"].as_str();
        id.unwrap_or_else(|| panic!("no job: {result}")).into()
    }

    fn jobs(&self) -> Vec<Value> {
        let listed = self.run(&["jobs", "--json"]).exits(0).json();
        listed["jobs"].as_array().unwrap().clone()
    }

    fn job(&self, id: &str) -> Value {
        self.jobs().into_iter().find(|job| job["id"] == id).unwrap()
    }

    fn pids(&self, id: &str) -> Vec<u32> {
        serde_json::from_value(self.job(id)["pids"].take()).unwrap()
    }

    #[track_caller]
    fn ended(&self, id: &str) -> Value {
        until(|| self.job(id)["state"] != "running");
        self.job(id)
    }

    fn log(&self, id: &str) -> String {
        self.run(&["jobs", "log", id]).exits(0).stdout.clone()
    }

    fn go(&self) {
        self.write("work/go", "");
    }

    /// The pid that a script writes to this file of the workspace.
    fn pid_in(&self, name: &str) -> u32 {
        let read = || {
            fs::read_to_string(self.work.join(name))
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        until(|| read().is_some());
        read().unwrap()
    }

    /// Fit for a process's name, which no other process on the machine has.
    fn unique_name(&self) -> String {
        let name = self.root.file_name().unwrap().to_str().unwrap();
        format!("decoy{}", name.trim_start_matches(".tmp"))
    }
}

#[track_caller]
fn until(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never came about"
        );
        thread::sleep(Duration::from_millis(20));
    }
}

/// One of the numbered fields of proc(5) that follow the name.
fn stat(pid: u32, field: usize) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(
        stat.rsplit(')')
            .next()?
            .split_whitespace()
            .nth(field - 3)?
            .into(),
    )
}

fn is_alive(pid: u32) -> bool {
    stat(pid, 3).is_some_and(|state| state != "Z")
}

fn parent(pid: u32) -> u32 {
    stat(pid, 4).unwrap().parse().unwrap()
}

/// Only for a process, or with a minus a group, that the test has started.
fn kill(signal: &str, target: impl std::fmt::Display) {
    let script = format!("kill -{signal} -- {target} 2>/dev/null");
    Command::new("bash").args(["-c", &script]).status().unwrap();
}
