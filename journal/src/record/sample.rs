//! `testdata/store-1` is a store in format 1, with every kind of record and change. Users have such
//! stores, so if this fails, raise the format's version and leave the sample as it is.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ledger::{Expect, Ledger, Place, Record, Step};
use crate::change::{Change, Side};
use crate::content::{Content, Saved};
use crate::format::{self, Reader};
use crate::report::Counts;
use crate::run::{Header, Summary, Undoes};
use crate::stamp::{Attributes, Digest, Identity, Kind, Stamp, Time};

const WORKSPACE: &str = "/tmp/gofence-sample";
const KILLED: &str = "running/e5b4a1ac.1kkkkk/journal";
const ENDED: &str = "ended/e5b4a1ac.2eeeee.1700000009-10.1700604809.12288/changes";
const SAVED: Saved = Saved {
    number: 0,
    is_link: true,
    size: 6,
    modified: Time(1_600_000_003, 4),
};

fn file(name: &str) -> PathBuf {
    let store = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/store-1/undo");
    store.join(name)
}

/// No two fields have one value, so that none can take another's place unnoticed.
fn stamp(inode: u64, kind: Kind, digest: Option<Digest>) -> Stamp {
    Stamp {
        identity: Identity {
            inode,
            origin: Time(1_500_000_000, 9),
            is_folder: kind == Kind::Folder,
        },
        kind,
        mode: 0o100_640,
        owner: (1000, 1001),
        names: 1,
        size: 5,
        accessed: Time(1_600_000_001, 2),
        modified: SAVED.modified,
        touched: Time(1_600_000_005, 6),
        digest,
    }
}

fn attributes() -> Attributes {
    vec![("user.note".into(), b"value".into())]
}

fn header(command: &str, undoes: Option<Undoes>) -> Header {
    Header {
        workspace: WORKSPACE.into(),
        command: command.into(),
        started: Time(1_700_000_000, 1),
        keep: Some(Duration::from_secs(7 * 24 * 3600)),
        undoes,
    }
}

fn records() -> Vec<Record> {
    let [root, tmp, work, other, made] =
        [1, 2, 3, 4, 5].map(|inode| stamp(inode, Kind::Folder, None));
    let file = stamp(6, Kind::File, None);
    let left = stamp(7, Kind::File, Some(Digest::Ends(77)));
    vec![
        Record::Folder(root.identity, Place::Root("/".into())),
        Record::Entry(0, "tmp".into(), Some(tmp.clone())),
        Record::Folder(tmp.identity, Place::Entry(0)),
        Record::Entry(1, "gofence-sample".into(), Some(work.clone())),
        Record::Folder(work.identity, Place::Entry(1)),
        Record::Alias(other.identity, 2),
        Record::Entry(2, "removed".into(), Some(file.clone())),
        Record::Expect(2, Expect::Bystander),
        Record::Altered(file.identity),
        Record::Attributes(file.identity, attributes()),
        Record::Content(file.identity, Content::Saved(SAVED)),
        Record::Expect(2, Expect::Gone(file.identity)),
        Record::Entry(2, "written".into(), None),
        Record::Expect(3, Expect::Anything),
        Record::Expect(3, Expect::Left(left.into())),
        Record::Folder(made.identity, Place::Nowhere),
        Record::Unwatched(made.identity),
        Record::Incomplete("a command was not seen".into()),
        Record::Step(Step::Clearing),
        Record::Step(Step::Placing),
        Record::Step(Step::Altering(8)),
    ]
}

fn summary() -> Summary {
    let undoes = Undoes {
        run: "3rrrrr".into(),
        only: Some(vec![1, 2]),
        force: true,
        failed: vec![2],
    };
    Summary {
        header: header("undo 3rrrrr", Some(undoes)),
        last_change: Time(1_700_000_007, 8),
        ended: Time(1_700_000_009, 10),
        was_killed: false,
        counts: Counts {
            created: 4,
            modified: 3,
            deleted: 2,
            not_saved: 1,
        },
        incomplete: Some("a command was not seen".into()),
    }
}

fn changes() -> Vec<Change> {
    use std::os::unix::ffi::OsStrExt;
    let side = |name: &[u8], kind, digest| {
        Some(Side {
            path: Path::new(WORKSPACE).join(std::ffi::OsStr::from_bytes(name)),
            stamp: stamp(9, kind, digest),
        })
    };
    let file = |name| side(name, Kind::File, Some(Digest::Ends(11)));
    let altered = |name, content| Change {
        content,
        attributes: Some(attributes()),
        ..Change::between(file(name), file(name))
    };
    let folder = || side(b"folder", Kind::Folder, None);
    let index = || side(b".git/index", Kind::File, Some(Digest::GitIndex(12)));
    vec![
        Change {
            content: Content::Saved(SAVED),
            ..Change::between(file(b"removed"), None)
        },
        altered(b"appended", Content::Prefix(13)),
        altered(b"lost", Content::Lost("it was too large".into())),
        Change {
            moved: true,
            ..Change::between(file(b"from"), file(b"to"))
        },
        Change {
            incidental: true,
            ..Change::between(folder(), folder())
        },
        Change {
            overtaken: true,
            ..Change::between(None, file(b"odd\xff"))
        },
        Change::between(index(), index()),
        Change::between(None, side(b"link", Kind::Link("to".into()), None)),
        Change::between(None, side(b"device", Kind::Special(14), None)),
    ]
}

/// Reads the next frame, which must be how `expected` is written today.
#[track_caller]
fn read<T: Serialize + DeserializeOwned>(
    reader: &mut Reader,
    expected: &T,
    written: &mut Vec<u8>,
) -> T {
    format::append(written, expected);
    reader.expect().unwrap()
}

#[test]
fn a_killed_runs_journal_is_read_and_written_as_in_the_sample() {
    let mut reader = Reader::open(&file(KILLED)).unwrap().unwrap();
    let (mut written, mut ledger) = (format::first_line(), Ledger::default());
    read(&mut reader, &header("rm removed", None), &mut written);
    for record in records() {
        let record = read(&mut reader, &record, &mut written);
        ledger.apply(record).unwrap();
    }
    assert!(written == fs::read(file(KILLED)).unwrap());
    assert_eq!(
        ledger.original_path(2),
        Path::new(WORKSPACE).join("removed")
    );
}

#[test]
fn an_ended_run_is_read_and_written_as_in_the_sample() {
    let mut reader = Reader::open(&file(ENDED)).unwrap().unwrap();
    let mut written = format::first_line();
    read(&mut reader, &summary(), &mut written);
    read(&mut reader, &changes(), &mut written);
    assert!(written == fs::read(file(ENDED)).unwrap());
}

#[test]
fn saved_files_are_grouped_as_in_format_1() {
    let saved = Saved {
        number: 10_000,
        ..SAVED
    };
    assert_eq!(saved.path(Path::new("")), Path::new("100/10000"));
}

/// An older gofence cannot read a new variant either, so one must fail to compile here.
#[expect(dead_code, reason = "the compiler is the test")]
fn has_no_other_variants(record: Record, content: Content, kind: Kind, digest: Digest) {
    match record {
        Record::Folder(_, Place::Root(_) | Place::Entry(_) | Place::Nowhere)
        | Record::Expect(
            _,
            Expect::Bystander | Expect::Anything | Expect::Gone(_) | Expect::Left(_),
        )
        | Record::Step(Step::Clearing | Step::Placing | Step::Altering(_))
        | Record::Alias(..)
        | Record::Entry(..)
        | Record::Content(..)
        | Record::Attributes(..)
        | Record::Altered(_)
        | Record::Unwatched(_)
        | Record::Incomplete(_) => {}
    }
    let (Content::Untouched | Content::Prefix(_) | Content::Saved(_) | Content::Lost(_)) = content;
    let (Kind::File | Kind::Folder | Kind::Link(_) | Kind::Special(_)) = kind;
    let (Digest::Ends(_) | Digest::GitIndex(_)) = digest;
}
