//! git's subcommands, and the settings that name programs.

use super::Operands::{self, Data, PatternThenRead, Read, Remove};
use super::{Tool, tool};

pub(crate) struct Subcommand {
    pub tool: Tool,
    pub mode: Mode,
}

/// When a subcommand writes.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Reads,
    Writes,
    /// Writes only with this flag.
    WritesWith(&'static str),
    /// Makes a repository in the folder that this operand names.
    Creates(usize),
    /// Has subcommands of its own.
    Verbs {
        default: &'static str,
        reading: &'static str,
    },
    /// Only reads if it has nothing of `changing`, and either something of `asking` or fewer than
    /// `operands_to_change` operands. Rules then see the flag `implied`, however it was spelt.
    Query {
        implied: &'static str,
        asking: &'static str,
        changing: &'static str,
        operands_to_change: usize,
    },
}

const fn subcommand(
    names: &'static str,
    mode: Mode,
    operands: Operands,
    flags: &'static str,
) -> Subcommand {
    Subcommand {
        tool: tool(names, operands, flags),
        mode,
    }
}

/// An alias or an extension, which may do anything.
pub(crate) const UNKNOWN_SUBCOMMAND: Subcommand =
    subcommand("", Mode::Writes, Operands::Unknown, "");

pub(crate) const SUBCOMMANDS: &[Subcommand] = &[
    subcommand(
        "log show diff diff-tree diff-files diff-index range-diff whatchanged shortlog rev-list",
        Mode::Reads,
        Read,
        "--output=write -O=read -n|--max-count= -S= -G= -L= -I= -U|--unified=? --grep= --author= --committer=
         --since|--after= --until|--before= --skip= --date= --format|--pretty=? --diff-filter= --exclude= --glob=",
    ),
    subcommand(
        "blame annotate",
        Mode::Reads,
        Read,
        "-L= -S=read --contents=read --ignore-revs-file=read --ignore-rev= --output=write",
    ),
    subcommand("cat-file", Mode::Reads, Read, ""),
    subcommand(
        "grep",
        Mode::Reads,
        PatternThenRead,
        "-e=main -f=main-file -O|--open-files-in-pager=program? --or -A|--after-context= -B|--before-context=
         -C|--context= -m|--max-count= --max-depth= --threads=",
    ),
    subcommand(
        "status describe name-rev rev-parse merge-base cherry ls-files ls-tree show-ref show-branch for-each-ref
         count-objects check-ignore check-attr check-ref-format verify-commit verify-tag var version help
         verify-pack merge-tree patch-id stripspace check-mailmap get-tar-commit-id show-index column",
        Mode::Reads,
        Data,
        "",
    ),
    subcommand(
        "gc maintenance repack pack-refs pack-objects update-ref update-index update-server-info commit-tree write-tree
         mktree mktag merge-file am fast-import request-pull",
        Mode::Writes,
        Operands::Unknown,
        "",
    ),
    subcommand(
        "filter-branch",
        Mode::Writes,
        Data,
        "--setup|--env-filter|--tree-filter|--index-filter|--parent-filter|--msg-filter|--commit-filter=script
         --tag-name-filter=script -d=folder",
    ),
    subcommand("ls-remote", Mode::Reads, Data, "--upload-pack=program"),
    subcommand("archive", Mode::Reads, Read, "-o|--output=write --add-file=read --format= --prefix= --remote= --exec=program"),
    subcommand(
        "format-patch",
        Mode::Query { implied: "--stdout", asking: "--stdout", changing: "", operands_to_change: 0 },
        Data,
        "--stdout -o|--output-directory=folder --output=write",
    ),
    subcommand("subtree", Mode::Writes, Data, "-P|--prefix= -m|--message= -b|--branch="),
    subcommand("commit-graph multi-pack-index refs", Mode::Verbs { default: "help", reading: "verify" }, Data, ""),
    subcommand("fast-export", Mode::Reads, Data, "--export-marks=write --output=write"),
    subcommand("bugreport diagnose mailsplit", Mode::Writes, Data, "-o|--output-directory=folder"),
    subcommand("checkout-index", Mode::Writes, Data, "-f|--force -a|--all --prefix=write"),
    subcommand("read-tree", Mode::Writes, Data, "--index-output=write --reset -n|--dry-run=dry"),
    subcommand("prune prune-packed", Mode::Writes, Data, "-n|--dry-run=dry --expire="),
    subcommand("interpret-trailers", Mode::WritesWith("--in-place"), Operands::Rewrite("--in-place"), "--in-place --trailer="),
    subcommand("bisect", Mode::Verbs { default: "help", reading: "help log terms" }, Data, "--output=write"),
    subcommand("bundle", Mode::Verbs { default: "help", reading: "verify list-heads" }, Data, ""),
    subcommand("sparse-checkout", Mode::Verbs { default: "help", reading: "list check-rules" }, Data, ""),
    subcommand("rerere", Mode::Verbs { default: "record", reading: "status diff remaining" }, Data, ""),
    subcommand("lfs", Mode::Verbs { default: "help", reading: "env version status ls-files" }, Operands::Unknown, "-d|--dry-run=dry"),
    subcommand(
        "replace",
        Mode::Query { implied: "--list", asking: "--list", changing: "-d -e -g --convert-graft-file", operands_to_change: 1 },
        Data,
        "-l|--list -d|--delete -e|--edit -g|--graft --convert-graft-file --format=",
    ),
    subcommand("fsck", Mode::WritesWith("--lost-found"), Data, "--lost-found"),
    subcommand("hash-object", Mode::WritesWith("-w"), Read, "-t= --path="),
    subcommand(
        "branch",
        Mode::Query {
            implied: "--list",
            asking: "--list --contains --no-contains --merged --no-merged --points-at --show-current",
            changing: "-d -D -m -M -c -C -f -u --unset-upstream --edit-description",
            operands_to_change: 1,
        },
        Data,
        "-l|--list -d|--delete -m|--move -c|--copy -f|--force -u|--set-upstream-to= --unset-upstream
         --edit-description --contains --no-contains --merged --no-merged --points-at= --show-current --sort=
         --format= -t|--track=?",
    ),
    subcommand(
        "tag",
        Mode::Query {
            implied: "--list",
            asking: "--list -n -v --contains --no-contains --merged --no-merged --points-at",
            changing: "-d -a -s -f -m -F -u",
            operands_to_change: 1,
        },
        Data,
        "-l|--list -n=? -v|--verify -d|--delete -a|--annotate -s|--sign -f|--force -m|--message= -F|--file=read
         -u|--local-user= --contains --no-contains --merged --no-merged --points-at --sort= --format=",
    ),
    subcommand(
        "config",
        Mode::Query {
            implied: "--get",
            asking: "get list --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool --list",
            changing: "edit --edit --add --unset --unset-all --replace-all --rename-section --remove-section",
            operands_to_change: 2,
        },
        Data,
        "-l|--list -e|--edit --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool --add --unset
         --unset-all --replace-all --rename-section --remove-section -f|--file=read --blob= -t|--type= --default=
         --global --system",
    ),
    subcommand(
        "symbolic-ref",
        Mode::Query { implied: "--get", asking: "", changing: "-d", operands_to_change: 2 },
        Data,
        "-d|--delete -m=",
    ),
    subcommand(
        "apply",
        Mode::Query {
            implied: "--check",
            asking: "--check --stat --numstat --summary",
            changing: "--apply",
            operands_to_change: 0,
        },
        Read,
        "--check --stat --numstat --summary --apply --cached -p= -C= --exclude= --include= --directory=
         --build-fake-ancestor=write",
    ),
    subcommand(
        "stash",
        Mode::Verbs { default: "push", reading: "list show" },
        Data,
        "-m|--message= --output=write -u|--include-untracked -a|--all -p|--patch -S|--staged
         --pathspec-from-file=read",
    ),
    subcommand("remote", Mode::Verbs { default: "show", reading: "show get-url" }, Data, "-t= -m="),
    subcommand("reflog", Mode::Verbs { default: "show", reading: "show list exists" }, Data, "-n= --output=write"),
    subcommand("notes", Mode::Verbs { default: "list", reading: "list show get-ref" }, Data, "--ref= -m|--message= -F=read"),
    subcommand("worktree", Mode::Verbs { default: "list", reading: "list" }, Data, "-b= -B= --reason= --expire= -f|--force -n|--dry-run=dry"),
    subcommand("submodule", Mode::Verbs { default: "status", reading: "status summary" }, Data, "-b|--branch="),
    subcommand("add stage", Mode::Writes, Read, "-n|--dry-run=dry -f|--force -A|--all -p|--patch --pathspec-from-file=read --chmod="),
    subcommand(
        "commit",
        Mode::Writes,
        Read,
        "-m|--message= -F|--file=read -t|--template=read -C|--reuse-message= -c|--reedit-message= --author= --date=
         --fixup= --squash= --trailer= --cleanup= -S|--gpg-sign=? -u|--untracked-files=? -a|--all -n|--no-verify
         --amend --dry-run=dry --pathspec-from-file=read",
    ),
    subcommand("mv", Mode::Writes, Operands::Transfer(super::Transfer::Move), "-f|--force -n|--dry-run=dry"),
    subcommand("rm", Mode::Writes, Remove, "--cached -f|--force -n|--dry-run=dry"),
    subcommand("reset", Mode::Writes, Data, "--hard --mixed --merge --keep --soft -p|--patch"),
    subcommand("restore", Mode::Writes, Data, "-S|--staged -W|--worktree -s|--source= -p|--patch"),
    subcommand(
        "checkout",
        Mode::Writes,
        Data,
        "-b= -B= --orphan= -f|--force -p|--patch -m|--merge -2|--ours -3|--theirs --pathspec-from-file=read
         -t|--track=? --conflict=",
    ),
    subcommand(
        "switch",
        Mode::Writes,
        Data,
        "-c|--create= -C|--force-create= --orphan= -f|--force --discard-changes -d|--detach -t|--track=?
         --conflict=",
    ),
    subcommand("clean", Mode::WritesWith("-f"), Data, "-f|--force -n|--dry-run=dry -e|--exclude= -i|--interactive"),
    subcommand("rebase", Mode::Writes, Data, "-x|--exec=script --onto= -s|--strategy= -X|--strategy-option= -i|--interactive -C= --empty=
         --whitespace= -S|--gpg-sign=? -r|--rebase-merges=? --abort --continue --quit --skip --edit-todo"),
    subcommand("merge", Mode::Writes, Data, "-m|--message= -F|--file=read -s|--strategy= -X|--strategy-option= -S|--gpg-sign=? --cleanup=
         --into-name= --autostash --abort --continue --quit"),
    subcommand("cherry-pick revert", Mode::Writes, Data, "-m|--mainline= --strategy= -X|--strategy-option= -S|--gpg-sign=? --cleanup= --empty= --abort
         --continue --quit --skip"),
    subcommand("difftool mergetool", Mode::Writes, Data, "-x|--extcmd=program -t|--tool= --output=write"),
    subcommand("fetch pull", Mode::Writes, Data, "--upload-pack=program --unshallow --depth= -f|--force"),
    subcommand("push send-pack", Mode::Writes, Data, "-n|--dry-run=dry --repo= --recurse-submodules=
         --receive-pack|--exec=program -f|--force -d|--delete -o|--push-option="),
    subcommand("init", Mode::Creates(0), Data, "-b|--initial-branch= --template= --separate-git-dir=folder"),
    subcommand(
        "clone",
        Mode::Creates(1),
        Data,
        "-u|--upload-pack=program -c|--config= -b|--branch= -o|--origin= --depth= --filter= --reference= -j|--jobs=
         --template= --shallow-since= --separate-git-dir=folder",
    ),
];

/// Settings that name a program, or a file of further settings. In lower case.
pub(crate) const PROGRAM_SETTINGS: &str = "
    alias.* pager.* include.* includeif.* filter.* *.command *.cmd *.textconv *.driver *.program *.helper *.path
    *.uploadpack *.receivepack *.packobjectshook *.difffilter *.external *.editor *.browser *.templatedir
    core.pager core.fsmonitor core.sshcommand core.hookspath core.askpass core.gitproxy core.alternaterefscommand
    core.worktree clean.requireforce help.autocorrect protocol.ext.allow submodule.*.update";

/// The values that switch such a setting off.
pub(crate) const INERT_SETTINGS: &str =
    "core.editor=true sequence.editor=true sequence.editor=: core.editor=:
    core.fsmonitor=false core.fsmonitor= credential.helper= pager.*=false";
