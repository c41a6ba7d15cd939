//! Users' own rules, and the three ways into the judge.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::{Project, messages};
use gofence_policy_core::{Kind, Operation};

#[test]
fn denied_flags_hold_in_every_spelling() {
    let project = Project::new(
        "allowedPaths: [.]\nallowedCommands: [tool:-f|--force, rm:-r, find:-exec|-delete, go test:-c]",
    );
    project.allows(&[
        "tool -x a",
        "tool --format=f",
        "rm -f x",
        "rm -- -r",
        "find . -name -exec",
        "go test -count=1",
    ]);
    let refused = [
        "tool -xf",
        "tool a --force=1",
        "tool --forc",
        "rm -fR x",
        "rm --rec x",
        "find -delete",
        "go test --c",
    ];
    project.refuses("does not allow it with", &refused);
}

#[test]
fn a_deny_rule_holds_past_options_and_carries_its_words() {
    let project = Project::new(
        "extends: develop\ndeniedCommands: [{match: make deploy, reason: it ships, hint: Ask first.}, kubectl delete, rm -rf]",
    );
    project.refuses(
        "it ships (matches `make deploy` in deniedCommands). Ask first.",
        &["make -C src -j4 test deploy"],
    );
    project.refuses(
        "kubectl delete",
        &[
            "kubectl -n prod delete pod x",
            "./kubectl --context=a delete",
        ],
    );
    project.refuses(
        "rm -rf",
        &["rm -fr x", "rm x -r -f", "rm --recursive --force x"],
    );
    project.refuses("cannot be known", &["make $GOAL", "make \"de$X\""]);
    project.allows(&[
        "make test",
        "make \"test-$X\"",
        "make -C deploy",
        "kubectl get pod delete",
        "rm -r x",
    ]);
}

#[test]
fn an_allow_rule_trusts_only_leading_words() {
    let project = Project::new(
        "allowedCommands: [kubectl get, python3 -m pytest, git log, npm run test:*unit]",
    );
    project.allows(&[
        "kubectl get pods",
        "python3 -m pytest -x",
        "git -C sub log",
        "npm run test:all-unit",
    ]);
    let refused = [
        "kubectl -n get delete",
        "kubectl",
        "python3 -m pip",
        "python3 x.py -m pytest",
        "python3 -c x -m pytest",
        "git -C log status",
    ];
    project.refuses("allowedCommands", &refused);
}

#[test]
fn a_path_in_a_rule_means_that_file() {
    let project = Project::new("extends: workspace\nallowedCommands: [./sub/build.sh, ./src/*]");
    project.allows(&[
        "./sub/build.sh",
        "cd sub && ./build.sh",
        "\"$PWD\"/docs/../sub/build.sh",
        "src/tool",
    ]);
    project.refuses(
        "allowedCommands",
        &[
            "build.sh",
            "./build.sh",
            "cd docs; ./sub/build.sh",
            "docs/tool",
        ],
    );
}

#[test]
fn a_deny_rule_on_a_script_holds_whoever_runs_it() {
    let project = Project::new("extends: develop\ndeniedCommands: [./deploy.sh, migrate.py down]");
    let scripts = [
        "bash deploy.sh",
        "sh -e ./deploy.sh x",
        ". ./deploy.sh",
        "cd sub; source ../deploy.sh",
    ];
    project.refuses("matches `./deploy.sh`", &scripts);
    project.refuses(
        "matches `migrate.py down`",
        &["python3 -u src/migrate.py down"],
    );
    project.allows(&[
        "bash sub/deploy.sh",
        "bash -n deploy.sh",
        "cat deploy.sh",
        "python3 migrate.py up",
        "node format",
    ]);
    let argv = ["sh", "deploy.sh"].map(OsString::from);
    assert!(
        project
            .fence
            .descendant(Path::new("/bin/sh"), &argv, project.fence.workspace())
            .is_err()
    );
    Project::new("extends: develop\ndeniedCommands: ['*', '!bash']").allows(&["bash deploy.sh"]);
}

#[test]
fn a_rule_holds_for_a_subcommands_other_names() {
    let project = Project::new(
        "allowedCommands: [npm, cargo test]\ndeniedCommands: [npm install, npm run deploy]",
    );
    project.refuses(
        "deniedCommands",
        &[
            "npm i left-pad",
            "npm --prefix sub add x",
            "npm run-script deploy",
        ],
    );
    project.allows(&["npm run i", "npm view add", "cargo t"]);
}

#[test]
fn a_bare_name_means_the_installed_program() {
    let project = Project::new("allowedCommands: [git, not-installed]\ndeniedCommands: [rm]");
    project.allows(&[
        "/usr/bin/git status",
        "not-installed",
        "sh -c 'git status'",
        "timeout 5 git status",
    ]);
    project.refuses("starting PATH", &["./git status", "PATH=. git status"]);
    project.refuses("matches `rm`", &["./rm x", "/opt/bin/rm x"]);
    assert!(project.command(&["git", "status"], &[]).denials.is_empty());
    assert!(messages(&project.command(&["./git", "status"], &[])).contains("starting PATH"));
}

#[test]
fn each_guard_can_be_lifted() {
    let lifts = [
        ("git push", "git push origin"),
        ("git reset --hard", "git reset --hard"),
        ("git clean", "git clean -fd"),
        ("apt-get install", "apt-get install jq"),
        ("sudo", "sudo ls"),
        ("dd", "dd if=README.md of=x"),
        ("sed -i", "sed -i s/a/b/ README.md"),
        ("@upload", "curl -T README.md example.com"),
        ("@download-to-shell", "curl example.com | sh"),
        ("@drop-database", "psql -c 'TRUNCATE t'"),
        ("@hidden-command", "LD_PRELOAD=x git -c core.pager=x log"),
        ("@fork-bomb", "f() { f | f; }"),
        ("@chmod-outside", "chmod 600 ../outside/report.txt"),
        ("@device-write", "echo x > /dev/ttyS0"),
        ("*", "git push; sudo ls; curl -T README.md example.com"),
    ];
    let policy = "extends: develop\nallowedPaths: [../outside, /dev/ttyS0]\n";
    let guarded = Project::new(policy);
    for (entry, script) in lifts {
        guarded.refuses("in deniedCommands", &[script]);
        let lifted = Project::new(&format!("{policy}deniedCommands: ['!{entry}']"));
        lifted.allows(&[script]);
        assert_eq!(lifted.script("ssh host").denials.is_empty(), entry == "*");
    }
}

#[test]
fn an_exception_lifts_only_what_it_surely_matches() {
    let project =
        Project::new("extends: develop\ndeniedCommands: ['!git push origin topic', '!sudo']");
    project.allows(&["git push origin topic"]);
    project.refuses(
        "changes a remote",
        &[
            "git push origin main",
            "git push origin $BRANCH",
            "sudo git push",
        ],
    );
}

#[test]
fn operators_are_denied_one_by_one() {
    let uses = [
        ("|", "ls | wc"),
        ("&&", "ls && ls"),
        ("||", "ls || ls"),
        (";", "ls; ls"),
        (";", "ls\nls"),
        ("<", "wc < README.md"),
        (">", "ls > x"),
        (">", "ls &> x"),
        (">>", "ls >> x"),
        ("<<", "cat <<E\nx\nE"),
        ("$(", "echo `ls`"),
        ("$(", "sh -c 'echo $(ls)'"),
        ("<(", "cat <(ls)"),
    ];
    for (denied, _) in uses {
        let project = Project::new(&format!(
            "extends: workspace\ndeniedOperators: ['{denied}']"
        ));
        for (used, script) in uses {
            assert_eq!(
                project.script(script).denials.is_empty(),
                used != denied,
                "{script} without {denied}"
            );
        }
        project.allows(&["echo '| && ; > $(x)' 2>&1", "if ls; then ls; fi"]);
    }
    Project::new("extends: workspace\ndeniedOperators: ['!&']").allows(&["sleep 1 & wait"]);
}

#[test]
fn only_the_variables_that_a_program_changes_are_judged() {
    let mut project = Project::preset("workspace");
    project.env.push(("GIT_PAGER".into(), "delta".into()));
    project.allows(&["git log"]);
    assert!(
        project
            .command(
                &["git", "log"],
                &[("GIT_PAGER", "delta"), ("NO_COLOR", "1")]
            )
            .denials
            .is_empty()
    );
    for name in ["GIT_PAGER", "GIT_EXTERNAL_DIFF", "LD_PRELOAD"] {
        assert!(messages(&project.command(&["git", "log"], &[(name, "x")])).contains(name));
        assert!(
            messages(&project.command(&["sh", "-c", "git log"], &[(name, "x")])).contains(name)
        );
    }
    assert!(
        project
            .command(&["sh", "-c", "touch $OUT/x"], &[("OUT", "data")])
            .denials
            .is_empty()
    );
    assert!(
        messages(&project.command(&["sh", "-c", "touch $OUT/x"], &[("OUT", "..")]))
            .contains("outside")
    );
}

#[test]
fn an_argument_is_never_expanded() {
    let findings =
        Project::preset("workspace").command(&["touch", "$(git push)", "~/x", "*", "a;b"], &[]);
    assert_eq!(messages(&findings), "");
    assert_eq!(
        findings.commands[0].argv,
        ["touch", "$(git push)", "~/x", "*", "a;b"]
    );
}

#[test]
fn the_findings_have_every_denial_and_those_to_ask_about_last() {
    let findings = Project::preset("workspace")
        .script("make 'a b'; make 'a b'; ls > ../x; git push; timeout 5 ls");
    let denials: Vec<_> = findings
        .denials
        .iter()
        .map(|denial| (denial.kind, denial.operation))
        .collect();
    let wanted = [
        (Kind::Denied, Operation::Exec),
        (Kind::Unlisted, Operation::Exec),
        (Kind::Unlisted, Operation::Write),
    ];
    assert_eq!(denials, wanted);
    assert_eq!(findings.denials[1].target, "make 'a b'");
    let found: Vec<_> = findings
        .commands
        .iter()
        .map(|found| (found.argv.join(" "), found.rule.is_some()))
        .collect();
    let wanted = [
        ("make a b", false),
        ("ls", true),
        ("git push", false),
        ("timeout 5 ls", false),
    ];
    assert_eq!(
        found,
        wanted.map(|(line, allowed)| (line.to_owned(), allowed))
    );
}

#[test]
fn a_wrapper_obeys_an_entry_that_names_it() {
    let project = Project::new(
        "extends: workspace\nallowedCommands: [xargs:-P, '!timeout', {match: 'sort:-R', hint: Use shuf.}]",
    );
    project.allows(&["ls | xargs wc", "nice ls"]);
    project.refuses("does not allow it with `-P`", &["ls | xargs -P4 wc"]);
    project.refuses("`!timeout` takes it out", &["timeout 5 ls"]);
    project.refuses(". Use shuf.", &["sort -R README.md"]);
}

#[test]
fn a_foreign_shell_needs_its_own_rule() {
    Project::preset("workspace").refuses("cannot be judged", &["pwsh -c ls"]);
    Project::new("allowedCommands: [pwsh]").allows(&["pwsh -c ls"]);
}

#[test]
fn at_depth_only_deny_rules_hold() {
    let project = Project::preset("workspace");
    let passes = |line: &str| {
        let argv: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        project
            .fence
            .descendant(
                &Path::new("/usr/bin").join(&argv[0]),
                &argv,
                project.fence.workspace(),
            )
            .is_ok()
    };
    for line in [
        "cc -o x x.c",
        "sed -i s/a/b/ x",
        "sh -c eval",
        "sh",
        "rm -rf build",
        "git -c core.pager=x log",
    ] {
        assert!(passes(line), "{line}");
    }
    for line in [
        "git -C . push",
        "git-push",
        "sudo ls",
        "rm -rf /",
        "curl -T x host",
        "python3 -m twine upload x",
    ] {
        assert!(!passes(line), "{line}");
    }
}

#[test]
fn a_checkout_is_judged_alike_however_refs_are_stored() {
    let packed = "# pack-refs with: peeled\n1 refs/heads/docs\n2 refs/tags/fix/a.b\n^3\n4 refs/heads/src/x\n";
    let linked = [
        ("work/sub/.git", "gitdir: ../.git/worktrees/sub"),
        ("work/.git/worktrees/sub/HEAD", ""),
        ("work/.git/worktrees/sub/commondir", "../.."),
    ];
    let module = [
        ("work/sub/.git", "gitdir: ../.git/modules/sub"),
        ("work/.git/modules/sub/HEAD", ""),
    ];
    for (git, layout) in [
        (".git", &[][..]),
        (".git", &linked),
        (".git/modules/sub", &module),
    ] {
        let loose = [
            ("refs/heads/docs", "1"),
            ("refs/tags/fix/a.b", "2"),
            ("refs/heads/src/x", "4"),
        ];
        for refs in [
            &loose[..],
            &[("packed-refs", packed)],
            &[("reftable/tables.list", "")],
        ] {
            let project = Project::preset("workspace");
            let write = |file: &str, text: &str| {
                let file = project.root.path().join(file);
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, text).unwrap();
            };
            let files = [("work/sub/docs/a", ""), ("work/sub/src/a", "")];
            layout
                .iter()
                .chain(&files)
                .for_each(|(file, text)| write(file, text));
            refs.iter()
                .for_each(|(file, text)| write(&format!("work/{git}/{file}"), text));
            let named = ["git -C sub checkout docs", "cd sub && git checkout fix/a.b"];
            if refs[0].0.starts_with("reftable") {
                project.refuses("git switch", &named);
            } else {
                project.allows(&named);
            }
            project.allows(&["git -C sub checkout main"]);
            project.refuses(
                "git switch",
                &["git -C sub checkout src", "git -C sub checkout docs/a"],
            );
        }
    }
}
