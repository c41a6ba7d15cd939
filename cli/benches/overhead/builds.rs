//! Building, and `gofence run`.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use crate::bench::{Bench, GOFENCE, compare, wall};

/// Writes a program that imports net/http, and that no cache has seen.
fn change_program(bench: &Bench) -> PathBuf {
    thread_local!(static EDITS: Cell<u32> = const { Cell::new(0) });
    EDITS.set(EDITS.get() + 1);
    let source = format!(
        "package main\n\nimport (\"fmt\"; \"net/http\"; \"os\")\n\n\
         func main() {{\n\tif len(os.Args) > 1 {{ fmt.Println(http.Get(os.Args[1])) }}\n\tfmt.Println({:?}, {})\n}}\n",
        bench.root,
        EDITS.get()
    );
    bench.write("program/go.mod", "module program\n\ngo 1.24\n");
    bench
        .write("program/main.go", &source)
        .parent()
        .unwrap()
        .to_owned()
}

/// The seconds that `go build` takes under the `agent` preset.
pub fn build_for_agent(bench: &Bench, folder: &Path, output: &str) -> f64 {
    let mut go = bench.go_build(folder, Some(""), output);
    wall(go.env("GOFENCE_POLICY", "agent"))
}

pub fn warm(bench: &Bench) {
    let plain_build = || wall(&mut bench.go_build(&change_program(bench), None, "built"));
    compare(
        "`go build -toolexec` of a changed program, against `go build`",
        Some(1.03),
        101,
        || build_for_agent(bench, &change_program(bench), "built"),
        plain_build,
    );

    let (folder, file) = (
        bench.root.join("program"),
        bench.root.join("program/main.go"),
    );
    let gofence_run = |source: &Path| {
        let mut gofence = bench.command(GOFENCE);
        wall(gofence.args(["run", "--policy=agent"]).arg(source))
    };
    let go_run = || wall(bench.command("go").arg("run").arg(&file));
    let changed = |run: &dyn Fn() -> f64| {
        change_program(bench);
        run()
    };
    let build_and_start = || plain_build() + wall(&mut bench.command(bench.root.join("built")));
    compare(
        "`gofence run` of a changed program, against `go build` and the binary",
        Some(0.6),
        101,
        || changed(&|| gofence_run(&file)),
        build_and_start,
    );
    compare(
        "The same, against `go run`",
        None,
        11,
        || changed(&|| gofence_run(&file)),
        || changed(&go_run),
    );
    compare(
        "The same as a module's folder, against `go build` and the binary",
        None,
        11,
        || changed(&|| gofence_run(&folder)),
        build_and_start,
    );
    compare(
        "`gofence run` of an unchanged program, against `go run`",
        Some(0.3),
        41,
        || gofence_run(&file),
        go_run,
    );
    compare(
        "The same as a module's folder",
        Some(0.3),
        41,
        || gofence_run(&folder),
        || wall(bench.command("go").args(["run", "."]).current_dir(&folder)),
    );
}

pub fn cold(bench: &Bench) {
    let first_build = |policy| {
        let caches = bench.root.join("empty-caches");
        let mut go = bench.go_build(&change_program(bench), policy, "built");
        let seconds = wall(
            go.env("GOCACHE", caches.join("go"))
                .env("GOFENCE_CACHE", caches.join("gofence")),
        );
        fs::remove_dir_all(caches).unwrap();
        seconds
    };
    compare(
        "First build on an empty cache, against plain Go's",
        Some(1.4),
        3,
        || first_build(Some("")),
        || first_build(None),
    );
}
