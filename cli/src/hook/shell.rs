//! Before a shell tool: refuses what the policy would, and sends the rest through gofence.

use std::fs;
use std::time::SystemTime;

use gofence_judge::{Action, Verdict};

use super::calls::{KEY_LENGTH, StoredCall, key};
use super::{Answer, Event, Hook, advice, files, own_path, refusal, session, word};
use crate::agents::Route;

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
    if (assessed.verdict == Verdict::Deny || assessed.verdict == Verdict::Ask && nobody_asks)
        && let Err(denials) = session(fence).enforce(assessed.denials)
    {
        return Ok(refusal(&denials));
    }
    let call = StoredCall {
        is_approved: question.is_some(),
        ..StoredCall::new(command, project, hook.policy)
    };
    if let Some(session_id) = session_id {
        call.write(&key(&[&session_id]))?;
        let input = None;
        return Ok(question.is_some().then_some(Answer::Go { input, question }));
    }
    let id = key(&[&format!("{:?} {}", SystemTime::now(), std::process::id())]);
    let folder_file = call.write(&id)?.with_extension("folder");
    let program = word(&agent.program_in_commands(&own_path()?));
    let rewritten = agent.rewrite(
        &format!("{program} hook {name} {id}"),
        command,
        &folder_file,
    );
    if agent.facts().keeps_folder {
        fs::write(folder_file, ".")?;
    }
    let input = Some(event.input_with(field, rewritten)?);
    Ok(Some(Answer::Go { input, question }))
}

/// Without the line that a second hook has put before it, or a model that has seen one.
fn unwrapped<'a>(command: &'a str, agent: &str) -> &'a str {
    let is_runner = |line: &str| {
        let words = shlex::split(line).unwrap_or_default();
        matches!(&words[..], [exec, _, hook, name, id]
            if exec == "exec" && hook == "hook" && name == agent && id.len() == KEY_LENGTH)
    };
    match command.split_once('\n') {
        Some((first, rest)) if is_runner(first) => unwrapped(rest, agent),
        _ => command,
    }
}
