//! Seeded random input. `PROPTEST_CASES` makes a longer run.

use std::fs;
use std::process::Command;

use gofence_edit::{Plan, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{block, edited};

const MARKUP: &[&str] = &[
    "<edit path=\"f\">",
    "<edit",
    " path=",
    "\"",
    "'",
    ">",
    "<",
    "</edit>",
    "<search>",
    "</search>",
    "<replace>",
    "</replace>",
    "<replace/>",
    "<count>",
    "</count>",
    "<![CDATA[",
    "]]>",
    "<!--",
    "-->",
    "1",
    "99999999999999999999",
    "a",
    "é",
    "&amp;",
    "\n",
    "\r",
    " ",
    "\0",
    "\u{2003}",
];
const CODE: &[&str] = &[
    "a", "b", "é", "(", "}", " ", "  ", "\t", "\n", "\n", "\r\n", "\u{a0}",
];
const LINES: &[&str] = &["a\n", "b\n", "\n", "c", "d\r\n", "e\n", "f\n"];

fn text(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

fn cdata(text: &str) -> String {
    format!("<![CDATA[{}]]>", text.replace("]]>", "]]]]><![CDATA[>"))
}

fn visible(text: &str) -> String {
    text.split_whitespace().collect()
}

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damaged_blocks_are_read_or_refused_with_a_line(noise in text(MARKUP, 12), cut in 0..9_usize) {
        let whole = block("f", "a", "b").repeat(2);
        for at in 0..whole.len() {
            let input = format!("{}{noise}{}", &whole[..at], &whole[whole.len().min(at + cut)..]);
            match parse(&input) {
                Ok(edits) => prop_assert!(!edits.is_empty()),
                Err(error) => prop_assert!(error.to_string().starts_with("line ")),
            }
        }
    }

    #[test]
    fn cdata_carries_any_text(text in text(MARKUP, 12)) {
        let text = text.replace('\r', "");
        prop_assert_eq!(edited("x", &block("f", "x", &cdata(&text))), Ok(text));
    }

    #[test]
    fn only_the_match_and_whitespace_change(
        content in text(CODE, 30),
        search in text(CODE, 6),
        replace in text(CODE, 8),
    ) {
        let replace = replace.replace(['a', 'b', 'é', '(', '}'], "R");
        if let Ok(after) = edited(&content, &block("f", &cdata(&search), &cdata(&replace))) {
            let (before, after) = (visible(&content), visible(&after));
            let (search, replace) = (visible(&search), visible(&replace));
            let mut splits = (0..=before.len()).filter_map(|at| before.split_at_checked(at));
            let explained = splits.any(|(head, tail)| {
                tail.strip_prefix(&search).is_some_and(|tail| after == [head, &replace, tail].concat())
            });
            prop_assert!(explained, "{:?} became {:?}", before, after);
        }
    }

    #[test]
    fn the_diff_turns_the_old_text_into_the_new(old in text(LINES, 60), new in text(LINES, 9), at in 0..60_usize) {
        let folder = tempfile::tempdir().unwrap();
        let (head, tail) = old.split_at(at.min(old.len()));
        let old = format!("{head}<1>{tail}\nstays\n{head}moves\n<2>{tail}");
        fs::write(folder.path().join("f"), &old).unwrap();
        let blocks = block("f", "<1>", &cdata(&(new + "moves\n"))) + &block("f", "moves\n<2>", "");
        let diff = Plan::new(&parse(&blocks).unwrap(), folder.path()).unwrap().diff();
        fs::write(folder.path().join("diff"), &diff).unwrap();
        let mut git = Command::new("git");
        git.args(["-c", "core.autocrlf=false", "apply", "diff"]).current_dir(folder.path());
        prop_assert!(git.output().unwrap().status.success(), "{}", diff);
        prop_assert_eq!(fs::read_to_string(folder.path().join("f")).ok(), edited(&old, &blocks).ok());
    }

    #[test]
    fn any_bytes_survive_an_edit(tail in prop::collection::vec(any::<u8>(), 0..12)) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("f");
        fs::write(&path, [b"old text ", &tail[..]].concat()).unwrap();
        match Plan::new(&parse(&block("f", "old text", "new")).unwrap(), folder.path()) {
            Ok(plan) => {
                plan.commit().unwrap();
                prop_assert_eq!(fs::read(&path).unwrap(), [b"new ", &tail[..]].concat());
            }
            Err(error) => prop_assert!(error.to_string().contains("binary")),
        }
    }
}
