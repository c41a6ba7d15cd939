//! What it costs to keep a run's changes, and to put them back.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::bench::{Bench, GOFENCE, compare, wall};
use crate::scaling;

/// Names a build of the release before undo, for the rows that compare with it.
const BASELINE: &str = "GOFENCE_BASELINE";

pub fn all(bench: &Bench) {
    unchanged(bench);
    one_file(bench);
    large_file(bench);
    many_files(bench);
    growth(bench);
}

fn sh(bench: &Bench, gofence: &str, folder: &Path, script: &str) -> Command {
    let mut command = bench.command(gofence);
    command.args(["sh", "--policy=develop", "--timeout=none", script]);
    command.current_dir(folder).stderr(Stdio::null());
    command
}

fn undo(bench: &Bench, folder: &Path) -> Command {
    let mut command = bench.command(GOFENCE);
    command.arg("undo").current_dir(folder);
    command
}

/// A hundred files of 4 KiB to a folder.
fn plant(top: &Path, files: usize) {
    for number in 0..files {
        let folder = top.join((number / 100).to_string());
        if number % 100 == 0 {
            fs::create_dir_all(&folder).unwrap();
        }
        fs::write(folder.join(number.to_string()), [b'x'; 4096]).unwrap();
    }
}

fn settle() {
    wall(&mut Command::new("sync"));
}

fn unchanged(bench: &Bench) {
    let Ok(baseline) = std::env::var(BASELINE) else {
        return eprintln!("{BASELINE} is not set, so no run is compared with that release");
    };
    let hello = bench.write(
        "hello.go",
        "package main\n\nimport \"os\"\n\nfunc main() { os.ReadDir(\"tree\") }\n",
    );
    let row = |work: &str, rounds, command: &dyn Fn(&str) -> Command| {
        let work = format!("{work}, against the release without undo");
        compare(
            &work,
            Some(1.02),
            rounds,
            || wall(&mut command(GOFENCE)),
            || wall(&mut command(&baseline)),
        );
    };
    row("`gofence sh ls`", 601, &|gofence| {
        sh(bench, gofence, &bench.work, "ls")
    });
    row("`gofence sh 'grep -r …'`", 31, &|gofence| {
        sh(bench, gofence, &bench.work, "grep -rc line tree")
    });
    row("`gofence run` of a program that reads", 101, &|gofence| {
        let mut run = bench.command(gofence);
        run.arg("run").arg(&hello).stderr(Stdio::null());
        run
    });
}

fn one_file(bench: &Bench) {
    let [large, small] = [100_000, 100].map(|files| {
        let top = bench.root.join(format!("tree-{files}"));
        plant(&top, files);
        top
    });
    settle();
    let change = |top| wall(&mut sh(bench, GOFENCE, top, "echo $RANDOM > 0/0"));
    compare(
        "Change one file among 100,000, against one among 100",
        Some(1.05),
        201,
        || change(&large),
        || change(&small),
    );
}

fn large_file(bench: &Bench) {
    let top = bench.root.join("large");
    let (large, _) = (
        bench.write("large/large", ""),
        bench.write("large/small", "text"),
    );
    let mut file = fs::File::create(&large).unwrap();
    (0..1000).for_each(|_| file.write_all(&vec![b'x'; 1_000_000]).unwrap());
    drop(file);
    settle();
    let inode = large.metadata().unwrap().ino();
    let remove = |name: &str| {
        let seconds = wall(&mut sh(bench, GOFENCE, &top, &format!("rm {name}")));
        wall(&mut undo(bench, &top));
        seconds
    };
    compare(
        "Remove a file of 1 GB, against one of 4 bytes",
        Some(1.2),
        51,
        || remove("large"),
        || remove("small"),
    );
    assert_eq!(large.metadata().unwrap().ino(), inode, "it was copied");
    let append = |name: &str| {
        wall(&mut sh(
            bench,
            GOFENCE,
            &top,
            &format!("echo more >> {name}"),
        ))
    };
    compare(
        "Append to it, against the small one",
        Some(1.2),
        51,
        || append("large"),
        || append("small"),
    );
    fs::remove_file(large).unwrap();
}

fn many_files(bench: &Bench) {
    let (sandboxed, plain) = (
        bench.workload(Some(""), "sandboxed"),
        bench.workload(None, "plain"),
    );
    let doomed = bench.work.join("doomed");
    // Until its output closes, and so with the broker's last work.
    let remove = |workload: &Path, job, is_on_disk| {
        wall(bench.command(GOFENCE).args(["history", "--clear"]));
        settle();
        plant(&doomed, 10_000);
        if is_on_disk {
            settle();
        }
        let started = Instant::now();
        bench.inside(workload, &[job, "doomed", "1"]);
        started.elapsed().as_secs_f64()
    };
    for (how, job) in [
        ("`os.RemoveAll`", "remove-all"),
        ("`os.Remove` for each", "remove-each"),
    ] {
        for (age, is_on_disk) in [("on disk", true), ("not yet written back", false)] {
            let work = format!("Remove 10,000 files that are {age}, by {how}");
            compare(
                &work,
                Some(2.0),
                7,
                || remove(&sandboxed, job, is_on_disk),
                || remove(&plain, job, is_on_disk),
            );
        }
    }
    let restore = || {
        remove(&sandboxed, "remove-all", true);
        settle();
        let seconds = wall(&mut undo(bench, &bench.work));
        fs::remove_dir_all(&doomed).unwrap();
        seconds
    };
    let copy = || {
        settle();
        let seconds = wall(bench.command("cp").args(["-a", "tree", "doomed"]));
        fs::remove_dir_all(&doomed).unwrap();
        seconds
    };
    compare(
        "Undo that, against `cp -a` of the tree",
        Some(1.0),
        7,
        restore,
        copy,
    );
}

fn growth(bench: &Bench) {
    let top = |files: usize| bench.root.join(format!("growth-{files}"));
    let removal = |files| sh(bench, GOFENCE, &top(files), "rm -r doomed");
    for files in [10_000, 100_000] {
        plant(&top(files).join("doomed"), files);
    }
    settle();
    scaling::row("Files that `rm -r` removes", 10_000, |files| {
        if !top(files).join("doomed").exists() {
            wall(undo(bench, &top(files)).stderr(Stdio::null()));
        }
        removal(files)
    });
    scaling::row("Files that undo brings back", 10_000, |files| {
        if top(files).join("doomed").exists() {
            wall(&mut removal(files));
        }
        undo(bench, &top(files))
    });
}
