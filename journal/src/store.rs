//! The store's folders, and its bounds.
//!
//! `undo/running/WORKSPACE.ID` holds a run's `journal` and its `lock` while it lasts, and `job` if
//! it outlasts its call. It then gets its `changes`, and moves to `undo/ended/WORKSPACE.ID.ENDED.EXPIRES.BYTES`, so that one listing
//! tells what to evict. Saved files lie in numbered folders beside these.
//! While an agent's own tool makes a run's changes, the run waits as `undo/awaited/KEY`.

use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gofence_policy_core::BoundPolicy;

use crate::change::Change;
use crate::content::{self, Content};
use crate::format::{self, Reader, Unreadable};
use crate::run::{Job, Summary};
use crate::stamp::{Stamp, Time};
use crate::system;

pub(crate) const JOURNAL: &str = "journal";
/// The name of a journal that could not be written to its end. A rename needs no free space.
pub(crate) const CUT_JOURNAL: &str = "journal-cut";
pub(crate) const LOCK: &str = "lock";
const CHANGES: &str = "changes";
const JOB: &str = "job";
const RUNNING: &str = "running";
const ENDED: &str = "ended";
const AWAITED: &str = "awaited";
/// A tool that has not run after this long was refused.
const AWAITED_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const EVICTED_EVERY: Duration = Duration::from_secs(60);

pub(crate) struct Store {
    root: PathBuf,
}

#[derive(Clone)]
pub(crate) struct RunFolder {
    pub path: PathBuf,
    pub id: String,
    workspace: String,
    ended: Option<Ended>,
}

#[derive(Clone, Copy)]
struct Ended {
    time: Time,
    /// In seconds since 1970.
    expires: i64,
    bytes: u64,
}

impl Store {
    pub fn of(policy: &BoundPolicy) -> io::Result<Self> {
        let missing = || io::Error::other("neither XDG_STATE_HOME nor HOME is set");
        let root = policy.store().ok_or_else(missing)?.join("undo");
        Ok(Self { root })
    }

    fn make(&self) -> io::Result<()> {
        system::make_private_folder(&self.root.join(RUNNING), true)?;
        // An audit log may have made the folder first.
        let top = self.root.parent().unwrap_or(&self.root).canonicalize()?;
        if Stamp::of(&top)?.mode & 0o077 != 0 {
            system::set_mode(&top, 0o700)?;
        }
        Ok(())
    }

    /// Makes a run's folder, and takes its lock.
    pub fn begin(&self, workspace: &Path) -> io::Result<(RunFolder, File)> {
        let folder = self.new_run(workspace);
        let path = &folder.path;
        let make = || system::make_private_folder(path, false);
        make().or_else(|_| self.make().and_then(|()| make()))?;
        let lock = File::create_new(path.join(LOCK)).and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.inspect_err(|_| _ = folder.remove())?;
        Ok((folder, lock))
    }

    fn new_run(&self, workspace: &Path) -> RunFolder {
        let (workspace, id) = (key_of(workspace), new_id());
        RunFolder {
            path: self.root.join(RUNNING).join(format!("{workspace}.{id}")),
            id,
            workspace,
            ended: None,
        }
    }

    /// Moves a run among the awaited ones, in place of an earlier try with that key.
    pub fn set_aside(&self, run: &RunFolder, key: &str) -> io::Result<()> {
        let aside = self.awaited_under(key);
        system::make_private_folder(&self.root.join(AWAITED), true)?;
        _ = aside.remove();
        match fs::rename(&run.path, &aside.path) {
            // The user's hook and the project's have both seen the call.
            Err(_) if aside.path.exists() => run.remove(),
            renamed => renamed,
        }
    }

    /// Makes an awaited run a running one, which gives it its id.
    pub fn take_up(&self, awaited: &RunFolder, workspace: &Path) -> io::Result<RunFolder> {
        let run = self.new_run(workspace);
        fs::rename(&awaited.path, &run.path).map(|()| run)
    }

    pub fn awaited_under(&self, key: &str) -> RunFolder {
        RunFolder {
            path: self.root.join(AWAITED).join(key),
            id: String::new(),
            workspace: String::new(),
            ended: None,
        }
    }

    pub fn awaited(&self) -> Vec<RunFolder> {
        let entries = fs::read_dir(self.root.join(AWAITED)).into_iter().flatten();
        let keys = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        keys.map(|key| self.awaited_under(&key)).collect()
    }

    /// Keeps out other undos, and eviction.
    pub fn lock(&self) -> io::Result<File> {
        let lock = self.open_lock()?;
        lock.lock().map(|()| lock)
    }

    fn open_lock(&self) -> io::Result<File> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        options.open(self.root.join(LOCK))
    }

    pub fn running(&self) -> io::Result<Vec<RunFolder>> {
        self.list(RUNNING)
    }

    /// In this order, a run that ends meanwhile is not missed.
    pub fn all(&self) -> io::Result<Vec<RunFolder>> {
        Ok([self.list(RUNNING)?, self.list(ENDED)?].concat())
    }

    fn list(&self, state: &str) -> io::Result<Vec<RunFolder>> {
        match fs::read_dir(self.root.join(state)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => {
                let folders = entries?.map(|entry| Ok(RunFolder::named(entry?.path())));
                folders.filter_map(Result::transpose).collect()
            }
        }
    }

    /// Removes the runs that are too old, and then the oldest until the rest fit. The newest stays.
    /// A run's own `keep` holds for it, so that one project's policy does not expire another's runs.
    pub fn evict(&self, policy: &BoundPolicy) {
        let lock = self.open_lock().ok();
        let Some(_lock) = lock.filter(|lock| lock.try_lock_shared().is_ok()) else {
            return;
        };
        let (limits, now) = (&policy.policy().undo, Time::now());
        let is_old = |time: Time| limits.keep.is_some_and(|keep| time.plus(keep) < now);
        let (own, mut bytes) = (key_of(policy.workspace()), 0);
        let mut folders = self.all().unwrap_or_default();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.ended.map(|ended| ended.time)));
        for (position, folder) in folders.iter().enumerate() {
            let goes = match folder.ended {
                Some(ended) if ended.expires < now.0 => true,
                Some(ended) if folder.workspace == own && is_old(ended.time) => true,
                Some(ended) => {
                    bytes += ended.bytes;
                    position > 0 && limits.max_size.is_some_and(|most| bytes > most)
                }
                None => {
                    folder.workspace == own && is_old(folder.time()) && folder.claim().is_some()
                }
            };
            if goes {
                _ = folder.remove();
            }
        }
        for refused in self.awaited().iter().filter(|it| it.age() > AWAITED_FOR) {
            _ = refused.remove();
        }
    }

    /// For an agent's edits, which come by the thousand and must not each list them all.
    pub fn evict_now_and_then(&self, policy: &BoundPolicy) {
        let Ok(lock) = self.open_lock() else { return };
        let age = || lock.metadata().ok()?.modified().ok()?.elapsed().ok();
        if age().is_none_or(|age| age > EVICTED_EVERY) {
            _ = lock.set_modified(SystemTime::now());
            self.evict(policy);
        }
    }

    pub fn path(&self) -> &Path {
        &self.root
    }
}

impl RunFolder {
    fn named(path: PathBuf) -> Option<Self> {
        let fields: Vec<_> = path.file_name()?.to_str()?.split('.').collect();
        let ended = match fields[..] {
            [_, _] => None,
            [_, _, time, expires, bytes] => {
                let (seconds, nanos) = time.split_once('-')?;
                Some(Ended {
                    time: Time(seconds.parse().ok()?, nanos.parse().ok()?),
                    expires: expires.parse().ok()?,
                    bytes: bytes.parse().ok()?,
                })
            }
            _ => return None,
        };
        Some(Self {
            workspace: fields[0].into(),
            id: fields[1].into(),
            ended,
            path,
        })
    }

    pub fn is_of(&self, workspace: &Path) -> bool {
        self.workspace == key_of(workspace)
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    /// When it ended, or else when it was last known to be alive.
    pub fn time(&self) -> Time {
        let alive = || {
            let files = [".", LOCK, JOURNAL].map(|name| Stamp::of(&self.path.join(name)));
            files.into_iter().flatten().map(|it| it.modified).max()
        };
        (self.ended.map(|it| it.time).or_else(alive)).unwrap_or_default()
    }

    pub fn age(&self) -> Duration {
        Duration::from_secs((Time::now().0 - self.time().0).try_into().unwrap_or(0))
    }

    /// Takes the lock of a run whose gofence is gone.
    pub fn claim(&self) -> Option<File> {
        let lock = File::options().write(true).open(self.path.join(LOCK));
        lock.ok().filter(|lock| lock.try_lock().is_ok())
    }

    pub fn remove(&self) -> io::Result<()> {
        system::remove_tree(&self.path)
    }

    pub fn write_job(&self, job: &Job) -> io::Result<()> {
        let mut bytes = format::first_line();
        format::append(&mut bytes, job);
        fs::write(self.path.join(JOB), bytes)
    }

    pub fn job(&self) -> Option<Job> {
        Reader::open(&self.path.join(JOB)).ok()??.next().ok()?
    }

    pub fn has_changes(&self) -> bool {
        self.path.join(CHANGES).exists()
    }

    pub fn write_changes(&self, summary: &Summary, changes: &[Change]) -> io::Result<()> {
        let mut bytes = format::first_line();
        format::append(&mut bytes, summary);
        format::append(&mut bytes, &changes);
        let draft = self.path.join(CHANGES).with_extension("new");
        fs::write(&draft, bytes).inspect_err(|_| _ = fs::remove_file(&draft))?;
        fs::rename(draft, self.path.join(CHANGES))
    }

    pub fn summary(&self) -> Result<Summary, Unreadable> {
        self.open_changes()?.expect()
    }

    pub fn changes(&self) -> Result<Vec<Change>, Unreadable> {
        let mut reader = self.open_changes()?;
        reader.expect::<Summary>()?;
        reader.expect()
    }

    fn open_changes(&self) -> Result<Reader, Unreadable> {
        Reader::open(&self.path.join(CHANGES))?.ok_or(Unreadable::Damaged)
    }

    /// Drops what its changes do not need, and moves it among the ended runs. If that is cut
    /// short, anyone can do it again.
    pub fn file_away(&self, lock: File, summary: &Summary, changes: &[Change]) -> io::Result<()> {
        let (mut needed, mut bytes) = (HashSet::new(), 0);
        for change in changes {
            if let Content::Saved(saved) = change.content
                && needed.insert(saved.number)
            {
                bytes += content::size_on_disk(saved.size);
            }
        }
        for (_, file) in content::saved_in(&self.path).filter(|it| !needed.contains(&it.0)) {
            fs::remove_file(file)?;
        }
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let is_group = entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.parse::<u32>().is_ok());
            if entry.file_name() == CHANGES || entry.file_name() == LOCK || is_group {
                bytes += content::size_on_disk(entry.metadata()?.len());
            } else {
                fs::remove_file(entry.path()).or_else(|_| system::remove_tree(&entry.path()))?;
            }
        }
        // Windows renames no folder in which a file is open.
        drop(lock);
        let Time(seconds, nanos) = summary.ended;
        let expires = summary
            .ended
            .plus(summary.header.keep.unwrap_or(Duration::MAX))
            .0;
        let name = format!(
            "{}.{}.{seconds}-{nanos}.{expires}.{bytes}",
            self.workspace, self.id
        );
        let ended = self
            .path
            .parent()
            .unwrap_or(&self.path)
            .with_file_name(ENDED);
        system::make_private_folder(&ended, true)?;
        match fs::rename(&self.path, ended.join(name)) {
            Err(_) if !self.path.exists() => Ok(()),
            renamed => renamed,
        }
    }
}

/// Two workspaces can share a key, so a run's header has the last word.
fn key_of(workspace: &Path) -> String {
    let key = crc32fast::hash(workspace.as_os_str().as_encoded_bytes());
    format!("{key:08x}")
}

/// It starts with a digit, so that it spells no word.
fn new_id() -> String {
    const LETTERS: &[u8] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let random = RandomState::new()
        .hash_one(std::process::id())
        .to_le_bytes();
    let letter =
        |(at, byte): (usize, u8)| LETTERS[usize::from(byte) % if at == 0 { 10 } else { 32 }];
    let letters = random.into_iter().take(6).enumerate().map(letter);
    letters.map(char::from).collect()
}

/// How full the store is.
pub struct Usage {
    pub runs: usize,
    pub bytes: u64,
    /// Whether removed files have to be copied into it.
    pub is_on_other_file_system: bool,
}

/// Makes nothing, and fails if the store could not be written.
pub fn usage(policy: &BoundPolicy) -> io::Result<Usage> {
    let store = Store::of(policy)?;
    let nearest = store.root.ancestors().find(|folder| folder.exists());
    let nearest = nearest.unwrap_or(&store.root);
    system::check_writable(nearest)?;
    let device = |path: &Path| Ok::<_, io::Error>(system::status(path, &path.metadata()?)?.device);
    let ended = store.list(ENDED)?;
    Ok(Usage {
        runs: ended.len(),
        bytes: ended
            .iter()
            .flat_map(|it| it.ended)
            .map(|it| it.bytes)
            .sum(),
        is_on_other_file_system: device(nearest)? != device(policy.workspace())?,
    })
}
