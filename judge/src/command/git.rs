//! Brings git's many spellings to one form, so that a rule such as `git branch --list` can name it.

use std::fs;
use std::path::{Path, PathBuf};

use super::call::Flag;
use super::tools::git::{INERT_SETTINGS, Mode, PROGRAM_SETTINGS, SUBCOMMANDS, UNKNOWN_SUBCOMMAND};
use super::tools::{Role, lists};
use super::{Argument, Call};
use gofence_policy_core::{git_folders, wildcard};

pub(crate) struct Context {
    /// The options before the subcommand.
    pub options: Vec<Flag>,
    pub mode: Mode,
    pub writes: bool,
}

/// Reads what follows git's own options as its subcommand would.
pub(super) fn refine<'a>(global: Call<'a>, folder: Option<&Path>) -> Call<'a> {
    let own_words = global.arguments.len().saturating_sub(global.operands.len());
    let (name, arguments) = match global.arguments[own_words..].split_first() {
        Some((name, arguments)) => (name.clone(), arguments),
        None if global.has("--version") => (Argument::new("version"), &[][..]),
        None => (Argument::new("help"), &[][..]),
    };
    let subcommand = SUBCOMMANDS
        .iter()
        .find(|known| lists(known.tool.names, &name.text))
        .unwrap_or(&UNKNOWN_SUBCOMMAND);
    let mut call = Call::read_as(subcommand.tool, global.name, arguments);
    let is_help = matches!(arguments, [only] if lists("-h --help", &only.text))
        && !call.tool.names.is_empty();
    let writes = add_implied_words(&mut call, subcommand.mode) && !call.is_dry_run() && !is_help;
    if name.text == "checkout" && names_files(&call, entered(&global, folder).as_deref()) {
        call.flags.push(Flag::implied("--", None));
    }
    call.operands.insert(0, name);
    call.flags
        .iter_mut()
        .for_each(|flag| flag.position = flag.position.saturating_add(1));
    call.git = Some(Context {
        options: global.flags,
        mode: subcommand.mode,
        writes,
    });
    (call.arguments, call.verbs) = (global.arguments, 1);
    call
}

/// Adds what the command leaves unsaid, and tells whether it writes.
fn add_implied_words(call: &mut Call, mode: Mode) -> bool {
    match mode {
        Mode::Reads => false,
        Mode::Writes | Mode::Creates(_) => true,
        Mode::WritesWith(flag) => call.has(flag),
        Mode::Verbs { default, reading } => {
            // `git stash -- file` and `git reflog HEAD` have an operand, but no verb.
            let is_verb = |first: &Argument| {
                call.separator != Some(0) && !(call.tool.names == "reflog" && is_reflog_name(first))
            };
            if !call.operands.first().is_some_and(is_verb) {
                call.operands.insert(0, Argument::new(default));
            }
            !lists(reading, &call.operands[0].text)
        }
        Mode::Query {
            implied,
            asking,
            changing,
            operands_to_change,
        } => {
            let has = |list| call.has(list) || lists(list, call.operand(0));
            let reads = !has(changing) && (has(asking) || call.operands.len() < operands_to_change);
            call.flags.retain(|flag| !flag.is(implied));
            let flag = reads.then(|| Flag::implied(implied, call.tool.flag(implied)));
            call.flags.extend(flag);
            !reads
        }
    }
}

fn is_reflog_name(word: &Argument) -> bool {
    word.is_exact() && !lists("show list exists expire delete drop write", &word.text)
}

fn entered(global: &Call, folder: Option<&Path>) -> Option<PathBuf> {
    if global.has("--git-dir") {
        return None;
    }
    let mut folders = global.role_values(Role::Enter);
    folders.try_fold(folder?.to_owned(), |folder, next| {
        next.is_exact().then(|| folder.join(&next.text))
    })
}

/// Whether `git checkout` may be given files rather than a branch. Only git can tell for sure, so
/// whatever looks like a file counts as one; `git switch` has no such doubt.
fn names_files(call: &Call, folder: Option<&Path>) -> bool {
    let looks_like_file = |word: &Argument| {
        let text = word.text.as_str();
        let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
        let top = text.split('/').next().unwrap_or_default();
        let is_pattern = text.starts_with(['.', ':', '/']) || text.contains(['*', '?', '[']);
        let has_extension = extension != "x"
            && extension.starts_with(char::is_alphabetic)
            && !extension.contains(['/', '-']);
        !word.is_exact()
            || is_pattern
            || folder.is_none_or(|folder| {
                (has_extension || folder.join(top).symlink_metadata().is_ok())
                    && !is_ref(folder, text)
            })
    };
    match call.operands.as_slice() {
        [] => false,
        all if call.separator.is_some_and(|before| before < all.len()) => true,
        [word] => !call.has("-b -B --orphan --track --detach") && looks_like_file(word),
        _ => true,
    }
}

/// git prefers a branch or a tag to a file of the same name. Refs in a reftable are not found.
fn is_ref(folder: &Path, name: &str) -> bool {
    let Some(folder) = folder.canonicalize().ok().filter(|_| !name.contains("..")) else {
        return false;
    };
    let refs = ["", "refs/", "refs/heads/", "refs/tags/", "refs/remotes/"]
        .map(|start| format!("{start}{name}"));
    let refs = || refs.iter().filter(|name| name.starts_with("refs/"));
    git_folders(&folder).iter().any(|git| {
        let packed = git.join("packed-refs");
        let is_packed = || {
            let text = fs::read(&packed).unwrap_or_default();
            let text = String::from_utf8_lossy(&text);
            refs().any(|name| text.contains(&format!(" {name}\n")))
        };
        refs().any(|name| git.join(name).is_file()) || packed.is_file() && is_packed()
    })
}

/// Whether `name=value`, as `git -c` takes it, could make git run a program.
pub(crate) fn setting_runs_program(setting: &str) -> bool {
    let setting = setting.to_ascii_lowercase();
    let name = setting.split('=').next().unwrap_or_default();
    let listed = |list: &str, text: &str| {
        list.split_whitespace()
            .any(|glob| wildcard::matches(glob, text.as_bytes()))
    };
    !super::is_exact(name) || listed(PROGRAM_SETTINGS, name) && !listed(INERT_SETTINGS, &setting)
}
