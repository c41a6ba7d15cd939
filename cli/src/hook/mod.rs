//! `gofence hook AGENT`: answers an agent before and after its own tools, and runs its commands.

mod calls;
mod event;
mod files;
mod patch;
mod program;
mod run;
mod search;
mod shell;

use std::env;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use gofence_judge::{Assessment, Fence, Verdict};
use gofence_launcher::Session;
use gofence_policy_core::{Denial, Policy, real};
use gofence_policy_file::{AgentsFolder, load_for_hook};
use serde_json::{Map, Value};

use crate::agents::{Agent, Tool};
use crate::outcome::{note, print, shown};
use crate::policy_flags::coded;

pub use calls::{key, last_call, store};
pub use event::Event;
pub use program::{arguments, bare_name, invocation, own_path, word};
pub use run::{run_line, run_prefixed, run_stored};

/// What every agent takes for a denial, whatever the event was.
pub const EXIT_DENIED: u8 = 2;
/// Longer than an approver may take. After [`AGENTS_PATIENCE`] an agent may go ahead unasked.
#[cfg(unix)]
const PATIENCE_SECONDS: u32 = 330;
pub const AGENTS_PATIENCE: Duration = Duration::from_secs(600);

pub enum Answer {
    Deny(String),
    /// The tool may run with this input, if the user says yes to the question.
    Go {
        input: Option<Map<String, Value>>,
        question: Option<String>,
    },
    /// Something for the model to know of a tool that has run.
    Tell(String),
    /// A search's text as the model is to see it, and the response that it came in.
    Found(String, Value),
}

/// The agent, and the policy that its settings name.
#[derive(Clone, Copy)]
pub struct Hook<'a> {
    pub agent: &'static dyn Agent,
    pub policy: Option<&'a Path>,
    /// Whether a project's settings name it, and not the user's.
    pub is_projects: bool,
}

/// Answers the event on stdin. Whatever goes wrong, the tool is denied.
pub fn answer(hook: Hook) -> ExitCode {
    let give_up = |why: &str| -> ! {
        note(&failure(why));
        std::process::exit(EXIT_DENIED.into())
    };
    std::panic::set_hook(Box::new(move |panic| give_up(&format!("a bug: {panic}"))));
    #[cfg(unix)]
    // SAFETY: neither call takes a pointer. The hook's line turns death by the signal into a denial.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(PATIENCE_SECONDS);
    }
    match hook.respond() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => give_up(&format!("{error:#}")),
    }
}

fn failure(why: &str) -> String {
    let why = why.trim_end_matches('.');
    format!(
        "gofence: {why}. The call is refused, and nothing in it can fix this. Stop and tell the user."
    )
}

impl Hook<'_> {
    fn respond(self) -> anyhow::Result<()> {
        let facts = self.agent.facts();
        let event = Event::read(std::io::stdin())?;
        let is_before = event.hook_event_name == facts.before;
        let is_after = facts.after.contains(&&*event.hook_event_name);
        anyhow::ensure!(
            is_before || is_after || event.tool_name.is_none(),
            "{} sends no event {:?} for a tool; this hook is for another agent",
            facts.title,
            event.hook_event_name
        );
        if !is_before && !is_after {
            return Ok(());
        }
        let Some(tool) = facts.tool(event.tool()?) else {
            return Ok(());
        };
        calls::note_call(facts.name);
        let answer = match is_before {
            true => (self.before(tool, &event))
                .unwrap_or_else(|error| Some(Answer::Deny(failure(&format!("{error:#}"))))),
            false => self.after(tool, &event)?,
        };
        let output = answer.map(|answer| self.agent.output(answer, &event));
        output.map_or(Ok(()), |output| print(format!("{output}\n")))
    }

    fn before(self, tool: Tool, event: &Event) -> anyhow::Result<Option<Answer>> {
        match tool {
            Tool::MayRunShell(field) if event.text(field)?.is_none() => Ok(None),
            Tool::Shell(field) | Tool::MayRunShell(field) => shell::before(self, field, event),
            _ => files::before(self, tool, event),
        }
    }

    fn after(self, tool: Tool, event: &Event) -> anyhow::Result<Option<Answer>> {
        match tool {
            Tool::Search(field) => search::after(self, field, event),
            _ if tool.has_sequel() => files::after(self, tool, event),
            _ => Ok(None),
        }
    }

    /// The policy of an agent that was started in `project`, which becomes the current folder.
    fn load(self, project: &Path, also: Option<AgentsFolder>) -> anyhow::Result<Policy> {
        env::set_current_dir(project)
            .with_context(|| format!("cannot enter the agent's folder {}", shown(project)))?;
        let folders = Vec::from_iter(self.agent.own_folders().into_iter().chain(also));
        Ok(load_for_hook(self.policy, &folders).map_err(coded)?.policy)
    }

    /// The workspace stays the project's, wherever the model has gone.
    fn fence(self, event: &Event, folder: &Path) -> anyhow::Result<Fence> {
        let policy = self.load(&self.agent.project(event)?, None)?;
        bind(policy, folder)
    }

    /// What the agent is to put to the user, if it is the one to ask.
    fn question(self, assessed: &Assessment, policy: &Policy) -> Option<String> {
        let asks = self.agent.facts().can_ask && policy.approver.is_empty();
        let lines = assessed
            .denials
            .iter()
            .map(|it| it.message("needs approval"));
        (asks && assessed.verdict == Verdict::Ask).then(|| Vec::from_iter(lines).join("\n"))
    }
}

/// Bound to the current folder, for a tool that works in `folder`.
fn bind(policy: Policy, folder: &Path) -> anyhow::Result<Fence> {
    Ok(crate::fence::here(policy)?.for_script(Some(real(folder)), String::new()))
}

fn session(fence: Fence) -> Session {
    Session::new(fence).under_agent(Vec::new())
}

/// The process is about to end, and freeing a policy's rules takes a thirtieth of its time.
fn leave<T>(holder_of_policy: T) {
    std::mem::forget(holder_of_policy);
}

fn refusal(denials: &[Denial]) -> Option<Answer> {
    let lines = denials.iter().map(Denial::to_string);
    Some(Answer::Deny(Vec::from_iter(lines).join("\n")))
}

/// For a call that the model can mend by itself.
fn advice(text: String) -> Option<Answer> {
    Some(Answer::Deny(format!("gofence: {text}")))
}
