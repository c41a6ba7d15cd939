//! Installs the hook in an agent's settings, removes it, and tells whether it is in force.

mod files;
mod settings;
mod status;

use std::env;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;

use self::files::Change;
use crate::hook::{self, Hook};
use crate::outcome::{bad_input, shown};

pub use files::{read_text, unusable};
pub use settings::{Handler, Settings};
pub use status::{Installed, status};

/// One call of `gofence setup`. Nothing is written until every file has been read and understood.
pub struct Setup {
    pub is_removal: bool,
    /// `None` for the user's own settings.
    pub project: Option<PathBuf>,
    /// The agent's folder there.
    pub folder: PathBuf,
    /// The hook is already added to these, or taken out.
    pub settings: Settings,
    /// gofence's entries as they were before.
    pub replaced: Vec<Handler>,
    pub program: PathBuf,
    /// How a shell starts the hook.
    pub invocation: String,
    changes: Vec<Change>,
    notes: Vec<String>,
}

/// Gives the report.
pub fn carry_out(hook: Hook, is_removal: bool) -> anyhow::Result<String> {
    let facts = hook.agent.facts();
    if cfg!(windows) {
        let instead = "Use `gofence mcp`, or run the agent under WSL";
        return Err(bad_input(format!("hooks need Linux or macOS. {instead}")));
    }
    let here = env::current_dir().context("cannot tell the current folder")?;
    let folder = match hook.is_projects {
        true => here.join(facts.folder),
        false => facts.users_folder().context("HOME is not set")?,
    };
    let program = hook::own_path()?;
    // A project's settings are shared with machines on which gofence lies elsewhere.
    let named = hook::bare_name(&program).filter(|_| hook.is_projects);
    let settings = Settings::read(&folder.join(facts.settings))?;
    let mut setup = Setup {
        is_removal,
        project: hook.is_projects.then(|| here.clone()),
        invocation: hook::invocation(named.unwrap_or(&program), hook),
        replaced: settings.handlers(facts),
        settings,
        folder,
        program,
        changes: Vec::new(),
        notes: Vec::new(),
    };
    match is_removal {
        true => setup.settings.remove_hook(facts),
        false => setup.settings.add_hook(facts, &setup.invocation)?,
    }
    let earlier = setup.replaced.first().and_then(Handler::policy);
    if let Some(earlier) = earlier.filter(|it| Some(*it) != hook.policy).map(shown) {
        setup.note(format!("the hook no longer has --policy {earlier}."));
    }
    if hook.is_projects {
        setup.note("commit or ignore these files. The policy guards them, so `git stash -u` fails while they are untracked.");
    }
    hook.agent.set_up(&mut setup)?;
    let mut report = setup.commit()?;
    let (title, file) = (facts.title, shown(setup.settings.path()));
    if is_removal {
        let verdict = match setup.replaced.is_empty() {
            true => format!("{file} has no hook of gofence's."),
            false => format!("The hook is removed. Restart {title}."),
        };
        return Ok(report + &verdict + "\n");
    }
    let installed = Installed {
        settings: &setup.settings,
        project: setup.project.as_deref(),
        here: &here,
    };
    match installed.check(hook.agent) {
        Ok(policy) => writeln!(
            report,
            "{title}'s commands and file tools pass gofence from its next start, under {policy}."
        )?,
        Err(why) => writeln!(report, "The hook is installed, but NOT LIVE here: {why}.")?,
    }
    for note in &setup.notes {
        writeln!(report, "Note: {note}")?;
    }
    Ok(report)
}

impl Setup {
    /// `purpose` is for the report.
    pub fn write_file(&mut self, path: &Path, text: String, purpose: &'static str) {
        self.changes.push(Change::write(path, text, purpose));
    }

    pub fn write_program(&mut self, path: &Path, text: String, purpose: &'static str) {
        let change = Change::write(path, text, purpose).executable();
        self.changes.push(change);
    }

    pub fn remove_file(&mut self, path: &Path) {
        self.changes.push(Change::remove(path));
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.push(text.into());
    }

    /// The settings are switched last, or else first, so that they never name what is not there.
    fn commit(&mut self) -> anyhow::Result<String> {
        if let Some(text) = self.settings.changed_text() {
            let change = Change::write(self.settings.path(), text, "the hook");
            let at = if self.is_removal {
                0
            } else {
                self.changes.len()
            };
            self.changes.insert(at, change);
        }
        let report = files::commit(&self.changes, self.is_removal)?;
        Ok(match report.is_empty() && !self.is_removal {
            true => format!("{} is already set up.\n", shown(self.settings.path())),
            false => report,
        })
    }
}
