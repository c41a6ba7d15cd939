//! The line that Claude Code has its shell run for a command:
//! `source SNAPSHOT && … && eval 'COMMAND' < /dev/null && pwd -P >| FILE`.

use std::env;
use std::path::PathBuf;

const EVAL: &str = " && eval ";
const NO_INPUT: &str = " < /dev/null";
const SAVES_FOLDER: &str = " && pwd -P >| ";

/// Hooks and MCP servers pass the prefix too. They are the user's, and run as without it.
pub fn prefix_script(invocation: &str) -> String {
    format!(
        "#!/bin/sh
# Written by `gofence setup claude`. Runs the model's commands under gofence, and hooks and MCP servers as they are.
case $1 in
*'{SAVES_FOLDER}'*) ;;
*' hook claude '*) [ -z \"${{CLAUDE_PROJECT_DIR-}}\" ] || {{ eval \"$1\"; exit; }} ;; # Saves starting a shell.
*) [ -z \"${{CLAUDE_PROJECT_DIR-}}\" ] || exec /bin/sh -c \"$1\" ;;
esac
exec {invocation} --line=\"$1\"
"
    )
}

#[derive(Debug, PartialEq)]
pub struct ShellLine<'a> {
    /// Claude Code's own code, which sets the `PATH` and the variables of the user's hooks.
    preamble: &'a str,
    /// Each of these two is one word, still quoted.
    command: &'a str,
    folder_file: &'a str,
    input: &'static str,
}

impl<'a> ShellLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let is_word = |text: &str| shlex::split(text).is_some_and(|words| words.len() == 1);
        let (rest, folder_file) = line.rsplit_once(SAVES_FOLDER)?;
        let (rest, input) = match rest.strip_suffix(NO_INPUT) {
            Some(rest) => (rest, NO_INPUT),
            None => (rest, ""),
        };
        // The first that one word follows: the preamble may hold others, and so may the command.
        let mut splits = rest.match_indices(EVAL).map(|(at, _)| rest.split_at(at));
        let (preamble, eval) = splits.find(|(_, eval)| is_word(&eval[EVAL.len()..]))?;
        is_word(folder_file).then_some(Self {
            preamble,
            command: &eval[EVAL.len()..],
            folder_file,
            input,
        })
    }

    /// The same line, with gofence in the place of `eval`.
    pub fn through(&self, invocation: &str) -> String {
        let Self {
            preamble,
            command,
            folder_file,
            input,
        } = self;
        format!(
            "{preamble} && exec {invocation} --folder-file={folder_file} --command={command}{input}"
        )
    }

    /// The shell that the snapshot was written for.
    pub fn shell(&self) -> PathBuf {
        let name = match self.preamble.contains("/snapshot-zsh-") {
            true => "zsh",
            false => "bash",
        };
        let users = ["CLAUDE_CODE_SHELL", "SHELL"].map(super::absolute_variable);
        let mut users = users.into_iter().flatten();
        users.find(|it| it.ends_with(name)).unwrap_or(name.into())
    }

    pub fn session() -> Option<String> {
        env::var("CLAUDE_CODE_SESSION_ID").ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_found_among_lookalikes() {
        let preamble = "source s || true && # it's\ncd x && eval \"$(direnv export bash)\"\n:";
        for command in [
            "'ls'",
            "ls",
            "'a && eval b'",
            r#"'a && eval '"'"'b'"'"' && pwd -P >| c'"#,
            "'cat < /dev/null'",
        ] {
            for input in ["", NO_INPUT] {
                let line = format!("{preamble}{EVAL}{command}{input}{SAVES_FOLDER}'/t m/cwd'");
                let expected = ShellLine {
                    preamble,
                    command,
                    folder_file: "'/t m/cwd'",
                    input,
                };
                assert_eq!(ShellLine::parse(&line), Some(expected));
            }
        }
    }

    #[test]
    fn another_shape_is_not_taken_apart() {
        for line in [
            "rm x",
            "source s && eval 'a' | b && pwd -P >| f",
            "source s && eval 'a' && pwd -P >| f; rm x",
        ] {
            assert_eq!(ShellLine::parse(line), None, "{line}");
        }
    }
}
