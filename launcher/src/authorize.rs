//! All that must succeed before a command or script starts: the verdict, the check that it can be
//! confined, approvals and the audit log.

use std::path::PathBuf;
use std::sync::Arc;

use gofence_judge::{Action, Assessment, FoundCommand, Invocation, Verdict, command_line};
use gofence_policy_core::{Denial, Operation};

use crate::audit::Record;
use crate::enforcement;
use crate::requester::Requester;
use crate::session::Session;

pub(crate) struct Authorized {
    /// The paths that were approved along with it, which confinement must let through.
    pub approved: Vec<PathBuf>,
    /// The record of its start, if there is a log.
    pub logged: Option<Record>,
}

pub(crate) fn script(session: &Session, script: &str) -> Result<Authorized, Vec<Denial>> {
    let (fence, argv) = (session.fence(), ["bash", "-c", script].map(String::from));
    let requester = Requester::new(argv.into(), fence.working_folder());
    let assessment = fence.assess(Action::Script(script));
    authorize(session, assessment, script.into(), &requester, "")
}

/// `source` is the place in the Go program.
pub(crate) fn command(
    session: &Session,
    invocation: &Invocation,
    requester: &Requester,
    source: &str,
) -> Result<Authorized, Vec<Denial>> {
    let assessment = session.fence().assess(Action::Start(invocation));
    let text = requester.command_line().into();
    authorize(session, assessment, text, requester, source)
}

fn authorize(
    session: &Session,
    assessment: Assessment,
    text: Arc<str>,
    whole: &Requester,
    source: &str,
) -> Result<Authorized, Vec<Denial>> {
    let (mut denials, commands) = (assessment.denials, assessment.commands);
    if assessment.verdict != Verdict::Deny
        && let Err(denial) = enforcement::admit_command(session, &text)
    {
        denials.push(*denial);
    }
    // A command's words leave out its input, its variables and how often it runs, so the whole
    // text goes with it.
    let part = |command: &FoundCommand| Requester {
        argv: command.argv.clone(),
        cwd: command.folder.as_ref().unwrap_or(&whole.cwd).clone(),
        script: (command_line(&command.argv) != text.trim()).then(|| Arc::clone(&text)),
    };
    let requests = denials.into_iter().map(|denial| {
        let requester = command_of(&denial, &commands).map_or_else(|| whole.clone(), part);
        let source = source.into();
        (Denial { source, ..denial }, requester)
    });
    let mut approved = session.enforce_all(requests.collect())?;
    approved.retain(|denial| denial.operation != Operation::Exec);
    let logged = session.log_command(&allowing_rules(&commands), &text, source, whole);
    let paths = approved.into_iter().map(|denial| denial.target.into());
    Ok(Authorized {
        approved: paths.collect(),
        logged: logged.map_err(|denial| vec![*denial])?,
    })
}

/// The one command, among those of a script, that a denial is about.
fn command_of<'a>(denial: &Denial, commands: &'a [FoundCommand]) -> Option<&'a FoundCommand> {
    let plain = |text: &str| text.replace(['\'', '"', '\\'], "");
    let target = (denial.operation == Operation::Exec).then(|| plain(&denial.target))?;
    commands
        .iter()
        .find(|command| plain(&command.argv.join(" ")) == target)
}

fn allowing_rules(commands: &[FoundCommand]) -> String {
    let rules = commands.iter().filter_map(|found| found.rule.as_deref());
    let mut rules: Vec<_> = rules.collect();
    rules.sort_unstable();
    rules.dedup();
    rules.join("; ")
}
