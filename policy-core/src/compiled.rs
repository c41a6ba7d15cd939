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
use crate::{Kind, Mode, Policy, Rule};

/// Raise it whenever [`Policy`] or anything in it changes shape.
const WHOLE_FORMAT: &str = "1:";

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
            ("allowNetwork", self.allow_network),
            ("freeCommands", self.leaves_commands_alone()),
            ("allowsWorkspace", self.allows_whole_workspace()),
        ];
        for (name, on) in switches {
            runtime.set(name, flag(on));
        }
        if let Some(workspace) = &self.workspace {
            runtime.set("workspace", bytes(workspace));
        }
        for path in &self.protected {
            runtime.set("protected", bytes(path));
        }
        encode_wordings(&mut runtime.wordings);
        self.encode_paths(&mut runtime.paths);
        self.encode_hosts(&mut runtime.hosts);
        for rule in &self.denied_env {
            rule_record(
                &mut runtime.variables,
                "deniedEnv",
                &self.denied_env,
                rule,
                rule.pattern.globs.iter().cloned(),
            );
        }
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
        let text = text
            .strip_prefix(WHOLE_FORMAT.as_bytes())
            .ok_or(CompiledError::Incompatible)?;
        let text = String::from_utf8_lossy(text).replace('+', " ");
        match postcard::take_from_bytes(&percent_decode(text.as_bytes()).collect::<Vec<_>>()) {
            Ok((policy, [])) => Ok(policy),
            _ => Err(CompiledError::Damaged),
        }
    }

    fn encode_paths(&self, out: &mut String) {
        let lists = [
            ("allowedPaths", &self.allowed_paths),
            ("allowedReadPaths", &self.allowed_read_paths),
            ("deniedPaths", &self.denied_paths),
            ("deniedWritePaths", &self.denied_write_paths),
        ];
        for (key, rules, rule) in lists
            .iter()
            .flat_map(|(key, rules)| rules.iter().map(move |rule| (key, rules, rule)))
        {
            let forms = rule.pattern.forms.iter().flat_map(|form| {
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
                [
                    format!("{anchor}{}", form.prefix),
                    names.collect::<Vec<_>>().join("/"),
                ]
            });
            rule_record(out, key, rules, rule, forms);
        }
    }

    fn encode_hosts(&self, out: &mut String) {
        let lists = [
            ("allowedHosts", &self.allowed_hosts),
            ("deniedHosts", &self.denied_hosts),
            ("allowedListen", &self.allowed_listen),
        ];
        for (key, rules, rule) in lists
            .iter()
            .flat_map(|(key, rules)| rules.iter().map(move |rule| (key, rules, rule)))
        {
            let (host, bits) = match &rule.pattern.host {
                Host::Any => ("a".to_owned(), 0),
                Host::Name(glob) => (format!("n{glob}"), 0),
                Host::Network { address, bits } => (format!("i{address:032x}"), *bits),
                Host::Unix(glob) => (format!("u{glob}"), 0),
            };
            let (low, high) = rule.pattern.ports;
            rule_record(
                out,
                key,
                rules,
                rule,
                [host, bits.to_string(), low.to_string(), high.to_string()],
            );
        }
    }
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
        ("protected", wording::PROTECTED),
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

/// The list's key, whether it is an exception, whether it is a guard, whether it is one or names one,
/// its label, reason and hint joined by NUL (for a deny rule), and then the pattern.
fn rule_record<P: Guarded>(
    out: &mut String,
    key: &'static str,
    rules: &[Rule<P>],
    rule: &Rule<P>,
    pattern: impl IntoIterator<Item = String>,
) {
    let mut explained = String::new();
    let denies = key.starts_with("denied");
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
    record(out, head.into_iter().chain(pattern));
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
