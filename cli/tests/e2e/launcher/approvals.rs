//! `interactive: true`: the terminal, the approver, and what happens with neither.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::ptr::null_mut;

use super::stage::{is_running, until};
use crate::world::{Done, Finish, World, text};

const ASKING: &str = "extends: workspace\ninteractive: true\n";

/// A command whose controlling terminal is a real pseudo-terminal, and none of its streams.
pub struct Terminal {
    pub master: File,
    _slave: File,
    child: Child,
}

impl Terminal {
    pub fn start(command: &mut Command, typed_ahead: &str) -> Self {
        let (mut master, mut slave) = (0, 0);
        // SAFETY: openpty fills in two new descriptors, and the closure makes only system calls.
        let (mut master, slave) = unsafe {
            assert_eq!(
                libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), null_mut()),
                0
            );
            libc::fcntl(master, libc::F_SETFD, libc::FD_CLOEXEC);
            libc::fcntl(slave, libc::F_SETFD, libc::FD_CLOEXEC);
            libc::fcntl(master, libc::F_SETFL, libc::O_NONBLOCK);
            command.pre_exec(move || {
                libc::setsid();
                libc::ioctl(slave, libc::TIOCSCTTY, 0);
                Ok(())
            });
            (File::from_raw_fd(master), File::from_raw_fd(slave))
        };
        master.write_all(typed_ahead.as_bytes()).unwrap();
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            master,
            _slave: slave,
            child,
        }
    }

    /// Waits for the next question, types `keys`, and returns what was shown.
    pub fn answer(&mut self, keys: &str) -> String {
        let mut shown = Vec::new();
        until("a question is shown", || {
            _ = self.master.read_to_end(&mut shown);
            assert!(
                self.child.try_wait().unwrap().is_none(),
                "it ended without asking"
            );
            shown.ends_with(b"N = no] ")
        });
        self.master.write_all(keys.as_bytes()).unwrap();
        String::from_utf8(shown).unwrap()
    }

    pub fn done(self) -> Done {
        self.child.wait_with_output().unwrap().into()
    }
}

fn asking(more: &str) -> World {
    let world = World::new();
    world.policy(&format!("{ASKING}{more}"));
    world
}

/// The approver appends each request to `requests`, and then runs `script`.
fn with_approver(script: &str, more: &str) -> World {
    let world = World::new();
    let approver = world.executable(
        "approver",
        &format!("cd '{}'; cat >> requests; {script}", text(&world.root)),
    );
    world.policy(&format!(
        "{ASKING}approver: ['{}']\n{more}",
        text(&approver)
    ));
    world
}

fn requests(world: &World) -> Vec<serde_json::Value> {
    world
        .read("requests")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn the_terminal_allows_a_command_only_on_yes() {
    for (keys, code) in [
        ("n\n", 126),
        ("\n", 126),
        ("a\n", 126),
        ("\x04", 126),
        ("y\n", 0),
    ] {
        let world = asking("");
        let mut terminal =
            Terminal::start(&mut world.gofence(&["sh", "mkfifo 'a\x1b[2Jb'"]), "y\n");
        let shown = terminal.answer(keys);
        assert!(
            shown.contains(r"a\x1b[2Jb") && !shown.contains('\x1b'),
            "{shown:?}"
        );
        terminal.done().exits(code);
        assert_eq!(world.work.join("a\x1b[2Jb").exists(), code == 0);
    }
}

#[test]
fn a_file_is_allowed_once_or_for_the_run() {
    let world = asking("");
    let paths = ["once", "once", "run", "run"].map(|name| format!("../outside/{name}"));
    for mut parent in world.parents(&["write", &paths[0], &paths[1], &paths[2], &paths[3]]) {
        let mut terminal = Terminal::start(&mut parent, "");
        let shown = terminal.answer("y\n");
        assert!(
            shown.contains(text(&world.outside.join("once"))) && shown.contains("main.go:"),
            "{shown}"
        );
        assert!(terminal.answer("n\n").contains("outside/once"));
        assert!(terminal.answer("a\n").contains("outside/run"));
        let done = terminal.done();
        let allowed: Vec<_> = done
            .says("the user declined")
            .stdout
            .lines()
            .map(|line| line == "write: <nil>")
            .collect();
        assert_eq!(allowed, [true, false, true, true]);
    }
}

#[test]
fn ctrl_c_at_a_question_ends_the_whole_tree() {
    let world = asking("allowedCommands: [./job]\ndeniedCommands: ['!setsid']");
    let mut terminal = Terminal::start(
        &mut world.job("setsid sleep 600 & echo $! > pid; echo x > ../outside/new"),
        "",
    );
    terminal.answer("\x03");
    assert_ne!(terminal.done().code, 0);
    assert!(!is_running(world.pid_in("pid")) && !world.outside.join("new").exists());
}

#[test]
fn with_nobody_to_ask_the_answer_is_no() {
    let world = asking("");
    let mut command = world.gofence(&["sh", "mkfifo made"]);
    // SAFETY: setsid is async-signal-safe. It leaves the terminal of whoever runs the tests.
    unsafe { command.pre_exec(|| Ok(_ = libc::setsid())) };
    command
        .done_with_input("y\n")
        .exits(126)
        .says("no terminal");
    asking("approver: [/no/such/program]")
        .run(&["sh", "mkfifo made"])
        .exits(126)
        .says("could not be run");
    with_approver("exit 1", "")
        .run(&["sh", "mkfifo made"])
        .exits(126)
        .says("the approver declined");
    assert!(!world.work.join("made").exists());
}

#[test]
fn the_approver_gets_each_command_and_not_our_stdout() {
    let world = with_approver("echo chatter", "");
    world
        .run(&["sh", "--json", "mkfifo 'a b'; mkfifo c"])
        .exits(0)
        .json();
    let asked = requests(&world);
    assert_eq!(
        (asked.len(), &asked[0]["operation"], &asked[0]["cwd"]),
        (2, &"exec".into(), &text(&world.work).into())
    );
    assert_eq!(asked[0]["argv"], serde_json::json!(["mkfifo", "a b"]));
}

#[test]
fn a_question_shows_the_commands_folder_and_the_script_around_it() {
    let script = "cd sub && MODE=fast mkfifo made <<END\nits \x1b input\nEND";
    let world = with_approver("", "");
    for script in [
        script,
        "mkfifo alone",
        "(cd sub; mkfifo twice); mkfifo twice",
    ] {
        world.run(&["sh", script]).exits(0);
    }
    let asked = requests(&world);
    assert_eq!(
        (&asked[0]["cwd"], &asked[0]["script"]),
        (&text(&world.work.join("sub")).into(), &script.into())
    );
    assert_eq!(
        (asked[1].get("script"), &asked[2]["cwd"]),
        (None, &text(&world.work).into())
    );

    let world = asking("");
    let mut terminal = Terminal::start(&mut world.gofence(&["sh", script]), "");
    let shown = terminal.answer("n\n");
    assert!(
        shown.contains("work/sub\r\n")
            && shown.contains("MODE=fast")
            && shown.contains(r"| its \x1b input"),
        "{shown}"
    );
    terminal.done().exits(126);
}

#[test]
fn what_a_deny_rule_matches_is_never_asked() {
    let world = with_approver("", "");
    world.run(&["sh", "mkfifo a; git push"]).exits(126);
    world.run(&["sh", "grep -r PASSWORD ."]).says("read denied");
    assert!(!world.root.join("requests").exists());
}

#[test]
fn an_approved_write_is_asked_once_and_passes_confinement() {
    let world = with_approver("", "allowedCommands: [./job]");
    world
        .run(&["sh", "echo named > ../outside/named"])
        .is_undisturbed();
    world
        .job("echo found > ../outside/found")
        .done()
        .is_undisturbed();
    assert_eq!(
        (world.read("outside/named"), world.read("outside/found")),
        ("named\n".into(), "found\n".into())
    );
    assert_eq!(requests(&world).len(), 2);
}

#[test]
fn questions_come_one_at_a_time_and_stop_the_clock() {
    let world = with_approver(
        "mkdir turn || exit 1; sleep 1.5; rmdir turn",
        "limits: {timeout: 4s}",
    );
    let [_, mut run] = world.parents(&[
        "write-at-once",
        "../outside/1",
        "../outside/2",
        "../outside/3",
    ]);
    run.done().is_undisturbed();
    assert!(
        ["1", "2", "3"]
            .iter()
            .all(|name| world.outside.join(name).exists())
    );
}
