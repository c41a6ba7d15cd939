//! Codex's `config.toml`, which says which hooks it trusts and what its own sandbox may write.

use std::path::{Path, PathBuf};

use anyhow::Context;
use gofence_policy_core::real;
use serde_json::json;
use sha2::{Digest, Sha256};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::FACTS;
use crate::outcome::shown;
use crate::setup::{Handler, Installed, Setup, read_text, unusable};

/// Tells gofence's records of trust from the user's.
const MARK: &str = " # gofence setup";
const STATE: [&str; 2] = ["hooks", "state"];
const SANDBOX: [&str; 1] = ["sandbox_workspace_write"];
const WRITABLE: &str = "writable_roots";
const HASH: &str = "trusted_hash";

pub fn set_up(setup: &mut Setup) -> anyhow::Result<()> {
    let (file, before, mut config) = read()?;
    let store = crate::hook::store()?.to_string_lossy().into_owned();
    let edited = edit(&mut config, setup, &store);
    edited.ok_or_else(|| unusable(&file, "its hooks or writable_roots have an unknown form"))?;
    let mut text = config.to_string();
    if before.contains("\r\n") {
        text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if before.starts_with('\u{feff}') {
        text.insert(0, '\u{feff}');
    }
    if text != before {
        let why = "trusts this hook, as /hooks would, and lets Codex's sandbox write undo's store";
        setup.write_file(&file, text, why);
    }
    Ok(())
}

fn edit(config: &mut DocumentMut, setup: &Setup, store: &str) -> Option<()> {
    let prefix = format!("{}:", key_path(setup.settings.path()).display());
    let wanted: Vec<_> = (setup.settings.handlers(&FACTS).iter())
        .map(|handler| (key(setup.settings.path(), handler), hash(handler)))
        .collect();
    let old: Vec<_> = (setup.replaced.iter())
        .map(|handler| key(setup.settings.path(), handler))
        .collect();
    let state = table(config, &STATE)?;
    let is_stale = |key: &str, entry: &Item| {
        (key.starts_with(&prefix) && is_marked(entry) || old.iter().any(|it| it == key))
            && wanted.iter().all(|(it, _)| it != key)
    };
    let stale = state.iter().filter(|(key, entry)| is_stale(key, entry));
    for key in Vec::from_iter(stale.map(|(key, _)| key.to_owned())) {
        state.remove(&key);
    }
    for (key, hash) in wanted {
        let entry = state.entry(&key).or_insert(Table::new().into());
        let entry = entry.as_table_mut()?;
        entry.insert(HASH, Value::from(hash).decorated(" ", MARK).into());
    }
    let is_used = state.iter().any(|(_, entry)| is_marked(entry));
    let sandbox = table(config, &SANDBOX)?;
    let roots = sandbox.entry(WRITABLE).or_insert(Array::new().into());
    let roots = roots.as_array_mut()?;
    let position = roots.iter().position(|it| it.as_str() == Some(store));
    match position {
        None if is_used => roots.push(store),
        Some(position) if !is_used => _ = roots.remove(position),
        _ => {}
    }
    if roots.is_empty() {
        sandbox.remove(WRITABLE);
    }
    Some(())
}

/// A table that is made or emptied here leaves no heading behind, unless a comment stands above that.
fn table<'a>(config: &'a mut DocumentMut, names: &[&str]) -> Option<&'a mut dyn TableLike> {
    let mut item = config.as_item_mut();
    for name in names {
        let mut new = Table::new();
        new.set_implicit(true);
        item = item.as_table_like_mut()?.entry(name).or_insert(new.into());
    }
    if let Some(table) = item.as_table_mut().filter(|it| !it.is_empty()) {
        let comment = table.decor().prefix().and_then(|it| it.as_str());
        let has_comment = comment.is_some_and(|it| it.contains('#'));
        table.set_implicit(!has_comment);
    }
    item.as_table_like_mut()
}

fn is_marked(entry: &Item) -> bool {
    let comment = || entry.get(HASH)?.as_value()?.decor().suffix()?.as_str();
    comment() == Some(MARK)
}

pub fn obstacle(installed: &Installed) -> anyhow::Result<Option<String>> {
    let (file, _, config) = read()?;
    let at = |names: &[&str]| (names.iter()).try_fold(config.as_item(), |it, name| it.get(name));
    let is_off = |names: &[&str]| at(names).and_then(Item::as_bool) == Some(false);
    if is_off(&["features", "hooks"]) || is_off(&["features", "codex_hooks"]) {
        return Ok(Some(format!("{} switches hooks off", shown(&file))));
    }
    for handler in installed.settings.handlers(&FACTS) {
        let key = key(installed.settings.path(), &handler);
        if at(&["hooks", "state", &key, HASH]).and_then(Item::as_str) != Some(&hash(&handler)) {
            let again = installed.again(&super::Codex);
            return Ok(Some(format!(
                "Codex does not trust the hook. {again}, or trust it under /hooks in Codex"
            )));
        }
        if is_off(&["hooks", "state", &key, "enabled"]) {
            return Ok(Some("it is switched off under /hooks in Codex".into()));
        }
    }
    let level = |folder: &Path| at(&["projects", folder.to_str()?, "trust_level"])?.as_str();
    let is_trusted = |project: &Path| project.ancestors().find_map(level) == Some("trusted");
    let untrusted = installed.project.filter(|project| !is_trusted(project));
    Ok(untrusted.map(|_| "Codex reads a project's hooks only once you trust the project".into()))
}

fn read() -> anyhow::Result<(PathBuf, String, DocumentMut)> {
    let folder = FACTS.users_folder().context("HOME is not set")?;
    let file = folder.join("config.toml");
    let text = read_text(&file)?.unwrap_or_default();
    let config = text.parse().map_err(|error| unusable(&file, error))?;
    Ok((file, text, config))
}

/// Codex follows links in `CODEX_HOME`, and in no other part of the path.
fn key_path(hooks: &Path) -> PathBuf {
    let moved = super::super::absolute_variable(FACTS.moved_by.0);
    match moved.filter(|folder| hooks.parent() == Some(folder)) {
        Some(folder) => real(&folder).join(FACTS.settings),
        None => hooks.to_owned(),
    }
}

fn key(hooks: &Path, handler: &Handler) -> String {
    let (file, event) = (key_path(hooks), event_name(handler));
    let (group, position) = handler.place;
    format!("{}:{event}:{group}:{position}", file.display())
}

/// What Codex's `hooks/list` calls `currentHash`: that of the hook alone, as compact JSON with sorted keys.
fn hash(handler: &Handler) -> String {
    let mut hook = handler.fields.clone();
    hook["async"] = false.into();
    let mut identity =
        json!({"event_name": event_name(handler), "hooks": [hook], "matcher": handler.matcher});
    identity.sort_all_objects();
    let digest = Sha256::digest(identity.to_string());
    let digits: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{digits}")
}

fn event_name(handler: &Handler) -> &'static str {
    match handler.event == FACTS.before {
        true => "pre_tool_use",
        false => "post_tool_use",
    }
}
