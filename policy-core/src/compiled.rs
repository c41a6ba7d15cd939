//! The policy as it travels inside a binary.
//!
//! The linker sets one Go string per section, so a program touches only the sections it needs.
//! A section is records ended by `;`, each of fields joined by `,`. A field is percent-encoded, with
//! `+` for a space, which leaves nothing that any Go release's response files would have to quote.
//! The runtime that reads this is always from the same build of gofence; `whole`, which it hands
//! back to a broker, may meet a later build.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use crate::hosts::Host;
use crate::paths::{Anchor, Name};
use crate::rule::{Guarded, is_about_guards};
use crate::wording::{self, Wording};
use crate::{HostPattern, Kind, Mode, NamePattern, PathPattern, Policy, Rule, Temp, UndoMode};

/// Raise it whenever [`Policy`] or anything in it changes shape.
const WHOLE_FORMAT: &str = "3:";
/// The same, less [`Policy::undo`] and the fields after it.
const FIRST_FORMAT: &str = "1:";

#[derive(Debug, thiserror::Error)]
pub enum CompiledError {
    #[error(
        "this program was built by a gofence that is incompatible with the installed one; build it again"
    )]
    Incompatible,
    #[error("the policy inside this program is damaged; build it again")]
    Damaged,
}

#[derive(Debug, Default, PartialEq)]
pub struct RuntimePolicy {
    pub settings: String,
    pub wordings: String,
    pub paths: String,
    pub hosts: String,
    pub variables: String,
    /// Opaque to Go: see [`Policy::from_compiled`].
    pub whole: String,
}

impl RuntimePolicy {
    /// Adds a setting that only the link step knows.
    pub fn set(&mut self, name: &str, value: impl AsRef<[u8]>) {
        record(&mut self.settings, [name.as_bytes(), value.as_ref()]);
    }

    /// Each section under the name of the runtime's variable for it.
    pub fn sections(&self) -> [(&'static str, &str); 6] {
        [
            ("linked_settings", &self.settings),
            ("linked_wordings", &self.wordings),
            ("linked_paths", &self.paths),
            ("linked_hosts", &self.hosts),
            ("linked_variables", &self.variables),
            ("linked_whole", &self.whole),
        ]
    }
}

impl Policy {
    pub fn for_runtime(&self) -> RuntimePolicy {
        let mut runtime = RuntimePolicy {
            whole: self.to_compiled(),
            ..RuntimePolicy::default()
        };
        let switches = [
            ("disabled", self.disabled),
            ("open", self.open),
            ("auditMode", self.mode == Mode::Audit),
            ("auditLog", self.audit.is_some()),
            ("interactive", self.interactive),
            ("allowSignals", self.allow_signals),
            ("jobs", self.jobs.enabled),
            ("announce", self.undo.announce),
            ("allowNetwork", self.allow_network),
            ("freeCommands", self.leaves_commands_alone()),
            ("allowsWorkspace", self.allows_whole_workspace()),
            ("relaysOutput", self.allow_dotenv || self.jobs.enabled),
            ("suggestsAgent", self.extends_workspace()),
            ("gitRoot", self.workspace_is_git_root),
            ("lastingTemp", self.temp.lasting),
            ("sharedTemp", self.temp.allow_new_names),
            (
                "reviewsDenials",
                self.temp != Temp::default() || self.allow_dotenv || self.jobs.enabled,
            ),
        ];
        for (name, on) in switches {
            runtime.set(name, flag(on));
        }
        let undo = match self.undo_mode() {
            UndoMode::Auto => "auto",
            UndoMode::Require => "require",
            UndoMode::Off => "",
        };
        runtime.set("undo", undo);
        runtime.set("devices", crate::OPEN_DEVICES);
        if let Some(workspace) = &self.workspace {
            runtime.set("workspace", bytes(workspace));
        }
        for path in &self.protected {
            runtime.set("protected", bytes(path));
        }
        encode_wordings(&mut runtime.wordings);
        let paths = [
            ("allowedPaths", &self.allowed_paths),
            ("allowedReadPaths", &self.allowed_read_paths),
            ("deniedPaths", &self.denied_paths),
            ("deniedWritePaths", &self.denied_write_paths),
        ];
        for (key, rules) in paths {
            encode_rules(&mut runtime.paths, key, rules, path_fields);
        }
        let hosts = [
            ("allowedHosts", &self.allowed_hosts),
            ("deniedHosts", &self.denied_hosts),
            ("allowedListen", &self.allowed_listen),
        ];
        for (key, rules) in hosts {
            encode_rules(&mut runtime.hosts, key, rules, host_fields);
        }
        let globs = |pattern: &NamePattern| pattern.globs.clone();
        encode_rules(&mut runtime.variables, "deniedEnv", &self.denied_env, globs);
        runtime
    }

    /// The whole policy as printable text.
    pub fn to_compiled(&self) -> String {
        let bytes = postcard::to_stdvec(self).expect("a policy holds only plain data");
        let mut text = String::from(WHOLE_FORMAT);
        escape(&mut text, &bytes);
        text
    }

    pub fn from_compiled(text: &[u8]) -> Result<Self, CompiledError> {
        let first = text.strip_prefix(FIRST_FORMAT.as_bytes());
        let text = first
            .or(text.strip_prefix(WHOLE_FORMAT.as_bytes()))
            .ok_or(CompiledError::Incompatible)?;
        let text = String::from_utf8_lossy(text).replace('+', " ");
        let mut bytes: Vec<_> = percent_decode(text.as_bytes()).collect();
        if first.is_some() {
            bytes.extend(later_fields());
        }
        match postcard::take_from_bytes(&bytes) {
            Ok((policy, [])) => Ok(policy),
            _ => Err(CompiledError::Damaged),
        }
    }
}

/// The defaults of what the first format lacks. postcard writes a struct as one field after another.
fn later_fields() -> Vec<u8> {
    let policy = Policy::default();
    let fields = (
        policy.undo,
        policy.workspace_is_git_root,
        policy.allow_unknown_targets,
        policy.allow_dotenv,
        policy.allow_tool_credentials,
        policy.jobs,
        policy.temp,
    );
    postcard::to_stdvec(&fields).expect("a policy holds only plain data")
}

fn path_fields(pattern: &PathPattern) -> Vec<String> {
    let mut fields = Vec::new();
    for form in &pattern.forms {
        let anchor = match form.anchor {
            Anchor::Root => 'r',
            Anchor::Workspace => 'w',
            Anchor::Home => 'h',
            Anchor::Temp => 't',
        };
        let names = form.rest.iter().map(|name| match name {
            Name::Literal(name) => format!("l{name}"),
            Name::Glob(glob) => format!("g{glob}"),
            Name::AnyDepth => "a".to_owned(),
        });
        fields.push(format!("{anchor}{}", form.prefix));
        fields.push(names.collect::<Vec<_>>().join("/"));
    }
    fields
}

fn host_fields(pattern: &HostPattern) -> Vec<String> {
    let (host, bits) = match &pattern.host {
        Host::Any => ("a".to_owned(), 0),
        Host::Name(glob) => (format!("n{glob}"), 0),
        Host::Network { address, bits } => (format!("i{address:032x}"), *bits),
        Host::Unix(glob) => (format!("u{glob}"), 0),
    };
    let (low, high) = pattern.ports;
    vec![host, bits.to_string(), low.to_string(), high.to_string()]
}

fn encode_wordings(out: &mut String) {
    let wordings = [
        ("unlistedRead", wording::UNLISTED_READ),
        ("unlistedWrite", wording::UNLISTED_WRITE),
        (
            "unlistedWriteNoWorkspace",
            wording::UNLISTED_WRITE_NO_WORKSPACE,
        ),
        ("homeWorkspace", wording::HOME_WORKSPACE),
        ("otherWorkspacesTemp", wording::OTHER_WORKSPACES_TEMP),
        ("protected", wording::PROTECTED),
        ("store", wording::STORE),
        ("unresolved", wording::UNRESOLVED),
        ("foreignEnvironment", wording::FOREIGN_ENVIRONMENT),
        ("unlistedHost", wording::UNLISTED_HOST),
        ("unlistedSocket", wording::UNLISTED_SOCKET),
        ("unlistedListen", wording::UNLISTED_LISTEN),
        ("foreignProcess", wording::FOREIGN_PROCESS),
        ("systemChange", wording::SYSTEM_CHANGE),
        ("unknownCall", wording::UNKNOWN_CALL),
    ];
    for (name, wording) in wordings {
        let kind = match wording.kind {
            Kind::Denied => "denied",
            Kind::Unlisted => "unlisted",
            Kind::Invariant => "invariant",
        };
        record(
            out,
            [name, kind, &wording.rule, &wording.reason, &wording.hint],
        );
    }
}

/// For each rule: the list's key, whether it is an exception, whether it is a guard, whether it is one
/// or names one, its label, reason and hint joined by NUL (for a deny rule), and then the pattern's `fields`.
fn encode_rules<P: Guarded>(
    out: &mut String,
    key: &'static str,
    rules: &[Rule<P>],
    fields: fn(&P) -> Vec<String>,
) {
    let denies = key.starts_with("denied");
    for rule in rules {
        let mut explained = String::new();
        if denies && !rule.exception {
            let wording = Wording::denied_by(key, rule);
            explained = [wording.rule, wording.reason, wording.hint].join("\0");
        }
        let head = [
            key,
            flag(rule.exception),
            flag(rule.origin.is_preset()),
            flag(denies && is_about_guards(rules, rule)),
            &explained,
        ]
        .map(str::to_owned);
        record(out, head.into_iter().chain(fields(&rule.pattern)));
    }
}

fn flag(on: bool) -> &'static str {
    if on { "1" } else { "" }
}

fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn record(out: &mut String, fields: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    for field in fields {
        escape(out, field.as_ref());
        out.push(',');
    }
    out.pop();
    out.push(';');
}

fn escape(out: &mut String, field: &[u8]) {
    #[rustfmt::skip]
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b' ').remove(b'.').remove(b'/').remove(b'_').remove(b'-').remove(b'*')
        .remove(b':').remove(b'~').remove(b'(').remove(b')').remove(b'@');
    out.push_str(&percent_encode(field, ESCAPED).to_string().replace(' ', "+"));
}
