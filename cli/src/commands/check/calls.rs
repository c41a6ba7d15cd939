//! Puts each call to the policy as the runtime would. Wherever the rest of the program could change
//! the answer, there is none: `None` below is "unknown".

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gofence_judge::{Fence, Invocation};
use gofence_policy_core::{Access, Actor, Decision, Denial, Endpoint, Operation, PathRequest};
use gofence_toolexec::{Action, Call, Usage};

use super::finding::Finding;

pub fn judge(usage: &Usage, fence: &Fence) -> Vec<Finding> {
    let mut env = fence.policy().visible_variables();
    env.extend(
        fence
            .scratch()
            .map(|_| ("TMPDIR".into(), fence.start().scratch.clone().into())),
    );
    let listens = usage.calls.iter().any(|call| call.action == Action::Listen);
    let program = Program {
        fence,
        usage,
        env,
        listens,
    };
    usage
        .calls
        .iter()
        .map(|call| program.finding(call))
        .collect()
}

struct Program<'a> {
    fence: &'a Fence,
    usage: &'a Usage,
    env: Vec<(OsString, OsString)>,
    listens: bool,
}

impl Program<'_> {
    fn finding(&self, call: &Call) -> Finding {
        let operands = call.operands.as_deref().unwrap_or_default();
        let finding = Finding::unknown(
            &call.source,
            &call.function,
            operation(call.action),
            operands.join(" "),
        );
        match self.denials(call.action, operands) {
            Some(denials) => finding.judged(denials, self.fence.policy()),
            None => finding,
        }
    }

    fn denials(&self, action: Action, operands: &[String]) -> Option<Vec<Denial>> {
        let policy = self.fence.policy();
        if policy.disabled || action == Action::Signal && policy.allow_signals {
            return Some(Vec::new());
        }
        let first = operands.first()?;
        let decision = match action {
            Action::Exec => return self.command(operands),
            Action::Signal => policy.signal_foreign(first),
            Action::Read => return self.reads(operands),
            Action::Env => policy.variable(first),
            Action::Connect => self.connect(first)?,
            Action::Listen => self.listen(first)?,
            _ => self.writes(action, first, operands.get(1))?,
        };
        Some(decision.err().map(|denial| *denial).into_iter().collect())
    }

    fn absolute(&self, path: &str) -> Option<PathBuf> {
        let is_certain =
            Path::new(path).is_absolute() || !path.is_empty() && !self.usage.changes_folder;
        is_certain.then(|| self.fence.start().folder.join(path))
    }

    fn reads(&self, paths: &[String]) -> Option<Vec<Denial>> {
        let paths: Vec<_> = paths
            .iter()
            .map(|path| self.absolute(path))
            .collect::<Option<_>>()?;
        let judge = |path: &PathBuf| {
            self.fence
                .path(&PathRequest::new(path, Access::Read, Actor::Program))
                .err()
        };
        Some(
            paths
                .iter()
                .filter_map(judge)
                .map(|denial| *denial)
                .collect(),
        )
    }

    fn writes(&self, action: Action, first: &str, second: Option<&String>) -> Option<Decision<'_>> {
        let (fence, path) = (self.fence, self.absolute(first)?);
        let request = |access| PathRequest::new(&path, access, Actor::Program);
        let link = PathRequest {
            follow: false,
            ..request(Access::Write)
        };
        Some(match action {
            Action::WriteLink => fence.path(&link),
            Action::MakeFolders if path.is_dir() => {
                Ok(gofence_policy_core::Grant::Because("it exists"))
            }
            Action::MakeFolder | Action::MakeFolders => fence.path(&request(Access::CreateFolder)),
            Action::RemoveTree => fence.tree(&link, None),
            Action::Rename => fence.tree(&link, Some(&self.absolute(second?)?)),
            Action::HardLink => {
                let new = self.absolute(second?)?;
                fence
                    .path(&link)
                    .and(fence.path(&PathRequest { path: &new, ..link }))
            }
            _ => fence.path(&request(Access::Write)),
        })
    }

    fn command(&self, words: &[String]) -> Option<Vec<Denial>> {
        let moves = self.usage.changes_folder || self.usage.sets_command_folder;
        let program = Path::new(&words[0]);
        let sets_variables = self.usage.sets_variables || self.usage.sets_command_variables;
        if moves && program.is_relative() && words[0].contains(std::path::is_separator)
            || sets_variables && words.iter().any(|word| word.contains('$'))
        {
            return None;
        }
        let argv: Vec<_> = words.iter().map(OsString::from).collect();
        let (env, cwd) = (&self.env, &self.fence.start().folder);
        let mut denials = self
            .fence
            .command(&Invocation {
                program,
                argv: &argv,
                env,
                inherited: env,
                cwd,
            })
            .denials;
        if moves && !denials.is_empty() {
            denials.retain(|denial| denial.operation == Operation::Exec);
            return (!denials.is_empty()).then_some(denials);
        }
        Some(denials)
    }

    fn connect(&self, address: &str) -> Option<Decision<'_>> {
        let endpoint = self.endpoint(address)?;
        let is_local = match &endpoint {
            Endpoint::Name(name, _) => name == "localhost",
            Endpoint::Address(address, _) => address.is_loopback() || address.is_unspecified(),
            Endpoint::Unix(_) => true,
        };
        // A program may connect to its own listeners.
        Some(self.fence.policy().connect(&endpoint))
            .filter(|decision| decision.is_ok() || !(is_local && self.listens))
    }

    fn listen(&self, address: &str) -> Option<Decision<'_>> {
        match self.endpoint(address)? {
            Endpoint::Unix(path) if !path.starts_with('@') => {
                self.writes(Action::WriteLink, &path, None)
            }
            endpoint => Some(self.fence.policy().listen(&endpoint)),
        }
    }

    fn endpoint(&self, address: &str) -> Option<Endpoint> {
        match Endpoint::parse(address).ok()? {
            Endpoint::Unix(path) if !path.starts_with('@') => {
                Some(Endpoint::Unix(self.absolute(&path)?.to_str()?.into()))
            }
            endpoint => Some(endpoint),
        }
    }
}

fn operation(action: Action) -> Operation {
    match action {
        Action::Read => Operation::Read,
        Action::Exec => Operation::Exec,
        Action::Connect => Operation::Connect,
        Action::Listen => Operation::Listen,
        Action::Env => Operation::Env,
        Action::Signal => Operation::Signal,
        _ => Operation::Write,
    }
}
