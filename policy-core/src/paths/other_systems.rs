//! Runs the table of macOS and Windows path meanings that the Go runtime runs too.

use super::{ListKind, PathPattern, folding, windows};
use crate::wildcard;

fn rows<const N: usize>(kind: &str) -> Vec<[&'static str; N]> {
    let table = include_str!("../../../testdata/paths/other-systems.tsv");
    let rows = table
        .lines()
        .filter_map(|line| line.strip_prefix(kind)?.strip_prefix('\t'));
    let rows: Vec<_> = rows
        .map(|row| row.split('\t').collect::<Vec<_>>().try_into().unwrap())
        .collect();
    assert!(!rows.is_empty());
    rows
}

#[test]
fn every_windows_spelling_comes_to_one() {
    for [path, portable, shown] in rows("windows") {
        assert_eq!(windows::to_portable(path), portable, "{path}");
        assert_eq!(windows::from_portable(portable), shown);
    }
}

#[test]
fn names_are_one_where_the_file_system_says_so() {
    for [first, second, systems] in rows("names") {
        let on_macos = folding::case_and_accents(first) == folding::case_and_accents(second);
        let on_windows = folding::case_alone(first) == folding::case_alone(second);
        assert_eq!(
            (on_macos, on_windows),
            (systems.contains("macos"), systems.contains("windows")),
            "{first:?}"
        );
    }
}

#[test]
fn folding_keeps_the_meaning_of_globs() {
    for [glob, name] in rows("glob") {
        for fold in [folding::case_alone, folding::case_and_accents] {
            assert!(
                wildcard::matches(&fold(glob), fold(name).as_bytes()),
                "{glob}"
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn macos_paths_lead_through_its_links() {
    use std::io::ErrorKind;
    use std::path::Path;

    let links = rows("link");
    let mut read_link = |path: &Path| {
        let symlink = links
            .iter()
            .find(|[link, _]| Path::new(link) == path)
            .map(|[_, target]| *target);
        Ok(super::system::mac_link(path)
            .or(symlink)
            .ok_or(ErrorKind::InvalidInput)?
            .into())
    };
    for [path, expected] in rows("macos") {
        let resolved =
            super::resolve::resolve_with(path.as_ref(), true, None, &mut read_link).unwrap();
        let is_stream = resolved.presence == super::Presence::Stream;
        assert_eq!(
            if is_stream {
                "stream"
            } else {
                resolved.path.to_str().unwrap()
            },
            expected,
            "{path}"
        );
    }
}

#[test]
fn windows_patterns_name_their_volume_or_hold_on_every_drive() {
    for (written, meant) in [
        (r"c:\Users\*\x", "/C:/Users/*/x"),
        ("D:", "/D:"),
        (r"\\?\C:\data", "/C:/data"),
        (r"\\server\share\*", "/UNC:/server/share/*"),
        (r"\\.\pipe\app-*", "/DEVICE:/pipe/app-*"),
        (r"{C:\a,d:\b}", "/{C:/a,D:/b}"),
        (r"\data\*", "/?:/data/*"),
        ("/a/../../b", "/?:/b"),
        ("/*.log", "/?:/*.log"),
        ("/", "/"),
        (".env", ".env"),
        (r"~\.ssh", "~/.ssh"),
        (r".\data\*", "./data/*"),
    ] {
        let parse =
            |is_windows, text| PathPattern::parse_on(is_windows, text, ListKind::Deny).unwrap();
        assert_eq!(parse(true, written), parse(false, meant), "{written}");
    }
}
