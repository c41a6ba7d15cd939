//! The server's policy. It is loaded again and again, so that a user who is asked to change it need
//! not restart.

use std::env;
use std::path::PathBuf;

use anyhow::Context;
use gofence_policy_core::Policy;
use gofence_policy_file::{Narrowing, describe};
use tokio::sync::watch;

use crate::outcome::shown;
use crate::policy_flags::PolicyFlags;

pub struct LivePolicy {
    flags: PolicyFlags,
    /// Where the server started.
    folder: Option<PathBuf>,
    at_start: Policy,
    description: watch::Sender<String>,
}

impl LivePolicy {
    /// `at_start` is what `flags` give now.
    pub fn new(flags: PolicyFlags, at_start: Policy) -> Self {
        Self {
            flags,
            folder: env::current_dir().ok(),
            description: watch::Sender::new(describe(&at_start)),
            at_start,
        }
    }

    pub fn load(&self, narrowing: Narrowing) -> anyhow::Result<Policy> {
        self.enter_folder()?;
        Ok(self.flags.loaded(narrowing)?.policy)
    }

    /// A broken policy keeps the old description; calls report it.
    pub fn refresh(&self) {
        if let Ok(policy) = self.load(Narrowing::default()) {
            let is_new = |text: &mut String| std::mem::replace(text, describe(&policy)) != *text;
            self.description.send_if_modified(is_new);
        }
    }

    /// What the tools' descriptions say is allowed.
    pub fn description(&self) -> String {
        self.description.borrow().clone()
    }

    pub fn changes(&self) -> watch::Receiver<String> {
        self.description.subscribe()
    }

    /// Goes by name. The folder that the server is in may have been removed, or moved to the trash.
    fn enter_folder(&self) -> anyhow::Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let entered = env::set_current_dir(folder);
        if entered.is_err() && self.can_do_without_folder() {
            return Ok(());
        }
        entered.with_context(|| {
            let folder = shown(folder);
            format!(
                "the user must make the folder {folder} again, or restart the server in another"
            )
        })
    }

    /// Whether the workspace is elsewhere, and the policy reads the same from there.
    fn can_do_without_folder(&self) -> bool {
        let is_same = |policy: Policy| policy.to_compiled() == self.at_start.to_compiled();
        let workspace = self.at_start.workspace.as_deref();
        workspace.is_some_and(|workspace| env::set_current_dir(workspace).is_ok())
            && (self.flags.loaded(Narrowing::default())).is_ok_and(|it| is_same(it.policy))
    }
}
