//! The tools: what a model is told of them, and their arguments.

use gofence_policy_file::Narrowing;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::result;
use super::script::Script;
use super::store::StoreCall;
use crate::outcome::bad_input;

const GO: &str = "execute_go_code";
const BASH: &str = "bash";
const EDIT: &str = "edit";
const UNDO: &str = "undo";
const HISTORY: &str = "history";
pub const NAMES: [&str; 5] = [GO, BASH, EDIT, UNDO, HISTORY];

/// Gemini CLI adds this to every tool for its own scheduler, and sends it on.
const CLIENTS_OWN: &str = "wait_for_previous";

const GO_PURPOSE: &str = "Builds a complete Go program and runs it in the workspace. Send one file: `package main`, \
    every import, and `func main`. It may import the project's own packages. Print what you want to see. \
    Each call is a fresh process. An operation that the policy forbids returns an error that says why and what to do instead; do not try to get around it.";
const BASH_PURPOSE: &str = "Runs a bash command or script in the workspace. Each call is a fresh shell: \
    `cd` and variables do not carry over. The whole script is judged first, and if any part is refused, none of it \
    runs. Spell commands and write targets out where you can, and prefer the edit tool to `sed -i`.";
const EDIT_PURPOSE: &str = "Replaces text in existing files and returns the diff. Send one or more blocks:\n\
    <edit path=\"file.js\"><search>old text</search><replace>new text</replace><count>1</count></edit>\n\
    Paths start at the workspace. Write <, > and & as they are, unescaped. `count` is the expected number of matches \
    (default 1), and all of them are replaced. Failing an exact match, one that differs only in whitespace is used. \
    Blocks apply in order, all or none.";
const UNDO_PURPOSE: &str = "Puts back the files that an earlier call deleted, changed or made; it is `gofence undo`. \
    Without `run`, undoes the newest run that is not yet undone, so repeating it steps back. It changes nothing if \
    later work is in the way, or if the policy denies one of the paths. An undo is a run too, and can be undone.";
const HISTORY_PURPOSE: &str = "Lists the runs that changed files in this workspace, newest first, with the ids that \
    the undo tool takes; it is `gofence history`. With `run`, lists what that run changed.";

/// `allowed` is the policy's account of itself.
pub fn list(allowed: &str) -> Vec<Tool> {
    let described = |purpose| format!("{purpose}\n\n{}", allowed.trim_end());
    let tool = |name, description: String, required: &[&str], properties| {
        let input = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        Tool::new(name, description, rmcp::model::object(input))
            .with_raw_output_schema(result::schema().into())
    };
    let go = json!({"code": string("A complete Go file of package main, of at most 5 MB.")});
    let bash = json!({
        "command": string("The bash command or script."),
        "cwd": string("The folder to start in: absolute, or from where calls start otherwise."),
        "stdin": string("Text for the command's standard input, which is otherwise empty."),
    });
    let edit = json!({
        "edits": string("One or more <edit> blocks."),
        "dryRun": flag("Return the diff and change nothing."),
    });
    let undo = json!({
        "run": string("A run's id, from a result or the history tool."),
        "only": strings("Undo only these files or folders (--only)."),
        "dryRun": flag("Say what would change, and change nothing."),
        "force": flag("Go ahead over later work, which is kept for another undo (--force)."),
    });
    let history = json!({
        "run": string("A run's id."),
        "diff": flag("Show the changes of `run` as git diff would."),
    });
    let local = || ToolAnnotations::new().open_world(false);
    vec![
        tool(GO, described(GO_PURPOSE), &["code"], narrowable(go)),
        tool(
            BASH,
            described(BASH_PURPOSE),
            &["command"],
            narrowable(bash),
        ),
        tool(EDIT, described(EDIT_PURPOSE), &["edits"], edit).with_annotations(local()),
        tool(UNDO, UNDO_PURPOSE.into(), &[], undo).with_annotations(local()),
        tool(HISTORY, HISTORY_PURPOSE.into(), &[], history)
            .with_annotations(local().read_only(true)),
    ]
}

fn narrowable(mut properties: Value) -> Value {
    properties["timeout"] = json!({"type": "number", "description": "Seconds for this call. It can only shorten the policy's limit."});
    properties["deniedCommands"] =
        strings("More commands to deny in this call, such as \"rm\" or \"git commit\".");
    properties["deniedOperators"] =
        strings("More shell operators to deny in this call: & | && || ; < > >> << $( <(");
    properties
}

fn string(description: &str) -> Value {
    json!({"type": "string", "description": description})
}

fn strings(description: &str) -> Value {
    json!({"type": "array", "items": {"type": "string"}, "description": description})
}

fn flag(description: &str) -> Value {
    json!({"type": "boolean", "description": description})
}

/// What a call asks for.
pub enum Work {
    Go(String),
    Bash(Script),
    Edit { edits: String, dry_run: bool },
    Store(StoreCall),
}

/// Reads the arguments of the tool `name`, which is one of [`NAMES`].
pub fn read(name: &str, mut given: JsonObject) -> anyhow::Result<(Work, Narrowing)> {
    given.remove(CLIENTS_OWN);
    let mut arguments = Arguments {
        given,
        known: Vec::new(),
    };
    let work = match name {
        GO => Work::Go(arguments.required("code")?),
        BASH => Work::Bash(Script {
            command: arguments.required("command")?,
            cwd: arguments.named("cwd")?.map(Into::into),
            stdin: arguments.or_default("stdin")?,
        }),
        EDIT => Work::Edit {
            edits: arguments.required("edits")?,
            dry_run: arguments.or_default("dryRun")?,
        },
        UNDO => Work::Store(StoreCall::Undo {
            run: arguments.named("run")?,
            only: arguments.or_default("only")?,
            dry_run: arguments.or_default("dryRun")?,
            force: arguments.or_default("force")?,
        }),
        _ => Work::Store(StoreCall::History {
            run: arguments.named("run")?,
            diff: arguments.or_default("diff")?,
        }),
    };
    let narrowing = match work {
        Work::Go(_) | Work::Bash(_) => arguments.narrowing()?,
        Work::Edit { .. } | Work::Store(_) => Narrowing::default(),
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

    fn or_default<T: DeserializeOwned + Default>(
        &mut self,
        name: &'static str,
    ) -> anyhow::Result<T> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    /// Models that fill in every argument send "" for none.
    fn named(&mut self, name: &'static str) -> anyhow::Result<Option<String>> {
        Ok(self
            .optional(name)?
            .filter(|text: &String| !text.is_empty()))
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
            denied_commands: self.or_default("deniedCommands")?,
            denied_operators: self.or_default("deniedOperators")?,
        })
    }
}
