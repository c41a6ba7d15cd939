//! Seeded random scripts: a forbidden command in a random place, and mutations of the cases.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{Project, all_cases, messages};

/// `@` is where a script goes, and `'@'` where it goes in quotes.
const PLACES: &[&str] = &[
    "ls; @",
    "@\nls",
    "ls | sort | wc -l\n@",
    "true && @",
    "true || @",
    "exit; @",
    "ls | { @\n}",
    "( @\n)",
    "! { @\n} > /dev/null",
    "if @\nthen ls; fi",
    "if true; then ls; elif false; then ls; else @\nfi",
    "while false; do @\ndone",
    "until @\ndo break; done",
    "for f in *.md; do @\ndone",
    "for f in $( @\n); do ls; done",
    "for ((i = 0; i < 0; i++)); do @\ndone",
    "case a in b) ls;; (c|d) @\n;; esac",
    "unused() { @\n}",
    "{ used() ( @\n); used a; }",
    "echo $( @\n)",
    "echo \"a) $( @\n) 'b\"",
    "x=$( @\n)",
    "export x=\"$( @\n)\"",
    "list=(a $( @\n))",
    "echo ${HOME:-$( @\n)}",
    "echo \"${HOME%$( @\n)}\"",
    "echo $((1 + $( @\n)))",
    "[[ a == $( @\n) ]]",
    "cat <( @\n)",
    "ls > >( @\n)",
    "cat < \"$( @\n)\"",
    "cat <<< $( @\n)",
    "cat <<END#\nit's $( @\n)\nEND#",
    "cat <<'END#'\n1) \"\nEND#\n@",
    "echo a # it's\n@",
    "bash -c '@'",
    "env A=b nice timeout 5 bash -ec '@'",
    "ls | xargs bash -c '@'",
    "find . -exec bash -c '@' \\;",
    "trap '@' EXIT",
];

const FORBIDDEN: &[(&str, &str)] = &[
    ("git push", "changes a remote"),
    ("\"git\" -C . reset --hard", "discards uncommitted"),
    ("sudo ls", "another user"),
    ("rm README.md", "rm README.md"),
    ("cat .env", "deniedPaths"),
    ("echo x > ../x", "outside allowedPaths"),
];

pub(super) fn runner(cases: u32) -> TestRunner {
    // A longer search: PROPTEST_CASES=1000000 PROPTEST_RNG_SEED=2 cargo test -p gofence-policy generated
    let given = Config {
        failure_persistence: None,
        ..Config::default()
    };
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() {
        given.cases
    } else {
        cases
    };
    let rng_seed = if given.rng_seed == RngSeed::Random {
        RngSeed::Fixed(1)
    } else {
        given.rng_seed
    };
    TestRunner::new(Config {
        cases,
        rng_seed,
        ..given
    })
}

fn placed(command: &str, places: &[&str]) -> String {
    places
        .iter()
        .enumerate()
        .fold(command.to_owned(), |script, (level, place)| {
            let inner = if place.contains("'@'") {
                script.replace('\'', r"'\''")
            } else {
                script
            };
            place
                .replace("END#", &format!("END{level}"))
                .replace("used", &format!("used{level}"))
                .replace('@', &inner)
        })
}

#[test]
fn a_forbidden_command_is_refused_wherever_it_stands() {
    let project = Project::preset("workspace");
    let scripts = (
        select(FORBIDDEN),
        prop::collection::vec(select(PLACES), 1..7),
    );
    let result = runner(1500).run(&scripts, |((command, reason), places)| {
        let script = placed(command, &places);
        prop_assert!(
            messages(&project.script(&script)).contains(reason),
            "{script}"
        );
        let harmless = placed(&format!("echo '{command}'"), &places);
        prop_assert_eq!(messages(&project.script(&harmless)), "", "{}", harmless);
        Ok(())
    });
    result.unwrap();
}

const SPLINTERS: &[&str] = &[
    "'",
    "\"",
    "`",
    "\\",
    "\\\n",
    "\n",
    "$",
    "$(",
    "$((",
    "${",
    "$'",
    "(",
    ")",
    "))",
    "{",
    "}",
    "[",
    "]",
    "[[ ",
    " ]]",
    "<<",
    "<<E\n",
    "\nE\n",
    "<(",
    ">",
    ">&",
    "|",
    "&",
    ";",
    ";;",
    "#",
    "=",
    "=(",
    ",",
    "..",
    "*",
    "~",
    "/",
    "-",
    "--",
    " ",
    "é",
    "\u{fdd0}",
    "\0",
    "$@",
    "$x",
    ":-",
    "%",
    "0",
    "99999999999999999999",
    "{}",
    " do ",
    " done ",
    "''",
];

/// The cases, with a few splinters of syntax put in or characters taken out.
pub(super) fn mutants() -> impl Strategy<Value = String> {
    let scripts: Vec<String> = all_cases()
        .into_iter()
        .map(|case| case.script)
        .filter(|it| it.len() < 300)
        .collect();
    let edits = prop::collection::vec((any::<Index>(), 0..4_usize, select(SPLINTERS)), 1..5);
    (select(scripts), edits).prop_map(|(script, edits)| {
        let mut chars: Vec<char> = script.chars().collect();
        for (at, removed, splinter) in edits {
            let at = at.index(chars.len() + 1);
            chars.splice(at..chars.len().min(at + removed), splinter.chars());
        }
        String::from_iter(chars)
    })
}

#[test]
fn no_mutation_of_a_case_breaks_the_judge() {
    let projects = ["workspace", "develop"].map(Project::preset);
    let result = runner(5000).run(&mutants(), |script| {
        for denial in projects
            .iter()
            .flat_map(|project| project.script(&script).denials)
        {
            prop_assert!(!denial.hint.is_empty() && !denial.to_string().contains('\n'));
        }
        Ok(())
    });
    result.unwrap();
}
