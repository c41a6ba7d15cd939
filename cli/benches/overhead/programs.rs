//! What a sandboxed program or command pays while it runs.

use std::path::Path;

use crate::bench::{BUBBLEWRAP, Bench, GOFENCE, compare, median, missed, wall, wall_and_memory};
use crate::builds::build_for_agent;

const PIPELINE: &str = "git log --oneline | grep -v Merge | cut -d' ' -f2- | tr A-Z a-z | sort | uniq -c | sort -rn | head -20 | tail -5 | wc -l";

/// A mix of the shapes that people write, none of which matches the benchmark's files.
pub fn path_rules(count: usize) -> String {
    let rule = |number| match number % 4 {
        0 => format!("./private/{number}/*"),
        1 => format!("*.ext{number}"),
        2 => format!("/srv/data-{number}"),
        _ => format!("**/cache{number}-*"),
    };
    format!(
        "deniedPaths:\n{}",
        (0..count)
            .map(|number| format!("  - '{}'\n", rule(number)))
            .collect::<String>()
    )
}

pub fn files(bench: &Bench) {
    let workload = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/workload");
    build_for_agent(bench, &workload, "sandboxed");
    let (sandboxed, plain) = (bench.root.join("sandboxed"), bench.workload(None, "plain"));
    let absolute = bench.work.join("src/internal/data/4k.txt");
    let absolute = absolute.to_str().unwrap();
    let row = |work, target, rounds, [first, second]: [&Path; 2], job, path, count: u32| {
        let time =
            |workload| bench.inside(workload, &[job, path, &count.to_string()]) / f64::from(count);
        compare(work, Some(target), rounds, || time(first), || time(second));
    };
    let both = [sandboxed.as_path(), plain.as_path()];
    row(
        "`os.ReadFile` of 4 KiB by absolute path",
        1.2,
        31,
        both,
        "read",
        absolute,
        20_000,
    );
    row(
        "`os.ReadFile` of 4 KiB by relative path",
        1.1,
        31,
        both,
        "read",
        "src/internal/data/4k.txt",
        20_000,
    );
    row(
        "Walk and read 10,000 files",
        1.2,
        31,
        both,
        "walk",
        "tree",
        1,
    );
    row(
        "Create and remove 10,000 files",
        1.5,
        11,
        both,
        "churn",
        "churn",
        1,
    );
    let (many, few) = (
        bench.workload(Some(&path_rules(10_000)), "many"),
        bench.workload(Some(&path_rules(10)), "few"),
    );
    row(
        "`os.ReadFile` with 10,000 path rules, against 10",
        1.2,
        21,
        [&many, &few],
        "read",
        absolute,
        50_000,
    );
}

pub fn network(bench: &Bench) {
    let (sandboxed, plain) = (
        bench.workload(Some("allowedHosts: [127.0.0.1]"), "sandboxed"),
        bench.workload(None, "plain"),
    );
    for (work, kind, count) in [
        ("Loopback HTTP request with keep-alive", "keep-alive", 2000),
        ("Loopback HTTP request without", "close", 300),
    ] {
        let time = |workload| {
            bench.inside(workload, &["http", kind, &count.to_string()]) / f64::from(count)
        };
        compare(work, Some(1.05), 101, || time(&sandboxed), || time(&plain));
    }
}

pub fn commands(bench: &Bench) {
    let (sandboxed, plain) = (
        bench.workload(Some("confinement: require"), "sandboxed"),
        bench.workload(None, "plain"),
    );
    let bubblewrap = [BUBBLEWRAP, &["true"]].concat();
    let start = |workload, command: &[&str]| {
        bench.inside(workload, &[&["start", "", "20"], command].concat()) / 20.0
    };
    compare(
        "Start one confined child, against bubblewrap",
        Some(0.5),
        21,
        || start(&sandboxed, &["true"]),
        || start(&plain, &bubblewrap),
    );

    let grep =
        |workload| bench.inside(workload, &["start", "", "1", "grep", "-rc", "line", "tree"]);
    compare(
        "`grep -r` over 10,000 files, supervised",
        Some(4.0),
        15,
        || grep(&sandboxed),
        || grep(&plain),
    );

    let check = || wall(bench.command(GOFENCE).args(["sh", "--check", PIPELINE]));
    compare(
        "`gofence sh --check` of a ten-command pipeline, against starting `true`",
        Some(4.0),
        301,
        check,
        || wall(&mut bench.command("/bin/true")),
    );
}

pub fn footprint(bench: &Bench) {
    bench.write("hello/go.mod", "module hello\n\ngo 1.24\n");
    bench.write(
        "hello/main.go",
        "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println(\"hello\") }\n",
    );
    let hello = bench.root.join("hello");
    build_for_agent(bench, &hello, "sandboxed-hello");
    wall(&mut bench.go_build(&hello, None, "plain-hello"));
    let start = |name| wall(&mut bench.command(bench.root.join(name)));
    compare(
        "Start-up of hello world",
        Some(1.15),
        501,
        || start("sandboxed-hello"),
        || start("plain-hello"),
    );

    let megabytes = |measure: &dyn Fn() -> f64| median((0..9).map(|_| measure() / 1e6).collect());
    let [sandboxed, plain] = [(Some(""), "sandboxed"), (None, "plain")].map(|(policy, name)| {
        let workload = bench.workload(policy, name);
        megabytes(&|| bench.inside(&workload, &["memory", "tree", "0"]) * 1e9)
    });
    let extra = sandboxed - plain;
    println!(
        "| Peak memory of a program | {sandboxed:.1} MB | {plain:.1} MB | {extra:+.1} MB | ≤ +2 MB{} |",
        missed(extra > 2.0)
    );
    let launcher =
        megabytes(&|| wall_and_memory(bench.command(GOFENCE).args(["sh", "grep -rc line tree"])).1);
    println!(
        "| Peak memory of the launcher | {launcher:.1} MB | – | – | ≤ 15 MB{} |",
        missed(launcher > 15.0)
    );
}
