//! An entry that loads and matches nothing gets a warning, and a real name gets none.

use super::try_yaml;
use crate::{Changes, Request, load};

/// A key, entries that match nothing, and entries that look odd but are sound.
#[rustfmt::skip]
const CASES: &[(&str, &[&str], &[&str])] = &[
    (
        "deniedPaths",
        &[
            "Read(./docs/**)", "!Edit(src)", "Write(*)", "WebFetch(domain:a.example)", "read(/etc/*)",
            "domain:a.example", "path=./a", "glob:**/a", "./a:ro", "file:///etc/hosts", "https://a.example",
            "^secrets/", ".*[.]pem$", "./(a|b)", "./@(a)", "./a # keys", "./a #keys", "'./a'", "\"*.pem\"",
            "api.example.com", "*.example.org", "localhost:80", "10.0.0.0/8", "rm -rf", "git push",
            "./pkg/...", "$(pwd)/a", "{{root}}/a", "./a ./b", "./a,", "/src/load", "./caf\u{fffd}",
        ],
        &[
            "./app/(auth)/**", "(auth)", "app/(.)photo", "./Program Files (x86)", "Program Files (x86)",
            "copy(1)", "copy(1).txt", "year=2024/*", "./Issue #12", "C:/Users", "C#", "#notes#", ".*", ".env.*",
            "*.org", "notes.org", "socket.io", "./example.com", "github.com/acme", "./src/+page.svelte",
            "./Bob's files", "c++", "/no-such-folder/a", "./app/[[]...slug]", "./routes/$id.tsx", "~$*",
        ],
    ),
    (
        "deniedCommands",
        &[
            "CI=1 make", "echo >a", "make 2>&1", "cat <a", "cd a; rm", "a&&b", "git push # no", "'git push'",
            "git {push,pull}", "git (push|pull)", "git push$", "git push ...", "rm <file>", "$ rm", "cmd:rm",
            "WebFetch", "mcp__a__b", "./secrets/**",
        ],
        &[
            "make CC=gcc", "find:-exec|-delete", "git:--git-dir=a", "npm run test:unit", "go test ./...", "grep '>a'",
            "find -exec rm {} ;", "'./my tools/run'", "'rm'", "curl https://a.example", "pip install a>=1", "[", ":",
            "git diff HEAD^", "./scripts/*", "@upload", "write",
        ],
    ),
    ("deniedHosts", &["all", "tcp:80", "unix:/run/{a,b}"], &["db", "fe80::1", "[fd00::a]:80", "unix:/run/*"]),
    ("allowedListen", &["a.example:80", "unix:/run/a"], &["localhost:80", "fd00::a", "[fd00::a]:80", "unix:@a", ":80"]),
    ("deniedEnv", &["^AWS", "AWS_.*", "A|B", "%TOKEN%", "env:A", "'A'"], &["ProgramFiles(x86)", "npm_config_//*", "spring.*"]),
];

#[test]
fn only_what_matches_nothing_gets_a_warning() {
    for (key, mistaken, sound) in CASES {
        for entry in mistaken.iter().chain(*sound) {
            let loaded = try_yaml(serde_json::json!({*key: [entry]}).to_string()).unwrap();
            let place = format!("p.yaml:1: {key}: `{entry}`");
            let warned: Vec<_> = loaded
                .warnings
                .iter()
                .map(|text| text.contains(&place))
                .collect();
            let expected: &[bool] = if sound.contains(entry) { &[] } else { &[true] };
            assert_eq!(warned, expected, "{key}: {entry}");
        }
    }
    let warnings = try_yaml("imports: {'^net/.*': deny, 'net/...': warn}")
        .unwrap()
        .warnings;
    assert_eq!(warnings.len(), 1);
}

#[test]
fn a_flag_gets_the_same_warning() {
    let changes = Changes {
        deny_read: vec!["a,Read(./docs/**)".into()],
        ..Changes::default()
    };
    let request = Request {
        policy: Some("workspace".into()),
        changes,
        ..Request::default()
    };
    let warnings = load(&request).unwrap().warnings;
    assert!(matches!(&warnings[..], [text] if text.starts_with("--deny-read: `Read(./docs/**)`")));
}
