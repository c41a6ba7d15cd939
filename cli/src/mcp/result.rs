//! An [`Outcome`] as a tool's result: the `--json` object, and the same as text to read.

use gofence_policy_core::text::visible;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};

use crate::outcome::{Outcome, Status, boundary};

/// How much of each end of a stream the text shows. The structured content has all of it.
const SHOWN_BYTES: usize = 25_000;
const SHOWN_DENIALS: usize = 20;

pub fn of(outcome: &Outcome) -> CallToolResult {
    let content = vec![ContentBlock::text(text(outcome))];
    let mut result = if outcome.status == Status::Ok {
        CallToolResult::success(content)
    } else {
        CallToolResult::error(content)
    };
    result.structured_content = Some(json!(outcome));
    result
}

fn text(outcome: &Outcome) -> String {
    let mut parts = vec![abridge(&outcome.stdout)];
    if !outcome.stderr.is_empty() {
        parts.push(format!("[stderr]\n{}", abridge(&outcome.stderr)));
    }
    if outcome.truncated {
        parts.push("[the output was cut off at limits.maxOutput]".into());
    }
    match &outcome.error {
        Some(error) if outcome.status == Status::Refused => parts.push(format!(
            "{}\nThe policy refused this call, and none of it was carried out. \
             Follow the advice above; if the task needs what was refused, stop and ask the user.",
            error.message
        )),
        Some(error) => {
            // A build's message is the compiler's output, which stderr has shown.
            let rest = error.ai_message.strip_prefix(outcome.stderr.trim_end());
            let advice = rest.unwrap_or(&error.ai_message);
            parts.push(abridge(advice.trim_start()));
        }
        None => {}
    }
    parts.extend(untold_denials(outcome, &parts.join("\n")));
    let parts = parts.iter().map(|part| part.trim_end_matches('\n'));
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    if parts.is_empty() {
        "(no output)".into()
    } else {
        parts.join("\n")
    }
}

/// A command that is denied something sees only `Permission denied`, and may not even pass that on.
fn untold_denials(outcome: &Outcome, text: &str) -> Option<String> {
    if outcome.status == Status::Refused {
        return None;
    }
    let is_own = |line: &&str| line.contains("gofence: ");
    let told: Vec<_> = text.lines().filter(is_own).collect();
    let lines = outcome.denials.iter().filter_map(|denial| {
        let [target, rule, hint] =
            [&denial.target, &denial.rule, &denial.hint].map(|it| visible(it));
        let line = format!("{} {target} ({rule}). {hint}", denial.operation);
        (!told.iter().any(|told| told.contains(&*target))).then_some(line)
    });
    let lines: Vec<_> = lines.take(SHOWN_DENIALS).collect();
    (!lines.is_empty()).then(|| format!("[not allowed by the policy]\n{}", lines.join("\n")))
}

fn abridge(text: &str) -> String {
    if text.len() <= 2 * SHOWN_BYTES {
        return text.to_owned();
    }
    let [head, tail] = [SHOWN_BYTES, text.len() - SHOWN_BYTES].map(|near| boundary(text, near));
    let (start, left_out, end) = (&text[..head], tail - head, &text[tail..]);
    format!("{start}\n[{left_out} bytes left out; print less to see them]\n{end}")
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
            json!(Outcome::error(ErrorCode::Internal, "")),
            json!(schema()),
        );
        assert_eq!(keys(&schema["properties"]), keys(&outcome));
        assert_eq!(
            keys(&schema["properties"]["error"]["anyOf"][0]["properties"]),
            keys(&outcome["error"])
        );
    }

    #[test]
    fn long_output_keeps_both_ends() {
        let shown = abridge(&format!("start{}end", "é".repeat(SHOWN_BYTES * 2)));
        assert!(
            shown.starts_with("start")
                && shown.ends_with("end")
                && shown.len() < SHOWN_BYTES * 2 + 100
        );
    }
}
