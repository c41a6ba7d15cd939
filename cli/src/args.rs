//! The subcommands, and what happens when the command line names none of them.

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::commands;
use crate::outcome::{ErrorCode, Outcome};

const EXAMPLES: &str = "\
Examples:
  go build -toolexec=gofence .    Build a binary that obeys the policy
  gofence run main.go             Build a program and run it within the limits
  gofence sh 'git status | head'  Judge a shell command and run it
  gofence undo                    Put back what the last run changed
  gofence setup claude            Put gofence under an agent's own tools";

/// Stops accidents by LLM-written Go programs and shell commands
#[derive(Parser)]
#[command(name = "gofence", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(commands::run::Args),
    Sh(commands::sh::Args),
    Undo(commands::undo::Args),
    History(commands::history::Args),
    Jobs(commands::jobs::Args),
    Explain(commands::explain::Args),
    Rewrite(commands::rewrite::Args),
    Edit(commands::edit::Args),
    Check(commands::check::Args),
    Setup(commands::setup::Args),
    Hook(commands::hook::Args),
    Mcp(commands::mcp::Args),
    Audit(commands::audit::Args),
    Doctor(commands::doctor::Args),
    Policy(commands::policy::Args),
    Warm(commands::warm::Args),
    Toolexec(commands::toolexec::Args),
    Completions(commands::completions::Args),
    #[command(hide = true)]
    Broker,
    #[command(hide = true)]
    Manual(commands::manual::Args),
}

pub fn dispatch() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let first = words.first().and_then(|word| word.to_str());
    let names_subcommand = first.is_some_and(Command::has_subcommand);
    if !names_subcommand && gofence_toolexec::is_tool_call(&words) {
        let args = commands::toolexec::Args::short_form(words);
        return conclude(commands::toolexec::run(args), false);
    }
    let args = match crate::spaced_values::join(Cli::command, env::args_os().collect()) {
        Ok(args) => args,
        Err(message) => return refuse_input(message),
    };
    let frequent = match first {
        Some("sh") => parse_alone(&args).map(Command::Sh),
        Some("run") => parse_alone(&args).map(Command::Run),
        Some("hook") => parse_alone(&args).map(Command::Hook),
        _ => None,
    };
    let command = match frequent.map_or_else(|| Cli::try_parse_from(args).map(|it| it.command), Ok)
    {
        Ok(command) => command,
        Err(error) => return misuse(&error),
    };
    match command {
        Command::Run(args) => conclude(commands::run::run(&args), args.json),
        Command::Sh(args) => conclude(commands::sh::run(&args), args.json),
        Command::Undo(args) => conclude(commands::undo::run(&args), args.json),
        Command::History(args) => conclude(commands::history::run(&args), args.json),
        Command::Jobs(args) => conclude(commands::jobs::run(&args), args.json),
        Command::Explain(args) => conclude(commands::explain::run(&args), false),
        Command::Rewrite(args) => conclude(commands::rewrite::run(&args), false),
        Command::Warm(args) => conclude(commands::warm::run(&args), false),
        Command::Toolexec(args) => conclude(commands::toolexec::run(args), false),
        Command::Edit(args) => conclude(commands::edit::run(&args), args.json),
        Command::Check(args) => conclude(commands::check::run(&args), args.json),
        Command::Setup(args) => conclude(commands::setup::run(&args), false),
        Command::Hook(args) => conclude(commands::hook::run(&args), false),
        Command::Mcp(args) => conclude(commands::mcp::run(&args), false),
        Command::Audit(args) => conclude(commands::audit::run(&args), false),
        Command::Doctor(args) => conclude(commands::doctor::run(&args), false),
        Command::Manual(args) => conclude(commands::manual::run(&args, Cli::command()), false),
        Command::Broker => conclude(commands::broker::run(), false),
        Command::Policy(args) => conclude(commands::policy::run(&args), args.json()),
        Command::Completions(args) => {
            conclude(commands::completions::run(&args, Cli::command()), false)
        }
    }
}

/// An agent waits for some subcommands at every call, and defining the others takes a while.
/// `None` leaves help and errors to the whole definition.
fn parse_alone<A: clap::Args + FromArgMatches>(args: &[OsString]) -> Option<A> {
    let definition = A::augment_args(clap::Command::new("gofence"));
    A::from_arg_matches(&definition.try_get_matches_from(&args[1..]).ok()?).ok()
}

/// Reports an error that kept a subcommand from doing its job, as JSON if that was asked for.
fn conclude(result: anyhow::Result<ExitCode>, json: bool) -> ExitCode {
    result.unwrap_or_else(|error| Outcome::from_error(&error).finish(json))
}

fn misuse(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        _ = error.print();
        return ExitCode::SUCCESS;
    }
    let text = error.render().to_string();
    let text = text.strip_prefix("error: ").unwrap_or(&text);
    let mut message = text.trim_end().to_owned();
    if error.kind() == ErrorKind::InvalidSubcommand {
        message.push_str(
            "\nNothing ran. To run a shell command under the policy, use: gofence sh 'COMMAND'",
        );
    }
    refuse_input(message)
}

fn refuse_input(message: String) -> ExitCode {
    let json = env::args_os()
        .take_while(|arg| arg != "--")
        .any(|arg| arg == "--json");
    Outcome::error(ErrorCode::BadInput, message).finish(json)
}
