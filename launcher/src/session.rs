//! The one place where a denial is acted on: audit mode, approvals, the log and the report.

use std::io;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use gofence_judge::{Fence, Verdict};
use gofence_policy_core::{Denial, Kind, Operation, Policy};

use crate::approval::{Answer, Approvals};
use crate::audit::{Entry, Event, Log};
use crate::lock;
use crate::report::Report;
use crate::requester::Requester;

/// One call of gofence, or one run of a sandboxed binary.
pub struct Session {
    fence: Fence,
    log: Option<Log>,
    report: Mutex<Report>,
    commands: AtomicU64,

    pub(crate) approvals: Approvals,
}

/// How a denied operation came to go ahead.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AllowedBy {
    AuditMode,
    User,
}

/// A command whose start is in the log, and whose exit belongs there too.
pub(crate) struct LoggedCommand {
    number: u64,
    rule: String,
    target: String,
    source: String,
    requester: Requester,
}

impl Session {
    pub fn new(fence: Fence) -> Self {
        Self {
            log: Log::of(&fence),
            fence,
            report: Mutex::default(),
            commands: AtomicU64::new(0),

            approvals: Approvals::default(),
        }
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
            return Err(standing
                .map(|(denial, requester)| *self.refuse(denial, &requester))
                .collect());
        }
        let mut approved = Vec::new();
        for (denial, requester) in denials {
            match self
                .enforce_silently(denial.clone(), &requester)
                .map_err(|refusal| vec![*refusal])?
            {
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
            Err(refusal) => lock(&self.report).print_denial(refusal.to_string()),
        }
        outcome.is_ok()
    }

    /// Acts on a denial, and prints nothing.
    pub(crate) fn enforce_silently(
        &self,
        denial: Denial,
        requester: &Requester,
    ) -> Result<AllowedBy, Box<Denial>> {
        match self.verdict(&denial) {
            Verdict::Allow => {
                self.log_denial(Event::Denial, &denial, true, requester)
                    .map_err(|error| self.unlogged(&denial, &error))?;
                lock(&self.report).keep(&denial);
                Ok(AllowedBy::AuditMode)
            }
            Verdict::Ask => self.ask(denial, requester).map(|()| AllowedBy::User),
            Verdict::Deny => Err(self.refuse(denial, requester)),
        }
    }

    fn ask(&self, denial: Denial, requester: &Requester) -> Result<(), Box<Denial>> {
        let Some(answer) = self
            .approvals
            .ask(&self.policy().approver, &denial, requester)
        else {
            return Ok(());
        };
        let logged = self.log_denial(
            Event::Approval,
            &denial,
            !matches!(answer, Answer::No(_)),
            requester,
        );
        match (answer, logged) {
            (Answer::No(why), _) => {
                let reason = format!("{}, and {why}", denial.reason);
                Err(self.refuse(Denial { reason, ..denial }, requester))
            }
            (_, Err(error)) => {
                self.approvals.forget(&denial);
                Err(self.unlogged(&denial, &error))
            }
            (_, Ok(())) => Ok(()),
        }
    }

    /// Records a denial that stands.
    pub(crate) fn refuse(&self, denial: Denial, requester: &Requester) -> Box<Denial> {
        if let Err(error) = self.log_denial(Event::Denial, &denial, false, requester) {
            self.notice(&self.log_failure(&error));
        }
        lock(&self.report).keep(&denial);
        Box::new(denial)
    }

    fn print_audited(&self, denial: &Denial) {
        lock(&self.report).print_denial(denial.message("would be denied"));
    }

    /// Prints a line of gofence's own, once.
    pub(crate) fn notice(&self, text: &str) {
        lock(&self.report).notice(text);
    }

    pub(crate) fn summarise(&self) {
        lock(&self.report).summarise();
    }

    /// Logs a command before it starts, so that one that cannot be logged never does.
    pub(crate) fn log_command(
        &self,
        rule: String,
        target: &str,
        source: &str,
        requester: Requester,
    ) -> Result<Option<LoggedCommand>, Box<Denial>> {
        let Some(log) = &self.log else {
            return Ok(None);
        };
        let number = self.commands.fetch_add(1, Ordering::Relaxed) + 1;
        let command = LoggedCommand {
            number,
            rule,
            target: target.into(),
            source: source.into(),
            requester,
        };
        match log.write(command.entry(Event::Command, None)) {
            Ok(()) => Ok(Some(command)),
            Err(error) => {
                Err(self.refuse_unlogged(Operation::Exec, &command.target, &command.source, &error))
            }
        }
    }

    pub(crate) fn log_exit(&self, command: &LoggedCommand, exit_code: Option<i32>) {
        if let Some(Err(error)) = self
            .log
            .as_ref()
            .map(|log| log.write(command.entry(Event::Exit, exit_code)))
        {
            self.notice(&self.log_failure(&error));
        }
    }

    fn log_denial(
        &self,
        event: Event,
        denial: &Denial,
        allowed: bool,
        requester: &Requester,
    ) -> io::Result<()> {
        let Denial {
            operation,
            kind,
            target,
            rule,
            source,
            ..
        } = denial;
        let (operation, kind) = (*operation, Some(*kind));
        let entry = Entry {
            event,
            operation,
            rule,
            kind,
            allowed,
            command: None,
            exit_code: None,
            target,
            source,
            requester,
        };
        self.log.as_ref().map_or(Ok(()), |log| log.write(entry))
    }

    fn unlogged(&self, denial: &Denial, error: &io::Error) -> Box<Denial> {
        self.refuse_unlogged(denial.operation, &denial.target, &denial.source, error)
    }

    fn refuse_unlogged(
        &self,
        operation: Operation,
        target: &str,
        source: &str,
        error: &io::Error,
    ) -> Box<Denial> {
        let hint = "Stop and ask the user to repair the log, or to change audit.file.";
        let denial = Denial {
            source: source.into(),
            ..invariant(operation, target, "audit", self.log_failure(error), hint)
        };
        lock(&self.report).keep(&denial);
        Box::new(denial)
    }

    fn log_failure(&self, error: &io::Error) -> String {
        let file = self
            .log
            .as_ref()
            .map(|log| log.file.display().to_string())
            .unwrap_or_default();
        format!("the audit log {file} cannot be written: {error}")
    }
}

impl LoggedCommand {
    fn entry(&self, event: Event, exit_code: Option<i32>) -> Entry<'_> {
        let Self {
            number,
            rule,
            target,
            source,
            requester,
        } = self;
        let (operation, command) = (Operation::Exec, Some(*number));
        Entry {
            event,
            operation,
            rule,
            kind: None,
            allowed: true,
            command,
            exit_code,
            target,
            source,
            requester,
        }
    }
}

/// A denial of the launcher's own, which neither audit mode nor an approval lifts.
pub(crate) fn invariant(
    operation: Operation,
    target: &str,
    rule: &str,
    reason: String,
    hint: &str,
) -> Denial {
    let (target, rule, hint) = (target.to_owned(), rule.to_owned(), hint.to_owned());
    Denial {
        operation,
        kind: Kind::Invariant,
        target,
        rule,
        origin: None,
        source: String::new(),
        reason,
        hint,
    }
}
