//! Installs an agent's CLI from npm, and has it carry out a script in a world.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs};

use serde_json::json;

use super::model::{Call, Heard, Model};
use crate::world::{Finish, GOFENCE, World};

const PACKAGES: [(&str, &str); 3] = [
    ("claude", "@anthropic-ai/claude-code@2.1.358"),
    ("codex", "@openai/codex@0.177.3"),
    ("gemini", "@google/gemini-cli@0.72.0"),
];

/// What Gemini CLI needs in its settings to use the model, and to call nobody else.
const GEMINI_SETTINGS: &str = r#"{
  // No flag sets these.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "model": {"disableLoopDetection": true}
}
"#;

pub struct Driver {
    pub world: World,
    pub agent: &'static str,
}

impl Driver {
    pub fn new(agent: &'static str) -> Self {
        let world = World::new();
        world.write("home/.gemini/settings.json", GEMINI_SETTINGS);
        world.command("git").args(["init", "-q"]).done().exits(0);
        Self { world, agent }
    }

    pub fn set_up(self, flags: &[&str]) -> Self {
        let mut setup = self
            .world
            .gofence(&[&["setup", self.agent], flags].concat());
        setup.env("PATH", search_path()).done().exits(0);
        self
    }

    pub fn shell(&self, command: &str) -> Call {
        match self.agent {
            "claude" => ("Bash", json!({"command": command})),
            "codex" => (
                "exec_command",
                json!({"cmd": command, "yield_time_ms": 30_000}),
            ),
            _ => ("run_shell_command", json!({"command": command})),
        }
    }

    /// With all that the agent would ask about allowed.
    pub fn run_freely(&self, script: Vec<Call>) -> Heard {
        let flags = match self.agent {
            "claude" => "--permission-mode acceptEdits --allowedTools Bash,Grep,Write",
            "codex" => "--dangerously-bypass-approvals-and-sandbox",
            _ => "--approval-mode yolo",
        };
        self.run(flags, script)
    }

    pub fn run(&self, flags: &str, script: Vec<Call>) -> Heard {
        let (calls, model) = (script.len(), Model::start(self.agent, script));
        let mut cli = self.world.command("timeout");
        cli.arg("300").arg(installed(self.agent));
        cli.env("PATH", search_path()).env("SHELL", "/bin/bash");
        for proxy in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
            cli.env_remove(proxy).env_remove(proxy.to_lowercase());
        }
        match self.agent {
            "claude" => cli.args(["-p", "Go."]).envs([
                ("ANTHROPIC_BASE_URL", &*model.url),
                ("ANTHROPIC_API_KEY", "decoy"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ]),
            "codex" => {
                let url = &model.url;
                let provider = format!(
                    "model_providers.m={{name='m',base_url='{url}/v1',wire_api='responses'}}"
                );
                let quiet =
                    "analytics.enabled check_for_update_on_startup features.plugins features.apps";
                cli.args([
                    "exec",
                    "Go.",
                    "-m",
                    "mock",
                    "-c",
                    "model_provider='m'",
                    "-c",
                    &provider,
                ]);
                cli.args(quiet.split(' ').map(|key| format!("--config={key}=false")))
            }
            _ => cli.args(["-p", "Go.", "-m", "gemini-2.5-flash"]).envs([
                ("GOOGLE_GEMINI_BASE_URL", &*model.url),
                ("GEMINI_API_KEY", "decoy"),
                ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
            ]),
        };
        let done = cli.args(flags.split_whitespace()).done();
        let heard = model.heard();
        assert_eq!(heard.results.len(), calls, "{:#?}\n{done:?}", heard.results);
        heard
    }
}

fn search_path() -> String {
    let own = Path::new(GOFENCE).parent().unwrap().display();
    format!("{own}:{}", env::var("PATH").unwrap())
}

fn installed(agent: &str) -> PathBuf {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let package = PACKAGES.iter().find(|it| it.0 == agent).unwrap().1;
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("agents");
    let folder = cache.join(package.replace('/', "-"));
    if !folder.exists() {
        let draft = cache.join("draft");
        _ = fs::remove_dir_all(&draft);
        let mut npm = Command::new("npm");
        npm.args([
            "install",
            "--no-audit",
            "--no-fund",
            "--ignore-scripts",
            package,
            "--prefix",
        ]);
        npm.arg(&draft).done().exits(0);
        if agent == "claude" {
            let link_binary = draft.join("node_modules/@anthropic-ai/claude-code/install.cjs");
            Command::new("node").arg(link_binary).done().exits(0);
        }
        fs::rename(draft, &folder).unwrap();
    }
    folder.join("node_modules/.bin").join(agent)
}
