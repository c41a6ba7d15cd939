//! Matches one name against a glob with `*`, `?`, `[a-z]`, `[!a-z]` and `\x`.
//!
//! globset gives these their meaning, and a test holds this matcher to it. It is not used itself
//! because it compiles a regular expression per glob, which costs more than a whole judged command,
//! and because the Go runtime needs a twin (`wildcard.go`).

use crate::PatternError;

pub fn matches(glob: &str, name: &[u8]) -> bool {
    let (mut glob, mut name) = (glob.as_bytes(), name);
    // Most names fail on the glob's last character, as with `*.pem`.
    if glob
        .last()
        .is_some_and(|last| last.is_ascii_alphanumeric() && Some(last) != name.last())
    {
        return false;
    }
    let mut retry: Option<(&[u8], &[u8])> = None;
    loop {
        if let [b'*', rest @ ..] = glob {
            if rest.is_empty() {
                return true;
            }
            glob = rest;
            retry = Some((glob, name));
        } else if glob.is_empty() && name.is_empty() {
            return true;
        } else if let Some(advanced) = step(glob, name) {
            (glob, name) = advanced;
        } else if let Some((after_star, skipped @ [_, ..])) = retry {
            (glob, name) = (after_star, next_candidate(after_star, next_char(skipped).1));
            retry = Some((glob, name));
        } else {
            return false;
        }
    }
}

/// A name's first and last byte, as two bits. Comparing these rules out nearly every glob.
#[derive(Clone, Copy)]
pub(crate) struct Ends(u64);

impl Ends {
    pub(crate) fn of_name(name: &[u8]) -> Self {
        Self::of(name.first(), name.last())
    }

    /// Those that the glob fixes.
    pub(crate) fn of_glob(glob: &str) -> Self {
        let is_plain = |byte: &&u8| !b"*?[]\\".contains(byte);
        let bytes = glob.as_bytes();
        Self::of(
            bytes.first().filter(is_plain),
            bytes.last().filter(is_plain),
        )
    }

    fn of(first: Option<&u8>, last: Option<&u8>) -> Self {
        let bit = |byte: Option<&u8>| byte.map_or(0, |byte| 1 << (byte % 32));
        Self(bit(first) << 32 | bit(last))
    }

    pub(crate) fn has(self, needed: Self) -> bool {
        needed.0 & !self.0 == 0
    }
}

/// Skips what cannot start a match of `glob`.
fn next_candidate<'a>(glob: &[u8], name: &'a [u8]) -> &'a [u8] {
    match glob.first() {
        Some(first) if first.is_ascii() && !b"*?[\\".contains(first) => {
            let at = name.iter().position(|byte| byte == first);
            &name[at.unwrap_or(name.len())..]
        }
        _ => name,
    }
}

/// Matches one character, and returns what is left of both.
fn step<'a>(glob: &'a [u8], name: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    match (glob, name) {
        ([], _) | (_, []) => None,
        ([b'?', rest @ ..], _) => Some((rest, next_char(name).1)),
        ([b'[', class @ ..], _) => {
            let (c, name) = next_char(name);
            let (held, rest) = in_class(class, c)?;
            held.then_some((rest, name))
        }
        ([b'\\', wanted, rest @ ..] | [wanted, rest @ ..], [byte, name @ ..]) => {
            (wanted == byte).then_some((rest, name))
        }
    }
}

/// Whether the class that starts after `[` holds `c`, and the glob after its `]`.
fn in_class(class: &[u8], c: u32) -> Option<(bool, &[u8])> {
    let negated = matches!(class.first()?, b'!' | b'^');
    let mut rest = &class[usize::from(negated)..];
    let mut held = false;
    loop {
        rest.first()?;
        let (low, after) = next_char(rest);
        let high;
        (high, rest) = match after {
            [b'-', end, ..] if *end != b']' => next_char(&after[1..]),
            _ => (low, after),
        };
        held |= (low..=high).contains(&c);
        if let [b']', after @ ..] = rest {
            return Some((held != negated, after));
        }
    }
}

/// A byte that is not UTF-8 counts as one character.
fn next_char(text: &[u8]) -> (u32, &[u8]) {
    if text[0].is_ascii() {
        return (text[0].into(), &text[1..]);
    }
    let head = &text[..text.len().min(4)];
    let chunk = head.utf8_chunks().next();
    match chunk.and_then(|chunk| chunk.valid().chars().next()) {
        Some(c) => (c as u32, &text[c.len_utf8()..]),
        None => (char::REPLACEMENT_CHARACTER as u32, &text[1..]),
    }
}

/// The length of the `[...]` at the start of `glob`.
pub fn class_length(glob: &str) -> Result<usize, PatternError> {
    let (_, rest) = in_class(&glob.as_bytes()[1..], 0).ok_or_else(|| {
        PatternError("`[` is never closed; write `[[]` for a literal bracket".into())
    })?;
    Ok(glob.len() - rest.len())
}

/// The only name that `glob` matches, or `None` if it has wildcards. `[x]` is a literal `x`.
pub fn literal(glob: &str) -> Result<Option<String>, PatternError> {
    if !glob.bytes().any(|byte| matches!(byte, b'\\' | b'[')) {
        let fixed = !glob.bytes().any(|byte| matches!(byte, b'*' | b'?'));
        return Ok(fixed.then(|| glob.to_owned()));
    }
    let (mut name, mut fixed, mut rest) = (String::new(), true, glob);
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        match c {
            '*' | '?' => fixed = false,
            '\\' => {
                let escaped = rest[1..].chars().next();
                let escaped = escaped.ok_or_else(|| {
                    PatternError("it ends in a lone `\\`; separate folders with `/`".into())
                })?;
                name.push(escaped);
                length += escaped.len_utf8();
            }
            '[' => {
                length = class_length(rest)?;
                let class = &rest[1..length - 1];
                fixed &= class.chars().count() == 1;
                name.push_str(class);
            }
            c => name.push(c),
        }
        rest = &rest[length..];
    }
    Ok(fixed.then_some(name))
}

/// Expands `{a,b}` into one glob per alternative.
pub fn expand_braces(glob: &str) -> Result<Vec<String>, PatternError> {
    const MOST: usize = 1024;
    let (mut pending, mut expanded, mut steps) = (vec![glob.to_owned()], Vec::new(), 0);
    while let Some(glob) = pending.pop() {
        let Some(cuts) = first_group(&glob)? else {
            expanded.push(glob);
            continue;
        };
        steps += cuts.len() - 1;
        if steps > MOST {
            return Err(PatternError(format!(
                "its braces give more than {MOST} alternatives; use a wildcard"
            )));
        }
        let (before, after) = (&glob[..cuts[0]], &glob[cuts[cuts.len() - 1] + 1..]);
        pending.extend(
            cuts.windows(2)
                .rev()
                .map(|cut| [before, &glob[cut[0] + 1..cut[1]], after].concat()),
        );
    }
    Ok(expanded)
}

/// Like [`expand_braces`], and refuses a glob that is malformed.
pub(crate) fn alternatives(glob: &str) -> Result<Vec<String>, PatternError> {
    let globs = expand_braces(glob)?;
    globs.iter().try_for_each(|glob| literal(glob).map(drop))?;
    Ok(globs)
}

/// The offsets of the first group's `{`, commas and `}`.
fn first_group(glob: &str) -> Result<Option<Vec<usize>>, PatternError> {
    let (mut cuts, mut depth, mut at) = (Vec::new(), 0, 0);
    while let Some(&byte) = glob.as_bytes().get(at) {
        match (byte, depth) {
            (b'\\', _) => at += 1,
            (b'[', _) => at += class_length(&glob[at..])? - 1,
            (b'}', 0) => {
                return Err(PatternError(
                    "`}` closes nothing; write `[}]` for a literal brace".into(),
                ));
            }
            (b'}', 1) => {
                cuts.push(at);
                return Ok(Some(cuts));
            }
            (b'}', _) => depth -= 1,
            (b'{', 0) | (b',', 1) => {
                cuts.push(at);
                depth = 1;
            }
            (b'{', _) => depth += 1,
            _ => {}
        }
        at += 1;
    }
    if depth == 0 {
        Ok(None)
    } else {
        Err(PatternError(
            "`{` is never closed; write `[{]` for a literal brace".into(),
        ))
    }
}

/// A glob that matches exactly `text`.
pub fn escape(text: &str) -> String {
    let mut glob = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '*' | '?' | '[' | '{' | '}' | ',' => glob.extend(['[', c, ']']),
            '\\' if !cfg!(windows) => glob.extend(['[', c, ']']),
            c => glob.push(c),
        }
    }
    glob
}
