//! Parses a path rule into where it starts and the names that it matches from there.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::windows;
use crate::rule::Guarded;
use crate::{PatternError, Policy, Rule, wildcard};

/// A bare name and a leading `**/` reach further in a deny list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListKind {
    Allow,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathPattern {
    /// One per alternative of the braces.
    pub forms: Vec<Form>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    pub anchor: Anchor,
    /// The names before the first wildcard, joined by `/`.
    pub prefix: String,
    pub rest: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Anchor {
    Root,
    Workspace,
    Home,
    Temp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Name {
    Literal(String),
    Glob(String),
    AnyDepth,
}

impl PathPattern {
    /// `${NAME}` must be expanded already, through [`Self::escape`]; `${TMPDIR}` may remain.
    pub fn parse(text: &str, list: ListKind) -> Result<Self, PatternError> {
        Self::parse_on(cfg!(windows), text, list)
    }

    pub(super) fn parse_on(
        is_windows: bool,
        text: &str,
        list: ListKind,
    ) -> Result<Self, PatternError> {
        if text.is_empty() || text.contains('\0') {
            return Err(PatternError(
                "this is not a path; write `.` for the workspace".into(),
            ));
        }
        let mut text = Cow::from(text);
        if is_windows {
            text = text.replace('\\', "/").into();
        }
        if let Some(rest) = text.strip_prefix("${TMPDIR}") {
            text = format!("$TMPDIR{rest}").into();
        }
        let forms = wildcard::expand_braces(&text)?.into_iter().map(|glob| {
            // A drive is known everywhere, so that a build for Windows keeps its rule.
            let is_drive = windows::starts_with_drive(&glob)
                && matches!(glob.as_bytes().get(2), None | Some(b'/'));
            if is_drive || is_windows && glob.starts_with("//") {
                let (volume, rest) = windows::split_volume(&glob, false);
                return Form::parse(&format!("{volume}/{rest}"), list);
            }
            Form::parse(&glob, list)
        });
        let mut forms = forms.collect::<Result<Vec<_>, _>>()?;
        if is_windows {
            forms.iter_mut().for_each(Form::hold_on_every_drive);
        }
        Ok(Self { forms })
    }

    /// The pattern text that matches exactly `text`.
    pub fn escape(text: &str) -> String {
        wildcard::escape(text)
    }

    /// Whether it matches the workspace itself, whatever folder that is.
    pub fn is_whole_workspace(&self) -> bool {
        self.forms.iter().any(|form| {
            form.anchor == Anchor::Workspace
                && form.prefix.is_empty()
                && (form.rest.is_empty() || form.rest.len() == 1 && form.covers_folder())
        })
    }
}

/// It compares names alone, since the home folder and the workspace are not known before the start.
impl Guarded for PathPattern {
    fn names_a_guard(&self, guards: &[Rule<Self>]) -> bool {
        let is_same = |(mine, theirs): (&&str, &&str)| {
            wildcard::matches(theirs, mine.as_bytes())
                || mine.contains(char::is_alphanumeric)
                    && wildcard::matches(mine, theirs.as_bytes())
        };
        self.forms.iter().all(|form| {
            let mine = form.names();
            let guards = guards.iter().filter(|guard| !guard.exception);
            guards.flat_map(|guard| &guard.pattern.forms).any(|guard| {
                let theirs = guard.names();
                let mut runs = mine.windows(theirs.len().max(1));
                runs.any(|run| run.iter().zip(&theirs).all(is_same))
            })
        })
    }
}

impl Policy {
    /// Gives the path rules their Windows meaning, in a policy that another system loaded.
    pub fn aim_at_windows(&mut self) {
        let lists = [
            &mut self.allowed_paths,
            &mut self.allowed_read_paths,
            &mut self.denied_paths,
            &mut self.denied_write_paths,
            &mut self.undo.skip_paths,
        ];
        lists
            .into_iter()
            .flatten()
            .flat_map(|rule| &mut rule.pattern.forms)
            .for_each(Form::hold_on_every_drive);
    }
}

impl Form {
    /// Its names and globs, without `**` and drives.
    fn names(&self) -> Vec<&str> {
        let rest = self.rest.iter().filter_map(|name| match name {
            Name::Literal(name) | Name::Glob(name) => Some(name.as_str()),
            Name::AnyDepth => None,
        });
        let names = self.prefix.split_terminator('/').chain(rest);
        names.filter(|name| !name.ends_with(':')).collect()
    }

    /// On Windows `/data` means the current drive, which a program can change. So it holds on each.
    fn hold_on_every_drive(&mut self) {
        let names_volume = match (self.prefix.split('/').next(), self.rest.first()) {
            (Some(first), _) if !first.is_empty() => first.ends_with(':'),
            (_, Some(Name::Glob(first))) => first.ends_with(':'),
            _ => true,
        };
        if self.anchor != Anchor::Root || names_volume {
            return;
        }
        let mut names = vec![Name::Glob("?:".into())];
        for name in std::mem::take(&mut self.prefix).split_terminator('/') {
            match name {
                ".." => names.truncate((names.len() - 1).max(1)),
                _ => names.push(Name::Literal(name.into())),
            }
        }
        self.rest.splice(..0, names);
    }

    fn parse(glob: &str, list: ListKind) -> Result<Self, PatternError> {
        let (first, after_first) = glob.split_once('/').unwrap_or((glob, ""));
        let is_bare = after_first.trim_matches('/').is_empty() && !matches!(first, "." | "..");
        let mut rest = Vec::new();
        let (anchor, names) = match first {
            "" if glob.is_empty() => {
                return Err(PatternError(
                    "one alternative of its braces is empty".into(),
                ));
            }
            "" => (Anchor::Root, after_first),
            "~" => (Anchor::Home, after_first),
            "$TMPDIR" => (Anchor::Temp, after_first),
            _ if first.starts_with('~') && !is_bare => {
                return Err(PatternError(format!(
                    "`{first}` is not expanded; write `~/…` or an absolute path, or `./{first}` for that very name"
                )));
            }
            _ if list == ListKind::Deny && (is_bare || first == "**") => {
                rest.push(Name::AnyDepth);
                (Anchor::Root, glob)
            }
            _ => (Anchor::Workspace, glob),
        };
        let mut prefix = String::new();
        for name in names.split('/').filter(|name| !matches!(*name, "" | ".")) {
            match wildcard::literal(name)? {
                Some(name) if rest.is_empty() && prefix.is_empty() => prefix = name,
                Some(name) if rest.is_empty() => prefix.extend(["/", &name]),
                Some(name) if name == ".." => {
                    return Err(PatternError("`..` cannot follow a wildcard".into()));
                }
                Some(name) => rest.push(Name::Literal(name)),
                None if name != "**" => rest.push(Name::Glob(name.to_owned())),
                None if rest.last() == Some(&Name::AnyDepth) => {}
                None => rest.push(Name::AnyDepth),
            }
        }
        // A match covers all beneath it, so a final `**` is a final `*`.
        if let Some(last @ Name::AnyDepth) = rest.last_mut() {
            *last = Name::Glob("*".into());
        }
        Ok(Self {
            anchor,
            prefix,
            rest,
        })
    }

    /// `dir/*` also covers listing and creating `dir`.
    pub fn covers_folder(&self) -> bool {
        matches!(self.rest.last(), Some(Name::Glob(glob)) if glob == "*")
    }

    /// Whether it matches by name, wherever that name is.
    pub fn is_anywhere(&self) -> bool {
        self.anchor == Anchor::Root
            && self.prefix.is_empty()
            && self.rest.first() == Some(&Name::AnyDepth)
    }
}
