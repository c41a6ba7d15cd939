//! YAML text to a [`Node`] tree. The only module that uses the YAML library; `build.rs` shares it.
//!
//! It reads serde-saphyr's event stream and not its serde interface, which drops the tags and
//! styles that tell an unquoted `!entry` or a list without dashes from what the user meant.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::granit_parser::{
    ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, Span, StrInput, Tag,
};
use super::tree::{Fault, Field, Node, Value};

const MAX_DEPTH: usize = 64;
/// Room for the most rules that a policy may have, each with a reason and a hint.
const MAX_VALUES: usize = 750_000;
const MAX_TEXT_BYTES: usize = 16 << 20;

/// Parses one document. `None` means that the text holds no value at all. `is_lossy` says
/// that U+FFFD stands for bytes that did not decode, which only a comment may hold.
pub(crate) fn parse(text: &str, is_lossy: bool) -> Result<Option<Node>, Fault> {
    let mut options = Options::default();
    options.emit_unresolved_aliases = true;
    options.set_emit_comments(false);
    let mut reader = Reader {
        text,
        is_lossy,
        events: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        size: Size::default(),
        deepest: 0,
    };
    reader.document()
}

/// How large a value is once its aliases are written out.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

impl Size {
    fn one_value(bytes: usize) -> Self {
        Self { values: 1, bytes }
    }
}

#[derive(Clone)]
struct Anchored {
    node: Node,
    size: Size,
    levels: usize,
}

struct Reader<'a> {
    text: &'a str,
    is_lossy: bool,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    size: Size,
    deepest: usize,
}

impl<'a> Reader<'a> {
    fn document(&mut self) -> Result<Option<Node>, Fault> {
        let mut root = None;
        loop {
            let (event, span) = self.next()?;
            match event {
                Event::StreamEnd { .. } => return Ok(root),
                Event::StreamStart { .. }
                | Event::DocumentStart { .. }
                | Event::DocumentEnd { .. } => continue,
                _ => {}
            }
            let node = self.node(event, span, 0)?;
            if matches!(node.value, Value::Null("")) {
                continue;
            }
            if root.replace(node).is_some() {
                let message = "a second YAML document starts here. Remove the `---` above this \
                               line and merge the two";
                return Err(Fault::at(line_of(span), message));
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Fault> {
        match self.events.next() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => Err(reword(&error, self.text)),
            None => Err(Fault::at(1, "the YAML ends too early")),
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Fault> {
        let line = span
            .tag_start()
            .map_or(line_of(span), |tag| tag.line() as u32);
        let anchor = event.anchor_id();
        let size_before = self.size;
        let deepest_before = std::mem::replace(&mut self.deepest, depth);
        let tagged = event
            .tag()
            .filter(|tag| !tag.is_yaml_core_schema())
            .map(Tag::original);
        let value = match event {
            Event::Alias { anchor_id, .. } => {
                self.deepest = deepest_before;
                return self.alias(anchor_id, line, depth);
            }
            Event::UnresolvedAlias { name, .. } => return Err(unquoted_star(&name, line)),
            Event::Scalar {
                value, style, tag, ..
            } => {
                self.grow(Size::one_value(value.len()), line)?;
                if self.is_lossy {
                    Fault::if_undecoded(&value, line)?;
                }
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let is_missing = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                let is_folded = matches!(style, ScalarStyle::Folded { .. })
                    && span
                        .slice(self.text)
                        .is_some_and(|source| source.trim().contains('\n'));
                let text = if is_missing { "" } else { &value };
                match &tagged {
                    Some(tag) => Value::Tagged(format!("{tag} {text}").trim_end().into()),
                    None if is_folded => Value::Joined(text.into()),
                    None if is_plain && tag.is_none() => plain(text, span),
                    None => Value::Quoted(text.into()),
                }
            }
            Event::SequenceStart { .. } => self.list(line, depth + 1)?,
            Event::MappingStart { .. } => self.map(line, depth + 1)?,
            _ => {
                return Err(Fault::at(
                    line,
                    "this YAML construct has no meaning in a policy",
                ));
            }
        };
        let value = match (tagged, value) {
            (Some(tag), Value::List(_) | Value::Map(_)) => Value::Tagged(tag.into()),
            (_, value) => value,
        };
        let node = Node {
            line,
            value,
            aliased: anchor.map(|_| Rc::default()),
        };
        if let Some(id) = anchor {
            let size = Size {
                values: self.size.values - size_before.values,
                bytes: self.size.bytes - size_before.bytes,
            };
            let (node, levels) = (node.clone(), self.deepest - depth);
            self.anchors.insert(id, Anchored { node, size, levels });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn alias(&mut self, id: usize, line: u32, depth: usize) -> Result<Node, Fault> {
        let anchored = self.anchors.get(&id).cloned();
        let Anchored { node, size, levels } = anchored
            .ok_or_else(|| Fault::at(line, "this alias refers to the value that holds it"))?;
        node.aliased.iter().for_each(|aliased| aliased.set(true));
        self.descend(depth + levels, line)?;
        self.grow(size, line)?;
        Ok(Node { line, ..node })
    }

    fn list(&mut self, line: u32, depth: usize) -> Result<Value, Fault> {
        self.descend(depth, line)?;
        self.grow(Size::one_value(0), line)?;
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(Value::List(items.into())),
                (event, span) => items.push(self.node(event, span, depth)?),
            }
        }
    }

    fn map(&mut self, line: u32, depth: usize) -> Result<Value, Fault> {
        self.descend(depth, line)?;
        self.grow(Size::one_value(0), line)?;
        let mut fields = Vec::new();
        let mut merged = Vec::new();
        let mut lines: HashMap<Rc<str>, u32> = HashMap::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd { .. }, _) => return Ok(merge(fields, merged)),
                (event, span) => self.node(event, span, depth)?,
            };
            let (key, line) = (key_text(&key)?, key.line);
            let (event, span) = self.next()?;
            let node = self.node(event, span, depth)?;
            if let Some(first) = lines.insert(key.clone(), line) {
                return Err(Fault::duplicate_key(&key, line, first));
            }
            match &*key {
                "<<" => merged = merge_sources(&node)?,
                _ => fields.push(Field::new(key, line, node)),
            }
        }
    }

    fn descend(&mut self, depth: usize, line: u32) -> Result<(), Fault> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_DEPTH {
            Err(too_deep(line))
        } else {
            Ok(())
        }
    }

    fn grow(&mut self, by: Size, line: u32) -> Result<(), Fault> {
        self.size.values += by.values;
        self.size.bytes += by.bytes;
        if self.size.values <= MAX_VALUES && self.size.bytes <= MAX_TEXT_BYTES {
            return Ok(());
        }
        let message = "the policy is too large: with its aliases written out it is beyond what \
                       100,000 rules need. Use fewer aliases, and globs in place of long lists";
        Err(Fault::at(line, message))
    }
}

fn line_of(span: Span) -> u32 {
    span.start.line() as u32
}

fn plain(text: &str, span: Span) -> Value {
    match text {
        "" => Value::Null(""),
        "~" => Value::Null("~"),
        "null" | "Null" | "NULL" => Value::Null("null"),
        _ if span.end.line() > span.start.line() => Value::Joined(text.into()),
        _ => Value::Plain(text.into()),
    }
}

fn key_text(key: &Node) -> Result<Rc<str>, Fault> {
    match &key.value {
        Value::Plain(text) | Value::Quoted(text) | Value::Joined(text) => Ok(text.clone()),
        Value::Null(spelling) => Ok((*spelling).into()),
        Value::Tagged(_) | Value::List(_) | Value::Map(_) => Err(Fault::at(
            key.line,
            "YAML gives a meaning to the `[`, `{` or `!` that starts this text. Put it in quotes",
        )),
    }
}

fn merge_sources(node: &Node) -> Result<Vec<Rc<[Field]>>, Fault> {
    let sources = match &node.value {
        Value::List(items) => items,
        _ => std::slice::from_ref(node),
    };
    let fields = |source: &Node| match &source.value {
        Value::Map(fields) => Ok(fields.clone()),
        _ => Err(Fault::at(
            source.line,
            "`<<` merges maps. Give it one, as in `<<: *base`",
        )),
    };
    sources.iter().map(fields).collect()
}

/// As in YAML, a map's own keys win, then those of the earlier source.
fn merge(mut fields: Vec<Field>, sources: Vec<Rc<[Field]>>) -> Value {
    if !sources.is_empty() {
        let mut keys: HashSet<Rc<str>> = fields.iter().map(|field| field.key.clone()).collect();
        for field in sources.iter().flat_map(|source| source.iter()) {
            let overridden = !keys.insert(field.key.clone());
            fields.push(Field {
                overridden: overridden || field.overridden,
                ..field.clone()
            });
        }
    }
    Value::Map(fields.into())
}

fn too_deep(line: u32) -> Fault {
    Fault::at(
        line,
        format!("the YAML is nested more than {MAX_DEPTH} levels deep. Flatten it"),
    )
}

fn unquoted_star(name: &str, line: u32) -> Fault {
    let message = format!(
        "YAML reads an unquoted `*{name}` as an alias, and no anchor has that name. \
         If it is a pattern, put it in quotes: \"*{name}\""
    );
    Fault::at(line, message)
}

type LineTest = fn(&str) -> bool;

/// What comes along when a policy is pasted from elsewhere.
#[rustfmt::skip]
const FOREIGN_LINES: [(LineTest, &str); 3] = [
    (|line| line.starts_with("```"), "this is a Markdown code fence. Remove it, and the one at the end"),
    (|line| line.trim_start().starts_with("//"), "`//` starts no comment in YAML. Use `#`"),
    (|line| line.contains('\u{a0}'), "this line has a no-break space, which YAML reads as text. Use plain spaces"),
];

/// Says what the user did, where the parser says what it expected.
fn reword(error: &ScanError, text: &str) -> Fault {
    let line = error.marker().line().max(1);
    let source = text.lines().nth(line - 1).unwrap_or("");
    let indentation = &source[..source.len() - source.trim_start().len()];
    let is_tab = matches!(
        error.kind(),
        ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabInIndentation
            | ErrorKind::TabInPlainScalar
            | ErrorKind::InvalidBlockEntryWhitespace
            | ErrorKind::InvalidMappingValueWhitespace
    );
    // A line that is not a key and a value shows only once the next one starts.
    let find_nearby = |test: fn(&str) -> bool| {
        let nearby = (1..)
            .zip(text.lines())
            .skip(line.saturating_sub(2))
            .take(line.min(2));
        nearby
            .filter(|(_, source)| !source.trim_start().starts_with('#'))
            .find(|(_, source)| test(source))
    };
    for (test, message) in FOREIGN_LINES {
        if let Some((line, _)) = find_nearby(test) {
            return Fault::at(line, message);
        }
    }
    let message = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return too_deep(line as u32),
        _ if is_tab || indentation.contains('\t') => {
            "YAML does not allow a tab here. Replace the tabs with spaces"
        }
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => {
            "a backslash starts an escape inside double quotes. Use single quotes, or `/` in a path"
        }
        ErrorKind::MissingAnchorOrAliasName => {
            "YAML gives a meaning to an unquoted `*` or `&`. Put it in quotes: \"*\", \"&\""
        }
        ErrorKind::UnclosedQuotedScalar | ErrorKind::InvalidQuotedScalarIndent => {
            "a quote is not closed on or above this line. Close it"
        }
        ErrorKind::UnclosedFlowCollection { open } => {
            &format!("this `{open}` is never closed. Close it, or quote the text that holds it")
        }
        _ => &format!("invalid YAML: {}. {}", error.info(), advice(source)),
    };
    Fault::at(line as u32, message)
}

fn advice(source: &str) -> &'static str {
    let starts_a_word = |marks: &[char]| {
        source
            .split([' ', '[', ','])
            .any(|word| word.starts_with(marks))
    };
    if starts_a_word(&['!']) {
        "Put an entry that starts with `!` in quotes: \"!entry\""
    } else if starts_a_word(&['*', '&', '|', '>', '%', '@', '`']) || source.contains("${") {
        "Put entries with special characters in quotes, as in \"*.pem\" or \"${NAME}/data\""
    } else {
        "Check the indentation, commas and brackets here and on the line above, and put \
         entries that hold `{`, `[` or `: ` in quotes"
    }
}
