//! Whatever a random run did is undone, done again and undone again.

use std::ffi::OsStr;

use super::trial::{Dice, KIT, Kit, Trial, UNDO_OFF, Way, for_seeds};
use crate::undo::tree::Tree;

const STEPS: usize = 40;
/// Later than any time that the program sets, and earlier than the present.
const RECENT: i64 = 1_600_000_000;

fn there_and_back(trial: &Trial, way: Way, seed: u64, flags: &[&str]) {
    let original = trial.tree();
    trial.change(way, seed, STEPS, flags);
    let changed = trial.tree();
    let [run, undo] = trial.undo(&[]);
    trial.has(&original);
    trial.undo(&[&undo]);
    trial.has(&changed);
    trial.undo(&[&run]);
    trial.has(&original);
}

#[test]
fn a_random_run_is_undone_and_redone() {
    for_seeds(0..24, |seed| {
        there_and_back(&Trial::new(&KIT, seed), Way::quick(seed), seed, &[]);
    });
}

#[test]
fn a_random_program_under_gofence_run_is_undone_and_redone() {
    for_seeds(30..32, |seed| {
        let way = [Way::Run, Way::RunWithChildren][seed as usize % 2];
        there_and_back(&Trial::new(&KIT, seed), way, seed, &[]);
    });
}

#[test]
fn an_ordinary_user_undoes_a_run_that_closed_files_and_folders() {
    let folder = tempfile::tempdir().unwrap();
    let kit = Kit::of_ordinary_user(folder.path());
    for_seeds(40..55, |seed| {
        let trial = Trial::new(&kit, seed);
        there_and_back(&trial, Way::quick(seed), seed, &["-closing"]);
    });
}

#[test]
fn runs_in_a_row_are_stepped_back_one_by_one() {
    for_seeds(60..66, |seed| {
        let (trial, mut trees) = (Trial::new(&KIT, seed), Vec::new());
        for run in seed * 4..seed * 4 + 4 {
            let before = trial.tree();
            trial.change(Way::quick(run), run, STEPS / 2, &[]);
            if trial.ended_runs().len() > trees.len() {
                trees.push(before);
            }
        }
        for tree in trees.iter().rev() {
            trial.undo(&[]);
            trial.has(tree);
        }
    });
}

#[test]
fn a_part_is_undone_and_then_the_rest() {
    for_seeds(70..82, |seed| {
        let (trial, mut dice) = (Trial::new(&KIT, seed), Dice(seed));
        let original = trial.tree();
        trial.change(Way::quick(seed), seed, STEPS / 2, &["-bursts=false"]);
        let changed = trial.tree();
        let paths = original.0.keys().chain(changed.0.keys());
        let mut paths: Vec<_> = paths
            .filter(|it| it.parent().is_some() && original.0.get(*it) != changed.0.get(*it))
            .collect();
        while !paths.is_empty() {
            let part = paths.swap_remove(dice.below(paths.len()));
            let done = trial.try_undo(&[OsStr::new("--only"), part.as_ref()]);
            if done.code == 0 {
                break;
            }
            // A part that cannot go back alone is declined whole.
            trial.has(&changed);
        }
        let is_open = |run: &serde_json::Value| run["undoes"].is_null() && run["undone"] == false;
        if trial.ended_runs().iter().any(is_open) {
            trial.undo(&[]);
        }
        trial.has(&original);
    });
}

#[test]
fn a_program_cannot_tell_that_undo_is_on() {
    let without = Kit::build("changes-without-undo", UNDO_OFF);
    for_seeds(90..102, |seed| {
        let [on, off] = [&*KIT, &without].map(|kit| Trial::new(kit, seed));
        let outcomes = [&on, &off].map(|it| it.change(Way::quick(seed), seed, STEPS, &[]));
        assert_eq!(outcomes[0], outcomes[1], "seed {seed}");
        let trees = [&on, &off].map(|it| Tree::with_times_before(&it.world.work, RECENT));
        trees[1].equals(&trees[0], &on.story());
        assert!(off.ended_runs().is_empty());
    });
}
