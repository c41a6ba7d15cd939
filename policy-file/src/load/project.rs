//! A project's own policy. A repository may come from anyone, so its file is not even opened until
//! the user trusts it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::draft::Draft;
use super::source::{self, Source};
use super::trust::{self, Contents, Record, Records};
use super::{LoadError, Loaded, chain};
use gofence_policy_core::{BoundPolicy, Policy, Start, clean, resolve, work_tree_root};

pub const FILE: &str = ".gofence.yaml";
const LABEL: &str = "project policy";

/// A folder from which a project's policy is looked for.
pub struct Place {
    /// Resolved through links, as `home` is.
    folder: PathBuf,
    home: Option<PathBuf>,
    git_root: Option<PathBuf>,
    records: Option<Records>,
}

/// What [`Place::trust`] recorded.
pub struct Trusted {
    pub loaded: Loaded,
    pub files: Vec<PathBuf>,
}

impl Place {
    pub fn new(start: Start) -> Self {
        let real = |path| Some(resolve(path, true, None).ok()?.path);
        let home = start.home.as_deref().and_then(real);
        let bound = BoundPolicy::new(Policy::default(), start);
        Self {
            folder: bound.workspace().to_owned(),
            git_root: work_tree_root(bound.workspace(), home.as_deref()).map(Path::to_owned),
            records: bound.store().map(Records::in_store),
            home,
        }
    }

    pub fn git_root(&self) -> Option<&Path> {
        self.git_root.as_deref()
    }

    fn top(&self) -> &Path {
        self.git_root().unwrap_or(&self.folder)
    }

    /// The nearest first.
    fn folders(&self) -> impl Iterator<Item = &Path> {
        let within = |folder: &&Path| folder.starts_with(self.top());
        self.folder.ancestors().take_while(within)
    }

    /// Whether the user may have trusted any project at all.
    pub fn may_trust_any(&self) -> bool {
        self.records.as_ref().is_some_and(Records::may_exist)
    }

    /// Lays the nearest trusted policy into `draft`, and gives its name. One that is not trusted
    /// hides none above it, or planting a file would lift the project's rules.
    pub(super) fn apply(&self, draft: &mut Draft) -> Result<Option<String>, String> {
        let records = self.records.as_ref().filter(|records| records.may_exist());
        for folder in self.folders() {
            let file = folder.join(FILE);
            let is_there = file.symlink_metadata().is_ok();
            match records.map(|records| (records, records.has(folder))) {
                Some((records, Ok(true))) => {
                    self.apply_recorded(records, folder, draft)?;
                    return Ok(Some(name(folder)));
                }
                Some((_, Err(error))) if is_there => return Err(unknown(folder, &error)),
                _ if is_there => draft.warnings.push(format!(
                    "{} is ignored, since it is not trusted. \
                     To use it, the user must read it and run `gofence policy trust`",
                    file.display()
                )),
                _ => {}
            }
        }
        if let Some(outer) = records.and_then(|records| self.trusted_outside(records)) {
            draft.warnings.push(format!(
                "{} does not hold in {}, which is a git work tree of its own. To use it, name it with --policy",
                outer.join(FILE).display(),
                self.top().display()
            ));
        }
        Ok(None)
    }

    /// The trusted project around a submodule, a worktree or a clone.
    fn trusted_outside(&self, records: &Records) -> Option<&Path> {
        let above = self.git_root()?.parent()?;
        let root = work_tree_root(above, self.home.as_deref())?;
        let mut folders = above.ancestors().take_while(|it| it.starts_with(root));
        folders.find(|folder| records.has(folder).unwrap_or(false))
    }

    fn apply_recorded(
        &self,
        records: &Records,
        folder: &Path,
        draft: &mut Draft,
    ) -> Result<(), String> {
        let outdated = |cause: String| {
            format!(
                "the policy of {} was trusted, but {cause}. Ask the user to look at it and, in that folder, \
                 run `gofence policy trust`, or `gofence policy trust --revoke` to do without it",
                folder.display()
            )
        };
        let record = records.read(folder);
        let record = record.map_err(|error| unknown(folder, &error))?;
        let record = Record::parse(&record).map_err(|cause| outdated(cause.into()))?;
        let contents = record.unchanged_contents(folder).map_err(outdated)?;
        self.lay(folder, draft, &mut |path| {
            let bytes = contents.get(path).cloned();
            bytes.ok_or_else(|| outdated(format!("{} was no part of it", path.display())))
        })
    }

    fn lay(&self, folder: &Path, draft: &mut Draft, read: chain::Read) -> Result<(), String> {
        chain::apply_with(&Source::File(folder.join(FILE)), draft, read)?;
        // From a subfolder, `./secrets` must still mean the folder beside the file.
        let holds_home = folder.parent().is_none()
            || (self.home.as_ref()).is_some_and(|home| home.starts_with(folder));
        if draft.policy.workspace.is_none() && !draft.policy.workspace_is_git_root && !holds_home {
            draft.set_workspace(Some(folder.to_owned()));
        }
        // An approver runs outside the sandbox, so its files in the project count as policy.
        for (position, word) in draft.policy.approver.iter_mut().enumerate() {
            let path = clean(&folder.join(&word));
            let is_script = match position {
                0 => Path::new(word).is_absolute(),
                _ => path.is_file(),
            };
            if is_script && path.starts_with(self.top()) {
                read(&path)?;
                let name = path.to_str().ok_or("approver: its path is not UTF-8")?;
                name.clone_into(word);
                draft.files.push(path);
            }
        }
        Ok(())
    }

    /// Records the nearest file as it is now, if it loads.
    pub fn trust(&self) -> Result<Trusted, LoadError> {
        let has = |name: &str, folder: &Path| fs::symlink_metadata(folder.join(name)).is_ok();
        let Some(folder) = self.folders().find(|folder| has(FILE, folder)) else {
            let fix = match self.folders().any(|folder| has(".gofence.yml", folder)) {
                true => "Rename .gofence.yml to that",
                false => "`gofence policy init .gofence.yaml --extends agent` writes one",
            };
            return Err(LoadError::Flag(format!(
                "there is no {FILE} {}. {fix}",
                self.reach()
            )));
        };
        let (mut draft, mut contents) = (Draft::default(), Contents::new());
        let mut read = |path: &Path| {
            let bytes = trust::read_file(path).map_err(|it| source::unreadable(path, &it))?;
            Ok(contents.entry(path.to_owned()).or_insert(bytes).clone())
        };
        self.lay(folder, &mut draft, &mut read)
            .map_err(LoadError::Policy)?;
        let written = self
            .records()?
            .write(folder, &Record::of(folder, &contents));
        written.map_err(unwritable)?;
        Ok(Trusted {
            loaded: super::finish(draft, &name(folder)),
            files: contents.into_keys().collect(),
        })
    }

    /// Forgets the nearest trusted file, which need not exist any more, and gives its path.
    pub fn revoke(&self) -> Result<Option<PathBuf>, LoadError> {
        let records = self.records()?;
        for folder in self.folders() {
            if records.has(folder).map_err(unwritable)? {
                records.remove(folder).map_err(unwritable)?;
                return Ok(Some(folder.join(FILE)));
            }
        }
        Ok(None)
    }

    fn records(&self) -> Result<&Records, LoadError> {
        let missing = || unwritable(io::Error::other("neither XDG_STATE_HOME nor HOME is set"));
        self.records.as_ref().ok_or_else(missing)
    }

    fn reach(&self) -> String {
        match self.git_root() {
            Some(root) if root != self.folder => {
                format!("from {} up to {}", self.folder.display(), root.display())
            }
            _ => format!("in {}", self.folder.display()),
        }
    }
}

/// Whether `loaded` is a project's policy that was found, and not named.
pub fn is_source_of(loaded: &Loaded) -> bool {
    loaded.source.starts_with(LABEL)
}

fn name(folder: &Path) -> String {
    format!("{LABEL} {}", folder.join(FILE).display())
}

fn unknown(folder: &Path, error: &io::Error) -> String {
    format!(
        "cannot tell whether {} is trusted, since the records cannot be read ({error}). Inside a sandbox \
         they never can: name the policy with --policy or GOFENCE_POLICY",
        folder.join(FILE).display()
    )
}

fn unwritable(error: io::Error) -> LoadError {
    LoadError::Flag(format!("cannot change the records of trust: {error}"))
}
