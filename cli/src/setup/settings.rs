//! An agent's JSON settings, changed in place so that their order, layout and comments stay.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use super::files::{read_text, unusable};
use crate::agents::{Facts, Tool};
use crate::hook::{AGENTS_PATIENCE, EXIT_DENIED};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// No agent reads any of the other liberties.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Settings {
    path: PathBuf,
    mark: String,
    root: CstRootNode,
    top: CstObject,
    as_read: Value,
}

/// One of gofence's entries among the hooks.
pub struct Handler {
    pub event: &'static str,
    /// Its group's position in the event's list, and its own in the group.
    pub place: (usize, usize),
    pub matcher: Value,
    pub fields: Value,
    /// Its command's words, before the `||`.
    pub words: Vec<String>,
}

impl Handler {
    pub fn policy(&self) -> Option<&Path> {
        let mut from_flag = self.words.iter().skip_while(|word| *word != "--policy");
        from_flag.nth(1).map(Path::new)
    }
}

impl Settings {
    /// A file that is missing or blank has no settings.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let whole = read_text(path)?.unwrap_or_default();
        let text = whole.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&whole);
        let root = CstRootNode::parse(text, &JSON_WITH_COMMENTS);
        let root = root.map_err(|error| unusable(path, format!("it is not JSON: {error}")))?;
        let top = root.object_value_or_create();
        let top = top.ok_or_else(|| unusable(path, "it holds no JSON object"))?;
        let nested = ["hooks", "env"].map(|name| top.object_value(name));
        for object in nested.iter().flatten().chain([&top]) {
            let mut seen = HashSet::new();
            let mut names = object
                .properties()
                .into_iter()
                .filter_map(|it| it.decoded_name());
            if let Some(name) = names.find(|name| !seen.insert(name.clone())) {
                return Err(unusable(path, format!("it has the key {name:?} twice")));
            }
        }
        Ok(Self {
            path: path.to_owned(),
            mark: whole[..whole.len() - text.len()].into(),
            as_read: top.to_serde_value().unwrap_or_default(),
            root,
            top,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn value(&self) -> Value {
        self.top.to_serde_value().unwrap_or_default()
    }

    /// `None` if it means what it did.
    pub fn changed_text(&self) -> Option<String> {
        (self.value() != self.as_read).then(|| format!("{}{}", self.mark, self.root))
    }

    pub fn has_byte_order_mark(&self) -> bool {
        !self.mark.is_empty()
    }

    pub fn has_comments(&self) -> bool {
        self.root.children().iter().any(has_comments)
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        Some(self.value()["env"][name].as_str()?.to_owned())
    }

    pub fn set_variable(&self, name: &str, value: &str) -> anyhow::Result<()> {
        let variables = self.object("env")?;
        match variables.get(name) {
            Some(old) => old.set_value(value.into()),
            None => _ = variables.append(name, value.into()),
        }
        Ok(())
    }

    pub fn remove_variable(&self, name: &str) {
        if let Some(variable) = self.top.object_value("env").and_then(|it| it.get(name)) {
            variable.remove();
            drop_if_empty(&self.top, "env");
        }
    }

    pub fn handlers(&self, facts: &Facts) -> Vec<Handler> {
        let (settings, mut handlers) = (self.value(), Vec::new());
        for event in events(facts) {
            for (at, group) in numbered(&settings["hooks"][event]) {
                let own = numbered(&group["hooks"]).filter_map(|(position, fields)| {
                    Some(Handler {
                        event,
                        place: (at, position),
                        matcher: group["matcher"].clone(),
                        words: own_words(fields["command"].as_str()?, facts)?,
                        fields: fields.clone(),
                    })
                });
                handlers.extend(own);
            }
        }
        handlers
    }

    /// An earlier entry is replaced where it stands.
    pub fn add_hook(&self, facts: &Facts, invocation: &str) -> anyhow::Result<()> {
        let hooks = self.object("hooks")?;
        for event in events(facts) {
            let not_a_list = || unusable(&self.path, format!("hooks.{event} is no list"));
            let groups = hooks.array_value_or_create(event).ok_or_else(not_a_list)?;
            let mut emptied = self.take_out(facts, event, &groups).into_iter();
            let group = group(facts, event, invocation);
            match emptied.next() {
                Some(old) => _ = old.replace_with(group),
                None => _ = groups.append(group),
            }
            emptied.rev().for_each(|it| drop_group(facts, it, &groups));
        }
        Ok(())
    }

    pub fn remove_hook(&self, facts: &Facts) {
        let Some(hooks) = self.top.object_value("hooks") else {
            return;
        };
        for event in events(facts) {
            let Some(groups) = hooks.array_value(event) else {
                continue;
            };
            for group in self.take_out(facts, event, &groups).into_iter().rev() {
                drop_group(facts, group, &groups);
                drop_if_empty(&hooks, event);
                drop_if_empty(&self.top, "hooks");
            }
        }
    }

    /// Removes gofence's entries, and gives the groups that held nothing else.
    fn take_out(&self, facts: &Facts, event: &str, groups: &CstArray) -> Vec<CstObject> {
        let own = self.handlers(facts).into_iter().rev();
        let emptied = own.filter(|it| it.event == event).filter_map(|handler| {
            let group = groups.elements().get(handler.place.0)?.as_object()?;
            let entries = group.array_value("hooks")?;
            entries.elements().get(handler.place.1)?.clone().remove();
            entries.elements().is_empty().then_some(group)
        });
        Vec::from_iter(emptied).into_iter().rev().collect()
    }

    fn object(&self, name: &str) -> anyhow::Result<CstObject> {
        let object = self.top.object_value_or_create(name);
        object.ok_or_else(|| unusable(&self.path, format!("{name} is no object")))
    }
}

pub fn events(facts: &Facts) -> impl Iterator<Item = &'static str> {
    [facts.before]
        .into_iter()
        .chain(facts.after.iter().copied())
}

/// The tools that the hook is called for. The others cost nothing.
pub fn matcher(facts: &Facts, event: &str) -> String {
    let is_called = |tool: Tool| event == facts.before || tool.has_sequel();
    let tools = facts.tools.iter().filter(|(_, tool)| is_called(*tool));
    let names: Vec<_> = tools.map(|(name, _)| *name).collect();
    format!("^({})$", names.join("|"))
}

fn group(facts: &Facts, event: &str, invocation: &str) -> CstInputValue {
    // An agent goes ahead when a hook is missing or killed, but not after this.
    let command =
        format!("{invocation} || {{ echo 'gofence hook failed' >&2; exit {EXIT_DENIED}; }}");
    let timeout = AGENTS_PATIENCE.as_secs() * facts.timeout_units_per_second;
    let mut fields = vec![
        ("type".to_owned(), "command".into()),
        ("command".to_owned(), command.into()),
        ("timeout".to_owned(), timeout.into()),
    ];
    if facts.blocks_on_failure && event == facts.before {
        fields.push(("onFailure".into(), "block".into()));
    }
    let (matcher, hook) = (matcher(facts, event), CstInputValue::Object(fields));
    json!({"matcher": matcher, "hooks": [hook]})
}

fn own_words(command: &str, facts: &Facts) -> Option<Vec<String>> {
    let words = shlex::split(command)?.into_iter();
    let words: Vec<_> = words.take_while(|word| word != "||").collect();
    let is_own =
        matches!(&words[..], [_, hook, agent, ..] if hook == "hook" && agent == facts.name);
    (is_own && command.contains("gofence")).then_some(words)
}

/// Where hooks are known by their place, an empty group keeps the user's later ones in theirs.
fn drop_group(facts: &Facts, group: CstObject, groups: &CstArray) {
    let position = CstNode::from(group.clone()).element_index();
    if !facts.counts_hooks || position.map(|it| it + 1) == Some(groups.elements().len()) {
        group.remove();
    }
}

fn drop_if_empty(object: &CstObject, name: &str) {
    let is_empty = |value: CstNode| {
        value.children_exclude_trivia_and_tokens().is_empty() && !has_comments(&value)
    };
    if let Some(property) = object
        .get(name)
        .filter(|it| it.value().is_some_and(is_empty))
    {
        property.remove();
    }
}

fn has_comments(node: &CstNode) -> bool {
    node.is_comment() || node.children().iter().any(has_comments)
}

fn numbered(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}
