//! The presets, embedded from `presets/` in the form that `build.rs` parses them to.

use std::rc::Rc;

use super::tree::{Field, Node, Value};

/// A preset's YAML files, in the order in which they apply. Only the first may have `extends`.
pub(crate) struct Preset {
    pub name: &'static str,
    pub parts: &'static [Part],
}

pub(crate) struct Part {
    pub name: &'static str,
    fields: ParsedFields,
}

type ParsedFields = &'static [(&'static str, (u32, Parsed))];

/// A [`Value`] as constant data. Each comes with its line.
enum Parsed {
    Plain(&'static str),
    Quoted(&'static str),
    List(&'static [(u32, Parsed)]),
    Map(ParsedFields),
}

impl Part {
    pub fn fields(&self) -> Rc<[Field]> {
        fields(self.fields)
    }
}

fn fields(parsed: ParsedFields) -> Rc<[Field]> {
    let field =
        |(key, value): &(&str, (u32, Parsed))| Field::new((*key).into(), value.0, node(value));
    parsed.iter().map(field).collect()
}

fn node((line, parsed): &(u32, Parsed)) -> Node {
    let value = match *parsed {
        Parsed::Plain(text) => Value::Plain(text.into()),
        Parsed::Quoted(text) => Value::Quoted(text.into()),
        Parsed::List(items) => Value::List(items.iter().map(node).collect()),
        Parsed::Map(parsed) => Value::Map(fields(parsed)),
    };
    Node {
        line: *line,
        value,
        aliased: None,
    }
}

macro_rules! preset {
    ($name:literal $(, $included:literal)*) => {
        Preset { name: $name, parts: &[preset!(@part $name), $(preset!(@part $included)),*] }
    };
    (@part $name:literal) => {
        Part { name: $name, fields: include!(concat!(env!("OUT_DIR"), "/presets/", $name, ".rs")) }
    };
}

pub(crate) static LOCKED: Preset = preset!("locked", "guards", "commands/blocklist", "undo");
pub(crate) static WORKSPACE: Preset = preset!("workspace", "commands/workspace");
pub(crate) static AGENT: Preset = preset!("agent");
pub(crate) static OPEN: Preset = preset!("open", "undo");

pub(crate) static ALL: [&Preset; 8] = [
    &LOCKED,
    &preset!("read-only", "commands/read-only"),
    &WORKSPACE,
    &preset!("network-only"),
    &preset!("develop"),
    &AGENT,
    &preset!("supervised"),
    &OPEN,
];

pub(crate) fn names() -> Vec<&'static str> {
    ALL.iter().map(|preset| preset.name).collect()
}

pub(crate) fn find(name: &str) -> Option<&'static Preset> {
    ALL.into_iter().find(|preset| preset.name == name)
}
