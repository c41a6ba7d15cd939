//! Notes how a run has left each file soon after it is done with it. Otherwise an edit that somebody
//! makes while the run lasts, or after it was killed, would pass for the run's own.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::ledger::{Expect, Record};
use super::lock;
use super::recording::Recording;
use crate::stamp::{Stamp, Time};
use crate::system;

const TICK: Duration = Duration::from_millis(20);
/// A run that writes faster than this has the rest looked at when it ends.
const FILES_PER_TICK: usize = 20;

/// The entries that the run may still be writing.
#[derive(Default)]
pub(super) struct Written {
    order: VecDeque<u32>,
    files: HashMap<u32, File>,
}

struct File {
    path: PathBuf,
    allowed: Instant,
    /// Until this changes, the operation has yet to happen.
    touched: Option<Time>,
}

impl Written {
    pub fn add(&mut self, entry: u32, path: &Path, now: Option<&Stamp>) {
        let file = File {
            path: path.to_owned(),
            allowed: Instant::now(),
            touched: now.map(|now| now.touched),
        };
        if self.files.insert(entry, file).is_none() {
            self.order.push_back(entry);
        }
    }
}

/// Its thread ends when it is dropped.
pub(super) struct Watcher {
    _stop: mpsc::Sender<()>,
}

impl Watcher {
    pub fn start(recording: Arc<Mutex<Recording>>) -> Option<Self> {
        let (stop, stopped) = mpsc::channel();
        let watch = move || {
            while stopped.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                let mut recording = lock(&recording);
                recording.journal.beat();
                for _ in 0..recording.written.order.len().min(FILES_PER_TICK) {
                    look_at_next(&mut recording);
                }
                _ = recording.journal.flush();
            }
        };
        thread::Builder::new().spawn(watch).ok()?;
        Some(Self { _stop: stop })
    }
}

fn look_at_next(recording: &mut Recording) -> Option<()> {
    let written = &mut recording.written;
    let entry = written.order.pop_front()?;
    let file = written.files.remove(&entry)?;
    // Another name could be written without this entry's knowing.
    let now = Stamp::of(&file.path)
        .ok()
        .filter(|now| now.is_file() && now.names == 1)?;
    let folder = Stamp::of(file.path.parent()?).ok()?.identity;
    let (ledger, known) = (&recording.ledger, recording.ledger.entry(entry));
    if known.expect != Expect::Anything || ledger.folder_numbers.get(&folder) != Some(&known.folder)
    {
        return None;
    }
    let has_happened = file.allowed.elapsed() >= TICK && file.touched != Some(now.touched);
    if !(has_happened && system::is_unused(&file.path, false)?) {
        written.files.insert(entry, file);
        written.order.push_back(entry);
        return None;
    }
    // Only now can no write of the run's come between.
    let left = Stamp::of(&file.path).ok()?.with_digest(&file.path);
    recording.add(Record::Expect(entry, Expect::Left(left.into())));
    Some(())
}
