//! With a layer missing, `auto` goes on with the rest and says so, and `require` refuses.

use std::net::TcpListener;

use super::stage::{PROBE, processes_at_work, until, without};
use crate::world::{Finish, GOFENCE, SECRET, World, text};

const LANDLOCK: libc::c_long = libc::SYS_landlock_create_ruleset;
const SECCOMP: libc::c_long = libc::SYS_seccomp;
const ACCIDENTS: &str = "cat .env; echo x > ../outside/new; echo x > inside";

#[test]
fn every_layer_is_present_here() {
    let done = World::new().run(&["doctor"]);
    done.exits(0)
        .prints("go1.")
        .prints("gofence-cache")
        .prints("preset workspace")
        .prints("Landlock")
        .prints("supervisor");
    assert!(
        !done.stdout.contains("NO "),
        "these tests need Landlock and seccomp user notification:\n{}",
        done.stdout
    );
}

#[test]
fn doctor_names_each_problem_and_goes_on() {
    let world = World::new();
    without(&mut world.gofence(&["doctor"]), &[LANDLOCK], libc::ENOSYS)
        .done()
        .exits(0)
        .prints("NO   Landlock is not available");
    world.policy("allowedPath: [x]");
    world
        .gofence(&["doctor"])
        .env("PATH", "")
        .done()
        .exits(125)
        .prints("install Go")
        .prints("allowedPaths")
        .prints("Landlock");
}

#[test]
fn each_layer_does_its_part_without_the_other() {
    for (missing, reads_secret, writes_outside) in [
        (&[LANDLOCK][..], false, false),
        (&[SECCOMP], true, false),
        (&[LANDLOCK, SECCOMP], true, true),
    ] {
        let world = World::developing("");
        let done = without(&mut world.job(ACCIDENTS), missing, libc::ENOSYS).done();
        assert_eq!(
            done.exits(0).stderr.matches("not enforced").count(),
            1,
            "{}",
            done.stderr
        );
        assert_eq!(
            (
                done.stdout.contains(SECRET),
                world.outside.join("new").exists()
            ),
            (reads_secret, writes_outside)
        );
    }
}

#[test]
fn require_refuses_unless_every_layer_is_there() {
    let world = World::developing("confinement: require");
    for missing in [LANDLOCK, SECCOMP] {
        without(&mut world.job("touch ran"), &[missing], libc::ENOSYS)
            .done()
            .exits(126)
            .says("requires confinement");
        assert!(!world.work.join("ran").exists());
    }
    world.job("touch ran").done().is_undisturbed();
}

#[test]
fn off_confines_nothing() {
    let world = World::developing("confinement: off");
    world.job(ACCIDENTS).done().is_undisturbed().prints(SECRET);
    assert!(world.outside.join("new").exists());
}

#[test]
fn inside_another_gofence_the_inner_floor_and_the_outer_supervisor_hold() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let world = World::developing("");
    let connect = format!("{} send tcp {}", text(&PROBE), server.local_addr().unwrap());
    world.executable(
        "work/inner",
        &format!("{ACCIDENTS}; {connect}; cat README.md"),
    );
    let done = world
        .job(&format!(
            "{GOFENCE} sh --policy read-only --allow-run=./inner ./inner"
        ))
        .done();
    done.exits(0)
        .prints("# Demo")
        .says("outer gofence")
        .says("read denied");
    assert!(
        !done.stdout.contains(SECRET)
            && !world.work.join("inside").exists()
            && server.accept().is_err()
    );
}

#[test]
fn a_program_is_told_once_and_require_fails_its_start() {
    let world = World::developing("");
    for mut parent in world.parents(&["behaviour"]) {
        let done = without(&mut parent, &[SECCOMP], libc::ENOSYS).done();
        assert_eq!(
            done.exits(0).stderr.matches("not enforced").count(),
            1,
            "{}",
            done.stderr
        );
    }
    let world = World::developing("confinement: require");
    for mut parent in world.parents(&["run", "touch", "ran"]) {
        without(&mut parent, &[SECCOMP], libc::ENOSYS)
            .done()
            .prints("start: true true")
            .prints("requires confinement");
        assert!(!world.work.join("ran").exists());
    }
}

/// Under Yama a bare binary's broker may not read a command's memory, and borrows it from the program.
#[test]
fn supervision_needs_no_direct_access_to_memory() {
    let world = World::developing("");
    world.executable(
        "work/job",
        "cat README.md; bash -c 'exec grep -r PASSWORD .'",
    );
    for mut parent in world.parents(&["run", "./job"]) {
        let done = without(&mut parent, &[libc::SYS_process_vm_readv], libc::EPERM).done();
        assert!(
            !done
                .prints("# Demo")
                .says("read denied")
                .stdout
                .contains(SECRET)
        );
    }
    without(
        world.command(world.root.join("parent")).arg("behaviour"),
        &[libc::SYS_process_vm_readv],
        libc::EPERM,
    )
    .done()
    .is_undisturbed();
}

#[test]
fn a_command_does_not_outlive_the_program_that_lends_its_memory() {
    let world = World::developing("");
    let parent = world.build_parent(GOFENCE.as_ref());
    world.executable("work/job", "sleep 60; touch outlived");
    let mut leave = world.command(parent);
    without(
        leave.args(["leave", "./job"]),
        &[libc::SYS_process_vm_readv],
        libc::EPERM,
    )
    .done()
    .prints("start: <nil>");
    until("nothing runs in the workspace", || {
        processes_at_work(&world).is_empty()
    });
    assert!(!world.work.join("outlived").exists());
}

#[test]
#[ignore = "needs root, for unshare"]
fn no_supervisor_runs_where_proc_numbers_processes_otherwise() {
    let world = World::new();
    let doctor = |flags: &[&str]| {
        let mut unshare = world.command("unshare");
        unshare.args(["--pid", "--fork"]).args(flags);
        unshare.args([GOFENCE, "doctor"]).done()
    };
    doctor(&[]).prints("NO   /proc belongs to another process namespace");
    assert!(!doctor(&["--mount-proc"]).stdout.contains("NO "));
}

#[test]
fn a_notice_reaches_the_reader_of_json() {
    let world = World::developing("deniedOperators: [\"!&\"]");
    let result = world
        .run(&["sh", "--json", "printf x >&2; sleep 60 &"])
        .json();
    let stderr = result["stderr"].as_str().unwrap();
    assert!(stderr.starts_with("x\ngofence: stopped the"), "{stderr}");
}
