//! The commands of a Go program, whether it is a bare binary or runs under `gofence run`.

use std::fs;
use std::process::Stdio;

use super::limits::{ESCAPE, escapable};
use super::stage::{is_running, processes_at_work, program, signal, until};
use crate::world::{Finish, GOFENCE, SECRET, World, text};

#[test]
fn a_child_behaves_as_under_plain_go() {
    let world = World::developing("");
    let plain = world.root.join("plain");
    world
        .command("go")
        .current_dir(program("parent"))
        .args(["build", "-buildvcs=false", "-o"])
        .arg(&plain)
        .done()
        .exits(0);
    let expected = world.command(plain).arg("behaviour").done().stdout;
    assert!(expected.contains("exit status 7"), "{expected}");
    for mut parent in world.parents(&["behaviour"]) {
        assert_eq!(parent.done().is_undisturbed().stdout, expected);
    }
}

#[test]
fn start_returns_the_denial() {
    let world = World::new();
    for mut parent in world.parents(&["run", "cp", "README.md", "../outside/report.txt"]) {
        parent
            .done()
            .exits(0)
            .prints("start: true true")
            .prints("report.txt (main.go:")
            .says("denied");
        assert_eq!(world.read("outside/report.txt"), "report\n");
    }
}

#[test]
fn a_child_is_supervised_and_its_streams_stay_its_own() {
    for mut parent in World::new().parents(&["run", "grep", "-r", "PASSWORD", "."]) {
        let done = parent.done();
        done.says("read denied")
            .says("grep, from main.go:")
            .prints(r#"stderr: "grep: ./.env: Permission denied\n""#);
        assert!(!done.stdout.contains(SECRET));
    }
}

#[test]
fn exec_is_judged_and_confined() {
    let world = World::new();
    for mut parent in world.parents(&["exec", "grep", "-r", "-e", "PASSWORD", "-e", "Demo", "."]) {
        assert!(
            !parent
                .done()
                .exits(2)
                .prints("# Demo")
                .says("read denied")
                .stdout
                .contains(SECRET)
        );
    }
    world
        .command(world.root.join("parent"))
        .args(["exec", "rm", "README.md"])
        .done()
        .prints("exec denied");
    assert!(world.work.join("README.md").exists());
}

#[test]
fn a_bare_name_given_to_the_system_is_the_file_in_the_working_folder() {
    for (world, prints) in [
        (World::new(), "exec denied"),
        (World::developing(""), "the namesake ran"),
    ] {
        world.executable("work/ls", "echo the namesake ran");
        for mut parent in world.parents(&["exec-as-named", "ls"]) {
            let done = parent.done();
            assert_eq!(done.prints(prints).stdout.lines().count(), 1);
        }
    }
}

#[test]
fn a_child_inherits_the_scratch_folder_but_no_secret_or_toolexec() {
    let world = World::developing("");
    world.executable(
        "work/job",
        r#"env; echo x > "$TMPDIR/x" && echo wrote scratch"#,
    );
    let [mut bare, mut run] = world.parents(&["run", "./job"]);
    bare.env("GOFLAGS", "-v -toolexec=gofence");
    bare.done().prints("GOFLAGS=-v\n");
    for parent in [&mut bare, &mut run] {
        let done = parent.done();
        done.is_undisturbed().prints("wrote scratch");
        assert!(
            ![SECRET, "GOFENCE_BROKER", "toolexec"]
                .iter()
                .any(|unwanted| done.stdout.contains(unwanted)),
            "{}",
            done.stdout
        );
    }
}

#[test]
fn one_command_may_signal_another() {
    let world = World::developing("");
    world.executable("work/job", r#"kill "$1""#);
    for mut parent in world.parents(&["sibling"]) {
        parent
            .done()
            .is_undisturbed()
            .prints("<nil> signal: terminated");
    }
}

#[test]
fn each_child_of_a_bare_binary_has_its_own_limits() {
    let world = escapable("limits: {timeout: 3s, maxProcesses: 8}");
    let parent = world.build_parent(GOFENCE.as_ref());
    world.executable("work/job", &format!("{ESCAPE}\nsleep 600"));
    world
        .command(&parent)
        .args(["run", "./job"])
        .done()
        .exits(0)
        .prints("wait: signal:")
        .says("stopped ./job: limit reached: timeout");
    let escaped = world.pid_in("pid");
    until("the escaped process dies", || !is_running(escaped));
    world.executable("work/job", "for i in {1..20}; do sleep 600 & done; wait");
    world
        .command(&parent)
        .args(["run", "./job"])
        .done()
        .prints("wait: signal: killed")
        .says("maxProcesses");
}

#[test]
fn children_outlive_a_bare_binary_that_ends_but_not_one_that_is_killed() {
    let world = escapable("");
    let parent = world.build_parent(GOFENCE.as_ref());
    world.executable(
        "work/job",
        "until [ -e go-on ]; do sleep 0.02; done; cat .env README.md > copy; echo $$ > finished",
    );
    world
        .command(&parent)
        .args(["leave", "./job"])
        .done()
        .prints("start: <nil>");
    world.write("work/go-on", "");
    world.pid_in("finished");
    assert_eq!(world.read("work/copy"), "# Demo\n");

    world.executable("work/job", &format!("{ESCAPE}\nsleep 600"));
    let mut child = world
        .command(&parent)
        .args(["run", "./job"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let escaped = world.pid_in("pid");
    child.kill().unwrap();
    // Not reaped until later: before Linux 6.15 only a zombie tells how it ended.
    until("the escaped process dies", || !is_running(escaped));
    child.wait().unwrap();
}

#[test]
fn children_die_with_a_bare_binarys_broker() {
    let world = escapable("");
    let parent = world.build_parent(GOFENCE.as_ref());
    world.executable("work/job", &format!("{ESCAPE}\nsleep 600"));
    let mut child = world
        .command(&parent)
        .args(["run", "./job"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let escaped = world.pid_in("pid");
    let mut processes = processes_at_work(&world).into_iter();
    let (broker, _) = processes.find(|it| it.1 == "gofence").unwrap();
    signal(broker, libc::SIGKILL);
    until("the escaped process dies", || !is_running(escaped));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_binary_whose_gofence_is_gone_or_incompatible_starts_nothing() {
    let world = World::new();
    let gofence = world.root.join("gofence");
    world
        .command("cp")
        .arg("-p")
        .arg(GOFENCE)
        .arg(&gofence)
        .done()
        .exits(0);
    let parent = world.build_parent(&gofence);
    let attempt = || world.command(&parent).args(["run", "touch", "ran"]).done();
    attempt().prints("wait: <nil>");
    fs::remove_file(world.work.join("ran")).unwrap();
    fs::remove_file(&gofence).unwrap();
    attempt()
        .prints("start: true true")
        .says("cannot be started")
        .says(text(&gofence));
    world.executable("gofence", "echo 'error: unrecognized subcommand'; exit 2");
    attempt().prints("start: true true").says("compatible");
    assert!(!world.work.join("ran").exists());
    world
        .command(&parent)
        .args(["write", "file"])
        .done()
        .prints("write: <nil>");
}

#[test]
fn under_run_the_floor_stops_a_raw_system_call() {
    let world = World::new();
    world.policy("extends: workspace\nimports: {unsafe: allow}");
    let source = r#"package main
import ("os"; "syscall"; "unsafe")
func main() {
    for _, name := range os.Args[1:] {
        path, _ := syscall.BytePtrFromString(name)
        here := -100
        _, _, errno := syscall.Syscall(syscall.SYS_UNLINKAT, uintptr(here), uintptr(unsafe.Pointer(path)), 0)
        println(name, int(errno))
    }
}"#;
    let done = world
        .gofence(&["run", "-", "--", "README.md", "../outside/report.txt"])
        .done_with_input(source);
    done.exits(0).says("README.md 0").says("report.txt 13");
    assert!(world.outside.join("report.txt").exists());
}
