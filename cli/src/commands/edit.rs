//! `gofence edit`: applies `<edit>` blocks to the files that the policy lets a program change.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use gofence_edit::{Edit, EditError, MAX_FILE_BYTES, Plan};
use gofence_journal::Operation;
use gofence_launcher::{Session, refusals_of_enclosing};
use gofence_policy_core::{Policy, text};

use crate::outcome::{self, ErrorCode, Outcome, bad_input, boundary, shown};
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = r#"Examples:
  gofence edit --dry-run changes.xml
  gofence edit <<'EOF'
  <edit path="app.js"><search>a < b</search><replace>a <= b</replace><count>1</count></edit>
  EOF"#;

/// Apply <edit> blocks to text files, all or none, and print the diff
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file that holds the blocks; - or nothing for stdin
    file: Option<PathBuf>,
    /// Print the diff and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object, whatever happens
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let session = Session::new(crate::fence::here(own_policy(&args.policy)?)?).named("edit");
    if session.fence().policy().disabled {
        outcome::note("the sandbox is off: the policy says enabled: false");
    }
    let blocks = read_blocks(args.file.as_deref().filter(|file| *file != Path::new("-")))?;
    let started = Instant::now();
    let outcome = apply(&session, &blocks, args.dry_run);
    let mut outcome = outcome
        .with_changes(session.finish_run(), true)
        .with_duration(started.elapsed());
    if args.json {
        let limit = session.fence().policy().limits.max_output;
        outcome.truncated = truncate(&mut outcome.stdout, limit);
    } else {
        outcome.stderr.lines().for_each(outcome::note);
        outcome::print(&outcome.stdout)
            .map_err(|error| error.context("the edits succeeded, but the diff is lost"))?;
    }
    Ok(outcome.finish(args.json))
}

/// Inside a sandbox, the default policy would be a second one, and not the one that the user chose.
fn own_policy(flags: &PolicyFlags) -> anyhow::Result<Policy> {
    let mut flags = flags.clone();
    if flags == PolicyFlags::default() && refusals_of_enclosing(Vec::new(), true)?.is_some() {
        flags.policy = Some("open".into());
    }
    flags.load()
}

fn read_blocks(file: Option<&Path>) -> anyhow::Result<String> {
    if file.is_none() && io::stdin().is_terminal() {
        return Err(bad_input(
            "no edits given. Name a file of <edit> blocks, or pipe them in",
        ));
    }
    let name = file.map_or("stdin".into(), shown);
    let mut bytes = Vec::new();
    let read = match file {
        Some(file) => {
            File::open(file).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        }
        None => io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes),
    };
    read.map_err(|error| bad_input(format!("cannot read {name}: {error}")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(bad_input(format!(
            "{name} holds over 100 MB. Send the edits in smaller parts"
        )));
    }
    text::decode(&bytes).map_err(|error| bad_input(format!("{name}: {error}")))
}

fn apply(session: &Session, blocks: &str, dry_run: bool) -> Outcome {
    let mut edits = match gofence_edit::parse(blocks) {
        Ok(edits) => edits,
        Err(error) => {
            let message = format!("malformed edit, nothing changed: {error}");
            return Outcome::error(ErrorCode::EditFailed, message);
        }
    };
    let fence = session.fence();
    for edit in &mut edits {
        edit.path = fence.expand_home(&edit.path);
    }
    let (mut files, mut seen) = (
        Vec::from_iter(edits.iter().map(|it| &*it.path)),
        HashSet::new(),
    );
    files.retain(|file| seen.insert(file.as_os_str()));
    let (folder, files) = (fence.working_folder(), files.into_iter());
    match refusals_of_enclosing(files.clone().map(|it| folder.join(it)).collect(), dry_run) {
        Ok(Some(refusals)) if !refusals.is_empty() => return Outcome::refused(&refusals),
        Ok(_) => {}
        Err(error) => {
            let message = format!("cannot reach the gofence around this one: {error}");
            return Outcome::error(ErrorCode::Internal, message);
        }
    }
    if let Err(refusals) = session.enforce(fence.edit_denials(files, dry_run)) {
        return Outcome::refused(&refusals);
    }
    let outcome = carry_out(session, &edits, dry_run).unwrap_or_else(|error| {
        if error.changed_nothing() {
            let message = format!("edit failed, nothing changed: {error}");
            Outcome::error(ErrorCode::EditFailed, message)
        } else {
            Outcome::error(ErrorCode::Internal, error.to_string())
        }
    });
    outcome.with_denials(&session.denials())
}

fn carry_out(session: &Session, edits: &[Edit], dry_run: bool) -> Result<Outcome, EditError> {
    let plan = Plan::new(edits, &session.fence().working_folder())?;
    let notes = plan.notes().iter().map(String::as_str);
    let notes = notes.chain(dry_run.then_some("dry run: nothing was changed"));
    let stderr = notes.map(|note| format!("gofence: {note}\n")).collect();
    let stdout = plan.diff();
    if !dry_run {
        let keep = |file| {
            session.before_making(file)?;
            session.before_change(Operation::Overwrite(file))
        };
        if let Err(denial) = plan.files().try_for_each(keep) {
            return Ok(Outcome::refused(&[*denial]));
        }
        plan.commit()?;
    }
    Ok(Outcome::done(stdout, stderr))
}

/// Returns whether anything was cut off.
fn truncate(text: &mut String, limit: Option<u64>) -> bool {
    let Some(limit) = limit.filter(|limit| *limit < text.len() as u64) else {
        return false;
    };
    text.truncate(boundary(text, limit as usize));
    true
}
