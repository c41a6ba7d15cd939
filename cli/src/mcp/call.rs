//! One tool call, carried out by a subprocess of this binary. Dropping the call stops it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::Context;
use gofence_policy_core::Policy;
use tempfile::{NamedTempFile, TempPath};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot};

use super::approval::Relay;
use super::imports;
use super::question::{Folders, Question};
use super::tools::Work;
use crate::outcome::{Outcome, Status, bad_input};

/// How long a subprocess gets to stop its process tree. It gives the tree a shorter grace of its own.
const GRACE: Duration = Duration::from_secs(10);

pub struct Call {
    pub started: Instant,
    pub activity: &'static str,
    questions: mpsc::Receiver<Question>,
    outcome: oneshot::Receiver<Outcome>,
}

pub enum Event {
    Asked(Question),
    Ended(Box<Outcome>),
}

impl Call {
    /// `gofence` is this binary. `approved` is there if the client can ask its user; approvals then
    /// become events, unless the policy has its own approver.
    pub async fn start(
        gofence: &Path,
        work: Work,
        mut policy: Policy,
        approved: Option<Folders>,
    ) -> anyhow::Result<Self> {
        let (ask, questions) = mpsc::channel(1);
        if let Some(approved) = approved
            && policy.interactive
            && policy.approver.is_empty()
        {
            let relay = Relay::open().await?;
            policy.approver = relay.approver(gofence)?;
            let input = match &work {
                Work::Bash(script) => script.stdin.clone(),
                _ => String::new(),
            };
            tokio::spawn(relay.serve(ask, approved, input));
        }
        let activity = match work {
            Work::Go(_) => "building and running the program",
            Work::Bash(_) => "running the command",
            Work::Edit { .. } => "editing",
            Work::Store(_) => "using undo's store",
        };
        let subprocess = Subprocess::start(gofence, &work, &policy)?;
        let (report, outcome) = oneshot::channel();
        tokio::spawn(subprocess.supervise(work, report));
        Ok(Self {
            started: Instant::now(),
            activity,
            questions,
            outcome,
        })
    }

    /// Must not be called again after [`Event::Ended`].
    pub async fn next(&mut self) -> Event {
        tokio::select! {
            Some(question) = self.questions.recv() => Event::Asked(question),
            outcome = &mut self.outcome => {
                Event::Ended(outcome.unwrap_or_else(|error| Outcome::from_error(&error.into())).into())
            }
        }
    }
}

struct Subprocess {
    child: Child,
    _files: Vec<TempPath>,
}

impl Subprocess {
    fn start(gofence: &Path, work: &Work, policy: &Policy) -> anyhow::Result<Self> {
        let mut files = Vec::new();
        let mut save = |text: &str| -> anyhow::Result<PathBuf> {
            let file =
                temp_file(text).context("cannot write the call's files to the temp folder")?;
            let path = file.to_path_buf();
            files.push(file);
            Ok(path)
        };
        let mut command = Command::new(gofence);
        command.args::<&[_], _>(match work {
            Work::Go(_) => &["run", "--json", "-"],
            Work::Bash(_) => &["sh", "--json"],
            Work::Edit { dry_run: true, .. } => &["edit", "--json", "--dry-run"],
            Work::Edit { .. } => &["edit", "--json"],
            Work::Store(_) => &["mcp", "--store"],
        });
        command.arg("--compiled").arg(save(&policy.to_compiled())?);
        if let Work::Bash(script) = work {
            command.args(script.arguments(save)?);
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        if let Some(workspace) = policy.workspace.as_deref() {
            workspace
                .read_dir()
                .with_context(|| format!("cannot enter the workspace {}", workspace.display()))?;
            command.current_dir(workspace);
        }
        detach(&mut command);
        let child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput => bad_input("the command or its folder holds a NUL character. Remove it."),
            io::ErrorKind::ArgumentListTooLong => bad_input(
                "the command is too long for the system to start (see also limits.maxCommandLength). Split it up.",
            ),
            _ => anyhow::Error::from(error).context(format!("cannot start {}", gofence.display())),
        })?;
        Ok(Self {
            child,
            _files: files,
        })
    }

    async fn supervise(mut self, work: Work, mut report: oneshot::Sender<Outcome>) {
        tokio::select! {
            finished = self.finish(&work) => {
                _ = report.send(finished.unwrap_or_else(|error| Outcome::from_error(&error)));
            }
            () = report.closed() => self.stop().await,
        }
    }

    async fn finish(&mut self, work: &Work) -> anyhow::Result<Outcome> {
        let input = match work {
            Work::Go(text) | Work::Edit { edits: text, .. } => text.as_bytes(),
            Work::Bash(script) => script.stdin.as_bytes(),
            Work::Store(call) => &serde_json::to_vec(call)?,
        };
        let mut stdin = self.child.stdin.take().context("no pipes")?;
        let mut stdout = self.child.stdout.take().context("no pipes")?;
        let mut printed = Vec::new();
        // The subprocess may refuse its input without reading all of it.
        let (_, read) = tokio::join!(
            async move { stdin.write_all(input).await },
            stdout.read_to_end(&mut printed)
        );
        read?;
        let status = self.child.wait().await?;
        let mut outcome: Outcome = serde_json::from_slice(&printed)
            .with_context(|| format!("the call ended without a result ({status})"))?;
        if let (Work::Go(code), Status::BuildError, Some(error)) =
            (work, outcome.status, &mut outcome.error)
        {
            error.ai_message +=
                &imports::advice(code, &format!("{}\n{}", outcome.stderr, error.message)).await;
        }
        Ok(outcome)
    }

    async fn stop(&mut self) {
        self.ask_to_stop();
        let stopped = tokio::time::timeout(GRACE, self.child.wait()).await;
        if stopped.is_err() {
            _ = self.child.kill().await;
        }
    }

    /// The whole group is interrupted, since a build has no launcher to stop it.
    #[cfg(unix)]
    fn ask_to_stop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        // The child is not yet reaped, so the group is still its own.
        if let Some(leader) = self.child.id().and_then(|pid| Pid::from_raw(pid as i32)) {
            _ = kill_process_group(leader, Signal::INT);
        }
    }

    /// Its job object takes the tree along.
    #[cfg(not(unix))]
    fn ask_to_stop(&mut self) {
        _ = self.child.start_kill();
    }
}

impl Drop for Subprocess {
    fn drop(&mut self) {
        self.ask_to_stop();
    }
}

fn temp_file(text: &str) -> io::Result<TempPath> {
    let mut file = NamedTempFile::with_prefix("gofence-call-")?;
    file.write_all(text.as_bytes())?;
    Ok(file.into_temp_path())
}

/// Gives the subprocess a session of its own, so that nothing prompts on the client's terminal.
#[cfg(unix)]
fn detach(command: &mut Command) {
    let in_child = || {
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::TERM))?;
        // A server that was started in the background has inherited an ignored SIGINT.
        // SAFETY: the default action has no handler to run.
        unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
        Ok(rustix::process::setsid().map(drop)?)
    };
    // SAFETY: `in_child` neither allocates nor locks.
    unsafe { command.pre_exec(in_child) };
}

#[cfg(not(unix))]
fn detach(_command: &mut Command) {}
