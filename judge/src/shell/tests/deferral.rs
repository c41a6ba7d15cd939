//! When `allowUnknownTargets` holds. What it then lets pass is in `testdata/commands/agent.txt`.

use std::fs;

use super::{Project, all_cases, messages};

const TARGETS: &[&str] = &[
    "echo x > \"log-$(date +%F)\"",
    "ls | xargs touch",
    "cd \"$(cat dir)\" && touch x",
];
const CODE: &[&str] = &[
    "$PYTHON x.py",
    "git \"$(cat verb)\"",
    "eval \"$(pyenv init -)\"",
    "cat build.sh | sh",
    "xargs -I{} sh -c 'wc {}'",
    "sed \"$(cat edit.sed)\" README.md",
];

#[test]
fn nothing_is_left_to_a_supervisor_that_is_not_known_to_run() {
    let scripts = [TARGETS, CODE].concat();
    Project::preset("agent").supervised().allows(&scripts);
    let agent = Project::preset("agent");
    agent.refuses("needs a supervisor", &scripts);
    agent.refuses("in deniedPaths", &["node --env-file=.env app.js"]);
    agent.refuses("@hidden-command", &["GIT_PAGER=less git log"]);
    agent.refuses("allowedPaths", &["cd /gofence-missing && touch x"]);
    agent.allows(&["bash <<'EOF'\ntouch x\nEOF", "eval 'touch x'"]);
    Project::new("extends: agent\nconfinement: off").refuses("confinement: off", &scripts);
}

#[test]
fn a_supervisor_changes_nothing_without_the_key() {
    for preset in ["workspace", "develop"] {
        // A preset's own entry for this one command does count on a supervisor.
        let alone = Project::new(&format!(
            "extends: {preset}\nallowedCommands: [gofence edit]"
        ));
        let cases = all_cases();
        let verdicts = |project: &Project| {
            Vec::from_iter(cases.iter().map(|it| messages(&project.script(&it.script))))
        };
        assert_eq!(verdicts(&alone), verdicts(&alone.supervised()));
    }
    let scripts = [TARGETS, CODE].concat();
    let without = Project::new("extends: agent\nallowUnknownTargets: false");
    without.supervised().refuses("denied", &scripts);
}

#[test]
fn unknown_code_would_get_past_an_allow_list() {
    for policy in [
        "extends: workspace\nallowUnknownTargets: true",
        "extends: agent\nallowedCommands: ['!make']",
    ] {
        let project = Project::new(policy).supervised();
        project.allows(TARGETS);
        project.refuses("denied", CODE);
    }
}

#[test]
fn the_users_own_entry_for_hidden_commands_holds() {
    let project = Project::new("extends: agent\ndeniedCommands: ['@hidden-command']");
    let scripts = ["GIT_PAGER=less git log"];
    project.supervised().refuses("@hidden-command", &scripts);
}

#[test]
fn a_sourced_file_sets_the_variables_that_it_assigns_to() {
    let project = Project::preset("agent").supervised();
    let settings = "\u{feff}BUILD=out\r\nexport CACHE=\"$PWD/c\"\r\nEMPTY=\r\n# OLD=old\r\n";
    fs::write(project.fence.workspace().join("settings.sh"), settings).unwrap();
    project.allows(&[". ./settings.sh; rm -rf \"$BUILD/x\" \"$CACHE/x\""]);
    project.refuses(
        "not set",
        &[
            ". ./settings.sh; rm -rf \"$BIULD/x\"",
            ". ./settings.sh; rm -rf \"$EMPTY/x\"",
            ". ./settings.sh; rm -rf \"$OLD/x\"",
            ". ./settings.sh; unset BUILD; rm -rf \"$BUILD/x\"",
            "rm -rf \"$BUILD/x\"; . ./settings.sh",
            "(. ./settings.sh); rm -rf \"$BUILD/x\"",
        ],
    );
}

#[test]
fn the_presets_entry_for_gofence_edit_needs_a_supervisor() {
    let scripts = [
        "gofence edit changes.xml",
        "timeout 5 gofence edit < changes.xml",
    ];
    Project::preset("workspace").supervised().allows(&scripts);
    Project::preset("workspace").refuses("only where a supervisor", &scripts);
    Project::preset("develop").allows(&scripts);
    let read_only = Project::preset("read-only").supervised();
    read_only.refuses("allowedCommands", &scripts);
}
