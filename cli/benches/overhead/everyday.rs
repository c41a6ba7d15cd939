//! An agent's everyday commands on a copy of Go's source, under `agent` and beside bubblewrap.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::bench::{BUBBLEWRAP, Bench, GOFENCE, duration, median, missed, take_turns};
use crate::floor;

const SET_UP: &str = r#"
mkdir tree c
cp -r "$(go env GOROOT)/src/." tree
chmod -R u+w tree
tar cf part.tar -C tree runtime net crypto
for number in {1..8}; do
  printf '#include <stdio.h>\n#include <stdlib.h>\nint f(void) { return puts("x"); }\n' >c/$number.c
done
printf '%s\n' out '*.o' '*.tar' >.gitignore
git init -q
git add -A
git -c user.name=Bench -c user.email=bench@example.com commit -qm tree
# Files as new as the index would be read by each `git status`.
sleep 1
git status
sync
"#;
const EMPTY: &str = "rm -rf out && mkdir out";
const UNPACKED: &str = "rm -rf out && mkdir out && tar xf part.tar -C out";

/// A name, the target, the rounds, what prepares each turn, and the command.
#[rustfmt::skip]
const WORK: [(&str, f64, usize, &str, &str); 7] = [
    ("`git status`", 1.3, 41, "", "git status --short"),
    ("`grep -r`", 2.0, 15, "", "grep -rc NoSuchWord tree | wc -l"),
    ("Python's start", 1.1, 61, "", "/usr/bin/python3 -c 'import asyncio, json, unittest, email.message'"),
    ("`make -j2`", 1.2, 31, "rm -f c/*.o", "make -sj2 -C c 1.o 2.o 3.o 4.o 5.o 6.o 7.o 8.o"),
    ("`tar x`", 2.0, 9, EMPTY, "tar xf part.tar -C out"),
    ("`perl -pi`", 2.0, 9, UNPACKED, "perl -pi -e s/func/fun/ out/*/*.go"),
    ("`rm -rf`", 2.0, 9, UNPACKED, "rm -rf out"),
];

struct Place(PathBuf);

impl Place {
    /// As an agent runs it: with the output in pipes, and here with few variables.
    fn seconds(&self, wrapper: &[&str], script: &str) -> f64 {
        let mut command = Command::new(wrapper[0]);
        command.args(&wrapper[1..]).arg(script);
        command.current_dir(self.0.join("work")).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.envs([
            ("HOME", self.0.join("home")),
            ("TMPDIR", self.0.join("tmp")),
        ]);
        let started = Instant::now();
        let output = command.stdin(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{command:?}: {output:?}");
        started.elapsed().as_secs_f64()
    }

    fn bare(&self, script: &str) -> f64 {
        self.seconds(&["/bin/bash", "-c"], script)
    }

    fn fenced(&self, script: &str) -> f64 {
        let gofence = self.0.join("gofence");
        self.seconds(&[gofence.to_str().unwrap(), "sh", "--policy=agent"], script)
    }

    fn in_bubblewrap(&self, script: &str) -> f64 {
        let root = self.0.to_str().unwrap();
        let rest = ["--bind", root, root, "/bin/bash", "-c"];
        let program = which::which(BUBBLEWRAP[0]).unwrap();
        let first = [program.to_str().unwrap()];
        self.seconds(&[&first, &BUBBLEWRAP[1..], &rest].concat(), script)
    }
}

pub fn all(bench: &Bench) {
    let place = Place(bench.root.join("everyday"));
    for folder in ["work", "home", "tmp"] {
        std::fs::create_dir_all(place.0.join(folder)).unwrap();
    }
    // Installed, as bubblewrap is. The file that the linker wrote takes longer to map.
    std::fs::copy(GOFENCE, place.0.join("gofence")).unwrap();
    place.seconds(&["/bin/bash", "-ec"], SET_UP);
    println!("\n| Work | Bare | gofence | Target | bubblewrap | Floor | Calls |");
    println!("|---|---|---|---|---|---|---|");
    let [bare, fenced, bubblewrap, floor, calls] = ratios(&place, 301, "", "true");
    let of_bubblewrap = fenced / bubblewrap;
    println!(
        "| `true` | {} | {fenced:.2}×, or {of_bubblewrap:.2}× of bubblewrap | ≤ 0.6× of bubblewrap{} | {bubblewrap:.2}× | {floor:.2}× | {calls} |",
        duration(bare),
        missed(of_bubblewrap > 0.6)
    );
    for (work, target, rounds, prepare, script) in WORK {
        let [bare, fenced, bubblewrap, floor, calls] = ratios(&place, rounds, prepare, script);
        println!(
            "| {work} | {} | {fenced:.2}× | ≤ {target:.1}×{} | {bubblewrap:.2}× | {floor:.2}× | {calls} |",
            duration(bare),
            missed(fenced > target)
        );
    }
    throughput(&place);
}

/// The medians of the bare time, of three ratios to it, and of the calls that stop.
fn ratios(place: &Place, rounds: usize, prepare: &str, script: &str) -> [f64; 5] {
    let prepared = || {
        if !prepare.is_empty() {
            place.bare(prepare);
        }
        place
    };
    let turn = |_| {
        let bare = prepared().bare(script);
        let fenced = prepared().fenced(script);
        let bubblewrap = prepared().in_bubblewrap(script);
        prepared();
        // Handing the CPU over would gather the compilers on one.
        let (floor, calls) = floor::supervised(!script.contains("-sj2"), || place.bare(script));
        let ratios = [fenced, bubblewrap, floor].map(|time| time / bare);
        [bare, ratios[0], ratios[1], ratios[2], calls.into()]
    };
    let turns: Vec<_> = (0..=rounds).map(turn).skip(1).collect();
    std::array::from_fn(|column| median(turns.iter().map(|turn| turn[column]).collect()))
}

/// The same searches, one after another and side by side.
fn throughput(place: &Place) {
    println!("\n| Callers | Throughput against one, under gofence | Bare |\n|---|---|---|");
    for callers in [2, 4] {
        let search = "grep -rc NoSuchWord tree/cmd >/dev/null";
        let script = |end: &str| format!("{search} {end} ").repeat(callers) + "wait";
        let [fenced, bare] = [Place::fenced, Place::bare].map(|run| {
            let [in_turn, at_once] = [";", "&"].map(|end| move || run(place, &script(end)));
            take_turns(11, in_turn, at_once, |a, b| a / b)[2]
        });
        println!("| {callers} | {fenced:.2}× | {bare:.2}× |");
    }
}
