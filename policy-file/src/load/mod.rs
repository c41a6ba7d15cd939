//! YAML, presets and per-call flags in, a [`Policy`] out.
//!
//! `source` or `project` picks the file or preset, and `chain` follows its `extends`. Each file passes through
//! `encoding`, `yaml` and `layout`, and `draft` lays its keys over what came before. `changes` comes last.
//! Whatever could drop or narrow a rule without the user knowing is an error.

mod blocklist;
mod chain;
mod changes;
mod draft;
pub(crate) mod encoding;
pub(crate) mod entry;
pub(crate) mod expand;
mod hooked;
mod host_sets;
pub(crate) mod keys;
mod layout;
mod mistaken;
pub(crate) mod presets;
pub mod project;
mod source;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod tree;
mod trust;
pub(crate) mod units;
mod values;
mod yaml;

use std::path::PathBuf;

use serde_saphyr::granit_parser;

pub use changes::{Allowances, Changes, Narrowing};
pub use hooked::{AgentsFolder, load_for_hook};
pub use source::named_by_variable;

use draft::Draft;
use gofence_policy_core::text::visible;
use gofence_policy_core::{Policy, Start, folders};
use presets::Preset;
use project::Place;
use source::Source;

/// Which policy to load, and what this call changes in it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A file or a preset's name. Without it: `GOFENCE_POLICY`, the project's trusted policy, the
    /// user's config folder, or `workspace`.
    pub policy: Option<PathBuf>,
    /// Refuse a relative file. Go starts its tools in folders that the user does not choose.
    pub absolute_only: bool,
    pub changes: Changes,
    pub narrowing: Narrowing,
}

#[derive(Debug)]
pub struct Loaded {
    pub policy: Policy,
    /// Each starts with its file and line, and is safe to print.
    pub warnings: Vec<String>,
    /// The file's path, `project policy PATH` or `preset NAME`.
    pub source: String,
}

/// The text names the place, the cause and the fix, and is safe to print.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("bad policy: {}", printable(.0))]
    Policy(String),
    /// A per-call change or a narrowing.
    #[error("{}", printable(.0))]
    Flag(String),
}

pub fn load(request: &Request) -> Result<Loaded, LoadError> {
    load_with(request, &Allowances::default())
}

pub fn load_with(request: &Request, allowances: &Allowances) -> Result<Loaded, LoadError> {
    let mut draft = Draft::default();
    let source =
        apply_chosen(request, &presets::WORKSPACE, &mut draft).map_err(LoadError::Policy)?;
    request.changes.apply(&mut draft).map_err(LoadError::Flag)?;
    allowances.apply(&mut draft).map_err(LoadError::Flag)?;
    if draft.policy.disabled && !request.narrowing.is_empty() {
        // The narrowing is a layer of its own, so it holds where the policy is switched off.
        draft = Draft::default();
        chain::apply(&Source::Preset(&presets::OPEN), &mut draft).map_err(LoadError::Policy)?;
    }
    request
        .narrowing
        .apply(&mut draft)
        .map_err(LoadError::Flag)?;
    Ok(finish(draft, &source))
}

/// Lays the policy that ranks first into `draft`, and gives its name.
fn apply_chosen(
    request: &Request,
    default: &'static Preset,
    draft: &mut Draft,
) -> Result<String, String> {
    let source = match Source::asked_for(request)? {
        Some(source) => source,
        None => match apply_projects(request, draft)? {
            Some(name) => return Ok(name),
            None => Source::of_user(default)?,
        },
    };
    chain::apply(&source, draft)?;
    Ok(source.to_string())
}

fn apply_projects(request: &Request, draft: &mut Draft) -> Result<Option<String>, String> {
    // A folder that was removed is in no project.
    let Ok(start) = Start::here() else {
        return Ok(None);
    };
    let found = Place::new(start.clone()).apply(draft)?;
    // An MCP client starts its servers anywhere, and names the project with `--workspace`.
    let named = request.changes.workspace.as_deref();
    let Some(Ok(folder)) = named.filter(|_| found.is_none()).map(changes::workspace) else {
        return Ok(found);
    };
    let found = Place::new(Start { folder, ..start }).apply(draft)?;
    draft.warnings.dedup();
    Ok(found)
}

fn finish(mut draft: Draft, source: &str) -> Loaded {
    let mut policy = draft.policy;
    let audit_log = policy.audit.as_ref().map(|audit| audit.file.to_path_buf());
    let own = [
        audit_log,
        folders::default_policy(),
        std::env::current_exe().ok(),
        folders::cache(),
    ];
    draft.files.extend(own.into_iter().flatten());
    for path in draft.files.into_iter().map(Into::into) {
        if !policy.protected.contains(&path) {
            policy.protected.push(path);
        }
    }
    let warnings = draft.warnings.iter().map(|text| printable(text)).collect();
    Loaded {
        policy,
        warnings,
        source: printable(source),
    }
}

/// What `@registries` stands for.
pub(crate) fn registries() -> Vec<String> {
    host_sets::members("@registries").unwrap_or_default()
}

/// Messages quote the user's text, which may be huge or hold control characters.
pub(crate) fn printable(message: &str) -> String {
    const KEPT: usize = 500;
    let length = message.chars().count();
    if length <= 2 * KEPT {
        return visible(message).into_owned();
    }
    let head: String = message.chars().take(KEPT).collect();
    let tail: String = message.chars().skip(length - KEPT).collect();
    visible(&format!("{head}…{tail}")).into_owned()
}
