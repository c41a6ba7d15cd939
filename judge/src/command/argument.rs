//! A word after expansion, of which parts may be unknown.

use std::rc::Rc;

/// Stands for text that only running the script would tell. No real argument can hold it.
pub(crate) const UNKNOWN: char = '\0';
/// Stands for a number or a file's name: unknown, but it cannot lead out of its folder.
/// A Unicode noncharacter.
pub(crate) const SOME_NAME: char = '\u{fdd0}';

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Argument {
    pub text: String,
    /// The word that it came from, as typed.
    pub source: Rc<str>,
    /// Found by a glob or by `find`, and so not named by the script.
    pub found: bool,
}

impl Argument {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            source: text.into(),
            found: false,
        }
    }

    pub fn unknown(source: &str) -> Self {
        Self::new(source).with(UNKNOWN)
    }

    /// Other text that comes from the same word.
    pub fn with(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            source: Rc::clone(&self.source),
            found: self.found,
        }
    }

    pub fn join(&self, name: &str) -> Self {
        self.with(format!("{}/{name}", self.text.trim_end_matches('/')))
    }

    /// The two sides of `name=value`, or only a name.
    pub fn name_and_value(&self) -> (&str, Option<&str>) {
        let (name, value) = self.text.split_once('=').unzip();
        (name.unwrap_or(&self.text), value)
    }

    pub fn is_exact(&self) -> bool {
        is_exact(&self.text)
    }

    /// Whether it is known well enough to tell which folder it lies in.
    pub fn is_placed(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// Whether the unknown parts could make it `word`.
    pub fn could_be(&self, word: &str) -> bool {
        let mut known = self.text.split([UNKNOWN, SOME_NAME]);
        let start = known.next().unwrap_or_default();
        known
            .next_back()
            .is_some_and(|end| word.contains('*') || word.starts_with(start) && word.ends_with(end))
    }

    pub fn shown(&self) -> &str {
        if self.is_exact() {
            &self.text
        } else {
            &self.source
        }
    }
}

pub(crate) fn texts(words: &[Argument]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

pub(crate) fn is_exact(text: &str) -> bool {
    !text.contains([UNKNOWN, SOME_NAME])
}
