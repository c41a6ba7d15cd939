//! What is known of a shell at one point of a script. Where a script may take several ways, the
//! judge carries one state for each, and blurs them into one when there are too many.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::syntax::Function;
use crate::command::{SOME_NAME, UNKNOWN};

/// The variable that holds `$1`, `$2` and so on.
pub(super) const PARAMETERS: &str = "@";
const MOST_STATES: usize = 6;

/// Never empty: code that cannot be reached is judged all the same.
pub(super) type States = Vec<State>;

#[derive(Clone, PartialEq)]
pub(super) struct State {
    pub folder: Option<Rc<Path>>,
    /// Those that the script has changed; the rest are the environment's.
    pub variables: Rc<BTreeMap<String, Variable>>,
    pub functions: Rc<BTreeMap<String, Defined>>,
    pub options: Options,
    /// Whether the last command succeeded, if that is known.
    pub succeeded: Option<bool>,
    pub reachable: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Variable {
    /// One for a scalar, and none when it is unset.
    pub values: Rc<[String]>,
    pub exported: bool,
}

#[derive(Clone)]
pub(super) struct Defined(pub Rc<Function>);

impl PartialEq for Defined {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Defined {}
impl Eq for Variable {}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Options {
    pub exit_on_error: bool,
    pub export_all: bool,
    pub dot_glob: bool,
    pub glob_star: bool,
    /// A sourced file may have set any variable that seems unset.
    pub sourced: bool,
    /// After `env -i`.
    pub without_environment: bool,
}

impl State {
    pub fn new(folder: &Path) -> Self {
        let mut state = Self {
            folder: Some(folder.into()),
            variables: Rc::default(),
            functions: Rc::default(),
            options: Options::default(),
            succeeded: None,
            reachable: true,
        };
        state.put(
            PARAMETERS,
            Some(Variable {
                values: Rc::default(),
                exported: false,
            }),
        );
        state
    }

    /// The state in which a shell that this one starts begins.
    pub fn child(&self) -> Self {
        let exported = self
            .variables
            .iter()
            .filter(|(name, variable)| variable.exported && *name != "IFS");
        let Options {
            sourced,
            without_environment,
            ..
        } = self.options;
        Self {
            variables: Rc::new(
                exported
                    .map(|(name, variable)| (name.clone(), variable.clone()))
                    .collect(),
            ),
            functions: Rc::default(),
            options: Options {
                sourced,
                without_environment,
                ..Options::default()
            },
            ..self.clone()
        }
    }

    pub fn export(&mut self, name: &str, values: Vec<String>) {
        self.put(
            name,
            Some(Variable {
                values: values.into(),
                exported: true,
            }),
        );
    }

    pub fn put(&mut self, name: &str, variable: Option<Variable>) {
        if self.variables.get(name) != variable.as_ref() {
            let variables = Rc::make_mut(&mut self.variables);
            match variable {
                Some(variable) => variables.insert(name.to_owned(), variable),
                None => variables.remove(name),
            };
        }
    }

    pub fn ending(self, succeeded: Option<bool>) -> Self {
        Self { succeeded, ..self }
    }

    pub fn unreachable(self) -> Self {
        Self {
            reachable: false,
            ..self
        }
    }

    /// What copying or comparing it costs.
    pub fn size(&self) -> usize {
        self.variables.len() + self.functions.len()
    }

    pub fn knows_the_same(&self, other: &Self) -> bool {
        self.folder == other.folder
            && self.options == other.options
            && self.variables == other.variables
            && self.functions == other.functions
    }

    /// Forgets whatever `other` does not agree on.
    fn blur(&mut self, other: &Self) {
        if self.folder != other.folder {
            self.folder = None;
        }
        if self.succeeded != other.succeeded {
            self.succeeded = None;
        }
        if self.functions != other.functions {
            Rc::make_mut(&mut self.functions)
                .retain(|name, function| other.functions.get(name) == Some(function));
        }
        let (ours, theirs) = (self.options, other.options);
        self.options = Options {
            exit_on_error: ours.exit_on_error && theirs.exit_on_error,
            export_all: ours.export_all || theirs.export_all,
            dot_glob: ours.dot_glob || theirs.dot_glob,
            glob_star: ours.glob_star || theirs.glob_star,
            sourced: ours.sourced || theirs.sourced,
            without_environment: ours.without_environment,
        };
        let before = Rc::clone(&self.variables);
        for name in before.keys().chain(other.variables.keys()) {
            let pair = [before.get(name), other.variables.get(name)];
            if pair[0] != pair[1] {
                let values =
                    pair.map(
                        |variable| match variable.map(|variable| &*variable.values) {
                            Some([value]) => value.as_str(),
                            _ => "?",
                        },
                    );
                let exported = pair.iter().flatten().any(|variable| variable.exported);
                self.put(
                    name,
                    Some(Variable {
                        values: [any_of(values)].into(),
                        exported,
                    }),
                );
            }
        }
    }
}

/// A value that stands for all of these.
fn any_of<'a>(values: impl IntoIterator<Item = &'a str>) -> String {
    let is_number = |value: &str| {
        !value.is_empty() && value.chars().all(|c| c.is_ascii_digit() || c == SOME_NAME)
    };
    if values.into_iter().all(is_number) {
        SOME_NAME
    } else {
        UNKNOWN
    }
    .into()
}

/// The same ways, each once. To save work, `by_folder` keeps apart only those in different folders.
pub(super) fn distinct(mut states: States, by_folder: bool) -> States {
    if states.iter().any(|state| state.reachable) {
        states.retain(|state| state.reachable);
    }
    let mut kept = States::new();
    for state in states {
        let is_full = kept.len() >= if by_folder { 2 } else { MOST_STATES };
        let same = kept.iter().position(|known| known.knows_the_same(&state));
        let near = kept.iter().position(|known| known.folder == state.folder);
        match same
            .or(near.filter(|_| is_full || by_folder))
            .or(is_full.then_some(0))
        {
            Some(at) if same.is_some() && kept[at].succeeded != state.succeeded => {
                kept[at].succeeded = None
            }
            Some(_) if same.is_some() => {}
            Some(at) => kept[at].blur(&state),
            None => kept.push(state),
        }
    }
    kept
}

/// One state that stands for all.
pub(super) fn blurred(states: States) -> States {
    let blur = |mut all: State, next: State| {
        all.blur(&next);
        all
    };
    distinct(states, true)
        .into_iter()
        .reduce(blur)
        .into_iter()
        .collect()
}

/// The ways on which the last command may have ended like this.
pub(super) fn those_that(states: &States, succeeded: bool) -> States {
    let possible = states
        .iter()
        .filter(|state| state.succeeded != Some(!succeeded));
    let possible: States = possible
        .map(|state| state.clone().ending(Some(succeeded)))
        .collect();
    if possible.is_empty() {
        states
            .iter()
            .take(1)
            .cloned()
            .map(State::unreachable)
            .collect()
    } else {
        possible
    }
}
