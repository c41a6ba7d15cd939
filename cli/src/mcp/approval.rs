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
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;

use super::question::{Folders, Question, Subject};

const YES: &[u8] = b"yes";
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

    /// Passes questions on, one at a time, until nobody takes them. `input` is the call's stdin.
    pub async fn serve(
        self,
        questions: mpsc::Sender<Question>,
        folders: Folders,
        input: String,
    ) -> Option<()> {
        let (mut granted, mut grants_all) = (HashSet::new(), false);
        loop {
            let (mut stream, _) = tokio::select! {
                accepted = self.0.accept() => accepted.ok()?,
                () = questions.closed() => return None,
            };
            let Some(subject) = read_subject(&mut stream).await else {
                continue;
            };
            let key = (subject.operation, subject.target.clone());
            if !(grants_all || granted.contains(&key) || folders.cover(&subject)) {
                let (question, answered) = Question::new(subject, &input);
                questions.send(question).await.ok()?;
                let Ok(yes) = answered.await else {
                    continue;
                };
                granted.extend(yes.for_this_call.then_some(key));
                folders.extend(yes.folder);
                grants_all = yes.for_the_rest;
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
