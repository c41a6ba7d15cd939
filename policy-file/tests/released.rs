//! Policy files that a release read keep their meaning, and so does what it printed for them.

use std::fs;
use std::path::{Path, PathBuf};

use gofence_policy_file::{Request, authoring, load};

#[test]
fn released_policies_show_as_they_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/released/policies");
    let files = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let shown: Vec<PathBuf> = files
        .filter(|path| path.extension() == Some("shown".as_ref()))
        .collect();
    assert!(shown.len() >= 4);
    for shown in shown {
        let expected = fs::read_to_string(&shown).unwrap();
        for file in [shown.with_extension(""), shown] {
            let request = Request {
                policy: Some(file),
                ..Request::default()
            };
            let policy = load(&request).unwrap().policy;
            assert_eq!(
                released_keys(&authoring::show(&policy)),
                expected,
                "{request:?}"
            );
        }
    }
}

/// The keys from `undo` on came after the release.
fn released_keys(shown: &str) -> String {
    let (released, _) = shown.split_once("\nundo:\n").unwrap();
    format!("{released}\n")
}
