//! What the keys do to the extended policy, and what per-call changes do to the result.

use std::time::Duration;

use super::{allows, load_files, policy, try_yaml};
use crate::{Changes, Loaded, Narrowing, Request};
use gofence_policy_core::Access::{Read, Write};
use gofence_policy_core::{AuditDetail, Endpoint, Policy};

fn connects(policy: &Policy, host: &str) -> bool {
    policy.connect(&Endpoint::parse(host).unwrap()).is_ok()
}

fn changed(yaml: &str, changes: Changes, narrowing: Narrowing) -> Result<Policy, String> {
    let request = Request {
        changes,
        narrowing,
        ..Request::default()
    };
    load_files(&[("p.yaml", yaml.as_bytes())], request).map(|loaded| loaded.policy)
}

fn list(entries: &[&str]) -> Vec<String> {
    entries.iter().map(|entry| entry.to_string()).collect()
}

#[test]
fn without_extends_a_policy_builds_on_locked() {
    let policy = policy("allowedPaths: [./data]");
    assert!(allows(&policy, Write, "data/a"));
    assert!(!allows(&policy, Read, "README.md") && !allows(&policy, Read, "data/.env"));
    assert!(!policy.fetch_modules && policy.allowed_commands.is_empty());
}

#[test]
fn lists_add_and_the_last_match_wins() {
    let policy =
        policy("extends: workspace\ndeniedPaths: [./a, '!./a/b', ./a/b/c, '!~/.ssh/known_hosts']");
    let verdicts = ["a/x", "a/b/x", "a/b/c", "~/.ssh/known_hosts", "~/.ssh/id"]
        .map(|path| allows(&policy, Read, path));
    assert_eq!(verdicts, [false, true, false, true, false]);
}

#[test]
fn only_a_star_exception_clears_a_list() {
    assert!(allows(
        &policy("extends: workspace\ndeniedPaths: ['!*']"),
        Read,
        ".env"
    ));
    let Loaded {
        policy, warnings, ..
    } = try_yaml("extends: workspace\ndeniedPaths: []").unwrap();
    assert!(!allows(&policy, Read, ".env"));
    assert!(
        matches!(&warnings[..], [warning] if warning.contains("p.yaml:2: an empty `deniedPaths` changes nothing"))
    );
}

#[test]
fn a_deny_rule_that_yaml_or_a_clear_drops_is_reported() {
    for yaml in [
        "<<: {deniedPaths: [a]}\ndeniedPaths: [b]",
        "deniedPaths: [a, '!*']",
    ] {
        let warnings = try_yaml(yaml).unwrap().warnings;
        assert!(
            matches!(&warnings[..], [warning] if warning.contains("p.yaml:1: ")),
            "{warnings:?}"
        );
    }
}

#[test]
fn files_extend_from_their_own_folder_and_are_protected() {
    let files: [(_, &[u8]); 3] = [
        ("p.yaml", b"extends: team/a.yaml\nlimits: {timeout: none}\naudit: {file: log.jsonl}"),
        (
            "team/a.yaml",
            b"extends: b.yaml\nworkspace: project\napprover: [./ask, --once]\naudit: {file: x, detail: full}",
        ),
        ("team/b.yaml", b"extends: develop\n\ndeniedCommands: [{match: make deploy, reason: it ships, hint: Ask.}]"),
    ];
    let policy = load_files(&files, Request::default()).unwrap().policy;
    assert_eq!(
        (policy.limits.timeout, policy.limits.max_processes),
        (None, Some(512))
    );
    assert!(policy.workspace.unwrap().ends_with("team/project"));
    assert_eq!(policy.audit.unwrap().detail, AuditDetail::Full);
    let rule = policy.denied_commands.last().unwrap();
    assert!(rule.origin.to_string().ends_with("b.yaml:3"));
    assert_eq!(
        (rule.reason.as_deref(), rule.hint.as_deref()),
        (Some("it ships"), Some("Ask."))
    );
    for name in [
        "p.yaml",
        "team/a.yaml",
        "team/b.yaml",
        "team/ask",
        "log.jsonl",
    ] {
        assert!(
            policy
                .protected
                .iter()
                .any(|path| path.is_absolute() && path.ends_with(name)),
            "{name}"
        );
    }
    assert!(
        policy
            .protected
            .contains(&std::env::current_exe().unwrap().into())
    );
}

#[test]
fn switching_the_network_off_drops_only_inherited_hosts() {
    let files: [(_, &[u8]); 2] = [
        (
            "p.yaml",
            b"allowedHosts: [new.example]\nallowNetwork: false\nextends: a.yaml",
        ),
        ("a.yaml", b"allowedHosts: [old.example]"),
    ];
    let policy = load_files(&files, Request::default()).unwrap().policy;
    assert!(connects(&policy, "new.example:443") && !connects(&policy, "old.example:443"));
}

#[test]
fn a_unix_socket_can_be_added_to_any_host() {
    assert!(!connects(
        &policy("extends: develop"),
        "unix:/nowhere/app.sock"
    ));
    assert!(connects(
        &policy("extends: develop\nallowedHosts: ['unix:/nowhere/app.sock']"),
        "unix:/nowhere/app.sock"
    ));
}

#[test]
fn deny_beats_a_per_call_allow() {
    let changes = Changes {
        allow_write: list(&["/nowhere/{a,b},/nowhere/c", "~/.ssh"]),
        deny_write: list(&["/nowhere/c/keep"]),
        allow_net: list(&["*"]),
        deny_net: list(&["a.example"]),
        ..Changes::default()
    };
    let policy = changed("extends: read-only", changes, Narrowing::default()).unwrap();
    let verdicts = ["/nowhere/b", "/nowhere/c/x", "/nowhere/c/keep", "~/.ssh/x"]
        .map(|path| allows(&policy, Write, path));
    assert_eq!(verdicts, [true, true, false, false]);
    assert!(connects(&policy, "b.example:80") && !connects(&policy, "a.example:80"));
    assert_eq!(
        policy.denied_hosts.last().unwrap().origin.to_string(),
        "--deny-net"
    );
}

#[test]
fn a_bare_deny_net_takes_the_network_from_commands_too() {
    let changes = Changes {
        deny_net: list(&["*"]),
        ..Changes::default()
    };
    assert!(
        !changed("extends: develop", changes, Narrowing::default())
            .unwrap()
            .allows_every_host()
    );
}

#[test]
fn a_narrowing_comes_last_and_cannot_widen() {
    let narrowed = |commands: &[&str], timeout: &str| {
        let changes = Changes {
            deny_run: list(&["!cat"]),
            timeout: Some("20s".into()),
            ..Changes::default()
        };
        let narrowing = Narrowing {
            denied_commands: list(commands),
            timeout: Some(timeout.into()),
            ..Narrowing::default()
        };
        changed("extends: workspace", changes, narrowing)
    };
    let policy = narrowed(&["cat"], "5").unwrap();
    assert!(
        policy
            .denied_commands
            .last()
            .is_some_and(|rule| rule.text == "cat" && !rule.exception)
    );
    assert_eq!(policy.limits.timeout, Some(Duration::from_secs(5)));
    for longer in ["1h", "none"] {
        assert_eq!(
            narrowed(&[], longer).unwrap().limits.timeout,
            Some(Duration::from_secs(20))
        );
    }
    for entry in ["!sudo", " !*", "${PATH}", "", "CI=1 make"] {
        assert!(narrowed(&[entry], "5").is_err(), "{entry}");
    }
}

#[test]
fn a_narrowing_holds_where_the_policy_is_switched_off() {
    let narrowing = Narrowing {
        denied_commands: list(&["rm"]),
        ..Narrowing::default()
    };
    let policy = changed("enabled: false", Changes::default(), narrowing).unwrap();
    assert!(policy.judges_commands() && allows(&policy, Write, "/nowhere/x"));
}
