//! The cases in `testdata/commands`.

use super::{Case, Project, cases_of, corpus, labelled, messages};

fn assert_all_hold(preset: &str, cases: &[Case]) {
    let project = Project::preset(preset).supervised();
    let fault = |case: &Case| {
        let findings = project.script(&case.script);
        let messages = messages(&findings);
        let holds = case
            .refusal
            .as_ref()
            .map_or(messages.is_empty(), |reason| messages.contains(reason));
        let advises = findings
            .denials
            .iter()
            .all(|denial| !denial.reason.is_empty() && !denial.hint.is_empty());
        (!holds || !advises).then(|| {
            format!(
                "{}\n  wanted {:?}, got {messages:?}\n",
                case.script, case.refusal
            )
        })
    };
    let faults: String = cases.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{faults}");
    assert!(
        cases.iter().any(|case| case.refusal.is_some())
            && cases.iter().any(|case| case.refusal.is_none())
    );
}

#[test]
fn the_corpus_holds() {
    assert_all_hold("workspace", &corpus());
}

#[test]
fn the_workspace_cases_hold() {
    assert_all_hold("workspace", &cases_of("workspace"));
}

#[test]
fn the_develop_cases_hold() {
    assert_all_hold("develop", &cases_of("develop"));
}

#[test]
fn the_agent_corpus_holds() {
    assert_all_hold("agent", &labelled("agent.jsonl"));
}

#[test]
fn the_effects_cases_hold() {
    assert_all_hold("agent", &cases_of("effects"));
}

#[test]
fn the_agent_cases_hold() {
    assert_all_hold("agent", &cases_of("agent"));
}

#[test]
fn the_read_only_cases_hold() {
    assert_all_hold("read-only", &cases_of("read-only"));
}

#[test]
fn a_program_that_starts_bash_gets_the_same_verdict_as_the_script() {
    let project = Project::preset("workspace");
    for case in corpus().iter().chain(&cases_of("workspace")) {
        let started = project.command(&["/bin/bash", "-c", &case.script], &[]);
        let runs_nothing = started.commands.len() == 1;
        assert!(
            runs_nothing || started.denials == project.script(&case.script).denials,
            "{}",
            case.script
        );
        assert!(
            case.refusal.is_none() || !started.denials.is_empty(),
            "{}",
            case.script
        );
    }
}

#[test]
fn the_open_preset_judges_nothing_and_locked_allows_nothing() {
    let (open, locked) = (Project::preset("open"), Project::preset("locked"));
    for case in corpus() {
        open.allows(&[&case.script]);
        locked.refuses("denied", &[&case.script]);
    }
}
