//! Which files of the work tree a git command line would change.

use std::collections::BTreeSet;

type Files = BTreeSet<Vec<u8>>;

const NAMES: [&str; 4] = ["--name-only", "-z", "--no-renames", "--ignore-submodules"];
const UPSTREAM: &str = "@{upstream}";
/// With these, a command names its files or goes on with an earlier one.
const UNFORESEEN: &[&str] = &[
    "--",
    "-p",
    "--patch",
    "-S",
    "--staged",
    "--abort",
    "--continue",
    "--quit",
    "--skip",
    "--edit-todo",
];

#[derive(Debug, PartialEq)]
pub(super) enum Change<'a> {
    Switch(&'a str),
    /// Starts a branch that has no files.
    Orphan,
    Merge {
        other: &'a str,
        stashes: bool,
    },
    /// Unless `always`, a branch that has its base already is left alone.
    Rebase {
        base: &'a str,
        branch: &'a str,
        always: bool,
    },
    /// Applies or reverts these commits.
    Replay(Vec<&'a str>),
    Stash {
        untracked: bool,
    },
    Unstash(String),
}

impl<'a> Change<'a> {
    /// `words` follow the subcommand.
    pub(super) fn of(subcommand: &str, words: &'a [String]) -> Option<Self> {
        let words = if words.last().is_some_and(|last| last == "--") {
            &words[..words.len() - 1]
        } else {
            words
        };
        let has = |flags: &[&str]| words.iter().any(|word| flags.contains(&word.as_str()));
        let with_value = match subcommand {
            _ if has(UNFORESEEN) => return None,
            "switch" | "checkout" => "cCbB",
            "merge" => "mFsX",
            "rebase" => "xsX",
            _ => "mX",
        };
        Some(match (subcommand, &operands(words, with_value)[..]) {
            ("switch", []) if value_of(words, "--orphan").is_some() => Self::Orphan,
            ("switch" | "checkout", [branch]) => Self::Switch(branch),
            ("merge", _)
                if value_of(words, "-s").or(value_of(words, "--strategy")) == Some("ours") =>
            {
                return None;
            }
            ("merge", other @ ([] | [_])) => Self::Merge {
                other: other.first().unwrap_or(&UPSTREAM),
                stashes: has(&["--autostash"]),
            },
            ("rebase", operands) => {
                let onto = value_of(words, "--onto");
                let base = onto.or(operands.first().copied()).unwrap_or(UPSTREAM);
                Self::Rebase {
                    base,
                    branch: operands.get(1).unwrap_or(&"HEAD"),
                    always: onto.is_some(),
                }
            }
            ("cherry-pick" | "revert", commits @ [_, ..]) => Self::Replay(commits.to_vec()),
            ("stash", [] | ["push"] | ["save", ..]) => {
                let is_bundled = |word: &String| {
                    word.starts_with('-') && !word.starts_with("--") && word.contains('u')
                };
                Self::Stash {
                    untracked: has(&["--include-untracked"]) || words.iter().any(is_bundled),
                }
            }
            ("stash", ["pop" | "apply", stash @ ..]) => match *stash.first().unwrap_or(&"0") {
                number if number.parse::<u32>().is_ok() => {
                    Self::Unstash(format!("stash@{{{number}}}"))
                }
                stash => Self::Unstash(stash.to_owned()),
            },
            _ => return None,
        })
    }

    /// `git` runs a query at the top of the work tree.
    pub(super) fn files(&self, git: impl Fn(&[&str]) -> Option<Vec<u8>>) -> Option<Files> {
        let list = |arguments: &[&str]| -> Option<Files> {
            Some(
                git(arguments)?
                    .split(|&byte| byte == 0)
                    .filter(|name| !name.is_empty())
                    .map(Vec::from)
                    .collect(),
            )
        };
        let diff = |revisions: &[&str]| list(&[&["diff"][..], &NAMES, revisions, &["--"]].concat());
        let uncommitted = |are_stashed| {
            if are_stashed {
                diff(&["HEAD"])
            } else {
                Some(Files::new())
            }
        };
        match self {
            // git makes a branch that it does not have from a remote's of that name.
            Self::Switch(branch) => diff(&["HEAD", branch]).or_else(|| {
                let remote = git(&[
                    "for-each-ref",
                    "--format=%(refname)",
                    &format!("refs/remotes/*/{branch}"),
                ])?;
                diff(&["HEAD", str::from_utf8(&remote).ok()?.lines().next()?])
            }),
            Self::Orphan => list(&["ls-files", "-z"]),
            Self::Merge { other, stashes } => {
                let theirs = &diff(&[&format!("HEAD...{other}")])? & &diff(&["HEAD", other])?;
                Some(&theirs | &uncommitted(*stashes)?)
            }
            Self::Rebase {
                base,
                branch,
                always,
            } => {
                let is_needed =
                    *always || git(&["merge-base", "--is-ancestor", base, branch]).is_none();
                let replayed = if is_needed {
                    diff(&[base, branch])?
                } else {
                    Files::new()
                };
                let switched = if *branch == "HEAD" {
                    Files::new()
                } else {
                    diff(&["HEAD", branch])?
                };
                Some(&(&replayed | &switched) | &uncommitted(true)?)
            }
            Self::Replay(commits) => list(
                &[
                    &["log", "--no-walk", "--format=", "-m", "--first-parent"][..],
                    &NAMES,
                    commits,
                    &["--"],
                ]
                .concat(),
            ),
            Self::Stash { untracked } => {
                let others =
                    untracked.then(|| list(&["ls-files", "-z", "--others", "--exclude-standard"]));
                Some(&uncommitted(true)? | &others.flatten().unwrap_or_default())
            }
            Self::Unstash(stash) => {
                // A stash keeps untracked files in its third parent.
                let others = list(&["ls-tree", "-r", "-z", "--name-only", &format!("{stash}^3")]);
                Some(&diff(&[&format!("{stash}^"), stash])? | &others.unwrap_or_default())
            }
        }
    }
}

/// `with_value` holds the letters of the flags whose value is the next word.
fn operands<'a>(words: &'a [String], with_value: &str) -> Vec<&'a str> {
    let (mut operands, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        match word.strip_prefix('-') {
            None => operands.push(word.as_str()),
            Some("") => operands.push("@{-1}"),
            Some("-create" | "-force-create" | "-orphan" | "-message" | "-onto" | "-strategy") => {
                _ = words.next()
            }
            Some(long) if long.starts_with('-') => {}
            Some(letters)
                if letters.find(|letter| with_value.contains(letter))
                    == Some(letters.len() - 1) =>
            {
                words.next();
            }
            Some(_) => {}
        }
    }
    operands
}

fn value_of<'a>(words: &'a [String], flag: &str) -> Option<&'a str> {
    let spaced = words
        .iter()
        .position(|word| word == flag)
        .and_then(|at| words.get(at + 1))
        .map(String::as_str);
    spaced.or_else(|| {
        words
            .iter()
            .find_map(|word| word.strip_prefix(flag)?.strip_prefix('='))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_change_is_read_past_flags_and_their_values() {
        for (line, expected) in [
            ("switch -", Some(Change::Switch("@{-1}"))),
            ("checkout -qb new start", Some(Change::Switch("start"))),
            ("switch --create new", None),
            ("checkout main -- file", None),
            (
                "merge --no-ff -m text side",
                Some(Change::Merge {
                    other: "side",
                    stashes: false,
                }),
            ),
            ("merge --abort", None),
            ("merge -s ours side", None),
            (
                "rebase --onto new old",
                Some(Change::Rebase {
                    base: "new",
                    branch: "HEAD",
                    always: true,
                }),
            ),
            ("cherry-pick -x a b", Some(Change::Replay(vec!["a", "b"]))),
            ("stash -qum pop", Some(Change::Stash { untracked: true })),
            ("stash push file", None),
            (
                "stash apply --index 1",
                Some(Change::Unstash("stash@{1}".into())),
            ),
            ("commit -m merge", None),
        ] {
            let words: Vec<_> = line.split(' ').map(String::from).collect();
            assert_eq!(Change::of(&words[0], &words[1..]), expected, "{line}");
        }
    }
}
