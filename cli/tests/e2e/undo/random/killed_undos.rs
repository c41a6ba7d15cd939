//! An undo that is killed is completed by the next.

use std::fs;

use super::tracer::kill_after;
use super::trial::{Dice, KIT, Kit, Trial, Way, for_seeds};
use crate::undo::tree::Tree;

/// A run that is still to be undone.
struct Changed<'a> {
    trial: Trial<'a>,
    run: String,
    original: Tree,
    changed: Tree,
}

impl<'a> Changed<'a> {
    fn new(kit: &'a Kit, seed: u64, steps: usize, flags: &[&str]) -> Self {
        let trial = Trial::new(kit, seed);
        let original = trial.tree();
        let flags = [flags, &["-bursts=false"]].concat();
        trial.change(Way::Shell, seed, steps, &flags);
        Self {
            run: trial.ended_runs()[0]["id"].as_str().unwrap().into(),
            changed: trial.tree(),
            trial,
            original,
        }
    }

    /// Gives how many changes the undo made, if it ended before the kill.
    fn kill_undo_after(&self, calls: usize) -> Option<usize> {
        self.trial
            .note(&format!("undo, killed after {calls} calls"));
        kill_after(self.trial.gofence(&["undo", &self.run]), calls)
    }

    /// The id of the undo, if it had come to its end.
    fn finished_undo(&self) -> Option<String> {
        let runs = self.trial.ended_runs();
        (runs.last().unwrap()["undone"] == true).then(|| runs[0]["id"].as_str().unwrap().into())
    }

    fn complete_and_reverse(&self) {
        let complete = || self.trial.undo(&[])[1].clone();
        let undo = self.finished_undo().unwrap_or_else(complete);
        self.trial.has(&self.original);
        self.trial.undo(&[&undo]);
        self.trial.has(&self.changed);
    }
}

#[test]
fn an_undo_that_is_killed_at_any_call_is_completed() {
    for_seeds(3..4, |seed| {
        for calls in 0.. {
            let it = Changed::new(&KIT, seed, 12, &[]);
            let ended = it.kill_undo_after(calls);
            it.complete_and_reverse();
            if ended.is_some() {
                return assert!(calls > 10, "the tracer misses calls");
            }
        }
    });
}

fn kill_again_and_again(kit: &Kit, seed: u64, flags: &[&str]) {
    let (it, mut dice) = (Changed::new(kit, seed, 40, flags), Dice(seed));
    for _ in 0..1 + dice.below(6) {
        it.kill_undo_after(dice.below(120));
    }
    it.complete_and_reverse();
}

#[test]
fn an_undo_that_is_killed_again_and_again_is_completed() {
    for_seeds(0..12, |seed| kill_again_and_again(&KIT, seed, &[]));
}

#[test]
fn an_ordinary_users_killed_undo_is_completed_in_closed_folders() {
    let folder = tempfile::tempdir().unwrap();
    let kit = Kit::of_ordinary_user(folder.path());
    for_seeds(20..28, |seed| {
        kill_again_and_again(&kit, seed, &["-closing"])
    });
}

#[test]
fn work_after_a_killed_undo_is_never_overwritten() {
    const WORK: &str = "what the user wrote after the kill";
    for_seeds(40..52, |seed| {
        let (it, mut dice) = (Changed::new(&KIT, seed, 30, &[]), Dice(seed));
        it.kill_undo_after(dice.below(100));
        if it.finished_undo().is_some() {
            return it.trial.has(&it.original);
        }
        let work = &it.trial.world.work;
        let paths = it.trial.tree().0.into_keys().map(|path| work.join(path));
        let is_users =
            |path: &std::path::PathBuf| !path.to_string_lossy().contains(".gofence-undo-");
        let files = paths.filter(|path| path.is_file() && !path.is_symlink());
        let mut files: Vec<_> = files.filter(is_users).collect();
        files.push(work.join("new"));
        let file = &files[dice.below(files.len())];
        it.trial.note(&format!("the user writes {file:?}"));
        fs::write(file, WORK).unwrap();

        let edited = it.trial.tree();
        if it.trial.try_undo(&[&it.run]).code == 1 {
            it.trial.has(&edited);
            let forced = it.trial.try_undo(&[&it.run, "--force"]).json();
            // If the user wrote over a file that was back already, the store has it no more.
            let lost = forced["notRestored"].as_array().unwrap();
            assert!(lost.len() <= 1, "{}{forced}", it.trial.story());
            if !it.trial.holds(WORK) {
                it.trial.undo(&[forced["run"].as_str().unwrap()]);
            }
        }
        assert!(it.trial.holds(WORK), "{}", it.trial.story());
    });
}
