//! Asks at the controlling terminal, never through the program's own streams.

use std::io;

use gofence_policy_core::text::{visible, visible_block};
use gofence_policy_core::{Denial, Operation};

use super::Answer;
use crate::requester::Requester;

pub(super) fn ask(
    denial: &Denial,
    requester: &Requester,
    keep_waiting: &dyn Fn() -> bool,
) -> Answer {
    match converse(&prompt(denial, requester), keep_waiting) {
        Ok(Some(line)) => understand(&line, denial.operation),
        Ok(None) => Answer::No("nobody answered".into()),
        Err(_) => Answer::No("there is no terminal or approver to ask".into()),
    }
}

fn prompt(denial: &Denial, requester: &Requester) -> String {
    let (operation, target) = (denial.operation, visible(&denial.target));
    let mut text = format!("\ngofence: allow {operation}: {target}\n");
    let command = requester.command_line();
    let command = Some(command).filter(|command| *command != denial.target);
    for (label, value) in [
        ("command", command.as_deref().unwrap_or_default()),
        ("folder", &requester.cwd.to_string_lossy()),
        ("source", &denial.source),
    ] {
        if !value.is_empty() {
            text += &format!("  {label}: {}\n", visible(value));
        }
    }
    if let Some(script) = &requester.script {
        text += &format!("  as part of:\n{}\n", visible_block(script));
    }
    let for_this_run = match operation {
        Operation::Exec => "",
        _ => "a = for this run, ",
    };
    text + &format!("Allow? [y = once, {for_this_run}N = no] ")
}

fn understand(line: &str, operation: Operation) -> Answer {
    match line.trim().to_lowercase().as_str() {
        "y" | "yes" => Answer::Once,
        "a" if operation != Operation::Exec => Answer::ForThisRun,
        _ => Answer::No("the user declined".into()),
    }
}

/// Shows `prompt`, and returns the line typed after it.
#[cfg(unix)]
fn converse(prompt: &str, keep_waiting: &dyn Fn() -> bool) -> io::Result<Option<String>> {
    use std::io::ErrorKind::{Interrupted, WouldBlock};
    use std::io::{Read, Write};
    use std::os::fd::AsFd;
    use std::os::unix::fs::OpenOptionsExt;

    use rustix::event::PollFlags;
    use rustix::termios::{QueueSelector, tcflush};

    let mut screen = std::fs::OpenOptions::new().write(true).open("/dev/tty")?;
    // The program may be reading the terminal too, and take a line between our poll and our read.
    let mut keys = std::fs::OpenOptions::new()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open("/dev/tty")?;
    // What was typed before the question was shown is no answer to it.
    _ = tcflush(&keys, QueueSelector::IFlush);
    screen.write_all(prompt.as_bytes())?;
    let mut line = Vec::new();
    while keep_waiting() {
        let mut key = [0];
        match keys.read(&mut key) {
            Ok(0) => break,
            Ok(_) if matches!(key[0], b'\n' | b'\r') => {
                return Ok(Some(String::from_utf8_lossy(&line).into_owned()));
            }
            Ok(_) => line.push(key[0]),
            Err(error) if matches!(error.kind(), WouldBlock | Interrupted) => {
                let pause = std::time::Duration::from_millis(50);
                // macOS cannot poll a terminal device, and says so at once.
                if crate::unix::poll(keys.as_fd(), pause).contains(PollFlags::NVAL) {
                    std::thread::sleep(pause);
                }
            }
            Err(error) => return Err(error),
        }
    }
    screen.write_all(b"\n").map(|()| None)
}

#[cfg(not(unix))]
fn converse(_prompt: &str, _keep_waiting: &dyn Fn() -> bool) -> io::Result<Option<String>> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_yes_allows_and_a_command_only_once() {
        assert_eq!(understand(" Y ", Operation::Exec), Answer::Once);
        assert_eq!(understand("a", Operation::Write), Answer::ForThisRun);
        for (line, operation) in [
            ("a", Operation::Exec),
            ("", Operation::Write),
            ("yesterday", Operation::Read),
        ] {
            assert!(
                matches!(understand(line, operation), Answer::No(_)),
                "{line}"
            );
        }
    }
}
