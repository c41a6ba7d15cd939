//! What differs between coding agents. To add one, write its file and list it in [`ALL`].

mod claude;
mod codex;
mod gemini;

use std::env;
use std::path::{Path, PathBuf};

use gofence_policy_core::folders;
use gofence_policy_file::AgentsFolder;
use serde_json::{Value, json};

use crate::hook::{Answer, Event};
use crate::setup::{Installed, Setup};

pub use claude::shell_line::ShellLine;

pub static ALL: [&dyn Agent; 3] = [&claude::Claude, &codex::Codex, &gemini::Gemini];

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    ALL.into_iter().find(|agent| agent.facts().name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|agent| agent.facts().name)
}

pub struct Facts {
    pub name: &'static str,
    pub title: &'static str,
    /// Its folder, in the home folder or a project's.
    pub folder: &'static str,
    /// The variable that moves the user's folder, and that folder's path from the variable's.
    pub moved_by: (&'static str, &'static str),
    /// The file in that folder that lists hooks.
    pub settings: &'static str,
    pub before: &'static str,
    pub after: &'static [&'static str],
    pub tools: &'static [(&'static str, Tool)],
    /// The field that has the shell tool start elsewhere than in the event's folder.
    pub shell_folder: Option<&'static str>,
    /// Whether its next command starts where the last one ended.
    pub keeps_folder: bool,
    pub timeout_units_per_second: u64,
    /// Whether a hook takes `"onFailure": "block"`.
    pub blocks_on_failure: bool,
    /// Whether it knows a hook by its place in the list.
    pub counts_hooks: bool,
    /// Whether a hook can have it ask the user, and is refused where nobody could answer.
    pub can_ask: bool,
    /// Whether a hook that has answered "allow" still leaves the user's rules in force.
    pub rewrites_with_allow: bool,
}

/// What a tool does. Each holds the name of the field that says to what.
#[derive(Clone, Copy)]
pub enum Tool {
    Shell(&'static str),
    /// A shell tool that has other uses, without that field.
    MayRunShell(&'static str),
    Read(&'static str),
    /// Lists a folder, by default the current one.
    List(&'static str),
    /// Shows lines of the files in a folder, by default the current one.
    Search(&'static str),
    Write(&'static str),
    Patch(&'static str),
}

/// How a shell tool's command comes to run under gofence.
pub enum Route {
    /// The hook puts a line before it, which runs it.
    Rewritten,
    /// The agent starts its shell through gofence, which finds the call under this session's id.
    ThroughPrefix(String),
    /// The agent will take it for this patch, in this folder, and call the hook again.
    Patch(String, PathBuf),
}

/// Some lines of a search's result, and the files that they may come from.
pub struct Passage<'a> {
    pub text: &'a str,
    pub files: Vec<PathBuf>,
}

pub trait Agent: Sync {
    fn facts(&self) -> &'static Facts;

    /// The folder that the agent was started in. It decides the workspace and the project's policy.
    fn project(&self, event: &Event) -> std::io::Result<PathBuf>;

    fn own_folders(&self) -> Vec<AgentsFolder> {
        Vec::new()
    }

    /// The error is for the model.
    fn route(&self, _command: &str, _event: &Event) -> Result<Route, String> {
        Ok(Route::Rewritten)
    }

    /// What the agent's shell is to run. `runner` starts the stored command. The command itself
    /// follows and never runs: it is there for the user's own rules, and for the user to read.
    fn rewrite(&self, runner: &str, command: &str, _folder_file: &Path) -> String {
        format!("exec {runner}\n{command}")
    }

    /// How the rewritten command names gofence, which the hook knows as `program`.
    fn program_in_commands(&self, program: &Path) -> PathBuf {
        program.to_owned()
    }

    /// Programs that the agent's own shell would offer, by name.
    fn bundled_programs(&self) -> Vec<(&'static str, PathBuf)> {
        Vec::new()
    }

    /// Each path that a tool may take `written` to mean. The error is for the model.
    fn spellings(&self, written: &str, _event: &Event) -> Result<Vec<String>, String> {
        Ok(vec![written.to_owned()])
    }

    /// The text of a search's result.
    fn found(&self, _response: &Value) -> Option<String> {
        None
    }

    /// That text in parts, for a search of `folder`.
    fn passages<'a>(&self, _found: &'a str, _folder: &Path, _event: &Event) -> Vec<Passage<'a>> {
        Vec::new()
    }

    /// The hook's output. The default is Claude Code's format, which others have taken up.
    fn output(&self, answer: Answer, event: &Event) -> Value {
        let allow = self.facts().rewrites_with_allow.then_some("allow");
        let mut output = match answer {
            Answer::Deny(reason) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
            }
            Answer::Go { input, question } => json!({
                "permissionDecision": question.as_ref().map_or(allow, |_| Some("ask")),
                "permissionDecisionReason": question,
                "updatedInput": input,
            }),
            Answer::Tell(text) => json!({"additionalContext": text}),
            Answer::Found(text, mut response) => {
                response["content"] = text.into();
                json!({"updatedToolOutput": response})
            }
        };
        output["hookEventName"] = event.hook_event_name.as_str().into();
        if let Some(fields) = output.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        json!({"hookSpecificOutput": output})
    }

    /// Adds what else the hook needs, or takes it out.
    fn set_up(&self, setup: &mut Setup) -> anyhow::Result<()>;

    /// Why the agent will not call a hook that is installed.
    fn obstacle(&self, installed: &Installed) -> Option<String>;
}

impl Facts {
    pub fn tool(&self, name: &str) -> Option<Tool> {
        let found = self.tools.iter().find(|(known, _)| *known == name);
        found.map(|(_, tool)| *tool)
    }

    pub fn users_folder(&self) -> Option<PathBuf> {
        let (variable, beneath) = self.moved_by;
        let moved = absolute_variable(variable).map(|it| it.join(beneath).components().collect());
        moved.or_else(|| Some(folders::home()?.join(self.folder)))
    }
}

impl Tool {
    /// Whether the hook must also be called when the tool has run.
    pub fn has_sequel(self) -> bool {
        matches!(self, Self::Search(_) | Self::Write(_) | Self::Patch(_))
    }
}

fn absolute_variable(name: &str) -> Option<PathBuf> {
    let path = env::var_os(name).map(PathBuf::from);
    path.filter(|path| path.is_absolute())
}
