//! Compares what two patterns match. Where that is hard to tell, `covers` says no and `overlaps`
//! says yes, so that a warning built on them is not a false alarm.

use std::iter::zip;
use std::path::{Component, Path};

use gofence_policy_core::{
    Anchor, CommandPattern, Host, HostPattern, Name, NamePattern, Operator, PathPattern, Rule,
    Start, wildcard,
};

pub(super) trait Scope {
    /// Whether this matches all that `other` does.
    fn covers(&self, other: &Self) -> bool;

    /// Whether something may match both.
    fn overlaps(&self, other: &Self) -> bool {
        self.covers(other) || other.covers(self)
    }

    fn is_one_path(&self) -> bool {
        false
    }
}

fn covers_each<T>(mine: &[T], theirs: &[T], covers: impl Fn(&T, &T) -> bool) -> bool {
    theirs.iter().all(|b| mine.iter().any(|a| covers(a, b)))
}

fn any_pair<T>(mine: &[T], theirs: &[T], overlap: impl Fn(&T, &T) -> bool) -> bool {
    theirs.iter().any(|b| mine.iter().any(|a| overlap(a, b)))
}

/// A path pattern's alternatives, each as names from the root.
pub(super) struct Paths(Vec<Vec<Name>>);

impl Paths {
    pub fn new(pattern: &PathPattern, workspace: &Path, start: &Start) -> Self {
        let forms = pattern.forms.iter().map(|form| {
            let anchor = match form.anchor {
                Anchor::Root => Path::new("/"),
                Anchor::Workspace => workspace,
                Anchor::Home => start.home.as_deref().unwrap_or(Path::new("/~")),
                Anchor::Temp => &start.temp,
            };
            let mut names = Vec::new();
            for component in anchor.join(&form.prefix).components() {
                match component {
                    Component::RootDir | Component::CurDir => {}
                    Component::ParentDir => _ = names.pop(),
                    name => names.push(Name::Literal(
                        name.as_os_str().to_string_lossy().into_owned(),
                    )),
                }
            }
            [names, form.rest.clone()].concat()
        });
        Self(forms.collect())
    }
}

impl Scope for Paths {
    fn covers(&self, other: &Self) -> bool {
        covers_each(&self.0, &other.0, |a, b| names_cover(a, b))
    }

    fn overlaps(&self, other: &Self) -> bool {
        any_pair(&self.0, &other.0, |a, b| names_overlap(a, b))
    }

    fn is_one_path(&self) -> bool {
        matches!(&self.0[..], [names] if names.iter().all(|name| matches!(name, Name::Literal(_))))
    }
}

fn names_cover(mine: &[Name], mut theirs: &[Name]) -> bool {
    // Each run between two `**` may take the first place where it fits.
    for (position, run) in mine.split(|name| *name == Name::AnyDepth).enumerate() {
        let fits = |at: &usize| {
            let rest = &theirs[*at..];
            rest.len() >= run.len() && zip(run, rest).all(|(a, b)| name_covers(a, b))
        };
        let Some(at) = (0..=if position == 0 { 0 } else { theirs.len() }).find(fits) else {
            return false;
        };
        theirs = &theirs[at + run.len()..];
    }
    true
}

fn name_covers(mine: &Name, theirs: &Name) -> bool {
    match (mine, theirs) {
        (Name::Literal(a), Name::Literal(b)) => a == b,
        (Name::Glob(glob), Name::Literal(name)) => wildcard::matches(glob, name.as_bytes()),
        (Name::Glob(a), Name::Glob(b)) => glob_covers(a, b),
        _ => false,
    }
}

fn names_overlap(mine: &[Name], theirs: &[Name]) -> bool {
    let is_fixed = |(a, b): &(&Name, &Name)| **a != Name::AnyDepth && **b != Name::AnyDepth;
    zip(mine, theirs)
        .take_while(is_fixed)
        .all(|pair| match pair {
            (Name::Glob(a), Name::Glob(b)) => globs_overlap(a, b),
            (a, b) => name_covers(a, b) || name_covers(b, a),
        })
}

pub(super) fn glob_covers(mine: &str, theirs: &str) -> bool {
    let is_plain = |glob: &str| !glob.contains(['?', '[', '\\']);
    mine == theirs
        || is_plain(mine) && is_plain(theirs) && wildcard::matches(mine, theirs.as_bytes())
}

fn globs_overlap(a: &str, b: &str) -> bool {
    const SPECIAL: [char; 5] = ['*', '?', '[', ']', '\\'];
    if !a.contains(SPECIAL) || !b.contains(SPECIAL) {
        return wildcard::matches(a, b.as_bytes()) || wildcard::matches(b, a.as_bytes());
    }
    let [(a_head, a_tail), (b_head, b_tail)] = [a, b].map(|glob| {
        (
            glob.split(SPECIAL).next().unwrap_or(""),
            glob.rsplit(SPECIAL).next().unwrap_or(""),
        )
    });
    (a_head.starts_with(b_head) || b_head.starts_with(a_head))
        && (a_tail.ends_with(b_tail) || b_tail.ends_with(a_tail))
}

impl Scope for &Rule<HostPattern> {
    fn covers(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.pattern, &other.pattern);
        mine.ports.0 <= theirs.ports.0
            && theirs.ports.1 <= mine.ports.1
            && host_covers(&mine.host, &theirs.host)
    }

    fn overlaps(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.pattern, &other.pattern);
        let hosts_meet = match (&mine.host, &theirs.host) {
            (Host::Name(a), Host::Name(b)) | (Host::Unix(a), Host::Unix(b)) => globs_overlap(a, b),
            // `localhost` and the loopback addresses stand for each other.
            (Host::Name(name), Host::Network { .. }) | (Host::Network { .. }, Host::Name(name)) => {
                name == "localhost"
                    && !mine.host.is_version_6_range()
                    && !theirs.host.is_version_6_range()
            }
            (a, b) => host_covers(a, b) || host_covers(b, a),
        };
        hosts_meet && mine.ports.0 <= theirs.ports.1 && theirs.ports.0 <= mine.ports.1
    }
}

fn host_covers(mine: &Host, theirs: &Host) -> bool {
    match (mine, theirs) {
        (Host::Name(a), Host::Name(b)) | (Host::Unix(a), Host::Unix(b)) => glob_covers(a, b),
        (Host::Network { .. }, _) => mine.contains(theirs),
        (mine, theirs) => *mine == Host::Any && !matches!(theirs, Host::Unix(_)),
    }
}

impl Scope for &Rule<NamePattern> {
    fn covers(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.pattern.globs, &other.pattern.globs);
        covers_each(mine, theirs, |a, b| glob_covers(a, b))
    }

    fn overlaps(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.pattern.globs, &other.pattern.globs);
        self.pattern.reads_values()
            || other.pattern.reads_values()
            || any_pair(mine, theirs, |a, b| globs_overlap(a, b))
    }
}

impl Scope for &Rule<Operator> {
    fn covers(&self, other: &Self) -> bool {
        self.pattern == Operator::Any || self.pattern == other.pattern
    }
}

impl Scope for &Rule<CommandPattern> {
    fn covers(&self, other: &Self) -> bool {
        let word_covers = |mine: &str, theirs: &str| {
            theirs
                .split('|')
                .all(|theirs| mine.split('|').any(|mine| glob_covers(mine, theirs)))
        };
        let words = other.text.split(":-").next().unwrap_or("");
        let mut theirs = words.split_whitespace();
        self.pattern == other.pattern
            || !self.text.contains(":-")
                && self
                    .text
                    .split_whitespace()
                    .all(|mine| theirs.next().is_some_and(|word| word_covers(mine, word)))
    }

    fn overlaps(&self, other: &Self) -> bool {
        let [mine, theirs] =
            [self, other].map(|rule| rule.text.split([' ', ':']).next().unwrap_or(""));
        let is_plain =
            |program: &str| !program.is_empty() && !program.contains(['/', '\'', '"', '@']);
        let programs_meet = mine
            .split('|')
            .any(|mine| theirs.split('|').any(|theirs| globs_overlap(mine, theirs)));
        self.pattern.overlaps(&other.pattern)
            && (programs_meet || !is_plain(mine) || !is_plain(theirs))
    }
}
