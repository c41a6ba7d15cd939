//! Follows lists, conditions, loops and functions.

use std::mem::{replace, take};
use std::rc::Rc;

use super::{Judge, Jump};
use crate::command::tools::lists;
use crate::command::{Argument, Check, SOME_NAME, UNKNOWN};
use crate::shell::Operator;
use crate::shell::state::{
    Defined, PARAMETERS, State, States, Variable, all_ending, blurred, distinct, those_that,
};
use crate::shell::syntax::{Arm, Command, Form, Function, List, Pipeline, Statement, Word};
use crate::unknown::made_from;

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
            // The failure of a compound command does not always end the script.
            let mut stages = statement.first.stages.iter();
            let is_simple = stages.all(|stage| matches!(stage.form, Form::Simple(_)));
            for state in states.iter_mut().filter(|it| it.options.exit_on_error) {
                state.reachable &= !is_simple || state.succeeded != Some(false);
            }
        }
        self.join(states, States::new())
    }

    fn chain(&mut self, statement: &Statement, states: States) -> States {
        if statement.rest.is_empty() {
            return self.pipeline(&statement.first, states);
        }
        let mut states = self.testing(|judge| judge.pipeline(&statement.first, states));
        for (operator, pipeline) in &statement.rest {
            let running = those_that(&states, *operator == Operator::And);
            let skipping = those_that(&states, *operator != Operator::And);
            drop(states);
            let after = self.testing(|judge| judge.pipeline(pipeline, running));
            states = self.join(after, skipping);
        }
        states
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
        for name in pipeline.stages.iter().filter_map(Command::name) {
            if self.scope.calling.iter().any(|it| it.name == name) {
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
        all_ending(states, None)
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
        let after = states.into_iter().flat_map(|it| judge(self, it)).collect();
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
                _ => judge.redirected(command, state),
            };
            (judge.input, judge.output) = (input, output.and(judge.output));
            after
        })
    }

    fn redirected(&mut self, command: &Command, mut state: State) -> States {
        self.redirects(&command.redirects, &mut state);
        let mut entering = Some(state);
        let after = self.nested(|judge| Some(judge.compound(&command.form, entering.take()?)));
        after.flatten().unwrap_or_else(|| Vec::from_iter(entering))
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
            Form::Test(words) => self.expand_only(words, &mut state),
            Form::Arithmetic(parts) => self.arithmetic(parts, &mut state),
            Form::Simple(_) | Form::Function(_) => {}
        }
        vec![state.ending(None)]
    }

    /// For words whose values do not matter, but whose expansions may run or set something.
    fn expand_only(&mut self, words: &[Word], state: &mut State) {
        for word in words {
            self.text(&word.parts, state);
        }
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
            None => all_ending(undecided, Some(true)),
        };
        self.join(after, rest)
    }

    fn case(&mut self, subject: &Word, arms: &[Arm], mut state: State) -> States {
        self.text(&subject.parts, &mut state);
        let (mut entering, mut after) = (vec![state.clone()], States::new());
        for arm in arms {
            self.expand_only(&arm.patterns, &mut state);
            let taken = self.list(&arm.body, entering.clone());
            if arm.continues {
                entering = self.join(entering, taken.clone());
            }
            after = self.join(after, taken);
        }
        let mut patterns = arms.iter().flat_map(|arm| &arm.patterns);
        let has_default = patterns.any(|pattern| pattern.bare() == Some("*"));
        let unmatched = (!has_default).then(|| state.ending(None));
        self.join(after, Vec::from_iter(unmatched))
    }

    fn for_loop(
        &mut self,
        name: &str,
        items: Option<&[Word]>,
        body: &List,
        mut state: State,
    ) -> States {
        let items: Vec<String> = match items {
            Some(words) => self.word_texts(words, &mut state),
            None => self.values(PARAMETERS, &state).to_vec(),
        };
        let (mut states, mut left) = (vec![state], States::new());
        let mut round = |judge: &mut Self, item: &str, mut states: States| {
            for state in &mut states {
                judge.set(name, vec![item.to_owned()], state);
            }
            judge.iteration(body, states, &mut left)
        };
        let mut rest = items.as_slice();
        // Item by item while they are known and there is work to spare, and then all in one.
        while let [item, later @ ..] = rest
            && !item.contains(UNKNOWN)
            && self.spent < self.budget / 4
        {
            (states, rest) = (round(self, item, states), later);
        }
        if !rest.is_empty() || items.is_empty() {
            let value = any_item(rest);
            self.spend(rest.len());
            states = self.until_unchanged(states, |judge, states| round(judge, &value, states));
        }
        all_ending(self.join(states, left), None)
    }

    fn repeat(&mut self, condition: &List, body: &List, states: States) -> States {
        let mut left = States::new();
        self.until_unchanged(states, |judge, states| {
            let tested = judge.testing(|judge| judge.iteration(condition, states, &mut left));
            left = judge.join(take(&mut left), tested.clone());
            judge.iteration(body, tested, &mut left)
        });
        all_ending(self.join(left, States::new()), None)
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
        let is_shared = Rc::strong_count(&state.functions) > 1;
        self.spend(if is_shared { state.size() } else { 1 });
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
        let running = self.scope.calling.iter();
        let arguments = match running.filter(|it| Rc::ptr_eq(it, function)).count() {
            0 => arguments,
            1 => vec![UNKNOWN.into()],
            _ => return vec![state.ending(None)],
        };
        let (jumps, locals) = (self.scope.jumps.len(), self.scope.locals.len());
        self.scope.called.insert(Rc::as_ptr(function));
        self.scope.calling.push(Rc::clone(function));
        self.make_local(PARAMETERS, &state);
        self.set(PARAMETERS, arguments, &mut state);
        let mut states = self.command(&function.body, vec![state]);
        self.scope.calling.pop();
        states.extend(self.scope.jumps.drain(jumps..).map(|(_, state)| state));
        let hidden = self.scope.locals.split_off(locals);
        self.restore(hidden, &mut states);
        self.join(states, States::new())
    }

    /// Puts back the variables that were hidden for a while.
    pub(super) fn restore(&mut self, hidden: Vec<(String, Option<Variable>)>, states: &mut States) {
        for (name, variable) in hidden.into_iter().rev() {
            for state in states.iter_mut() {
                self.put(&name, variable.clone(), state);
            }
        }
    }

    pub(super) fn make_local(&mut self, name: &str, state: &State) {
        let hidden = state.variables.get(name).cloned();
        self.scope.locals.push((name.to_owned(), hidden));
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
        let name = item.rsplit('/').next()?;
        let is_plain = !name.is_empty() && !name.starts_with(['.', '-']) && !item.contains(UNKNOWN);
        item.strip_suffix(name).filter(|_| is_plain)
    }
    let shared = items.first().and_then(|first| folder(first));
    match shared.filter(|_| items.iter().all(|item| folder(item) == shared)) {
        Some(folder) => format!("{folder}{SOME_NAME}"),
        None => made_from(items),
    }
}
