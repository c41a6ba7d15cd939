//! Reads a message's fields as the values that they stand for, and writes a denial as fields.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::str::FromStr;

use gofence_policy_core::{Denial, Kind, Operation};

use crate::channel::{Message, malformed};

const KINDS: [(Kind, &str); 3] = [
    (Kind::Denied, "denied"),
    (Kind::Unlisted, "unlisted"),
    (Kind::Invariant, "invariant"),
];

pub(super) struct Fields(std::vec::IntoIter<Vec<u8>>);

impl Fields {
    pub(super) fn of(message: Message) -> Self {
        Self(message.into_iter())
    }

    pub(super) fn bytes(&mut self) -> io::Result<Vec<u8>> {
        self.0.next().ok_or_else(malformed)
    }

    pub(super) fn text(&mut self) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    pub(super) fn number<T: FromStr>(&mut self) -> io::Result<T> {
        self.text()?.parse().map_err(|_| malformed())
    }

    pub(super) fn path(&mut self) -> io::Result<PathBuf> {
        Ok(native(self.bytes()?).into())
    }

    /// A count, and then that many fields.
    pub(super) fn list(&mut self) -> io::Result<Vec<OsString>> {
        (0..self.number::<usize>()?)
            .map(|_| self.bytes().map(native))
            .collect()
    }

    /// A list of `NAME=value`.
    pub(super) fn environment(&mut self) -> io::Result<Vec<(OsString, OsString)>> {
        let split = |mut entry: Vec<u8>| {
            // Windows has names that start with `=`.
            let at = entry.iter().skip(1).position(|&byte| byte == b'=')? + 1;
            let value = entry.split_off(at + 1);
            entry.truncate(at);
            Some((native(entry), native(value)))
        };
        (0..self.number::<usize>()?)
            .filter_map(|_| self.bytes().map(split).transpose())
            .collect()
    }

    pub(super) fn denial(&mut self) -> io::Result<Denial> {
        let operation = Operation::from_name(&self.text()?).ok_or_else(malformed)?;
        let name = self.text()?;
        let kind = KINDS.into_iter().find(|kind| kind.1 == name);
        Ok(Denial {
            operation,
            kind: kind.ok_or_else(malformed)?.0,
            target: self.text()?,
            rule: self.text()?,
            origin: None,
            source: self.text()?,
            reason: self.text()?,
            hint: self.text()?,
        })
    }
}

/// The reply that refuses a request.
pub(super) fn denied(denial: &Denial) -> Message {
    let kind = KINDS.iter().find(|known| known.0 == denial.kind);
    let kind = kind.map_or("invariant", |known| known.1);
    let fields = [
        "denied",
        denial.operation.name(),
        kind,
        &denial.target,
        &denial.rule,
        &denial.source,
        &denial.reason,
        &denial.hint,
    ];
    fields.map(Vec::from).into()
}

#[cfg(unix)]
fn native(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(not(unix))]
fn native(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_reads_back_as_it_was_sent() {
        let denial =
            crate::session::invariant(Operation::Exec, "git push", "rule", "why".into(), "hint");
        let mut fields = Fields::of(denied(&denial));
        assert_eq!(fields.text().unwrap(), "denied");
        assert_eq!(fields.denial().unwrap(), denial);
    }

    #[test]
    fn a_list_that_is_shorter_than_its_count_is_malformed() {
        let fields = |fields: &[&str]| Fields::of(fields.iter().copied().map(Vec::from).collect());
        assert!(fields(&["18446744073709551615", "a"]).list().is_err());
        assert!(fields(&["2", "A=1"]).environment().is_err());
        assert_eq!(
            fields(&["3", "A=b=c", "junk", ""]).environment().unwrap(),
            [("A".into(), "b=c".into())]
        );
    }
}
