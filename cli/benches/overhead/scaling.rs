//! Ten times the work may take ten times the time and memory, and no more.

use std::cell::Cell;
use std::process::{Command, Stdio};

use crate::bench::{Bench, GOFENCE, duration, median, missed, wall_and_memory};
use crate::programs::path_rules;

pub fn row(work: &str, usual: usize, command: impl Fn(usize) -> Command) {
    let measure = |size| wall_and_memory(command(size).stderr(Stdio::null()));
    let pairs: Vec<_> = (0..5)
        .map(|_| (measure(10 * usual), measure(usual)))
        .collect();
    type Pair = ((f64, f64), (f64, f64));
    let of = |part: fn(&Pair) -> f64| median(pairs.iter().map(part).collect());
    let (time, memory) = (
        of(|(large, small)| large.0 / small.0),
        of(|(large, small)| large.1 / small.1),
    );
    println!(
        "| {work}: {} against {usual} | {} | {} | {time:.1}× time, {memory:.1}× memory | ≤ 10×{} |",
        10 * usual,
        duration(of(|pair| pair.0.0)),
        duration(of(|pair| pair.1.0)),
        missed(time.max(memory) > 10.0)
    );
}

pub fn tenfold(bench: &Bench) {
    let edits = Cell::new(0);
    let fresh = || {
        format!(
            "const Fresh = `{:?} {}`\n",
            bench.root,
            edits.replace(edits.get() + 1)
        )
    };
    let run = |module: &str| {
        bench.write(&format!("{module}/go.mod"), "module program\n\ngo 1.24\n");
        let mut run = bench.command(GOFENCE);
        run.arg("run").arg(bench.root.join(module));
        run
    };
    row("Source lines", 1000, |lines| {
        let functions: String = (0..lines)
            .map(|number| format!("func F{number}(a int) int {{ return a + {number} }}\n"))
            .collect();
        bench.write(
            "lines/main.go",
            &format!(
                "package main\nimport _ \"os\"\n{}{functions}func main() {{}}\n",
                fresh()
            ),
        );
        run("lines")
    });
    row("Packages", 10, |packages| {
        let mut imports = String::new();
        for number in 0..packages {
            bench.write(
                &format!("packages/p{number}/p.go"),
                &format!("package p\n{}", fresh()),
            );
            imports += &format!("import _ \"program/p{number}\"\n");
        }
        bench.write(
            "packages/main.go",
            &format!("package main\nimport _ \"os\"\n{imports}func main() {{}}\n"),
        );
        run("packages")
    });
    row("Rules to load and bind", 1000, |rules| {
        let mut explain = bench.command(GOFENCE);
        explain.args(["explain", "read", "tree"]).env(
            "GOFENCE_POLICY",
            bench.write(
                "rules.yaml",
                &format!("extends: workspace\n{}", path_rules(rules)),
            ),
        );
        explain
    });
    row("Commands in a script", 200, |commands| {
        let script: String = (0..commands)
            .map(|number| format!("head -n 1 f{number} > out{number}\n"))
            .collect();
        let mut check = bench.command(GOFENCE);
        check.args(["sh", "--check", &script]);
        check
    });
    row(
        "Blocks of an edit, in a file of ten lines for each",
        1000,
        |blocks| {
            let line = |number| format!("total += price({number}) * quantity\n");
            bench.write(
                "work/edited.txt",
                &String::from_iter((0..10 * blocks).map(line)),
            );
            // In no order, and every other one with its spaces wrong.
            let block = |turn: usize| {
                let (number, space) = (turn * 7919 % blocks * 10, [" ", ""][turn % 2]);
                let (search, replace) = (
                    format!("price({number}){space}*"),
                    format!("cost({number}) *"),
                );
                format!(
                    "<edit path=\"edited.txt\"><search>{search}</search><replace>{replace}</replace></edit>\n"
                )
            };
            let mut edit = bench.command(GOFENCE);
            edit.arg("edit")
                .arg(bench.write("edits.xml", &String::from_iter((0..blocks).map(block))));
            edit
        },
    );
    let workload = bench.workload(Some(""), "sandboxed");
    row("Denials", 1000, |denials| {
        let mut refused = bench.command(&workload);
        refused
            .arg("refused")
            .arg(&bench.root)
            .arg(denials.to_string());
        refused
    });
}
