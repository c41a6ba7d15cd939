//! git changes the work tree wholly or not at all.

use crate::world::{Finish, SECRET, World};

/// On `main`, with a branch `side` that differs in `sub/notes.txt` and in `file`.
fn branched(policy: &str, file: &str) -> World {
    let world = World::developing(policy).with_repository();
    let script = format!(
        "mkdir -p data; echo main > {file}; git add -f {file}; git commit -qm main; git switch -qc side
        echo side | tee {file} sub/notes.txt; git commit -qam side; git push -q origin side:theirs; git switch -q main
        git commit -q --allow-empty -m later"
    );
    world.plainly(&script).exits(0);
    world
}

fn state(world: &World) -> String {
    world
        .plainly("git status; git branch -v; git stash list; git diff; git diff --cached")
        .exits(0)
        .stdout
        .clone()
}

#[test]
fn a_command_that_would_change_a_denied_file_changes_nothing() {
    let edit = "echo edit | tee data/sales.csv sub/notes.txt";
    for (before, command) in [
        ("", "git switch side"),
        ("", "git -C sub checkout -b new side"),
        ("", "git switch theirs"),
        ("", "git switch --conflict merge side"),
        ("", "git merge --no-edit --strategy-option theirs side"),
        ("", "git merge --no-edit side"),
        ("", "git rebase side"),
        ("", "git cherry-pick side"),
        ("", "git pull --no-rebase --no-edit origin theirs"),
        ("", "git cherry-pick side~ side --keep-redundant-commits"),
        ("echo edit > README.md", "git rebase --autostash side"),
        (
            "echo edit > README.md",
            "git merge --autostash --no-edit side",
        ),
        ("git switch side", "git revert --no-edit HEAD"),
        ("", "git checkout side --"),
        ("", "git switch --orphan empty"),
        ("", "git pull --rebase origin theirs"),
        ("", "git rebase main side"),
        ("git branch -u side", "git rebase"),
        ("git branch -u side", "git merge --no-edit"),
        ("git merge --no-edit side", "git revert --no-edit -m 1 HEAD"),
        (
            &format!(
                "git branch old HEAD~; git switch old; git commit --allow-empty -m old; {edit}"
            ),
            "git rebase --autostash main",
        ),
        (
            "touch data/new; echo edit > README.md; git stash -u",
            "git stash pop",
        ),
        (edit, "git stash"),
        (edit, "git checkout ."),
        ("", "git restore --source side ."),
        ("", "git rm -q README.md data/sales.csv"),
        ("", "git mv README.md sub/notes.txt data"),
        ("git diff main side > .git/patch", "git apply .git/patch"),
        (
            "git format-patch -1 --stdout side > .git/patch",
            "git am .git/patch",
        ),
        ("git sparse-checkout set data sub", "git switch side"),
        (
            "git branch other HEAD~; git switch other; git commit --allow-empty -m other; git switch main",
            "git merge --no-edit other side",
        ),
        ("", "git worktree add data/tree -b new side"),
        ("touch data/new sub/new", "git stash -u"),
        (&format!("{edit}; git stash"), "git stash pop"),
    ] {
        let world = branched("", "data/sales.csv");
        world.plainly(before).exits(0);
        let unchanged = state(&world);
        let policy = |rules: &str| {
            world.policy(&format!(
                "extends: develop\ndeniedCommands: ['!git']\n{rules}"
            ))
        };
        for undo in ["auto", "off"] {
            policy(&format!(
                "deniedWritePaths: [./data]\nundo: {{mode: {undo}}}"
            ));
            let done = world.job(command).done();
            assert_ne!(done.says("write denied").code, 0, "{command}: {done:?}");
            assert_eq!(state(&world), unchanged, "{command}: {done:?}");
        }
        assert_eq!(
            world.run(&["history", "--json"]).json()["runs"],
            serde_json::json!([]),
            "{command}"
        );
        policy("");
        world.job(command).done().is_undisturbed();
        assert_ne!(state(&world), unchanged, "{command}");
    }
}

#[test]
fn a_rollback_spares_the_rest_of_the_run() {
    let world = branched("deniedWritePaths: [./data]", "data/sales.csv");
    let unchanged = state(&world);
    let script = "echo mine >> README.md; git commit -qam mine; echo more >> README.md
        git switch --conflict merge side || echo after > after.txt";
    world
        .run(&["sh", script])
        .exits(0)
        .says("so it changed nothing");
    assert_eq!(world.read("work/README.md"), "# Demo\nmine\nmore\n");
    assert_eq!(world.read("work/sub/notes.txt"), "one\ntwo\n");
    world
        .plainly("git log -1 --format=%s; git status -sb")
        .prints("mine\n## main\n M README.md\n?? after.txt\n");
    world.run(&["undo"]).exits(0);
    assert_eq!(state(&world), unchanged);
}

#[test]
fn a_go_programs_git_is_rolled_back_too() {
    let world = branched("deniedWritePaths: [./data]", "data/sales.csv");
    let unchanged = state(&world);
    for mut parent in world.parents(&["run", "git", "switch", "--conflict", "merge", "side"]) {
        parent
            .done()
            .says("so it changed nothing")
            .prints("exit status 128");
        assert_eq!(state(&world), unchanged);
    }
}

#[test]
fn a_trace_that_cannot_be_written_stops_nothing() {
    let world = branched("", "data/sales.csv");
    let trace = world.outside.join("trace");
    let script = format!("GIT_TRACE={} git switch -q side", trace.display());
    world.job(&script).done().exits(0).says("write denied");
    assert!(world.read("work/sub/notes.txt") == "side\n" && !trace.exists());
}

#[test]
fn a_merge_that_leaves_a_denied_file_as_it_is_goes_ahead() {
    for (before, command) in [
        (
            "echo side > data/sales.csv; git commit -qam same",
            "git merge -q --no-edit side",
        ),
        ("", "git merge -q --no-edit -s ours side"),
    ] {
        let world = branched("deniedWritePaths: [./data]", "data/sales.csv");
        world.plainly(before).exits(0);
        world.run(&["sh", command]).is_undisturbed();
        world
            .plainly("git merge-base --is-ancestor side HEAD")
            .exits(0);
    }
}

#[test]
fn a_conflict_in_a_dotenv_file_can_be_aborted() {
    let world = branched("", ".env.test");
    world
        .plainly("echo ours > .env.test; git commit -qam ours")
        .exits(0);
    let unchanged = state(&world);
    for command in ["merge", "rebase"] {
        world
            .run(&["sh", &format!("git {command} side")])
            .exits(1)
            .prints("CONFLICT");
        world
            .run(&["sh", &format!("git {command} --abort")])
            .exits(0);
        assert_eq!(state(&world), unchanged);
    }
}

#[test]
fn a_secret_that_git_assumes_to_be_unchanged_is_not_overwritten() {
    let world = branched("", ".env.test");
    // Of another size, since git may not notice a change within the second.
    world
        .plainly(
            "git update-index --assume-unchanged .env.test; echo secret | tee .env.test README.md",
        )
        .exits(0);
    world.run(&["sh", "git stash"]).says("write denied");
    assert_eq!(world.read("work/.env.test"), "secret\n");
}

#[test]
fn a_workspace_below_the_top_switches_only_if_all_that_differs_is_in_it() {
    for (file, code) in [("README.md", 128), ("sub/more.txt", 0)] {
        let world = branched("", file);
        world
            .gofence(&["sh", "git switch side"])
            .current_dir(world.work.join("sub"))
            .done()
            .exits(code);
        assert_eq!(world.plainly("git status -s").stdout, "");
        assert_eq!(world.read("work/sub/notes.txt") == "side\n", code == 0);
    }
}

/// gofence asks git about each file, while it also reaps the command's orphans.
#[test]
fn many_tracked_dotenv_files_are_all_checked_out() {
    let world = World::developing("").with_repository();
    let script = "git switch -qc side; for n in {1..150}; do echo A=$n > .env.$n; done
        git add -A; git commit -qm side";
    world.plainly(script).exits(0);
    world.run(&["sh", "git switch -q main"]).is_undisturbed();
    assert!(!world.work.join(".env.150").exists());
}

#[test]
fn a_tracked_dotenv_file_is_checked_out() {
    let world = branched("", ".env.test");
    let script = "git switch -q side && git switch -q - && git merge -q --no-edit side
        git clone -q . copy && git worktree add -q tree side";
    world.run(&["sh", script]).is_undisturbed();
    assert!(
        ["", "copy/", "tree/"]
            .iter()
            .all(|folder| world.read(&format!("work/{folder}.env.test")) == "side\n")
    );
    world
        .run(&["sh", "git worktree remove tree"])
        .is_undisturbed();
    world.job("cat .env.test").done().says("read denied");

    let world = branched("deniedPaths: [.env.test]", ".env.test");
    world
        .run(&["sh", "git switch side"])
        .exits(128)
        .says("so it changed nothing");
}

#[test]
fn an_ignored_dotenv_file_is_not_overwritten_by_a_branchs() {
    let world = World::developing("").with_repository();
    let script =
        "mv .env kept; git switch -qc side; echo side > .env; git add -f .env; git commit -qm side
        git switch -q main; mv kept .env";
    world.plainly(script).exits(0);
    world
        .run(&["sh", "git switch side"])
        .exits(128)
        .says("so it changed nothing");
    assert!(world.read("work/.env").contains(SECRET));
}

#[test]
fn a_filter_of_the_repositorys_never_runs_unconfined() {
    for command in [
        "git status",
        "git commit -qam more",
        "git stash -q",
        "git switch -q side",
        "git merge -q --no-edit side",
    ] {
        let world = branched("", ".env.test");
        let (work, outside) = (world.work.display(), world.outside.display());
        world.executable(
            "work/.git/filter",
            &format!("env >> {work}/seen; echo ran > {outside}/ran; cat"),
        );
        let prepare =
            "git config filter.spy.clean $PWD/.git/filter; git config filter.spy.smudge cat
            git config filter.spy.required true; echo '* filter=spy' > .git/info/attributes
            echo more >> README.md; touch -d 2001-01-01 .env.test";
        world.plainly(prepare).exits(0);
        let done = world.run(&["sh", command]);
        assert!(
            !done.exits(0).stderr.contains(".env.test"),
            "{}",
            done.stderr
        );
        assert!(!world.outside.join("ran").exists(), "{command}");
        assert!(!world.read("work/seen").contains(SECRET), "{command}");
    }
}

#[test]
fn git_checks_out_an_agents_settings_that_nothing_else_may_write() {
    let world = World::developing("").with_repository();
    let branch = "git switch -qc team; mkdir .claude; echo {} > .claude/settings.json; git add -A; git commit -qm settings";
    world
        .plainly(&format!("{branch}; git switch -q main"))
        .exits(0);
    world.run(&["sh", "git switch -q team"]).is_undisturbed();
    world.job("echo x > .claude/settings.json").done().exits(1);
    assert_eq!(world.read("work/.claude/settings.json"), "{}\n");
    world.run(&["sh", "git switch -q main"]).is_undisturbed();
    assert!(!world.work.join(".claude").exists());
    let script = "git worktree add -q tree team && ls tree/.claude && git worktree remove tree";
    world
        .run(&["sh", script])
        .is_undisturbed()
        .prints("settings.json");
}
