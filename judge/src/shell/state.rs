//! What is known of a shell at one point of a script. Where a script may take several ways, the
//! judge carries one state for each, and blurs them into one when there are too many.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::syntax::Function;
use crate::command::SOME_NAME;
use crate::unknown::{Marks, made_from};

/// The variable that holds `$1`, `$2` and so on.
pub(super) const PARAMETERS: &str = "@";
const MOST_STATES: usize = 6;

/// Never empty: code that cannot be reached is judged all the same.
pub(super) type States = Vec<State>;

#[derive(Clone, PartialEq)]
pub(super) struct State {
    pub folder: Option<Rc<Path>>,
    /// If the folder is unknown, the path that led there.
    pub lost_in: Option<Rc<str>>,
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

impl Variable {
    pub fn new(values: impl Into<Rc<[String]>>, exported: bool) -> Self {
        let values = values.into();
        Self { values, exported }
    }

    fn is_number(&self) -> bool {
        let is_digit = |c: char| c.is_ascii_digit() || c == SOME_NAME;
        matches!(&*self.values, [value] if !value.is_empty() && value.chars().all(is_digit))
    }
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
        let parameters = (PARAMETERS.to_owned(), Variable::new([], false));
        Self {
            folder: Some(folder.into()),
            lost_in: None,
            variables: Rc::new([parameters].into()),
            functions: Rc::default(),
            options: Options::default(),
            succeeded: None,
            reachable: true,
        }
    }

    /// The state in which a shell that this one starts begins.
    pub fn child(&self) -> Self {
        let mut exported = BTreeMap::clone(&self.variables);
        exported.retain(|name, variable| variable.exported && name != "IFS");
        Self {
            variables: Rc::new(exported),
            functions: Rc::default(),
            options: Options {
                sourced: self.options.sourced,
                without_environment: self.options.without_environment,
                ..Options::default()
            },
            ..self.clone()
        }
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
            && self.lost_in == other.lost_in
            && self.options == other.options
            && self.variables == other.variables
            && self.functions == other.functions
    }

    /// Forgets whatever `other` does not agree on.
    fn blur(&mut self, other: &Self) {
        if self.folder != other.folder || self.lost_in != other.lost_in {
            self.folder = None;
            self.lost_in = Some(made_from(self.lost_in.iter().chain(&other.lost_in)).into());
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
                let is_number = pair.iter().all(|it| it.is_some_and(Variable::is_number));
                let mut marks = Marks::of(pair.iter().flatten().flat_map(|it| &*it.values));
                marks.unset |= name != PARAMETERS && pair.contains(&None);
                let value = if is_number {
                    SOME_NAME.into()
                } else {
                    marks.value()
                };
                let exported = pair.iter().flatten().any(|variable| variable.exported);
                self.put(name, Some(Variable::new([value], exported)));
            }
        }
    }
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
        match (same, near) {
            (Some(at), _) if kept[at].succeeded != state.succeeded => kept[at].succeeded = None,
            (Some(_), _) => {}
            (None, Some(at)) if is_full || by_folder => kept[at].blur(&state),
            (None, _) if is_full => kept[0].blur(&state),
            (None, _) => kept.push(state),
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
    Vec::from_iter(distinct(states, true).into_iter().reduce(blur))
}

/// The same ways, after a command that ended like this.
pub(super) fn all_ending(states: States, succeeded: Option<bool>) -> States {
    states.into_iter().map(|it| it.ending(succeeded)).collect()
}

/// The ways on which the last command may have ended like this.
pub(super) fn those_that(states: &States, succeeded: bool) -> States {
    let is_possible = |state: &&State| state.succeeded != Some(!succeeded);
    let possible: States = states.iter().filter(is_possible).cloned().collect();
    if possible.is_empty() {
        return Vec::from_iter(states.first().cloned().map(State::unreachable));
    }
    all_ending(possible, Some(succeeded))
}
