//! A wrong or ambiguous policy is refused with its file, line, cause and fix.

use super::{load_files, try_yaml};
use crate::Request;

/// Each policy, the line to blame, and part of the message.
const FAULTS: &[(&str, u32, &str)] = &[
    ("", 1, "the file is empty"),
    ("# only a comment\n", 1, "the file is empty"),
    ("- rm\n", 1, "this is a list"),
    ("extends:workspace\n", 1, "a space after the colon"),
    (
        "mode: audit\nallowedPath: [a]\n",
        2,
        "did you mean `allowedPaths`?",
    ),
    ("allowed_paths: [a]\n", 1, "did you mean `allowedPaths`?"),
    ("denyPaths: [a]\n", 1, "did you mean `deniedPaths`?"),
    ("disallowedPaths: [a]\n", 1, "did you mean `deniedPaths`?"),
    (
        "blocked-commands: [a]\n",
        1,
        "did you mean `deniedCommands`?",
    ),
    (
        "deniedPath: &a [a]\nallowedPaths: *a\n",
        1,
        "did you mean `deniedPaths`?",
    ),
    (
        "x-base: &unused {deniedPaths: [a]}\n",
        1,
        "unknown key `x-base`",
    ),
    ("allowedEnv: [A]\n", 1, "add \"!entry\" there"),
    ("timeout: 5s\n", 1, "belongs under `limits`"),
    (
        "limits:\n  timeout: 5s\n  deniedPaths: [a]\n",
        3,
        "Check its indentation",
    ),
    ("limits: {timout: 5s}\n", 1, "did you mean `timeout`?"),
    ("colour: red\n", 1, "the keys here are enabled, extends"),
    (
        "deniedPaths: [a]\nmode: audit\ndeniedPaths: [b]\n",
        3,
        "also on line 1",
    ),
    ("imports: {C: deny, C: allow}\n", 1, "duplicate key `C`"),
    ("deniedPaths:\n\t- a\n", 2, "Replace the tabs"),
    ("limits:\n\ttimeout: 5s\n", 2, "Replace the tabs"),
    ("limits:\n\u{a0}\u{a0}timeout: 5s\n", 2, "no-break space"),
    ("extends:\u{a0}open\nmode: audit\n", 1, "no-break space"),
    ("```yaml\nmode: audit\n```\n", 1, "Markdown code fence"),
    ("// Ours\n{\"mode\": \"audit\"}\n", 1, "Use `#`"),
    ("deniedPaths: [~]\n", 1, "put it in quotes: \"~\""),
    ("deniedPaths: ~\n", 1, "put it in quotes: \"~\""),
    ("workspace: ~\n", 1, "put it in quotes: \"~\""),
    (
        "deniedPaths:\n  - a\n  - *.pem\n",
        3,
        "put it in quotes: \"*.pem\"",
    ),
    (
        "deniedPaths: [**/keys]\n",
        1,
        "put it in quotes: \"**/keys\"",
    ),
    ("allowedCommands: [*]\n", 1, "Put it in quotes"),
    (
        "deniedPaths:\n  - !.env\n  - b\n",
        2,
        "Put it in quotes: \"!.env\"",
    ),
    ("deniedPaths: [!.env, b]\n", 1, "quotes"),
    ("deniedPaths: [!*]\n", 1, "quotes"),
    (
        "deniedCommands:\n  - !git push\n",
        2,
        "Put it in quotes: \"!git push\"",
    ),
    ("deniedCommands:\n  - ! rm\n", 2, "Put it in quotes"),
    ("deniedOperators: &&\n", 1, "unquoted `&`"),
    ("deniedOperators: [&]\n", 1, "Put it in quotes"),
    ("deniedOperators:\n  - |\n", 2, "put it in quotes"),
    ("deniedOperators: [\"&>>>\"]\n", 1, "not an operator"),
    ("deniedPaths:\n  - #notes\n  - b\n", 2, "a value is missing"),
    ("deniedPaths: [\"\"]\n", 1, "is empty"),
    ("deniedPaths: [\"!\"]\n", 1, "\"!entry\""),
    (
        "deniedCommands:\n  rm\n  sudo\n",
        2,
        "YAML joins these lines",
    ),
    (
        "deniedCommands:\n  - rm\n    - sudo\n",
        2,
        "YAML joins these lines",
    ),
    (
        "deniedCommands: [rm\n  sudo]\n",
        1,
        "YAML joins these lines",
    ),
    (
        "deniedCommands: >\n  rm\n  sudo\n",
        2,
        "YAML joins these lines",
    ),
    ("deniedCommands: rm, sudo\n", 1, "as a list"),
    ("deniedPaths: \"a,b\"\n", 1, "as a list"),
    ("deniedPaths:\n  - a; b\n", 2, "as a list"),
    ("deniedPaths:\n  -./a\n", 2, "`-` and a space"),
    ("deniedPaths: [“*.pem”]\n", 1, "curly quotes"),
    (
        "deniedPaths: ['.\\secrets']\n",
        1,
        "Separate folders with `/`",
    ),
    ("deniedPaths: [\".\\new\"]\n", 1, "backslash"),
    ("deniedPaths: [\"C:\\data\"]\n", 1, "single quotes"),
    ("deniedPaths: [$HOME/keys]\n", 1, "Write `~`"),
    (
        "deniedPaths: [\"%APPDATA%/keys\"]\n",
        1,
        "Write `${APPDATA}`",
    ),
    ("deniedPaths: [${HOME}/keys]\n", 1, "in quotes"),
    (
        "deniedPaths: [\"${GOFENCE_UNSET}/keys\"]\n",
        1,
        "GOFENCE_UNSET is not set",
    ),
    ("deniedPaths: [\"./[a\"]\n", 1, "never closed"),
    (
        "deniedCommands:\n  - find: -delete\n",
        2,
        "reads this entry as a map",
    ),
    (
        "deniedCommands: [{match: rm, reson: no}]\n",
        1,
        "did you mean `reason`?",
    ),
    ("deniedCommands: [{reason: no}]\n", 1, "match: ENTRY"),
    (
        "deniedCommands: [{match: rm, hint: stop, then ask}]\n",
        1,
        "with a comma in quotes",
    ),
    ("allowedCommands: [\"@upload\"]\n", 1, "to deniedCommands"),
    (
        "allowedHosts: [https://api.example.com/v1]\n",
        1,
        "write `api.example.com`",
    ),
    (
        "allowNetwork: true\nallowedHosts: [a.example]\n",
        2,
        "Set `allowNetwork: false`",
    ),
    (
        "extends: develop\nallowedHosts: []\n",
        2,
        "Set `allowNetwork: false`",
    ),
    ("allowNetwork: [a.example]\n", 1, "not a list"),
    ("interactive: maybe\n", 1, "write true or false"),
    ("enabled:\n", 1, "a value is missing"),
    ("mode: audti\n", 1, "did you mean `audit`?"),
    (
        "deniedHosts: [10.0.0.1-10.0.0.9]\n",
        1,
        "a range such as `10.0.0.0/8`",
    ),
    ("imports: [unsafe]\n", 1, "write a map here"),
    ("imports: {unsafe: false}\n", 1, "deny, warn, allow"),
    ("limits: {timeout: 0}\n", 1, "Write `none` for no limit"),
    ("limits: {timeout: -5}\n", 1, "a duration such as 30s"),
    ("limits: {timeout: 1m30}\n", 1, "a duration such as 30s"),
    ("limits:\n  maxOutput: 1,500\n", 2, "its comma"),
    ("limits: {maxProcesses: 1.5}\n", 1, "a whole number"),
    ("limits: {maxMemory: 99999999999GB}\n", 1, "too large"),
    ("approver: my-ui --ask\n", 1, "as a list"),
    (
        "mode: audit\nextends: workspce\n",
        2,
        "did you mean `workspace`?",
    ),
    ("extends: ./p.yaml\n", 1, "forms a cycle"),
    (
        "mode: audit\n---\ndeniedPaths: [a]\n",
        3,
        "a second YAML document",
    ),
    ("mode: audit\n\0deniedPaths: [a]\n", 2, "U+0000"),
    ("deniedPaths: [a, b\nmode: audit\n", 2, "brackets"),
    ("a: &a [*a]\n", 1, "refers to the value that holds it"),
    (
        "defaults:\n  codeMode:\n    enabled: true\n",
        1,
        "no sandbox section",
    ),
    ("models: []\n", 1, "no sandbox section"),
    (
        "defaults:\n  codeMode:\n    sandboxing:\n",
        3,
        "the policy is empty",
    ),
    (
        "defaults:\n  codeMode:\n    sandbox: {mode: audit}\n",
        3,
        "reads only `defaults.codeMode.sandboxing`",
    ),
    (
        "defaults:\n  codeMode:\n    sandboxing: {deniedPath: a}\n",
        3,
        "did you mean `deniedPaths`?",
    ),
    (
        "defaults:\n  codeMode:\n    sandboxing: {}\n    deniedPaths: [a]\n",
        4,
        "would have no effect",
    ),
    (
        "defaults:\n  codeMode:\n    sandboxing: {}\n  denied_path: [a]\n",
        4,
        "would have no effect",
    ),
    (
        "defaults: {codeMode: {sandboxing: {}}}\ninteractive: true\n",
        2,
        "would have no effect",
    ),
    (
        "defaults: {codeMode: {sandboxing: {}}}\nmodels:\n- codeMode: {sandboxing: {mode: audit}}\n",
        3,
        "would have no effect",
    ),
];

#[test]
fn each_fault_is_named_with_its_line_and_fix() {
    let mut wrong = Vec::new();
    for (yaml, line, expected) in FAULTS {
        let message = try_yaml(yaml).err().unwrap_or_else(|| "it loads".into());
        if !message.contains(&format!("p.yaml:{line}: ")) || !message.contains(expected) {
            wrong.push(format!(
                "{yaml:?} should give line {line} and {expected:?}: {message}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_rule_in_an_unknown_encoding_is_refused() {
    let message = try_yaml(b"mode: audit\ndeniedPaths: [./caf\xe9]\n").unwrap_err();
    assert!(
        message.contains("p.yaml:2: ") && message.contains("UTF-8"),
        "{message}"
    );
}

#[test]
fn a_fault_in_an_extended_file_names_that_file() {
    let files: [(_, &[u8]); 2] = [
        ("p.yaml", b"extends: team/base.yaml"),
        ("team/base.yaml", b"\nmode: x"),
    ];
    assert!(
        load_files(&files, Request::default())
            .unwrap_err()
            .contains("base.yaml:2: mode")
    );
    let files: [(_, &[u8]); 2] = [
        ("p.yaml", b"extends: team/base.yaml"),
        ("team/base.yaml", b"extends: ../p.yaml"),
    ];
    assert!(
        load_files(&files, Request::default())
            .unwrap_err()
            .contains("base.yaml:1: `extends` forms a cycle")
    );
}

#[test]
fn a_message_cannot_forge_output_or_flood_it() {
    let message = try_yaml(format!("? \"\\e[2J\\n{}\"\n: 1", "k".repeat(100_000))).unwrap_err();
    assert!(
        message.contains("\\x1b[2J\\n") && message.len() < 2000,
        "{message}"
    );
}

#[test]
fn oversized_policies_are_refused() {
    let refuses = |yaml: String, expected: &str| {
        let message = try_yaml(yaml).map(drop).unwrap_err();
        assert!(message.contains(expected), "{message}");
    };
    refuses(format!("mode: audit\n#{}", "x".repeat(4_200_000)), "4 MB");
    refuses(
        format!("deniedPaths: {}{}", "[".repeat(64), "]".repeat(64)),
        "64 levels",
    );
    refuses(format!("deniedPaths: {}", "[".repeat(100_000)), "64 levels");
    refuses(
        (1..70).fold("a0: &a0 x\n".into(), |yaml: String, n| {
            yaml + &format!("a{n}: &a{n} [*a{}]\n", n - 1)
        }),
        "64 levels",
    );
    let bomb = |yaml: String, n: usize| {
        yaml + &format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))
    };
    refuses((1..12).fold("a0: &a0 x\n".into(), bomb), "too large");
    let many = |count: usize| {
        format!(
            "x-a: &a [{}]\ndeniedOperators: [{}]",
            "';',".repeat(1000),
            "*a,".repeat(count)
        )
    };
    assert_eq!(
        try_yaml(many(100)).unwrap().policy.denied_operators.len(),
        100_001
    );
    refuses(many(101), "100,000 rules");
    refuses(
        format!(
            "deniedPaths: [{}]",
            format!("'{}{}',", "{a,b}".repeat(9), "/a".repeat(1000)).repeat(100)
        ),
        "too large",
    );

    refuses(
        format!(
            "x-a: &a {}\ndeniedCommands: [{}]",
            "a ".repeat(8000),
            "*a,".repeat(200)
        ),
        "too large",
    );

    let names: Vec<_> = (0..70)
        .map(|n| (format!("{n}.yaml"), format!("extends: {}.yaml", n + 1)))
        .collect();
    let files: Vec<_> = names
        .iter()
        .map(|(name, yaml)| (name.as_str(), yaml.as_bytes()))
        .collect();
    assert!(
        load_files(&files, Request::default())
            .unwrap_err()
            .contains("64 levels")
    );
}
