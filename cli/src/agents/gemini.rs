//! Gemini CLI.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gofence_policy_core::text::quoted;
use gofence_policy_core::{Access, real};
use gofence_policy_file::AgentsFolder;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Agent, Facts, Passage, Tool};
use crate::hook::{self, Answer, Event};
use crate::outcome::shown;
use crate::setup::{Installed, Settings, Setup};

const WHOLE: &str = "eval --";

static FACTS: Facts = Facts {
    name: "gemini",
    title: "Gemini CLI",
    folder: ".gemini",
    moved_by: ("GEMINI_CLI_HOME", ".gemini"),
    settings: "settings.json",
    before: "BeforeTool",
    after: &["AfterTool"],
    tools: &[
        ("run_shell_command", Tool::Shell("command")),
        ("read_file", Tool::Read("file_path")),
        ("list_directory", Tool::List("dir_path")),
        ("glob", Tool::List("dir_path")),
        ("grep_search", Tool::Search("dir_path")),
        ("write_file", Tool::Write("file_path")),
        ("replace", Tool::Write("file_path")),
    ],
    shell_folder: Some("dir_path"),
    keeps_folder: false,
    timeout_units_per_second: 1000,
    blocks_on_failure: false,
    counts_hooks: false,
    can_ask: false,
    rewrites_with_allow: false,
};

pub struct Gemini;

impl Agent for Gemini {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn project(&self, event: &Event) -> std::io::Result<PathBuf> {
        Ok(event.cwd.clone())
    }

    fn own_folders(&self) -> Vec<AgentsFolder> {
        let folders = [
            ("{tmp/*,GEMINI.md}", Access::Write),
            ("{skills,extensions}", Access::Read),
        ];
        let known = folders.into_iter().filter_map(|(beneath, access)| {
            Some(AgentsFolder {
                root: FACTS.users_folder()?,
                beneath,
                access,
            })
        });
        known.collect()
    }

    /// It puts a line to the user's rules command by command, and the text of an `eval` also as a whole.
    fn rewrite(&self, runner: &str, command: &str, _: &Path) -> String {
        let is_plain = |it: char| it.is_alphanumeric() || " -_./:,@%+".contains(it);
        match command.chars().all(is_plain) {
            true => format!("exec {runner}\n{command}"),
            false => format!("exec {runner}\n{WHOLE} {}\n{command}", quoted(command)),
        }
    }

    /// It refuses a command that names an outside path which some output has shown.
    fn program_in_commands(&self, program: &Path) -> PathBuf {
        hook::bare_name(program).unwrap_or(program).to_owned()
    }

    fn spellings(&self, written: &str, event: &Event) -> Result<Vec<String>, String> {
        let plain = written.strip_prefix("file://").unwrap_or(written);
        let mentioned = plain.strip_prefix('@').map(|it| it.trim_start_matches('/'));
        let is_literal = event.cwd.join(plain).exists();
        let meant = [Some(plain), mentioned.filter(|_| !is_literal)].into_iter();
        let decoded = |path: &str| {
            let decoded = percent_decode_str(path).decode_utf8();
            [path.to_owned(), decoded.unwrap_or(path.into()).into_owned()]
        };
        let all: Vec<_> = meant.flatten().flat_map(decoded).collect();
        // It would look for a file of that name in other folders.
        let replaces = matches!(event.text("old_string"), Ok(Some(old)) if !old.is_empty());
        let is_there =
            |path: &String| Path::new(path).is_absolute() || event.cwd.join(path).exists();
        if replaces && !all.iter().any(is_there) {
            let missing = shown(&event.cwd.join(written));
            return Err(format!("there is no {missing}. Give the file's full path."));
        }
        Ok(all)
    }

    fn found(&self, response: &Value) -> Option<String> {
        Some(response["llmContent"].as_str()?.to_owned())
    }

    fn passages<'a>(&self, found: &'a str, folder: &Path, _: &Event) -> Vec<Passage<'a>> {
        let mut file = None;
        let passage = |text: &'a str| {
            if let Some(name) = text.strip_prefix("File: ") {
                file = Some(folder.join(name.trim_end_matches('\n')));
            }
            let files = Vec::from_iter(file.clone());
            Passage { text, files }
        };
        found.split_inclusive('\n').map(passage).collect()
    }

    fn output(&self, answer: Answer, event: &Event) -> Value {
        let specific = |name: &str, value: Value| json!({"hookSpecificOutput": {"hookEventName": event.hook_event_name, name: value}});
        match answer {
            // After a tool, a denial's reason takes the place of its result.
            Answer::Deny(reason) | Answer::Found(reason, _) => {
                json!({"decision": "deny", "reason": reason})
            }
            Answer::Go { input, .. } => specific("tool_input", input.into()),
            Answer::Tell(text) => specific("additionalContext", text.into()),
        }
    }

    fn set_up(&self, setup: &mut Setup) -> anyhow::Result<()> {
        // It reads no project's policies.
        let name = match &setup.project {
            Some(project) => format!("gofence-{}.toml", hook::key(&[&project.to_string_lossy()])),
            None => "gofence.toml".into(),
        };
        let users = FACTS.users_folder().context("HOME is not set")?;
        let file = users.join("policies").join(name);
        if setup.is_removal {
            setup.remove_file(&file);
            return Ok(());
        }
        let text = rules(&setup.program);
        setup.write_file(&file, text, "lets your rules go on deciding each command");
        setup.note(
            "your own rules go on deciding, but Gemini CLI's built-in lists of safe and dangerous commands no longer \
             match: it asks about `ls`, and under a rule that allows every command not about `rm -rf`.",
        );
        setup.note("Gemini CLI calls no hook in a folder that you have not trusted.");
        if setup.project.is_some() {
            setup.note("Gemini CLI is not fenced when it is started in a subfolder. Without --project it is.");
        }
        if hook::bare_name(&setup.program).is_none() {
            setup.note(
                "Put gofence on the PATH: Gemini CLI refuses a command that names a path which it has seen in output.",
            );
        }
        Ok(())
    }

    fn obstacle(&self, installed: &Installed) -> Option<String> {
        if let Some(project) = installed.project.filter(|it| *it != installed.here) {
            return Some(format!(
                "Gemini CLI reads it only when started in {}",
                shown(project)
            ));
        }
        let users = FACTS.users_folder()?;
        let read = |file: PathBuf| Settings::read(&file).map_or(Value::Null, |it| it.value());
        let project = installed.here.join(FACTS.folder);
        let by_rank = [&project, &users].map(|it| read(it.join(FACTS.settings)));
        let is_off = |key| by_rank.iter().find_map(|it| it.pointer(key)?.as_bool()) == Some(false);
        let lists = by_rank
            .iter()
            .map(|it| it["hooksConfig"]["disabled"].as_array());
        let mut disabled = lists.flatten().flatten().filter_map(Value::as_str);
        if is_off("/hooksConfig/enabled") || disabled.any(|it| it.contains(" hook gemini")) {
            return Some("hooksConfig in its settings switches the hook off".into());
        }
        let is_trusted = match env::var("GEMINI_CLI_TRUST_WORKSPACE").as_deref() {
            Ok("true") => true,
            Ok("false") => false,
            _ => {
                is_off("/security/folderTrust/enabled")
                    || trusts(&read(users.join("trustedFolders.json")), installed.here)
            }
        };
        (!is_trusted)
            .then(|| "Gemini CLI calls no hook in this folder until you trust it there".into())
    }
}

/// They outrank a rule that denies all but a list of commands, and each command beneath is still put to that.
fn rules(program: &Path) -> String {
    let starts =
        [Path::new("gofence"), program].map(|it| format!("exec {} hook gemini", hook::word(it)));
    let starts = toml_edit::Array::from_iter(starts);
    let allow = "[[rule]]\ntoolName = 'run_shell_command'\ndecision = 'allow'\npriority = 999\n\
                 allowRedirection = true\nallowCommandSubstitution = true";
    format!(
        "# Written by `gofence setup gemini`. These lines only start or repeat a command, which your rules judge.
{allow}
modes = ['default', 'autoEdit']
commandPrefix = {starts}

# Here a match would deny what Gemini CLI cannot parse, such as some here-documents.
{allow}
modes = ['yolo']
commandRegex = 'exec [^ ]*gofence hook gemini ([^<]|<[^<])*$'

{allow}
modes = ['default', 'autoEdit', 'yolo']
commandPrefix = '{WHOLE}'
"
    )
}

/// The longest entry that covers `folder` decides.
fn trusts(entries: &Value, folder: &Path) -> bool {
    let covers = |(path, level): &(&String, &Value)| {
        let path = Path::new(path);
        let top = path.parent().filter(|_| *level == "TRUST_PARENT");
        folder.starts_with(real(top.unwrap_or(path)))
    };
    let covering = entries.as_object().into_iter().flatten().filter(covers);
    let longest = covering.max_by_key(|(path, _)| path.len());
    longest.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
