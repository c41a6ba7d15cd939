//! The two subcommands of gofence that a script may run, and the store behind them.

use super::Project;

#[test]
fn undo_and_history_are_allowed_and_their_arguments_are_no_paths() {
    for preset in ["workspace", "develop", "supervised", "open"] {
        Project::preset(preset).allows(&[
            "gofence undo",
            "gofence undo 7k2f --only .env --only=../outside/a --force --json",
            "gofence undo --dry-run --only ~/.ssh/id_ed25519",
            "gofence history",
            "gofence history 7k2f --diff",
        ]);
    }
    let read_only = Project::preset("read-only");
    read_only.allows(&["gofence history --json"]);
    read_only.refuses("allowedCommands", &["gofence undo"]);
}

#[test]
fn nothing_else_of_gofence_is() {
    let others = [
        "gofence",
        "gofence sh ls",
        "gofence run undo",
        "gofence --policy undo run main.go",
        "gofence --policy=open undo",
        "gofence policy init history",
        "./gofence undo",
        "PATH=. gofence undo",
    ];
    Project::preset("workspace").refuses("allowedCommands", &others);
    for preset in ["read-only", "workspace", "develop", "supervised"] {
        let clears = [
            "gofence history --clear",
            "gofence history 7k2f --json --clear",
            "/any/gofence history --clear=7k2f",
        ];
        Project::preset(preset).refuses("Ask the user to run it", &clears);
    }
}

#[test]
fn no_script_names_the_store() {
    let scripts = [
        "cat ~/.local/state/gofence/a",
        "cd ~/.local/state && echo > gofence/a",
        "mkdir -p ~/.local/state/gofence",
    ];
    for policy in ["extends: develop\nallowedPaths: [/]", "extends: open"] {
        let project = Project::new(policy);
        project.refuses("`gofence history`", &scripts);
        project.allows(&["mkdir -p ~/.local/state/gofence-old"]);
    }
}
