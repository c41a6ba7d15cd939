//! Appends whole lines to the audit log, whoever else is writing.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use gofence_judge::Fence;
use gofence_policy_core::{AuditDetail, Denial, Operation};
use jiff::Timestamp;

use super::{Event, Record, VERSION};
use crate::requester::Requester;

pub(crate) struct Log {
    file: PathBuf,
    detail: AuditDetail,
    run: String,
    workspace: String,
    home: Option<String>,
}

impl Log {
    pub(crate) fn of(fence: &Fence) -> Option<Self> {
        let audit = fence.policy().audit.as_ref()?;
        Some(Self {
            file: audit.file.to_path_buf(),
            detail: audit.detail,
            run: format!("{:016x}", crate::random()),
            workspace: text(fence.workspace()),
            home: fence.start().home.as_deref().map(text),
        })
    }

    /// Gives the record its time. The error says what failed.
    pub(crate) fn write(&self, record: Record) -> Result<(), String> {
        let now = Timestamp::now();
        let time = Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now);
        let line = serde_json::to_vec(&Record { time, ..record }).map_err(io::Error::from);
        let file = self.file.display();
        line.and_then(|line| append(&self.file, [&line[..], b"\n"].concat()))
            .map_err(|error| format!("the audit log {file} cannot be written: {error}"))
    }

    /// The record of a command's start, with as much detail as the log keeps.
    pub(crate) fn command(&self, rule: &str, target: &str, source: &str, by: &Requester) -> Record {
        let full = self.detail == AuditDetail::Full;
        let detail = |text: &str| (full && !text.is_empty()).then(|| text.to_owned());
        Record {
            version: VERSION,
            time: Timestamp::UNIX_EPOCH,
            run: self.run.clone(),
            event: Event::Command,
            operation: Operation::Exec,
            rule: rule.to_owned(),
            kind: None,
            allowed: true,
            command: None,
            exit_code: None,
            target: detail(target),
            argv: if full { by.argv.clone() } else { Vec::new() },
            cwd: detail(&text(&by.cwd)),
            source: detail(source),
            workspace: detail(&self.workspace),
            home: self.home.as_deref().and_then(detail),
        }
    }

    pub(crate) fn denial(
        &self,
        event: Event,
        denial: &Denial,
        allowed: bool,
        by: &Requester,
    ) -> Record {
        Record {
            event,
            operation: denial.operation,
            kind: Some(denial.kind),
            allowed,
            ..self.command(&denial.rule, &denial.target, &denial.source, by)
        }
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// The file is opened anew each time, so that a log that was rotated or deleted starts again.
fn append(path: &Path, mut line: Vec<u8>) -> io::Result<()> {
    let mut file = match open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            path.parent().map_or(Err(error), fs::create_dir_all)?;
            open(path)?
        }
        opened => opened?,
    };
    file.lock()?;
    let metadata = file.metadata()?;
    #[cfg(unix)]
    if metadata.is_file() {
        use std::os::unix::fs::PermissionsExt;
        if metadata.permissions().mode() & 0o077 != 0 {
            file.set_permissions(fs::Permissions::from_mode(0o600))?;
        }
    }
    // A writer that died mid-line must not take this record with it.
    if metadata.len() > 0 && last_byte(&mut file)? != b'\n' {
        line.insert(0, b'\n');
    }
    let written = file.write_all(&line);
    if written.is_err() {
        _ = file.set_len(metadata.len());
    }
    // A process that another thread forked meanwhile shares the lock, so closing is not enough.
    _ = file.unlock();
    written
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

fn last_byte(file: &mut File) -> io::Result<u8> {
    let mut byte = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut byte)?;
    Ok(byte[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_writers_leave_whole_lines_even_after_a_torn_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        fs::write(&path, "torn").unwrap();
        let line = |letter: u8| [vec![letter; 70_000], vec![b'\n']].concat();
        std::thread::scope(|scope| {
            for letter in b'a'..b'i' {
                let path = &path;
                scope.spawn(move || (0..10).for_each(|_| append(path, line(letter)).unwrap()));
            }
        });
        let written = fs::read(&path).unwrap();
        let lines: Vec<_> = written
            .strip_prefix(b"torn\n")
            .unwrap()
            .split_inclusive(|&byte| byte == b'\n')
            .collect();
        assert_eq!(lines.len(), 80);
        assert!(lines.iter().all(|found| *found == line(found[0])));
    }
}
