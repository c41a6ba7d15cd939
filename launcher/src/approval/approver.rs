//! Asks the policy's `approver`: a program that reads one JSON object and exits 0 to allow.

use std::io::{self, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use gofence_policy_core::Denial;

use super::Answer;
use crate::session::Occasion;

pub(super) fn ask(
    program: &str,
    args: &[String],
    denial: &Denial,
    occasion: &Occasion,
    keep_waiting: &dyn Fn() -> bool,
) -> Answer {
    let mut request = serde_json::json!({
        "operation": denial.operation,
        "target": denial.target,
        "argv": occasion.argv,
        "cwd": occasion.cwd.to_string_lossy(),
        "source": denial.source,
    });
    if let Some(script) = &occasion.script {
        request["script"] = (**script).into();
    }
    match start(program, args, format!("{request}\n")).and_then(|child| wait(child, keep_waiting)) {
        Ok(Some(status)) if status.success() => Answer::Once,
        Ok(Some(status)) if status.code() == Some(1) => Answer::No("the approver declined".into()),
        Ok(Some(status)) => Answer::No(format!("the approver declined ({status})")),
        Ok(None) => Answer::No("the approver gave no answer".into()),
        Err(error) => Answer::No(format!(
            "the approver `{program}` could not be run: {error}"
        )),
    }
}

fn start(program: &str, args: &[String], request: String) -> io::Result<Child> {
    let mut command = Command::new(program);
    // Our stdout is the program's output, a JSON object or a protocol; the approver's is none of those.
    command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(io::stderr());
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is async-signal-safe. The signal is tied to this thread, which waits for the child.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            crate::unix::retry(|| libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)).map(drop)
        });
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
