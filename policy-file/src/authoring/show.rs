//! The effective policy as one YAML file that loads to the same rules.
//!
//! It names no file or line, so two policies that mean the same show the same.

use std::collections::HashSet;
use std::path::Path;

use super::write::{Yaml, scalar};
use crate::load::entry::{List, Listed, written};
use crate::load::{keys, units};
use gofence_policy_core::Policy;

pub fn show(policy: &Policy) -> String {
    let mut yaml = Yaml::default();
    yaml.comment(
        "The effective policy. \"!*\" clears a list, so every entry in force stands here.",
    );
    yaml.field("extends", if policy.open { "open" } else { "locked" });
    yaml.field("enabled", !policy.disabled);
    yaml.field("mode", keys::MODES[policy.mode as usize]);
    if let Some(workspace) = &policy.workspace {
        yaml.field("workspace", path(workspace));
    } else if policy.workspace_is_git_root {
        yaml.field("workspace", scalar(keys::GIT_ROOT));
    }
    yaml.field("allowNetwork", policy.allow_network);
    for &(key, list) in List::ALL
        .iter()
        .filter(|(_, list)| *list != List::SkipPaths)
    {
        let entries = list.entries(policy);
        if list == List::AllowedHosts && policy.allow_network {
            sockets(&mut yaml, policy);
        } else if needs_its_guards(list, &entries) {
            yaml.line(format!("{key}:"));
            yaml.comment("Inherited, because they hold in spite of the exceptions below:");
            let (guards, own) = entries.split_at(entries.partition_point(is_from_preset));
            for guard in guards {
                yaml.comment(&format!("- {}", written(guard)));
            }
            items(&mut yaml, own);
        } else if entries.is_empty() {
            yaml.line(format!("{key}: [\"!*\"]"));
        } else {
            yaml.line(format!("{key}:\n  - \"!*\""));
            items(&mut yaml, &entries);
        }
    }
    imports(&mut yaml, policy);
    yaml.field("allowSignals", policy.allow_signals);
    yaml.field("fetchModules", policy.fetch_modules);
    yaml.field("interactive", policy.interactive);
    yaml.list("approver", &policy.approver);
    yaml.line("limits:");
    for (key, amount, _) in units::show_limits(&policy.limits) {
        yaml.line(format!("  {key}: {}", amount.as_deref().unwrap_or("none")));
    }
    if let Some(audit) = &policy.audit {
        yaml.line("audit:");
        yaml.field("  file", path(&audit.file));
        yaml.field("  detail", keys::DETAILS[audit.detail as usize]);
    }
    let confinement = keys::CONFINEMENTS[policy.confinement as usize];
    yaml.field("confinement", scalar(confinement));
    undo(&mut yaml, policy);
    yaml.field("allowDotenv", policy.allow_dotenv);
    yaml.field("allowToolCredentials", policy.allow_tool_credentials);
    yaml.field("allowUnknownTargets", policy.allow_unknown_targets);
    yaml.line("temp:");
    yaml.field("  lasting", policy.temp.lasting);
    yaml.field("  allowNewNames", policy.temp.allow_new_names);
    yaml.line("jobs:");
    yaml.field("  enabled", policy.jobs.enabled);
    amounts(&mut yaml, units::show_job_limits(&policy.jobs));
    yaml.finish()
}

fn undo(yaml: &mut Yaml, policy: &Policy) {
    yaml.line("undo:");
    yaml.field(
        "  mode",
        scalar(keys::UNDO_MODES[policy.undo.mode as usize]),
    );
    let mut list = Yaml::default();
    list.line("skipPaths:\n  - \"!*\"");
    items(&mut list, &List::SkipPaths.entries(policy));
    for line in list.finish().lines() {
        yaml.line(format!("  {line}"));
    }
    amounts(yaml, units::show_undo_limits(&policy.undo));
    yaml.field("  announce", policy.undo.announce);
}

fn amounts(yaml: &mut Yaml, amounts: impl IntoIterator<Item = (&'static str, Option<String>)>) {
    for (key, amount) in amounts {
        yaml.line(format!("  {key}: {}", amount.as_deref().unwrap_or("none")));
    }
}

fn path(path: &Path) -> String {
    scalar(&path.to_string_lossy())
}

fn is_from_preset(entry: &Listed) -> bool {
    entry.origin.is_preset()
}

/// Written out, the guards would be the user's own entries, which any later exception lifts.
fn needs_its_guards(list: List, entries: &[Listed]) -> bool {
    let own = entries.iter().filter(|entry| !is_from_preset(entry));
    matches!(
        list,
        List::DeniedPaths | List::DeniedWritePaths | List::DeniedHosts | List::DeniedEnv
    ) && entries.first().is_some_and(is_from_preset)
        && own
            .skip_while(|entry| entry.exception)
            .any(|entry| entry.exception)
}

fn items(yaml: &mut Yaml, entries: &[Listed]) {
    for group in entries.chunk_by(|a, b| a.reason == b.reason && a.hint == b.hint) {
        let texts = group.iter().map(|entry| scalar(&written(entry)));
        let Listed { reason, hint, .. } = &group[0];
        if reason.is_none() && hint.is_none() {
            texts.for_each(|text| yaml.line(format!("  - {text}")));
            continue;
        }
        match &texts.collect::<Vec<_>>()[..] {
            [text] if !text.contains([',', ';']) => yaml.line(format!("  - match: {text}")),
            texts => yaml.line(format!("  - match:\n      - {}", texts.join("\n      - "))),
        }
        for (key, text) in [("reason", reason), ("hint", hint)] {
            if let Some(text) = text {
                yaml.line(format!("    {key}: {}", scalar(text)));
            }
        }
    }
}

/// Beside `allowNetwork: true`, `allowedHosts` may hold only unix sockets, so it cannot start with "!*".
fn sockets(yaml: &mut Yaml, policy: &Policy) {
    let mut entries: Vec<_> = policy.allowed_hosts.iter().map(written).collect();
    // `open` starts the list with every socket.
    match entries.first().map(String::as_str) {
        _ if !policy.open => {}
        Some("unix:*") => _ = entries.remove(0),
        _ => entries.insert(0, "!unix:*".into()),
    }
    yaml.list("allowedHosts", entries);
}

fn imports(yaml: &mut Yaml, policy: &Policy) {
    // A map holds each key once, and the last match wins.
    let mut seen = HashSet::new();
    let mut last_first: Vec<_> = policy.imports.iter().rev().collect();
    last_first.retain(|rule| seen.insert(&rule.text));
    yaml.line(if last_first.is_empty() {
        "imports: {}"
    } else {
        "imports:"
    });
    for rule in last_first.into_iter().rev() {
        let verdict = keys::IMPORT_VERDICTS[rule.pattern.action as usize];
        yaml.line(format!("  {}: {verdict}", scalar(&rule.text)));
    }
}
