//! Those of git's commands that are scripts, or that run the user's, do what they do unconfined.

use std::process::Command;

use crate::world::{Done, Finish, SECRET, World};

/// `main` has left `one`, `two` and `clash` behind, and `../library` is another repository. Files
/// that only the guards deny are committed, and differ between the branches.
const HISTORY: &str = "
    git config --global protocol.file.allow always
    commit() { git add -Af -- ':!.env' ':!job' ':!remote.git'; git commit -qm \"$1\"; }
    mkdir .claude; echo {} > .claude/settings.json; echo A=1 | tee .env.test sub/.env.test; seq 9 > list
    touch dropped; commit second
    git switch -qc one; echo A=2 > .env.test; sed -i s/1/one/ list; commit one
    git switch -qc two main; echo [] > .claude/settings.json; echo new > sub/new; commit two
    git switch -qc clash main; echo clash > sub/notes.txt; commit clash
    git switch -q main; echo three >> sub/notes.txt; sed -i s/9/nine/ list; rm dropped; commit third
    git push -q origin main
    git init -q -b main ../library; cd ../library
    echo B=1 > .env.test; commit first; git tag old; echo B=2 > .env.test; commit second";

const STATE: &str = "git for-each-ref; git status -sb --ignored; git ls-files -s; git stash list
    grep -r '' . --exclude-dir=.git --exclude-dir=remote.git --exclude=.git | sort";

/// With fixed dates the same work gives the same commits.
fn dated(mut command: Command) -> Done {
    let date = "2020-01-01T00:00:00Z";
    command
        .envs([("GIT_AUTHOR_DATE", date), ("GIT_COMMITTER_DATE", date)])
        .env("FILTER_BRANCH_SQUELCH_WARNING", "1")
        .done()
}

fn plainly(world: &World, script: &str) -> Done {
    let mut bash = world.command("bash");
    bash.args(["-ec", script]);
    dated(bash)
}

fn with_history() -> World {
    let world = World::developing("").with_repository();
    plainly(&world, HISTORY).exits(0);
    world
}

/// Each case is what the user did before, and a script. It runs plainly, and then confined on a
/// copy in the same place.
fn agree(cases: &[(&str, &str)]) {
    let world = with_history();
    plainly(&world, "cp -a . ../start").exits(0);
    let mut failures = Vec::new();
    for (before, script) in cases {
        world.executable("script", &format!("set -e\n{script}"));
        let outcome = |command: Command| {
            let reset = "cd ..; rm -rf work; cp -a start work; cd work; git status";
            plainly(&world, &format!("{reset}\n{before}")).exits(0);
            let done = dated(command);
            (done, plainly(&world, STATE).exits(0).stdout.clone())
        };
        let (plain, expected) = outcome(world.command(world.root.join("script")));
        plain.exits(0);
        let (confined, state) = outcome(world.gofence(&["sh", "../script"]));
        if confined.code != 0 || confined.has_remarks() || state != expected {
            failures.push(format!("{script}\n{}", confined.stderr));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn subtrees_are_split_added_and_merged() {
    let added = "git subtree add -P lib ../library old";
    agree(&[
        ("", "git subtree split -P sub -b split"),
        ("", "git subtree split -P sub --rejoin"),
        ("", added),
        ("", "git subtree add -P lib --squash ../library main"),
        (added, "git subtree pull -P lib -m pulled ../library main"),
        (
            added,
            "git fetch ../library main; git subtree merge -P lib -m merged FETCH_HEAD",
        ),
    ]);
}

#[test]
fn submodules_are_added_updated_and_removed() {
    let add = "git submodule add \"$(dirname $PWD)/library\" lib; git commit -qm lib";
    let (moved, emptied) = (
        format!("{add}; git -C lib checkout -q old"),
        format!("{add}; git submodule deinit lib; rm -rf .git/modules"),
    );
    agree(&[
        ("", add),
        (&moved, "git submodule summary; git submodule update"),
        (&emptied, "git submodule update --init --recursive"),
        (add, "git submodule sync; git submodule foreach git status"),
        (add, "git submodule deinit lib"),
    ]);
}

#[test]
fn history_is_rewritten() {
    agree(&[
        ("", "git filter-branch --tree-filter 'rm -f list'"),
        ("", "git filter-branch --tree-filter 'rm -f .env.test'"),
        (
            "",
            "git filter-branch -d rewrite --tree-filter 'mv sub moved'",
        ),
        (
            "",
            "git filter-branch --index-filter 'git rm -q --cached --ignore-unmatch .env.test'",
        ),
        ("", "git filter-branch --subdirectory-filter sub"),
        ("", "git filter-branch --msg-filter 'tr a-z A-Z' -- --all"),
    ]);
}

#[test]
fn each_strategy_merges() {
    agree(&[
        ("", "git merge --no-edit one two"),
        ("", "git merge --no-edit -s resolve one"),
        ("", "git merge --no-edit -s recursive one"),
        ("", "git merge --no-edit -s subtree two"),
        ("", "git rebase -s resolve one"),
    ]);
}

#[test]
fn the_users_tools_are_run() {
    let tools = r#"git config mergetool.theirs.cmd 'cp "$REMOTE" "$MERGED"'
        git config mergetool.theirs.trustExitCode true; git config difftool.list.cmd 'ls "$LOCAL" "$REMOTE"'"#;
    let (conflict, edited) = (
        format!("{tools}; git merge clash || true"),
        format!("{tools}; echo more >> list; touch -d 2001-01-01 .env.test"),
    );
    agree(&[
        (&conflict, "git mergetool -y -t theirs"),
        (&edited, "git difftool -y -t list"),
        (&edited, "git difftool -d -t list"),
        (
            "",
            "git bisect start one main~2; git bisect run grep -q 1 list; git bisect reset",
        ),
        ("", "git rebase -x 'git status' one"),
    ]);
}

#[test]
fn editors_change_what_git_hands_them() {
    agree(&[
        ("", "GIT_EDITOR='sed -i 1inote' git notes add"),
        (
            "",
            "GIT_EDITOR='sed -i 1iabout' git branch --edit-description",
        ),
        (
            "",
            "GIT_EDITOR='sed -i s/third/last/' git replace --edit HEAD",
        ),
        (
            "",
            "GIT_EDITOR='perl -pi -e s/third/last/' git commit --amend",
        ),
        (
            "echo more >> list",
            "GIT_EDITOR='sed -i s/more/less/' git add -e",
        ),
        (
            "echo more >> list",
            "echo e | GIT_EDITOR='sed -i s/more/less/' git add -p",
        ),
    ]);
}

#[test]
fn patches_are_imported_and_announced() {
    let series = "mkdir patches; echo p > patches/series; git format-patch -1 --stdout one -- list > patches/p";
    agree(&[
        (series, "git quiltimport"),
        ("", "git request-pull main~ origin main > request"),
        ("", "git sparse-checkout set .claude"),
    ]);
}

#[test]
fn a_script_of_gits_gets_no_more_than_it_needs() {
    let world = with_history();
    let prepare =
        "ln -s ../../.env .env.local; git add -f .env.local; git commit -qm link; touch untracked";
    plainly(&world, prepare).exits(0);
    let config = world.read("work/.git/config");
    for (filter, denial) in [
        ("cat ../../.env", "read denied"),
        ("cat .env.local", "read denied"),
        ("echo x > .env.local", "write denied"),
        ("echo x >> $GIT_DIR/config", "write denied"),
        ("cd ../.. && git clean -d -q -f -x", "exec denied"),
    ] {
        let script = format!("git filter-branch -f --tree-filter '{filter}' HEAD~..HEAD");
        let done = dated(world.job(&script));
        assert!(!done.says(denial).stdout.contains(SECRET), "{filter}");
        assert!(world.read("work/.env").contains(SECRET), "{filter}");
        assert!(world.work.join("untracked").exists(), "{filter}");
        assert_eq!(world.read("work/.git/config"), config);
    }
    world
        .job("mkdir .git/subtree-cache")
        .done()
        .says("only git may change");
    let remote = world.snapshot("work/remote.git");
    world
        .job("git subtree push -P sub origin split")
        .done()
        .says("exec denied");
    assert_eq!(world.snapshot("work/remote.git"), remote);
}
