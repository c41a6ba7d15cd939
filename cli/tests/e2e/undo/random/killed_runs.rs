//! A run is undone whichever of its processes is killed, and whenever.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use super::trial::{Dice, KIT, Trial, Way, for_seeds};
use crate::launcher::stage::until;
use crate::world::{GOFENCE, text};

const STEPS: usize = 60;
/// What is written later than this after gofence's last sign of life passes for somebody else's work.
const AFTERLIFE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    Launcher,
    LauncherAndAllOthers,
    Broker,
    Binary,
    BinaryAndBroker,
}

impl Victim {
    fn of(seed: u64) -> Self {
        use Victim::*;
        [
            Launcher,
            LauncherAndAllOthers,
            Broker,
            Binary,
            BinaryAndBroker,
        ][seed as usize % 5]
    }
}

/// All that the trial has started, which alone have its folder in their environment or as their own.
fn processes(trial: &Trial) -> Vec<i32> {
    let root = &trial.world.root;
    let is_trials = |pid: &i32| {
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        String::from_utf8_lossy(&environment).contains(&format!("={}/", text(root)))
            || fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|it| it.starts_with(root))
    };
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(is_trials).collect()
}

fn is_gofence(pid: &i32) -> bool {
    fs::read_link(format!("/proc/{pid}/exe")).ok() == fs::canonicalize(GOFENCE).ok()
}

/// The program goes on from its mark while the kill is on its way, so that lands inside any operation.
fn run_and_kill(trial: &Trial, seed: u64) {
    let (victim, mark) = (Victim::of(seed), 15 + Dice(seed).below(STEPS - 15));
    let way = match victim {
        Victim::Launcher | Victim::LauncherAndAllOthers => Way::Shell,
        _ => [Way::Bare, Way::BareWithChildren][seed as usize % 2],
    };
    let mut command = trial.changer(way, seed, STEPS, &[&format!("-mark={mark}")]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let (first, mut output) = (
        child.id() as i32,
        BufReader::new(child.stdout.take().unwrap()),
    );
    let lines = (&mut output).lines().map(Result::unwrap);
    lines
        .take_while(|line| line != "mark")
        .for_each(|line| trial.note(&line));

    let victims = match victim {
        Victim::Launcher | Victim::Binary => vec![first],
        Victim::Broker => processes(trial).into_iter().filter(is_gofence).collect(),
        Victim::LauncherAndAllOthers | Victim::BinaryAndBroker => processes(trial),
    };
    assert!(!victims.is_empty(), "{}", trial.story());
    for pid in victims {
        // SAFETY: no pointers. It may have ended with another.
        unsafe { libc::kill(pid, libc::SIGKILL) };
    }
    child.wait().unwrap();
    let mut rest = String::new();
    output.read_to_string(&mut rest).unwrap();
    trial.note(&format!("{victim:?} killed\n{rest}"));
    until("the run's processes are gone", || {
        processes(trial).is_empty()
    });
}

#[test]
fn a_killed_run_is_undone_and_redone() {
    for_seeds(0..20, |seed| {
        let trial = Trial::new(&KIT, seed);
        let (original, started) = (trial.tree(), Instant::now());
        run_and_kill(&trial, seed);
        let may_seem_later = started.elapsed() > AFTERLIFE;
        let changed = trial.tree();
        let mut undo = trial.try_undo::<&str>(&[]);
        if undo.code == 1 && may_seem_later {
            trial.has(&changed);
            undo = trial.try_undo(&["--force"]);
        }
        let [_, undo] = trial.ids(&undo);
        trial.has(&original);
        trial.undo(&[&undo]);
        trial.has(&changed);
    });
}

#[test]
fn work_after_a_kill_is_a_conflict() {
    const WORK: &str = "what the user wrote after the kill";
    for_seeds(20..25, |seed| {
        let trial = Trial::new(&KIT, seed);
        let original = trial.tree();
        run_and_kill(&trial, seed);
        let changed = trial.tree().0.into_iter();
        let changed = changed.filter(|(path, state)| original.0.get(path) != Some(state));
        let paths = changed.map(|(path, _)| trial.world.work.join(path));
        let mut files: Vec<_> = paths
            .filter(|it| it.is_file() && !it.is_symlink())
            .collect();
        files.push(trial.world.work.join("new"));
        let file = &files[Dice(seed).below(files.len())];
        thread::sleep(AFTERLIFE + AFTERLIFE / 10);
        trial.note(&format!("the user writes {file:?}"));
        fs::write(file, WORK).unwrap();

        // Where the run only moved the file, undo may take the work along.
        let edited = trial.tree();
        if trial.try_undo::<&str>(&[]).code == 1 {
            trial.has(&edited);
            // Of a large file that the run appended to, the user has destroyed the only copy.
            let forced = trial.try_undo(&["--force"]).json();
            let lost = forced["notRestored"].as_array().unwrap();
            assert!(
                lost.iter()
                    .all(|it| it["reason"].to_string().contains("append")),
                "{forced}"
            );
            trial.undo(&[forced["run"].as_str().unwrap()]);
        }
        assert!(trial.holds(WORK), "{}", trial.story());
    });
}
