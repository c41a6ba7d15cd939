//! `gofence setup cpe`: CPE has no hooks, so the user gets the lines to add.

use std::path::Path;

use gofence_policy_core::text::quoted;

use crate::hook;
use crate::outcome::{bad_input, shown};

/// `policy` is a preset's name or an absolute path.
pub fn instructions(policy: Option<&Path>) -> anyhow::Result<String> {
    let own = hook::own_path()?;
    // The bare name outlasts an upgrade that moves the file.
    let gofence = text(hook::bare_name(&own).unwrap_or(&own))?;
    let policy = text(policy.unwrap_or("agent".as_ref()))?;
    // The variable would otherwise hide the user's own flags, also those of `go env -w`.
    let flags = match toolexec_flag(gofence)? {
        flag if is_plain(&flag) => format!(r#""$(go env GOFLAGS) {flag}""#),
        flag => format!(r#""$(go env GOFLAGS) "{}"#, quoted(&flag)),
    };
    let (command, policy) = (yaml_word(gofence), shell_word(policy));
    Ok(format!(
        r#"1. Add this to each model in cpe.yaml, since CPE's own text_edit is outside the sandbox:

    disable_edit_tool: true
    mcpServers:
      gofence: {{command: {command}, args: [mcp], enabledTools: [edit]}}

2. Add this to each of your own MCP servers that starts with `go run`, or it is sandboxed too:

    env: {{GOFLAGS: ""}}

3. Start CPE like this, or give an editor that starts it the same two variables:

    GOFLAGS={flags} GOFENCE_POLICY={policy} cpe "your task"

Only the policy named there holds; for a project's .gofence.yaml, give its absolute path.
Run `gofence warm` once first, so that the model does not wait for Go's library to compile.
"#
    ))
}

fn text(path: &Path) -> anyhow::Result<&str> {
    let text = path.to_str().filter(|it| !it.contains(char::is_control));
    text.ok_or_else(|| {
        let path = shown(path);
        bad_input(format!(
            "the path {path} cannot be printed as a line to paste. Move the file to one that is plain text"
        ))
    })
}

/// Go splits `GOFLAGS` at spaces and then the flag's value, and knows quotes but no escapes.
fn toolexec_flag(gofence: &str) -> anyhow::Result<String> {
    match (gofence.contains(' '), gofence.contains(['\'', '"'])) {
        (false, _) => Ok(format!("-toolexec={gofence}")),
        (true, false) => Ok(format!(r#""-toolexec='{gofence}'""#)),
        (true, true) => Err(bad_input(format!(
            "GOFLAGS cannot name {gofence}, which has both a space and a quote. Put gofence on PATH"
        ))),
    }
}

fn is_plain(word: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=".contains(c);
    word.chars().all(is_plain)
}

fn shell_word(word: &str) -> String {
    match is_plain(word) {
        true => word.into(),
        false => quoted(word),
    }
}

/// CPE expands each `$` in its config before it reads the YAML.
fn yaml_word(word: &str) -> String {
    match is_plain(word) {
        true => word.into(),
        false => serde_json::json!(word).to_string().replace('$', r"\x24"),
    }
}
