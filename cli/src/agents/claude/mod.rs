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
use crate::outcome::{bad_input, shown};
use crate::setup::{Installed, Settings, Setup};

/// It names one program, which gets the line of every command, hook and MCP server as its argument.
const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
/// Under `hooks`, where no sandboxed command may write.
const PREFIX_SCRIPT: &str = "hooks/gofence-shell";
const LOCAL: &str = "settings.local.json";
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
            (&own, "{plans,CLAUDE.md,projects/*/memory}", Access::Write),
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
        let prefix = env::var(PREFIX).ok().filter(|it| is_own(it));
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
        // The prefix is a path of this machine's, and a project's settings.json is shared.
        let local = (setup.project.is_some()).then(|| Settings::read(&setup.folder.join(LOCAL)));
        let local = local.transpose()?;
        // In a subfolder of a repository, only these hold.
        match &local {
            Some(local) if setup.is_removal => local.remove_hook(&FACTS),
            Some(local) => local.add_hook(&FACTS, &setup.invocation)?,
            None => {}
        }
        let settings = local.as_ref().unwrap_or(&setup.settings);
        let foreign = prefix_in_force(setup.project.as_deref()).filter(|it| !is_own(it));
        let foreign = foreign.filter(|_| !setup.is_removal);
        if setup.is_removal || foreign.is_some() {
            if settings.variable(PREFIX).is_some_and(|it| is_own(&it)) {
                settings.remove_variable(PREFIX);
            }
            setup.remove_file(&script);
        } else if script.to_string_lossy().contains(" -") {
            let why = "Claude Code would take \" -\" in that path for the start of a flag";
            return Err(bad_input(format!("cannot use {}: {why}", shown(&script))));
        } else {
            settings.set_variable(PREFIX, &script.to_string_lossy())?;
            let text = shell_line::prefix_script(&setup.invocation);
            setup.write_program(&script, text, "Claude Code starts its shell through it");
        }
        if let Some((local, text)) = local.as_ref().and_then(|it| Some((it, it.changed_text()?))) {
            setup.write_file(
                local.path(),
                text,
                "the hook for subfolders, and this machine's paths; keep it out of git",
            );
        }
        let is_sandboxed = by_rank(Some(&env::current_dir()?))
            .find_map(|settings| settings.value()["sandbox"]["enabled"].as_bool());
        if is_sandboxed == Some(true) {
            setup.note(
                "Claude Code's own sandbox is on. Inside it gofence judges a command's text, but can neither watch \
                 nor undo the command, nor give it the network. Use one of the two.",
            );
        }
        if foreign.is_none() {
            setup.note("the policy also holds for a command that you type after `!`.");
        }
        if let Some(prefix) = foreign {
            setup.note(format!(
                "{PREFIX} is already {}, so the hook rewrites each command instead. Your deny and ask rules still \
                 hold. Rules that allow single commands no longer match, and nor do Claude Code's built-in checks.",
                quoted(&prefix)
            ));
        }
        Ok(())
    }

    fn obstacle(&self, installed: &Installed) -> Option<String> {
        if installed.settings.has_comments() {
            return Some("Claude Code ignores a settings file that has comments".into());
        }
        let top = installed.project.unwrap_or(installed.here);
        let has_local_hook = || {
            let local = Settings::read(&top.join(FACTS.folder).join(LOCAL));
            local.is_ok_and(|it| !it.handlers(&FACTS).is_empty())
        };
        if top != installed.here && !(top.join(".git").exists() && has_local_hook()) {
            return Some(format!(
                "Claude Code reads it only when started in {}",
                shown(top)
            ));
        }
        let prefix = prefix_in_force(Some(top));
        if let Some(script) = prefix.filter(|it| is_own(it) && which::which(it).is_err()) {
            let (script, again) = (quoted(&script), installed.again(&Claude));
            return Some(format!("{script} is gone or cannot be run. {again}"));
        }
        let (file, is_off) = by_rank(Some(top)).find_map(|settings| {
            let is_off = settings.value()["disableAllHooks"].as_bool()?;
            Some((shown(settings.path()), is_off))
        })?;
        is_off.then(|| format!("{file} has disableAllHooks"))
    }
}

/// The settings that hold in `project`, the strongest first.
fn by_rank(project: Option<&Path>) -> impl Iterator<Item = Settings> {
    let projects =
        project.map(|it| [LOCAL, FACTS.settings].map(|name| it.join(FACTS.folder).join(name)));
    let users = FACTS.users_folder().map(|it| it.join(FACTS.settings));
    let files = projects.into_iter().flatten().chain(users);
    files.filter_map(|file| Settings::read(&file).ok())
}

fn prefix_in_force(project: Option<&Path>) -> Option<String> {
    let set = by_rank(project).find_map(|settings| settings.variable(PREFIX));
    (set.or_else(|| env::var(PREFIX).ok())).filter(|prefix| !prefix.is_empty())
}

fn is_own(prefix: &str) -> bool {
    Path::new(prefix).ends_with(PREFIX_SCRIPT)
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
