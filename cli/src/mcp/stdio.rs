//! JSON-RPC over stdin and stdout, one message a line.
//!
//! rmcp's own transport drops a line that is not JSON without a word, and answers a misshapen
//! request without its id, so that the client waits for ever. This one says what is wrong.

use std::io::{self, BufRead, Read};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc as channel, watch};

use super::abridge::abridge;
use crate::outcome;

/// Holds the largest source, however much of it JSON has to escape.
const MAX_MESSAGE_BYTES: u64 = 32_000_000;
/// An error may quote the request.
const ERROR_ROOM: usize = 2_000;

#[derive(Clone)]
pub struct Stdio {
    incoming: Arc<Mutex<channel::Receiver<ClientJsonRpcMessage>>>,
    outgoing: mpsc::Sender<Output>,
    closing: Closing,
}

/// Tells when the client has closed stdin.
#[derive(Clone)]
pub struct Closing(watch::Receiver<()>);

impl Closing {
    pub async fn wait(&self) {
        _ = self.0.clone().changed().await;
    }
}

enum Output {
    Line(String),
    /// Is answered once all before it is written.
    Flush(mpsc::Sender<()>),
}

pub struct Writer(mpsc::Sender<Output>);

impl Writer {
    /// Waits for the queued messages to be written, unless the client has stopped reading.
    pub fn finish(self) {
        let (done, written) = mpsc::channel();
        _ = self.0.send(Output::Flush(done));
        _ = written.recv_timeout(Duration::from_secs(5));
    }
}

impl Stdio {
    pub fn open() -> io::Result<(Self, Writer)> {
        let (outgoing, queue) = mpsc::channel();
        let (messages, incoming) = channel::channel(1);
        let errors = outgoing.clone();
        thread::Builder::new().spawn(move || write_all(&queue))?;
        let (open, closing) = watch::channel(());
        thread::Builder::new().spawn(move || {
            _ = read_all(&messages, &errors);
            drop(open);
        })?;
        let writer = Writer(outgoing.clone());
        let incoming = Arc::new(Mutex::new(incoming));
        let closing = Closing(closing);
        Ok((
            Self {
                incoming,
                outgoing,
                closing,
            },
            writer,
        ))
    }

    pub fn closing(&self) -> Closing {
        self.closing.clone()
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let ServerJsonRpcMessage::Error(reply) = &mut message {
            reply.error.message = abridge(&reply.error.message, ERROR_ROOM).into();
        }
        let queue = |line| {
            let sent = self.outgoing.send(Output::Line(line));
            sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
        };
        let line = serde_json::to_string(&message).map_err(io::Error::from);
        std::future::ready(line.and_then(queue))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.lock().await.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_all(queue: &mpsc::Receiver<Output>) -> anyhow::Result<()> {
    for output in queue {
        match output {
            Output::Line(line) => outcome::print(line + "\n")?,
            Output::Flush(done) => _ = done.send(()),
        }
    }
    Ok(())
}

fn read_all(
    messages: &channel::Sender<ClientJsonRpcMessage>,
    errors: &mpsc::Sender<Output>,
) -> anyhow::Result<()> {
    let mut input = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let mut limited = input.by_ref().take(MAX_MESSAGE_BYTES);
        let length = limited.read_until(b'\n', &mut line)?;
        let parsed = match length as u64 {
            0 => return Ok(()),
            MAX_MESSAGE_BYTES if !line.ends_with(b"\n") => {
                Err(Some(refuse_oversized(&line, &mut input)))
            }
            _ => parse(&line),
        };
        match parsed {
            Ok(message) => messages.blocking_send(message)?,
            Err(Some(reply)) => _ = errors.send(Output::Line(reply.to_string())),
            Err(None) => {}
        }
    }
}

/// The error holds the reply, if one is due.
fn parse(line: &[u8]) -> Result<ClientJsonRpcMessage, Option<Value>> {
    let unmarked = line.strip_prefix("\u{feff}".as_bytes());
    let line = unmarked.unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return Err(None);
    }
    let value: Value = serde_json::from_slice(line).map_err(|error| {
        let message = format!("not valid JSON: {error}. Send one message per line");
        reply(&Value::Null, ErrorCode::PARSE_ERROR, &message)
    })?;
    let has = |key| value.get(key).is_some();
    let is_request = has("method") && has("id");
    match ClientJsonRpcMessage::deserialize(&value) {
        Ok(message) if is_request == matches!(message, ClientJsonRpcMessage::Request(_)) => {
            Ok(message)
        }
        // Responses and notifications are never answered, or two peers could trade errors for ever.
        _ if !is_request && (has("result") || has("error") || value["method"].is_string()) => {
            Err(None)
        }
        _ => Err(Some(reply(
            &value["id"],
            ErrorCode::INVALID_REQUEST,
            &format!("invalid request: {}", fault(&value)),
        ))),
    }
}

fn fault(request: &Value) -> &'static str {
    if !request.is_object() {
        "a message is one JSON object; batches are not supported"
    } else if request["jsonrpc"] != "2.0" {
        r#""jsonrpc" must be "2.0""#
    } else if !request["method"].is_string() {
        r#""method" must be a string"#
    } else if !is_id(&request["id"]) {
        r#""id" must be a string or an integer"#
    } else {
        r#""params" must be an object with this method's parameters"#
    }
}

fn is_id(id: &Value) -> bool {
    id.is_string() || id.is_i64()
}

fn reply(id: &Value, code: ErrorCode, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": Some(id).filter(|id| is_id(id)), "error": {"code": code, "message": message}})
}

/// Skips the rest of the line, keeping nothing but the id, which may come last.
fn refuse_oversized(start: &[u8], input: &mut impl BufRead) -> Value {
    #[derive(Default, Deserialize)]
    struct Identified {
        id: Value,
    }
    let mut rest = RestOfLine {
        input,
        ended: false,
    };
    let request: Identified =
        serde_json::from_reader(io::BufReader::new(start.chain(&mut rest))).unwrap_or_default();
    _ = io::copy(&mut rest, &mut io::sink());
    let message = "the message is over 32 MB. Source code may have at most 5 MB";
    reply(&request.id, ErrorCode::INVALID_REQUEST, message)
}

struct RestOfLine<'a, R> {
    input: &'a mut R,
    ended: bool,
}

impl<R: BufRead> Read for RestOfLine<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ended {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let mut lines = available.split_inclusive(|byte| *byte == b'\n');
        let length = lines.next().unwrap_or_default().read(buffer)?;
        self.ended = buffer[..length].ends_with(b"\n");
        self.input.consume(length);
        Ok(length)
    }
}
