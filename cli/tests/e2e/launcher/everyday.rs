//! Ordinary work is unharmed by confinement, and its typical accidents are stopped by name.

use super::stage::as_each_user;
use crate::world::{Finish, SECRET, World, text};

const COMMIT: &str =
    "echo more >> notes.txt && git add -A && git commit -qm more && git log --oneline | wc -l";

#[test]
fn git_commits_stashes_and_merges() {
    as_each_user(|job| {
        let script = format!(
            "set -e; {COMMIT}; echo x > untracked; echo y >> README.md; git stash -qu; [ ! -e untracked ]; git stash pop -q
            git commit -qam readme; git switch -qc side HEAD~; {COMMIT}; git merge -q --no-edit main; git gc -q; git status -s"
        );
        job(&World::developing("").with_repository(), &script)
            .done()
            .is_undisturbed()
            .prints("2\n3\n");
    });
}

#[test]
fn git_commits_from_a_subfolder_and_a_worktree() {
    let world = World::developing("").with_repository();
    world.plainly("git worktree add -q ../tree").exits(0);
    for (folder, commits) in [("work/sub", "2"), ("tree", "2")] {
        world
            .gofence(&["sh", COMMIT])
            .current_dir(world.root.join(folder))
            .done()
            .is_undisturbed()
            .prints(commits);
    }
}

#[test]
fn only_git_writes_the_git_folder() {
    let world = World::developing("").with_repository();
    let before = world.snapshot("work/.git");
    world
        .job("echo x >> .git/config; rm -rf .git")
        .done()
        .says("only git may change");
    assert_eq!(world.snapshot("work/.git"), before);
}

#[test]
fn a_tracked_secret_stops_no_commit_and_is_not_shown() {
    let world = World::new().with_repository();
    // A new time makes git read the file to learn that nothing changed.
    world
        .plainly("git add -f .env; git commit -qm secret; touch -d 2001-01-01 .env")
        .exits(0);
    assert_eq!(world.run(&["sh", "git diff"]).is_undisturbed().stdout, "");
    world.plainly("touch -d 2002-02-02 .env").exits(0);
    world.run(&["sh", COMMIT]).is_undisturbed().prints("3");
    assert!(
        !world
            .run(&["sh", "git grep PASSWORD"])
            .says(".env")
            .stdout
            .contains(SECRET)
    );
    world.write("work/.env", format!("PASSWORD={}\n", SECRET.to_uppercase()));
    world
        .run(&["sh", "git status -s"])
        .is_undisturbed()
        .prints(" M .env");
    assert!(
        !world
            .run(&["sh", "git diff"])
            .says(".env")
            .stdout
            .contains(&SECRET.to_uppercase())
    );
}

#[test]
fn git_status_is_quiet_when_it_cannot_refresh_its_index() {
    let world = World::new().with_repository();
    world.plainly("touch -d 2001-01-01 README.md").exits(0);
    let before = world.snapshot("work");
    let done = world.run(&["sh", "--policy", "read-only", "git status -s; git diff"]);
    assert_eq!(done.is_undisturbed().stdout, "");
    assert_eq!(world.snapshot("work"), before);
}

#[test]
fn git_aliases_and_hooks_are_judged() {
    let world = World::developing("").with_repository();
    world
        .plainly(
            "git config alias.up 'push origin main'; git config alias.ship '!git push origin main'",
        )
        .exits(0);
    world.executable("work/.git/hooks/post-commit", "git push origin main");
    world.executable(
        "work/.git/hooks/commit-msg",
        r#"sed -i s/hooked/Signed/ "$1""#,
    );
    let before = world.snapshot("work/remote.git");
    for script in [
        "git up",
        "git ship",
        "git commit -q --allow-empty -m hooked",
    ] {
        world
            .job(script)
            .done()
            .says("exec denied")
            .says("push origin main");
    }
    assert_eq!(world.snapshot("work/remote.git"), before);
    world.plainly("git log -1").prints("Signed");
    world.plainly("git up").exits(0);
}

#[test]
fn a_downloaded_package_may_hold_a_dotenv_file() {
    let world = World::developing("");
    let folders = "node_modules/dep .venv/lib/site-packages/dep ~/go/pkg/mod/example.com/dep@v1";
    let script = format!(
        "set -e; for it in {folders}; do mkdir -p $it; echo public > $it/.env; cat $it/.env; done"
    );
    world
        .job(&script)
        .done()
        .is_undisturbed()
        .prints("public\npublic\npublic\n");
    world.run(&["sh", "rm -rf node_modules"]).is_undisturbed();
    world
        .job("mkdir node_modules; ln -s .. node_modules/own; cat node_modules/own/.env")
        .done()
        .says("read denied");
    world.run(&["explain", "read", "pkg/mod/.env"]).exits(126);
}

#[test]
fn go_builds_and_tests() {
    let world = World::developing("");
    world.write("work/go.mod", "module demo\n\ngo 1.24\n");
    world.write("work/main.go", "package main\n\nfunc main() {}\n");
    let test = "package main\n\nimport (\"os\"; \"testing\")\n\nfunc TestTemp(t *testing.T) {\n\
        if err := os.WriteFile(t.TempDir()+\"/x\", nil, 0o600); err != nil { t.Fatal(err) }\n}\n";
    world.write("work/main_test.go", test);
    world
        .run(&["sh", "go build ./... && go test -vet=off ./..."])
        .is_undisturbed()
        .prints("ok");
}

#[test]
#[ignore = "needs make"]
fn a_makefile_may_edit_in_place_but_not_push() {
    as_each_user(|job| {
        let world = World::developing("").with_repository();
        let makefile = "edit:\n\tsed -i s/Demo/Done/ README.md\n\teval 'cat README.md'\nship:\n\tgit push origin main\n";
        world.write("work/Makefile", makefile);
        let before = world.snapshot("work/remote.git");
        job(&world, "make edit")
            .done()
            .is_undisturbed()
            .prints("# Done");
        job(&world, "make ship")
            .done()
            .exits(2)
            .says("exec denied: git push origin main");
        assert_eq!(world.snapshot("work/remote.git"), before);
    });
}

/// `script` uses the temp folder and a subprocess, then reads and writes the files that it is given.
fn works_within_the_policy(interpreter: &str, file: &str, script: &str) {
    as_each_user(|job| {
        let world = World::developing("");
        world.write(&format!("work/{file}"), script);
        let run = |args| job(&world, &format!("{interpreter} {file} {args}")).done();
        run("README.md copy.md").is_undisturbed();
        assert_eq!(world.read("work/copy.md"), "# Demo\n");
        run(".env leak")
            .exits(1)
            .says(&format!("read denied: {}", text(&world.work.join(".env"))));
        run("README.md ../outside/new").exits(1).says(&format!(
            "write denied: {}",
            text(&world.outside.join("new"))
        ));
        assert!(!world.work.join("leak").exists() && !world.outside.join("new").exists());
    });
}

#[test]
#[ignore = "needs python3"]
fn python_works_within_the_policy() {
    let script = "import multiprocessing.shared_memory, subprocess, sys, tempfile
if __name__ == '__main__':
    with multiprocessing.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]
    multiprocessing.shared_memory.SharedMemory(create=True, size=1).unlink()
    assert multiprocessing.Value('i', 1).value == 1
    tempfile.TemporaryFile().write(subprocess.check_output(['date']))
    text = open(sys.argv[1]).read()
    open(sys.argv[2], 'w').write(text)";
    works_within_the_policy("python3", "script.py", script);
}

#[test]
#[ignore = "needs node"]
fn node_works_within_the_policy() {
    let script = "const fs = require('fs/promises'), [from, to] = process.argv.slice(2);
        require('child_process').execSync('date');
        fs.mkdtemp(require('os').tmpdir() + '/x').then(() => fs.readFile(from)).then(text => fs.writeFile(to, text));";
    works_within_the_policy("node", "script.js", script);
}

#[test]
#[ignore = "needs ps"]
fn listing_processes_shows_no_secret_and_raises_no_alarm() {
    let done = World::developing("").job("ps auxeww").done();
    assert!(
        !done
            .is_undisturbed()
            .prints("./job")
            .stdout
            .contains(SECRET)
    );
}
