//! Path globs mean what globset's do, and the compiled policy survives any damage.
#![cfg(unix)]

use std::path::Path;

use gofence_policy_core::{
    Access, Actor, BoundPolicy, ListKind, Origin, PathPattern, PathRequest, Policy, Rule, Start,
};
use gofence_policy_file::Request;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// No such folder exists, so no link gets in the way.
const BASE: &str = "/gofence-absent";
const PIECES: &[&str] = &[
    "a",
    "b",
    ".",
    "-",
    "*",
    "?",
    "[ab]",
    "[!a]",
    "[a-c]",
    "[]a]",
    "[a-]",
    "\\*",
    "{a,bb}",
    "{a,b{c,*}}",
    "/",
    "/",
    "/**/",
];

fn allows(glob: &str, path: &str) -> bool {
    let rule = Rule::new(
        PathPattern::parse(glob, ListKind::Allow).unwrap(),
        glob,
        Origin::Flag("test".into()),
    );
    let fence = BoundPolicy::new(
        Policy {
            allowed_paths: vec![rule],
            ..Policy::default()
        },
        Start::here().unwrap(),
    );
    fence
        .path(&PathRequest::new(
            Path::new(path),
            Access::Write,
            Actor::Program,
        ))
        .is_ok()
}

fn is_plain(path: &str) -> bool {
    path.split('/')
        .all(|name| !matches!(name, "" | "." | "..") && (name == "**" || !name.contains("**")))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, max_global_rejects: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_glob_covers_what_globset_matches_and_all_beneath(
        glob in prop::collection::vec(select(PIECES), 1..5).prop_map(|pieces| pieces.concat()),
        paths in prop::collection::vec("[abc*\\]-]{1,2}(/[ab]{1,2}){0,2}", 8),
    ) {
        prop_assume!(is_plain(&glob));
        let glob = format!("{BASE}/{glob}");
        let reference = globset::GlobBuilder::new(&glob).literal_separator(true).build().unwrap().compile_matcher();
        // A negated class of globset's matches a `/` too, which no rule on one name should.
        for path in paths.iter().filter(|path| !(glob.contains("[!") && path.contains('/'))) {
            let path = format!("{BASE}/{path}");
            let expected = Path::new(&path).ancestors().any(|ancestor| reference.is_match(ancestor));
            prop_assert_eq!(allows(&glob, &path), expected, "{} on {}", glob, path);
        }
    }

    #[test]
    fn any_text_is_a_pattern_or_an_error_and_matches_itself_when_escaped(text in "[a*?\\[\\]{},\\\\!^é-]{1,8}") {
        _ = PathPattern::parse(&text, ListKind::Deny);
        let (glob, path) = (format!("{BASE}/{}", PathPattern::escape(&text)), format!("{BASE}/{text}"));
        prop_assert!(allows(&glob, &path));
        let longer = format!("{path}a");
        prop_assert!(!allows(&glob, &longer));
    }

    #[test]
    fn a_damaged_compiled_policy_never_panics(damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        static COMPILED: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            let policy = gofence_policy_file::load(&Request { policy: Some("locked".into()), ..Request::default() }).unwrap().policy;
            assert_eq!(Policy::from_compiled(policy.to_compiled().as_bytes()).unwrap(), policy);
            policy.to_compiled()
        });
        let mut text = COMPILED.clone().into_bytes();
        prop_assert!(Policy::from_compiled(&text[..damage[0].0.index(text.len())]).is_err());
        for (at, byte) in damage {
            *at.get_mut(&mut text) = byte;
        }
        _ = Policy::from_compiled(&text);
    }
}
