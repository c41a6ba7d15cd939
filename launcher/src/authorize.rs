//! All that must succeed before a command or script starts: the judge, the check that it can be
//! confined, approvals and the audit log.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gofence_judge::{Findings, FoundCommand, Invocation, Variables};
use gofence_policy_core::text::quoted;
use gofence_policy_core::{Denial, Operation};

use crate::confine::Confined;
use crate::session::{LoggedCommand, Occasion};
use crate::{Session, enforcement};

pub(crate) struct Cleared {
    /// The paths that were approved along with it, which confinement must let through.
    pub approved: Vec<PathBuf>,
    pub logged: Option<LoggedCommand>,
}

/// What is to be started, as a person would want to see it.
struct Subject<'a> {
    text: Arc<str>,
    occasion: Occasion,
    /// The place in the Go program, if there is one.
    source: &'a str,
    confined: Confined,
}

impl Subject<'_> {
    /// A command's words leave out its input, its variables and how often it runs, so the whole text goes with it.
    fn occasion_of(&self, command: &FoundCommand) -> Occasion {
        let folder = command.folder.as_ref().unwrap_or(&self.occasion.cwd);
        let script =
            (command_line(&command.argv) != self.text.trim()).then(|| Arc::clone(&self.text));
        Occasion {
            script,
            ..Occasion::new(command.argv.clone(), folder)
        }
    }
}

pub(crate) fn judge_script(session: &Session, script: &str, env: &Variables) -> Findings {
    session
        .fence()
        .script(script, session.fence().workspace(), env)
}

pub(crate) fn clear_script(
    session: &Session,
    script: &str,
    env: &Variables,
) -> Result<Cleared, Vec<Denial>> {
    let occasion = Occasion::new(
        ["bash", "-c", script].map(String::from).into(),
        session.fence().workspace(),
    );
    let subject = Subject {
        text: script.into(),
        occasion,
        source: "",
        confined: Confined::Script,
    };
    clear(session, subject, judge_script(session, script, env))
}

pub(crate) fn clear_command(
    session: &Session,
    invocation: &Invocation,
    source: &str,
) -> Result<Cleared, Vec<Denial>> {
    let argv = shown_argv(invocation.program, invocation.argv);
    let subject = Subject {
        text: command_line(&argv).into(),
        occasion: Occasion::new(argv, invocation.cwd),
        source,
        confined: Confined::Command { program: None },
    };
    clear(session, subject, session.fence().command(invocation))
}

fn clear(session: &Session, subject: Subject, verdict: Findings) -> Result<Cleared, Vec<Denial>> {
    let Findings {
        mut denials,
        commands,
    } = verdict;
    if denials.iter().all(|denial| session.may_pardon(denial)) {
        denials.extend(
            enforcement::admit(session, subject.confined, &subject.text)
                .err()
                .map(|denial| *denial),
        );
    }
    let occasions = denials.into_iter().map(|mut denial| {
        if !subject.source.is_empty() {
            denial.source = subject.source.to_owned();
        }
        let command = command_of(&denial, &commands);
        let occasion = command.map_or_else(
            || subject.occasion.clone(),
            |command| subject.occasion_of(command),
        );
        (denial, occasion)
    });
    let approved = session.settle_all(occasions.collect())?;
    let paths = approved
        .into_iter()
        .filter(|denial| denial.operation != Operation::Exec)
        .map(|denial| denial.target.into());
    let logged = session.log_command(
        allowing_rules(&commands),
        &subject.text,
        subject.source,
        subject.occasion,
    );
    Ok(Cleared {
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
    let mut rules: Vec<_> = commands
        .iter()
        .filter_map(|command| command.rule.as_deref())
        .collect();
    rules.sort_unstable();
    rules.dedup();
    rules.join("; ")
}

/// `argv[0]` is the caller's to choose, so it stands only if it names the program that will run.
pub(crate) fn shown_argv(program: &Path, argv: &[OsString]) -> Vec<String> {
    let is_truthful = |name: &&OsString| program.is_absolute() && program.file_name() == Some(name);
    let name = argv
        .first()
        .filter(is_truthful)
        .map_or(program.as_os_str(), OsString::as_os_str);
    [name]
        .into_iter()
        .chain(argv.iter().skip(1).map(OsString::as_os_str))
        .map(|word| word.to_string_lossy().into_owned())
        .collect()
}

/// The words, quoted as a shell would need them.
pub(crate) fn command_line(argv: &[String]) -> String {
    let is_plain = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "-_./=:,@%+".contains(c))
    };
    argv.iter()
        .map(|word| {
            if is_plain(word) {
                word.clone()
            } else {
                quoted(word)
            }
        })
        .collect::<Vec<_>>()
        .join(" ")
}
