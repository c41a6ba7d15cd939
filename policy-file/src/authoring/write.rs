//! Writes YAML that the loader reads back unchanged, whatever the text in it holds.

use std::fmt::{Display, Write};

use super::Proposal;
use crate::load::printable;
use gofence_policy_core::text::visible;

#[derive(Default)]
pub(super) struct Yaml(String);

impl Yaml {
    /// `text` must be valid YAML already.
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.0.push_str(text.as_ref());
        self.0.push('\n');
    }

    /// `value` must be valid YAML already.
    pub fn field(&mut self, key: &str, value: impl Display) {
        self.line(format!("{key}: {value}"));
    }

    pub fn comment(&mut self, text: &str) {
        self.line(format!("# {}", printable(text)));
    }

    /// Writes nothing for a list without entries.
    pub fn list(&mut self, key: &str, entries: impl IntoIterator<Item = impl AsRef<str>>) {
        for (position, entry) in entries.into_iter().enumerate() {
            if position == 0 {
                self.line(format!("{key}:"));
            }
            self.line(format!("  - {}", scalar(entry.as_ref())));
        }
    }

    pub fn finish(self) -> String {
        self.0
    }

    /// Ends the text with what was `left_out`, as comments under `heading`.
    pub fn propose(mut self, heading: &str, left_out: Vec<String>) -> Proposal {
        if !left_out.is_empty() {
            self.line(format!("\n# {heading}:"));
        }
        for line in &left_out {
            self.comment(&format!("  {line}"));
        }
        let yaml = self.finish();
        Proposal { yaml, left_out }
    }
}

/// `text` bare where every YAML reader takes it for that text, in a block or between brackets; else in quotes.
pub(super) fn scalar(text: &str) -> String {
    let is_keyword = [
        "~", "null", "true", "false", "yes", "no", "y", "n", "on", "off", ".inf", ".nan",
    ]
    .iter()
    .any(|word| word.eq_ignore_ascii_case(text));
    let is_bare = text.starts_with(|c: char| c.is_ascii_alphabetic() || "./~$_".contains(c))
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || " ./~$_-*|+=@".contains(c))
        && !text.ends_with(' ')
        && text.parse::<f64>().is_err();
    if is_bare && !is_keyword {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        let is_hidden = visible(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8();
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if is_hidden || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}') => {
                _ = write!(quoted, "\\u{:04x}", c as u32)
            }
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
