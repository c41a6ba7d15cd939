//! Refuses a git command before it changes the work tree, if it could not change all of it.
//!
//! git goes on after a file that it cannot write. `git switch` even succeeds, and the next
//! `git commit -a` then reverts that file on the new branch.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gofence_policy::{Access, Actor, Denial, PathRequest};

use super::caller::Caller;
use super::{Supervisor, Verdict, git};

/// The verdict on each process and command line. A second look could stop git half-way.
pub(super) type Verdicts = HashMap<(u32, Vec<String>), Verdict>;

const NAMES: [&str; 4] = ["--name-only", "-z", "--no-renames", "--ignore-submodules"];

/// What a command brings the work tree to.
#[derive(Debug, PartialEq)]
enum Change<'a> {
    Switch(&'a str),
    Merge(&'a str),
    Rebase(&'a str),
    /// Applies or reverts these commits.
    Replay(Vec<&'a str>),
    Stash {
        untracked: bool,
    },
    Unstash(&'a str),
}

impl Supervisor {
    /// For when the caller locks an index, which git does first, from the top of the work tree.
    pub(super) fn lock_index(&mut self, caller: &Caller, lock: &Path) -> Verdict {
        let key = (caller.thread, caller.argv());
        let Some(change) = git::split_subcommand(&key.1).and_then(|(name, words)| Change::of(name, words)) else {
            return Verdict::Proceed;
        };
        if let Some(verdict) = self.work_trees.get(&key) {
            return *verdict;
        }
        // A sparse checkout leaves alone much of what differs.
        let is_whole = git::is_git(caller) && !lock.with_file_name("info/sparse-checkout").exists();
        let obstacle = is_whole.then(|| self.obstacle(caller, &change)).flatten();
        let verdict = obstacle.map_or(Verdict::Proceed, |denial| {
            let hint = format!("git would have to change this file, so it changed nothing. {}", denial.hint);
            self.settle(caller, Denial { hint, ..denial })
        });
        self.work_trees.insert(key, verdict);
        verdict
    }

    /// A git that was refused writes nothing more: it would record a merge or a rebase as under way.
    pub(super) fn was_refused(&self, caller: &Caller) -> bool {
        let mut refused = self.work_trees.iter().filter(|(_, verdict)| **verdict != Verdict::Proceed);
        refused.any(|((thread, argv), _)| *thread == caller.thread && *argv == caller.argv())
    }

    /// Where git cannot say what would change, each write is still judged when it comes.
    fn obstacle(&self, caller: &Caller, change: &Change) -> Option<Denial> {
        let (fence, top) = (self.of.session.fence(), caller.opened(libc::AT_FDCWD).ok()?);
        let listed = change.files(|arguments| git::query(fence, caller, &top, arguments))?;
        let names = listed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        names.map(|name| top.join(OsStr::from_bytes(name))).find_map(|file| {
            let request = PathRequest { follow: false, ..PathRequest::new(&file, Access::Write, Actor::Git) };
            let denial = *fence.path(&request).err()?;
            (!self.of.session.may_pardon(&denial) && !git::is_checking_out(fence, caller, &file)).then_some(denial)
        })
    }
}

impl<'a> Change<'a> {
    /// `None` for the forms that name their files, and for those that go on with an earlier command.
    fn of(subcommand: &str, words: &'a [String]) -> Option<Self> {
        let has = |flags: &[&str]| words.iter().any(|word| flags.contains(&word.as_str()));
        if has(&["--", "-p", "--patch", "--onto"]) {
            return None;
        }
        let operands = |with_value| operands(words, with_value);
        Some(match subcommand {
            "switch" | "checkout" => Self::Switch(only(&operands("cCbB"))?),
            "merge" => Self::Merge(only(&operands("mFsX"))?),
            "rebase" => Self::Rebase(only(&operands("xsX"))?),
            "cherry-pick" | "revert" => Self::Replay(Some(operands("mX")).filter(|commits| !commits.is_empty())?),
            "stash" => match operands("m")[..] {
                [] | ["push"] | ["save", ..] if !has(&["-S", "--staged"]) => {
                    let is_bundled =
                        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('u');
                    Self::Stash { untracked: has(&["--include-untracked"]) || words.iter().any(is_bundled) }
                }
                ["pop" | "apply"] => Self::Unstash("stash@{0}"),
                ["pop" | "apply", stash] => Self::Unstash(stash),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The files' names, each ended by a NUL.
    fn files(&self, git: impl Fn(&[&str]) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        let names = |command: &[&str], revisions: &[&str]| git(&[command, &NAMES, revisions, &["--"]].concat());
        let diff = |revisions: &[&str]| names(&["diff"], revisions);
        match self {
            // git makes a branch that it does not have from a remote's of that name.
            Self::Switch(branch) => diff(&["HEAD", branch]).or_else(|| {
                let remote = git(&["for-each-ref", "--format=%(refname)", &format!("refs/remotes/*/{branch}")])?;
                diff(&["HEAD", str::from_utf8(&remote).ok()?.lines().next()?])
            }),
            Self::Merge(other) => diff(&[&format!("HEAD...{other}")]),
            Self::Rebase(base) if git(&["merge-base", "--is-ancestor", base, "HEAD"]).is_some() => None,
            Self::Rebase(base) => diff(&["HEAD", base]),
            Self::Replay(commits) => names(&["log", "--no-walk", "--format="], commits),
            Self::Stash { untracked: false } => diff(&["HEAD"]),
            Self::Stash { untracked: true } => {
                Some([diff(&["HEAD"])?, git(&["ls-files", "-z", "--others", "--exclude-standard"])?].concat())
            }
            Self::Unstash(stash) => git(&[&["stash", "show"][..], &NAMES, &[stash]].concat()),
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
            Some("-create" | "-force-create" | "-orphan" | "-message") => _ = words.next(),
            Some(long) if long.starts_with('-') => {}
            Some(letters) if letters.find(|letter| with_value.contains(letter)) == Some(letters.len() - 1) => {
                words.next();
            }
            Some(_) => {}
        }
    }
    operands
}

fn only<'a>(operands: &[&'a str]) -> Option<&'a str> {
    if let [operand] = operands { Some(operand) } else { None }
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
            ("merge --no-ff -m text side", Some(Change::Merge("side"))),
            ("merge --abort", None),
            ("cherry-pick -x a b", Some(Change::Replay(vec!["a", "b"]))),
            ("stash -qum pop", Some(Change::Stash { untracked: true })),
            ("stash push file", None),
            ("stash apply --index 1", Some(Change::Unstash("1"))),
            ("commit -m merge", None),
        ] {
            let words: Vec<_> = line.split(' ').map(String::from).collect();
            assert_eq!(Change::of(&words[0], &words[1..]), expected, "{line}");
        }
    }
}
