//! A policy bound to the place where a program starts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, io, process};

use crate::paths::{Index, TempFolder, git_folders, work_tree_root};
use crate::{Policy, folders, resolve};

/// All that a policy takes from its surroundings, read once. Paths are absolute.
#[derive(Clone, Debug)]
pub struct Start {
    pub folder: PathBuf,
    pub home: Option<PathBuf>,
    /// The system's temp folder.
    pub temp: PathBuf,
    /// The starting `PATH`.
    pub search_path: OsString,
    /// The run's scratch folder, which need not exist yet.
    pub scratch: PathBuf,
    /// The links that patterns' fixed prefixes passed when the program started, if that was a while
    /// ago. A link that the program made since then must not move a rule.
    pub links: Option<Vec<PathBuf>>,
}

impl Start {
    pub fn here() -> io::Result<Self> {
        let folder = env::current_dir().map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot tell the current folder: {error}"),
            )
        })?;
        let temp = Some(env::temp_dir())
            .filter(|temp| !temp.as_os_str().is_empty())
            .unwrap_or_else(|| "/tmp".into());
        let temp = folder.join(temp);
        // What a sandboxed program starts shares its temp and scratch folders.
        let (temp, scratch) = match temp.ancestors().nth(2) {
            Some(outer) if folders::scratch_owner(&temp).is_some() => (outer.to_owned(), temp),
            _ => {
                let nanos = SystemTime::now()
                    .duration_since(UNIX_EPOCH)
                    .unwrap_or_default()
                    .subsec_nanos();
                let scratch =
                    folders::scratch_parent(&temp).join(format!("{:x}-{nanos:x}", process::id()));
                (temp, scratch)
            }
        };
        let search_path = env::var_os("PATH").unwrap_or_default();
        Ok(Self {
            folder,
            home: folders::home(),
            temp,
            search_path,
            scratch,
            links: None,
        })
    }
}

pub struct BoundPolicy {
    policy: Policy,
    start: Start,
    workspace: PathBuf,
    workspace_key: String,
    scratch: Option<PathBuf>,
    stores: Vec<PathBuf>,
    index: OnceLock<Index>,
    git_folders: OnceLock<Vec<PathBuf>>,
    skip_index: OnceLock<Index>,
    temp_folders: OnceLock<Vec<TempFolder>>,
    pub(crate) shared_temp: OnceLock<Vec<PathBuf>>,
}

impl BoundPolicy {
    pub fn new(policy: Policy, start: Start) -> Self {
        Self::with_state_home(policy, start, folders::state_home().as_deref())
    }

    /// With an absolute `state_home`, or none, in the place of this process's `XDG_STATE_HOME`.
    pub fn with_state_home(policy: Policy, mut start: Start, state_home: Option<&Path>) -> Self {
        let mut workspace = real(policy.workspace.as_deref().unwrap_or(&start.folder));
        if policy.workspace.is_none() && policy.workspace_is_git_root {
            let home = start.home.as_deref().map(real);
            workspace = work_tree_root(&workspace, home.as_deref())
                .unwrap_or(&workspace)
                .to_owned();
        }
        let workspace_key = folders::workspace_key(&workspace);
        // An inherited scratch folder is the only one that the sandbox around this one allows.
        if policy.temp.lasting && !folders::is_inherited(&start.scratch) {
            start
                .scratch
                .set_file_name(format!("{:x}-{workspace_key}", folders::LASTING_OWNER));
        }
        // Only the temp folder is resolved: a link planted in place of the scratch folder must not widen it.
        let scratch = (!policy.open && !policy.disabled).then(|| {
            match start.scratch.strip_prefix(&start.temp) {
                Ok(rest) => real(&start.temp).join(rest),
                Err(_) => start.scratch.clone(),
            }
        });
        Self {
            stores: folders::stores(state_home, start.home.as_deref()),
            policy,
            start,
            workspace,
            workspace_key,
            scratch,
            index: OnceLock::new(),
            git_folders: OnceLock::new(),
            skip_index: OnceLock::new(),
            temp_folders: OnceLock::new(),
            shared_temp: OnceLock::new(),
        }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    /// Resolved through links.
    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// A short name for the workspace, which marks its temp files.
    pub fn workspace_key(&self) -> &str {
        &self.workspace_key
    }

    /// No shell expands a `~` that was quoted, or passed by a harness.
    pub fn expand_home(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.start().home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.to_owned(),
        }
    }

    /// Where the scratch folder really is; `start().scratch` is the name for `TMPDIR`. `None` under `open`.
    pub fn scratch(&self) -> Option<&Path> {
        self.scratch.as_deref()
    }

    /// Undo's store, which need not exist yet. No rule makes it readable or writable.
    pub fn store(&self) -> Option<&Path> {
        self.stores.first().map(PathBuf::as_path)
    }

    pub(crate) fn stores(&self) -> &[PathBuf] {
        &self.stores
    }

    /// Resolves the rules now. Call it before anything runs that could move a link.
    pub fn prepare(&self) {
        self.index();
        self.git_folders();
        self.shared_temp_folders();
    }

    /// The folders that `git` alone may write: those of the repository that holds a writable workspace.
    pub fn git_folders(&self) -> &[PathBuf] {
        self.git_folders.get_or_init(|| {
            if self.writes_workspace() {
                git_folders(&self.workspace)
            } else {
                Vec::new()
            }
        })
    }

    /// Whether the workspace was defaulted to the home folder or above, and so is not writable.
    pub fn workspace_holds_home(&self) -> bool {
        let is_within = |home| real(home).starts_with(&self.workspace);
        self.policy.workspace.is_none()
            && (self.workspace.parent().is_none()
                || self.start.home.as_deref().is_some_and(is_within))
    }

    pub(crate) fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(self))
    }

    pub(crate) fn skip_index(&self) -> &Index {
        self.skip_index.get_or_init(|| Index::of_skips(self))
    }

    pub(crate) fn temp_folders(&self) -> &[TempFolder] {
        self.temp_folders
            .get_or_init(|| TempFolder::all(&self.start))
    }
}

/// Where `path` leads, or the path itself if that cannot be told.
pub fn real(path: &Path) -> PathBuf {
    resolve(path, true, None).map_or_else(|_| path.to_owned(), |resolved| resolved.path)
}
