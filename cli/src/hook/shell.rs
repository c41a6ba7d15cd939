//! Before a shell tool: refuses what the policy would, and sends the rest through gofence.

use std::fs;

use gofence_judge::{Action, Verdict};

use super::calls::{StoredCall, key};
use super::{Answer, Event, Hook, advice, files, leave, own_path, refusal, session, word};
use crate::agents::Route;

/// Linux takes 128 KiB, and the agent adds some of its own.
const LONGEST_ARGUMENT: usize = 130_000;

pub fn before(hook: Hook, field: &str, event: &Event) -> anyhow::Result<Option<Answer>> {
    let (agent, command) = (hook.agent, event.required(field)?);
    let name = agent.facts().name;
    let command = unwrapped(&command, name);
    if command.contains('\0') {
        return Ok(advice(
            "the command holds a NUL character. Remove it.".into(),
        ));
    }
    let session_id = match agent.route(command, event) {
        Ok(Route::Rewritten) => None,
        Ok(Route::ThroughPrefix(session_id)) => Some(session_id),
        Ok(Route::Patch(patch, folder)) => return files::foresee(hook, &patch, &folder, event),
        Err(text) => return Ok(advice(text)),
    };
    let project = agent.project(event)?;
    let moved = agent.facts().shell_folder.map(|field| event.text(field));
    let folder = event
        .cwd
        .join(moved.transpose()?.flatten().unwrap_or_default());
    let fence = hook.fence(event, &folder)?;
    let assessed = fence.assess(Action::Script(command));
    let question = hook.question(&assessed, fence.policy());
    // An approver is asked when the command is about to run.
    let nobody_asks = question.is_none() && fence.policy().approver.is_empty();
    if assessed.verdict == Verdict::Deny || assessed.verdict == Verdict::Ask && nobody_asks {
        if let Err(denials) = session(fence).enforce(assessed.denials) {
            return Ok(refusal(&denials));
        }
    } else {
        leave(fence);
    }
    let mut call = StoredCall {
        is_approved: question.is_some(),
        ..StoredCall::new(command, project, hook.policy)
    };
    if let Some(session_id) = session_id {
        // The prefix gets the command itself, and needs it here only to tell what was approved.
        if !call.is_approved {
            call.command.clear();
        }
        call.write(&key(&[&session_id]), false)?;
        let input = None;
        return Ok(question.is_some().then_some(Answer::Go { input, question }));
    }
    let id = key(&[
        &event.session_id,
        &event.tool_use_id,
        &event.cwd.to_string_lossy(),
        command,
    ]);
    let folder_file = call.write(&id, hook.is_projects)?.with_extension("folder");
    let program = word(&agent.program_in_commands(&own_path()?));
    let rewritten = agent.rewrite(
        &format!("{program} hook {name} {id}"),
        command,
        &folder_file,
    );
    if rewritten.len() > LONGEST_ARGUMENT {
        let instead = "Split it up, and write long text with the tool for files";
        return Ok(advice(format!(
            "the command is too long for a shell to start. {instead}."
        )));
    }
    if agent.facts().keeps_folder {
        fs::write(folder_file, ".")?;
    }
    let input = Some(event.input_with(field, rewritten)?);
    Ok(Some(Answer::Go { input, question }))
}

/// Without what a second hook has put before it, or a model that has seen a rewritten command.
fn unwrapped<'a>(command: &'a str, agent: &str) -> &'a str {
    let Some((first, rest)) = command.split_once('\n') else {
        return command;
    };
    let words = shlex::split(first).unwrap_or_default();
    let id = match &words[..] {
        [exec, _, hook, name, id] if exec == "exec" && hook == "hook" && name == agent => id,
        _ => return command,
    };
    let stored = StoredCall::read(id).ok();
    let before = stored.and_then(|call| rest.strip_suffix(&call.command));
    let before = before.filter(|it| it.ends_with('\n'));
    &rest[before.map_or(0, str::len)..]
}
