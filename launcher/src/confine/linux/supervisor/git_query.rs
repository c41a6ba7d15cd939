//! What the supervisor knows about git, which touches more than its command line says.

use std::path::Path;
use std::process::{Command, Stdio};

use gofence_judge::Fence;
use gofence_policy_core::{Access, Actor, Denial, Operation, PathRequest};

use super::caller::Caller;
use crate::procfs;

/// Built-in subcommands that do part of their work by running git or ssh. No alias can take one of
/// these names, so what an alias runs is still judged.
const DELEGATING: &[&str] = &[
    "add",
    "am",
    "archive",
    "checkout",
    "cherry-pick",
    "clone",
    "commit",
    "describe",
    "diff",
    "fetch",
    "fetch-pack",
    "gc",
    "ls-remote",
    "maintenance",
    "merge",
    "pull",
    "push",
    "rebase",
    "receive-pack",
    "remote",
    "repack",
    "revert",
    "send-pack",
    "sparse-checkout",
    "stash",
    "status",
    "submodule--helper",
    "switch",
    "upload-pack",
    "worktree",
];

/// Subcommands that read a tracked file to see whether it has changed, and show nothing of one that has not.
const COMPARING: &[&str] = &[
    "add",
    "am",
    "apply",
    "checkout",
    "cherry-pick",
    "clean",
    "clone",
    "commit",
    "describe",
    "diff",
    "diff-files",
    "diff-index",
    "ls-files",
    "merge",
    "mv",
    "pull",
    "rebase",
    "reset",
    "restore",
    "revert",
    "rm",
    "stash",
    "status",
    "switch",
    "update-index",
    "worktree",
];

/// Subcommands that write into the work tree only what the repository holds.
const CHECKING_OUT: &[&str] = &[
    "checkout",
    "cherry-pick",
    "clone",
    "merge",
    "rebase",
    "reset",
    "revert",
    "stash",
    "switch",
    "worktree",
];

/// Files in the git folder that git hands to an editor or a hook to be changed.
const EDITED: &[&str] = &[
    "COMMIT_EDITMSG",
    "MERGE_MSG",
    "TAG_EDITMSG",
    "git-rebase-todo",
];

pub(super) fn is_git(caller: &Caller) -> bool {
    caller
        .program()
        .is_some_and(|program| is_git_program(&program))
}

fn is_git_program(program: &Path) -> bool {
    let is_helper = |name: &str| {
        name.starts_with("git-")
            && program
                .parent()
                .is_some_and(|folder| folder.ends_with("git-core"))
    };
    program
        .file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name == "git" || is_helper(name) || name == "git-lfs")
}

/// Whether the caller is an editor or a hook, changing a file that git gave it.
pub(super) fn is_editing_for_git(caller: &Caller, path: &Path) -> bool {
    let parent = |child: &Caller| {
        procfs::number(child.thread, "status", "PPid:")
            .filter(|&pid| pid > 1)
            .map(|pid| Caller::new(pid as u32, None))
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // `sed -i` works through a file of its own in the same folder, and may leave a backup.
    let is_seds_own = name.starts_with("sed") && name.len() == "sedXXXXXX".len();
    (is_seds_own || EDITED.iter().any(|edited| name.starts_with(edited)))
        && std::iter::successors(parent(caller), parent).any(|ancestor| is_git(&ancestor))
}

/// Whether the caller, which has forked but is still git, starts `program` as part of its own work.
pub(super) fn is_delegating(caller: &Caller, program: &Path) -> bool {
    let argv = caller.argv();
    (is_git_program(program) || program.ends_with("ssh"))
        && runs_one_of(caller, &argv, DELEGATING)
        && !runs_users_command(&argv)
}

fn runs_users_command(argv: &[String]) -> bool {
    gofence_judge::GitCommand::new(argv).is("submodule--helper", "")
        && argv.iter().any(|word| word == "foreach")
}

/// Whether git reads a denied file only to find that it is as it was staged. Refusing that would
/// fail every commit in a repository that tracks such a file.
pub(super) fn is_only_checking(fence: &Fence, caller: &Caller, file: &Path) -> bool {
    let argv = caller.argv();
    runs_one_of(caller, &argv, COMPARING)
        && !argv.iter().any(|word| word == "--no-index")
        && standing(fence, caller, file) == Standing::Unchanged
}

/// Whether git makes or replaces a file that only a guard on its name denies, and nothing is lost.
/// Refusing that would fail every clone of a repository that tracks a `.env.test`.
pub(super) fn is_checking_out(fence: &Fence, caller: &Caller, file: &Path) -> bool {
    let request = PathRequest {
        follow: false,
        ..PathRequest::new(file, Access::Write, Actor::Checkout)
    };
    fence.path(&request).is_ok()
        && runs_one_of(caller, &caller.argv(), CHECKING_OUT)
        && (file.symlink_metadata().is_err()
            || matches!(
                standing(fence, caller, file),
                Standing::Unchanged | Standing::Unmerged
            ))
}

#[derive(PartialEq)]
enum Standing {
    Unchanged,
    /// It holds a conflict, which git wrote.
    Unmerged,
    /// Untracked, changed, or marked so that git does not look.
    Other,
}

fn standing(fence: &Fence, caller: &Caller, file: &Path) -> Standing {
    let (Some(folder), Some(name)) = (
        file.parent(),
        file.file_name().and_then(|name| name.to_str()),
    ) else {
        return Standing::Other;
    };
    // `-v` gives a file that is only assumed to be unchanged a letter of its own.
    match query(
        fence,
        caller,
        folder,
        &["ls-files", "-z", "-v", "--cached", "--modified", "--", name],
    ) {
        Some(listed) if listed == format!("H {name}\0").as_bytes() => Standing::Unchanged,
        Some(listed) if listed.starts_with(b"M ") => Standing::Unmerged,
        _ => Standing::Other,
    }
}

/// What the caller's own git prints in `folder`, if it succeeds.
pub(super) fn query(
    fence: &Fence,
    caller: &Caller,
    folder: &Path,
    arguments: &[&str],
) -> Option<Vec<u8>> {
    // The caller may be a program that the script named `git`, and this runs unconfined.
    let git = caller.program().filter(|git| {
        fence
            .path(&PathRequest::new(git, Access::Write, Actor::Command))
            .is_err()
    })?;
    let mut command = Command::new(git);
    command
        .args([
            "-c",
            "core.fsmonitor=false",
            "--no-optional-locks",
            "--literal-pathspecs",
        ])
        .args(arguments);
    let output = command
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then_some(output.stdout)
}

/// Whether git gives the right answer without this: it refreshes its index only if it can, and
/// takes a file that it cannot read for a changed one.
pub(super) fn does_without(caller: &Caller, denial: &Denial) -> bool {
    match denial.operation {
        Operation::Write => {
            denial.target.ends_with("/index.lock")
                && runs_one_of(caller, &caller.argv(), &["status", "diff", "describe"])
        }
        _ => {
            runs_one_of(caller, &caller.argv(), &["status"]) && Path::new(&denial.target).is_file()
        }
    }
}

fn runs_one_of(caller: &Caller, argv: &[String], subcommands: &[&str]) -> bool {
    gofence_judge::GitCommand::new(argv).is(&subcommands.join(" "), "") && is_git(caller)
}
