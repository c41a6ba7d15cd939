//! Stands in for an agent: calls the hooks that `setup` has installed, with events that the agent once sent.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gofence_policy_core::text::quoted;
use serde_json::{Value, json};

use crate::go::repository;
use crate::world::{Done, Finish, World, text};

pub const AGENTS: [&str; 3] = ["claude", "codex", "gemini"];

pub fn settings_file(agent: &str) -> String {
    let name = if agent == "codex" {
        "hooks"
    } else {
        "settings"
    };
    format!(".{agent}/{name}.json")
}

pub struct StandIn {
    pub world: World,
    pub agent: &'static str,
    /// Where the agent's shell is.
    pub folder: PathBuf,
    pub uses_prefix: bool,
}

#[derive(Debug, Default)]
pub struct Reply {
    pub denial: Option<String>,
    pub question: Option<String>,
    pub input: Option<Value>,
    pub output: Value,
}

impl StandIn {
    pub fn new(agent: &'static str, flags: &[&str]) -> Self {
        Self::in_world(World::new(), agent, flags)
    }

    pub fn in_world(world: World, agent: &'static str, flags: &[&str]) -> Self {
        world.run(&[&["setup", agent], flags].concat()).exits(0);
        Self {
            folder: world.work.clone(),
            uses_prefix: agent == "claude",
            world,
            agent,
        }
    }

    /// Each agent, and Claude Code once more without its shell prefix.
    pub fn all(flags: &[&str]) -> Vec<Self> {
        let rewriting = Self {
            uses_prefix: false,
            ..Self::new("claude", flags)
        };
        let all = AGENTS.into_iter().map(|agent| Self::new(agent, flags));
        all.chain([rewriting]).collect()
    }

    pub fn settings(&self) -> Value {
        serde_json::from_str(
            &self
                .world
                .read(&format!("home/{}", settings_file(self.agent))),
        )
        .unwrap()
    }

    /// The events before and after a call of the tool whose name holds one of `names`.
    pub fn recorded(&self, names: &[&str]) -> [Value; 2] {
        let file = format!("testdata/hook-events/{}.jsonl", self.agent);
        let lines = fs::read_to_string(repository().join(file)).unwrap();
        let lines = lines.replace("$ROOT", text(&self.world.root));
        let events = lines
            .lines()
            .map(|it| serde_json::from_str::<Value>(it).unwrap());
        let mut events: Vec<_> = events
            .filter(|it| names.iter().any(|name| it["tool_name"] == *name))
            .collect();
        for event in events.iter_mut().filter(|_| self.agent != "gemini") {
            event["cwd"] = text(&self.folder).into();
        }
        events.try_into().unwrap()
    }

    pub fn shell_event(&self, command: &str) -> Value {
        let [mut event, _] = self.recorded(&["Bash", "run_shell_command"]);
        event["tool_input"]["command"] = command.into();
        if self.agent == "gemini" {
            event["tool_input"]["dir_path"] = text(&self.folder).into();
        }
        event
    }

    pub fn write_events(&self, path: &str) -> [Value; 2] {
        self.recorded(&["Write", "apply_patch", "write_file"])
            .map(|mut event| {
                match self.agent {
                    "codex" => event["tool_input"] = patch(&format!("*** Add File: {path}\n+new")),
                    _ => event["tool_input"]["file_path"] = path.into(),
                }
                event
            })
    }

    /// The hook's line, as the agent starts it.
    pub fn hook(&self, event_name: &str) -> Command {
        let line = &self.settings()["hooks"][event_name][0]["hooks"][0]["command"];
        let mut hook = self.started(line.as_str().unwrap());
        if self.agent == "claude" {
            hook.env("CLAUDE_PROJECT_DIR", &self.world.work)
                .current_dir(&self.folder);
        }
        hook
    }

    /// A line for a shell, which Claude Code gives to its prefix.
    pub fn started(&self, line: &str) -> Command {
        let settings = self.settings();
        let prefix = settings["env"]["CLAUDE_CODE_SHELL_PREFIX"].as_str();
        let Some(prefix) = prefix.filter(|_| self.uses_prefix) else {
            let mut shell = self.world.command("bash");
            shell.args(["-c", line]);
            return shell;
        };
        let mut command = self.world.command(prefix);
        command.arg(line).env("CLAUDE_CODE_SHELL_PREFIX", prefix);
        command.env("CLAUDE_CODE_SESSION_ID", "session");
        command
    }

    pub fn send(&self, event: &Value) -> Reply {
        let name = event["hook_event_name"].as_str().unwrap();
        let matcher = self.settings()["hooks"][name][0]["matcher"].to_string();
        assert!(matcher.contains(event["tool_name"].as_str().unwrap()));
        Reply::of(&self.hook(name).done_with_input(event.to_string()))
    }

    /// A call of the shell tool. The error is the hook's denial.
    pub fn shell(&mut self, command: &str) -> Result<Done, String> {
        let reply = self.send(&self.shell_event(command)).allowed()?;
        let rewritten = reply
            .input
            .as_ref()
            .map(|it| it["command"].as_str().unwrap());
        Ok(self.execute(rewritten.unwrap_or(command)))
    }

    /// Runs the text in the agent's own framing.
    pub fn execute(&mut self, command: &str) -> Done {
        let noted = self.world.root.join("tmp/claude-cwd");
        let line = match self.agent {
            "claude" => format!(
                "export FROM_SNAPSHOT=yes && eval '{}' < /dev/null && pwd -P >| {}",
                command.replace('\'', "'\"'\"'"),
                quoted(text(&noted))
            ),
            "gemini" => format!("(\n{command}\n)\n__code=$?\nexit $__code"),
            _ => command.to_owned(),
        };
        let done = self.started(&line).current_dir(&self.folder).done();
        if let Ok(folder) = fs::read_to_string(&noted) {
            self.folder = folder.trim_end().into();
            fs::remove_file(noted).unwrap();
        }
        done
    }

    /// A call of a file tool, whose `work` is the agent's. Gives all that the hook has told the model.
    pub fn around(
        &self,
        [before, after]: &[Value; 2],
        work: impl FnOnce(),
    ) -> Result<String, String> {
        self.send(before).allowed()?;
        work();
        Ok(self.send(after).output.to_string())
    }

    pub fn write(&self, path: &str, content: &str) -> Result<String, String> {
        self.around(&self.write_events(path), || {
            replace(&self.folder.join(path), content)
        })
    }

    pub fn runs(&self) -> Vec<Value> {
        let history = self.world.run(&["history", "--json"]).json();
        history["runs"].as_array().unwrap().clone()
    }
}

impl Reply {
    /// As each of the agents reads it.
    pub fn of(done: &Done) -> Self {
        if done.code == 2 {
            assert!(!done.stderr.is_empty());
            let denial = Some(done.stderr.clone());
            return Self {
                denial,
                ..Self::default()
            };
        }
        if done.exits(0).stdout.is_empty() {
            return Self::default();
        }
        let output = done.json();
        let specific = &output["hookSpecificOutput"];
        let reason = |decision: &str| {
            let claudes = (specific["permissionDecision"] == decision)
                .then_some(&specific["permissionDecisionReason"]);
            let geminis = (output["decision"] == decision).then_some(&output["reason"]);
            Some(claudes.or(geminis)?.as_str().unwrap().to_owned())
        };
        Self {
            denial: reason("deny"),
            question: reason("ask"),
            input: specific
                .get("updatedInput")
                .or(specific.get("tool_input"))
                .cloned(),
            output,
        }
    }

    pub fn allowed(self) -> Result<Self, String> {
        self.denial.clone().map_or(Ok(self), Err)
    }
}

pub fn patch(body: &str) -> Value {
    json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch")})
}

/// Through a new file, as Claude Code writes.
pub fn replace(file: &Path, content: &str) {
    let draft = file.with_extension("draft");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&draft, content).unwrap();
    fs::rename(draft, file).unwrap();
}
