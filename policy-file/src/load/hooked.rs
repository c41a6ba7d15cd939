//! The policy as it holds for an agent's own tools.

use std::path::{Path, PathBuf};

use gofence_policy_core::{Access, Origin};

use super::draft::Draft;
use super::entry::{Entry, List};
use super::{LoadError, Loaded, Request, apply_chosen, expand, finish, presets};

/// Where an agent has its model keep plans and notes, or read long output.
pub struct AgentsFolder {
    pub root: PathBuf,
    /// A pattern for what lies beneath `root`.
    pub beneath: &'static str,
    pub access: Access,
}

/// Like [`super::load`], with `agent` as the default, and with the agent's own folders allowed.
pub fn load_for_hook(named: Option<&Path>, folders: &[AgentsFolder]) -> Result<Loaded, LoadError> {
    let request = Request {
        policy: named.map(Path::to_owned),
        ..Request::default()
    };
    let mut draft = Draft::default();
    let source = apply_chosen(&request, &presets::AGENT, &mut draft).map_err(LoadError::Policy)?;
    let policy = &mut draft.policy;
    for folder in folders {
        let list = match folder.access {
            Access::Read => List::AllowedReadPaths,
            _ => List::AllowedPaths,
        };
        let root = expand::literal_pattern(&folder.root.to_string_lossy());
        let entry = format!("{}/{}", root.trim_end_matches('/'), folder.beneath);
        let origin = Origin::Flag("the agent's own folders".into());
        (list.add(policy, &Entry::of(&entry), origin)).map_err(LoadError::Flag)?;
    }
    // An agent times its commands itself, and may move any of them to the background.
    if policy.jobs.enabled && !draft.has_own_timeout {
        policy.limits.timeout = policy.jobs.lifetime;
    }
    Ok(finish(draft, &source))
}
