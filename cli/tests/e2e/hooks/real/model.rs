//! A model on loopback that makes the calls of a script, in each agent's protocol, and keeps what it is told.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

/// A tool's name, and its arguments.
pub type Call = (&'static str, Value);

pub struct Model {
    pub url: String,
    heard: Arc<Mutex<Heard>>,
}

#[derive(Clone, Default)]
pub struct Heard {
    /// One for each call so far.
    pub results: Vec<String>,
    /// The whole conversation, which also has what hooks have added.
    pub last_request: String,
}

impl Model {
    pub fn start(agent: &'static str, script: Vec<Call>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (heard, script) = (Arc::<Mutex<Heard>>::default(), Arc::new(script));
        let shared = heard.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (heard, script) = (shared.clone(), script.clone());
                thread::spawn(move || serve(stream, agent, &script, &heard));
            }
        });
        Self { url, heard }
    }

    pub fn heard(&self) -> Heard {
        self.heard.lock().unwrap().clone()
    }
}

fn serve(mut stream: TcpStream, agent: &str, script: &[Call], heard: &Mutex<Heard>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head: Vec<_> = lines
        .take_while(|line| !line.is_empty())
        .map(|it| it.to_lowercase())
        .collect();
    let length = head
        .iter()
        .find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
    let body = std::io::read_to_string(reader.take(length.unwrap_or(0))).ok()?;
    let path = head.first()?.split([' ', '?']).nth(1)?;
    if !["/messages", "/responses", ":streamgeneratecontent"]
        .iter()
        .any(|it| path.ends_with(it))
    {
        return stream
            .write_all(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            .ok();
    }
    let (request, mut heard) = (serde_json::from_str(&body).ok()?, heard.lock().unwrap());
    let result = result_of(&request, &format!("call_{}", heard.results.len()));
    heard.results.extend(result);
    heard.last_request = body;
    let next = heard.results.len();
    let mut answer =
        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
            .to_owned();
    for event in turn(agent, &format!("call_{next}"), script.get(next)) {
        answer.extend(event["type"].as_str().map(|it| format!("event: {it}\n")));
        answer += &format!("data: {event}\n\n");
    }
    stream.write_all(answer.as_bytes()).ok()
}

/// Looks through the request for the result of the call with this id.
fn result_of(value: &Value, id: &str) -> Option<String> {
    let places = [
        ("tool_use_id", "content"),
        ("call_id", "output"),
        ("id", "response"),
    ];
    let here = places.iter().find_map(|(key, result)| {
        value[key]
            .as_str()?
            .ends_with(id)
            .then_some(value.get(result)?)
    });
    match (here, value) {
        (Some(result), _) => Some(all_text(result)),
        (None, Value::Array(items)) => items.iter().find_map(|it| result_of(it, id)),
        (None, Value::Object(fields)) => fields.values().find_map(|it| result_of(it, id)),
        _ => None,
    }
}

fn all_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(all_text).collect(),
        Value::Object(fields) => fields.values().map(|it| all_text(it) + "\n").collect(),
        other => other.to_string(),
    }
}

/// The events of one answer: the call, or else a last word.
fn turn(agent: &str, id: &str, call: Option<&Call>) -> Vec<Value> {
    match agent {
        "claude" => {
            let (block, delta, stop) = match call {
                Some((name, input)) => (
                    json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                    json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                    "tool_use",
                ),
                None => (
                    json!({"type": "text", "text": ""}),
                    json!({"type": "text_delta", "text": "End."}),
                    "end_turn",
                ),
            };
            let usage = json!({"input_tokens": 1, "output_tokens": 1});
            let message = json!({"id": format!("m_{id}"), "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
            vec![
                json!({"type": "message_start", "message": message}),
                json!({"type": "content_block_start", "index": 0, "content_block": block}),
                json!({"type": "content_block_delta", "index": 0, "delta": delta}),
                json!({"type": "content_block_stop", "index": 0}),
                json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
                json!({"type": "message_stop"}),
            ]
        }
        "codex" => {
            let item = call.map_or_else(
                || json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "End."}]}),
                |(name, input)| json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()}),
            );
            vec![
                json!({"type": "response.output_item.done", "item": item}),
                json!({"type": "response.completed", "response": {"id": format!("r_{id}")}}),
            ]
        }
        _ => {
            let part = call.map_or_else(
                || json!({"text": "End."}),
                |(name, input)| json!({"functionCall": {"id": id, "name": name, "args": input}}),
            );
            vec![
                json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
            ]
        }
    }
}
