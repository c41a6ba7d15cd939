//! What the hook leaves for the gofence that the agent's shell then starts, in `hooks/` of undo's store.
//!
//! A command that travels this way needs no quoting, and the line that runs it names no path or flag
//! that an agent's rules could object to.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Context;
use gofence_policy_core::{BoundPolicy, Policy, Start};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::outcome::shown;

/// The folder's name has the format's version.
const CALLS: &str = "calls-1";
const PROJECTS: &str = "project";
/// The user may take this long over the agent's question.
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const TIDIED_EVERY_SECONDS: u64 = 60 * 60;
const KEY_LENGTH: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct StoredCall {
    pub command: String,
    pub project: PathBuf,
    pub policy: Option<PathBuf>,
    /// The agent asks about all that the policy would, and runs the command only after a yes.
    pub is_approved: bool,
    /// The hook's, which is outside any sandbox of the agent's own.
    pub process_namespace: Option<PathBuf>,
}

impl StoredCall {
    pub fn new(command: &str, project: PathBuf, policy: Option<&Path>) -> Self {
        Self {
            command: command.into(),
            project,
            policy: policy.map(Into::into),
            is_approved: false,
            process_namespace: process_namespace(),
        }
    }

    /// Whether this process runs in the agent's own sandbox, which ends with the call.
    pub fn is_in_agents_sandbox(&self) -> bool {
        self.process_namespace != process_namespace()
    }

    /// Gives the record's path. The user's hook and a project's may both write one, at the same time.
    pub fn write(&self, key: &str, is_projects: bool) -> anyhow::Result<PathBuf> {
        let extension = if is_projects { PROJECTS } else { "" };
        let file = folder()?.join(CALLS).join(key).with_extension(extension);
        let written = replace(&file, &serde_json::to_vec(self)?);
        written.with_context(|| {
            let advice = "set XDG_STATE_HOME to a writable folder";
            format!("cannot keep the command in {} ({advice})", shown(&file))
        })?;
        Ok(file)
    }

    /// It stays, since an agent may run a command again outside its own sandbox.
    pub fn read(key: &str) -> anyhow::Result<Self> {
        let is_key = key.chars().all(|it| it.is_ascii_hexdigit());
        anyhow::ensure!(is_key, "{key:?} is not a call's id");
        let file = folder()?.join(CALLS).join(key);
        let bytes = fs::read(file.with_extension(PROJECTS)).or_else(|_| fs::read(&file));
        let bytes = bytes.with_context(|| format!("cannot read {}", shown(&file)))?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}

/// A short file name for these parts.
pub fn key(parts: &[&str]) -> String {
    let digest = Sha256::digest(parts.join("\0"));
    let bytes = digest.iter().take(KEY_LENGTH / 2);
    bytes.map(|byte| format!("{byte:02x}")).collect()
}

/// Shows `doctor` that the agent calls its hook, and now and then drops old calls.
pub fn note_call(agent: &str) {
    let Ok(folder) = folder() else { return };
    let period = |time: SystemTime| {
        let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        since.as_secs() / TIDIED_EVERY_SECONDS
    };
    let (file, now) = (folder.join(agent), SystemTime::now());
    if modified(&file).map(period) != Some(period(now)) {
        for call in fs::read_dir(folder.join(CALLS))
            .into_iter()
            .flatten()
            .flatten()
        {
            if modified(&call.path()).is_some_and(|time| time + KEPT_FOR < now) {
                _ = fs::remove_file(call.path());
            }
        }
    }
    _ = replace(&file, b"");
}

pub fn last_call(agent: &str) -> Option<SystemTime> {
    modified(&folder().ok()?.join(agent))
}

pub fn store() -> anyhow::Result<PathBuf> {
    let bound = BoundPolicy::new(Policy::default(), Start::here()?);
    let store = bound.store().map(Path::to_owned);
    store.context("neither XDG_STATE_HOME nor HOME is set")
}

fn process_namespace() -> Option<PathBuf> {
    fs::read_link("/proc/self/ns/pid").ok()
}

fn folder() -> anyhow::Result<PathBuf> {
    Ok(store()?.join("hooks"))
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// A reader finds the old content or the new.
fn replace(file: &Path, content: &[u8]) -> io::Result<()> {
    // Renaming over a file makes ext4 write the new one out, which takes a millisecond.
    if fs::read(file).is_ok_and(|old| old == content) {
        return fs::File::open(file)?.set_modified(SystemTime::now());
    }
    let folder = file.parent().unwrap_or(file);
    let mut folders = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut draft, content)?;
    Ok(draft.persist(file).map(drop)?)
}
