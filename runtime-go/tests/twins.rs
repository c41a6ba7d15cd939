//! Paths, hosts and variables have a matcher in Rust and one in Go. These tests hold the two equal,
//! down to the wording, and run the Go package's own tests.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use gofence_policy_core::{Access, Actor, BoundPolicy, Decision, Endpoint, PathRequest, Start};
use gofence_policy_file::Request;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

fn go() -> Command {
    let mut go = Command::new("go");
    go.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/go"));
    go
}

struct Twins {
    root: PathBuf,
    fence: Option<BoundPolicy>,
    go: Child,
    answers: BufReader<ChildStdout>,
    _folder: tempfile::TempDir,
}

impl Twins {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["work/data", "home/.ssh", "outside", "tmp", "kept/gofence"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        for name in [".env.sample", ".env.local.dist", ".dev.vars.example"] {
            fs::write(root.join("work/data").join(name), "NAME=\n").unwrap();
        }
        fs::create_dir(root.join("work/data/.env.example")).unwrap();
        for (link, target) in [
            ("data/.env.local.example", "../key"),
            ("in", "data"),
            ("out", "../outside"),
            ("key", "../home/.ssh/id"),
            ("data/up", ".."),
            ("state", "../kept"),
            ("../kept/gofence/link", "../../outside"),
        ] {
            symlink(target, root.join("work").join(link)).unwrap();
        }
        let binary = root.join("twin");
        assert!(
            go().args(["test", "-c", "-o"])
                .arg(&binary)
                .status()
                .unwrap()
                .success()
        );
        let mut go = Command::new(binary)
            .env("GOFENCE_TWIN", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            root,
            fence: None,
            answers: BufReader::new(go.stdout.take().unwrap()),
            go,
            _folder: folder,
        }
    }

    fn ask_go(&mut self, fields: &[&str]) -> String {
        writeln!(self.go.stdin.as_ref().unwrap(), "{}", fields.join("\t")).unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        answer.trim_end().to_owned()
    }

    fn bind(&mut self, yaml: &str, folder: &str) {
        let file = self.root.join("policy.yaml");
        fs::write(&file, yaml).unwrap();
        let policy = gofence_policy_file::load(&Request {
            policy: Some(file),
            ..Request::default()
        })
        .unwrap()
        .policy;
        let places = [folder, "home", "tmp", "tmp/scratch", "work/state"]
            .map(|name| self.root.join(name).components().collect::<PathBuf>());
        let runtime = policy.for_runtime();
        let sections = [
            &runtime.settings,
            &runtime.wordings,
            &runtime.paths,
            &runtime.hosts,
            &runtime.variables,
        ]
        .map(String::as_str);
        let names = places.each_ref().map(|place| place.to_str().unwrap());
        assert_eq!(
            self.ask_go(&[&["policy"], &sections[..], &names].concat()),
            "bound"
        );
        let [folder, home, temp, scratch, state_home] = places;
        self.fence = Some(BoundPolicy::with_state_home(
            policy,
            Start {
                folder,
                home: Some(home),
                temp,
                scratch,
                search_path: "".into(),
                links: None,
            },
            Some(&state_home),
        ));
    }

    /// Whether the operation is allowed, once both sides have said the same.
    fn decide(&mut self, operation: &str, target: &str) -> bool {
        let fence = self.fence.as_ref().unwrap();
        let (policy, path) = (fence.policy(), self.root.join("work").join(target));
        let on_path = |access, follow| {
            let request = PathRequest {
                follow,
                ..PathRequest::new(&path, access, Actor::Program)
            };
            match operation {
                "remove" | "chmod" => fence.path(&request),
                _ => fence.opening(&request),
            }
        };
        let (decision, target) = match operation {
            "connect" => (policy.connect(&Endpoint::parse(target).unwrap()), target),
            "connect-named" => {
                let (name, address) = target.split_once('=').unwrap();
                let address: std::net::SocketAddr = address.parse().unwrap();
                (
                    policy.connect_named(name, address.ip(), address.port()),
                    target,
                )
            }
            "listen" => (policy.listen(&Endpoint::parse(target).unwrap()), target),
            "env" => {
                let (name, value) = target.split_once('=').unwrap_or((target, ""));
                (policy.variable_holding(name, value.as_ref()), target)
            }
            "read" => (on_path(Access::Read, true), path.to_str().unwrap()),
            "mkdir" => (on_path(Access::CreateFolder, true), path.to_str().unwrap()),
            _ => (
                on_path(Access::Write, operation != "remove"),
                path.to_str().unwrap(),
            ),
        };
        let in_rust = spell(decision);
        assert_eq!(
            self.ask_go(&[operation, target]),
            in_rust,
            "{operation} {target}"
        );
        in_rust == "allowed"
    }
}

fn spell(decision: Decision) -> String {
    decision.map_or_else(
        |denial| {
            format!(
                "{} {} {denial}",
                format!("{:?}", denial.kind).to_lowercase(),
                denial.rule
            )
        },
        |_| "allowed".into(),
    )
}

#[test]
fn both_decide_as_the_table_says() {
    let mut twins = Twins::new();
    for (number, line) in (1..).zip(include_str!("decisions.txt").lines()) {
        match line.split_once(' ') {
            Some(("policy", yaml)) => twins.bind(yaml, "work"),
            Some((verdict @ ("+" | "-"), question)) => {
                let (operation, target) = question.split_once(' ').unwrap();
                assert_eq!(
                    twins.decide(operation, target),
                    verdict == "+",
                    "line {number}: {line}"
                );
            }
            _ => assert!(line.is_empty() || line.starts_with('#'), "line {number}"),
        }
    }
}

const NAMES: &[&str] = &[
    "a",
    "ab",
    "é",
    "data",
    "in",
    "out",
    "up",
    "key",
    ".env",
    "..",
    ".",
    "../tmp/scratch",
    "../home",
    "state",
    "state/gofence",
];
const GLOBS: &[&str] = &[
    "a", "ab", "data", "in", "out", "*", "**", "a*", "*b", "?", "[a-d]*", "[!a]", "{a,é}", "*a*",
    ".env",
];
const ANCHORS: &[&str] = &["", "", "./", "../", "~/", "$TMPDIR/", "/**/"];
const HOSTS: &[&str] = &[
    "a.test",
    "b.a.test",
    "localhost",
    "127.0.0.1",
    "10.1.2.3",
    "[::1]",
    "[::]",
    "0.0.0.0",
    "[::ffff:10.1.2.3]",
];
const HOST_GLOBS: &[&str] = &[
    "*",
    "*.test",
    "a.test",
    "localhost",
    "127.0.0.1",
    "[::1]",
    "0.0.0.0",
    "[10.0.0.0/15]",
    "[::/0]",
];

fn joined(parts: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(parts), 1..=most).prop_map(|parts| parts.join("/"))
}

fn list(entry: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let entry =
        (select(&["", "", "!"][..]), entry).prop_map(|(mark, entry)| format!("'{mark}{entry}'"));
    prop::collection::vec(entry, 1..5).prop_map(|entries| format!("[{}]", entries.join(", ")))
}

#[test]
fn both_decide_alike_on_random_policies() {
    let paths = || {
        list(
            (select(ANCHORS), joined(GLOBS, 3))
                .prop_map(|(anchor, glob)| format!("{anchor}{glob}")),
        )
    };
    let hosts = || {
        list(
            (select(HOST_GLOBS), select(&["", ":80", ":80-81"][..]))
                .prop_map(|(host, port)| format!("{host}{port}")),
        )
    };
    let policy =
        ([paths(), paths(), paths(), paths()], [hosts(), hosts(), hosts()]).prop_map(|([a, b, c, d], [e, f, g])| {
            format!(
                "allowedPaths: {a}\nallowedReadPaths: {b}\ndeniedPaths: {c}\ndeniedWritePaths: {d}\n\
             allowedHosts: {e}\ndeniedHosts: {f}\nallowedListen: {g}\n"
            )
        });
    let on_paths = (
        select(&["read", "write", "mkdir", "remove"][..]),
        joined(NAMES, 4),
    );
    let endpoint = (select(HOSTS), select(&["80", "81", "82"][..]))
        .prop_map(|(host, port)| format!("{host}:{port}"));
    let named =
        (select(HOSTS), endpoint.clone()).prop_filter_map("a name and an address", |(name, to)| {
            let is_name = matches!(Endpoint::parse(name), Ok(Endpoint::Name(it, _)) if it == name);
            let is_address = to.parse::<std::net::SocketAddr>().is_ok();
            (is_name && is_address).then(|| ("connect-named", format!("{name}={to}")))
        });
    let questions = prop::collection::vec(
        prop_oneof![3 => on_paths, 1 => named, 1 => (select(&["connect", "listen"][..]), endpoint)],
        60,
    );

    let twins = std::cell::RefCell::new(Twins::new());
    let verdicts = std::cell::RefCell::new([0; 2]);
    let config = ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let cases = (
        policy,
        select(&["work", "work", "work/data", ""][..]),
        questions,
    );
    let result = TestRunner::new(config).run(&cases, |(yaml, folder, questions)| {
        twins.borrow_mut().bind(&yaml, folder);
        for (operation, target) in questions {
            verdicts.borrow_mut()[usize::from(twins.borrow_mut().decide(operation, &target))] += 1;
        }
        Ok(())
    });
    result.unwrap();
    assert!(
        verdicts.borrow().iter().all(|count| *count > 1000),
        "{verdicts:?}"
    );
}

#[test]
fn the_go_packages_own_tests_pass() {
    assert!(go().args(["test", "./..."]).status().unwrap().success());
}
