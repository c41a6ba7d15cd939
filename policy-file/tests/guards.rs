//! An exception to one's own entry lifts no guard. runtime-go/tests/decisions.txt has more cases.
#![cfg(unix)]

use std::path::Path;

use gofence_judge::Fence;
use gofence_policy_core::{Access, Actor, BoundPolicy, PathRequest, Policy, Start};
use gofence_policy_file::{Changes, Request, authoring, load};

/// The policy of `files`, each of which extends the one before, and the same after `policy show`.
fn both(files: &[&str], changes: Changes) -> [Policy; 2] {
    let folder = tempfile::tempdir().unwrap();
    let mut last = Path::new("develop").to_owned();
    for (number, yaml) in files.iter().enumerate() {
        let path = folder.path().join(format!("{number}.yaml"));
        std::fs::write(&path, format!("extends: {}\n{yaml}", last.display())).unwrap();
        last = path;
    }
    let read = |path: &Path, changes| {
        let request = Request {
            policy: Some(path.into()),
            changes,
            ..Request::default()
        };
        load(&request).unwrap().policy
    };
    let policy = read(&last, changes);
    std::fs::write(&last, authoring::show(&policy)).unwrap();
    [policy, read(&last, Changes::default())]
}

#[test]
fn paths_stay_guarded_through_extends_flags_and_show() {
    let flag = Changes {
        deny_read: vec!["!/parent/proj".into()],
        ..Changes::default()
    };
    let policies = [
        both(
            &["deniedPaths: [/parent, '!/parent/proj']"],
            Changes::default(),
        ),
        both(
            &["deniedPaths: [/parent]", "deniedPaths: ['!/parent/proj']"],
            Changes::default(),
        ),
        both(&["deniedPaths: [/parent]"], flag),
    ];
    for policy in policies.into_iter().flatten() {
        let bound = BoundPolicy::new(policy, Start::here().unwrap());
        let reads = ["a", "proj/a", "proj/.env", "proj/.env.example"].map(|name| {
            let path = Path::new("/parent").join(name);
            bound
                .path(&PathRequest::new(&path, Access::Read, Actor::Program))
                .is_ok()
        });
        assert_eq!(reads, [false, true, false, true]);
    }
}

#[test]
fn the_blocklist_yields_only_to_an_exception_that_is_meant_for_it() {
    let cases = [
        ("'*', '!git'", "git status", "git push"),
        ("'*', '!git', '!git remote'", "git remote -v", "git push"),
        ("git, '!git remote'", "git remote -v", "git remote add a b"),
        ("git, '!git push'", "git push", "git status"),
        ("git, '!git clean -fd'", "git clean -fd", "git reset --hard"),
        ("'!git push', git, '!git'", "git push", "git reset --hard"),
        ("'*', '!git', '!git push'", "git push", "git reset --hard"),
        ("sed, '!sed -n'", "sed -n p a", "sed -n -i p a"),
        ("'*', '!rpm'", "rpm -qi a", "rpm -e a"),
        ("make, '!git'", "git push", "make"),
    ];
    for (list, allowed, denied) in cases {
        for policy in both(&[&format!("deniedCommands: [{list}]")], Changes::default()) {
            let fence = Fence::new(policy, Start::here().unwrap());
            let runs = |script| {
                fence
                    .script(script, fence.workspace(), &[])
                    .denials
                    .is_empty()
            };
            assert_eq!((runs(allowed), runs(denied)), (true, false), "{list}");
        }
    }
}
