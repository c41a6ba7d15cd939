//! A client that sends whatever it is given, and requires that every line from the server is JSON-RPC.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::world::World;

/// Ends a test that would otherwise hang; a first build on a busy machine takes minutes.
pub const PATIENCE: Duration = Duration::from_secs(600);

pub struct Client {
    pub server: Child,
    lines: mpsc::Receiver<String>,
    /// What arrived while something else was awaited.
    pub others: Vec<Value>,
    last_id: u64,
}

impl Client {
    pub fn start(world: &World, flags: &[&str]) -> Self {
        let mut server = world
            .gofence(&["mcp"])
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(server.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            stdout
                .lines()
                .map(Result::unwrap)
                .all(|line| sender.send(line).is_ok())
        });
        Self {
            server,
            lines,
            others: Vec::new(),
            last_id: 0,
        }
    }

    pub fn connect(world: &World, flags: &[&str]) -> Self {
        Self::start(world, flags).initialize(json!({}))
    }

    pub fn initialize(mut self, capabilities: Value) -> Self {
        let client = json!({"name": "test", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client});
        assert_eq!(
            self.ask("initialize", hello)["result"]["serverInfo"]["name"],
            "gofence"
        );
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self
    }

    pub fn send_bytes(&mut self, line: &[u8]) {
        self.server
            .stdin
            .as_ref()
            .unwrap()
            .write_all(&[line, b"\n"].concat())
            .unwrap();
    }

    pub fn send(&mut self, message: Value) {
        self.send_bytes(message.to_string().as_bytes());
    }

    pub fn await_message(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.others.iter().position(&wanted) {
                return self.others.remove(index);
            }
            let line = self
                .lines
                .recv_timeout(PATIENCE)
                .unwrap_or_else(|error| panic!("{error}: {:?}", self.others));
            assert!(line.len() < 1_000_000, "a message of {} bytes", line.len());
            let message: Value =
                serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}"));
            assert_eq!(message["jsonrpc"], "2.0", "{line}");
            self.others.push(message);
        }
    }

    pub fn arrived(&self) -> Option<String> {
        self.lines.try_recv().ok()
    }

    /// Returns the request's id.
    pub fn request(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.await_message(|message| message["id"] == id && message["method"].is_null())
    }

    /// A request of the protocol that has no handshake, from a client that can ask its user.
    pub fn request_stateless(&mut self, method: &str, mut params: Value) -> u64 {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
        });
        self.request(method, params)
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.response(id)
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> ToolResult {
        let id = self.begin(tool, arguments);
        self.result(id)
    }

    pub fn result(&mut self, id: u64) -> ToolResult {
        let response = self.response(id);
        let result = &response["result"];
        let text = result["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("{response}"))
            .to_owned();
        let object = result["structuredContent"].clone();
        assert_eq!(result["isError"], object["status"] != "ok", "{response}");
        ToolResult { text, object }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

#[derive(Debug)]
pub struct ToolResult {
    pub text: String,
    pub object: Value,
}

impl ToolResult {
    /// `expected` is `ok`, or the error's code.
    #[track_caller]
    pub fn is(&self, expected: &str) -> &Self {
        assert_eq!(
            self.object["error"]["code"]
                .as_str()
                .or(self.object["status"].as_str()),
            Some(expected),
            "{self:?}"
        );
        self
    }

    /// For clients that show the model only the object.
    #[track_caller]
    pub fn advises(&self, text: &str) -> &Self {
        let advice = self.object["advice"].as_array().unwrap();
        assert!(
            advice.iter().any(|it| it.as_str().unwrap().contains(text)),
            "no {text:?} in {advice:?}"
        );
        self.says(text)
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "no {text:?} in {self:?}");
        self
    }
}
