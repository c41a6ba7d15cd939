//! Carries a call's approvals to the client's user.
//!
//! The call's policy names `gofence mcp --relay ADDRESS` as its approver. That sends the question
//! to a loopback port of the server, which puts it to the client by elicitation. Answers only ever
//! leave the server, so another process that connects can approve nothing.

use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr};
use std::time::Duration;

use anyhow::Context;
use gofence_policy_core::Operation;
use gofence_policy_core::text::{visible, visible_block};
use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};

const YES: &[u8] = b"yes";
const REMEMBER: &str = "forThisCall";
const MAX_QUESTION_BYTES: u64 = 16_000_000;
/// How long a connection may take to send its question.
const PATIENCE: Duration = Duration::from_secs(10);

/// The approver's side: sends stdin to the server, and returns whether the user said yes.
pub fn relay_question(server: SocketAddr) -> anyhow::Result<bool> {
    let mut stream = std::net::TcpStream::connect(server)
        .context("cannot reach the MCP server to ask the user")?;
    io::copy(&mut io::stdin(), &mut stream)?;
    stream.flush()?;
    stream.shutdown(Shutdown::Write)?;
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer)?;
    Ok(answer == YES)
}

/// What the launcher gives an approver.
#[derive(Deserialize)]
struct Subject {
    operation: Operation,
    target: String,
    argv: Vec<String>,
    cwd: String,
    source: String,
    script: Option<String>,
}

/// Dropping it answers no.
pub struct Question {
    subject: Subject,
    answer: oneshot::Sender<ElicitResult>,
}

impl Question {
    pub fn answer(self, answer: ElicitResult) {
        _ = self.answer.send(answer);
    }

    pub fn elicitation(&self) -> ElicitRequestParams {
        let subject = &self.subject;
        let command = match &subject.argv[..] {
            [] => String::new(),
            argv => format!("{argv:?}"),
        };
        let (operation, target) = (subject.operation, visible(&subject.target));
        let mut message =
            format!("Allow this? No rule of the gofence policy covers it.\n{operation}: {target}");
        let (cwd, source) = (&subject.cwd, &subject.source);
        for (label, value) in [("command", &command), ("folder", cwd), ("source", source)] {
            if !value.is_empty() {
                message += &format!("\n{label}: {}", visible(value));
            }
        }
        if let Some(script) = &subject.script {
            message += &format!("\nas part of:\n{}", visible_block(script));
        }
        let remember = json!({"type": "boolean", "title": "Do not ask about it again during this call", "default": false});
        let properties = if subject.can_be_remembered() {
            json!({REMEMBER: remember})
        } else {
            json!({})
        };
        let requested_schema =
            serde_json::from_value(json!({"type": "object", "properties": properties}))
                .expect("the schema is a constant");
        ElicitRequestParams::FormElicitationParams {
            meta: None,
            message,
            requested_schema,
        }
    }
}

impl Subject {
    fn can_be_remembered(&self) -> bool {
        self.operation != Operation::Exec
    }
}

/// The server's side, for one call.
pub struct Relay(TcpListener);

impl Relay {
    pub async fn open() -> anyhow::Result<Self> {
        let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
        let listener = bound.context("cannot listen for approvals on loopback")?;
        Ok(Self(listener))
    }

    /// The command to put in the policy.
    pub fn approver(&self, gofence: &std::path::Path) -> anyhow::Result<Vec<String>> {
        let gofence = gofence
            .to_str()
            .context("approvals need gofence at a path that is UTF-8")?;
        let relay = format!("--relay={}", self.0.local_addr()?);
        Ok(vec![gofence.into(), "mcp".into(), relay])
    }

    /// Passes questions on, one at a time, until nobody takes them.
    pub async fn serve(self, questions: mpsc::Sender<Question>) -> Option<()> {
        let mut granted = HashSet::new();
        loop {
            let (mut stream, _) = tokio::select! {
                accepted = self.0.accept() => accepted.ok()?,
                () = questions.closed() => return None,
            };
            let Some(subject) = read_subject(&mut stream).await else {
                continue;
            };
            let key = (subject.operation, subject.target.clone());
            if !granted.contains(&key) {
                let (answer, answered) = oneshot::channel();
                let can_be_remembered = subject.can_be_remembered();
                questions.send(Question { subject, answer }).await.ok()?;
                let yes = match answered.await {
                    Ok(answer) if answer.action == ElicitationAction::Accept => answer,
                    _ => continue,
                };
                if can_be_remembered && yes.content.is_some_and(|it| it[REMEMBER] == true) {
                    granted.insert(key);
                }
            }
            _ = stream.write_all(YES).await;
        }
    }
}

async fn read_subject(stream: &mut TcpStream) -> Option<Subject> {
    let (mut bytes, mut limited) = (Vec::new(), stream.take(MAX_QUESTION_BYTES));
    let read = tokio::time::timeout(PATIENCE, limited.read_to_end(&mut bytes));
    read.await.ok()?.ok()?;
    serde_json::from_slice(&bytes).ok()
}
