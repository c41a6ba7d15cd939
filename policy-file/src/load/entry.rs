//! One entry of a list, from its YAML or a flag to a [`Rule`] at the end of the list.

use std::borrow::Cow;

use super::tree::{Fault, Field, Node, Value};
use super::{blocklist, expand, host_sets, keys, values};
use gofence_policy_core::ListKind::{Allow, Deny};
use gofence_policy_core::{
    CommandPattern, HostPattern, ListKind, NamePattern, Operator, Origin, PathPattern,
    PatternError, Policy, Rule,
};

pub(crate) const MAX_LENGTH: usize = 16_384;

/// Makes [`List`] from a row for each: its key, its field of the policy, and its pattern's parser.
macro_rules! lists {
    ($($name:ident: $key:literal, $($field:ident).+, $parse:expr;)*) => {
        /// The keys that hold lists of rules.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum List { $($name),* }

        impl List {
            pub const ALL: &[(&str, Self)] = &[$(($key, Self::$name)),*];

            pub fn len(self, policy: &Policy) -> usize {
                match self { $(Self::$name => policy.$($field).+.len()),* }
            }

            pub fn entries(self, policy: &Policy) -> Vec<Listed> {
                match self { $(Self::$name => policy.$($field).+.iter().map(listed).collect()),* }
            }

            fn clear(self, policy: &mut Policy) {
                match self { $(Self::$name => policy.$($field).+.clear()),* }
            }

            fn push(self, policy: &mut Policy, rule: Listed) -> Result<(), PatternError> {
                match self {
                    $(Self::$name => policy.$($field).+.push(with_pattern($parse(&rule.text)?, rule))),*
                }
                Ok(())
            }
        }
    };
}

lists! {
    AllowedPaths: "allowedPaths", allowed_paths, |text| PathPattern::parse(text, Allow);
    AllowedReadPaths: "allowedReadPaths", allowed_read_paths, |text| PathPattern::parse(text, Allow);
    DeniedPaths: "deniedPaths", denied_paths, |text| PathPattern::parse(text, Deny);
    DeniedWritePaths: "deniedWritePaths", denied_write_paths, |text| PathPattern::parse(text, Deny);
    AllowedCommands: "allowedCommands", allowed_commands, allowed_command;
    DeniedCommands: "deniedCommands", denied_commands, CommandPattern::parse;
    DeniedOperators: "deniedOperators", denied_operators, Operator::parse;
    AllowedHosts: "allowedHosts", allowed_hosts, HostPattern::parse;
    DeniedHosts: "deniedHosts", denied_hosts, HostPattern::parse;
    AllowedListen: "allowedListen", allowed_listen, HostPattern::parse;
    DeniedEnv: "deniedEnv", denied_env, NamePattern::parse;
    SkipPaths: "skipPaths", undo.skip_paths, |text| PathPattern::parse(text, Deny);
}

impl List {
    pub fn named(key: &str) -> Option<Self> {
        let (_, list) = Self::ALL.iter().find(|(name, _)| *name == key)?;
        Some(*list)
    }

    pub fn key(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    pub fn path_kind(self) -> Option<ListKind> {
        match self {
            Self::AllowedPaths | Self::AllowedReadPaths => Some(Allow),
            Self::DeniedPaths | Self::DeniedWritePaths | Self::SkipPaths => Some(Deny),
            _ => None,
        }
    }

    /// Appends `entry`, or clears the list for `!*`.
    pub fn add(self, policy: &mut Policy, entry: &Entry, origin: Origin) -> Result<(), String> {
        let (exception, written) = split_exception(entry.text);
        if exception && written == "*" {
            self.clear(policy);
            return Ok(());
        }
        let explain = |cause| format!("`{}`: {cause}", entry.text);
        self.check_spelling(written).map_err(explain)?;
        if matches!(self, Self::AllowedHosts | Self::DeniedHosts) && written.starts_with('@') {
            let sign = if exception { "!" } else { "" };
            for host in host_sets::members(written).map_err(explain)? {
                let text = &format!("{sign}{host}");
                self.add(
                    policy,
                    &Entry {
                        text,
                        ..entry.clone()
                    },
                    origin.clone(),
                )?;
            }
            return Ok(());
        }
        let text = self.expand(written).map_err(explain)?;
        let rule = Rule {
            exception,
            reason: entry.reason.clone(),
            hint: entry.hint.clone(),
            ..Rule::new((), text, origin)
        };
        self.push(policy, rule).map_err(|error| explain(error.0))?;
        if self == Self::DeniedCommands {
            blocklist::restore(&mut policy.denied_commands);
        }
        Ok(())
    }

    fn expand(self, text: &str) -> Result<Cow<'_, str>, String> {
        match self {
            _ if self.path_kind().is_some() => expand::path_pattern(without_final_slash(text)),
            Self::AllowedCommands | Self::DeniedCommands => {
                expand::without(text, &['*', '?', '!', '|', ':', ' ', '\t', '\n', '\'', '"'])
            }
            Self::AllowedHosts | Self::DeniedHosts | Self::AllowedListen => {
                expand::without(text, &['*', '?', '!'])
            }
            _ => Ok(Cow::Borrowed(text)),
        }
    }

    /// Refuses slips that would leave a valid pattern which matches nothing.
    fn check_spelling(self, text: &str) -> Result<(), String> {
        let is_path = self.path_kind().is_some();
        let is_invisible =
            |c: char| c.is_control() || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}');
        let separates_names =
            |(at, _)| text[at + 1..].starts_with(|c: char| c.is_alphanumeric() || c == '.');
        let cause = if text.is_empty() || text.starts_with('!') {
            "one `!` goes before the entry that it lifts, as in \"!entry\""
        } else if text.starts_with(['-', '–', '—', '•']) {
            "start each entry of a list with a plain `-` and a space"
        } else if text.len() > MAX_LENGTH {
            "it is too long for one entry"
        } else if text.contains(is_invisible) {
            "it holds a control or zero-width character. Retype it; a backslash in double quotes starts an escape"
        } else if text.starts_with(['“', '”', '„', '‘', '’', '«']) {
            "YAML does not read curly quotes as quotes. Use plain ones: \""
        } else if !is_path && text.contains('\u{a0}') {
            "it holds a no-break space. Use a plain one"
        } else if is_path && !cfg!(windows) && text.match_indices('\\').any(separates_names) {
            "a backslash escapes the next character on this system. Separate folders with `/`"
        } else {
            return Ok(());
        };
        Err(cause.to_owned())
    }
}

/// The slash stays where the rest would read differently without it.
fn without_final_slash(path: &str) -> &str {
    let rest = path.trim_end_matches('/');
    if matches!(rest, "" | "*") || rest.ends_with(char::is_whitespace) {
        path
    } else {
        rest
    }
}

pub(crate) fn split_exception(text: &str) -> (bool, &str) {
    text.strip_prefix('!')
        .map_or((false, text), |rest| (true, rest.trim_start()))
}

fn allowed_command(text: &str) -> Result<CommandPattern, PatternError> {
    let pattern = CommandPattern::parse(text)?;
    if pattern.is_check() {
        let cause = format!("a check is no command. To lift it, add \"!{text}\" to deniedCommands");
        return Err(PatternError(cause));
    }
    Ok(pattern)
}

/// A rule without its pattern, so that every list can be read alike.
pub(crate) type Listed = Rule<()>;

fn listed<P: Clone>(rule: &Rule<P>) -> Listed {
    with_pattern((), rule.clone())
}

pub(crate) fn with_pattern<P, Old>(pattern: P, rule: Rule<Old>) -> Rule<P> {
    Rule {
        pattern,
        text: rule.text,
        exception: rule.exception,
        origin: rule.origin,
        reason: rule.reason,
        hint: rule.hint,
    }
}

/// The rule's text with its `!`.
pub(crate) fn written<P>(rule: &Rule<P>) -> String {
    format!("{}{}", if rule.exception { "!" } else { "" }, rule.text)
}

/// An entry as written, with its `!`.
#[derive(Clone, Default)]
pub(crate) struct Entry<'a> {
    pub text: &'a str,
    pub line: u32,
    pub reason: Option<String>,
    pub hint: Option<String>,
}

impl<'a> Entry<'a> {
    pub fn of(text: &'a str) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

/// Calls `visit` with each entry of the list in `field`.
pub(crate) fn for_each<'a>(
    field: &'a Field,
    visit: &mut impl FnMut(&Entry<'a>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    visit_items(&field.node, &field.key, &mut Entry::default(), visit)
}

fn visit_items<'a>(
    node: &'a Node,
    key: &str,
    entry: &mut Entry<'a>,
    visit: &mut impl FnMut(&Entry<'a>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    for item in values::items(node) {
        match &item.value {
            // `- *shared`, where the anchor names a list.
            Value::List(_) if item.is_aliased() => visit_items(item, key, entry, visit)?,
            Value::Map(fields) => {
                let (texts, mut explained) = with_explanation(item, fields, key)?;
                visit_items(texts, key, &mut explained, visit)?;
            }
            _ => {
                entry.text = values::node_text(item, key)?;
                entry.line = item.line;
                let is_deliberate = matches!(
                    (&node.value, &item.value),
                    (Value::List(_), Value::Quoted(_))
                );
                if !is_deliberate {
                    refuse_run_together(entry, key)?;
                }
                visit(entry)?;
            }
        }
    }
    Ok(())
}

/// Reads `{match: …, reason: …, hint: …}`.
fn with_explanation<'a>(
    item: &Node,
    fields: &'a [Field],
    key: &str,
) -> Result<(&'a Node, Entry<'a>), Fault> {
    let no_match = || {
        let message = format!(
            "{key}: YAML reads this entry as a map. Put an entry that holds `: ` or starts with `{{` in quotes, \
             or write `{{match: ENTRY, reason: WHY, hint: INSTEAD}}`"
        );
        Fault::at(item.line, message)
    };
    if item.get("match").is_none()
        && !fields
            .iter()
            .any(|field| keys::nearest(&field.key, keys::RULE).is_some())
    {
        return Err(no_match());
    }
    if let Some(field) = fields.iter().find(|field| field.key.contains(' ')) {
        let message = format!(
            "{key}: a comma cut off `{}`. Put a reason or hint with a comma in quotes",
            field.key
        );
        return Err(Fault::at(field.line, message));
    }
    let (mut texts, mut entry) = (None, Entry::default());
    for field in values::checked(fields, keys::RULE)? {
        match &*field.key {
            "reason" => entry.reason = Some(values::prose(field)?).filter(|text| !text.is_empty()),
            "hint" => entry.hint = Some(values::prose(field)?).filter(|text| !text.is_empty()),
            _ => texts = Some(&field.node).filter(|node| !values::items(node).is_empty()),
        }
    }
    Ok((texts.ok_or_else(no_match)?, entry))
}

/// `rm, sudo` is one valid entry to YAML, and would deny nothing.
fn refuse_run_together(entry: &Entry, key: &str) -> Result<(), Fault> {
    let text = entry.text;
    if split_commas(text).nth(1).is_none() && !text.contains("; ") {
        return Ok(());
    }
    let cause =
        "write several entries as a list, as in `[a, b]`. If it is one entry, write `[\"…\"]`";
    Err(Fault::at(entry.line, format!("{key}: `{text}`: {cause}")))
}

/// Splits at the commas that are outside a glob's `{ }` and `[ ]`.
pub(crate) fn split_commas(text: &str) -> impl Iterator<Item = &str> {
    let (mut braces, mut in_class) = (0_usize, false);
    let has_classes = text.contains(']');
    text.split(move |c| {
        match c {
            '[' | ']' => in_class = c == '[' && has_classes,
            '{' if !in_class => braces += 1,
            '}' if !in_class => braces = braces.saturating_sub(1),
            _ => {}
        }
        c == ',' && braces == 0 && !in_class
    })
}
