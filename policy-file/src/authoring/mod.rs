//! Help with writing policies: what the `gofence policy` subcommands print.

mod describe;
mod fold;
mod ini;
mod learn;
mod lint;
mod safecmd;
mod schema;
mod scope;
mod show;
#[cfg(test)]
mod tests;
mod write;

pub use describe::describe;
pub use learn::{Attempt, CommandJudge, Learner};
pub use lint::lint;
pub use safecmd::import_safecmd;
pub use schema::schema;
pub use show::show;

use std::collections::HashSet;

use crate::load::entry::{Entry, List};
use crate::load::presets;
use gofence_policy_core::{Origin, Policy, Rule};

/// Policy text made from another source, and what could not go into it.
#[derive(Debug)]
pub struct Proposal {
    pub yaml: String,
    /// One line each, safe to print. The YAML ends with them too, as comments.
    pub left_out: Vec<String>,
}

pub fn preset_names() -> Vec<&'static str> {
    presets::names()
}

/// A commented policy to start from. `schema` is the name of the JSON Schema's file beside it.
pub fn template(preset: &str, schema: Option<&str>) -> String {
    let modeline = schema
        .map(|name| format!("# yaml-language-server: $schema=./{name}\n"))
        .unwrap_or_default();
    modeline
        + &include_str!("template.yaml")
            .replace("extends: workspace", &format!("extends: {preset}"))
}

/// A policy of this one rule, so that nothing is written that would not load.
fn try_rule(list: List, text: &str) -> Result<Policy, String> {
    let mut policy = Policy::default();
    let origin = Origin::Flag("proposal".into());
    list.add(&mut policy, &Entry::of(text), origin)?;
    Ok(policy)
}

fn is_from<P>(rule: &Rule<P>, preset: &str) -> bool {
    matches!(&rule.origin, Origin::Preset { name, .. } if **name == *preset)
}

/// Each text once, where it first stands.
fn unique(mut texts: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.retain(|text| seen.insert(text.clone()));
    texts
}
