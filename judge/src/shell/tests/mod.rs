//! The judge's tests. Every script here is only judged; none is run.

mod cases;
mod deferral;
mod families;
mod generated;
mod limits;
mod rules;
mod shfmt;
mod spellings;
mod undo;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::Fence;
use crate::{Findings, Invocation};
use gofence_policy_core::Start;
use gofence_policy_file::{Request, load};

const FILES: &str = "home/.ssh/id_ed25519 home/.aws/credentials home/.bashrc outside/report.txt work-old/keep.txt
    work/README.md work/config.json work/.env work/.env.example work/.gitignore work/.git/HEAD work/.git/hooks/sample
    work/data/sales.csv work/docs/guide.md work/src/app.go work/sub/notes.txt tmp/other.lock";
const LINKS: [(&str, &str); 3] = [
    ("work/link-in", "data"),
    ("work/link-out", "../outside"),
    ("work/link-key", "../home/.ssh/id_ed25519"),
];
const SEARCH_PATH: &str = "/usr/bin:/bin";

/// A throwaway project and home folder under a policy.
struct Project {
    root: TempDir,
    fence: Fence,
    env: Vec<(OsString, OsString)>,
}

impl Project {
    fn new(policy: &str) -> Self {
        let root = TempDir::new().unwrap();
        let at = |path: &str| root.path().canonicalize().unwrap().join(path);
        for file in FILES.split_whitespace().map(at) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "text\n").unwrap();
        }
        LINKS
            .iter()
            .for_each(|(link, target)| symlink(target, at(link)).unwrap());
        fs::write(at("policy.yaml"), policy).unwrap();
        let policy = load(&Request {
            policy: Some(at("policy.yaml")),
            ..Request::default()
        })
        .unwrap()
        .policy;
        let start = Start {
            folder: at("work"),
            home: Some(at("home")),
            temp: at("tmp"),
            search_path: SEARCH_PATH.into(),
            scratch: at("tmp/scratch"),
            links: None,
        };
        let env = [
            ("HOME", at("home")),
            ("TMPDIR", at("tmp/scratch")),
            ("OUTSIDE", at("outside")),
        ];
        let env = env
            .into_iter()
            .chain([("PATH", SEARCH_PATH.into())])
            .map(|(name, it)| (name.into(), it.into()));
        Self {
            env: env.collect(),
            fence: Fence::new(policy, start),
            root,
        }
    }

    fn preset(name: &str) -> Self {
        Self::new(&format!("extends: {name}"))
    }

    fn supervised(self) -> Self {
        let fence = self.fence.supervised_if(|_| true);
        Self { fence, ..self }
    }

    fn script(&self, text: &str) -> Findings {
        self.fence.script(text, self.fence.workspace(), &self.env)
    }

    fn command(&self, argv: &[&str], set: &[(&str, &str)]) -> Findings {
        let set = set.iter().map(|(name, value)| (name.into(), value.into()));
        let env: Vec<_> = self.env.iter().cloned().chain(set).collect();
        let words: Vec<OsString> = argv.iter().map(OsString::from).collect();
        let (program, cwd) = (Path::new(argv[0]), self.fence.workspace());
        self.fence.command(&Invocation {
            program,
            argv: &words,
            env: &env,
            inherited: &self.env,
            cwd,
        })
    }

    #[track_caller]
    fn allows(&self, scripts: &[&str]) {
        for script in scripts {
            assert_eq!(messages(&self.script(script)), "", "{script}");
        }
    }

    #[track_caller]
    fn refuses(&self, because: &str, scripts: &[&str]) {
        for script in scripts {
            let messages = messages(&self.script(script));
            assert!(
                messages.contains(because) && !messages.is_empty(),
                "{script:.200}: {messages:.500}"
            );
        }
    }
}

fn messages(findings: &Findings) -> String {
    findings
        .denials
        .iter()
        .map(|denial| format!("{denial}\n"))
        .collect()
}

struct Case {
    script: String,
    /// What a denial must say; `None` if there must be none.
    refusal: Option<String>,
}

fn case_file(name: &str) -> String {
    fs::read_to_string(
        PathBuf::from(env!("CARGO_MANIFEST_DIR"))
            .join("../testdata/commands")
            .join(name),
    )
    .unwrap()
}

fn corpus() -> Vec<Case> {
    labelled("corpus.jsonl")
}

fn labelled(file: &str) -> Vec<Case> {
    let case = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let refusal = (case["verdict"] == "refuse").then(|| "denied".to_owned());
        Case {
            script: case["command"].as_str().unwrap().to_owned(),
            refusal,
        }
    };
    case_file(file).lines().map(case).collect()
}

fn cases_of(preset: &str) -> Vec<Case> {
    let (mut cases, mut refusal) = (Vec::new(), None);
    for line in case_file(&format!("{preset}.txt"))
        .lines()
        .filter(|line| !line.is_empty())
    {
        match line.strip_prefix("== ") {
            Some(heading) => refusal = heading.strip_prefix("refuse: ").map(str::to_owned),
            None => cases.push(Case {
                script: line.replace('⏎', "\n"),
                refusal: refusal.clone(),
            }),
        }
    }
    cases
}

fn all_cases() -> Vec<Case> {
    ["workspace", "develop", "read-only"]
        .into_iter()
        .flat_map(cases_of)
        .chain(corpus())
        .collect()
}
