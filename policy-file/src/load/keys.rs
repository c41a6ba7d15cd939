//! The one table of a policy's keys. Suggestions, the JSON Schema and the docs' check read it.

/// A key, the form of its value and what it is for.
pub(crate) struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub summary: &'static str,
}

pub(crate) enum Shape {
    Switch,
    Text,
    Choice(&'static [&'static str]),
    Rules,
    Words,
    /// A number, perhaps with a unit, or `none`.
    Amount,
    Imports,
    Section(&'static [Key]),
}

const fn key(name: &'static str, shape: Shape, summary: &'static str) -> Key {
    Key {
        name,
        shape,
        summary,
    }
}

use Shape::{Amount, Choice, Imports, Rules, Section, Switch, Text, Words};

/// As the `workspace`, the root of the git work tree around the start folder.
pub(crate) const GIT_ROOT: &str = "@git-root";
pub(crate) const MODES: &[&str] = &["enforce", "audit"];
pub(crate) const CONFINEMENTS: &[&str] = &["auto", "require", "off"];
pub(crate) const UNDO_MODES: &[&str] = &["auto", "require", "off"];
pub(crate) const DETAILS: &[&str] = &["patterns", "full"];
pub(crate) const IMPORT_VERDICTS: &[&str] = &["deny", "warn", "allow"];

#[rustfmt::skip]
pub(crate) const POLICY: &[Key] = &[
    key("enabled", Switch, "false turns the sandbox off, with one line on stderr that says so."),
    key("extends", Text, "The preset or file to build on. Without it, locked."),
    key("mode", Choice(MODES), "audit reports path, command, host and import denials, and allows them."),
    key("workspace", Text, "Where relative patterns start. By default, the folder that the program starts in; \"@git-root\" is the root of its git work tree."),
    key("allowedPaths", Rules, "Paths to read and write."),
    key("allowedReadPaths", Rules, "Paths to read."),
    key("deniedPaths", Rules, "Paths neither to read nor to write."),
    key("deniedWritePaths", Rules, "Paths not to write."),
    key("allowDotenv", Switch, "true lets applications load dotenv files, and masks their values in the output."),
    key("allowToolCredentials", Switch, "true lets a tool such as git, npm or gh read its own credentials."),
    key("temp", Section(TEMP), "Temp files."),
    key("allowedCommands", Rules, "Commands to run: leading words, then any flags that they may not have."),
    key("deniedCommands", Rules, "Commands never to run, by their leading words."),
    key("deniedOperators", Rules, "Shell operators that a script may not use."),
    key("allowUnknownTargets", Switch, "true leaves a write target that a script's words do not tell to the supervisor."),
    key("jobs", Section(JOBS), "Background jobs."),
    key("allowSignals", Switch, "true allows signals to any process, not only the program's descendants."),
    key("allowNetwork", Switch, "true allows every host. false drops the inherited hosts."),
    key("allowedHosts", Rules, "Hosts, address ranges and unix sockets to connect to."),
    key("deniedHosts", Rules, "Hosts and address ranges never to connect to."),
    key("allowedListen", Rules, "Addresses to listen on."),
    key("deniedEnv", Rules, "Inherited variables to hide."),
    key("imports", Imports, "An import path or glob, and whether to deny, warn of or allow it."),
    key("fetchModules", Switch, "Whether gofence run may download Go modules."),
    key("interactive", Switch, "true asks about each operation that no rule allows or denies."),
    key("approver", Words, "A command to ask in place of the terminal. Exit 0 allows once."),
    key("limits", Section(LIMITS), "Bounds on a run. none lifts one."),
    key("audit", Section(AUDIT), "The audit log."),
    key("confinement", Choice(CONFINEMENTS), "require refuses to start a child that the kernel cannot confine."),
    key("undo", Section(UNDO), "What is saved, so that gofence undo can put a run's changes back."),
];

#[rustfmt::skip]
pub(crate) const LIMITS: &[Key] = &[
    key("timeout", Amount, "How long a run may take, such as 30s or 10m."),
    key("maxOutput", Amount, "How much a run may print, such as 10MB."),
    key("maxProcesses", Amount, "How many processes may live at once."),
    key("maxMemory", Amount, "How much memory a run may use, such as 2GB."),
    key("maxCommandLength", Amount, "How many characters a script or a command line may have."),
];

#[rustfmt::skip]
pub(crate) const AUDIT: &[Key] = &[
    key("file", Text, "Where to append records. Without it, or with none, there is no log."),
    key("detail", Choice(DETAILS), "patterns records rules and times. full adds targets and arguments."),
];

#[rustfmt::skip]
pub(crate) const UNDO: &[Key] = &[
    key("mode", Choice(UNDO_MODES), "auto reports a change that cannot be saved. require denies it."),
    key("skipPaths", Rules, "Paths not to save."),
    key("keep", Amount, "How long a run can be undone, such as 7d."),
    key("maxSize", Amount, "How large the store may grow, such as 2GB. The oldest runs go first."),
    key("maxFileSize", Amount, "The largest file to save, where that takes a copy, such as 256MB."),
    key("announce", Switch, "true makes a bare binary print the undo line, as run and sh do."),
];

#[rustfmt::skip]
pub(crate) const TEMP: &[Key] = &[
    key("lasting", Switch, "true keeps one TMPDIR from call to call in a workspace."),
    key("allowNewNames", Switch, "true lets a run make new names in /tmp, and change what this workspace's runs made there."),
];

#[rustfmt::skip]
pub(crate) const JOBS: &[Key] = &[
    key("enabled", Switch, "true lets what a call leaves running outlive it, confined."),
    key("lifetime", Amount, "How long a job may run, such as 8h."),
    key("maxLog", Amount, "How much of a job's output is kept, such as 10MB."),
];

#[rustfmt::skip]
pub(crate) const RULE: &[Key] = &[
    key("match", Words, "The entry, or several that share the reason and the hint."),
    key("reason", Text, "Why the rule exists. Denials show it."),
    key("hint", Text, "What to do instead. Denials show it."),
];

/// Our keys, and the words that other tools use for them in [`fold`]ed form.
#[rustfmt::skip]
const SYNONYMS: &[(&str, &[&str])] = &[
    ("extends", &["preset", "base", "include"]),
    ("allowedReadPaths", &["allowread", "readonlypaths"]),
    ("allowedPaths", &["allowwrite", "allowedwritepaths", "writablepaths"]),
    ("deniedPaths", &["denyread", "deniedreadpaths"]),
    ("deniedWritePaths", &["denywrite"]),
    ("allowedCommands", &["allowrun"]),
    ("deniedCommands", &["denyrun"]),
    ("allowNetwork", &["network", "allownet"]),
    ("allowedHosts", &["alloweddomains"]),
    ("deniedHosts", &["denynet", "denieddomains"]),
    ("imports", &["deniedimports", "allowedimports"]),
    ("skipPaths", &["skip", "exclude", "excludepaths", "ignore", "ignorepaths"]),
    ("keep", &["retention", "maxage"]),
    ("match", &["command", "pattern", "path"]),
    ("file", &["path"]),
];

pub(crate) fn has(keys: &[Key], name: &str) -> bool {
    keys.iter().any(|key| key.name == name)
}

/// The message for a key that `known` lacks, with the likeliest fix.
pub(crate) fn unknown(name: &str, known: &[Key]) -> String {
    format!("unknown key `{name}`: {}", fix(name, known))
}

fn sections() -> impl Iterator<Item = (&'static str, &'static [Key])> {
    POLICY.iter().filter_map(|key| match key.shape {
        Section(keys) => Some((key.name, keys)),
        _ => None,
    })
}

fn fix(name: &str, known: &[Key]) -> String {
    let is_known = |name: &str| has(known, name);
    let folded = fold(name);
    if let Some((head, _)) = name.split_once([':', '='])
        && is_known(head.trim())
    {
        return format!("write `{}: ` with a colon and a space", head.trim());
    }
    if name.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        return "it holds a no-break space. Use plain spaces".to_owned();
    }
    for (section, keys) in sections() {
        let plain = folded.strip_prefix(section).unwrap_or(&folded);
        if is_known(section)
            && let Some(key) = keys.iter().find(|key| fold(key.name) == plain)
        {
            return format!(
                "it belongs under `{section}`, as in `{section}: {{{}: …}}`",
                key.name
            );
        }
    }
    if let Some(denied) = ["deniedEnv", "deniedOperators"].into_iter().find(|denied| {
        is_known(denied) && folded.starts_with("allow") && fold(denied).ends_with(tail(&folded))
    }) {
        return format!("all are allowed but `{denied}`. To lift one, add \"!entry\" there");
    }
    if let Some(near) = nearest(name, known) {
        return format!("did you mean `{near}`?");
    }
    if has(POLICY, name) {
        return "it belongs at the top of the policy. Check its indentation".to_owned();
    }
    let names: Vec<_> = known.iter().map(|key| key.name).collect();
    format!("the keys here are {}", names.join(", "))
}

fn tail(folded: &str) -> &str {
    let rest = folded
        .trim_start_matches("allowed")
        .trim_start_matches("allow");
    if rest.len() < 3 { folded } else { rest }
}

/// The key of `known` that `name` is a misspelling or another tool's word for.
pub(crate) fn nearest(name: &str, known: &[Key]) -> Option<&'static str> {
    let folded = fold(name);
    let mut synonyms = SYNONYMS.iter().filter(|(key, _)| has(known, key));
    if let Some((key, _)) = synonyms.find(|(_, words)| words.contains(&&*folded)) {
        return Some(key);
    }
    // Never answer a deny key with its opposite: `disallowedPaths` is close to `allowedPaths`.
    let denying = [
        "disallowed",
        "disallow",
        "blocked",
        "block",
        "forbidden",
        "banned",
        "deny",
    ];
    let rest = denying.iter().find_map(|word| folded.strip_prefix(word));
    let folded = rest.map(|rest| format!("denied{rest}")).unwrap_or(folded);
    closest(&folded, known.iter().map(|key| key.name))
}

/// The word of `words` that `typed` is a slip of the fingers away from.
pub(crate) fn closest<'a>(typed: &str, words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = fold(typed);
    let tolerance = |word: &str| (word.len() / 4).max(1);
    let words = words.filter(|word| word.len().abs_diff(typed.len()) <= tolerance(word) + 1);
    let distances = words.map(|word| (strsim::osa_distance(&typed, &fold(word)), word));
    let (distance, word) = distances.min_by_key(|(distance, _)| *distance)?;
    (distance <= tolerance(word)).then_some(word)
}

/// A name without its case and separators.
pub(crate) fn fold(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
