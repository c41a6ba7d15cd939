//! Jobs and the undo line, for a Go program under `gofence run` and as a bare binary.

use std::fs::{self, File};
use std::process::Command;

use super::{Site, is_alive};
use crate::world::{Done, Finish, GOFENCE};

const PROGRAM: &str = r#"package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func main() {
	switch os.Args[1] {
	case "start":
		command := exec.Command("sleep", "600")
		if len(os.Args) > 2 {
			command.Stdout = os.Stdout
		}
		if err := command.Start(); err != nil {
			panic(err)
		}
		fmt.Print(command.Process.Pid)
	case "kill":
		pid, _ := strconv.Atoi(os.Args[2])
		process, _ := os.FindProcess(pid)
		fmt.Println(syscall.Kill(pid, 0), syscall.Tgkill(pid, pid, syscall.SIGCONT), process.Kill())
	default:
		os.Remove("README.md")
		if os.Args[1] == "exit" {
			os.Exit(3)
		} else if os.Args[1] == "panic" {
			panic("oops")
		}
	}
}
"#;

fn write_program(site: &Site) {
    site.write("program/go.mod", "module program\ngo 1.24\n");
    site.write("program/main.go", PROGRAM);
}

fn bare(site: &Site) -> impl Fn(&[&str]) -> Command {
    write_program(site);
    let mut build = site.command("go");
    build.args(["build", &format!("-toolexec={GOFENCE}"), "-o", "binary"]);
    build.current_dir(site.root.join("program")).done().exits(0);
    |args| {
        let mut command = site.command(site.root.join("program/binary"));
        command.args(args);
        command
    }
}

fn starts_and_kills_a_job(site: &Site, start: &[&str], run: impl Fn(&[&str]) -> Done) {
    let started = run(start);
    let job = site.jobs().remove(0);
    let (id, pid) = (job["id"].as_str().unwrap(), &started.stdout);
    started.exits(0).says(&format!("gofence jobs stop {id}"));
    assert_eq!(job["pids"].to_string(), format!("[{pid}]"));

    let mut bystander = site.command("sleep").arg("600").spawn().unwrap();
    run(&["kill", &bystander.id().to_string()]).prints("signal denied");
    assert!(is_alive(bystander.id()));
    bystander.kill().and_then(|()| bystander.wait()).unwrap();

    run(&["kill", pid]).exits(0).prints("<nil> <nil> <nil>");
    assert_eq!(site.ended(id)["state"], "exited");
}

#[test]
fn a_program_under_run_leaves_a_job_and_a_later_one_kills_it() {
    let site = Site::new();
    write_program(&site);
    let run = |args: &[&str]| site.run(&[&["run", "../program"], args].concat());
    starts_and_kills_a_job(&site, &["start", "with its stdout"], run);
}

#[test]
fn so_does_a_bare_binary() {
    let site = Site::new();
    let binary = bare(&site);
    starts_and_kills_a_job(&site, &["start"], |args| binary(args).done());
}

#[test]
fn a_bare_binary_prints_the_undo_line_once_however_it_ends() {
    let site = Site::new();
    let binary = bare(&site);
    let line = "gofence: deleted 1 file (README.md). If that was a mistake: gofence undo ";
    for (ending, code) in [("return", 0), ("exit", 3), ("panic", 2)] {
        let done = binary(&[ending]).done();
        assert_eq!(done.exits(code).stderr.matches(line).count(), 1, "{done:?}");
        let (_, run) = done.stderr.split_once(line).unwrap();
        site.run(&["undo", &run[..6]]).exits(0);
        assert_eq!(site.read("work/README.md"), "# Demo\n");
    }
    // With a file for stderr, nobody waits for the broker.
    for ending in ["return", "exit"] {
        let file = site.root.join("stderr");
        binary(&[ending])
            .stderr(File::create(&file).unwrap())
            .status()
            .unwrap();
        assert!(fs::read_to_string(file).unwrap().starts_with(line));
        site.run(&["undo"]).exits(0);
    }
}

#[test]
fn without_announce_a_bare_binary_stays_silent() {
    let site = Site::with("undo: {announce: false}");
    assert_eq!(bare(&site)(&["return"]).done().exits(0).stderr, "");
    assert!(!site.work.join("README.md").exists());
}
