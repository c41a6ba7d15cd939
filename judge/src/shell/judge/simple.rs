//! One simple command: its words, redirects and assignments, and what its first word names.

use std::rc::Rc;

use super::{Judge, Stream};
use crate::command::Argument;
use crate::command::effects::{Use, destroys_data};
use crate::shell::parse::is_descriptor;
use crate::shell::state::{State, States};
use crate::shell::syntax::{Part, Redirect, Simple};

impl Judge<'_> {
    pub(super) fn simple(
        &mut self,
        simple: &Simple,
        redirects: &[Redirect],
        mut state: State,
    ) -> States {
        let argv = self.words(&simple.words, &mut state);
        self.redirects(redirects, &mut state);
        let Some(name) = argv.first() else {
            simple
                .assignments
                .iter()
                .for_each(|assignment| self.assign(assignment, &mut state));
            self.printed = None;
            return vec![state.ending(None)];
        };
        let function = state
            .functions
            .get(&name.text)
            .map(|defined| Rc::clone(&defined.0));
        let declared = simple
            .words
            .iter()
            .filter_map(|word| match word.parts.as_slice() {
                [Part::Assignment(assignment)] => Some(assignment),
                _ => None,
            });
        let is_local = self.declares_locals(&name.text, &argv);
        for assignment in declared {
            if is_local {
                self.make_local(&assignment.name, &state);
            }
            self.assign(assignment, &mut state);
        }

        // Assignments before a command last only as long as it does.
        let mut hidden = Vec::new();
        for assignment in &simple.assignments {
            let name = &assignment.name;
            hidden.push((name, state.variables.get(name).cloned()));
            self.assign(assignment, &mut state);
            self.export(name, &mut state);
        }
        let mut states = match function {
            Some(function) => {
                let states = self.call(
                    &function,
                    argv[1..].iter().map(|word| word.text.clone()).collect(),
                    state,
                );
                self.printed = None;
                states
            }
            None => self.builtin_or_program(&argv, state),
        };
        for (name, variable) in hidden.into_iter().rev() {
            states
                .iter_mut()
                .for_each(|state| self.put(name, variable.clone(), state));
        }
        states
    }

    /// Also works out what the command reads: its input, and what the substitutions in its words printed.
    pub(super) fn redirects(&mut self, redirects: &[Redirect], state: &mut State) {
        for redirect in redirects {
            match redirect {
                Redirect::Read(word) => {
                    self.word(word, state)
                        .iter()
                        .for_each(|file| self.redirect(Use::Read, file, state));
                }
                Redirect::Write(word) => {
                    self.word(word, state)
                        .iter()
                        .for_each(|file| self.redirect(Use::Write, file, state));
                }
                Redirect::Duplicate(word) => {
                    let files = self
                        .word(word, state)
                        .into_iter()
                        .filter(|word| !is_descriptor(&word.text));
                    files.for_each(|file| self.redirect(Use::Write, &file, state));
                }
                Redirect::Text(word) => self.input_text(&word.parts, state),
                Redirect::Document(body) => {
                    self.input_text(body.get().map_or(&[], Vec::as_slice), state)
                }
            }
        }
        self.input = self.input.and(self.output);
    }

    fn input_text(&mut self, parts: &[Part], state: &mut State) {
        let text = self.text(parts, state);
        self.output.destroys_data |= destroys_data(&text);
        self.input = Stream::default();
    }

    fn redirect(&mut self, used: Use, file: &Argument, state: &State) {
        if !file.text.starts_with("/dev/tcp/") && !file.text.starts_with("/dev/udp/") {
            self.path(used, file, state);
        } else if !self.fence.policy().allow_network {
            self.refuse(file.shown(), super::refusals::NETWORK_REDIRECT);
        }
    }
}
