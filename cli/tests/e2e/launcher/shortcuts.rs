//! What makes the supervisor fast must change no verdict: kept handles, several threads, and its
//! memory of the call before.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use super::stage::{PROBE, until};
use crate::world::{Finish, SECRET, World, text};

const DENYING: &str = "deniedPaths: [./private/*.txt]";

fn with_two_folders(policy: &str) -> World {
    let world = World::developing(policy);
    world.write("work/public/data.txt", "public\n");
    world.write("work/private/data.txt", format!("{SECRET}\n"));
    world
}

#[test]
fn a_working_folder_is_named_anew_at_each_call() {
    let script = "cd public; for _ in {1..9}; do read <data.txt; done; cd ../private; read -r line <data.txt; echo $line";
    let done = with_two_folders(DENYING).job(script).done();
    assert!(!done.says("read denied").stdout.contains(SECRET));
    with_two_folders("").job(script).done().prints(SECRET);
}

#[test]
fn a_descriptors_number_may_come_to_mean_another_folder() {
    let script = "grep -r . public public public private public";
    let done = with_two_folders(DENYING).job(script).done();
    assert!(!done.says("read denied").stdout.contains(SECRET));
    assert_eq!(done.stdout.matches("data.txt:public").count(), 4);
    with_two_folders("").job(script).done().prints(SECRET);
}

#[test]
fn a_rename_or_a_new_link_from_outside_the_run_holds_at_the_next_call() {
    let rename: fn(&World) = |world| {
        let [public, private] = ["public", "private"].map(|name| world.work.join(name));
        fs::rename(private.join("data.txt"), public.join("data.txt")).unwrap();
        fs::rename(public, private).unwrap();
    };
    let link: fn(&World) = |world| {
        fs::remove_file(world.work.join("public/data.txt")).unwrap();
        symlink("../private/data.txt", world.work.join("public/data.txt")).unwrap();
    };
    let script = "cd public; for _ in {1..9}; do read <data.txt; done
        : >$TMPDIR/ready; mv $TMPDIR/ready ../ready; read; read -r line <data.txt; echo $line";
    for change in [rename, link] {
        for policy in [DENYING, ""] {
            let world = with_two_folders(policy);
            let mut job = world.job(script);
            job.stdin(Stdio::piped()).stdout(Stdio::piped());
            let child = job.stderr(Stdio::null()).spawn().unwrap();
            until("the job has read", || world.work.join("ready").exists());
            change(&world);
            let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
            assert_eq!(printed.contains(SECRET), policy.is_empty(), "{printed}");
        }
    }
}

#[test]
fn callers_at_once_are_each_judged_and_their_changes_undone() {
    let script = r#"
        for caller in {1..4}; do
          for round in {1..150}; do
            read -r line <public/data.txt && echo "$line"
            read -r line <private/data.txt && echo "$line"
            echo "$round" >>"sub/$caller-$((round % 20))"
          done 2>/dev/null &
        done
        wait"#;
    for (policy, secrets) in [(DENYING, 0), ("", 600)] {
        let world = with_two_folders(policy);
        let mut job = world.job(script);
        let before = world.snapshot("work");
        let printed = job.done().stdout;
        assert_eq!(printed.matches("public").count(), 600);
        assert_eq!(printed.matches(SECRET).count(), secrets);
        assert_eq!(fs::read_dir(world.work.join("sub")).unwrap().count(), 81);
        world.run(&["undo"]).exits(0);
        assert!(world.snapshot("work") == before);
    }
}

#[test]
fn making_a_file_lets_no_other_files_mode_change_unjudged() {
    let world = World::developing("");
    let mode = |path: &str| {
        world
            .root
            .join(path)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    let probe = |old: &str| world.job(&format!("{} make-and-fchmod new {old}", text(&PROBE)));
    let before = mode("outside/report.txt");
    probe("../outside/report.txt").done().says("write denied");
    assert_eq!(
        (mode("work/new"), mode("outside/report.txt")),
        (0o400, before)
    );
    world.run(&["undo"]).exits(0);

    probe("README.md").done().is_undisturbed();
    assert_eq!(mode("work/README.md"), 0o400);
    world.run(&["undo"]).exits(0);
    assert_eq!(mode("work/README.md"), before);
    assert!(!world.work.join("new").exists());
}

#[test]
fn an_approval_to_make_a_file_is_none_to_change_its_mode() {
    let world = World::new();
    let approver = world.executable("approver", "echo asked >>\"$HOME/questions\"");
    let approver = text(&approver);
    world.policy(&format!(
        "extends: develop\ninteractive: true\napprover: ['{approver}']"
    ));
    let script = format!("{} make-and-fchmod ../outside/new README.md", text(&PROBE));
    world.job(&script).done().prints("done");
    assert_eq!(world.read("home/questions"), "asked\nasked\n");
}

#[test]
fn a_shell_that_becomes_git_is_rolled_back_as_one() {
    let world = World::developing("deniedWritePaths: [./sub]").with_repository();
    let branch = "git switch -qc other; echo more >>README.md; echo more >>sub/notes.txt";
    let setup = format!("{branch}; git commit -qam more; git switch -q main");
    world.plainly(&setup).exits(0);
    let mut job = world.job(": >made; exec git switch other");
    job.done().says("has been rolled back");
    assert_eq!(world.read("work/README.md"), "# Demo\n");
}
