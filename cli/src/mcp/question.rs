//! A question to the client's user: its form, and how far a yes reaches.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gofence_policy_core::text::{visible, visible_block};
use gofence_policy_core::{Operation, folders, real, resolve};
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction, JsonObject};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::oneshot;

use super::abridge::abridge;
use crate::outcome::shown;

/// How long a question stays open. The launcher takes silence for no a little later.
pub const PATIENCE: Duration = Duration::from_secs(290);
const FOR_THIS_CALL: &str = "forThisCall";
const FOR_THIS_FOLDER: &str = "forThisFolder";
const FOR_THE_REST: &str = "forTheRest";
/// For each of a question's six parts, so that it fits one message.
const PART_ROOM: usize = 150_000;

/// What the launcher gives an approver.
#[derive(Deserialize)]
pub struct Subject {
    pub operation: Operation,
    pub target: String,
    argv: Vec<String>,
    cwd: String,
    source: String,
    script: Option<String>,
}

/// A folder that may be read, or read and written.
#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    is_writable: bool,
}

/// Those that the user has approved for as long as the server runs.
#[derive(Clone, Default)]
pub struct Folders(Arc<Mutex<Vec<Folder>>>);

/// What a yes allows beyond the one operation.
pub struct Yes {
    pub for_this_call: bool,
    pub folder: Option<Folder>,
    pub for_the_rest: bool,
}

/// Dropping it answers no.
pub struct Question {
    message: String,
    can_be_remembered: bool,
    folder: Option<Folder>,
    /// No other can follow it in this call.
    pub is_last: bool,
    answer: oneshot::Sender<Yes>,
}

impl Question {
    /// `input` is the call's stdin.
    pub fn new(subject: Subject, input: &str) -> (Self, oneshot::Receiver<Yes>) {
        let (answer, answered) = oneshot::channel();
        let question = Self {
            message: subject.message(input),
            can_be_remembered: subject.operation != Operation::Exec,
            folder: subject.folder(),
            is_last: false,
            answer,
        };
        (question, answered)
    }

    pub fn elicitation(&self) -> ElicitRequestParams {
        let checkbox = |(name, title): (&str, String)| {
            (
                name.to_owned(),
                json!({"type": "boolean", "title": title, "default": false}),
            )
        };
        let properties: JsonObject = self.offers().map(checkbox).collect();
        let requested_schema =
            serde_json::from_value(json!({"type": "object", "properties": properties}))
                .expect("a form may have checkboxes");
        ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: self.message.clone(),
            requested_schema,
        }
    }

    fn offers(&self) -> impl Iterator<Item = (&'static str, String)> {
        let again = "Do not ask about it again during this call";
        let rest =
            "Allow all else in this call that no rule denies (no more questions can be asked)";
        let folder = self.folder.as_ref().map(|folder| {
            let verbs = if folder.is_writable {
                "reading and writing"
            } else {
                "reading"
            };
            format!(
                "Allow {verbs} everything in {} until the server stops",
                shown(&folder.path)
            )
        });
        let all = [
            (FOR_THIS_CALL, self.can_be_remembered.then(|| again.into())),
            (FOR_THIS_FOLDER, folder),
            (FOR_THE_REST, self.is_last.then(|| rest.into())),
        ];
        all.into_iter()
            .filter_map(|(name, title)| Some((name, title?)))
    }

    pub fn answer(self, answer: ElicitResult) {
        if answer.action != ElicitationAction::Accept {
            return;
        }
        let content = answer.content.unwrap_or_default();
        let ticked = |name| content[name] == true && self.offers().any(|offer| offer.0 == name);
        let yes = Yes {
            for_this_call: ticked(FOR_THIS_CALL),
            folder: self.folder.clone().filter(|_| ticked(FOR_THIS_FOLDER)),
            for_the_rest: ticked(FOR_THE_REST),
        };
        _ = self.answer.send(yes);
    }
}

impl Subject {
    fn message(&self, input: &str) -> String {
        let command = match &self.argv[..] {
            [] => String::new(),
            argv => format!("{argv:?}"),
        };
        let parts = [
            (
                &*format!("{}: ", self.operation),
                visible(&self.target).to_string(),
            ),
            ("command: ", visible(&command).to_string()),
            ("folder: ", visible(&self.cwd).to_string()),
            ("source: ", visible(&self.source).to_string()),
            (
                "as part of:\n",
                self.script
                    .as_deref()
                    .map(visible_block)
                    .unwrap_or_default(),
            ),
            (
                "with the input:\n",
                if input.is_empty() {
                    String::new()
                } else {
                    visible_block(input)
                },
            ),
        ];
        let parts = parts.iter().filter(|(_, value)| !value.is_empty());
        let lines: String = parts
            .map(|(label, value)| format!("\n{label}{}", abridge(value, PART_ROOM)))
            .collect();
        format!("Allow this? No rule of the gofence policy covers it.{lines}")
    }

    /// Where a file's name is, and where it leads. An operation may mean either.
    fn places(&self) -> Option<[PathBuf; 2]> {
        let path = Path::new(&self.target);
        let is_file =
            matches!(self.operation, Operation::Read | Operation::Write) && path.is_absolute();
        let place = |follow| Some(resolve(is_file.then_some(path)?, follow, None).ok()?.path);
        Some([place(false)?, place(true)?])
    }

    /// The folder to offer. The home folder and those above it are too much for one tick.
    fn folder(&self) -> Option<Folder> {
        let [_, file] = self.places()?;
        let path = if file.is_dir() { &file } else { file.parent()? };
        let holds_home = folders::home().is_some_and(|home| real(&home).starts_with(path));
        (path.parent().is_some() && !holds_home).then(|| Folder {
            path: path.to_owned(),
            is_writable: self.operation == Operation::Write,
        })
    }
}

impl Folders {
    pub fn extend(&self, folder: Option<Folder>) {
        _ = self.0.lock().map(|mut folders| folders.extend(folder));
    }

    pub fn cover(&self, subject: &Subject) -> bool {
        let (Some(places), Ok(folders)) = (subject.places(), self.0.lock()) else {
            return false;
        };
        let allows = |folder: &&Folder| folder.is_writable || subject.operation == Operation::Read;
        let is_covered = |place: &PathBuf| {
            folders
                .iter()
                .filter(allows)
                .any(|it| place.starts_with(&it.path))
        };
        places.iter().all(is_covered)
    }
}
