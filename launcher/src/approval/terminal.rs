//! Asks at the controlling terminal, never through the program's own streams.

#[cfg(target_os = "linux")]
mod background;
#[cfg(unix)]
mod device;

use std::io;

use gofence_policy_core::text::{visible, visible_block};
use gofence_policy_core::{Denial, Operation};

#[cfg(unix)]
use self::device::converse;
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
        Err(error) if error.kind() == io::ErrorKind::ResourceBusy => Answer::No(
            "nobody can be asked: another program has the terminal, and the policy names no approver".into(),
        ),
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
