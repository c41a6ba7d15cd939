//! What gofence removes by itself goes, whatever a run has left in it.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;

use super::stage::as_each_user;
use crate::world::{Finish, World};

/// Like Go's module cache, and worse: closed folders, a tree deeper than `PATH_MAX`, and links out.
const LITTER: &str = r#"(set -e; mkdir -p cache/mod closed/inner; touch cache/mod/file closed/inner/file
    ln -s "$KEPT" cache/link; chmod -R a-w cache; chmod 0 closed/inner closed
    name=$(printf %0200d 0); for _ in {1..25}; do mkdir $name; cd -P $name; done; touch file; chmod 500 . ..)"#;

fn with_kept_folder(world: &World) -> String {
    world.plainly("chmod 500 ../outside").exits(0);
    format!("KEPT={}", world.outside.display())
}

#[track_caller]
fn is_kept(world: &World) {
    let mode = world.outside.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o500);
    assert_eq!(world.read("outside/report.txt"), "report\n");
    world.plainly("chmod 700 ../outside").exits(0);
}

#[test]
fn an_old_scratch_folder_is_evicted_whatever_its_modes() {
    as_each_user(|job| {
        let world = World::developing("");
        let kept = with_kept_folder(&world);
        let script = format!("{kept}; cd $TMPDIR; {LITTER} && chmod 500 . && pwd");
        let left = job(&world, &script).done();
        let scratch = left.is_undisturbed().stdout.trim();
        job(&world, "true").done().exits(0);
        assert!(Path::new(scratch).join("cache/mod/file").exists());
        let age = format!("touch -d '4 days ago' {scratch}");
        world.plainly(&age).exits(0);
        job(&world, "true").done().is_undisturbed();
        assert!(!Path::new(scratch).exists());
        is_kept(&world);
    });
}

#[test]
fn a_lasting_scratch_folder_that_was_closed_is_usable_again() {
    as_each_user(|job| {
        let world = World::new();
        world.policy("extends: agent");
        job(&world, "chmod 500 $TMPDIR").done().is_undisturbed();
        job(&world, "touch $TMPDIR/new").done().is_undisturbed();
    });
}

#[test]
fn undo_removes_a_new_folder_whatever_its_modes() {
    for folder in ["made", "made/node_modules"] {
        as_each_user(|job| {
            let world = World::developing("");
            let kept = with_kept_folder(&world);
            let script = format!("{kept}; mkdir -p {folder}; cd {folder}; {LITTER}");
            let mut run = job(&world, &script);
            run.done().is_undisturbed();
            let user = world.work.metadata().unwrap();
            let mut undo = world.command(run.get_program());
            undo.arg("undo").uid(user.uid()).gid(user.gid());
            undo.done().exits(0);
            assert!(!world.work.join("made").exists(), "{folder}");
            is_kept(&world);
        });
    }
}
