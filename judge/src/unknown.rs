//! Where an unknown value came from, if that makes it unfit to be left to the supervisor.
//!
//! The mark travels in the value's text, and so through assignments, arguments and `bash -c`. It is
//! a Unicode noncharacter between two [`UNKNOWN`]s, so the known start and end of a word stay as they are.

use crate::command::UNKNOWN;

/// A variable that is not set: a path built from it is a mistake.
pub(crate) const UNSET: &str = "\0\u{fdd1}\0";
/// The output of a download, which must not run as code.
pub(crate) const DOWNLOADED: &str = "\0\u{fdd2}\0";

/// Whether `c` is a part of an unknown value.
pub(crate) fn is_unknown(c: char) -> bool {
    c == UNKNOWN || UNSET.contains(c) || DOWNLOADED.contains(c)
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Marks {
    pub unset: bool,
    pub downloaded: bool,
}

impl Marks {
    pub fn of(texts: impl IntoIterator<Item: AsRef<str>>) -> Self {
        texts.into_iter().fold(Self::default(), |marks, text| {
            marks.and(Self {
                unset: text.as_ref().contains(UNSET),
                downloaded: text.as_ref().contains(DOWNLOADED),
            })
        })
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            unset: self.unset || other.unset,
            downloaded: self.downloaded || other.downloaded,
        }
    }

    /// An unknown value that bears these marks.
    pub fn value(self) -> String {
        match (self.unset, self.downloaded) {
            (false, false) => UNKNOWN.into(),
            (true, false) => UNSET.into(),
            (false, true) => DOWNLOADED.into(),
            (true, true) => [UNSET, DOWNLOADED].concat(),
        }
    }
}

/// An unknown value that is made from these texts.
pub(crate) fn made_from(texts: impl IntoIterator<Item: AsRef<str>>) -> String {
    Marks::of(texts).value()
}

/// With `stand_in` for each unknown stretch.
pub(crate) fn replaced(text: &str, stand_in: char) -> String {
    let plain = text.replace(UNSET, "\0").replace(DOWNLOADED, "\0");
    plain.replace(UNKNOWN, stand_in.encode_utf8(&mut [0; 4]))
}
