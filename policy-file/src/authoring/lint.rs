//! Finds what is valid in a policy but cannot be what its author meant.

use super::scope::{Paths, Scope, glob_covers};
use crate::load::entry::Listed;
use crate::load::printable;
use gofence_policy_core::{Mode, Origin, PathPattern, Policy, Rule, Start};

/// Rules are compared in pairs, so very long lists are checked only in part.
const MOST_COMPARISONS: usize = 20_000_000;

/// Warnings, each safe to print. `start` gives relative patterns and `~` their place.
pub fn lint(policy: &Policy, start: &Start) -> Vec<String> {
    let mut linter = Linter {
        warnings: settings(policy),
        comparisons: 0,
    };
    let workspace = policy.workspace.as_deref().unwrap_or(&start.folder);
    let paths = |key, rules| {
        List::new(key, rules, |rule: &Rule<PathPattern>| {
            Paths::new(&rule.pattern, workspace, start)
        })
    };

    let writable = linter.alone(paths("allowedPaths", &policy.allowed_paths));
    let readable = linter.alone(paths("allowedReadPaths", &policy.allowed_read_paths));
    let denied = linter.alone(paths("deniedPaths", &policy.denied_paths));
    let unwritable = linter.alone(paths("deniedWritePaths", &policy.denied_write_paths));
    linter.against(&writable, &denied, "can never take effect");
    linter.against(&readable, &denied, "can never take effect");
    linter.against(&writable, &unwritable, "allows only reading");

    let allowed = linter.alone(List::new(
        "allowedCommands",
        &policy.allowed_commands,
        |rule| rule,
    ));
    let denied = linter.alone(List::new(
        "deniedCommands",
        &policy.denied_commands,
        |rule| rule,
    ));
    linter.against(&allowed, &denied, "can never take effect");

    let allowed = linter.alone(List::new("allowedHosts", &policy.allowed_hosts, |rule| {
        rule
    }));
    let denied = linter.alone(List::new("deniedHosts", &policy.denied_hosts, |rule| rule));
    linter.against(&allowed, &denied, "can never take effect");

    linter.alone(List::new("allowedListen", &policy.allowed_listen, |rule| {
        rule
    }));
    linter.alone(List::new(
        "deniedOperators",
        &policy.denied_operators,
        |rule| rule,
    ));
    linter.alone(List::new("deniedEnv", &policy.denied_env, |rule| rule));
    linter.imports(policy);
    if linter.comparisons > MOST_COMPARISONS {
        linter
            .warnings
            .push("the lists are too long to compare every rule with every other".into());
    }
    linter
        .warnings
        .iter()
        .map(|warning| printable(warning))
        .collect()
}

fn settings(policy: &Policy) -> Vec<String> {
    let mut warnings = Vec::new();
    if policy.disabled {
        warnings.push("`enabled: false` switches the sandbox off, so no rule takes effect".into());
    } else if allows_nothing(policy) {
        let fix = "Add allow rules, or start from a preset, as in `extends: workspace`";
        warnings.push(format!(
            "this policy allows nothing: no file, command or host. {fix}"
        ));
    }
    if policy.commands_read_more() {
        let fix = "Put what they must not read in deniedPaths";
        warnings.push(format!(
            "the allow lists narrow only a Go program's reads: commands read whatever is not denied. {fix}"
        ));
    }
    if !policy.approver.is_empty() && !policy.interactive {
        warnings.push("`approver` is never asked. Set `interactive: true`".into());
    }
    if policy.is_open_and_unconfined() && policy.judges_commands()
        || policy.is_open_but_limits_network()
    {
        let effect =
            "so deny rules do not hold for what a command finds, starts or connects to by itself";
        warnings.push(format!(
            "`open` has `confinement: off`, {effect}. Set `confinement: auto`"
        ));
    }
    if let Some(bytes) = policy.limits.max_memory.filter(|bytes| *bytes < 1_000_000) {
        warnings.push(format!(
            "`limits.maxMemory` is {bytes} bytes, which stops any program. Give a unit, as in 512MB"
        ));
    }
    if let Some(workspace) = policy
        .workspace
        .as_ref()
        .filter(|workspace| !workspace.is_dir())
    {
        warnings.push(format!(
            "the workspace {} is not a folder on this machine",
            workspace.display()
        ));
    }
    warnings
}

fn allows_nothing(policy: &Policy) -> bool {
    fn any<P>(rules: &[Rule<P>]) -> bool {
        rules.iter().any(|rule| {
            !rule.exception
                && !matches!(&rule.origin, Origin::Preset { name, .. } if &**name == "locked")
        })
    }
    let has_rules = any(&policy.allowed_paths)
        || any(&policy.allowed_read_paths)
        || any(&policy.allowed_commands)
        || any(&policy.allowed_hosts)
        || any(&policy.allowed_listen);
    !(has_rules || policy.allow_network || policy.interactive || policy.mode == Mode::Audit)
}

struct List<'a, S> {
    key: &'static str,
    rules: Vec<(Listed<'a>, S)>,
}

impl<'a, S> List<'a, S> {
    fn new<P>(key: &'static str, rules: &'a [Rule<P>], scope: impl Fn(&'a Rule<P>) -> S) -> Self {
        Self {
            key,
            rules: rules
                .iter()
                .map(|rule| (Listed::of(rule), scope(rule)))
                .collect(),
        }
    }

    /// Those that the user wrote, with their places.
    fn own(&self) -> impl Iterator<Item = (usize, &(Listed<'a>, S))> {
        self.rules
            .iter()
            .enumerate()
            .filter(|(_, (rule, _))| !rule.is_from_preset())
    }
}

struct Linter {
    warnings: Vec<String>,
    comparisons: usize,
}

impl Linter {
    fn can_afford(&mut self, comparisons: usize) -> bool {
        self.comparisons += comparisons;
        self.comparisons <= MOST_COMPARISONS
    }

    fn warn(&mut self, key: &str, rule: &Listed, what: String) {
        self.warnings.push(format!(
            "{}: {key}: `{}` {what}",
            rule.origin,
            rule.written()
        ));
    }

    /// Finds rules that a later one undoes, and exceptions to nothing.
    fn alone<'a, S: Scope>(&mut self, list: List<'a, S>) -> List<'a, S> {
        let (exceptions, entries): (Vec<_>, Vec<_>) =
            (0..list.rules.len()).partition(|&at| list.rules[at].0.exception);
        for (at, (rule, scope)) in list.own() {
            let opposites = if rule.exception {
                &entries
            } else {
                &exceptions
            };
            if !self.can_afford(opposites.len()) {
                break;
            }
            let (earlier, later) =
                opposites.split_at(opposites.partition_point(|&other| other < at));
            // Lifting an inherited rule is what exceptions are for.
            let undoes = |(other, theirs): &&(Listed, S)| {
                is_same_source(rule, other) && theirs.covers(scope)
            };
            if let Some((other, _)) = later.iter().map(|&at| &list.rules[at]).find(undoes) {
                let what = format!(
                    "can never take effect: the later `{}` covers it, and the last match wins",
                    other.written()
                );
                self.warn(list.key, rule, what);
            } else if rule.exception && !earlier.iter().any(|&at| list.rules[at].1.overlaps(scope))
            {
                let what = "can never take effect: no earlier entry of this list matches it, so it lifts nothing";
                self.warn(list.key, rule, what.into());
            }
        }
        list
    }

    /// Finds allow rules that a deny rule covers whole.
    fn against<S: Scope>(&mut self, allowed: &List<S>, denied: &List<S>, effect: &str) {
        for (_, (rule, scope)) in allowed.own().filter(|(_, (rule, _))| !rule.exception) {
            if !self.can_afford(denied.rules.len()) {
                break;
            }
            let decides = |(deny, theirs): &&(Listed, S)| {
                // A preset's exceptions hold at any depth, and so overlap every path.
                let is_doubtful = deny.exception && !(deny.is_from_preset() && scope.is_one_path());
                if is_doubtful {
                    theirs.overlaps(scope)
                } else {
                    theirs.covers(scope)
                }
            };
            if let Some((deny, _)) = denied
                .rules
                .iter()
                .rfind(decides)
                .filter(|(deny, _)| !deny.exception)
            {
                let what = format!(
                    "{effect}: `{}` in {key} ({}) covers it, and deny beats allow. To lift that, add \"!{}\" to {key}",
                    deny.text,
                    deny.origin,
                    rule.text,
                    key = denied.key,
                );
                self.warn(allowed.key, rule, what);
            }
        }
    }

    fn imports(&mut self, policy: &Policy) {
        let globs: Vec<_> = policy
            .imports
            .iter()
            .enumerate()
            .filter(|(_, rule)| rule.text.contains('*'))
            .collect();
        for (at, rule) in policy.imports.iter().enumerate() {
            let listed = Listed::of(rule);
            if !self.can_afford(globs.len()) {
                break;
            }
            let mut later = globs
                .iter()
                .filter(|(other, _)| *other > at)
                .map(|(_, other)| other);
            if let Some(other) = later.find(|other| {
                other.pattern.action != rule.pattern.action
                    && is_same_source(&listed, &Listed::of(other))
                    && glob_covers(&other.text, &rule.text)
            }) {
                let what = format!(
                    "can never take effect: the later `{}` covers it, and the last match wins",
                    other.text
                );
                self.warn("imports", &listed, what);
            }
        }
    }
}

fn is_same_source(a: &Listed, b: &Listed) -> bool {
    matches!((a.origin, b.origin), (Origin::File { path: a, .. }, Origin::File { path: b, .. }) if a == b)
}
