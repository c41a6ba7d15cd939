//! What the guards cover, and that an exception to one's own entry lifts none.
//! runtime-go/tests/decisions.txt has more cases.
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

/// Whether each of `paths` can be read and written, where no rule but the guards stands in the way.
fn assert_access(paths: &str, expected: [bool; 2]) {
    let start = Start {
        folder: "/gofence-absent/project".into(),
        home: Some("/gofence-absent/home".into()),
        ..Start::here().unwrap()
    };
    for policy in both(&["allowedPaths: [/]"], Changes::default()) {
        let bound = BoundPolicy::new(policy, start.clone());
        for name in paths.split(',').map(str::trim) {
            let path = start.folder.join(bound.expand_home(name.as_ref()));
            let allows = |access| {
                let request = PathRequest::new(&path, access, Actor::Program);
                bound.path(&request).is_ok()
            };
            assert_eq!(
                [Access::Read, Access::Write].map(allows),
                expected,
                "{name}"
            );
        }
    }
}

#[test]
fn secrets_are_neither_read_nor_written() {
    assert_access(
        ".envrc, .envrc.local, api/.dev.vars, .dev.vars.staging, .flaskenv, prod.env, deploy/db.env,
         example.env/.env, config/master.key, api/config/credentials/production.key,
         ~/.claude.json, ~/.claude.json.backup, ~/.cpe/auth.json, ~/.config/cpe/auth.json,
         ~/Library/Application Support/cpe/auth.json, ~/AppData/Roaming/cpe/auth.json,
         ~/.local/share/opencode/auth.json, ~/.wrangler/config/default.toml, ~/.fly/config.yml",
        [false, false],
    );
}

#[test]
fn an_agents_own_settings_are_read_but_not_written() {
    assert_access(
        ".claude/settings.json, web/.claude/settings.local.json, .claude/hooks/check.sh, .mcp.json,
         .cursor/mcp.json, .cursor/hooks.json, .codex/config.toml, .codex/hooks.json, cpe.yaml,
         .gemini/settings.json, .opencode/plugins/a.js, .vscode/mcp.json, .gofence.yaml, a/.gofence.yaml,
         ~/.claude/settings.json, ~/.codex/config.toml, ~/.config/cpe/cpe.yaml, ~/.cpe/config.json",
        [true, false],
    );
}

#[test]
fn templates_packages_sources_and_instructions_stay_usable() {
    assert_access(
        ".envrc.example, .dev.vars.example, example.env, sample.env, app.example.env, env.go,
         src/vite-env.d.ts, /usr/local/go/go.env, ios/.xcode.env, py.env/bin/python,
         config/credentials/production.yml.enc, node_modules/a/.envrc, node_modules/a/test.env,
         node_modules/a/.claude/settings.local.json, ~/go/pkg/mod/a.test/b@v1.0.0/.mcp.json,
         ~/go/pkg/mod/a.test/b@v1.0.0/.gofence.yaml, /tmp/clone/.claude/settings.json,
         CLAUDE.md, AGENTS.md, .claude/commands/a.md, .cursor/rules/a.mdc, ~/.claude/CLAUDE.md,
         .vscode/settings.json, src/hooks/use.ts, ~/.fly/bin/flyctl",
        [true, true],
    );
}
