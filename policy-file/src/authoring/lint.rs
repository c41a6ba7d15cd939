//! Finds what is valid in a policy but cannot be what its author meant.

use std::convert::identity;

use super::is_from;
use super::scope::{Paths, Scope, glob_covers};
use crate::load::entry::{with_pattern, written};
use crate::load::printable;
use gofence_policy_core::{
    Confinement, ImportPattern, Mode, Operator, Origin, PathPattern, Policy, Rule, Start,
    last_match, work_tree_root,
};

/// Rules are compared in pairs, so very long lists are checked only in part.
const MOST_COMPARISONS: usize = 20_000_000;

/// Warnings, each safe to print. `start` gives relative patterns and `~` their place.
pub fn lint(policy: &Policy, start: &Start) -> Vec<String> {
    let mut linter = Linter {
        warnings: settings(policy),
        comparisons: 0,
    };
    let git_root = policy.workspace_is_git_root.then_some(&start.folder);
    let git_root = git_root.and_then(|folder| work_tree_root(folder, start.home.as_deref()));
    let workspace = (policy.workspace.as_deref().or(git_root)).unwrap_or(&start.folder);
    let paths = |rule: &Rule<PathPattern>| Paths::new(&rule.pattern, workspace, start);

    let writable = linter.alone("allowedPaths", &policy.allowed_paths, paths);
    let readable = linter.alone("allowedReadPaths", &policy.allowed_read_paths, paths);
    let denied = linter.alone("deniedPaths", &policy.denied_paths, paths);
    let unwritable = linter.alone("deniedWritePaths", &policy.denied_write_paths, paths);
    linter.against(&writable, &denied, "can never take effect");
    linter.against(&readable, &denied, "can never take effect");
    linter.against(&writable, &unwritable, "allows only reading");
    linter.alone("undo.skipPaths", &policy.undo.skip_paths, paths);

    let allowed = linter.alone("allowedCommands", &policy.allowed_commands, identity);
    let denied = linter.alone("deniedCommands", &policy.denied_commands, identity);
    linter.against(&allowed, &denied, "can never take effect");

    let allowed = linter.alone("allowedHosts", &policy.allowed_hosts, identity);
    let denied = linter.alone("deniedHosts", &policy.denied_hosts, identity);
    linter.against(&allowed, &denied, "can never take effect");

    linter.alone("allowedListen", &policy.allowed_listen, identity);
    linter.alone("deniedOperators", &policy.denied_operators, identity);
    linter.alone("deniedEnv", &policy.denied_env, identity);
    linter.imports(&policy.imports);
    let mut warnings = linter.warnings;
    if linter.comparisons > MOST_COMPARISONS {
        warnings.push("the lists are too long to compare every rule with every other".into());
    }
    warnings.iter().map(|warning| printable(warning)).collect()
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
    let is_background = |rule: &Rule<Operator>| matches!(&*rule.text, "&" | "*");
    if policy.jobs.enabled && last_match(&policy.denied_operators, is_background).is_some() {
        warnings.push(
            "`jobs.enabled` is true, but `&` is denied. Add \"!&\" to deniedOperators, or switch jobs off".into(),
        );
    }
    if policy.allow_unknown_targets && policy.confinement == Confinement::Off && !policy.open {
        warnings.push(
            "`allowUnknownTargets` leaves targets to the supervisor, and `confinement: off` starts none".into(),
        );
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
    let undo = &policy.undo;
    for (key, size) in [
        ("undo.maxSize", undo.max_size),
        ("undo.maxFileSize", undo.max_file_size),
        ("jobs.maxLog", policy.jobs.max_log),
    ] {
        if let Some(bytes) = size.filter(|bytes| *bytes < 1000) {
            warnings.push(format!(
                "`{key}` is {bytes} bytes, which saves next to nothing. Give a unit, as in 512MB"
            ));
        }
    }
    if let Some(workspace) = &policy.workspace
        && !workspace.is_dir()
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
        rules
            .iter()
            .any(|rule| !rule.exception && !is_from(rule, "locked"))
    }
    let has_rules = any(&policy.allowed_paths)
        || any(&policy.allowed_read_paths)
        || any(&policy.allowed_commands)
        || any(&policy.allowed_hosts)
        || any(&policy.allowed_listen);
    !(has_rules || policy.allow_network || policy.interactive || policy.mode == Mode::Audit)
}

/// A list whose rules have their scopes for patterns.
struct List<S> {
    key: &'static str,
    rules: Vec<Rule<S>>,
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

    fn warn<P>(&mut self, key: &str, rule: &Rule<P>, what: &str) {
        let warning = format!("{}: {key}: `{}` {what}", rule.origin, written(rule));
        self.warnings.push(warning);
    }

    /// Finds rules that a later one undoes, and exceptions to nothing.
    fn alone<'a, P: Clone, S: Scope>(
        &mut self,
        key: &'static str,
        rules: &'a [Rule<P>],
        scope: impl Fn(&'a Rule<P>) -> S,
    ) -> List<S> {
        let scoped = |rule| with_pattern(scope(rule), rule.clone());
        let rules: Vec<_> = rules.iter().map(scoped).collect();
        let (exceptions, entries): (Vec<_>, Vec<_>) = rules
            .iter()
            .enumerate()
            .partition(|(_, rule)| rule.exception);
        for (at, rule) in rules.iter().enumerate() {
            if rule.origin.is_preset() {
                continue;
            }
            let opposites = if rule.exception {
                &entries
            } else {
                &exceptions
            };
            if !self.can_afford(opposites.len()) {
                break;
            }
            let (earlier, later) =
                opposites.split_at(opposites.partition_point(|(other, _)| *other < at));
            // Lifting an inherited rule is what exceptions are for.
            let undoes = |other: &Rule<S>| {
                is_same_source(rule, other) && other.pattern.covers(&rule.pattern)
            };
            let is_lifted = |other: &Rule<S>| other.pattern.overlaps(&rule.pattern);
            if let Some((_, other)) = later.iter().find(|(_, other)| undoes(other)) {
                self.warn(key, rule, &undone_by(other));
            } else if rule.exception && !earlier.iter().any(|(_, other)| is_lifted(other)) {
                let what = "can never take effect: no earlier entry of this list matches it, so it lifts nothing";
                self.warn(key, rule, what);
            }
        }
        List { key, rules }
    }

    /// Finds allow rules that a deny rule covers whole.
    fn against<S: Scope>(&mut self, allowed: &List<S>, denied: &List<S>, effect: &str) {
        for rule in allowed.rules.iter().filter(|rule| rule.is_own_entry()) {
            if !self.can_afford(denied.rules.len()) {
                break;
            }
            let decides = |deny: &Rule<S>| {
                // A preset's exceptions hold at any depth, and so overlap every path.
                if deny.exception && !(deny.origin.is_preset() && rule.pattern.is_one_path()) {
                    deny.pattern.overlaps(&rule.pattern)
                } else {
                    deny.pattern.covers(&rule.pattern)
                }
            };
            if let Some(deny) = last_match(&denied.rules, decides) {
                let what = format!(
                    "{effect}: `{}` in {key} ({}) covers it, and deny beats allow. To lift that, add \"!{}\" to {key}",
                    deny.text,
                    deny.origin,
                    rule.text,
                    key = denied.key,
                );
                self.warn(allowed.key, rule, &what);
            }
        }
    }

    fn imports(&mut self, rules: &[Rule<ImportPattern>]) {
        let mut globs: Vec<_> = rules.iter().enumerate().collect();
        globs.retain(|(_, rule)| rule.text.contains('*'));
        for (at, rule) in rules.iter().enumerate() {
            if !self.can_afford(globs.len()) {
                break;
            }
            if let Some((_, other)) = globs.iter().find(|(other_at, other)| {
                *other_at > at
                    && other.pattern.action != rule.pattern.action
                    && is_same_source(rule, other)
                    && glob_covers(&other.text, &rule.text)
            }) {
                self.warn("imports", rule, &undone_by(other));
            }
        }
    }
}

fn undone_by<P>(later: &Rule<P>) -> String {
    let later = written(later);
    format!("can never take effect: the later `{later}` covers it, and the last match wins")
}

fn is_same_source<P>(a: &Rule<P>, b: &Rule<P>) -> bool {
    matches!((&a.origin, &b.origin), (Origin::File { path: a, .. }, Origin::File { path: b, .. }) if a == b)
}
