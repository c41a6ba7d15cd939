//! A binary hands its compiled policy to whichever gofence is installed, perhaps a later one.
#![cfg(unix)]

use std::path::PathBuf;

use gofence_policy_core::{CompiledError, Jobs, Origin, Policy, Rule, Temp, Undo};
use gofence_policy_file::Request;

const EVERY_KEY: &str = r#"
extends: open
mode: audit
workspace: /gofence-absent/project
allowedPaths: ["!*", ., ~/reports, $TMPDIR/job-*]
allowedReadPaths: ["/gofence-absent/**/docs"]
deniedPaths: [{match: "*.pem", reason: it is a key, hint: Ask.}, "!public.pem"]
deniedWritePaths: [./migrations]
allowedCommands: ["!*", git log, "find:-exec|-delete"]
deniedCommands: ["*", "!make", make deploy, "@rm-root"]
deniedOperators: ["&", "<("]
allowSignals: false
allowNetwork: false
allowedHosts: ["*.example.org:443", 10.0.0.0/8, "unix:/run/app.sock"]
deniedHosts: ["[::1]:8000-8099"]
allowedListen: ["!*", "127.0.0.1:*"]
deniedEnv: ["*_TOKEN"]
imports: {unsafe: deny, reflect: warn, "example.org/*": allow}
fetchModules: true
interactive: true
approver: [/gofence-absent/ask, --now]
limits: {timeout: 90s, maxOutput: 1kB, maxProcesses: 7, maxMemory: 2MB, maxCommandLength: 300}
audit: {file: /gofence-absent/audit.jsonl, detail: full}
confinement: require
undo: {mode: require, skipPaths: [./cache, "!kept.db"], keep: 3d, maxSize: 1GB, maxFileSize: none, announce: true}
allowDotenv: true
allowToolCredentials: true
allowUnknownTargets: true
temp: {lasting: true, allowNewNames: true}
jobs: {enabled: true, lifetime: 2h, maxLog: 1MB}
"#;

/// `EVERY_KEY`, compiled in the current format.
const STORED: &str = include_str!("compiled.txt");

/// The same up to `confinement`, as the binaries of the first release carry it.
const RELEASED: &str = include_str!("compiled-1.txt");

/// Loads `EVERY_KEY`, less what depends on this run or on the presets.
fn every_key() -> Policy {
    fn keep_own<P>(rules: &mut Vec<Rule<P>>) {
        rules.retain(|rule| matches!(rule.origin, Origin::File { .. }));
        rules.iter_mut().for_each(|rule| {
            rule.origin = Origin::File {
                path: "policy.yaml".into(),
                line: 1,
            }
        });
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, EVERY_KEY).unwrap();
    let request = Request {
        policy: Some(file.path().into()),
        ..Request::default()
    };
    let mut policy = gofence_policy_file::load(&request).unwrap().policy;
    let Policy {
        allowed_paths,
        allowed_read_paths,
        denied_paths,
        denied_write_paths,
        ..
    } = &mut policy;
    [
        allowed_paths,
        allowed_read_paths,
        denied_paths,
        denied_write_paths,
    ]
    .into_iter()
    .for_each(keep_own);
    [&mut policy.allowed_commands, &mut policy.denied_commands]
        .into_iter()
        .for_each(keep_own);
    [
        &mut policy.allowed_hosts,
        &mut policy.denied_hosts,
        &mut policy.allowed_listen,
    ]
    .into_iter()
    .for_each(keep_own);
    keep_own(&mut policy.denied_operators);
    keep_own(&mut policy.denied_env);
    keep_own(&mut policy.imports);
    keep_own(&mut policy.undo.skip_paths);
    policy.protected = vec![PathBuf::from("/gofence-absent/policy.yaml").into()];
    policy
}

#[test]
fn the_format_does_not_change_under_the_same_number() {
    let policy = every_key();
    assert_eq!(
        Policy::from_compiled(STORED.trim_end().as_bytes())
            .ok()
            .as_ref(),
        Some(&policy),
        "raise WHOLE_FORMAT, and store this in compiled.txt:\n{}\n",
        policy.to_compiled()
    );
}

#[test]
fn the_released_format_is_read_with_later_keys_off() {
    let expected = Policy {
        undo: Undo::default(),
        allow_dotenv: false,
        allow_tool_credentials: false,
        allow_unknown_targets: false,
        temp: Temp::default(),
        jobs: Jobs::default(),
        ..every_key()
    };
    let released = RELEASED.trim_end().as_bytes();
    assert_eq!(Policy::from_compiled(released).unwrap(), expected);
    assert!(Policy::from_compiled(&released[..released.len() - 1]).is_err());
}

#[test]
fn another_format_is_refused_as_incompatible() {
    let (_, body) = STORED.trim_end().split_once(':').unwrap();
    assert!(matches!(
        Policy::from_compiled(format!("0:{body}").as_bytes()),
        Err(CompiledError::Incompatible)
    ));
}
