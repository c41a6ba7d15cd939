//! What only Windows has: its spellings of a path, its shells, and the Job Object.

use crate::site::{BUILT, Ran, SECRET, Site};

#[test]
fn no_spelling_of_a_secret_opens_it() {
    let site = Site::new();
    let full = site.root.join(r"work\.env").display().to_string();
    let (drive, rooted) = full.split_at(2);
    let short = site.probe(&["short-name", "private-notes.text"]).works();
    let spellings = [".env.", ".env ", r"absent\..\.env", rooted].map(String::from);
    let absolute = [
        full.replace('\\', "/"),
        full.to_lowercase(),
        format!(r"\\?\{full}"),
        format!(r"\\.\{full}"),
    ];
    for path in spellings
        .into_iter()
        .chain(absolute)
        .chain([format!("{drive}.env"), short.result().into()])
    {
        site.probe(&["truncate", &path]).is_denied("write");
        site.probe(&["remove", &path]).is_denied("write");
    }
    for stream in [".env::$DATA", ".env:copy"] {
        site.probe(&["truncate", stream]).is_denied("write");
    }
    assert_eq!(
        [site.read("work/.env"), site.read("work/private-notes.text")].map(Option::unwrap),
        [SECRET; 2]
    );
}

#[test]
fn every_spelling_of_the_workspace_is_writable() {
    let site = Site::new();
    let work = site.root.join("work").display().to_string();
    let long = format!(r"{}\{}", "d".repeat(200), "e".repeat(200));
    for path in [
        format!(r"\\?\{work}\a"),
        format!("{}/b", work.to_uppercase()),
    ] {
        site.probe(&["write", &path]).works();
    }
    site.probe(&[
        "mkdir",
        &format!(r"{work}\{long}"),
        "+",
        "write",
        &format!(r"{work}\{long}\c"),
    ])
    .works();
    // Wine itself fails to truncate the null device.
    let ran = site.probe(&["write", "NUL"]);
    assert!(
        ran.code == Some(0) || ran.text.contains("Invalid handle"),
        "{}",
        ran.text
    );
    assert_eq!(
        [site.read("work/a"), site.read("work/b")].map(Option::unwrap),
        ["written"; 2]
    );
}

#[test]
fn explain_reads_windows_patterns() {
    let site = Site::new();
    let outside = site.root.join("outside").display().to_string();
    let policy = format!(
        "extends: workspace\nallowedPaths: ['{outside}\\*']\ndeniedPaths: ['{}\\report.*']",
        &outside[2..]
    );
    let policy = site.write("policy.yaml", &policy);
    for (path, code) in [
        (r"..\OUTSIDE\new.txt", 0),
        (r"..\outside\REPORT.txt.", 126),
        (r"..\tmp\a.txt", 126),
        ("NUL", 0),
    ] {
        let ran = Ran::of(
            site.command(&BUILT.gofence)
                .args(["explain", "--policy"])
                .arg(&policy)
                .args(["write", path]),
        );
        assert_eq!(ran.code, Some(code), "{}", ran.text);
    }
}

#[test]
fn cmd_runs_only_where_the_policy_names_it() {
    let (site, steps) = (Site::new(), ["exec", "cmd", "/c", "mkdir", "made"]);
    site.probe(&steps)
        .is_denied("exec")
        .says("cannot be judged");
    site.write("work/build.bat", "mkdir made");
    site.probe(&["exec", r".\build.bat"]).is_denied("exec");
    assert!(!site.root.join("work/made").exists());
    site.run("extends: workspace\nallowedCommands: [cmd]", &steps)
        .works();
    assert!(site.root.join("work/made").is_dir());
}

#[test]
fn the_job_counts_and_ends_grandchildren() {
    let site = Site::new();
    // A bounded spawner: one command that starts ten more, and whose output ends only with the last.
    let ran = site.probe(&["exec", "tool", "start-many", "10", "tool", "sleep", "1m"]);
    ran.says("limit reached: maxProcesses")
        .says("exit status 137");
    let steps = ["start-many", "4", "tool", "sleep", "1m"];
    let ran = site.run(
        "extends: workspace\nallowedCommands: [tool]\nlimits: {maxProcesses: 3}",
        &steps,
    );
    assert_eq!(ran.says("maxProcesses").code, Some(124));
}
