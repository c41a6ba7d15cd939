//! The `undo` key, and the paths that it leaves unsaved.

use std::time::Duration;

use super::{load_files, policy, start, try_yaml};
use crate::authoring::{describe, lint};
use crate::load::{Request, presets};
use gofence_policy_core::{Undo, UndoMode};

#[test]
fn it_is_on_in_every_preset_but_open() {
    for name in presets::names() {
        let policy = policy(format!("extends: {name}"));
        let is_open = name == "open";
        let expected = Undo {
            mode: [UndoMode::Auto, UndoMode::Off][usize::from(is_open)],
            skip_paths: policy.undo.skip_paths.clone(),
            announce: name == "agent",
            ..Undo::default()
        };
        assert_eq!(policy.undo, expected, "{name}");
        assert_eq!(policy.leaves_commands_alone(), is_open);
    }
    assert!(!policy("extends: open\nundo: {mode: auto}").leaves_commands_alone());
    for off in [
        "undo: {mode: off}",
        "undo: {mode: false}",
        "undo: off",
        "enabled: false",
    ] {
        let policy = policy(format!("extends: workspace\n{off}"));
        assert_eq!(policy.undo_mode(), UndoMode::Off, "{off}");
        assert!(policy.for_runtime().settings.contains(";undo,;"));
        assert!(!describe(&policy).contains("Undo:"));
    }
    assert!(describe(&policy("extends: workspace")).contains("Undo: `gofence undo`"));
}

#[test]
fn each_key_is_inherited_by_itself() {
    let files: [(&str, &[u8]); 2] = [
        (
            "a.yaml",
            b"extends: b.yaml\nundo: {skipPaths: ./a, maxSize: none}",
        ),
        (
            "b.yaml",
            b"undo: {mode: require, skipPaths: [./b], keep: 2 days}",
        ),
    ];
    let policy = load_files(&files, Request::default()).unwrap().policy;
    assert!(policy.for_runtime().settings.contains(";undo,require;"));
    let undo = policy.undo;
    assert_eq!(undo.keep, Some(Duration::from_secs(2 * 86_400)));
    assert_eq!(
        (undo.max_size, undo.max_file_size),
        (None, Some(256_000_000))
    );
    let texts: Vec<_> = undo.skip_paths.iter().map(|rule| &*rule.text).collect();
    assert!(texts.starts_with(&["node_modules"]) && texts.ends_with(&["./b", "./a"]));
}

#[test]
fn slips_are_explained() {
    for (yaml, expected) in [
        ("skipPaths: [a]", "it belongs under `undo`"),
        ("undo: {exclude: [a]}", "did you mean `skipPaths`?"),
        ("undo: {mode: required}", "did you mean `require`?"),
        ("undo: {keep: 7}", "such as 7d"),
        ("undo: true", "`undo: {mode: auto}`"),
    ] {
        let error = try_yaml(yaml).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let slips = policy("undo: {maxSize: 2, skipPaths: [./a/b, '!./a']}");
    let warnings = lint(&slips, &start()).join("\n");
    assert!(warnings.contains("`undo.maxSize` is 2 bytes"), "{warnings}");
    assert!(warnings.contains("undo.skipPaths: `./a/b`"), "{warnings}");
}

/// Paths start at `workspace`, and are separated by spaces.
#[cfg(unix)]
#[track_caller]
fn check(yaml: &str, workspace: &str, skipped: &str, saved: &str) {
    let start = gofence_policy_core::Start {
        folder: workspace.into(),
        ..start()
    };
    let bound = gofence_policy_core::BoundPolicy::new(policy(yaml), start);
    for (paths, expected) in [(skipped, true), (saved, false)] {
        for path in paths.split_whitespace() {
            let path = std::path::Path::new(workspace).join(path);
            assert_eq!(bound.undo_skips(&path), expected, "{path:?}");
        }
    }
}

#[cfg(unix)]
#[test]
fn only_what_a_tool_can_make_again_is_skipped() {
    let skipped =
        "node_modules a/node_modules/b a/__pycache__/b.pyc /nowhere/home/.cache/go-build/a";
    let saved =
        "a build dist target vendor .git/refs/heads/node_modules /nowhere/home/.cargo/bin/a";
    for yaml in ["extends: develop", "extends: open\nundo: {mode: auto}"] {
        check(yaml, "/nowhere/w", skipped, saved);
    }
    let yaml = "undo: {skipPaths: ['*.log', ./out, '!./out/kept', '!./a/node_modules']}";
    let saved = "a/out out/kept/a a/node_modules/b";
    check(yaml, "/nowhere/w", "a/b.log out out/a node_modules", saved);
}

#[cfg(unix)]
#[test]
fn a_workspace_in_a_skipped_folder_is_saved_unless_the_user_names_the_place() {
    let yaml = "extends: workspace\nundo: {skipPaths: [cache, /nowhere/big]}";
    let skipped = "node_modules/a cache /nowhere/node_modules/other";
    for workspace in ["node_modules/pkg", "home/.cache/go-build/y", "cache"] {
        check(yaml, &format!("/nowhere/{workspace}"), skipped, ". a/b");
    }
    check(yaml, "/nowhere/big/w", "a", "");
}

#[cfg(target_os = "linux")]
#[test]
fn temp_folders_are_skipped_but_not_the_work_in_them() {
    let yaml = "extends: workspace\nallowedPaths: [/tmp, /tmp/nowhere-out, /dev/nowhere]";
    let temporary = "/tmp/a /nowhere/tmp/cpe-1 /dev/nowhere /dev/shm/a /proc/1/comm /sys/a";
    for workspace in [
        "/tmp/nowhere",
        "/dev/shm/nowhere",
        "/nowhere/tmp/w",
        "/nowhere",
    ] {
        check(yaml, workspace, temporary, "a .git/HEAD /tmp/nowhere-out/a");
    }
    let scratch = gofence_policy_core::folders::scratch_parent("/nowhere/tmp".as_ref());
    check(
        yaml,
        "/nowhere/tmp",
        &format!("{}/1-1/a", scratch.display()),
        "a",
    );
}
