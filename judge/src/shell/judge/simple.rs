//! One simple command: its words, redirects and assignments, and what its first word names.

use super::{Judge, Stream};
use crate::command::effects::{Use, destroys_data};
use crate::command::tools::lists;
use crate::command::{Argument, texts};
use crate::shell::parse::is_descriptor;
use crate::shell::state::{Defined, State, States};
use crate::shell::syntax::{Part, Redirect, Simple};
use crate::unknown::Marks;

impl Judge<'_> {
    pub(super) fn simple(
        &mut self,
        simple: &Simple,
        redirects: &[Redirect],
        mut state: State,
    ) -> States {
        let argv = self.words(&simple.words, &mut state);
        let document = self.redirects(redirects, &mut state);
        let Some(name) = argv.first() else {
            for assignment in &simple.assignments {
                self.assign(assignment, &mut state);
            }
            self.printed = None;
            return vec![state.ending(None)];
        };
        // A test is how a script asks whether a variable is set.
        if !lists("[ test", &name.text) {
            self.output.marks = self.output.marks.and(Marks::of(texts(&argv)));
        }
        let function = state.functions.get(&name.text).cloned();
        let is_local = self.declares_locals(&name.text, &argv);
        for word in &simple.words {
            if let [Part::Assignment(assignment)] = word.parts.as_slice() {
                if is_local {
                    self.make_local(&assignment.name, &state);
                }
                self.assign(assignment, &mut state);
            }
        }

        // Assignments before a command last only as long as it does.
        let mut hidden = Vec::new();
        for assignment in &simple.assignments {
            let name = &assignment.name;
            hidden.push((name.clone(), state.variables.get(name).cloned()));
            self.assign(assignment, &mut state);
            self.export(name, &mut state);
        }
        let mut states = match function {
            Some(Defined(function)) => {
                let arguments = argv[1..].iter().map(|word| word.text.clone()).collect();
                let states = self.call(&function, arguments, state);
                self.printed = None;
                states
            }
            None => {
                self.document = document;
                self.builtin_or_program(&argv, state)
            }
        };
        self.document = None;
        self.restore(hidden, &mut states);
        states
    }

    /// Also works out what the command reads: its input, and what the substitutions in its words printed.
    /// Gives the text of its here-document.
    pub(super) fn redirects(
        &mut self,
        redirects: &[Redirect],
        state: &mut State,
    ) -> Option<String> {
        let mut document = None;
        self.document = None;
        for redirect in redirects {
            match redirect {
                Redirect::Read(word) => {
                    for file in self.word(word, state) {
                        self.redirect(Use::Read, &file, state);
                    }
                }
                Redirect::Write(word) | Redirect::Duplicate(word) => {
                    let duplicates = matches!(redirect, Redirect::Duplicate(_));
                    for file in self.word(word, state) {
                        if !(duplicates && is_descriptor(&file.text)) {
                            self.redirect(Use::Write, &file, state);
                        }
                    }
                }
                Redirect::Text(word) => document = Some(self.input_text(&word.parts, state)),
                Redirect::Document(body) => {
                    document = Some(self.input_text(body.get().map_or(&[], Vec::as_slice), state))
                }
            }
        }
        self.input = self.input.and(self.output);
        document
    }

    fn input_text(&mut self, parts: &[Part], state: &mut State) -> String {
        let text = self.text(parts, state);
        self.output.destroys_data |= destroys_data(&text);
        self.output.marks = self.output.marks.and(Marks::of([&text]));
        self.input = Stream::default();
        text
    }

    fn redirect(&mut self, used: Use, file: &Argument, state: &State) {
        if !file.text.starts_with("/dev/tcp/") && !file.text.starts_with("/dev/udp/") {
            self.path(used, file, state);
        } else if !self.fence.policy().allow_network && !self.defers_connection(file) {
            self.refuse(file.shown(), super::refusals::NETWORK_REDIRECT);
        }
    }
}
