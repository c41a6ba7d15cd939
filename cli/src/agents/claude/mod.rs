//! Claude Code. Its commands are not rewritten: it starts its shell through gofence, after its own
//! rules have judged the command as the model wrote it.

pub mod shell_line;

use std::env;
use std::path::{Path, PathBuf};

use gofence_policy_core::Access;
use gofence_policy_core::text::quoted;
use gofence_policy_file::AgentsFolder;
use serde_json::Value;

use super::{Agent, Facts, Passage, Route, Tool, absolute_variable};
use crate::hook::Event;
use crate::outcome::shown;
use crate::setup::{Installed, Settings, Setup};

/// It names one program, which gets the line of every command, hook and MCP server as its argument.
const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
/// Under `hooks`, where no sandboxed command may write.
const PREFIX_SCRIPT: &str = "hooks/gofence-shell";
const LONGEST_PATH: usize = 1024;

static FACTS: Facts = Facts {
    name: "claude",
    title: "Claude Code",
    folder: ".claude",
    moved_by: ("CLAUDE_CONFIG_DIR", ""),
    settings: "settings.json",
    before: "PreToolUse",
    after: &["PostToolUse", "PostToolUseFailure"],
    tools: &[
        ("Bash", Tool::Shell("command")),
        ("Monitor", Tool::MayRunShell("command")),
        ("Read", Tool::Read("file_path")),
        ("Glob", Tool::List("path")),
        ("Grep", Tool::Search("path")),
        ("Write", Tool::Write("file_path")),
        ("Edit", Tool::Write("file_path")),
        ("MultiEdit", Tool::Write("file_path")),
        ("NotebookEdit", Tool::Write("notebook_path")),
    ],
    shell_folder: None,
    keeps_folder: true,
    timeout_units_per_second: 1,
    blocks_on_failure: true,
    counts_hooks: false,
    can_ask: true,
    rewrites_with_allow: false,
};

pub struct Claude;

impl Agent for Claude {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    fn project(&self, event: &Event) -> std::io::Result<PathBuf> {
        Ok(absolute_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| event.cwd.clone()))
    }

    fn own_folders(&self) -> Vec<AgentsFolder> {
        let (own, temp) = (FACTS.users_folder(), Some(temp_folder()));
        let folders = [
            (&own, "{plans,projects/*/memory}", Access::Write),
            (
                &own,
                "{skills,plugins,projects/*/*/tool-results}",
                Access::Read,
            ),
            (&temp, "*/*/scratchpad", Access::Write),
            (&temp, "*/*/tasks", Access::Read),
        ];
        let known = folders.into_iter().filter_map(|(root, beneath, access)| {
            Some(AgentsFolder {
                root: root.clone()?,
                beneath,
                access,
            })
        });
        known.collect()
    }

    fn route(&self, _: &str, _: &Event) -> Result<Route, String> {
        let prefix = absolute_variable(PREFIX).filter(|it| it.ends_with(PREFIX_SCRIPT));
        let session = prefix.and_then(|_| shell_line::ShellLine::session());
        Ok(session.map_or(Route::Rewritten, Route::ThroughPrefix))
    }

    /// Claude Code's shell must live on, to note the folder that it ends in.
    fn rewrite(&self, runner: &str, command: &str, folder_file: &Path) -> String {
        let file = quoted(&folder_file.to_string_lossy());
        let run = format!("{runner} --folder-file {file} || exit\ncd -- \"$(<{file})\"");
        format!("{run}\ntrue || {{ :\n{command}\n\n}}")
    }

    fn bundled_programs(&self) -> Vec<(&'static str, PathBuf)> {
        Vec::from_iter(absolute_variable("CLAUDE_CODE_EXECPATH").map(|claude| ("rg", claude)))
    }

    fn found(&self, response: &Value) -> Option<String> {
        Some(response["content"].as_str()?.to_owned())
    }

    /// A line starts with its file's name, and then `:` or `-`, which the name may hold too.
    fn passages<'a>(&self, found: &'a str, _: &Path, event: &Event) -> Vec<Passage<'a>> {
        let passage = |text: &'a str| {
            let ends = text.match_indices([':', '-']).map(|(end, _)| end);
            let names = ends.take_while(|end| *end < LONGEST_PATH);
            let files = names.map(|end| event.cwd.join(&text[..end])).collect();
            Passage { text, files }
        };
        found.split_inclusive('\n').map(passage).collect()
    }

    fn set_up(&self, setup: &mut Setup) -> anyhow::Result<()> {
        let script = setup.folder.join(PREFIX_SCRIPT);
        let is_own = |prefix: &String| Path::new(prefix).ends_with(PREFIX_SCRIPT);
        let set_here = setup.settings.variable(PREFIX);
        let set_elsewhere = || {
            let users = Settings::read(&FACTS.users_folder()?.join(FACTS.settings)).ok()?;
            let set = users.variable(PREFIX).or_else(|| env::var(PREFIX).ok());
            set.filter(|prefix| !prefix.is_empty())
        };
        let foreign = set_here.clone().or_else(set_elsewhere);
        let foreign = foreign.filter(|prefix| !is_own(prefix));
        if setup.is_removal || foreign.is_some() {
            if set_here.as_ref().is_some_and(is_own) {
                setup.settings.remove_variable(PREFIX);
            }
            setup.remove_file(&script);
        } else {
            let path = script.to_string_lossy();
            anyhow::ensure!(
                !path.contains(" -"),
                "Claude Code cannot start {}, since it takes \" -\" for the start of a flag",
                shown(&script)
            );
            setup.settings.set_variable(PREFIX, &path)?;
            let text = shell_line::prefix_script(&setup.invocation);
            setup.write_program(&script, text, "Claude Code starts its shell through it");
        }
        if let Some(prefix) = foreign.filter(|_| !setup.is_removal) {
            setup.note(format!(
                "{PREFIX} is already {}, so the hook rewrites each command instead. Your deny and ask rules still \
                 hold, but rules that allow single commands no longer match.",
                quoted(&prefix)
            ));
        }
        Ok(())
    }

    fn obstacle(&self, installed: &Installed) -> Option<String> {
        if installed.settings.has_comments() {
            return Some("Claude Code ignores a settings file that has comments".into());
        }
        let prefix = installed.settings.variable(PREFIX).map(PathBuf::from);
        if let Some(script) = prefix.filter(|it| it.ends_with(PREFIX_SCRIPT) && !it.is_file()) {
            let script = shown(&script);
            return Some(format!(
                "{script} is gone. Run `gofence setup claude` again"
            ));
        }
        let project = installed.here.join(FACTS.folder);
        let by_rank = [
            Some(project.join("settings.local.json")),
            Some(project.join(FACTS.settings)),
            FACTS.users_folder().map(|it| it.join(FACTS.settings)),
        ];
        let (file, is_off) = by_rank.into_iter().flatten().find_map(|file| {
            let is_off = Settings::read(&file).ok()?.value()["disableAllHooks"].as_bool()?;
            Some((file, is_off))
        })?;
        is_off.then(|| format!("{} has disableAllHooks", shown(&file)))
    }
}

fn temp_folder() -> PathBuf {
    #[cfg(unix)]
    let name = format!("claude-{}", rustix::process::getuid().as_raw());
    #[cfg(not(unix))]
    let name = "claude";
    // On macOS it takes no notice of TMPDIR.
    let usual = || match cfg!(target_os = "macos") {
        true => "/tmp".into(),
        false => env::temp_dir(),
    };
    let temp = absolute_variable("CLAUDE_CODE_TMPDIR").unwrap_or_else(usual);
    temp.join(name)
}
