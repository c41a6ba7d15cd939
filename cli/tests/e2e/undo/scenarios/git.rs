//! Git's state goes back with the files.

use super::desk::Desk;

const STATE: &str = "cat $(git rev-parse --git-path HEAD); git for-each-ref; git ls-files -s
    git stash list; git reflog; git status -s; git diff; git fsck --no-dangling 2>&1";

fn repository() -> Desk {
    let desk = Desk(Desk::new().0.with_repository());
    desk.by_hand(
        "git switch -qc side; echo side > side; git add side; git commit -qm side; git switch -q main
        echo stashed >> README.md; git stash -q; echo edited >> README.md",
    );
    desk
}

#[test]
fn each_command_is_undone_even_after_a_status() {
    let desk = repository();
    let before = desk.by_hand(STATE);
    for script in [
        "git commit -qam second",
        "git commit -qa --amend -m other",
        "git stash -q",
        "git stash drop -q",
        "git branch -D side",
        "git merge -q --no-ff --no-edit side",
        "git gc -q",
    ] {
        let id = desk.change(script);
        desk.by_hand("git status; git update-index -q --refresh --force-write-index || true");
        desk.undo(&[]).exits(0).prints(&id);
        assert_eq!(desk.by_hand(STATE), before, "{script}");
    }
}

#[test]
fn new_objects_stay() {
    let desk = repository();
    desk.change("git commit -qam second");
    let commit = desk.by_hand("git rev-parse HEAD");
    desk.undo(&[]).exits(0).prints("restored  .git/\n");
    assert_ne!(desk.by_hand("git rev-parse HEAD"), commit);
    assert!(
        desk.by_hand(&format!("git show {commit}"))
            .contains("+edited")
    );
}

#[test]
fn a_later_commit_or_staging_is_a_conflict() {
    for (later, path) in [
        ("git commit -qm later --allow-empty", ".git/refs/heads/main"),
        ("touch n; git add n", ".git/index"),
    ] {
        let desk = repository();
        desk.change("git commit -qam second");
        desk.by_hand(later);
        let tree = desk.tree();
        desk.undo(&[]).exits(1).says(path);
        desk.is_as(&tree);
    }
}

#[test]
fn undoing_init_removes_the_repository() {
    const COMMIT: &str = "git add README.md; git commit -qm first";
    let desk = Desk::new();
    let before = desk.tree();
    desk.change(&format!("git init -q; {COMMIT}"));
    desk.undo(&[]).exits(0).prints("removed   .git/\n");
    desk.is_as(&before);

    let init = desk.change("git init -q");
    desk.change(COMMIT);
    desk.undo(&[&init]).exits(1).says(".git/");
    desk.undo(&[]).exits(0);
    desk.undo(&[]).exits(0);
    desk.is_as(&before);
}

#[test]
fn a_commit_in_a_linked_worktree_is_undone() {
    let mut desk = repository();
    desk.by_hand("git worktree add -q ../linked side; echo more >> ../linked/side");
    desk.0.work = desk.root.join("linked");
    let before = desk.by_hand(STATE);
    desk.change("git commit -qam linked");
    desk.sh("gofence undo").exits(0);
    assert_eq!(desk.by_hand(STATE), before);
}
