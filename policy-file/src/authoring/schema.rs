//! The JSON Schema of a policy file, made from the table of keys.

use serde_json::{Map, Value, json};

use crate::load::keys::{self, Key, Shape};
use crate::load::presets;

/// A JSON Schema for policy files, from which editors complete and check them.
pub fn schema() -> String {
    let mut section = section(keys::POLICY);
    section["properties"]["extends"]["examples"] = json!(presets::names());
    let mut rule = self::section(keys::RULE);
    rule["required"] = json!(["match"]);

    // At the top, so that editors offer the keys in an empty file.
    let mut properties = section["properties"].clone();
    properties["$schema"] = json!({"type": "string"});
    properties["defaults"] = json!({
        "description": "A CPE-style config holds the policy under defaults.codeMode.sandboxing.",
        "properties": {"codeMode": {"properties": {"sandboxing": {"$ref": "#/definitions/policy"}}}},
    });
    let names: Vec<_> = keys::POLICY
        .iter()
        .map(|key| key.name)
        .chain(["$schema"])
        .collect();
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "gofence policy",
        "type": "object",
        "properties": properties,
        "if": {"not": {"required": ["defaults"]}},
        "then": {"propertyNames": {"anyOf": [{"enum": names}, {"pattern": "^(x-|[._])"}]}},
        "definitions": {
            "policy": section,
            "rule": {"anyOf": [{"type": "string"}, rule]},
        },
    });
    format!("{schema:#}\n")
}

fn section(keys: &[Key]) -> Value {
    let properties: Map<_, _> = keys
        .iter()
        .map(|key| (key.name.to_owned(), value(key)))
        .collect();
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn value(key: &Key) -> Value {
    let one_or_many = |item: Value| json!({"anyOf": [{"type": "array", "items": item}, item]});
    let mut schema = match key.shape {
        Shape::Switch => {
            json!({"anyOf": [{"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]}]})
        }
        Shape::Text => json!({"type": "string"}),
        // YAML 1.1 reads a bare `off` as false.
        Shape::Choice(words) if words.contains(&"off") => {
            json!({"anyOf": [{"enum": words}, {"const": false}]})
        }
        Shape::Choice(words) => json!({"enum": words}),
        Shape::Rules => one_or_many(json!({"$ref": "#/definitions/rule"})),
        Shape::Words => one_or_many(json!({"type": "string"})),
        Shape::Amount => json!({"type": ["number", "string"]}),
        Shape::Imports => {
            json!({"type": "object", "additionalProperties": {"enum": keys::IMPORT_VERDICTS}})
        }
        Shape::Section(keys) => section(keys),
    };
    schema["description"] = json!(key.summary);
    schema
}
