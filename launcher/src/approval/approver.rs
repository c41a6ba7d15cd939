//! Asks the policy's `approver`: a program that reads one JSON object and exits 0 to allow.

use std::io::{self, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use gofence_policy_core::Denial;

use super::Answer;
use crate::requester::Requester;

pub(super) fn ask(
    program: &str,
    args: &[String],
    denial: &Denial,
    requester: &Requester,
    keep_waiting: &dyn Fn() -> bool,
) -> Answer {
    let mut request = serde_json::json!({
        "operation": denial.operation,
        "target": denial.target,
        "argv": requester.argv,
        "cwd": requester.cwd.to_string_lossy(),
        "source": denial.source,
    });
    if let Some(script) = &requester.script {
        request["script"] = (**script).into();
    }
    let ended =
        start(program, args, format!("{request}\n")).and_then(|child| wait(child, keep_waiting));
    Answer::No(match ended {
        Ok(Some(status)) if status.success() => return Answer::Once,
        Ok(Some(status)) if status.code() == Some(1) => "the approver declined".into(),
        Ok(Some(status)) => format!("the approver declined ({status})"),
        Ok(None) => "the approver gave no answer".into(),
        Err(error) => format!("the approver `{program}` could not be run: {error}"),
    })
}

fn start(program: &str, args: &[String], request: String) -> io::Result<Child> {
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::piped());
    // Our stdout is the program's output, a JSON object or a protocol; the approver's is none of those.
    command.stdout(io::stderr());
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is async-signal-safe. The signal is tied to this thread, which waits for the child.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        let ends_with_us = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
        std::os::unix::process::CommandExt::pre_exec(&mut command, ends_with_us);
    }
    let mut child = command.spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // An approver may answer without reading, however long the request is.
        thread::Builder::new().spawn(move || stdin.write_all(request.as_bytes()))?;
    }
    Ok(child)
}

fn wait(mut child: Child, keep_waiting: &dyn Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    let mut pause = Duration::from_micros(500);
    while keep_waiting() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(50));
    }
    child.kill()?;
    child.wait().map(|_| None)
}
