//! What an agent's hook adds to a call, with every shell that the agent starts for it.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::bench::{Bench, GOFENCE, duration, missed, take_turns, wall};

const ROUNDS: usize = 200;
const MOST_ADDED: f64 = 0.005;
const COMMAND: &str = "ls src | head -3";

struct Agent<'a> {
    bench: &'a Bench,
    settings: Value,
}

pub fn per_call(bench: &Bench) {
    let file = bench.work.join("src/internal/data/4k.txt");
    for (name, title, settings, before, after, [shell, write]) in [
        (
            "claude",
            "Claude Code",
            "settings.json",
            "PreToolUse",
            "PostToolUse",
            ["Bash", "Write"],
        ),
        (
            "codex",
            "Codex",
            "hooks.json",
            "PreToolUse",
            "PostToolUse",
            ["Bash", "apply_patch"],
        ),
        (
            "gemini",
            "Gemini CLI",
            "settings.json",
            "BeforeTool",
            "AfterTool",
            ["run_shell_command", "write_file"],
        ),
    ] {
        let home = bench.root.join("home");
        wall(
            bench
                .command(GOFENCE)
                .args(["setup", name, "--policy", "agent"])
                .env("HOME", &home),
        );
        let settings = fs::read(home.join(format!(".{name}/{settings}"))).unwrap();
        let settings = serde_json::from_slice(&settings).unwrap();
        let agent = Agent { bench, settings };

        let command = json!({"command": COMMAND});
        row(
            &format!("{title}'s hook before a command, against one that does nothing"),
            || agent.hook(before, shell, command.clone()).0,
            || agent.idle_hook(),
        );
        let hooked = || {
            let (seconds, answer) = agent.hook(before, shell, command.clone());
            let input = ["updatedInput", "tool_input"].map(|it| &answer["hookSpecificOutput"][it]);
            let rewritten = input.iter().find_map(|it| it["command"].as_str());
            let line = format!("true && eval '{COMMAND}' < /dev/null && pwd -P >| ../cwd");
            seconds + wall(&mut agent.shell("bash", rewritten.unwrap_or(&line)))
        };
        let unhooked = || {
            let line = format!("'{GOFENCE}' sh --policy agent '{COMMAND}'");
            wall(bench.command("bash").args(["-c", &line]))
        };
        row(
            "The whole command, hook included, against `gofence sh`",
            hooked,
            unhooked,
        );

        let patch = format!(
            "*** Begin Patch\n*** Update File: {}\n*** End Patch",
            file.display()
        );
        let input = json!({"file_path": file, "content": "x".repeat(4096), "command": patch});
        let written = || {
            let judged = agent.hook(before, write, input.clone()).0;
            fs::write(&file, format!("{judged:4096}")).unwrap();
            [judged, agent.hook(after, write, input.clone()).0]
        };
        for (when, at) in [("before", 0), ("after", 1)] {
            let work = format!("The hook {when} a write of 4 kB");
            row(&work, || written()[at], || agent.idle_hook());
        }
    }
}

impl Agent<'_> {
    fn shell(&self, name: &str, line: &str) -> Command {
        let mut shell = self.bench.command(name);
        match self.settings["env"]["CLAUDE_CODE_SHELL_PREFIX"].as_str() {
            Some(prefix) => {
                shell.args(["-c", &format!("{prefix} \"$0\""), line]);
                shell.envs([
                    ("CLAUDE_CODE_SHELL_PREFIX", prefix),
                    ("CLAUDE_CODE_SESSION_ID", "s"),
                ])
            }
            None => shell.args(["-c", line]),
        };
        shell
    }

    fn hooks_shell(&self) -> &'static str {
        self.settings.get("env").map_or("bash", |_| "sh")
    }

    /// What the agent spends on starting any hook.
    fn idle_hook(&self) -> f64 {
        wall(self.bench.command(self.hooks_shell()).args(["-c", ":"]))
    }

    fn hook(&self, event: &str, tool: &str, input: Value) -> (f64, Value) {
        let (bench, hook) = (self.bench, &self.settings["hooks"][event][0]["hooks"][0]);
        let mut sent = json!({"hook_event_name": event, "cwd": bench.work, "tool_name": tool, "tool_input": input});
        if sent["tool_input"]["command"] == COMMAND {
            sent["tool_use_id"] = format!("{:?}", Instant::now()).into();
        }
        let sent = fs::File::open(bench.write("event.json", &sent.to_string())).unwrap();
        let mut shell = self.shell(self.hooks_shell(), hook["command"].as_str().unwrap());
        shell.env("CLAUDE_PROJECT_DIR", &bench.work);
        let started = Instant::now();
        let output = shell.stdin(sent).stdout(Stdio::piped()).output().unwrap();
        let seconds = started.elapsed().as_secs_f64();
        let answer = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && !answer.contains("deny"),
            "{output:?}"
        );
        (seconds, serde_json::from_str(&answer).unwrap_or_default())
    }
}

fn row(work: &str, with: impl FnMut() -> f64, without: impl FnMut() -> f64) {
    let [with, without, added] =
        take_turns(ROUNDS, with, without, |a, b| a - b).map(|it| (duration(it), it));
    let target = format!("≤ +5 ms{}", missed(added.1 > MOST_ADDED));
    println!(
        "| {work} | {} | {} | +{} | {target} |",
        with.0, without.0, added.0
    );
}
