//! Turns a safecmd `config.ini` into a policy that allows no more than it did.

use std::collections::HashSet;

use super::ini::{self, Setting};
use super::scope::Scope;
use super::write::Yaml;
use super::{Proposal, try_rule, unique};
use crate::load::entry::List;
use crate::load::tree::Fault;
use crate::load::{encoding, expand, keys, printable};
use crate::{Request, load};
use gofence_policy_core::Policy;

const KEYS: [&str; 3] = ["ok_cmds", "ok_ops", "ok_dests"];

/// The operators that safecmd refuses unless `ok_ops` lists them. It passes here-documents and substitutions.
const LISTED_OPERATORS: [&str; 8] = ["&", "|", "&&", "||", ";", "<", ">", ">>"];
const UNLISTED_OPERATORS: [&str; 3] = ["<<", "$(", "<("];

/// Programs that the judge sees through by itself, as safecmd's `exec=` asks.
const WRAPPERS: [&str; 5] = ["env", "find", "nice", "timeout", "xargs"];

/// `name` is the file's name in messages. The error is safe to print.
pub fn import_safecmd(name: &str, content: impl std::io::Read) -> Result<Proposal, String> {
    let bytes = encoding::read_bounded(content)
        .map_err(|error| printable(&format!("cannot read {name}: {error}")))?;
    let request = Request {
        policy: Some("locked".into()),
        ..Request::default()
    };
    let guards = load(&request).map_err(|error| error.to_string())?.policy;
    let import = Import {
        guards,
        ..Import::default()
    };
    encoding::decode(&bytes)
        .and_then(|(text, is_lossy)| {
            if is_lossy {
                Fault::if_undecoded(&text, 1)?;
            }
            import.run(&text)
        })
        .map_err(|fault| printable(&fault.in_file(name)))
}

#[derive(Default)]
struct Import {
    guards: Policy,
    commands: Vec<String>,
    /// Empty without `ok_ops`, which later releases of safecmd dropped along with the check.
    operators: Vec<String>,
    destinations: Vec<String>,
    left_out: Vec<String>,
}

impl Import {
    fn run(mut self, text: &str) -> Result<Proposal, Fault> {
        let settings = ini::parse(text)?;
        let is_read = |setting: &Setting| setting.section.eq_ignore_ascii_case("DEFAULT");
        for setting in &settings {
            match setting.key.as_str() {
                key if !is_read(setting) => self.leave_out(
                    &format!("[{}] {key}", setting.section),
                    "safecmd reads only [DEFAULT]",
                ),
                "ok_cmds" => self.add_each(entries(setting)?, Self::command),
                "ok_dests" => self.add_each(entries(setting)?, Self::destination),
                "ok_ops" => self.operators(entries(setting)?),
                key => {
                    if let Some(near) = keys::closest(key, KEYS.into_iter()) {
                        let message = format!("unknown key `{key}`: did you mean `{near}`?");
                        return Err(Fault::at(setting.line, message));
                    }
                    self.leave_out(key, "safecmd has no such key");
                }
            }
        }
        let is_known = |setting: &Setting| is_read(setting) && KEYS.contains(&&*setting.key);
        if !settings.iter().any(is_known) {
            let message = "this is no safecmd config: it has no `ok_cmds` under [DEFAULT]";
            return Err(Fault::at(1, message));
        }
        Ok(self.finish())
    }

    /// An entry that `add` fails on is left out, with that error.
    fn add_each(&mut self, entries: Vec<&str>, add: fn(&mut Self, &str) -> Result<(), String>) {
        for entry in entries {
            if let Err(error) = add(self, entry) {
                self.left_out.push(printable(&error));
            }
        }
    }

    fn leave_out(&mut self, what: &str, why: &str) {
        self.left_out.push(printable(&format!("`{what}`: {why}")));
    }

    /// Reads `words:-a|-b:exec=-c:dest=-d`.
    fn command(&mut self, entry: &str) -> Result<(), String> {
        let refuse = |why: &str| Err(format!("`{entry}`: {why}"));
        let mut sections = entry.split(':').map(str::trim);
        let words: Vec<_> = sections.next().unwrap_or("").split_whitespace().collect();
        let words = words.join(" ");
        if words.contains(['*', '?', '|', '\'', '"', '$']) || words.starts_with(['!', '@']) {
            return refuse("its words hold a character that has another meaning in gofence");
        }
        let mut refused = Vec::new();
        for section in sections.filter(|section| !section.is_empty()) {
            let (kind, list) = section
                .split_once('=')
                .filter(|_| !section.starts_with('-'))
                .unwrap_or(("", section));
            let flags = list
                .split('|')
                .map(str::trim)
                .filter(|flag| !flag.is_empty());
            let are_flags = flags.clone().all(|flag| flag.starts_with('-'));
            match kind.trim() {
                // Whatever a command writes is held to allowedPaths.
                "dest" => {}
                "exec" if WRAPPERS.contains(&words.as_str()) => {}
                "exec" if are_flags => {
                    self.leave_out(
                        &format!("{words}:{section}"),
                        "these flags are refused, and not judged by what they run",
                    );
                    refused.extend(flags);
                }
                "" if are_flags => refused.extend(flags),
                _ => {
                    return refuse(&format!(
                        "gofence cannot express `{section}`, so the command is not allowed"
                    ));
                }
            }
        }
        let rule = if refused.is_empty() {
            words
        } else {
            format!("{words}:{}", refused.join("|"))
        };
        let allowed = &try_rule(List::AllowedCommands, &rule)?.allowed_commands[0];
        let blocklist = &self.guards.denied_commands;
        if blocklist.iter().any(|denied| denied.covers(&allowed)) {
            return refuse(
                "it is on the blocklist. To run it, add it here and as \"!entry\" to deniedCommands",
            );
        }
        self.commands.push(rule);
        Ok(())
    }

    fn operators(&mut self, entries: Vec<&str>) {
        for entry in &entries {
            if !LISTED_OPERATORS.contains(entry) && !UNLISTED_OPERATORS.contains(entry) {
                self.leave_out(entry, "gofence has no rule for this operator");
            }
        }
        // The guards deny `&` already.
        let denied = LISTED_OPERATORS[1..]
            .iter()
            .filter(|sign| !entries.contains(sign))
            .map(|sign| sign.to_string());
        let lifted = entries.contains(&"&").then(|| "!&".into());
        self.operators = denied.chain(lifted).collect();
    }

    fn destination(&mut self, entry: &str) -> Result<(), String> {
        let refuse = |why: &str| Err(format!("`{entry}`: {why}"));
        let (first, rest) = entry.split_once('/').unwrap_or((entry, ""));
        let variable = format!("${{{}}}", first.trim_matches(['$', '{', '}']));
        let (start, rest) = match first {
            _ if entry == "/dev/null" => return Ok(()),
            _ if entry.starts_with('/') => ("", rest),
            "~" | "$HOME" | "${HOME}" => ("~", rest),
            "$TMPDIR" | "${TMPDIR}" | "%TEMP%" | "%TMP%" => ("$TMPDIR", rest),
            "." | "$PWD" | "${PWD}" => (".", rest),
            _ if first.starts_with('$') => (variable.as_str(), rest),
            _ if first.starts_with(['~', '%']) => {
                return refuse("gofence does not expand this. Write the path out");
            }
            _ if std::path::Path::new(entry).is_absolute() => (first, rest),
            _ if entry.contains('\\') && !cfg!(windows) => return refuse("it is a Windows path"),
            _ => (".", entry),
        };
        let rule = match rest.trim_matches('/') {
            "" if !start.is_empty() => start.to_owned(),
            rest => format!("{start}/{}", expand::literal_pattern(rest)),
        };
        try_rule(List::AllowedPaths, &rule)?;
        self.destinations.push(rule);
        Ok(())
    }

    fn finish(self) -> Proposal {
        let mut yaml = Yaml::default();
        yaml.comment(
            "Imported from safecmd. `locked` adds the guards: no secrets, no blocklisted commands.",
        );
        yaml.line("extends: locked");
        yaml.list("allowedReadPaths", ["/"]);
        yaml.comment(
            "From ok_dests. It holds for all that a command writes, not only for redirects.",
        );
        yaml.list("allowedPaths", unique(self.destinations));
        let commands = unique(without_wider_twins(self.commands));
        yaml.list("allowedCommands", commands);
        yaml.list("deniedOperators", self.operators);
        yaml.comment("safecmd leaves the network open. Commands that need it (curl, git fetch) need this line:");
        yaml.comment("allowNetwork: true");
        yaml.propose("Not carried over", self.left_out)
    }
}

/// A value's entries, which commas and line ends separate.
fn entries<'a>(setting: &Setting<'a>) -> Result<Vec<&'a str>, Fault> {
    const MOST: usize = 50_000;
    let mut entries = Vec::new();
    for &(line, text) in &setting.value {
        let text = text.split(" #").next().unwrap_or(text);
        let text = if text.matches('"').count() == 2 && text.ends_with('"') {
            text.trim_matches('"')
        } else {
            text
        };
        if KEYS.iter().any(|key| text.starts_with(key)) && text.contains('=') {
            let message = format!(
                "this key is indented, which makes it part of `{}`. Remove the indentation",
                setting.key
            );
            return Err(Fault::at(line, message));
        }
        let parts = text.split(',').map(str::trim);
        entries.extend(parts.filter(|entry| !entry.is_empty()));
        if entries.len() > MOST {
            let message = format!("`{}` has more than 50,000 entries", setting.key);
            return Err(Fault::at(line, message));
        }
    }
    Ok(entries)
}

/// Drops a bare `rg` where `rg:--pre` stands too, as in safecmd's own defaults: the flags are meant to be refused.
fn without_wider_twins(mut commands: Vec<String>) -> Vec<String> {
    let narrowed: HashSet<String> = commands
        .iter()
        .filter_map(|rule| Some(rule.split_once(':')?.0.to_owned()))
        .collect();
    commands.retain(|rule| !narrowed.contains(rule));
    commands
}
