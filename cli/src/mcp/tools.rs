//! The three tools: what a model is told of them, and their arguments.

use gofence_policy_file::Narrowing;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::result;
use crate::outcome::bad_input;

const GO: &str = "execute_go_code";
const BASH: &str = "bash";
const EDIT: &str = "edit";
pub const NAMES: [&str; 3] = [GO, BASH, EDIT];

const GO_PURPOSE: &str = "Builds a complete Go program and runs it in the workspace. Send one file: `package main`, \
    every import, and `func main`. Print what you want to see. Each call is a fresh process. An operation that the \
    policy forbids returns an error that says why and what to do instead; do not try to get around it.";
const BASH_PURPOSE: &str = "Runs a bash command or script in the workspace. Each call is a fresh shell without input: \
    `cd` and variables do not carry over. The whole script is judged first, and if any part is refused, none of it \
    runs. Spell commands and write targets out where you can, and prefer the edit tool to `sed -i`.";
const EDIT_PURPOSE: &str = "Replaces text in existing files and returns the diff. Send one or more blocks:\n\
    <edit path=\"file.js\"><search>old text</search><replace>new text</replace><count>1</count></edit>\n\
    Paths start at the workspace. Write <, > and & as they are, unescaped. `count` is the expected number of matches \
    (default 1), and all of them are replaced. Failing an exact match, one that differs only in whitespace is used. \
    Blocks apply in order, all or none.";

/// `allowed` is the policy's account of itself.
pub fn list(allowed: &str) -> Vec<Tool> {
    let tool = |name, purpose, input| {
        Tool::new(name, format!("{purpose}\n\n{}", allowed.trim_end()), input)
            .with_raw_output_schema(result::schema().into())
    };
    let edit_input = json!({
        "edits": {"type": "string", "description": "One or more <edit> blocks."},
        "dryRun": {"type": "boolean", "description": "Return the diff and change nothing."},
    });
    let code = "A complete Go file of package main, of at most 5 MB.";
    let command = "The bash command or script.";
    vec![
        tool(GO, GO_PURPOSE, narrowable("code", code)),
        tool(BASH, BASH_PURPOSE, narrowable("command", command)),
        tool(EDIT, EDIT_PURPOSE, object("edits", edit_input))
            .with_annotations(ToolAnnotations::new().open_world(false)),
    ]
}

fn narrowable(main: &str, description: &str) -> JsonObject {
    let list = |description| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let properties = json!({
        main: {"type": "string", "description": description},
        "timeout": {"type": "number", "description": "Seconds for this call. It can only shorten the policy's limit."},
        "deniedCommands": list("More commands to deny in this call, such as \"rm\" or \"git commit\"."),
        "deniedOperators": list("More shell operators to deny in this call: & | && || ; < > >> << $( <("),
    });
    object(main, properties)
}

fn object(required: &str, properties: Value) -> JsonObject {
    let schema = json!({"type": "object", "properties": properties, "required": [required], "additionalProperties": false});
    rmcp::model::object(schema)
}

/// What a call asks for.
pub enum Work {
    Go(String),
    Bash(String),
    Edit { edits: String, dry_run: bool },
}

/// Reads the arguments of the tool `name`, which is one of [`NAMES`].
pub fn read(name: &str, given: JsonObject) -> anyhow::Result<(Work, Narrowing)> {
    let mut arguments = Arguments {
        given,
        known: Vec::new(),
    };
    let work = match name {
        GO => Work::Go(arguments.required("code")?),
        BASH => Work::Bash(arguments.required("command")?),
        _ => Work::Edit {
            edits: arguments.required("edits")?,
            dry_run: arguments.optional("dryRun")?.unwrap_or(false),
        },
    };
    let narrowing = match work {
        Work::Edit { .. } => Narrowing::default(),
        _ => arguments.narrowing()?,
    };
    // A misspelt narrowing must not be dropped, nor a model left to think that it widened anything.
    match arguments.given.keys().next() {
        None => Ok((work, narrowing)),
        Some(unknown) => Err(bad_input(format!(
            "{name} has no argument {unknown:?}; it takes {}. A call can narrow the policy but never widen it.",
            arguments.known.join(", ")
        ))),
    }
}

struct Arguments {
    given: JsonObject,
    known: Vec<&'static str>,
}

/// Models also send `"30s"`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number of seconds")]
enum Timeout {
    Seconds(f64),
    Text(String),
}

impl Arguments {
    fn optional<T: DeserializeOwned>(&mut self, name: &'static str) -> anyhow::Result<Option<T>> {
        self.known.push(name);
        serde_json::from_value(self.given.remove(name).unwrap_or_default())
            .map_err(|error| bad_input(format!("the argument `{name}` is wrong: {error}.")))
    }

    fn required(&mut self, name: &'static str) -> anyhow::Result<String> {
        self.optional(name)?
            .ok_or_else(|| bad_input(format!("the argument `{name}` is missing.")))
    }

    fn narrowing(&mut self) -> anyhow::Result<Narrowing> {
        Ok(Narrowing {
            timeout: self.optional("timeout")?.map(|timeout| match timeout {
                Timeout::Seconds(seconds) => format!("{seconds}s"),
                Timeout::Text(text) => text,
            }),
            denied_commands: self.optional("deniedCommands")?.unwrap_or_default(),
            denied_operators: self.optional("deniedOperators")?.unwrap_or_default(),
        })
    }
}
