//! A Go program may open the same devices as a command.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::FromRawFd;
use std::ptr::null_mut;

use crate::world::{Finish, World, text};

const OPENER: &str = r#"package main

import (
	"log"
	"os"
)

func main() {
	for _, path := range os.Args[1:] {
		if _, err := os.OpenFile(path, os.O_RDWR, 0); err != nil {
			log.Fatal(err)
		}
	}
}
"#;

/// The master, the other side, and that one's path.
fn terminal() -> (File, File, String) {
    let (mut master, mut slave) = (0, 0);
    // SAFETY: openpty fills in two new descriptors.
    let (master_file, slave_file) = unsafe {
        let opened = libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), null_mut());
        assert_eq!(opened, 0);
        (File::from_raw_fd(master), File::from_raw_fd(slave))
    };
    let path = fs::read_link(format!("/proc/self/fd/{slave}")).unwrap();
    (master_file, slave_file, text(&path).to_owned())
}

#[test]
fn a_program_a_command_and_explain_agree_on_the_devices() {
    let (_master, _slave, own) = terminal();
    let named = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/ptmx";
    let devices: Vec<_> = named.split(' ').chain([own.as_str()]).collect();
    for policy in ["", "deniedPaths: [/dev]"] {
        let world = World::developing(policy);
        let program = world.program(OPENER);
        program.run(&devices.join(" ")).is_undisturbed();
        world
            .gofence(&["run", "../program", "--"])
            .args(&devices)
            .done()
            .is_undisturbed();
        let script = format!("set -e; for it in {named} {own}; do : <> $it; done");
        world.job(&script).done().is_undisturbed();
        world
            .gofence(&["explain", "write"])
            .args(&devices)
            .done()
            .exits(0);
        assert_eq!(
            world.run(&["history", "--json"]).json()["runs"],
            serde_json::json!([])
        );
    }
}

#[test]
fn a_terminal_is_written_but_not_changed() {
    let (mut master, slave, path) = terminal();
    let mode = || slave.metadata().unwrap().permissions();
    let writable = std::os::unix::fs::PermissionsExt::from_mode(0o620);
    slave.set_permissions(writable).unwrap();
    let (world, before) = (World::new(), mode());
    for policy in ["extends: locked", "extends: workspace", "extends: agent"] {
        let probe = world.probe(policy);
        probe.run(&format!("write {path}")).is_undisturbed();
        let mut written = [0; 7];
        master.read_exact(&mut written).unwrap();
        assert_eq!(&written, b"written");
        for step in ["chmod", "chmod-handle"] {
            let done = probe.run(&format!("{step} {path}"));
            assert!(!done.says("write denied").stderr.contains("`agent`"));
            assert_eq!(mode(), before);
        }
    }
    let probe = world.probe("allowedPaths: [/dev/pts]");
    probe.run(&format!("chmod {path}")).exits(0);
    assert_ne!(mode(), before);
}
