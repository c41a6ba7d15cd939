//! Other spellings of a policy read like the clean one.

use super::{policy, try_yaml};
use crate::authoring::show;

const CLEAN: &str = "\
extends: workspace
deniedPaths: [./données, \"*.pem\"]
deniedCommands: [rm]
allowSignals: true
limits: {timeout: 90s, maxOutput: 2MB}
";

#[track_caller]
fn assert_reads_like_clean(yaml: impl AsRef<[u8]>) {
    let loaded = try_yaml(&yaml).unwrap();
    assert_eq!(
        show(&loaded.policy),
        show(&policy(CLEAN)),
        "{}",
        String::from_utf8_lossy(yaml.as_ref())
    );
    assert_eq!(loaded.warnings, [""; 0]);
}

#[test]
fn the_clean_file_means_what_it_says() {
    let policy = policy(CLEAN);
    assert_eq!(
        policy
            .denied_paths
            .iter()
            .rev()
            .take(2)
            .map(|rule| &rule.text)
            .collect::<Vec<_>>(),
        ["*.pem", "./données"]
    );
    assert_eq!(policy.denied_commands.last().unwrap().text, "rm");
    assert!(policy.allow_signals);
    assert_eq!(
        (
            policy.limits.timeout.unwrap().as_secs(),
            policy.limits.max_output
        ),
        (90, Some(2_000_000))
    );
}

#[test]
fn encodings_and_line_ends() {
    for text in [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
    ] {
        for text in [format!("\u{feff}{text}"), text] {
            assert_reads_like_clean(&text);
            assert_reads_like_clean(
                text.encode_utf16()
                    .flat_map(u16::to_le_bytes)
                    .collect::<Vec<_>>(),
            );
            assert_reads_like_clean(
                text.encode_utf16()
                    .flat_map(u16::to_be_bytes)
                    .collect::<Vec<_>>(),
            );
        }
    }
    assert!(policy(b"# Caf\xe9, in a Windows code page\nallowSignals: true").allow_signals);
    assert!(policy(b"allowSignals: true # caf\xe9").allow_signals);
    assert_reads_like_clean([b"# caf\xe9\n", CLEAN.as_bytes()].concat());
    for lost in [
        &b"deniedPaths: ['a #\xe9']"[..],
        b"workspace: \xe9",
        b"imports: {\xe9: deny}",
    ] {
        let message = try_yaml([b"# caf\xe9\n", lost].concat()).unwrap_err();
        assert!(
            message.contains("p.yaml:2: this line is not valid UTF-8"),
            "{message}"
        );
    }
}

#[test]
fn other_spellings_of_values() {
    let changes = [
        ("true", "yes"),
        ("true", "On"),
        ("true", "\"TRUE\""),
        ("[rm]", "rm"),
        ("[rm]", "\n- rm"),
        ("[rm]", "[\" rm \",]"),
        ("[rm]", "[{match: rm}]"),
        ("[rm]", "[!!str rm]"),
        ("[rm]", "|\n  rm"),
        ("./données", "./données/"),
        ("90s", "90"),
        ("90s", "1m30s"),
        ("90s", "1.5 min"),
        ("90s", "'90 seconds'"),
        ("2MB", "2 MB"),
        ("2MB", "2mb"),
        ("2MB", "2_000_000"),
        ("extends", "---\n$schema: ./gofence.schema.json\nextends"),
        ("2MB}\n", "2MB}\n---\n"),
        ("2MB}\n", "2MB}\nallowedHosts: []\nimports:\n"),
        ("allowSignals: ", "allowSignals:\t"),
    ];
    for (clean, other) in changes {
        assert_reads_like_clean(CLEAN.replace(clean, other));
    }
}

#[test]
fn json() {
    let value = serde_json::json!({
        "extends": "workspace", "deniedPaths": ["./données", "*.pem"], "deniedCommands": ["rm"],
        "allowSignals": true, "limits": {"timeout": 90, "maxOutput": 2_000_000},
    });
    assert_reads_like_clean(value.to_string());
    assert_reads_like_clean(
        value
            .to_string()
            .replace('é', "\\u00e9")
            .replace('/', "\\/"),
    );
    assert_reads_like_clean(format!("{value:#}").replace("  ", "\t"));
}

#[test]
fn anchors_and_merge_keys() {
    let indented = CLEAN.replace('\n', "\n  ");
    assert_reads_like_clean(format!("base: &base\n  {indented}\n<<: *base\n"));
    assert_reads_like_clean(format!(
        "x-keys: &keys [\"*.pem\"]\n{}",
        CLEAN.replace("\"*.pem\"", "*keys")
    ));
    assert_reads_like_clean(format!(
        "<<: [{{allowSignals: false}}, {{mode: enforce}}]\n{CLEAN}"
    ));
}

#[test]
fn a_harness_config() {
    let section = CLEAN.replace('\n', "\n      ");
    let rest = "version: \"1.0\"\nmodels:\n  - {ref: a, mode: chat, key: !env KEY}\nmcpServers:\n  sandbox: {allowedPaths: [x]}\n";
    assert_reads_like_clean(format!(
        "{rest}defaults:\n  timeout: 5m\n  codeMode:\n    enabled: true\n    sandboxing:\n      {section}"
    ));
    let shared = format!("sandbox: &shared\n      {section}\n");
    assert_reads_like_clean(format!(
        "{shared}defaults: {{codeMode: {{sandboxing: *shared}}}}"
    ));
    assert_reads_like_clean(format!(
        "{shared}defaults: {{codeMode: &code {{sandboxing: {{<<: *shared}}}}}}\nmodels: [{{codeMode: *code}}]"
    ));
}
