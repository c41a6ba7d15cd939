//! Seeded fuzzing: no text panics the loader, and whatever loads shows as a policy that loads to the same.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{start, try_yaml};
use crate::authoring::{describe, lint, show};
use crate::load::entry::List;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Up to `most` of `pieces` in a row.
pub(crate) fn soup(pieces: &'static [&str], most: usize) -> impl Strategy<Value = String> + Clone {
    prop::collection::vec(prop::sample::select(pieces), 1..most).prop_map(|pieces| pieces.concat())
}

const YAML: &[&str] = &[
    "deniedPaths: ",
    "allowedCommands: ",
    "limits: ",
    "timeout: ",
    "imports: ",
    "audit: ",
    "file: ",
    "approver: ",
    "defaults: ",
    "codeMode: ",
    "sandboxing: ",
    "match: ",
    "reason: ",
    "<<: ",
    "&a ",
    "*a ",
    "!",
    "!!str ",
    "? ",
    "- ",
    "\n",
    "\n",
    "\n  ",
    "\r",
    "\t",
    "[",
    "]",
    "{",
    "}",
    ", ",
    "\"",
    "'",
    "|",
    ">",
    "#",
    "---",
    "...",
    "~",
    "a",
    "a",
    "1",
    "é",
    "\\",
    "%",
    "\u{feff}",
    "\u{85}",
];

const ENTRY: &[&str] = &[
    "a", "b", "git", "/", "/", ".", "..", "*", "**", "?", "!", "~", "$TMPDIR", "$", "${", "{a,b}",
    "[", "]", "[a]", ",", "; ", " ", ":", ":-x", "|", "&", "#", "'", "\"", "\\", "é", "1", "null",
    "no", "-", "@", "unix:/", "\u{2028}",
];

fn check(yaml: &str) -> Result<(), TestCaseError> {
    match try_yaml(yaml) {
        Err(message) => prop_assert!(
            message.contains("p.yaml:") && !message.contains(char::is_control),
            "{message}"
        ),
        Ok(loaded) => {
            let shown = show(&loaded.policy);
            let again = try_yaml(&shown).map_err(TestCaseError::fail)?.policy;
            prop_assert_eq!(show(&again), shown);
            let patterns = |policy: &gofence_policy_core::Policy| {
                policy
                    .denied_paths
                    .iter()
                    .map(|rule| rule.pattern.clone())
                    .collect::<Vec<_>>()
            };
            prop_assert_eq!(patterns(&again), patterns(&loaded.policy));
            prop_assert!(describe(&again).starts_with("Files"));
            prop_assert!(
                lint(&again, &start())
                    .iter()
                    .all(|warning| !warning.contains('\n'))
            );
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_yaml(yaml in soup(YAML, 12)) {
        check(&format!("extends: open\n{yaml}"))?;
    }

    #[test]
    fn any_entry((key, _) in prop::sample::select(List::ALL), entry in soup(ENTRY, 6), reason in soup(ENTRY, 4)) {
        let rules = serde_json::json!([entry, {"match": [entry], "reason": reason}]);
        check(&format!("extends: open\nallowNetwork: false\n{key}: {rules}"))?;
    }
}
