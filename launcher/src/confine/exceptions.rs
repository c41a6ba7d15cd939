//! Where a running command is let off a denial, or is refused without a word. The first row that
//! decides wins. Each list is separated by spaces.

use gofence_policy_core::OPEN_DEVICES;
use gofence_policy_core::Operation::{self, Connect, Exec, Listen, Read, Signal, Write};

use Condition::*;
use Effect::*;
use Who::*;

pub(crate) struct Exception {
    pub who: Who,
    pub operations: &'static [Operation],
    /// Globs in which `*` also crosses `/`. The last match wins, and `!` marks one that does not count.
    pub targets: &'static str,
    pub condition: Condition,
    pub effect: Effect,
}

pub(crate) enum Who {
    Anyone,
    /// By the short name that `ps` shows.
    Named(&'static str),
    Git,
    /// git with one of these subcommands, and with none of those flags and verbs.
    GitRunning(&'static str, &'static str),
    /// The `sh -c` by which that one starts a command from its settings.
    ShellOf(&'static Who),
    /// Started by that one, at any depth. Beneath git are editors, hooks and its own scripts.
    Beneath(&'static Who),
    /// A program or script of one of these names, which no run can have made.
    Installed(&'static str),
    /// The same, beneath a git.
    HelpingGit(&'static str),
    /// `git credential-store` or its like, in a transfer. Under `git credential fill` it would print.
    GitsCredentialHelper,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Condition {
    Always,
    /// No deny rule matches.
    Unlisted,
    Opening,
    /// The target is the source of a hard link.
    Linking,
    IsFile,
    /// The file is tracked, and is as it was staged.
    Unchanged,
    /// Only a guard on its name denies the file, and the repository holds all that is in it.
    LosesNothing,
    /// Only a guard denies the file, which is in the tree that `git filter-branch` has made for itself.
    GuardedInRewrite,
    /// The command is [`CLEARING_REWRITE`], in that tree.
    ClearsRewrite,
    /// Only a guard on settings that teams commit denies the file.
    Committable,
    /// The table in [`super::credentials`] has it.
    OwnCredentials,
}

#[derive(PartialEq)]
pub(crate) enum Effect {
    Allow,
    /// The git folder counts as writable.
    JudgeAsGit,
    /// No question, message or record: the tool does well without it.
    RefuseQuietly,
}

const fn row(
    who: Who,
    operations: &'static [Operation],
    targets: &'static str,
    condition: Condition,
    effect: Effect,
) -> Exception {
    Exception {
        who,
        operations,
        targets,
        condition,
        effect,
    }
}

pub(crate) const GIT_PROGRAMS: &str = "*/git */git-core/git-* */git-lfs";

const GIT_FOLDER: Exception = row(Git, &[Read, Write], "*", Always, JudgeAsGit);
const DEVICES: Exception = row(Anyone, &[Read, Write], OPEN_DEVICES, Opening, Allow);

/// No alias can take the name of a built-in subcommand, so what an alias runs is still judged.
const DELEGATING: Who = GitRunning(
    "add am archive checkout cherry-pick clone commit describe diff fetch fetch-pack gc ls-remote
     maintenance merge pull push rebase receive-pack remote repack revert send-pack sparse-checkout
     stash status submodule--helper switch upload-pack worktree",
    "foreach",
);
/// These read a tracked file to see whether it has changed, and show nothing of one that has not.
const COMPARING: Who = GitRunning(
    "add am apply checkout checkout-index cherry-pick clean clone commit describe diff diff-files
     diff-index difftool ls-files merge mv pull read-tree rebase reset restore revert rm sparse-checkout
     stash status submodule--helper switch update-index worktree write-tree",
    "--no-index",
);
/// These write into the work tree only what the repository holds.
const CHECKING_OUT: Who = GitRunning(
    "checkout checkout-index cherry-pick clone merge read-tree rebase reset revert sparse-checkout
     stash submodule--helper switch worktree",
    "",
);
pub(super) const FILTER_BRANCH: Who = GitRunning("filter-branch", "");
pub(super) const CLEARING_REWRITE: &str = "git clean -d -q -f -x";
/// What git hands out to be changed. `sed -i` and `perl -i` work through a file of their own beside it.
const EDITED: &str = "*/COMMIT_EDITMSG* */MERGE_MSG* */TAG_EDITMSG* */NOTES_EDITMSG* */EDIT_DESCRIPTION*
    */REPLACE_EDITOBJ* */git-rebase-todo* */addp-hunk-edit.diff* */ADD_EDIT.patch* */sed?????? */XX??????";
/// Named semaphores, and the shared memory of Python's multiprocessing.
const SHARED_BY_WORKERS: &str = "/dev/shm/sem.* /dev/shm/psm_* /dev/shm/pym-*";
/// Caches, counters and thread names; pyenv's shims; where pnpm and yarn look for a place for their caches.
const WRITTEN_IN_PASSING: &str =
    "*/__pycache__* */go/telemetry* */.config/go /proc/*/comm /proc/*/coredump_filter
    */.pyenv/shims/* */_tmp_*_* /usr/local/share/.cache*";
/// The C library connects to port 0 to sort addresses, and tries these services.
const PROBED: &str = "*:0 !unix:* unix:/run/nscd/* unix:/var/run/nscd/* unix:/run/systemd/*
    unix:/var/lib/sss/* unix:/dev/log* !*/private";

#[rustfmt::skip]
pub(super) const EXCEPTIONS: &[Exception] = &[
    DEVICES,
    GIT_FOLDER,
    row(Beneath(&Git), &[Read, Write], EDITED, Always, JudgeAsGit),
    // These are shell scripts, which keep their notes in the git folder.
    row(Beneath(&GitRunning("subtree", "")), &[Write], "*/subtree-cache */subtree-cache/*", Always, JudgeAsGit),
    row(Beneath(&GitRunning("quiltimport", "")), &[Write], "*/rebase-apply */rebase-apply/*", Always, JudgeAsGit),
    // filter-branch goes on if it cannot clear its own tree, and so brings deleted files back.
    row(Beneath(&FILTER_BRANCH), &[Exec], GIT_PROGRAMS, ClearsRewrite, Allow),
    row(Beneath(&FILTER_BRANCH), &[Read, Write], "*/t/*", GuardedInRewrite, Allow),
    // `cargo init` makes its repository without git.
    row(Installed("cargo"), &[Write], "*/.git */.git/*", Always, JudgeAsGit),
    // A local clone tries to link each object, and copies it when it cannot.
    row(Git, &[Write], "*", Linking, RefuseQuietly),
    row(Anyone, &[Write], SHARED_BY_WORKERS, Unlisted, Allow),
    // Without these two, a tracked `.env.test` would fail every commit and every clone.
    row(COMPARING, &[Read], "*", Unchanged, Allow),
    row(CHECKING_OUT, &[Write], "*", LosesNothing, Allow),
    // By then the work tree's `.git` may be gone, so that git cannot be asked.
    row(GitRunning("worktree", ""), &[Write], "*", Committable, Allow),
    // `git stash -u` runs `git clean`, and `git fetch` runs ssh.
    row(DELEGATING, &[Exec], GIT_PROGRAMS, Always, Allow),
    row(DELEGATING, &[Exec], "*/ssh", Always, Allow),
    // `core.sshCommand` and GIT_SSH_COMMAND.
    row(ShellOf(&GitRunning("clone fetch ls-remote push remote", "")), &[Exec], "*/ssh", Always, Allow),
    row(Anyone, &[Read, Write, Connect], "*", OwnCredentials, Allow),
    // It sets the folder's mode each time it starts.
    row(Named("gpg-agent"), &[Write], "*/private-keys-v1.d", Always, RefuseQuietly),
    // After a fetch it writes the same credentials back.
    row(GitsCredentialHelper, &[Write], "*credentials.lock", Always, RefuseQuietly),
    // git refreshes its index only if it can, and takes a file that it cannot read for changed.
    row(GitRunning("status diff describe", ""), &[Write], "*/index.lock", Always, RefuseQuietly),
    row(GitRunning("status", ""), &[Read], "*", IsFile, RefuseQuietly),
    row(Anyone, &[Write], WRITTEN_IN_PASSING, Unlisted, RefuseQuietly),
    row(Anyone, &[Read, Write], "/tmp/hsperfdata_*", Unlisted, RefuseQuietly),
    row(Named("gh"), &[Write], "*/state/gh*", Unlisted, RefuseQuietly),
    // These read every process's environment, whether or not they were asked to show it.
    row(Named("ps top pgrep pkill w"), &[Read], "/proc/*/environ", Always, RefuseQuietly),
    row(Anyone, &[Connect], PROBED, Always, RefuseQuietly),
];

/// For the git that gofence itself asks about a repository, which may run that one's filters.
#[rustfmt::skip]
pub(super) const FOR_QUERIES: &[Exception] = &[
    DEVICES,
    GIT_FOLDER,
    row(GitRunning("ls-files", ""), &[Read], "*", IsFile, Allow),
    row(Anyone, &[Read, Write, Exec, Connect, Listen, Signal], "*", Always, RefuseQuietly),
];
