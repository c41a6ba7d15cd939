//! Follows lists, conditions, loops and functions.

use std::mem::{replace, take};
use std::rc::Rc;

use super::{Judge, Jump};
use crate::command::tools::lists;
use crate::command::{Argument, Check, SOME_NAME, UNKNOWN};
use crate::shell::Operator;
use crate::shell::state::{Defined, PARAMETERS, State, States, blurred, distinct, those_that};
use crate::shell::syntax::{Arm, Command, Form, Function, List, Pipeline, Statement, Word};

impl Judge<'_> {
    pub(super) fn list(&mut self, list: &List, states: States) -> States {
        list.iter().fold(states, |states, statement| {
            self.statement(statement, states)
        })
    }

    fn statement(&mut self, statement: &Statement, states: States) -> States {
        if statement.background {
            self.forks(&statement.first);
            return self.subshell(states, |judge, states| judge.chain(statement, states));
        }
        let mut states = self.chain(statement, states);
        if statement.rest.is_empty() && !statement.first.negated && !self.scope.testing {
            for state in states
                .iter_mut()
                .filter(|state| state.options.exit_on_error)
            {
                // The failure of a compound command does not always end the script.
                let is_simple = statement
                    .first
                    .stages
                    .iter()
                    .all(|stage| matches!(stage.form, Form::Simple(_)));
                state.reachable &= !is_simple || state.succeeded != Some(false);
            }
        }
        self.join(states, States::new())
    }

    fn chain(&mut self, statement: &Statement, states: States) -> States {
        if statement.rest.is_empty() {
            return self.pipeline(&statement.first, states);
        }
        let first = self.testing(|judge| judge.pipeline(&statement.first, states));
        statement
            .rest
            .iter()
            .fold(first, |states, (operator, pipeline)| {
                let runs_after = *operator == Operator::And;
                let (running, skipping) = (
                    those_that(&states, runs_after),
                    those_that(&states, !runs_after),
                );
                drop(states);
                let after = self.testing(|judge| judge.pipeline(pipeline, running));
                self.join(after, skipping)
            })
    }

    fn testing(&mut self, judge: impl FnOnce(&mut Self) -> States) -> States {
        let was_testing = replace(&mut self.scope.testing, true);
        let states = judge(self);
        self.scope.testing = was_testing;
        states
    }

    fn pipeline(&mut self, pipeline: &Pipeline, mut states: States) -> States {
        if let [only] = pipeline.stages.as_slice() {
            states = self.command(only, states);
        } else {
            self.forks(pipeline);
            let (input, output) = (self.input, take(&mut self.output));
            for stage in &pipeline.stages {
                states = self.subshell(states, |judge, states| judge.command(stage, states));
                self.input = self.input.and(self.output);
            }
            (self.input, self.output) = (input, output.and(self.output));
        }
        states
            .iter_mut()
            .for_each(|state| state.succeeded = state.succeeded.map(|it| it != pipeline.negated));
        states
    }

    /// For a pipeline whose stages run side by side: a function that starts itself there multiplies.
    fn forks(&mut self, pipeline: &Pipeline) {
        for stage in &pipeline.stages {
            let Form::Simple(simple) = &stage.form else {
                continue;
            };
            let name = simple.words.first().and_then(Word::bare);
            if let Some(name) = name.filter(|name| {
                self.scope
                    .calling
                    .iter()
                    .any(|function| function.name == *name)
            }) {
                self.check(Check::ForkBomb, format!("the function {name}"));
            }
        }
    }

    /// Nothing that happens in it changes the shell outside.
    pub(super) fn subshell(
        &mut self,
        states: States,
        judge: impl FnOnce(&mut Self, States) -> States,
    ) -> States {
        let (jumps, locals) = (self.scope.jumps.len(), self.scope.locals.len());
        judge(self, states.clone());
        self.scope.jumps.truncate(jumps);
        self.scope.locals.truncate(locals);
        states.into_iter().map(|state| state.ending(None)).collect()
    }

    pub(super) fn join(&mut self, mut states: States, more: States) -> States {
        states.extend(more);
        let Some(first) = states.first().filter(|_| states.len() > 1) else {
            return states;
        };
        let differing = states
            .iter()
            .filter(|state| !Rc::ptr_eq(&state.variables, &first.variables));
        let cost = differing.map(|state| state.size() * states.len()).sum();
        if !self.spend(cost) {
            states.truncate(1);
        }
        distinct(states, self.spent > self.budget / 8)
    }

    fn each(
        &mut self,
        states: States,
        mut judge: impl FnMut(&mut Self, State) -> States,
    ) -> States {
        let after = states
            .into_iter()
            .flat_map(|state| judge(self, state))
            .collect();
        self.join(after, States::new())
    }

    fn command(&mut self, command: &Command, states: States) -> States {
        if !self.spend(20 * states.len()) {
            return states;
        }
        self.each(states, |judge, state| {
            let (input, output) = (judge.input, take(&mut judge.output));
            let after = match &command.form {
                Form::Simple(simple) => judge.simple(simple, &command.redirects, state),
                Form::Function(function) => vec![judge.define(function, state)],
                form => judge.redirected(form, command, state),
            };
            (judge.input, judge.output) = (input, output.and(judge.output));
            after
        })
    }

    fn redirected(&mut self, form: &Form, command: &Command, mut state: State) -> States {
        self.redirects(&command.redirects, &mut state);
        let mut entering = Some(state);
        let after = self.nested(|judge| entering.take().map(|state| judge.compound(form, state)));
        after
            .flatten()
            .unwrap_or_else(|| entering.into_iter().collect())
    }

    fn compound(&mut self, form: &Form, mut state: State) -> States {
        match form {
            Form::Subshell(list) => {
                return self.subshell(vec![state], |judge, states| judge.list(list, states));
            }
            Form::Group(list) => return self.list(list, vec![state]),
            Form::If {
                branches,
                otherwise,
            } => return self.conditional(branches, otherwise.as_ref(), state),
            Form::While { condition, body } => return self.repeat(condition, body, vec![state]),
            Form::For { name, items, body } => {
                return self.for_loop(name, items.as_deref(), body, state);
            }
            Form::Case { subject, arms } => return self.case(subject, arms, state),
            Form::ArithmeticFor { header, body } => {
                self.arithmetic(header, &mut state);
                return self.repeat(&List::new(), body, vec![state]);
            }
            Form::Test(words) => words
                .iter()
                .for_each(|word| _ = self.text(&word.parts, &mut state)),
            Form::Arithmetic(parts) => self.arithmetic(parts, &mut state),
            Form::Simple(_) | Form::Function(_) => {}
        }
        vec![state.ending(None)]
    }

    fn conditional(
        &mut self,
        branches: &[(List, List)],
        otherwise: Option<&List>,
        state: State,
    ) -> States {
        let (mut undecided, mut after) = (vec![state], States::new());
        for (condition, body) in branches {
            let tested = self.testing(|judge| judge.list(condition, undecided));
            undecided = those_that(&tested, false);
            let taken = self.list(body, those_that(&tested, true));
            after = self.join(after, taken);
        }
        let rest = match otherwise {
            Some(body) => self.list(body, undecided),
            None => undecided
                .into_iter()
                .map(|state| state.ending(Some(true)))
                .collect(),
        };
        self.join(after, rest)
    }

    fn case(&mut self, subject: &Word, arms: &[Arm], mut state: State) -> States {
        self.text(&subject.parts, &mut state);
        let (mut entering, mut after) = (vec![state.clone()], States::new());
        for arm in arms {
            arm.patterns
                .iter()
                .for_each(|pattern| _ = self.text(&pattern.parts, &mut state));
            let taken = self.list(&arm.body, entering.clone());
            if arm.continues {
                entering = self.join(entering, taken.clone());
            }
            after = self.join(after, taken);
        }
        let has_default = arms
            .iter()
            .flat_map(|arm| &arm.patterns)
            .any(|pattern| pattern.bare() == Some("*"));
        self.join(
            after,
            if has_default {
                States::new()
            } else {
                vec![state.ending(None)]
            },
        )
    }

    fn for_loop(
        &mut self,
        name: &str,
        items: Option<&[Word]>,
        body: &List,
        mut state: State,
    ) -> States {
        let items: Vec<String> = match items {
            Some(words) => self
                .words(words, &mut state)
                .into_iter()
                .map(|item| item.text)
                .collect(),
            None => self.values(PARAMETERS, &state).to_vec(),
        };
        let (mut states, mut left) = (vec![state], States::new());
        let mut rest = items.as_slice();
        // Item by item while they are known and there is work to spare, and then all in one.
        while let Some(item) = rest
            .first()
            .filter(|item| !item.contains(UNKNOWN) && self.spent < self.budget / 4)
        {
            states
                .iter_mut()
                .for_each(|state| self.set(name, vec![item.clone()], state));
            states = self.iteration(body, states, &mut left);
            rest = &rest[1..];
        }
        if !rest.is_empty() || items.is_empty() {
            let value = any_item(rest);
            self.spend(rest.len());
            states = self.until_unchanged(states, |judge, mut states| {
                states
                    .iter_mut()
                    .for_each(|state| judge.set(name, vec![value.clone()], state));
                judge.iteration(body, states, &mut left)
            });
        }
        self.ended(states, left)
    }

    fn repeat(&mut self, condition: &List, body: &List, states: States) -> States {
        let mut left = States::new();
        self.until_unchanged(states, |judge, states| {
            let tested = judge.testing(|judge| judge.iteration(condition, states, &mut left));
            left = judge.join(take(&mut left), tested.clone());
            judge.iteration(body, tested, &mut left)
        });
        self.ended(left, States::new())
    }

    fn ended(&mut self, states: States, left: States) -> States {
        self.join(states, left)
            .into_iter()
            .map(|state| state.ending(None))
            .collect()
    }

    /// Judges a loop's round until what is known at its start holds at its end too. Each further
    /// round forgets something, so this ends.
    fn until_unchanged(
        &mut self,
        mut states: States,
        mut round: impl FnMut(&mut Self, States) -> States,
    ) -> States {
        loop {
            let after = round(self, states.clone());
            let is_known = |state: &State| states.iter().any(|known| known.knows_the_same(state));
            let is_unchanged = after
                .iter()
                .all(|state| !state.reachable || is_known(state));
            let cost = after.iter().map(|state| state.size() * states.len()).sum();
            if is_unchanged || !self.spend(cost) {
                return states;
            }
            let wider = blurred([states.clone(), after].concat());
            if wider.iter().all(is_known) {
                return states;
            }
            states = wider;
        }
    }

    /// The ways into the next round. Those that leave the loop are added to `left`.
    fn iteration(&mut self, body: &List, states: States, left: &mut States) -> States {
        let outer = self.scope.jumps.len();
        self.scope.loops += 1;
        let mut next = self.list(body, states);
        self.scope.loops -= 1;
        for (jump, state) in self.scope.jumps.split_off(outer) {
            if matches!(jump, Jump::Continue | Jump::OuterLoop) {
                next = self.join(next, vec![state.clone()]);
            }
            if matches!(jump, Jump::Break | Jump::OuterLoop) {
                *left = self.join(take(left), vec![state.clone()]);
            }
            if matches!(jump, Jump::OuterLoop | Jump::Return) {
                self.scope.jumps.push((jump, state));
            }
        }
        next
    }

    fn define(&mut self, function: &Rc<Function>, mut state: State) -> State {
        self.spend(if Rc::strong_count(&state.functions) > 1 {
            state.size()
        } else {
            1
        });
        self.scope.defined.push(Rc::clone(function));
        Rc::make_mut(&mut state.functions)
            .insert(function.name.clone(), Defined(Rc::clone(function)));
        state.ending(Some(true))
    }

    pub(super) fn uncalled(&mut self, function: &Rc<Function>, states: States) -> States {
        if self.scope.called.contains(&Rc::as_ptr(function)) {
            return states;
        }
        self.subshell(states, |judge, states| {
            judge.each(states, |judge, state| {
                judge.call(function, vec![UNKNOWN.into()], state)
            })
        })
    }

    /// Judges the body anew for each call. A call from within itself is judged once, with unknown arguments.
    pub(super) fn call(
        &mut self,
        function: &Rc<Function>,
        arguments: Vec<String>,
        mut state: State,
    ) -> States {
        let arguments = match self
            .scope
            .calling
            .iter()
            .filter(|running| Rc::ptr_eq(running, function))
            .count()
        {
            0 => arguments,
            1 => vec![UNKNOWN.into()],
            _ => return vec![state.ending(None)],
        };
        let (jumps, locals) = (self.scope.jumps.len(), self.scope.locals.len());
        self.scope.called.insert(Rc::as_ptr(function));
        self.scope.calling.push(Rc::clone(function));
        self.make_local(PARAMETERS, &state);
        self.set(PARAMETERS, arguments, &mut state);
        let ended = self.command(&function.body, vec![state]);
        self.scope.calling.pop();
        let returned = self
            .scope
            .jumps
            .split_off(jumps)
            .into_iter()
            .map(|(_, state)| state);
        let mut states: States = ended.into_iter().chain(returned).collect();
        for (name, hidden) in self.scope.locals.split_off(locals).into_iter().rev() {
            states
                .iter_mut()
                .for_each(|state| self.put(&name, hidden.clone(), state));
        }
        self.join(states, States::new())
    }

    pub(super) fn make_local(&mut self, name: &str, state: &State) {
        self.scope
            .locals
            .push((name.to_owned(), state.variables.get(name).cloned()));
    }

    pub(super) fn declares_locals(&self, builtin: &str, arguments: &[Argument]) -> bool {
        let is_global = |word: &Argument| word.text.starts_with('-') && word.text.contains('g');
        self.is_in_function()
            && lists("local declare typeset", builtin)
            && !arguments.iter().any(is_global)
    }

    pub(super) fn is_in_function(&self) -> bool {
        !self.scope.calling.is_empty()
    }
}

/// A value that stands for all these items of a loop.
fn any_item(items: &[String]) -> String {
    fn folder(item: &str) -> Option<&str> {
        let name = item
            .rsplit('/')
            .next()
            .filter(|name| !name.is_empty() && !name.starts_with(['.', '-']))?;
        item.strip_suffix(name).filter(|_| !item.contains(UNKNOWN))
    }
    let shared = items.first().and_then(|first| folder(first));
    match shared.filter(|_| items.iter().all(|item| folder(item) == shared)) {
        Some(folder) => format!("{folder}{SOME_NAME}"),
        None => UNKNOWN.into(),
    }
}
