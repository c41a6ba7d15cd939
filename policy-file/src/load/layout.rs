//! Finds the policy in a document: at the top, or in the sandbox section of a CPE-style config.
//!
//! The rest of such a config is the harness's and is not checked, except that a policy key or a
//! second sandbox section there is an error: its author believes that it is in force.

use std::rc::Rc;

use super::keys::{self, POLICY};
use super::tree::{Fault, Field, Node, Value};

const SECTION: [&str; 3] = ["defaults", "codeMode", "sandboxing"];
const SECTION_NAME: &str = "defaults.codeMode.sandboxing";

/// Top-level keys that mark a file as a harness's config.
const CONFIG_KEYS: [&str; 4] = ["defaults", "models", "mcpServers", "codeMode"];

/// Policy keys that a harness may well have a use of its own for.
const COMMON_WORDS: [&str; 9] = [
    "enabled",
    "extends",
    "mode",
    "workspace",
    "imports",
    "interactive",
    "limits",
    "audit",
    "undo",
];

/// Maps whose keys are the user's own names.
const FREE_FORM: [&str; 4] = ["mcpServers", "env", "headers", "patchRequest"];

/// The fields of the policy in `root`.
pub(super) fn policy_fields(root: &Node) -> Result<Rc<[Field]>, Fault> {
    let fields = as_map(root)?;
    if !CONFIG_KEYS.iter().any(|key| root.get(key).is_some()) {
        return Ok(without_anchor_holders(fields));
    }
    let section = SECTION
        .iter()
        .try_fold(root, |node, key| Some(&node.get(key)?.node));
    let in_force = section.map(as_map).transpose()?;
    check_strays(root, &mut Vec::new(), in_force.map_or(&[], |fields| fields))?;
    in_force.cloned().ok_or_else(|| {
        let message = format!(
            "this config has no sandbox section. Add the policy under `{SECTION_NAME}`, \
             or name a preset such as `workspace` in place of the file"
        );
        Fault::at(root.line, message)
    })
}

fn as_map(node: &Node) -> Result<&Rc<[Field]>, Fault> {
    let cause = match &node.value {
        Value::Map(fields) => return Ok(fields),
        Value::Null(_) => "the policy is empty",
        Value::List(_) => "a policy is a map of keys, and this is a list",
        _ => "a policy is a map of keys, and this is plain text",
    };
    let fix =
        "Write `key: value` lines, with a space after the colon, such as `extends: workspace`";
    Err(Fault::at(node.line, format!("{cause}. {fix}")))
}

/// Leaves out `$schema`, and keys that exist only to hold an anchor which something uses.
fn without_anchor_holders(fields: &Rc<[Field]>) -> Rc<[Field]> {
    let is_holder = |field: &Field| {
        let is_used = Node::is_aliased;
        let holds_only_used = match &field.node.value {
            Value::Map(inner) => !inner.is_empty() && inner.iter().all(|f| is_used(&f.node)),
            Value::List(items) => !items.is_empty() && items.iter().all(is_used),
            _ => false,
        };
        (is_used(&field.node) || holds_only_used) && !resembles_policy_key(&field.key)
    };
    fields
        .iter()
        .filter(|field| &*field.key != "$schema" && !is_holder(field))
        .cloned()
        .collect()
}

fn resembles_policy_key(name: &str) -> bool {
    let is_marked = name.starts_with("x-") || name.starts_with(['.', '_']);
    !is_marked
        && keys::nearest(name, POLICY)
            .is_some_and(|key| key != "extends" || name.starts_with("ext"))
}

fn check_strays<'a>(
    node: &'a Node,
    path: &mut Vec<&'a str>,
    in_force: &[Field],
) -> Result<(), Fault> {
    let fields = match &node.value {
        Value::Map(fields) => fields,
        Value::List(items) => {
            return items
                .iter()
                .try_for_each(|item| check_strays(item, path, in_force));
        }
        _ => return Ok(()),
    };
    for field in fields.iter() {
        path.push(&field.key);
        let is_free_form = FREE_FORM.contains(&&*field.key);
        if !is_free_form && *path != SECTION && !is_used_by(field, in_force) {
            check_stray(field, path, in_force)?;
            check_strays(&field.node, path, in_force)?;
        }
        path.pop();
    }
    Ok(())
}

/// Whether the sandbox section has taken this field, or its list, through an alias or a merge.
fn is_used_by(field: &Field, in_force: &[Field]) -> bool {
    in_force.iter().any(|own| {
        Rc::ptr_eq(&own.key, &field.key)
            || matches!((&own.node.value, &field.node.value),
                (Value::List(a), Value::List(b)) if Rc::ptr_eq(a, b))
    })
}

fn check_stray(field: &Field, path: &[&str], in_force: &[Field]) -> Result<(), Fault> {
    let parent = &path[..path.len() - 1];
    let is_beside_section = SECTION.starts_with(parent);
    let is_policy_key = match keys::nearest(&field.key, POLICY) {
        Some(key) if COMMON_WORDS.contains(&key) => {
            is_beside_section && *field.key == *key && (key != "enabled" || parent.is_empty())
        }
        Some(key) => is_beside_section || keys::fold(key) == keys::fold(&field.key),
        None => false,
    };
    let is_idle_section = keys::closest(&field.key, ["sandboxing", "sandbox"].into_iter())
        .is_some()
        && match &field.node.value {
            Value::Map(fields) => !fields.iter().all(|field| is_used_by(field, in_force)),
            _ => true,
        };
    let fix = match (is_policy_key, is_idle_section) {
        (true, _) => "Move it there",
        (_, true) => "Move its keys there",
        _ => return Ok(()),
    };
    let message = format!(
        "`{}` would have no effect: gofence reads only `{SECTION_NAME}`. {fix}",
        path.join(".")
    );
    Err(Fault::at(field.line, message))
}
