//! The one place where a denial is acted on: audit mode, approvals, the log and the report.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use gofence_judge::Fence;
use gofence_policy_core::{Denial, Kind, Operation, Policy, Treatment};

use crate::approval::{Answer, Approvals};
use crate::audit::{Entry, Event, Log};
use crate::confine::Kernel;
use crate::lock;
use crate::report::Report;

/// One call of gofence, or one run of a sandboxed binary.
pub struct Session {
    fence: Fence,
    log: Option<Log>,
    report: Mutex<Report>,
    commands: AtomicU64,
    kernel: OnceLock<Kernel>,
    pub(crate) approvals: Approvals,
}

/// The command that an operation belongs to, if any, and the folder in which it happens.
#[derive(Clone, Default)]
pub(crate) struct Occasion {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// The script or command line that the command is a part of.
    pub script: Option<Arc<str>>,
}

impl Occasion {
    pub(crate) fn new(argv: Vec<String>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            argv,
            cwd: cwd.into(),
            script: None,
        }
    }
}

/// How a denied operation came to go ahead.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pardon {
    AuditMode,
    Approved,
}

/// A command whose start is in the log, and whose exit belongs there too.
pub(crate) struct LoggedCommand {
    number: u64,
    rule: String,
    target: String,
    source: String,
    occasion: Occasion,
}

impl Session {
    pub fn new(fence: Fence) -> Self {
        Self {
            log: Log::of(&fence),
            fence,
            report: Mutex::default(),
            commands: AtomicU64::new(0),
            kernel: OnceLock::new(),
            approvals: Approvals::default(),
        }
    }

    pub fn fence(&self) -> &Fence {
        &self.fence
    }

    /// Settles all that the policy has against one action, before any of it happens. The error holds
    /// the denials that stand, which are logged but left for the caller to print.
    pub fn settle(&self, denials: Vec<Denial>) -> Result<(), Vec<Denial>> {
        let occasion = Occasion::new(Vec::new(), &self.fence.start().folder);
        self.settle_all(
            denials
                .into_iter()
                .map(|denial| (denial, occasion.clone()))
                .collect(),
        )
        .map(drop)
    }

    /// The distinct denials so far, including those that audit mode let pass.
    pub fn denials(&self) -> Vec<Denial> {
        lock(&self.report).denials.clone()
    }

    pub(crate) fn policy(&self) -> &Policy {
        self.fence.policy()
    }

    pub(crate) fn kernel(&self) -> &Kernel {
        self.kernel.get_or_init(Kernel::probe)
    }

    /// Like [`Self::settle`]; success holds the denials that were approved.
    pub(crate) fn settle_all(
        &self,
        denials: Vec<(Denial, Occasion)>,
    ) -> Result<Vec<Denial>, Vec<Denial>> {
        // Nobody is asked about one part of an action that another part rules out.
        let stands = |denial: &Denial| !self.may_pardon(denial);
        if denials.iter().any(|(denial, _)| stands(denial)) {
            let standing = denials.into_iter().filter(|(denial, _)| stands(denial));
            return Err(standing
                .map(|(denial, occasion)| *self.refuse(denial, &occasion))
                .collect());
        }
        let mut approved = Vec::new();
        for (denial, occasion) in denials {
            match self
                .settle_one(denial.clone(), &occasion)
                .map_err(|refusal| vec![*refusal])?
            {
                Pardon::Approved => approved.push(denial),
                Pardon::AuditMode => self.print_pardoned(&denial),
            }
        }
        Ok(approved)
    }

    /// Settles a denial that arose while something runs, and prints it.
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "only Linux has a supervisor")
    )]
    pub(crate) fn permits(&self, denial: Denial, occasion: &Occasion) -> bool {
        let settled = self.settle_one(denial.clone(), occasion);
        match &settled {
            Ok(Pardon::Approved) => {}
            Ok(Pardon::AuditMode) => self.print_pardoned(&denial),
            Err(refusal) => lock(&self.report).print_denial(refusal.to_string()),
        }
        settled.is_ok()
    }

    /// Settles a denial, and prints nothing.
    pub(crate) fn settle_one(
        &self,
        denial: Denial,
        occasion: &Occasion,
    ) -> Result<Pardon, Box<Denial>> {
        if self.is_audited(&denial) {
            self.log_denial(Event::Denial, &denial, true, occasion)
                .map_err(|error| self.unlogged(&denial, &error))?;
            lock(&self.report).keep(&denial);
            Ok(Pardon::AuditMode)
        } else if self.may_ask(&denial) {
            self.ask(denial, occasion).map(|()| Pardon::Approved)
        } else {
            Err(self.refuse(denial, occasion))
        }
    }

    fn ask(&self, denial: Denial, occasion: &Occasion) -> Result<(), Box<Denial>> {
        let Some(answer) = self
            .approvals
            .ask(&self.policy().approver, &denial, occasion)
        else {
            return Ok(());
        };
        let logged = self.log_denial(
            Event::Approval,
            &denial,
            !matches!(answer, Answer::No(_)),
            occasion,
        );
        match (answer, logged) {
            (Answer::No(why), _) => {
                let reason = format!("{}, and {why}", denial.reason);
                Err(self.refuse(Denial { reason, ..denial }, occasion))
            }
            (_, Err(error)) => {
                self.approvals.forget(&denial);
                Err(self.unlogged(&denial, &error))
            }
            (_, Ok(())) => Ok(()),
        }
    }

    /// Records a denial that stands.
    pub(crate) fn refuse(&self, denial: Denial, occasion: &Occasion) -> Box<Denial> {
        if let Err(error) = self.log_denial(Event::Denial, &denial, false, occasion) {
            self.notice(&self.log_failure(&error));
        }
        lock(&self.report).keep(&denial);
        Box::new(denial)
    }

    pub(crate) fn may_pardon(&self, denial: &Denial) -> bool {
        self.is_audited(denial) || self.may_ask(denial)
    }

    /// Whether `mode: audit` reports this denial and then allows the operation.
    pub fn is_audited(&self, denial: &Denial) -> bool {
        self.policy().treatment(denial) == Treatment::Reported
    }

    fn may_ask(&self, denial: &Denial) -> bool {
        self.policy().treatment(denial) == Treatment::Asked
    }

    fn print_pardoned(&self, denial: &Denial) {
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
        occasion: Occasion,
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
            occasion,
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
        occasion: &Occasion,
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
            occasion,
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
            occasion,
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
            occasion,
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
