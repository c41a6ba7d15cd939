//! An [`Outcome`] as a tool's result: the `--json` object with advice, and the same as text to read.
//!
//! Clients show a model one or the other, and cut what is long. The advice stands where their cuts
//! spare it: first in the object, whose keys are sorted, and last in the text.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};

use super::abridge::{fits, fitted, size};
use super::advice::Advice;
use crate::outcome::{Outcome, Status};

/// Claude Code shows nothing of an object that is much larger, and Gemini CLI cuts such a text.
const SHOWN_ROOM: usize = 40_000;
/// An object with no advice to lose stays whole up to here. With the text, the message is under 1 MB.
const MOST_ROOM: usize = 900_000;
/// Of an error's message. The object has it in `error` too.
const ERROR_IN_TEXT: usize = 8_000;
const ERROR_IN_OBJECT: usize = 1_500;

/// `note` is what the server itself has to tell the model.
pub fn of(outcome: &Outcome, note: Option<&str>) -> CallToolResult {
    let advice = Advice::of(outcome, note);
    let content = vec![ContentBlock::text(text(outcome, &advice))];
    let mut result = if outcome.status == Status::Ok {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    };
    result.structured_content = Some(object(outcome, &advice));
    result
}

fn object(outcome: &Outcome, advice: &Advice) -> Value {
    let advice = advice.parts(ERROR_IN_OBJECT, "");
    let mut object = match advice.is_empty() && fits(outcome, MOST_ROOM) {
        true => json!(outcome),
        false => json!(fitted(outcome, SHOWN_ROOM - size(&advice))),
    };
    object["advice"] = advice.into();
    object
}

fn text(outcome: &Outcome, advice: &Advice) -> String {
    /// What Claude Code keeps of the end of an error's text.
    const SAFE_END: usize = 5_000;
    let closing = advice.parts(ERROR_IN_TEXT, "");
    let shown = fitted(outcome, SHOWN_ROOM - size(&closing));
    let stderr = advice.without_own_lines(&shown.stderr);
    let mut parts = vec![shown.stdout.clone()];
    parts.extend((!stderr.is_empty()).then(|| format!("[stderr]\n{stderr}")));
    let is_short = size(&parts) + size(&closing) < SAFE_END;
    let told = if is_short {
        parts.join("\n")
    } else {
        String::new()
    };
    parts.extend(advice.parts(ERROR_IN_TEXT, &told).into_iter().rev());
    let parts = parts.iter().map(|part| part.trim_end_matches('\n'));
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    if parts.is_empty() {
        "(no output)".into()
    } else {
        parts.join("\n")
    }
}

pub fn schema() -> JsonObject {
    let [string, integer, boolean] =
        ["string", "integer", "boolean"].map(|kind| json!({"type": kind}));
    let denial = record(
        json!({"operation": string, "target": string, "rule": string, "source": string, "hint": string}),
    );
    let error = record(
        json!({"code": string, "message": string, "aiMessage": string, "recoverable": boolean}),
    );
    let changed = record(
        json!({"path": string, "change": {"type": "string", "enum": ["created", "modified", "deleted"]}}),
    );
    let changes = record(json!({
        "created": integer, "modified": integer, "deleted": integer, "notSaved": integer,
        "paths": {"type": "array", "items": changed},
    }));
    rmcp::model::object(record(json!({
        "advice": {"type": "array", "items": string},
        "status": {"type": "string", "enum": ["ok", "failed", "build-error", "refused", "limit", "error"]},
        "exitCode": integer,
        "stdout": string,
        "stderr": string,
        "truncated": boolean,
        "durationMs": integer,
        "denials": {"type": "array", "items": denial},
        "error": {"anyOf": [error, {"type": "null"}]},
        "run": {"anyOf": [string, {"type": "null"}]},
        "changes": changes,
        "job": {"anyOf": [string, {"type": "null"}]},
    })))
}

/// The schema of an object that has all of `properties`.
fn record(properties: Value) -> Value {
    let fields = properties.as_object().into_iter();
    let required: Vec<_> = fields.flat_map(JsonObject::keys).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::outcome::ErrorCode;

    #[test]
    fn the_schema_names_the_outcomes_fields() {
        let keys = |value: &Value| {
            value
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<std::collections::BTreeSet<_>>()
        };
        let (outcome, schema) = (
            of(&Outcome::error(ErrorCode::Internal, ""), None)
                .structured_content
                .unwrap(),
            json!(schema()),
        );
        assert_eq!(keys(&schema["properties"]), keys(&outcome));
        assert_eq!(
            keys(&schema["properties"]["error"]["anyOf"][0]["properties"]),
            keys(&outcome["error"])
        );
    }

    #[test]
    fn no_field_makes_a_result_too_large() {
        for filler in ["x", "\0", "é", "\n", "gofence: \"\n"] {
            let long = |bytes: usize| format!("start{}end", filler.repeat(bytes / filler.len()));
            let denial = json!({"operation": "read", "target": long(9_000), "rule": long(9_000), "source": long(9_000), "hint": long(9_000)});
            let changed = json!({"path": long(4_000), "change": "deleted"});
            let mut outcome = Outcome::error(ErrorCode::EditFailed, long(500_000));
            (outcome.stdout, outcome.stderr) = (long(1_100_000), long(1_100_000));
            outcome.denials = serde_json::from_value(json!(vec![denial; 30])).unwrap();
            outcome.changes.paths = serde_json::from_value(json!(vec![changed; 50])).unwrap();
            outcome.run = Some("7k2f9q".into());
            for status in [Status::Failed, Status::Refused] {
                outcome.status = status;
                let result = of(&outcome, Some("a note"));
                assert!(
                    size(&result.structured_content) <= SHOWN_ROOM + 20,
                    "{filler:?}"
                );
                assert!(size(&result.content) <= SHOWN_ROOM, "{filler:?}");
            }
            let plain = Outcome::done(outcome.stdout, outcome.stderr);
            assert!(size(&of(&plain, None)) < 1_000_000, "{filler:?}");
        }
    }
}
