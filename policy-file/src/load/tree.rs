//! A YAML document as the loader sees it: text, lists and maps, each with its line.
//!
//! Scalars stay text. The key decides what they mean, so `no`, `false` and `1.10` are never
//! changed by a guess at their type.

use std::cell::Cell;
use std::fmt::Display;
use std::rc::Rc;

/// One value. Cloning is cheap, which is what keeps aliases from costing memory.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub line: u32,
    pub value: Value,
    /// For a value with an anchor, and its aliases: whether there is an alias.
    pub aliased: Option<Rc<Cell<bool>>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// YAML's null, as it was spelt: nothing, `~` or `null`.
    Null(&'static str),
    Plain(Rc<str>),
    /// Text in quotes, or under `|` or `>`.
    Quoted(Rc<str>),
    /// Text over several lines, bare or under `>`, which YAML joins with spaces.
    Joined(Rc<str>),
    /// Text that starts with an unquoted `!`, which YAML takes for a tag.
    Tagged(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[Field]>),
}

/// One `key: value` pair of a map.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub key: Rc<str>,
    pub line: u32,
    pub node: Node,
    /// It came through `<<`, and an earlier field of the map has the same key.
    pub overridden: bool,
}

impl Field {
    pub fn new(key: Rc<str>, line: u32, node: Node) -> Self {
        Self {
            key,
            line,
            node,
            overridden: false,
        }
    }

    /// A fault in the field's value.
    pub fn fault(&self, cause: impl Display) -> Fault {
        Fault::at(self.node.line, format!("{}: {cause}", self.key))
    }
}

impl Node {
    pub fn is_aliased(&self) -> bool {
        self.aliased.as_ref().is_some_and(|aliased| aliased.get())
    }

    /// The value of `key`, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Field> {
        match &self.value {
            Value::Map(fields) => fields.iter().find(|field| &*field.key == key),
            _ => None,
        }
    }
}

/// What is wrong at one line of a file, and how to fix it.
#[derive(Debug)]
pub(crate) struct Fault {
    pub line: u32,
    pub message: String,
}

impl Fault {
    pub fn at(line: u32, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { line, message }
    }

    pub fn duplicate_key(key: &str, line: u32, first: u32) -> Self {
        let message =
            format!("duplicate key `{key}`: it is also on line {first}. Merge the two into one");
        Self::at(line, message)
    }

    /// Refuses `text`, which starts at `line`, if more than its `#` lines failed to decode.
    pub fn if_undecoded(text: &str, line: u32) -> Result<(), Self> {
        let is_lost = |text: &str| text.contains('\u{fffd}') && !text.trim_start().starts_with('#');
        let cause = "this line is not valid UTF-8 or UTF-16 text. Save the file as UTF-8";
        let lost = (line..).zip(text.lines()).find(|(_, text)| is_lost(text));
        lost.map_or(Ok(()), |(line, _)| Err(Self::at(line, cause)))
    }

    pub fn in_file(self, name: &str) -> String {
        format!("{name}:{}: {}", self.line, self.message)
    }
}
