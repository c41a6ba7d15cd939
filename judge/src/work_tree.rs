//! Which files of the work tree a git command line would change.

use std::collections::BTreeSet;

use crate::command::Call;

type Files = BTreeSet<Vec<u8>>;

const NAMES: [&str; 4] = ["--name-only", "-z", "--no-renames", "--ignore-submodules"];
const UPSTREAM: &str = "@{upstream}";
/// With these, a command picks its files or goes on with an earlier one.
const UNFORESEEN: &str =
    "--patch --staged --pathspec-from-file --abort --continue --quit --skip --edit-todo";

#[derive(Debug, PartialEq)]
pub enum WorkTreeChange {
    Switch(String),
    /// Starts a branch that has no files.
    Orphan,
    Merge {
        other: String,
        stashes: bool,
    },
    /// Unless `always`, a branch that has its base already is left alone.
    Rebase {
        base: String,
        branch: String,
        always: bool,
    },
    /// Applies or reverts these commits.
    Replay(Vec<String>),
    Stash {
        untracked: bool,
    },
    Unstash(String),
}

impl WorkTreeChange {
    pub(crate) fn of(call: &Call) -> Option<Self> {
        let words = call.operands.iter().map(|word| match word.text.as_str() {
            "-" => "@{-1}",
            text => text,
        });
        let words: Vec<_> = words.collect();
        let value = |flag| call.values(flag).last().map(|value| value.text.as_str());
        let names_files = call.separator.is_some() && call.arguments.last()?.text != "--";
        Some(match words[..] {
            _ if call.has(UNFORESEEN) => return None,
            ["checkout" | "stash", ..] if names_files => return None,
            ["switch"] if call.has("--orphan") => Self::Orphan,
            ["switch" | "checkout", branch] => Self::Switch(branch.into()),
            ["merge", ..] if value("--strategy") == Some("ours") => return None,
            ["merge"] | ["merge", _] => Self::Merge {
                other: words.get(1).copied().unwrap_or(UPSTREAM).into(),
                stashes: call.has("--autostash"),
            },
            ["rebase", ..] => Self::Rebase {
                base: value("--onto")
                    .or(words.get(1).copied())
                    .unwrap_or(UPSTREAM)
                    .into(),
                branch: words.get(2).copied().unwrap_or("HEAD").into(),
                always: call.has("--onto"),
            },
            ["cherry-pick" | "revert", _, ..] => {
                Self::Replay(words[1..].iter().map(|&commit| commit.into()).collect())
            }
            ["stash", "push"] | ["stash", "save", ..] => Self::Stash {
                untracked: call.has("--include-untracked"),
            },
            ["stash", "pop" | "apply", ..] => match words.get(2).copied().unwrap_or("0") {
                number if number.parse::<u32>().is_ok() => {
                    Self::Unstash(format!("stash@{{{number}}}"))
                }
                stash => Self::Unstash(stash.into()),
            },
            _ => return None,
        })
    }

    /// `git` runs a query at the top of the work tree.
    pub fn files(&self, git: impl Fn(&[&str]) -> Option<Vec<u8>>) -> Option<Files> {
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
                let switched = if branch == "HEAD" {
                    Files::new()
                } else {
                    diff(&["HEAD", branch])?
                };
                Some(&(&replayed | &switched) | &uncommitted(true)?)
            }
            Self::Replay(commits) => {
                let log = ["log", "--no-walk", "--format=", "-m", "--first-parent"];
                let commits: Vec<_> = commits.iter().map(String::as_str).collect();
                list(&[&log[..], &NAMES, &commits, &["--"]].concat())
            }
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

#[cfg(test)]
mod tests {
    use super::WorkTreeChange::*;
    use crate::GitCommand;

    #[test]
    fn the_change_is_read_past_flags_and_their_values() {
        let merge = || {
            Some(Merge {
                other: "side".into(),
                stashes: false,
            })
        };
        let rebase = Rebase {
            base: "new".into(),
            branch: "HEAD".into(),
            always: true,
        };
        for (line, expected) in [
            ("git switch -", Some(Switch("@{-1}".into()))),
            ("git switch --conflict merge b", Some(Switch("b".into()))),
            ("git checkout -qb new start", Some(Switch("start".into()))),
            ("git checkout main --", Some(Switch("main".into()))),
            ("git switch -- b", Some(Switch("b".into()))),
            ("git merge --no-edit -- side", merge()),
            ("git stash push --pathspec-from-file=list", None),
            ("git switch --create new", None),
            ("git checkout main -- file", None),
            ("git merge --no-ff -m text side", merge()),
            (
                "git merge -S --strategy-option theirs --cleanup strip side",
                merge(),
            ),
            ("git merge --abort", None),
            ("git merge -s ours side", None),
            ("git rebase --onto new old", Some(rebase)),
            (
                "git cherry-pick -xs -m 1 a b",
                Some(Replay(vec!["a".into(), "b".into()])),
            ),
            ("git stash -qum pop", Some(Stash { untracked: true })),
            ("git stash push file", None),
            (
                "git stash apply --index 1",
                Some(Unstash("stash@{1}".into())),
            ),
            ("git commit -m merge", None),
        ] {
            let argv: Vec<_> = line.split(' ').map(String::from).collect();
            assert_eq!(
                GitCommand::new(&argv).work_tree_change(),
                expected,
                "{line}"
            );
        }
    }
}
