//! `${NAME}` and `~` in a policy's text. A variable's value is always literal text.

use std::borrow::Cow;
use std::env::{self, VarError};
use std::path::{Path, PathBuf};

use gofence_policy_core::{PathPattern, folders};

/// Replaces each `${NAME}` with its value, as `literal` writes it.
fn variables<'a>(
    text: &'a str,
    literal: impl Fn(&str) -> Option<String>,
) -> Result<Cow<'a, str>, String> {
    if !text.contains("${") {
        return Ok(Cow::Borrowed(text));
    }
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        let (name, after) = after
            .split_once('}')
            .ok_or("its `${` is never closed. Write `${NAME}`")?;
        let special = || {
            format!(
                "the value of `${{{name}}}` holds a character that has a meaning here. Write it out"
            )
        };
        expanded.push_str(before);
        expanded.push_str(&literal(&variable(name)?).ok_or_else(special)?);
        rest = after;
        if expanded.len() > super::entry::MAX_LENGTH {
            return Err("it is too long once its variables are expanded".into());
        }
    }
    Ok(Cow::Owned(expanded + rest))
}

fn variable(name: &str) -> Result<String, String> {
    if name.is_empty() || !name.chars().all(is_name_character) {
        return Err(format!(
            "`${{{name}}}` is not a variable's name. Only the plain form `${{NAME}}` is expanded"
        ));
    }
    let fix = match name.to_ascii_lowercase().as_str() {
        "workspace" | "workspacefolder" | "cwd" | "pwd" => "Write `.` for the workspace",
        _ => "Set it, or write the value out",
    };
    match env::var(name) {
        Ok(value) if value.is_empty() => Err(format!("the variable {name} is empty. {fix}")),
        Ok(value) => Ok(value),
        Err(VarError::NotPresent) => Err(format!("the variable {name} is not set. {fix}")),
        Err(VarError::NotUnicode(_)) => Err(format!("the variable {name} is not valid UTF-8")),
    }
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// For a value in which no character has a meaning.
pub(crate) fn text(text: &str) -> Result<Cow<'_, str>, String> {
    variables(text, |value| Some(value.to_owned()))
}

/// For a pattern that has no way to escape its `special` characters.
pub(crate) fn without<'a>(text: &'a str, special: &[char]) -> Result<Cow<'a, str>, String> {
    variables(text, |value| {
        (!value.contains(special)).then(|| value.to_owned())
    })
}

/// For a path pattern, in which `~` and `$TMPDIR` wait for the program's start.
pub(crate) fn path_pattern(text: &str) -> Result<Cow<'_, str>, String> {
    match after_temp(text) {
        Some(rest) => Ok(Cow::Owned(format!("$TMPDIR{}", pattern_names(rest)?))),
        None => pattern_names(text),
    }
}

fn pattern_names(text: &str) -> Result<Cow<'_, str>, String> {
    refuse_other_spellings(text)?;
    variables(text, |value| Some(literal_pattern(value)))
}

/// The path pattern that matches exactly `path`, and reads the same from a file.
pub(crate) fn literal_pattern(path: &str) -> String {
    let escaped = PathPattern::escape(path).replace('$', "[$]");
    let mut characters = escaped.chars();
    match characters.next() {
        // `[!]` would be a negated class.
        Some('!') => format!("{{!}}{}", characters.as_str()),
        Some(first @ ('~' | '-' | ' ' | '%')) => format!("[{first}]{}", characters.as_str()),
        _ => escaped,
    }
}

/// For one file or folder. The result may be relative.
pub(crate) fn path(text: &str) -> Result<PathBuf, String> {
    let rest = after_temp(text);
    refuse_other_spellings(rest.unwrap_or(text))?;
    match rest {
        Some(rest) => Ok(env::temp_dir().join(&*self::text(rest.trim_start_matches('/'))?)),
        None if text.starts_with('~') => home(Path::new(&*self::text(text)?)),
        None => Ok(self::text(text)?.into_owned().into()),
    }
}

pub(crate) fn home(path: &Path) -> Result<PathBuf, String> {
    let Ok(rest) = path.strip_prefix("~") else {
        return Ok(path.to_owned());
    };
    let home =
        folders::home().ok_or("`~` needs a home folder. Set HOME, or write an absolute path")?;
    Ok(home.join(rest).components().collect())
}

pub(crate) fn current_folder() -> Result<PathBuf, String> {
    env::current_dir()
        .map_err(|error| format!("cannot tell the current folder ({error}). Give an absolute path"))
}

fn after_temp(text: &str) -> Option<&str> {
    let rest = text
        .strip_prefix("$TMPDIR")
        .or_else(|| text.strip_prefix("${TMPDIR}"))?;
    (rest.is_empty() || rest.starts_with(std::path::is_separator)).then_some(rest)
}

/// `$HOME/.ssh` and `%APPDATA%` would otherwise name folders that do not exist, and match nothing.
fn refuse_other_spellings(text: &str) -> Result<(), String> {
    for (at, sign) in text.match_indices(['$', '%']) {
        let after = &text[at + 1..];
        let (name, rest) =
            after.split_at(after.find(|c| !is_name_character(c)).unwrap_or(after.len()));
        let looks_like_one =
            name.starts_with(|c: char| c.is_ascii_uppercase() || at == 0 && c.is_ascii_lowercase());
        if looks_like_one && (sign == "$" || at == 0 && rest.starts_with('%')) {
            let end = if sign == "%" { sign } else { "" };
            let meant = match name {
                "HOME" | "USERPROFILE" => "~",
                _ => &format!("${{{name}}}"),
            };
            return Err(format!(
                "`{sign}{name}{end}` is not expanded. Write `{meant}`, or `[{sign}]` for that character"
            ));
        }
    }
    Ok(())
}
