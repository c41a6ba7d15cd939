//! `gofence jobs`: what earlier calls have left running in this workspace.

use std::process::ExitCode;

use anyhow::Context;
use gofence_launcher::jobs::{self, Listed, Request, Response, State};
use gofence_policy_core::{BoundPolicy, Start};
use serde_json::json;

use crate::journal::{brief, note_ignored};
use crate::outcome::{EXIT_ERROR, bad_input, note, print, success_or};
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = "\
Examples:
  gofence jobs
  gofence jobs log j7e2f | tail
  gofence jobs stop --all";

/// List this workspace's background jobs, newest first, show one's output, or stop them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What to do [default: list]
    #[arg(value_enum)]
    action: Option<Action>,
    /// A job's id, for log and stop
    id: Option<String>,
    /// Stop every job of this workspace
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// The jobs that run, and those that ended lately
    List,
    /// A job's output
    #[value(alias = "logs")]
    Log,
    /// End a job with all its processes
    Stop,
}

impl Args {
    fn request(&self) -> anyhow::Result<Request> {
        match (self.action, self.id.clone(), self.all) {
            (None | Some(Action::List), None, _) => Ok(Request::Jobs),
            (Some(Action::Log), Some(id), _) => Ok(Request::JobLog(id)),
            (Some(Action::Stop), id, all) if id.is_some() || all => Ok(Request::StopJobs(id)),
            _ => Err(bad_input(
                "use `gofence jobs`, `gofence jobs log ID`, `gofence jobs stop ID` or `gofence jobs stop --all`",
            )),
        }
    }
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let request = args.request()?;
    let (object, text, is_whole) = match ask(&request, &args.policy)? {
        Response::Declined(why) => return Err(bad_input(why)),
        Response::Failed(why) => anyhow::bail!(why),
        Response::Jobs { jobs, unreadable } => {
            unreadable.iter().for_each(|why| note(why));
            let is_stop = matches!(request, Request::StopJobs(_));
            let is_left = is_stop && jobs.iter().any(|job| !job.pids.is_empty());
            if is_left {
                note("some processes could not be stopped. Stop and tell the user.");
            }
            (json!({"jobs": jobs}), table(&jobs, is_stop), !is_left)
        }
        Response::Log {
            job,
            text,
            truncated,
        } => {
            if truncated && !args.json {
                note("older output has been dropped, to keep within jobs.maxLog");
            }
            if !args.json && (job.state != State::Running || text.is_empty()) {
                let silent = if text.is_empty() {
                    ", with no output since its call"
                } else {
                    ""
                };
                note(&format!("job {}: {}{silent}", job.id, state(&job)));
            }
            let object = json!({"job": job, "log": text, "truncated": truncated});
            (object, text, true)
        }
    };
    print(if args.json {
        format!("{object}\n")
    } else {
        text
    })?;
    Ok(success_or(EXIT_ERROR, is_whole))
}

fn ask(request: &Request, flags: &PolicyFlags) -> anyhow::Result<Response> {
    let of_enclosing = jobs::ask_enclosing(request);
    if let Some(answer) = of_enclosing.context("cannot reach the gofence around this one")? {
        note_ignored(flags);
        return Ok(answer);
    }
    let fence = BoundPolicy::new(flags.load()?, Start::here()?);
    Ok(jobs::answer(request, &fence, false))
}

fn table(jobs: &[Listed], is_stop: bool) -> String {
    match jobs {
        [] if is_stop => return "No job is running in this workspace.\n".into(),
        [] => return "This workspace has no jobs.\n".into(),
        _ => {}
    }
    let rows: Vec<_> = jobs.iter().map(|job| (job, brief(&job.command))).collect();
    let widths = rows.iter().map(|(_, command)| command.chars().count());
    let width = widths.max().unwrap_or(0);
    let line = |(job, command): &(&Listed, String)| {
        let (id, started, state) = (&job.id, job.started, state(job));
        format!("{id}  {started}  {command:width$}  {state}\n")
    };
    rows.iter().map(line).collect()
}

fn state(job: &Listed) -> String {
    const MOST_PIDS: usize = 8;
    match (job.state, job.exit_code) {
        (State::Running, _) => {
            let pids = job.pids.iter().take(MOST_PIDS).map(u32::to_string);
            let more = (job.pids.len() > MOST_PIDS).then(|| "…".into());
            let pids: Vec<_> = pids.chain(more).collect();
            format!("running (pid {})", pids.join(" "))
        }
        (State::Exited, Some(code)) => format!("exited with status {code}"),
        (State::Exited, None) => "exited".into(),
        (State::Stopped, _) => "stopped".into(),
        (State::Expired, _) => "stopped at the end of jobs.lifetime".into(),
        (State::Limit, _) => "stopped at a limit".into(),
        (State::Lost, _) => "killed with its gofence".into(),
    }
}
