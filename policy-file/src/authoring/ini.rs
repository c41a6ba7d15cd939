//! INI files as Python's `configparser` reads them: a value goes on over every line that is indented
//! further than its key, across blank lines and comments. Rust's INI crates end it at one or the other.

use crate::load::tree::Fault;

pub(super) struct Setting<'a> {
    pub section: &'a str,
    /// In lower case.
    pub key: String,
    pub line: u32,
    /// The value's lines, each with its number.
    pub value: Vec<(u32, &'a str)>,
}

/// Settings before any `[section]` count as those of `[DEFAULT]`.
pub(super) fn parse(text: &str) -> Result<Vec<Setting<'_>>, Fault> {
    let (mut settings, mut section) = (Vec::<Setting>::new(), "DEFAULT");
    let mut first_lines = std::collections::HashMap::new();
    let mut key_indentation = None;
    for (line, raw) in (1..).zip(text.lines()) {
        let content = raw.trim();
        let indentation = raw.chars().take_while(|c| c.is_whitespace()).count();
        if content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        }
        let continues = key_indentation.is_some_and(|key| indentation > key);
        if continues && let Some(setting) = settings.last_mut() {
            setting.value.push((line, content));
        } else if let Some((name, _)) = content
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'))
        {
            (section, key_indentation) = (name.trim(), None);
        } else {
            let (key, value) = split_setting(content).ok_or_else(|| {
                Fault::at(line, format!("`{content}` is not `key = value`. Indent it if it continues the value above"))
            })?;
            let key = key.to_lowercase();
            if let Some(first) = first_lines.insert((section, key.clone()), line) {
                return Err(Fault::duplicate_key(&key, line, first));
            }
            settings.push(Setting {
                section,
                key,
                line,
                value: vec![(line, value)],
            });
            key_indentation = Some(indentation);
        }
    }
    Ok(settings)
}

/// An unindented `find:-delete` is an entry that lost its indentation, not a key.
fn split_setting(content: &str) -> Option<(&str, &str)> {
    let (key, value) = content.split_once(['=', ':'])?;
    let is_entry = content[key.len()..].starts_with(":-") || key.contains(',');
    (!is_entry && !key.trim().is_empty()).then(|| (key.trim(), value.trim()))
}
