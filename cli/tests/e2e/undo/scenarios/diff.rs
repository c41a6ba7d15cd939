//! `history --diff`, with git as the judge.

use super::desk::Desk;
use crate::world::Finish;

const FILES: &str = r"mkdir -p d/deep; echo 1 | tee d/kept d/edited d/gone d/swapped d/deep/f >'two words'
    printf 'a\rb\r\n' >returns; seq 40 >long; echo r >renamed; echo o >over; echo u >under
    ln -s long link; : >empty; echo t >typed; echo q >$'quo\x22te\n\xff'";
const CHANGES: &str = r"mv d e; echo 2 >>e/edited; rm e/gone; echo n >e/new; echo s >s; mv s e/swapped
    printf 'a\rc\r\n' >returns; printf cut >'two words'; sed -i '2d;38s/3/x/' long
    mv renamed r2; echo more >>r2; mv over under; ln -sf r2 link; rm empty typed; touch blank
    ln -s long typed; chmod +x README.md; rm -r sub; echo 2 >>quo*; mkfifo pipe";

#[track_caller]
fn diff(desk: &Desk, id: &str) -> String {
    desk.run(&["history", id, "--diff"]).exits(0).stdout.clone()
}

#[track_caller]
fn apply(desk: &Desk, flags: &[&str], diff: &str) {
    let done = desk
        .command("git")
        .arg("apply")
        .args(flags)
        .done_with_input(diff);
    assert_eq!(done.code, 0, "{}\n{diff}", done.stderr);
}

#[test]
fn git_reverses_every_kind_of_change() {
    let desk = Desk::new();
    desk.by_hand(&format!("{FILES}; cp -a . ../before"));
    desk.job(CHANGES).done().exits(0);
    let diff = diff(&desk, desk.runs()[0]["id"].as_str().unwrap());
    apply(&desk, &["--reverse", "--check"], &diff);
    apply(&desk, &["--reverse"], &diff);
    desk.by_hand("rm job pipe; diff -r --no-dereference . ../before >&2; [ ! -x README.md ]");
}

#[test]
fn it_stays_the_same_after_later_runs_and_undos() {
    let desk = Desk::new();
    desk.by_hand(FILES);
    desk.job(CHANGES).done().exits(0);
    let id = desk.runs()[0]["id"].as_str().unwrap().to_owned();
    let fresh = diff(&desk, &id);
    desk.change("echo later > long; rm r2; mv returns moved; mv e f");
    desk.change("echo later >> moved; echo later > f/new");
    assert_eq!(diff(&desk, &id), fresh);
    for _ in 0..3 {
        desk.undo(&[]).exits(0);
        assert_eq!(diff(&desk, &id), fresh);
    }
    apply(&desk, &["--check"], &fresh);
}

#[test]
fn it_says_what_it_cannot_show() {
    let desk = Desk::new();
    let id = desk.change(r"printf '\0' > binary; echo run > README.md");
    desk.write("work/README.md", "by hand\n");
    let diff = diff(&desk, &id);
    assert!(diff.contains("Binary files /dev/null and b/binary differ"));
    assert!(diff.contains("not kept any more") && !diff.contains("by hand"));
}
