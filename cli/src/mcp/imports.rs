//! Turns the compiler's `undefined: strings` into the import line to add.

use std::collections::BTreeSet;

use tokio::process::Command;

/// Of the packages that share a name, the one that is usually meant.
const USUAL: [&str; 4] = [
    "math/rand",
    "text/template",
    "text/scanner",
    "runtime/pprof",
];

/// Advice on the standard imports that `code` lacks; empty if `errors` show none.
pub async fn advice(code: &str, errors: &str) -> String {
    let undefined: BTreeSet<_> = errors
        .lines()
        .filter_map(|line| Some(line.split_once(": undefined: ")?.1))
        .collect();
    if undefined.is_empty() {
        return String::new();
    }
    let packages = standard_packages().await;
    let line = |name: &&str| import_line(name, &packages);
    let qualifiers = qualifiers(code);
    let missing: String = qualifiers
        .intersection(&undefined)
        .filter_map(line)
        .collect();
    if missing.is_empty() {
        return missing;
    }
    let mut advice = format!("\nImports are missing. Add below `package main`:{missing}");
    // The compiler stops at ten errors, which one missing import can use up.
    if errors.contains("too many errors") {
        let is_imported = |name: &str| {
            code.contains(&format!("\"{name}\"")) || code.contains(&format!("/{name}\""))
        };
        let others = qualifiers.difference(&undefined);
        let unimported = others.filter(|name| !is_imported(name));
        let likely: String = unimported.filter_map(line).collect();
        if !likely.is_empty() {
            advice += &format!(
                "\nThe compiler stopped early. Unless they name variables, also add:{likely}"
            );
        }
    }
    advice
}

/// The names that stand before `.Exported`.
fn qualifiers(code: &str) -> BTreeSet<&str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
        .filter_map(|chain| chain.trim_start_matches('.').split_once('.'))
        .filter(|(_, member)| member.starts_with(char::is_uppercase))
        .map(|(name, _)| name)
        .collect()
}

fn import_line(name: &str, packages: &str) -> Option<String> {
    let is_private = |part| part == "internal" || part == "vendor";
    let mut paths: Vec<_> = packages
        .lines()
        .filter(|path| !path.split('/').any(is_private))
        .filter(|path| path.rsplit('/').next() == Some(name))
        .collect();
    paths.sort_by_key(|path| !USUAL.contains(path));
    let line = format!("\nimport \"{}\"", paths.join("\" // or \""));
    (!paths.is_empty()).then_some(line)
}

/// One import path a line, from the Go that is installed.
async fn standard_packages() -> String {
    let Ok(mut go) = gofence_toolexec::go_command().map(Command::from) else {
        return String::new();
    };
    go.args(["list", "-e", "-find", "std"])
        .env("GO111MODULE", "off")
        .env("GOFLAGS", "");
    let listed = go.kill_on_drop(true).output().await;
    listed
        .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
        .unwrap_or_default()
}
