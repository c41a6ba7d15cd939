//! Which values of a dotenv file to mask. Loaders differ on quotes, escapes and comments, so each
//! reading of a value counts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Secret;

/// Endings of a name that make even a short value worth masking.
const SECRET_NAMES: &str = "SECRET SECRETS PASSWORD PASSWD PASSPHRASE _PASS _PWD _PW TOKEN KEY KEYS KEY_BASE _AUTH CREDENTIAL CREDENTIALS SALT _PIN";
/// Settings and stock passwords. Masking these would garble ordinary output.
const PLAIN_WORDS: &str = "true false null none undefined enabled disabled development production staging
    testing localhost password postgres postgresql mysql mariadb mongodb redis secret changeme example
    default admin guest root test local debug verbose warning critical database";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Selection {
    /// Each value that is not plainly harmless.
    All,
    /// Those whose name or form says that they are secret.
    Credentials,
}

pub(super) fn examples_beside(file: &Path) -> impl Iterator<Item = PathBuf> {
    let names = [".env.example", ".env.sample", ".env.template", ".env.dist"];
    names.into_iter().map(|name| file.with_file_name(name))
}

/// What also stands in `examples` is public.
pub(super) fn secrets(text: &str, examples: &str, selection: Selection) -> Vec<Secret> {
    let public: HashSet<_> = assignments(examples)
        .flat_map(|(_, value)| readings(value))
        .collect();
    let mut found = Vec::new();
    for (name, written) in assignments(text) {
        for value in readings(written).filter(|value| !public.contains(value)) {
            let password = password_in(&value).filter(|password| !is_harmless("PASS", password));
            let is_selected =
                selection == Selection::All || is_secret_name(name) || is_token(&value);
            let whole = Some(&*value).filter(|value| is_selected && !is_harmless(name, value));
            found.extend(whole.into_iter().chain(password).map(|value| Secret {
                value: value.into(),
                name: name.into(),
            }));
        }
    }
    found
}

/// Each name with its value as written, less the quotes. One that is commented out counts too.
fn assignments(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        while !text.is_empty() {
            let end = text.find(['\n', '\r']).unwrap_or(text.len());
            let (line, start) = (&text[..end], text);
            text = text.get(end + 1..).unwrap_or_default();
            let Some((name, value)) = line.split_once('=').or(line.split_once(": ")) else {
                continue;
            };
            let name = name.trim_start_matches(['#', ' ', '\t']);
            let name = name.strip_prefix("export ").unwrap_or(name).trim();
            let is_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
            if name.is_empty()
                || !name.chars().all(is_name)
                || line.starts_with('#') && !line.contains('=')
            {
                continue;
            }
            let value = value.trim_start();
            let Some((inner, rest)) = quoted(&start[end - value.len()..]) else {
                return Some((name, value));
            };
            // A quote that was left open would take the next assignments with it.
            if !inner.contains(['\n', '\r'])
                || rest.is_empty()
                || rest.starts_with(char::is_whitespace)
            {
                text = rest;
                return Some((name, inner));
            }
            return Some((name, &value[1..]));
        }
        None
    })
}

/// What stands between the quotes that `text` starts with, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let inner = &text[1..];
    let mut is_escaped = false;
    let end = inner.find(|c| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && quote == '"' && !is_escaped;
        closes
    })?;
    Some((&inner[..end], &inner[end + 1..]))
}

/// A value of several lines is masked line by line, so that it holds for any line ends.
fn readings(written: &str) -> impl Iterator<Item = String> {
    let unescaped = written
        .replace("\\n", "\n")
        .replace("\\\"", "\"")
        .replace("\\$", "$")
        .replace("\\\\", "\\");
    let before = |mark| written.split(mark).next().unwrap_or_default();
    let all = [written, &unescaped, before(" #"), before("#")].join("\n");
    let lines: Vec<_> = all
        .split(['\n', '\r'])
        .map(|line| line.trim().to_owned())
        .collect();
    lines.into_iter()
}

fn password_in(url: &str) -> Option<&str> {
    let (user, _) = url.split_once("://")?.1.rsplit_once('@')?;
    Some(user.split_once(':')?.1)
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let name = format!("_{name}");
    SECRET_NAMES
        .split_ascii_whitespace()
        .any(|ending| name.ends_with(ending))
}

fn is_token(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.bytes().any(|byte| class(&byte));
    value.len() >= 16
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic)
        && !value.contains([' ', ':'])
}

fn is_harmless(name: &str, value: &str) -> bool {
    let is_secret_name = is_secret_name(name);
    // The comment after an empty value.
    let value = if value.starts_with("# ") { "" } else { value };
    let is_word = |text: &str| {
        PLAIN_WORDS
            .split_ascii_whitespace()
            .any(|word| word.eq_ignore_ascii_case(text))
    };
    let setting = value.split(" #").next().unwrap_or(value).trim_end();
    let is_number = setting.len() < 16
        && setting
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
    // Such as a project's name or a time zone.
    let is_phrase = setting.len() < 14 && !setting.contains(|c: char| c.is_ascii_digit());
    let is_path = setting.starts_with("./") || setting.starts_with("../");
    setting.len() < if is_secret_name { 6 } else { 8 }
        || is_word(setting)
        || is_local_address(setting)
        || !is_secret_name && (is_number || is_phrase || is_path)
}

fn is_local_address(value: &str) -> bool {
    let address = value.split_once("://").map_or(value, |(_, rest)| rest);
    let host = address.split([':', '/']).next().unwrap_or_default();
    ["localhost", "127.0.0.1", "0.0.0.0"].contains(&host) && !address.contains(['@', '?'])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn values(text: &str, examples: &str) -> Vec<String> {
        let found = secrets(text, examples, Selection::All).into_iter();
        let distinct: BTreeSet<_> = found
            .map(|secret| String::from_utf8(secret.value).unwrap())
            .collect();
        distinct.into_iter().collect()
    }

    #[test]
    fn each_way_to_write_a_value_is_read() {
        for (text, expected) in [
            (
                "A=value-1-x\r\nB = value-2-x\rC: value-3-x",
                &["value-1-x", "value-2-x", "value-3-x"][..],
            ),
            ("export A='value 1 x' # why", &["value 1 x"]),
            ("A=value-1-x # why", &["value-1-x", "value-1-x # why"]),
            ("# A=old-value-1\n# Note: nothing secret", &["old-value-1"]),
            ("A=\"1st-line\r\n2nd-line\"\n", &["1st-line", "2nd-line"]),
            (
                r#"A="1st-line\n2nd-line""#,
                &["1st-line", r"1st-line\n2nd-line", "2nd-line"],
            ),
            (
                r#"A="say \"it\" twice""#,
                &[r#"say "it" twice"#, r#"say \"it\" twice"#],
            ),
            (
                "A=\"left-open-1\nB=\"value-2-x\"",
                &["left-open-1", "value-2-x"],
            ),
            (
                "URL=pg://app:hunter2@db/x",
                &["hunter2", "pg://app:hunter2@db/x"],
            ),
            ("DB_PASSWORD=hunter2\nA=é\nB=\"", &["hunter2"]),
        ] {
            assert_eq!(values(text, ""), expected, "{text}");
        }
    }

    #[test]
    fn harmless_values_are_left_alone() {
        let text = "DEBUG=true\nPORT=3000 # the web server\nNODE_ENV=development\nTIMEOUT=86400000\nEMPTY=\n\
                    API=http://localhost:3000/api\nDB_PASSWORD=postgres\nNEXTAUTH_URL=http://localhost:3000\nAUTH_PROVIDER=github\n\
                    TOKEN_TTL=3600000\nAUTHOR=Alice Smith\nTZ=Europe/Berlin\nDIR=./uploads/images/2\nAPP_NAME=\"The Corner Shop\"\n";
        assert_eq!(values(text, "APP_NAME=The Corner Shop"), [""; 0]);
        assert_eq!(values(text, ""), ["The Corner Shop"]);
    }
}
