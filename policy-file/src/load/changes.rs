//! What one call changes in the policy: the `--allow-*` and `--deny-*` flags, and an MCP call's narrowing.

use std::path::{Path, PathBuf};

use super::draft::Draft;
use super::entry::{Entry, List, split_commas, split_exception};
use super::{expand, keys, mistaken, units};
use gofence_policy_core::{ImportAction, ImportPattern, ListKind, Origin, Rule};

const EMPTY: &str = "a value is empty. Remove the stray `=` or comma";

/// Each list holds its flag's values as typed, commas and all. A bare flag is the value `*`.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub allow_read: Vec<String>,
    pub allow_write: Vec<String>,
    pub allow_run: Vec<String>,
    pub allow_net: Vec<String>,
    pub allow_op: Vec<String>,
    pub deny_read: Vec<String>,
    pub deny_write: Vec<String>,
    pub deny_run: Vec<String>,
    pub deny_net: Vec<String>,
    pub deny_op: Vec<String>,
    pub workspace: Option<PathBuf>,
    pub timeout: Option<String>,
}

impl Changes {
    pub(super) fn apply(&self, draft: &mut Draft) -> Result<(), String> {
        let flags = [
            ("--allow-read", &self.allow_read, List::AllowedReadPaths),
            ("--allow-write", &self.allow_write, List::AllowedPaths),
            ("--allow-run", &self.allow_run, List::AllowedCommands),
            ("--allow-net", &self.allow_net, List::AllowedHosts),
            ("--allow-op", &self.allow_op, List::DeniedOperators),
            ("--deny-read", &self.deny_read, List::DeniedPaths),
            ("--deny-write", &self.deny_write, List::DeniedWritePaths),
            ("--deny-run", &self.deny_run, List::DeniedCommands),
            ("--deny-net", &self.deny_net, List::DeniedHosts),
            ("--deny-op", &self.deny_op, List::DeniedOperators),
        ];
        for (flag, values, list) in flags {
            add_all(draft, flag, values, list)?;
        }
        if let Some(folder) = &self.workspace {
            let is_git_root = folder == Path::new(keys::GIT_ROOT);
            let folder = (!is_git_root).then(|| workspace(folder)).transpose();
            draft.set_workspace(folder.map_err(|cause| format!("--workspace: {cause}"))?);
        }
        if let Some(text) = &self.timeout {
            draft.policy.limits.timeout = units::duration(text)
                .map_err(|cause| format!("--timeout: cannot use `{text}`: {cause}"))?;
        }
        Ok(())
    }
}

/// More of [`Changes`], which a release made public and so can take no further field.
#[derive(Clone, Debug, Default)]
pub struct Allowances {
    pub listen: Vec<String>,
    pub import: Vec<String>,
    pub env: Vec<String>,
}

impl Allowances {
    pub(super) fn apply(&self, draft: &mut Draft) -> Result<(), String> {
        add_all(draft, "--allow-listen", &self.listen, List::AllowedListen)?;
        add_all(draft, "--allow-env", &self.env, List::DeniedEnv)?;
        let flag = "--allow-import";
        for entry in entries(&self.import) {
            let pattern = match entry {
                "" => Err(EMPTY.to_owned()),
                _ if entry.starts_with('!') => Err(format!("`{entry}`: there is no `!` here")),
                _ => ImportPattern::parse(entry, ImportAction::Allow)
                    .map_err(|error| format!("`{entry}`: {error}")),
            };
            let pattern = pattern.map_err(|cause| format!("{flag}: {cause}"))?;
            let rule = Rule::new(pattern, entry, Origin::Flag(flag.into()));
            draft.policy.imports.push(rule);
            warn(draft, flag, mistaken::import_warning(entry));
        }
        Ok(())
    }
}

fn entries(values: &[String]) -> impl Iterator<Item = &str> {
    let entries = values.iter().flat_map(|value| split_commas(value));
    entries.map(str::trim)
}

fn warn(draft: &mut Draft, flag: &str, cause: Option<String>) {
    let warning = cause.map(|cause| format!("{flag}: {cause}"));
    draft.warnings.extend(warning);
}

fn add_all(draft: &mut Draft, flag: &str, values: &[String], list: List) -> Result<(), String> {
    for entry in entries(values) {
        add(draft, flag, list, entry).map_err(|cause| format!("{flag}: {cause}"))?;
        warn(draft, flag, mistaken::warning(list, entry));
    }
    Ok(())
}

fn add(draft: &mut Draft, flag: &str, list: List, entry: &str) -> Result<(), String> {
    let entries = match (flag, entry) {
        (_, "") => return Err(EMPTY.into()),
        // Operators and variables have no allow list, so allowing one is an exception in the deny list.
        ("--allow-op" | "--allow-env", _) => vec![format!("!{entry}")],
        ("--allow-net", "*") => {
            draft.set_network(true);
            return Ok(());
        }
        ("--allow-net", _)
            if entry.starts_with('!')
                && !entry.starts_with("!unix:")
                && draft.policy.allow_network =>
        {
            return Err(format!(
                "every host is allowed, so `{entry}` would do nothing. Use --deny-net"
            ));
        }
        ("--deny-net", "*") => {
            draft.set_network(false);
            vec!["*".into(), "unix:*".into()]
        }
        _ => match list.path_kind() {
            Some(_) if entry == "*" => vec!["/".into()],
            Some(kind) => vec![from_current_folder(entry, kind)?],
            None => vec![entry.to_owned()],
        },
    };
    for entry in &entries {
        let origin = Origin::Flag(flag.into());
        list.add(&mut draft.policy, &Entry::of(entry), origin)?;
    }
    if list == List::AllowedHosts && draft.policy.allow_network {
        draft.set_network(true);
    }
    Ok(())
}

/// On a command line a relative path starts at the current folder, whatever the workspace is.
fn from_current_folder(entry: &str, kind: ListKind) -> Result<String, String> {
    let (exception, text) = split_exception(entry);
    let is_bare = !text.trim_end_matches('/').contains(std::path::is_separator)
        && !text.trim_matches(['.', '/']).is_empty();
    let is_anchored = Path::new(text).has_root()
        || text.starts_with('$')
        || text == "~"
        || text.starts_with("~/");
    let is_anywhere =
        kind == ListKind::Deny && (text.starts_with("**/") || is_bare && text.contains('*'));
    if is_anchored || is_anywhere || text.is_empty() || entry == "!*" {
        return Ok(entry.to_owned());
    }
    let folder = expand::current_folder()?;
    let folder = folder
        .to_str()
        .ok_or("the current folder's name is not UTF-8. Give an absolute path")?;
    let folder = expand::literal_pattern(folder.trim_end_matches('/'));
    let sign = if exception { "!" } else { "" };
    let rest = match text {
        "." => "",
        _ if kind == ListKind::Deny && is_bare => &format!("**/{text}"),
        _ => text.strip_prefix("./").unwrap_or(text),
    };
    Ok(format!("{sign}{folder}/{rest}"))
}

pub(super) fn workspace(folder: &Path) -> Result<PathBuf, String> {
    let folder = std::path::absolute(expand::home(folder)?).map_err(|error| error.to_string())?;
    if !folder.is_dir() {
        return Err(format!(
            "there is no folder {}. Create it, or correct the path",
            folder.display()
        ));
    }
    Ok(folder.components().collect())
}

/// Changes from a caller that may not widen the policy. They come last, so no exception lifts them.
#[derive(Clone, Debug, Default)]
pub struct Narrowing {
    /// One entry each.
    pub denied_commands: Vec<String>,
    pub denied_operators: Vec<String>,
    /// Has no effect unless it is shorter than the policy's.
    pub timeout: Option<String>,
}

impl Narrowing {
    pub(super) fn is_empty(&self) -> bool {
        self.denied_commands.is_empty()
            && self.denied_operators.is_empty()
            && self.timeout.is_none()
    }

    pub(super) fn apply(&self, draft: &mut Draft) -> Result<(), String> {
        let lists = [
            (&self.denied_commands, List::DeniedCommands),
            (&self.denied_operators, List::DeniedOperators),
        ];
        for (entries, list) in lists {
            for entry in entries.iter().map(|entry| entry.trim()) {
                let added = match entry {
                    "" => Err("an entry is empty".to_owned()),
                    _ if entry.starts_with('!') => Err(format!(
                        "`{entry}`: a call can only narrow the policy, so `!` is not allowed. Remove it"
                    )),
                    // A denial quotes its rule, which would show the caller a hidden variable's value.
                    _ if entry.contains("${") => {
                        Err(format!("`{entry}`: variables are not expanded here"))
                    }
                    // The caller sees no warnings, and would trust a rule that does nothing.
                    _ => list
                        .add(&mut draft.policy, &Entry::of(entry), Origin::Narrowing)
                        .and_then(|()| mistaken::warning(list, entry).map_or(Ok(()), Err)),
                };
                added.map_err(|cause| format!("{}: {cause}", list.key()))?;
            }
        }
        if let Some(text) = &self.timeout {
            let wanted = units::duration(text)
                .map_err(|cause| format!("timeout: cannot use `{text}`: {cause}"))?;
            let timeout = &mut draft.policy.limits.timeout;
            *timeout = [*timeout, wanted].into_iter().flatten().min();
        }
        Ok(())
    }
}
