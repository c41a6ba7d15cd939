//! The parser finds the same commands as shfmt, which only parses what it is given.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::all_cases;
use super::generated::{mutants, runner};
use crate::shell::parse::parse;
use crate::shell::syntax::{self, Assigned, Assignment, Form, List, Part, Redirect, Word};

/// Each simple command's words: plain ones as they are, and any other as `?`.
type Commands = Vec<Vec<String>>;

fn plain(text: Option<&str>) -> String {
    text.filter(|text| !text.contains(['\\', '$', '[']))
        .unwrap_or("?")
        .to_owned()
}

fn theirs(script: &str) -> Option<Commands> {
    let mut shfmt = Command::new("shfmt");
    shfmt
        .args(["--to-json", "-ln", "bash"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut shfmt = shfmt.spawn().expect("shfmt is on the PATH");
    shfmt
        .stdin
        .take()
        .unwrap()
        .write_all(script.as_bytes())
        .unwrap();
    let mut commands = Vec::new();
    let json = shfmt.wait_with_output().unwrap().stdout;
    let mut json = serde_json::Deserializer::from_slice(&json);
    json.disable_recursion_limit();
    calls(&json.into_iter().next()?.ok()?, &mut commands);
    Some(commands)
}

fn calls(node: &Value, commands: &mut Commands) {
    if let Some(words) = node["Args"]
        .as_array()
        .filter(|_| node["Type"] == "CallExpr")
    {
        let word = |word: &Value| match word["Parts"].as_array().map(Vec::as_slice) {
            Some([part]) if part["Type"] == "Lit" => plain(part["Value"].as_str()),
            _ => plain(None),
        };
        commands.push(words.iter().map(word).collect());
    }
    let children = node
        .as_array()
        .into_iter()
        .flatten()
        .chain(node.as_object().into_iter().flat_map(|it| it.values()));
    children.for_each(|child| calls(child, commands));
}

#[derive(Default)]
struct Ours(Commands);

impl Ours {
    fn list(&mut self, list: &List) {
        let pipelines = list
            .iter()
            .flat_map(|it| it.rest.iter().map(|(_, next)| next).chain([&it.first]));
        pipelines
            .flat_map(|pipeline| &pipeline.stages)
            .for_each(|command| self.command(command));
    }

    fn command(&mut self, command: &syntax::Command) {
        for redirect in &command.redirects {
            match redirect {
                Redirect::Read(it)
                | Redirect::Write(it)
                | Redirect::Duplicate(it)
                | Redirect::Text(it) => self.words([it]),
                Redirect::Document(body) => self.parts(body.get().unwrap()),
            }
        }
        match &command.form {
            Form::Simple(simple) => {
                // To shfmt these are syntax, not calls.
                let is_call = |name: &Word| {
                    !["export", "local", "declare", "let", "time"].contains(&&*name.source)
                };
                if simple.words.first().is_some_and(is_call) {
                    self.0
                        .push(simple.words.iter().map(|word| plain(word.bare())).collect());
                }
                simple
                    .assignments
                    .iter()
                    .for_each(|assignment| self.assignment(assignment));
                self.words(&simple.words);
            }
            Form::Subshell(list) | Form::Group(list) => self.list(list),
            Form::If {
                branches,
                otherwise,
            } => {
                branches
                    .iter()
                    .flat_map(|(test, body)| [test, body])
                    .chain(otherwise)
                    .for_each(|it| self.list(it));
            }
            Form::While { condition, body } => [condition, body]
                .into_iter()
                .for_each(|list| self.list(list)),
            Form::For { items, body, .. } => {
                self.words(items.iter().flatten());
                self.list(body);
            }
            Form::ArithmeticFor { header, body } => {
                self.parts(header);
                self.list(body);
            }
            Form::Case { subject, arms } => {
                self.words(arms.iter().flat_map(|arm| &arm.patterns).chain([subject]));
                arms.iter().for_each(|arm| self.list(&arm.body));
            }
            Form::Function(function) => self.command(&function.body),
            Form::Test(words) => self.words(words),
            Form::Arithmetic(parts) => self.parts(parts),
        }
    }

    fn assignment(&mut self, assignment: &Assignment) {
        assignment.index.iter().for_each(|index| self.parts(index));
        match &assignment.value {
            Assigned::Scalar(word) => self.words([word]),
            Assigned::Array(words) => self.words(words),
        }
    }

    fn words<'a>(&mut self, words: impl IntoIterator<Item = &'a Word>) {
        words.into_iter().for_each(|word| self.parts(&word.parts));
    }

    fn parts(&mut self, parts: &[Part]) {
        for part in parts {
            match part {
                Part::Bare(_) | Part::Quoted(_) => {}
                Part::Parameter { parameter, .. } => {
                    parameter
                        .index
                        .iter()
                        .chain([&parameter.operand])
                        .for_each(|parts| self.parts(parts));
                }
                Part::Substitution { list, .. } | Part::Process(list) => self.list(list),
                Part::Arithmetic(parts) => self.parts(parts),
                Part::Assignment(assignment) => self.assignment(assignment),
            }
        }
    }
}

#[test]
#[ignore = "needs shfmt"]
fn the_commands_found_agree_with_shfmt() {
    let (mut compared, mut faults) = (0, String::new());
    for case in all_cases().iter().filter(|case| !differs(&case.script)) {
        let Ok(script) = parse(&case.script, 0, Default::default()) else {
            continue;
        };
        let mut ours = Ours::default();
        ours.list(&script.list);
        let mut theirs = theirs(&case.script);
        theirs
            .iter_mut()
            .chain([&mut ours.0])
            .for_each(|commands| commands.sort());
        compared += 1;
        if theirs.as_ref() != Some(&ours.0) {
            faults += &format!("{}\n  ours {:?}\n  shfmt {theirs:?}\n", case.script, ours.0);
        }
    }
    assert!(faults.is_empty(), "{faults}");
    assert!(compared > 800, "{compared}");
}

#[test]
#[ignore = "needs shfmt"]
fn no_mutation_hides_a_command_that_shfmt_finds() {
    let result = runner(2000).run(&mutants(), |text| {
        let Ok(script) = parse(&text, 0, Default::default()) else {
            return Ok(());
        };
        let mut ours = Ours::default();
        ours.list(&script.list);
        let theirs = theirs(&text)
            .filter(|_| !differs(&text))
            .unwrap_or_default();
        let is_found =
            |name: &String| name == "?" || ours.0.iter().any(|command| command[0] == *name);
        proptest::prop_assert!(
            theirs.iter().all(|command| is_found(&command[0])),
            "{:?} and {theirs:?}",
            ours.0
        );
        Ok(())
    });
    result.unwrap();
}

/// Unlike bash, shfmt takes any `time` for the keyword, reads on past `EOF)` and continues a comment.
fn differs(script: &str) -> bool {
    ["time -", "EOF)"].iter().any(|text| script.contains(text))
        || script.contains('#') && script.contains("\\\n")
}
