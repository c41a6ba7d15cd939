//! The jobs' records, in `jobs/ID` of the state folder. A job runs while its keeper holds its `lock`.
//! Its processes are known by their mark, never by their numbers.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gofence_policy_core::BoundPolicy;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::tree::Tree;

const VERSION: u32 = 1;
const RECORD: &str = "job.json";
const LOCK: &str = "lock";
/// An empty file, there once somebody has asked for the job to stop.
const STOP: &str = "stop";

const LONGEST_COMMAND: usize = 500;
const ENDED_KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const MOST_ENDED_KEPT: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    /// By itself, or by a signal from a later call.
    Exited,
    Stopped,
    /// `jobs.lifetime` was over.
    Expired,
    /// It passed `maxProcesses` or `maxMemory`.
    Limit,
    /// Its keeper was killed, and the job with it.
    Lost,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    version: u32,
    workspace: String,
    mark: u64,
    pub command: String,
    pub started: Timestamp,
    pub run: Option<String>,
    pub state: State,
    pub ended: Option<Timestamp>,
    pub exit_code: Option<i32>,
}

/// One workspace's view of the jobs.
pub(super) struct Store {
    root: PathBuf,
    workspace: String,
}

pub(super) struct Entry {
    pub id: String,
    pub folder: PathBuf,
    pub record: Record,
}

impl Store {
    pub(super) fn of(fence: &BoundPolicy) -> io::Result<Self> {
        Self::of_workspace(fence, fence.workspace())
    }

    pub(super) fn of_workspace(fence: &BoundPolicy, workspace: &Path) -> io::Result<Self> {
        let missing = || io::Error::other("neither XDG_STATE_HOME nor HOME is set");
        let name = workspace.as_os_str().as_encoded_bytes().escape_ascii();
        Ok(Self {
            root: fence.store().ok_or_else(missing)?.join("jobs"),
            workspace: name.to_string(),
        })
    }

    /// Records a job, which counts as running until the file is closed.
    pub(super) fn add(&self, command: &str, tree: &Tree) -> io::Result<(Entry, File)> {
        self.evict();
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.root)?;
        let (id, folder) = loop {
            let id = new_id();
            let folder = self.root.join(&id);
            match builder.recursive(false).create(&folder) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => break made.map(|()| (id, folder))?,
            }
        };
        let record = Record {
            version: VERSION,
            workspace: self.workspace.clone(),
            mark: tree.label(),
            command: command.chars().take(LONGEST_COMMAND).collect(),
            started: Timestamp::now(),
            run: None,
            state: State::Running,
            ended: None,
            exit_code: None,
        };
        let entry = Entry { id, folder, record };
        let lock = File::create_new(entry.folder.join(LOCK))
            .and_then(|lock| lock.lock().and_then(|()| entry.save()).map(|()| lock))
            .inspect_err(|_| entry.remove())?;
        Ok((entry, lock))
    }

    /// Newest first, and why others that may be this workspace's cannot be read.
    pub(super) fn all(&self) -> io::Result<(Vec<Entry>, Vec<String>)> {
        let (mut entries, mut unreadable) = (Vec::new(), Vec::new());
        for folder in self.folders()? {
            match self.read(&folder) {
                Ok(entry) => entries.extend(entry),
                Err(why) => unreadable.push(format!("{}: {why}", folder.display())),
            }
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.record.started));
        Ok((entries, unreadable))
    }

    pub(super) fn running(&self) -> Vec<Entry> {
        let folders = self.folders().unwrap_or_default();
        let kept = folders.iter().filter(|folder| is_kept(folder));
        kept.filter_map(|folder| self.read(folder).ok()?).collect()
    }

    fn folders(&self) -> io::Result<Vec<PathBuf>> {
        match fs::read_dir(&self.root) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries?.map(|entry| Ok(entry?.path())).collect(),
        }
    }

    /// `None` if it is another workspace's, or only just starting.
    fn read(&self, folder: &Path) -> Result<Option<Entry>, String> {
        // In this order, a job that ends meanwhile is not taken for lost.
        let was_kept = is_kept(folder);
        let text = match fs::read(folder.join(RECORD)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.map_err(|error| error.to_string())?,
        };
        let Some(mut record) = Record::parse(&text, &self.workspace)? else {
            return Ok(None);
        };
        if record.state == State::Running && !was_kept && !is_kept(folder) {
            record.state = State::Lost;
        }
        let id = folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(Some(Entry {
            id: id.into_owned(),
            folder: folder.to_owned(),
            record,
        }))
    }

    fn evict(&self) {
        for folder in self.folders().unwrap_or_default() {
            let changed = folder.metadata().and_then(|it| it.modified());
            let age = changed.ok().and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > ENDED_KEPT_FOR) && !is_kept(&folder) {
                _ = gofence_journal::remove_tree(&folder);
            }
        }
        let (mut ended, _) = self.all().unwrap_or_default();
        ended.retain(|entry| entry.record.state != State::Running);
        ended.sort_by_key(|it| std::cmp::Reverse(it.record.ended.unwrap_or(it.record.started)));
        ended.iter().skip(MOST_ENDED_KEPT).for_each(Entry::remove);
    }
}

impl Record {
    /// `None` if it is not of `workspace`.
    fn parse(text: &[u8], workspace: &str) -> Result<Option<Self>, &'static str> {
        /// What every version has.
        #[derive(Deserialize)]
        struct Head {
            version: u32,
            workspace: String,
        }
        let damaged = |_| "its record is damaged";
        match serde_json::from_slice::<Head>(text).map_err(damaged)? {
            head if head.workspace != workspace => Ok(None),
            head if head.version > VERSION => Err("a newer gofence wrote it; use that one"),
            _ => serde_json::from_slice(text).map_err(damaged),
        }
    }
}

impl Entry {
    pub(super) fn save(&self) -> io::Result<()> {
        let draft = self.folder.join(RECORD).with_extension("new");
        fs::write(&draft, serde_json::to_vec(&self.record)?)?;
        fs::rename(draft, self.folder.join(RECORD))
    }

    pub(super) fn remove(&self) {
        _ = gofence_journal::remove_tree(&self.folder);
    }

    pub(super) fn tree(&self) -> Option<Tree> {
        Tree::labelled(self.record.mark)
    }

    pub(super) fn is_kept(&self) -> bool {
        is_kept(&self.folder)
    }

    pub(super) fn note_stop(&self) {
        _ = File::create(self.folder.join(STOP));
    }

    pub(super) fn was_stopped(&self) -> bool {
        self.folder.join(STOP).exists()
    }
}

fn is_kept(folder: &Path) -> bool {
    let lock = File::open(folder.join(LOCK));
    lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
}

/// It can be taken neither for a process's number nor for a run's id.
fn new_id() -> String {
    format!("j{:04x}", crate::random() as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_VERSION: &str = r#"{"version":1,"workspace":"/srv/app","mark":3458764513820540928,
        "command":"npm run dev &","started":"2026-01-02T03:04:05Z","run":"7k2f9q","state":"exited",
        "ended":"2026-01-02T04:00:00.5Z","exitCode":143}"#;

    #[test]
    fn the_first_version_stays_readable() {
        let record = Record {
            version: 1,
            workspace: "/srv/app".into(),
            mark: 3 << 60,
            command: "npm run dev &".into(),
            started: "2026-01-02T03:04:05Z".parse().unwrap(),
            run: Some("7k2f9q".into()),
            state: State::Exited,
            ended: "2026-01-02T04:00:00.5Z".parse().ok(),
            exit_code: Some(143),
        };
        let parse = |workspace| Record::parse(FIRST_VERSION.as_bytes(), workspace);
        assert_eq!(parse("/srv/app"), Ok(Some(record)));
        assert_eq!(parse("/srv"), Ok(None));
    }

    #[test]
    fn a_newer_or_damaged_record_is_named_as_such() {
        let why = |text: &str| Record::parse(text.as_bytes(), "/srv/app").unwrap_err();
        assert!(why(r#"{"version":2,"workspace":"/srv/app"}"#).contains("newer"));
        assert!(why(&FIRST_VERSION[..40]).contains("damaged"));
    }
}
