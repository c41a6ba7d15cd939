//! The one place where a denial is acted on: audit mode, approvals, the log and the report.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use gofence_judge::{Fence, Verdict};
use gofence_policy_core::text::visible;
use gofence_policy_core::wording::Wording;
use gofence_policy_core::{
    Access, Actor, Denial, Kind, Operation, PathRequest, Policy, Presence, Resolved,
};

use crate::approval::{Answer, Approvals};
use crate::audit::{Event, Log, Record};
use crate::confine::Hosts;
use crate::lock;
use crate::masking::Secrets;
use crate::report::Report;
use crate::requester::Requester;
use crate::scratch::Claims;
use crate::undo::Keeping;

/// One call of gofence, or one run of a sandboxed binary.
pub struct Session {
    fence: Fence,
    log: Option<Log>,
    report: Mutex<Report>,
    commands: AtomicU64,
    claims: Claims,
    /// Where the terminal is an agent's: all that the user has approved there.
    approved_ahead: Option<Vec<Denial>>,

    pub(crate) approvals: Approvals,
    pub(crate) hosts: Hosts,
    pub(crate) keeping: Mutex<Keeping>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) new_dotenv_files: Mutex<HashSet<PathBuf>>,
}

/// How a denied operation came to go ahead.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AllowedBy {
    AuditMode,
    User,
}

impl Session {
    pub fn new(fence: Fence) -> Self {
        Self {
            log: Log::of(&fence),
            secrets: Arc::new(Secrets::known_ahead(&fence)),
            fence,
            claims: Claims::default(),
            approved_ahead: None,
            report: Mutex::default(),
            commands: AtomicU64::new(0),

            approvals: Approvals::default(),
            hosts: Hosts::default(),
            keeping: Mutex::default(),
            new_dotenv_files: Mutex::default(),
        }
    }

    /// Never asks at the terminal, which is an agent's. `approved` is what the agent has asked about.
    pub fn under_agent(mut self, approved: Vec<Denial>) -> Self {
        self.approved_ahead = Some(approved);
        self
    }

    pub(crate) fn is_under_agent(&self) -> bool {
        self.approved_ahead.is_some()
    }

    pub fn fence(&self) -> &Fence {
        &self.fence
    }

    /// Acts on all that the policy has against one action, before any of it happens. The error
    /// holds the denials that stand, which are logged but left for the caller to print.
    pub fn enforce(&self, denials: Vec<Denial>) -> Result<(), Vec<Denial>> {
        let requester = Requester::new(Vec::new(), &self.fence.start().folder);
        let requests = denials
            .into_iter()
            .map(|denial| (denial, requester.clone()));
        self.enforce_all(requests.collect()).map(drop)
    }

    /// Call it before an allowed change makes or replaces `real`, so that later ones to it are allowed too.
    pub fn before_making(&self, real: &Path) -> Result<(), Box<Denial>> {
        let file = Resolved {
            path: real.to_owned(),
            presence: Presence::Present,
        };
        let request = PathRequest::new(real, Access::Write, Actor::Command);
        if self.fence.is_only_dotenv(&request, &file)
            && gofence_policy_core::deep::symlink_metadata(real).is_err()
        {
            lock(&self.new_dotenv_files).insert(file.path);
        }
        self.claims.claim(&self.fence, real).map_err(|error| {
            let reason =
                format!("gofence cannot record that the name is this workspace's: {error}");
            let (target, hint) = (real.to_string_lossy(), "Write under $TMPDIR.");
            invariant(
                Operation::Write,
                &target,
                "temp.allowNewNames",
                reason,
                hint,
            )
            .into()
        })
    }

    /// The distinct denials so far, including those that audit mode let pass.
    pub fn denials(&self) -> Vec<Denial> {
        lock(&self.report).denials.clone()
    }

    pub(crate) fn policy(&self) -> &Policy {
        self.fence.policy()
    }

    pub(crate) fn verdict(&self, denial: &Denial) -> Verdict {
        Verdict::of(denial, self.policy())
    }

    /// Like [`Self::enforce`]; success holds the denials that were approved.
    pub(crate) fn enforce_all(
        &self,
        denials: Vec<(Denial, Requester)>,
    ) -> Result<Vec<Denial>, Vec<Denial>> {
        // Nobody is asked about one part of an action that another part rules out.
        let stands = |denial: &Denial| self.verdict(denial) == Verdict::Deny;
        if denials.iter().any(|(denial, _)| stands(denial)) {
            let standing = denials.into_iter().filter(|(denial, _)| stands(denial));
            let refuse = |(denial, requester)| *self.refuse(denial, &requester);
            return Err(standing.map(refuse).collect());
        }
        let mut approved = Vec::new();
        for (denial, requester) in denials {
            let outcome = self.enforce_silently(denial.clone(), &requester);
            match outcome.map_err(|refusal| vec![*refusal])? {
                AllowedBy::User => approved.push(denial),
                AllowedBy::AuditMode => self.print_audited(&denial),
            }
        }
        Ok(approved)
    }

    /// Acts on a denial that arose while something runs, and prints it.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has a supervisor")
    )]
    pub(crate) fn permits(&self, denial: Denial, requester: &Requester) -> bool {
        let outcome = self.enforce_silently(denial.clone(), requester);
        match &outcome {
            Ok(AllowedBy::User) => {}
            Ok(AllowedBy::AuditMode) => self.print_audited(&denial),
            Err(refusal) => self.print_denial(refusal),
        }
        outcome.is_ok()
    }

    /// Acts on a denial, and prints nothing.
    pub(crate) fn enforce_silently(
        &self,
        mut denial: Denial,
        requester: &Requester,
    ) -> Result<AllowedBy, Box<Denial>> {
        match self.verdict(&denial) {
            Verdict::Allow => {
                self.log(Event::Denial, &denial, true, requester)
                    .map_err(|cause| self.refuse_unlogged(&denial, cause))?;
                self.keep(denial);
                Ok(AllowedBy::AuditMode)
            }
            Verdict::Ask => self.ask(denial, requester).map(|()| AllowedBy::User),
            Verdict::Deny => {
                self.fence.suggest_agent(&mut denial);
                Err(self.refuse(denial, requester))
            }
        }
    }

    fn ask(&self, denial: Denial, requester: &Requester) -> Result<(), Box<Denial>> {
        let approver = &self.policy().approver;
        let answer = match &self.approved_ahead {
            Some(approved) if approver.is_empty() => Some(answer_ahead(approved, &denial)),
            _ => self.approvals.ask(approver, &denial, requester),
        };
        let Some(answer) = answer else {
            return Ok(());
        };
        let is_yes = !matches!(answer, Answer::No(_));
        let logged = self.log(Event::Approval, &denial, is_yes, requester);
        if let Answer::No(why) = answer {
            let reason = format!("{}, and {why}", denial.reason);
            return Err(self.refuse(Denial { reason, ..denial }, requester));
        }
        logged.map_err(|cause| {
            self.approvals.forget(&denial);
            self.refuse_unlogged(&denial, cause)
        })
    }

    /// Records a denial that stands.
    pub(crate) fn refuse(&self, denial: Denial, requester: &Requester) -> Box<Denial> {
        if let Err(cause) = self.log(Event::Denial, &denial, false, requester) {
            self.notice(&cause);
        }
        self.keep(denial)
    }

    pub(crate) fn print_denial(&self, denial: &Denial) {
        lock(&self.report).print_denial(denial.to_string());
    }

    fn print_audited(&self, denial: &Denial) {
        lock(&self.report).print_denial(denial.message("would be denied"));
    }

    /// Prints a line of gofence's own, once.
    pub(crate) fn notice(&self, text: &str) {
        lock(&self.report).notice(text);
    }

    /// Adds those lines to a captured `stderr`, whose reader sees nothing that is printed.
    pub(crate) fn repeat_notices(&self, stderr: &mut Vec<u8>) {
        for notice in &lock(&self.report).notices {
            stderr.extend(stderr.last().filter(|it| **it != b'\n').map(|_| b'\n'));
            stderr.extend(format!("gofence: {}\n", visible(notice)).bytes());
        }
    }

    pub(crate) fn summarise(&self) {
        self.claims.settle(&self.fence);
        let earlier = lock(&self.report).denials.len();
        self.hosts.report_lookups(self);
        // The last denial is taken for the cause of a failure, and these were not the last to happen.
        lock(&self.report).denials.rotate_left(earlier);
        lock(&self.report).summarise();
    }

    /// Logs a command before it starts, so that one that cannot be logged never does. The record
    /// is for [`Self::log_exit`].
    pub(crate) fn log_command(
        &self,
        rule: &str,
        target: &str,
        source: &str,
        requester: &Requester,
    ) -> Result<Option<Record>, Box<Denial>> {
        let Some(log) = &self.log else {
            return Ok(None);
        };
        let mut record = log.command(rule, target, source, requester);
        record.command = Some(self.commands.fetch_add(1, Ordering::Relaxed) + 1);
        log.write(record.clone())
            .map_err(|cause| self.keep(unlogged(Operation::Exec, target, source, cause)))?;
        Ok(Some(record))
    }

    pub(crate) fn log_exit(&self, mut record: Record, exit_code: Option<i32>) {
        (record.event, record.exit_code) = (Event::Exit, exit_code);
        if let Some(Err(cause)) = self.log.as_ref().map(|log| log.write(record)) {
            self.notice(&cause);
        }
    }

    fn log(
        &self,
        event: Event,
        denial: &Denial,
        allowed: bool,
        by: &Requester,
    ) -> Result<(), String> {
        let write = |log: &Log| log.write(log.denial(event, denial, allowed, by));
        self.log.as_ref().map_or(Ok(()), write)
    }

    fn refuse_unlogged(&self, of: &Denial, cause: String) -> Box<Denial> {
        self.keep(unlogged(of.operation, &of.target, &of.source, cause))
    }

    fn keep(&self, denial: Denial) -> Box<Denial> {
        lock(&self.report).keep(&denial);
        Box::new(denial)
    }
}

fn answer_ahead(approved: &[Denial], denial: &Denial) -> Answer {
    let is_it = |it: &Denial| (it.operation, &it.target) == (denial.operation, &denial.target);
    match approved.iter().any(is_it) {
        true => Answer::Once,
        false => {
            Answer::No("this agent cannot ask the user, and the policy has no approver".into())
        }
    }
}

fn unlogged(operation: Operation, target: &str, source: &str, cause: String) -> Denial {
    let hint = "Stop and ask the user to repair the log, or to change audit.file.";
    Denial {
        source: source.into(),
        ..invariant(operation, target, "audit", cause, hint)
    }
}

/// A denial of the launcher's own, which neither audit mode nor an approval lifts.
pub(crate) fn invariant(
    operation: Operation,
    target: &str,
    rule: &'static str,
    reason: String,
    hint: &'static str,
) -> Denial {
    let wording = Wording::fixed(Kind::Invariant, rule, "", hint);
    Denial {
        reason,
        ..*Denial::new(operation, target, wording)
    }
}
