//! Runs a go command that builds, so that it can be stopped and leaves nothing behind.
//!
//! When a signal ends it, the go command neither stops its tools nor removes its work folder.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::Error;
use crate::error::{Doing, exit_code};
use crate::temp_folder::TempFolder;

const LOOK_EVERY: Duration = Duration::from_millis(10);

/// A signal is for the whole process, and so is this.
static STOPPED: AtomicBool = AtomicBool::new(false);
/// Each go command holds a share until it has been cleared away.
static UNDERWAY: RwLock<()> = RwLock::new(());

/// Makes this process's builds fail, now and later. Returns when their files are gone.
pub fn stop_builds() {
    STOPPED.store(true, Ordering::SeqCst);
    drop(UNDERWAY.write());
}

/// Gives stdout, or `None` if Go reports a failure. `on_line` gets each line of stderr as it comes.
pub(crate) fn run(
    go: &mut Command,
    on_line: &mut dyn FnMut(&str),
) -> Result<Option<Vec<u8>>, Error> {
    let _underway = UNDERWAY.read();
    if STOPPED.load(Ordering::SeqCst) {
        return Err(Error::Toolchain("the build was stopped".into()));
    }
    let temp = TempFolder::give_to(go)?;
    go.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = go.spawn().doing("run", go.get_program())?;
    let stdout = follow(&mut child, on_line);
    if stdout.is_err() {
        _ = child.kill();
    }
    let status = child.wait().doing("run", go.get_program())?;
    if status.code().is_none() {
        temp.stop_users();
    }
    let stdout = stdout.doing("wait for", go.get_program())?;
    Ok((exit_code("the go command", status)? == 0).then_some(stdout))
}

/// Gives stdout, when the command has closed both of its streams.
fn follow(child: &mut Child, on_line: &mut dyn FnMut(&str)) -> io::Result<Vec<u8>> {
    let mut stdout = child.stdout.take().expect("stdout is piped");
    let stderr = BufReader::new(child.stderr.take().expect("stderr is piped"));
    let (sender, lines) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut lines = stderr.split(b'\n').map_while(Result::ok);
        lines.try_for_each(|line| sender.send(line))
    })?;
    let printed = thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        stdout.read_to_end(&mut bytes).map(|_| bytes)
    })?;
    while !STOPPED.load(Ordering::SeqCst) {
        match lines.recv_timeout(LOOK_EVERY) {
            Ok(line) => on_line(&String::from_utf8_lossy(&line)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return printed.join().expect("reading does not panic");
            }
        }
    }
    Err(io::ErrorKind::Interrupted.into())
}
