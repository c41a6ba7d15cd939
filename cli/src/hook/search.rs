//! After a search: takes out the lines of files that may not be read. Only the result says which were searched.

use std::collections::HashMap;
use std::path::PathBuf;

use gofence_judge::Action;
use gofence_policy_core::{Access, Denial};

use super::{Answer, Event, Hook, session};

const DENIALS_SHOWN: usize = 10;

pub fn after(hook: Hook, field: &str, event: &Event) -> anyhow::Result<Option<Answer>> {
    let response = event.response()?;
    let Some(found) = hook.agent.found(&response) else {
        return Ok(None);
    };
    let session = session(hook.fence(event, &event.cwd)?);
    let folder = event.cwd.join(event.text(field)?.unwrap_or_default());
    let (mut is_denied, mut denials) = (HashMap::new(), Vec::new());
    let mut judge = |file: &PathBuf| {
        let assess = || session.fence().assess(Action::Open(file, Access::Read));
        let refused = file.is_file().then(|| session.enforce(assess().denials));
        let refused = refused.and_then(Result::err);
        refused.map(|it| denials.extend(it)).is_some()
    };
    let mut kept = String::new();
    for passage in hook.agent.passages(&found, &folder, event) {
        let mut files = passage.files.into_iter();
        if !files.any(|file| *is_denied.entry(file).or_insert_with_key(&mut judge)) {
            kept += passage.text;
        }
    }
    if denials.is_empty() {
        return Ok(None);
    }
    let lines = denials.iter().take(DENIALS_SHOWN).map(Denial::to_string);
    let text = format!(
        "{}\ngofence: the matches in files that may not be read are left out.\n{}",
        kept.trim_end(),
        Vec::from_iter(lines).join("\n")
    );
    Ok(Some(Answer::Found(text.trim_start().into(), response)))
}
