//! The presets against the table in the manual.

use super::{allows, policy, try_yaml};
use crate::load::presets::names;
use gofence_policy_core::Access::{Read, Write};
use gofence_policy_core::{Endpoint, Limits, Policy};

fn preset(name: &str) -> Policy {
    policy(format!("extends: {name}"))
}

#[test]
fn each_preset_grants_what_it_says() {
    // Reads, writes the workspace, writes a cache, connects, listens, fetches modules.
    let expected = [
        ("locked", "------"),
        ("read-only", "r---lf"),
        ("workspace", "rw--lf"),
        ("network-only", "---nlf"),
        ("develop", "rwcnlf"),
        ("agent", "rwcnlf"),
        ("supervised", "rw--lf"),
        ("open", "rwcnlf"),
    ];
    assert_eq!(names(), expected.map(|(name, _)| name));
    for (name, expected) in expected {
        let loaded = try_yaml(format!("extends: {name}")).unwrap();
        let policy = loaded.policy;
        let listens = |address| policy.listen(&Endpoint::parse(address).unwrap()).is_ok();
        let grants = [
            ('r', allows(&policy, Read, "/usr/share/x")),
            ('w', allows(&policy, Write, "a.txt")),
            (
                'c',
                allows(&policy, Write, "~/.cache/go-build/00/a")
                    && allows(&policy, Write, "~/.npm/_logs/a"),
            ),
            (
                'n',
                policy
                    .connect(&Endpoint::parse("example.com:443").unwrap())
                    .is_ok(),
            ),
            (
                'l',
                listens("127.0.0.1:0") && listens("[::1]:8080") && listens("localhost:80"),
            ),
            ('f', policy.fetch_modules),
        ];
        assert_eq!(
            grants
                .map(|(letter, granted)| if granted { letter } else { '-' })
                .iter()
                .collect::<String>(),
            expected,
            "{name}"
        );
        assert!(
            allows(&policy, Write, "/nowhere/tmp/cpe-code-mode-1/content.json"),
            "{name}"
        );
        assert_eq!(listens("0.0.0.0:80"), matches!(name, "agent" | "open"));
        assert_eq!(policy.judges_commands(), name != "open");
        assert_eq!(loaded.warnings, [""; 0]);
    }
    assert_eq!(preset("locked").limits, Limits::default());
}

#[test]
fn every_preset_but_open_carries_the_guards() {
    let secrets = [
        ".env",
        "api/.env.local",
        "~/.ssh/id_ed25519",
        "~/.ssh/.env.example",
        "~/.aws/credentials",
        "~/.gnupg/x",
        "~/.netrc",
        "~/.config/gh/hosts.yml",
        "~/.kube/config",
        "~/.cargo/credentials.toml",
        "/etc/shadow",
    ];
    for name in names() {
        let policy = policy(format!(
            "extends: {name}\nallowedPaths: [/]\nallowNetwork: true"
        ));
        let is_open = name == "open";
        for path in secrets {
            assert_eq!(allows(&policy, Read, path), is_open, "{name} {path}");
        }
        for path in [
            ".git/config",
            "~/.bashrc",
            "~/.zshenv",
            "~/.config/fish/config.fish",
        ] {
            assert_eq!(
                (allows(&policy, Read, path), allows(&policy, Write, path)),
                (true, is_open),
                "{name} {path}"
            );
        }
        for address in ["169.254.1.1:80", "[fe80::1]:80"] {
            assert_eq!(
                policy.connect(&Endpoint::parse(address).unwrap()).is_ok(),
                is_open,
                "{name} {address}"
            );
        }
        assert_eq!(policy.variable("GITHUB_TOKEN").is_ok(), is_open);
        assert!(
            ["unsafe", "reflect", "C", "plugin"]
                .iter()
                .all(|path| policy.import(path, "").is_none() == is_open)
        );
        assert_eq!(
            policy.denied_operators.is_empty() && policy.denied_commands.is_empty(),
            is_open
        );
    }
}

#[test]
fn the_guards_leave_lookalikes_alone() {
    let policy = preset("workspace");
    let paths = [
        ".env.example",
        "api/.env.local.sample",
        ".env.template",
        "src/env/env.go",
        "docs/.environment.md",
        "go.env",
        ".env/bin/python",
        ".env/lib/python3/site-packages/a.py",
        ".venv/pyvenv.cfg",
        ".gitignore",
        ".github/ci.yml",
        "docs/ssh/config.md",
        "testdata/cert.pem",
        "dotfiles/.bashrc",
    ];
    for path in paths {
        assert!(allows(&policy, Write, path), "{path}");
    }
    let ordinary = "SORT_KEY CACHE_KEY GIT_CONFIG_KEY_0 PWD OLDPWD PATH GOPATH GOPRIVATE GOAUTH MAX_TOKENS TOKEN_LIMIT \
                    TOKENIZERS_PARALLELISM SSH_AUTH_SOCK SSH_ASKPASS GIT_AUTHOR_NAME SECRETARY PASSWORD_STORE_DIR KEYMAP";
    for name in ordinary.split_whitespace() {
        assert!(policy.variable(name).is_ok(), "{name}");
    }
    let secret = "OPENAI_API_KEY api_key NPM_TOKEN AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SESSION_TOKEN PGPASSWORD \
                  MYSQL_PWD DB_PASS SECRET_KEY_BASE CLIENT_SECRET SSH_PRIVATE_KEY DATABASE_URL RAILS_MASTER_KEY";
    for name in secret.split_whitespace() {
        assert!(policy.variable(name).is_err(), "{name}");
    }
}

#[test]
fn a_presets_file_loads_as_a_users_file_would() {
    let from_file = policy(format!(
        "extends: open\n{}",
        include_str!("../../../presets/guards.yaml")
    ));
    let rules = |policy: &Policy| {
        policy
            .denied_paths
            .iter()
            .map(|rule| (rule.pattern.clone(), rule.hint.clone()))
            .collect::<Vec<_>>()
    };
    assert_eq!(rules(&from_file), rules(&preset("locked")));
}

#[test]
fn a_preset_rule_names_its_file_and_line() {
    let policy = preset("develop");
    let rule = policy
        .denied_paths
        .iter()
        .find(|rule| rule.text == "~/.aws")
        .unwrap();
    let line = include_str!("../../../presets/guards.yaml")
        .lines()
        .position(|line| line.ends_with("~/.aws"))
        .unwrap();
    assert_eq!(
        rule.origin.to_string(),
        format!("preset guards:{}", line + 1)
    );
}
