//! No input makes the judge panic, hang or overflow its stack. Work is compared by the judge's
//! own count, not by the clock.

use super::Project;
use crate::command::tools::Dialect;
use crate::shell::judge::Judge;
use crate::shell::state::State;

const NESTINGS: [(&str, &str); 9] = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("echo $( ", " )"),
    ("echo \"$( ", " )\""),
    ("cat <( ", " )"),
    ("if true; then ", "; fi"),
    ("while false; do ", "; done"),
    ("for x in a; do ", "; done"),
    ("case a in a) ", ";; esac"),
];

fn nested((open, close): (&str, &str), depth: usize) -> String {
    format!("{}ls{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn nesting_ends_at_64_levels() {
    let project = Project::preset("workspace");
    for nesting in NESTINGS {
        project.allows(&[&nested(nesting, 64)]);
        project.refuses(
            "deeper than 64",
            &[&nested(nesting, 65), &nested(nesting, 4000)],
        );
    }
    for nesting in [
        ("${x:-", "}"),
        ("$((1+", "))"),
        ("env ", ""),
        ("command ", ""),
        ("f() { ", "; }"),
        ("${a[", "]}"),
    ] {
        project.refuses("deeper than 64", &[&nested(nesting, 100)]);
        project.refuses("", &[&nested(nesting, 10_000)]);
    }
    let calls: String = (0..500)
        .map(|at| format!("f{at}() {{ f{}; }}\n", at + 1))
        .collect();
    project.refuses("deeper than 64", &[&format!("{calls}f0")]);
}

#[test]
fn a_long_list_is_not_nesting() {
    let project = Project::preset("workspace");
    for joint in [" && ", " || ", "; ", " | ", "\n"] {
        project.allows(&[&["ls"; 1000].join(joint)]);
    }
    project.allows(&[&format!(
        "if ls; then ls; {} fi",
        "elif ls; then ls; ".repeat(500)
    )]);
}

#[test]
fn a_script_over_the_limit_is_refused_unread() {
    let project = Project::new("extends: workspace\nlimits: {maxCommandLength: 10}");
    project.allows(&["echo ééééé"]);
    project.refuses(
        "it has 11 characters, and limits.maxCommandLength is 10",
        &["echo 123456", "echo '12345"],
    );
    assert_eq!(
        project.command(&["echo", "123456"], &[]).denials[0].rule,
        "limits.maxCommandLength"
    );
}

#[test]
fn a_short_script_that_expands_without_bound_is_refused() {
    let calls: String = (0..40)
        .map(|at| format!("f{at}() {{ f{0}; f{0}; }}\n", at + 1))
        .collect();
    let bombs = [
        format!("echo {}", "{a,b}".repeat(40)),
        format!("x=ab; {}", "x=$x$x; ".repeat(60)),
        format!("set -- a; {}", "set -- \"$@\" \"$@\"; ".repeat(60)),
        format!("f40() {{ ls; }}; {calls}f0"),
        format!("echo {}", "{".repeat(5000) + &"}".repeat(5000)),
    ];
    Project::preset("workspace").refuses(
        "more than can be judged",
        &bombs.each_ref().map(String::as_str),
    );
}

#[test]
fn a_glob_over_a_large_folder_is_judged_by_that_folder() {
    let project = Project::preset("workspace");
    for name in 0..2100 {
        ["work/data", "outside"].iter().for_each(|folder| {
            std::fs::write(project.root.path().join(format!("{folder}/{name}.txt")), "").unwrap()
        });
    }
    project.allows(&[
        "touch data/*.txt",
        "for f in data/1*; do cp $f $f.a; cp $f $f.b; cp $f docs; done",
    ]);
    project.refuses("outside allowedPaths", &["touch link-out/*.txt"]);
}

#[test]
fn work_grows_no_faster_than_the_script() {
    let project = Project::preset("workspace");
    let work = |line: &str, count: usize| {
        let script: String = (0..count)
            .map(|at| line.replace('N', &at.to_string()) + "\n")
            .collect();
        let mut judge = Judge::new(&project.fence, Default::default());
        assert!(judge.admits(&script));
        judge.script(
            &script,
            Dialect::Bash,
            State::new(project.fence.workspace()),
        );
        judge.spent()
    };
    let lines = [
        "cat fN | sort > gN && echo $(wc -l gN)",
        "vN=N; echo $vN",
        "fN() { ls; }; fN",
        "if [ -e N ]; then x=N; else x=b; fi",
        "for f in a b; do touch $f.N; done",
        "rm N > ../N",
    ];
    for line in lines {
        let (short, long) = (work(line, 50), work(line, 500));
        assert!(long < short * 12, "{line}: {short}, then {long}");
    }
}
