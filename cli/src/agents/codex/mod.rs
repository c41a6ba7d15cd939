//! Codex.

mod config;

use std::env;
use std::path::PathBuf;

use super::{Agent, Facts, Route, Tool};
use crate::hook::Event;
use crate::setup::{Installed, Setup};

const RULES: &str = "rules/gofence.rules";

static FACTS: Facts = Facts {
    name: "codex",
    title: "Codex",
    folder: ".codex",
    moved_by: ("CODEX_HOME", ""),
    settings: "hooks.json",
    before: "PreToolUse",
    after: &["PostToolUse"],
    tools: &[
        ("Bash", Tool::Shell("command")),
        ("apply_patch", Tool::Patch("command")),
        ("view_image", Tool::Read("path")),
    ],
    shell_folder: None,
    keeps_folder: false,
    timeout_units_per_second: 1,
    blocks_on_failure: true,
    counts_hooks: true,
    can_ask: false,
    rewrites_with_allow: true,
};

pub struct Codex;

impl Agent for Codex {
    fn facts(&self) -> &'static Facts {
        &FACTS
    }

    /// The event's folder is the call's `workdir`, which the model chooses.
    fn project(&self, _: &Event) -> std::io::Result<PathBuf> {
        env::current_dir()
    }

    fn route(&self, command: &str, event: &Event) -> Result<Route, String> {
        let Some(script) = PatchScript::parse(command) else {
            return Ok(Route::Rewritten);
        };
        if !script.is_literal && (script.patch.contains('`') || script.patch.contains("$(")) {
            return Err(
                "bash could run parts of this patch. Start it with <<'EOF', in quotes.".into(),
            );
        }
        let folder = event.cwd.join(script.folder);
        Ok(Route::Patch(script.patch.into(), folder))
    }

    fn set_up(&self, setup: &mut Setup) -> anyhow::Result<()> {
        let rules = setup.folder.join(RULES);
        if setup.is_removal {
            setup.remove_file(&rules);
        } else {
            let program = serde_json::to_string(&setup.program.to_string_lossy())?;
            let text = format!(
                "# Written by `gofence setup codex`. This line only starts the command after it, which your rules judge.\n\
                 prefix_rule(pattern=[\"exec\", {program}, \"hook\", \"codex\"], decision=\"allow\")\n"
            );
            setup.write_file(&rules, text, "lets your rules go on deciding each command");
        }
        config::set_up(setup)
    }

    fn obstacle(&self, installed: &Installed) -> Option<String> {
        if installed.settings.has_comments() || installed.settings.has_byte_order_mark() {
            let why = "Codex ignores a hooks.json that has comments or a byte-order mark";
            return Some(why.into());
        }
        config::obstacle(installed).unwrap_or_else(|error| Some(format!("{error:#}")))
    }
}

/// `[cd FOLDER &&] apply_patch <<'EOF' … EOF` and nothing else, which Codex gives to no shell.
#[derive(Debug, PartialEq)]
struct PatchScript<'a> {
    folder: String,
    patch: &'a str,
    is_literal: bool,
}

impl<'a> PatchScript<'a> {
    fn parse(command: &'a str) -> Option<Self> {
        let (first, rest) = command.trim().split_once('\n')?;
        let (call, delimiter) = first.split_once("<<")?;
        let (folder, program) = call.split_once("&&").unwrap_or(("cd .", call));
        let is_plain = !folder.contains(['$', '`', ';', '|', '&', '<', '>', '(', ')', '#']);
        let [cd, folder] = <[String; 2]>::try_from(shlex::split(folder)?).ok()?;
        let delimiter = delimiter.trim();
        let quoted = ['\'', '"']
            .into_iter()
            .find_map(|quote| delimiter.strip_prefix(quote)?.strip_suffix(quote));
        let end = quoted.unwrap_or(delimiter);
        let (patch, last) = rest.rsplit_once('\n')?;
        let is_whole = (is_plain && cd == "cd")
            && matches!(program.trim(), "apply_patch" | "applypatch")
            && (!end.is_empty()
                && end
                    .chars()
                    .all(|it| it.is_ascii_alphanumeric() || it == '_'))
            && (last == end && !patch.lines().any(|line| line == end));
        is_whole.then_some(Self {
            folder,
            patch,
            is_literal: quoted.is_some(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_patch_goes_unwrapped() {
        let script = PatchScript::parse("cd 'a b' && apply_patch <<\"END\"\none\ntwo\nEND\n");
        let expected = PatchScript {
            folder: "a b".into(),
            patch: "one\ntwo",
            is_literal: true,
        };
        assert_eq!(script, Some(expected));
        for command in [
            "apply_patch <<'EOF'\np\nEOF\nrm x",
            "apply_patch <<'EOF'\np\nEOF\nrm x\nEOF",
            "apply_patch <<'EOF' && rm x\np\nEOF",
            "apply_patch <<EOF;rm\np\nEOF;rm",
            "rm x && apply_patch <<'EOF'\np\nEOF",
            "cd $(rm) && apply_patch <<'EOF'\np\nEOF",
            "cd a;rm && apply_patch <<'EOF'\np\nEOF",
            "cd a && rm x && apply_patch <<'EOF'\np\nEOF",
            "apply_patch > x <<'EOF'\np\nEOF",
        ] {
            assert_eq!(PatchScript::parse(command), None, "{command}");
        }
    }
}
