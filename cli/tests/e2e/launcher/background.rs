//! Questions from a process group that is not the terminal's foreground. `timeout` makes a group of
//! its own, as CPE does for the model's program.

use std::io::Write;

use super::approvals::Terminal;
use super::stage::until;
use crate::world::{GOFENCE, World};

/// It writes a file that the user must approve, and says which group it is in.
const IN_OWN_GROUP: &str =
    "timeout 600 bash -c 'echo $PPID > group; exec ../parent write ../outside/new'";

fn asking() -> World {
    let world = World::new();
    world.policy("extends: workspace\ninteractive: true");
    world.build_parent(GOFENCE.as_ref());
    world
}

fn harness(world: &World, script: &str) -> Terminal {
    let mut bash = world.command("bash");
    Terminal::start(bash.args(["-c", script]), "y\n")
}

/// A shell with job control, for which its stderr must be the terminal.
fn shell(world: &World, typed: &str) -> Terminal {
    let mut bash = world.command("bash");
    let start = r#"exec bash --norc -ic "$0" 2> /dev/tty"#;
    Terminal::start(bash.args(["-c", start, typed]), "")
}

#[test]
fn a_program_in_a_group_of_its_own_is_asked_about() {
    let world = asking();
    // With `tostop`, the kernel stops a background group for writing too.
    let script = format!("stty tostop < /dev/tty; {IN_OWN_GROUP}; true");
    for (keys, result) in [
        ("n\n", "the user declined"),
        ("\x04", "nobody answered"),
        ("y\n", "write: <nil>"),
    ] {
        let mut terminal = harness(&world, &script);
        assert!(terminal.answer(keys).contains("outside/new"));
        terminal.done().exits(0).prints(result);
        assert_eq!(world.outside.join("new").exists(), keys == "y\n");
    }
}

#[test]
fn a_commands_write_is_asked_about_too_and_ctrl_c_declines() {
    let world = World::new();
    world.policy("extends: agent\ninteractive: true");
    world.build_parent(GOFENCE.as_ref());
    world.executable("work/job", "echo x > ../outside/new");
    for start in [
        "../parent run ./job".into(),
        format!("'{GOFENCE}' sh ./job"),
    ] {
        for keys in ["\x03", "y\n"] {
            let mut terminal = harness(&world, &format!("trap : INT; timeout 600 {start}; true"));
            assert!(terminal.answer(keys).contains("outside/new"));
            terminal.done().exits(0);
            let was_made = std::fs::remove_file(world.outside.join("new")).is_ok();
            assert_eq!(was_made, keys == "y\n");
        }
    }
}

#[test]
fn a_harness_that_kills_the_program_keeps_its_terminal() {
    let world = asking();
    let script = format!("{IN_OWN_GROUP}; echo $$ > harness; read line < /dev/tty; echo got $line");
    let mut terminal = harness(&world, &script);
    terminal.answer("");
    let group = world.pid_in("group");
    // SAFETY: no pointers.
    assert_eq!(unsafe { libc::kill(-group, libc::SIGKILL) }, 0);
    let harness = world.pid_in("harness");
    until("only the harness is left in its group", || {
        members_of(harness) == 1
    });
    terminal.master.write_all(b"y\n").unwrap();
    terminal.done().exits(0).prints("got y");
    assert!(!world.outside.join("new").exists());
}

fn members_of(group: i32) -> usize {
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let pids = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    // SAFETY: no pointers.
    pids.filter(|&pid| unsafe { libc::getpgid(pid) } == group && super::stage::is_running(pid))
        .count()
}

#[test]
fn a_harness_that_reads_keys_itself_gets_a_denial_at_once() {
    let world = asking();
    let script = format!("stty -icanon < /dev/tty; {IN_OWN_GROUP}; true");
    harness(&world, &script)
        .done()
        .says("another program has the terminal, and the policy names no approver");
    assert!(!world.outside.join("new").exists());
}

#[test]
fn a_shells_background_job_asks_once_it_is_in_the_foreground() {
    let world = asking();
    let typed = format!("'{GOFENCE}' sh 'mkfifo made' & wait %1; echo stopped $?; fg");
    let mut terminal = shell(&world, &typed);
    terminal.answer("y\n");
    let stopped = format!("stopped {}", 128 + libc::SIGTTOU);
    terminal.done().exits(0).prints(&stopped);
    assert!(world.work.join("made").exists());
}

#[test]
fn a_harness_that_is_itself_in_the_background_gets_a_denial_at_once() {
    let world = asking();
    world.executable("work/harness", &format!("{IN_OWN_GROUP}; true"));
    shell(&world, "./harness & wait %1")
        .done()
        .prints("another program has the terminal");
    assert!(!world.outside.join("new").exists());
}
