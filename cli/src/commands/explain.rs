//! `gofence explain`: the verdict on an operation, and the rule behind it. Touches nothing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use gofence_judge::{Fence, Invocation};
use gofence_policy_core::text::visible;
use gofence_policy_core::{
    Access, Actor, Decision, Denial, Endpoint, Kind, Operation, PathRequest, Start, Treatment,
};

use crate::outcome::{EXIT_REFUSED, bad_input, print};
use crate::policy_flags::PolicyFlags;

const EXAMPLES: &str = "\
Examples:
  gofence explain write ../notes.txt .git/config
  gofence explain exec git push origin main
  gofence explain --policy develop connect api.example.com:443";

/// Say whether the policy allows an operation (exit 0) or not (exit 126), and by which rule
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_args = |arg| arg.global(true), subcommand_value_name = "OPERATION")]
pub struct Args {
    #[command(subcommand)]
    question: Question,
    #[command(flatten)]
    policy: PolicyFlags,
}

#[derive(clap::Subcommand)]
enum Question {
    /// Reading files, or listing folders
    #[command(after_help = "Example:\n  gofence explain read .env")]
    Read {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Making or changing files
    #[command(after_help = "Example:\n  gofence explain write ../notes.txt")]
    Write {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Starting one command; a single argument is read as a shell script
    #[command(after_help = "Example:\n  gofence explain exec git push origin main")]
    Exec {
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Connecting to HOST, HOST:PORT, a URL's host, or unix:PATH
    #[command(after_help = "Example:\n  gofence explain connect api.example.com:443")]
    Connect {
        #[arg(required = true)]
        hosts: Vec<String>,
    },
    /// Listening on ADDRESS:PORT or unix:PATH
    #[command(after_help = "Example:\n  gofence explain listen 127.0.0.1:8080")]
    Listen {
        #[arg(required = true)]
        addresses: Vec<String>,
    },
    /// Seeing inherited environment variables
    #[command(after_help = "Example:\n  gofence explain env GITHUB_TOKEN")]
    Env {
        #[arg(required = true)]
        names: Vec<String>,
    },
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let fence = Fence::new(args.policy.load()?, Start::here()?);
    let mut report = Report {
        fence: &fence,
        text: String::new(),
        refused: false,
    };
    match &args.question {
        Question::Read { paths } => paths
            .iter()
            .for_each(|path| report.path(path, Access::Read)),
        Question::Write { paths } => paths
            .iter()
            .for_each(|path| report.path(path, Access::Write)),
        Question::Exec { command } => report.command(command),
        Question::Connect { hosts } => hosts
            .iter()
            .try_for_each(|host| report.endpoint(host, Operation::Connect))?,
        Question::Listen { addresses } => addresses
            .iter()
            .try_for_each(|address| report.endpoint(address, Operation::Listen))?,
        Question::Env { names } => names
            .iter()
            .for_each(|name| report.add(Operation::Env, name, fence.policy().variable(name))),
    }
    print(&report.text)?;
    Ok(if report.refused {
        EXIT_REFUSED.into()
    } else {
        ExitCode::SUCCESS
    })
}

struct Report<'a> {
    fence: &'a Fence,
    text: String,
    refused: bool,
}

impl Report<'_> {
    fn path(&mut self, path: &Path, access: Access) {
        let fence = self.fence;
        // No shell expands a `~` that was quoted, or passed by a harness.
        let in_home = path
            .strip_prefix("~")
            .ok()
            .and_then(|rest| Some(fence.start().home.as_ref()?.join(rest)));
        let path = in_home.unwrap_or_else(|| fence.start().folder.join(path));
        let operation = if access == Access::Read {
            Operation::Read
        } else {
            Operation::Write
        };
        self.add(
            operation,
            &path.to_string_lossy(),
            fence.path(&PathRequest::new(&path, access, Actor::Program)),
        );
    }

    fn endpoint(&mut self, target: &str, operation: Operation) -> anyhow::Result<()> {
        let policy = self.fence.policy();
        match Endpoint::parse(target)
            .map_err(|error| bad_input(format!("{}: {error}", visible(target))))?
        {
            Endpoint::Unix(path) if operation == Operation::Listen && !path.starts_with('@') => {
                self.path(Path::new(&path), Access::Write)
            }
            endpoint if operation == Operation::Listen => {
                self.add(operation, target, policy.listen(&endpoint))
            }
            endpoint => self.add(operation, target, policy.connect(&endpoint)),
        }
        Ok(())
    }

    fn command(&mut self, argv: &[OsString]) {
        let (fence, cwd) = (self.fence, &self.fence.start().folder);
        let env = fence.policy().visible_variables();
        let verdict = match argv {
            [script] => fence.script(&script.to_string_lossy(), cwd, &env),
            _ => fence.command(&Invocation {
                program: Path::new(&argv[0]),
                argv,
                env: &env,
                inherited: &env,
                cwd,
            }),
        };
        verdict.denials.iter().for_each(|denial| self.deny(denial));
        if !verdict.denials.is_empty() {
            return;
        }
        let granted = verdict
            .commands
            .iter()
            .filter_map(|found| Some((found, found.rule.as_ref()?, found.origin.as_ref()?)));
        granted.for_each(|(found, rule, origin)| {
            self.allow(
                Operation::Exec,
                &found.argv.join(" "),
                &format!("{rule} ({origin})"),
            )
        });
        if self.text.is_empty() {
            self.allow(
                Operation::Exec,
                &argv.join(" ".as_ref()).to_string_lossy(),
                "no rule refuses it",
            );
        }
    }

    fn add(&mut self, operation: Operation, target: &str, decision: Decision) {
        match decision {
            Ok(grant) => self.allow(operation, target, &grant.to_string()),
            Err(denial) => self.deny(&denial),
        }
    }

    fn allow(&mut self, operation: Operation, target: &str, rule: &str) {
        self.text += &format!(
            "gofence: {operation} allowed: {}\n  rule: {}\n",
            visible(target),
            visible(rule)
        );
    }

    fn deny(&mut self, denial: &Denial) {
        let policy = self.fence.policy();
        let rule = match &denial.origin {
            Some(origin) => format!("{} ({origin})", denial.rule),
            None if denial.kind == Kind::Unlisted => {
                format!("no entry of {} allows it", denial.rule)
            }
            None => denial.rule.clone(),
        };
        self.text += &format!("{denial}\n  rule: {}\n", visible(&rule));
        self.text += match policy.treatment(denial) {
            Treatment::Refused => "",
            Treatment::Asked => "  under `interactive: true` the user is asked\n",
            Treatment::Reported => "  under `mode: audit` this is reported, and goes ahead\n",
        };
        self.refused = true;
    }
}
