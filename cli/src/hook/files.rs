//! Around an agent's own file tools: judges their paths, and keeps what they are about to replace.

use std::path::{Path, PathBuf};

use gofence_journal::Operation;
use gofence_judge::{Action, Assessment, Fence, Verdict};
use gofence_launcher::Session;
use gofence_policy_core::{Access, Denial, UndoMode, clean, resolve};

use super::{Answer, Event, Hook, advice, key, leave, patch, refusal, session};
use crate::agents::Tool;
use crate::outcome::shown;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Read,
    Write,
    Remove,
}

/// Its path is absolute, and otherwise as written.
#[derive(PartialEq)]
struct Target(PathBuf, Use);

pub fn before(hook: Hook, tool: Tool, event: &Event) -> anyhow::Result<Option<Answer>> {
    let fence = hook.fence(event, &event.cwd)?;
    let targets = match targets(hook, tool, event, &fence)? {
        Ok(targets) => targets,
        Err(text) => return Ok(advice(text)),
    };
    let assessed = assess(&fence, &targets);
    let question = hook.question(&assessed, fence.policy());
    let name = name(event.tool()?, &targets, &fence);
    let session = session(fence).named(name);
    if question.is_none()
        && let Err(denials) = session.enforce(assessed.denials)
    {
        return Ok(refusal(&denials));
    }
    if targets.iter().any(|Target(_, used)| *used != Use::Read) {
        if let Err(denial) = targets.iter().try_for_each(|it| keep(&session, it)) {
            session.finish_run();
            return Ok(refusal(&[*denial]));
        }
        // Under `auto` the tool goes ahead, and the model is told afterwards.
        if let Err(why) = session.await_tool(&call_key(event, &targets))
            && session.fence().policy().undo_mode() == UndoMode::Require
        {
            anyhow::bail!("undo.mode is require, and this could not be undone: {why}");
        }
    }
    leave(session);
    let input = None;
    Ok(question.is_some().then_some(Answer::Go { input, question }))
}

/// For a patch that is still a shell command: refuses it now, in case the agent does run it as one.
pub fn foresee(
    hook: Hook,
    patch: &str,
    folder: &Path,
    event: &Event,
) -> anyhow::Result<Option<Answer>> {
    let fence = hook.fence(event, folder)?;
    let assessed = assess(&fence, &located(patch::targets(patch), &fence));
    let refused = (assessed.verdict == Verdict::Deny).then_some(assessed.denials);
    let denials = refused.and_then(|denials| session(fence).enforce(denials).err());
    Ok(denials.and_then(|denials| refusal(&denials)))
}

pub fn after(hook: Hook, tool: Tool, event: &Event) -> anyhow::Result<Option<Answer>> {
    let session = session(hook.fence(event, &event.cwd)?);
    let Ok(targets) = targets(hook, tool, event, session.fence())? else {
        return Ok(None);
    };
    let paths: Vec<_> = targets.iter().filter_map(Target::real).collect();
    let lines = match session.finish_awaited(&call_key(event, &targets), &paths) {
        Some(recorded) => Vec::from_iter(recorded.warnings.into_iter().chain(recorded.undo_line)),
        None => Vec::from_iter(why_unsaved(session.fence())),
    };
    leave(session);
    let lines: Vec<_> = lines.iter().map(|it| format!("gofence: {it}")).collect();
    Ok((!lines.is_empty()).then(|| Answer::Tell(lines.join("\n"))))
}

fn why_unsaved(fence: &Fence) -> Option<String> {
    let error = gofence_journal::usage(fence).err()?;
    (fence.policy().undo_mode() != UndoMode::Off)
        .then(|| format!("this change cannot be undone: undo's store cannot be used: {error}"))
}

/// The inner error is for the model.
fn targets(
    hook: Hook,
    tool: Tool,
    event: &Event,
    fence: &Fence,
) -> anyhow::Result<Result<Vec<Target>, String>> {
    let (written, used) = match tool {
        Tool::Patch(field) => {
            let patch = event.required(field)?;
            let targets = Some(located(patch::targets(&patch), fence));
            let empty = "the patch names no file. Start each part with *** Add File:, *** Update File: or *** Delete File:.";
            return Ok(targets.filter(|it| !it.is_empty()).ok_or(empty.into()));
        }
        Tool::Write(field) => (event.required(field)?, Use::Write),
        Tool::List(field) | Tool::Search(field) => {
            (event.text(field)?.unwrap_or_default(), Use::Read)
        }
        Tool::Read(field) | Tool::Shell(field) | Tool::MayRunShell(field) => {
            (event.required(field)?, Use::Read)
        }
    };
    let spellings = hook.agent.spellings(&written, event);
    Ok(spellings.map(|all| located(all.iter().map(|path| (&**path, used)), fence)))
}

/// An agent may take `..` off the text, or leave it to the system, and after a link these differ.
fn located<'a>(written: impl IntoIterator<Item = (&'a str, Use)>, fence: &Fence) -> Vec<Target> {
    let mut targets = Vec::new();
    for (path, used) in written {
        let path = fence
            .working_folder()
            .join(fence.expand_home(path.as_ref()));
        for target in [Target(clean(&path), used), Target(path, used)] {
            if !targets.contains(&target) {
                targets.push(target);
            }
        }
    }
    targets
}

fn assess(fence: &Fence, targets: &[Target]) -> Assessment {
    let mut denials = Vec::new();
    for Target(path, used) in targets {
        let dry_run = false;
        let action = match used {
            Use::Read => Action::Open(path, Access::Read),
            Use::Write if path.exists() => Action::Edit { path, dry_run },
            Use::Write => Action::Open(path, Access::Write),
            Use::Remove => Action::ChangeEntry(path),
        };
        for mut denial in fence.assess(action).denials {
            // A file tool takes nothing but a path.
            denial.hint = (denial.hint).replace("os.TempDir()", &shown(&fence.start().scratch));
            if !denials.contains(&denial) {
                denials.push(denial);
            }
        }
    }
    Assessment::of(denials, fence.policy())
}

fn keep(session: &Session, target: &Target) -> Result<(), Box<Denial>> {
    let Some(file) = target.real() else {
        return Ok(());
    };
    let is_missing = |path: &&Path| path.symlink_metadata().is_err();
    let first_new = file.ancestors().take_while(is_missing).last();
    if let Some(new) = first_new.filter(|_| target.1 == Use::Write) {
        session.before_making(new)?;
        return session.before_change(Operation::Create(new));
    }
    // A copy even of what is to be removed: a link would change with the file, were the user to say no.
    session.before_change(Operation::Overwrite(&file))?;
    match target.1 {
        Use::Remove => session.before_change(Operation::Remove(&file)),
        _ => session.before_making(&file),
    }
}

impl Target {
    fn real(&self) -> Option<PathBuf> {
        Some(resolve(&self.0, self.1 != Use::Remove, None).ok()?.path)
    }
}

/// The same before and after. Gemini CLI gives a call no id, and runs one edit at a time.
fn call_key(event: &Event, targets: &[Target]) -> String {
    let first = targets.first().map(|it| it.0.to_string_lossy());
    key(&[
        &event.session_id,
        &event.tool_use_id,
        &first.unwrap_or_default(),
    ])
}

/// As `history` shows the run.
fn name(tool: &str, targets: &[Target], fence: &Fence) -> String {
    let mut paths: Vec<_> = targets.iter().map(|it| clean(&it.0)).collect();
    paths.dedup();
    let short = paths.iter().map(|path| {
        let short = path.strip_prefix(fence.workspace()).unwrap_or(path);
        short.to_string_lossy()
    });
    format!("{tool} {}", Vec::from_iter(short).join(" "))
}
