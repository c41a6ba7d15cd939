//! What an agent tells its hook.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;

use anyhow::Context;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

const MALFORMED: &str = "the hook's event is malformed";

/// A field is parsed only when it is needed: a file's content may be large, or be cut off within a character.
#[derive(Deserialize)]
pub struct Event {
    pub hook_event_name: String,
    #[serde(default)]
    pub cwd: PathBuf,
    #[serde(default)]
    pub session_id: String,
    #[serde(default)]
    pub tool_use_id: String,
    pub tool_name: Option<String>,
    tool_input: Option<Box<RawValue>>,
    tool_response: Option<Box<RawValue>>,
}

impl Event {
    pub fn read(input: impl Read) -> anyhow::Result<Self> {
        let text = std::io::read_to_string(input).context(MALFORMED)?;
        serde_json::from_str(&text).context(MALFORMED)
    }

    /// The tool's name, in an event that must be about one.
    pub fn tool(&self) -> anyhow::Result<&str> {
        anyhow::ensure!(
            self.cwd.is_absolute(),
            "{MALFORMED}: cwd is no absolute path"
        );
        let name = self.tool_name.as_deref();
        name.with_context(|| format!("{MALFORMED}: it has no tool_name"))
    }

    pub fn text(&self, field: &str) -> anyhow::Result<Option<String>> {
        let fields: BTreeMap<String, &RawValue> = self.parsed_input()?;
        let value = fields.get(field).map_or("null", |raw| raw.get());
        serde_json::from_str(value).with_context(|| format!("{MALFORMED}: {field} is no text"))
    }

    pub fn required(&self, field: &str) -> anyhow::Result<String> {
        let text = self.text(field)?;
        text.with_context(|| format!("{MALFORMED}: tool_input has no {field}"))
    }

    /// The whole input, since some agents drop the fields that a rewrite leaves out.
    pub fn input_with(&self, field: &str, text: String) -> anyhow::Result<Map<String, Value>> {
        let mut input: Map<_, _> = self.parsed_input()?;
        input.insert(field.into(), text.into());
        Ok(input)
    }

    pub fn response(&self) -> anyhow::Result<Value> {
        let raw = self.tool_response.as_ref().map_or("null", |raw| raw.get());
        serde_json::from_str(raw).context(MALFORMED)
    }

    fn parsed_input<'a, T: Deserialize<'a>>(&'a self) -> anyhow::Result<T> {
        let raw = self.tool_input.as_ref().map_or("null", |raw| raw.get());
        serde_json::from_str(raw).with_context(|| format!("{MALFORMED}: tool_input is no object"))
    }
}
