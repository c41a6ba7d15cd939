//! The judge's own books: what it has found, how deep it is, and how much work it may still do.

mod advice;
mod builtins;
mod deferral;
mod flow;
mod output;
mod paths;
mod program;
mod refusals;
mod simple;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Operator;
use super::parse::{MAX_DEPTH, ParseError, Tolerance, parse};
use super::state::{State, States, Variable};
use super::syntax::{Function, List};
use crate::command::effects::{Losses, Use, destroys_data};
use crate::command::tools::Dialect;
use crate::command::{Argument, Check, CommandRule, is_exact};
use crate::unknown::Marks;
use crate::{Findings, FoundCommand};
use gofence_policy_core::wording::{STORE, Wording};
use gofence_policy_core::{BoundPolicy, Denial, Kind, Operation, Policy, last_match};

pub(super) type Environment = HashMap<String, String>;

/// Loops, functions and braces let a short script stand for any amount of work, so work is
/// counted. The budget grows with the script's length, and a unit is about a tenth of a microsecond.
const BASE_BUDGET: usize = 4_000_000;
const BUDGET_PER_BYTE: usize = 100;

pub(super) struct Judge<'f> {
    pub fence: &'f BoundPolicy,
    /// Whether a supervisor will judge the run.
    pub supervised: fn(&Policy) -> bool,
    environment: Environment,
    /// The variables that the files sourced so far assign to.
    sourced_names: HashSet<String>,
    /// Whether the script may copy a file only where there is none yet.
    asks_before_copying: bool,
    findings: Findings,
    refused: HashSet<(Operation, String, String)>,
    /// Each command's place in the findings.
    found: HashMap<Vec<String>, usize>,
    judged_paths: HashSet<(Use, PathBuf)>,
    /// The folders that the script has made so far.
    made: HashSet<PathBuf>,
    budget: usize,
    spent: usize,
    depth: usize,
    /// How many commands have been judged.
    runs: usize,
    scope: Scope,
    /// There the paths are another machine's, and only `deniedCommands` holds.
    in_container: bool,
    input: Stream,
    output: Stream,
    /// The here-document or here-string of the current command.
    document: Option<String>,
    /// What the last command printed, if that is known.
    printed: Option<String>,
}

/// What belongs to one shell, and not to the shells that it starts.
#[derive(Default)]
struct Scope {
    is_posix: bool,
    /// Within a command that needs no allow rule of its own.
    launched: bool,
    /// Within a condition, where `set -e` does not hold.
    testing: bool,
    defined: Vec<Rc<Function>>,
    /// By address; `defined` keeps them alive.
    called: HashSet<*const Function>,
    calling: Vec<Rc<Function>>,
    /// How many loops enclose the current command.
    loops: usize,
    /// The variables that the running functions hide, to be put back when they return.
    locals: Vec<(String, Option<Variable>)>,
    jumps: Vec<(Jump, State)>,
    traps: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break,
    Continue,
    /// `break 2` and `continue 2`.
    OuterLoop,
    Return,
}

/// What may be flowing through a pipe.
#[derive(Clone, Copy, Default)]
struct Stream {
    download: bool,
    destroys_data: Losses,
    /// Of the values in the words of the commands that wrote it.
    marks: Marks,
}

impl Stream {
    fn and(self, other: Self) -> Self {
        Self {
            download: self.download || other.download,
            destroys_data: self.destroys_data | other.destroys_data,
            marks: self.marks.and(other.marks),
        }
    }
}

impl<'f> Judge<'f> {
    pub fn new(fence: &'f BoundPolicy, environment: Environment) -> Self {
        Self {
            fence,
            supervised: |_| false,
            environment,
            sourced_names: HashSet::new(),
            asks_before_copying: false,
            findings: Findings::default(),
            refused: HashSet::new(),
            found: HashMap::new(),
            judged_paths: HashSet::new(),
            made: HashSet::new(),
            budget: BASE_BUDGET,
            spent: 0,
            depth: 0,
            runs: 0,
            scope: Scope::default(),
            in_container: false,
            input: Stream::default(),
            output: Stream::default(),
            document: None,
            printed: None,
        }
    }

    /// Whether a submitted text is short enough to be judged.
    pub fn admits(&mut self, text: &str) -> bool {
        self.budget += text.len() * BUDGET_PER_BYTE;
        let length = text.chars().count() as u64;
        let limit = self.fence.policy().limits.max_command_length;
        let Some(limit) = limit.filter(|limit| length > *limit) else {
            return true;
        };
        self.refuse(refusals::excerpt(text), refusals::too_long(length, limit));
        false
    }

    /// Takes `text` for what the script reads.
    pub fn pipe_in(&mut self, text: &str) {
        self.input.destroys_data = destroys_data(text);
    }

    pub fn findings(mut self) -> Findings {
        if self.spent > self.budget {
            self.findings.denials.clear();
            self.refused.clear();
            self.refuse("the script", refusals::TOO_COMPLEX);
        }
        self.findings
            .denials
            .sort_by_key(|denial| denial.kind == Kind::Unlisted);
        self.findings
    }

    /// For a policy whose rules refuse no command. Undo's store is out of reach even so.
    pub fn unjudged(mut self, argv: &[Argument]) -> Findings {
        self.findings.denials.retain(|it| it.rule == STORE.rule);
        self.findings.commands.clear();
        self.found.clear();
        self.record(argv, None, self.fence.policy().allowed_commands.last());
        self.findings
    }

    /// Judges the script of a new shell.
    pub fn script(&mut self, text: &str, dialect: Dialect, state: State) {
        self.asks_before_copying |= paths::asks_before_copying(text);
        let scope = Scope {
            is_posix: self.is_posix(dialect),
            launched: self.scope.launched,
            ..Scope::default()
        };
        let outer = std::mem::replace(&mut self.scope, scope);
        let mut states = self.source(text, vec![state]);
        // What has not run yet may still run: by a trap, or in a way that the judge cannot see.
        let mut judged = 0;
        while self.spend(1) {
            if let Some(trap) = self.scope.traps.pop() {
                self.nested(|judge| judge.source(&trap, states.clone()));
            } else if let Some(function) = self.scope.defined.get(judged).cloned() {
                judged += 1;
                states = self.uncalled(&function, states);
            } else {
                break;
            }
        }
        self.scope = outer;
    }

    /// Judges text that the current shell runs.
    fn source(&mut self, text: &str, states: States) -> States {
        if !self.spend(10 + text.len() * 4) {
            return states;
        }
        let tolerance = Tolerance {
            unknown_parts: self.depth > 0,
            extended_globs: self.fence.policy().allow_unknown_targets,
        };
        match parse(text, self.depth, tolerance) {
            Ok(script) => {
                script.operators.iter().for_each(|it| self.operator(*it));
                if let Some(construct) = script.bash_only {
                    self.needs_bash(construct, text);
                }
                return self.list(&script.list, states);
            }
            Err(ParseError::TooDeep) => self.refuse("the script", refusals::TOO_DEEP),
            // The unknown part may hold what is missing.
            Err(_) if tolerance.unknown_parts && !is_exact(text) => {}
            Err(ParseError::Syntax {
                line,
                problem,
                hint,
            }) => {
                let faulty = text.split('\n').nth(line - 1).filter(|it| !it.is_empty());
                let wording = refusals::syntax(line, &problem, hint);
                self.refuse(refusals::excerpt(faulty.unwrap_or(text)), wording);
            }
        }
        states
    }

    fn operator(&mut self, used: Operator) {
        let rules = &self.fence.policy().denied_operators;
        if let Some(rule) = last_match(rules, |rule| [used, Operator::Any].contains(&rule.pattern))
        {
            let (sign, hint) = used.describe();
            let mut wording = Wording::denied_by("deniedOperators", rule);
            wording.hint = rule.hint.clone().unwrap_or_else(|| hint.into()).into();
            self.refuse(format!("the operator {sign}"), wording);
        }
    }

    fn is_posix(&self, dialect: Dialect) -> bool {
        let is_bash = |file: PathBuf| {
            file.file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with("bash"))
        };
        match dialect {
            Dialect::Bash | Dialect::NearBash => false,
            Dialect::Posix => true,
            // On macOS and under Git for Windows, `sh` is bash by another name.
            Dialect::Sh => {
                cfg!(target_os = "linux") && !std::fs::canonicalize("/bin/sh").is_ok_and(is_bash)
            }
        }
    }

    pub fn needs_bash(&mut self, construct: &str, text: &str) {
        if self.scope.is_posix {
            self.refuse(refusals::excerpt(text), refusals::bash_only(construct));
        }
    }

    pub fn inherited(&self, name: &str, state: &State) -> Option<&str> {
        let value = self.environment.get(name)?;
        (!state.options.without_environment).then_some(value)
    }

    /// Judges a substitution, and gives what it expands to.
    pub fn substituted(&mut self, list: &List, state: &State) -> String {
        let outer = std::mem::take(&mut self.output);
        let known = self.substitution(list, state);
        let mut marks = self.output.marks;
        marks.downloaded |= self.output.download;
        self.output = outer.and(self.output);
        known.unwrap_or_else(|| marks.value())
    }

    /// False once the budget is used up; the script is then refused.
    pub fn spend(&mut self, units: usize) -> bool {
        self.spent = self.spent.saturating_add(units);
        self.spent <= self.budget
    }

    pub fn nested<T>(&mut self, judge: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.refuse("the script", refusals::TOO_DEEP);
            return None;
        }
        self.depth += 1;
        let result = judge(self);
        self.depth -= 1;
        Some(result)
    }

    fn refuse(&mut self, target: impl Into<String>, wording: Wording) {
        self.deny(*Denial::new(Operation::Exec, target, wording));
    }

    fn deny(&mut self, denial: Denial) {
        self.spend(denial.target.len());
        if self.in_container && !denial.rule.starts_with("deniedCommands") {
            return;
        }
        self.note(denial);
    }

    fn note(&mut self, denial: Denial) {
        let key = (denial.operation, denial.target.clone(), denial.rule.clone());
        if self.refused.insert(key) {
            self.findings.denials.push(denial);
        }
    }

    /// Refuses `target` if the policy has this check, and tells whether it did.
    fn check(&mut self, check: Check, target: impl Into<String>) -> bool {
        let target = target.into();
        let is_waived = self.in_container && check == Check::HiddenCommand;
        let rule = self.fence.policy().check_rule(check);
        let rule = rule.filter(|rule| !rule.exception && !is_waived);
        let rule = rule.filter(|rule| !self.defers_check(check, rule, &target));
        rule.inspect(|rule| self.refuse(target, Wording::denied_by("deniedCommands", rule)))
            .is_some()
    }

    fn record(&mut self, argv: &[Argument], folder: Option<&Path>, rule: Option<&CommandRule>) {
        let argv: Vec<String> = argv.iter().map(|word| word.shown().to_owned()).collect();
        let commands = &mut self.findings.commands;
        if let Some(&at) = self.found.get(&argv) {
            let earlier = &mut commands[at].folder;
            earlier.take_if(|earlier| Some(earlier.as_path()) != folder);
        } else {
            self.found.insert(argv.clone(), commands.len());
            commands.push(FoundCommand {
                argv,
                folder: folder.map(Path::to_owned),
                rule: rule.map(|rule| rule.label("allowedCommands")),
                origin: rule.map(|rule| rule.origin.clone()),
            });
        }
    }

    #[cfg(all(test, unix))]
    pub fn spent(&self) -> usize {
        self.spent
    }
}
