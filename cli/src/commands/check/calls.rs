//! Puts each call to the policy as the runtime would. Wherever the rest of the program could change
//! the answer, there is none: `None` below is "unknown".

use std::ffi::OsString;
use std::path::{Path, is_separator};

use gofence_judge::{Action, Fence};
use gofence_policy_core::{Access, Denial, Endpoint, Operation};
use gofence_toolexec::{Action as Effect, Call, Usage};

use super::finding::Finding;

pub fn judge(usage: &Usage, fence: &Fence) -> Vec<Finding> {
    let program = Program {
        fence,
        usage,
        listens: usage.calls.iter().any(|call| call.action == Effect::Listen),
    };
    let finding = |call| program.finding(call);
    usage.calls.iter().map(finding).collect()
}

struct Program<'a> {
    fence: &'a Fence,
    usage: &'a Usage,
    listens: bool,
}

impl Program<'_> {
    fn finding(&self, call: &Call) -> Finding {
        let operands = call.operands.as_deref().unwrap_or_default();
        let (operation, target) = (operation(call.action), operands.join(" "));
        let finding = Finding::unknown(&call.source, &call.function, operation, target);
        match self.denials(call.action, operands) {
            Some(denials) => finding.judged(denials, self.fence.policy()),
            None => finding,
        }
    }

    fn denials(&self, effect: Effect, operands: &[String]) -> Option<Vec<Denial>> {
        let policy = self.fence.policy();
        if policy.disabled || effect == Effect::Signal && policy.allow_signals {
            return Some(Vec::new());
        }
        let assess = |action: Action| self.fence.assess(action).denials;
        let (first, path) = (operands.first()?, |at: usize| self.path(operands.get(at)?));
        Some(assess(match effect {
            Effect::Exec => return self.command(operands),
            Effect::Connect => return self.connect(first),
            Effect::Listen => return Some(assess(Action::Listen(&self.endpoint(first)?))),
            Effect::Read => {
                let read = |at| Some(assess(Action::Open(path(at)?, Access::Read)));
                let each: Option<Vec<_>> = (0..operands.len()).map(read).collect();
                return Some(each?.concat());
            }
            Effect::Signal => Action::Signal(first),
            Effect::Env => Action::Variable(first),
            Effect::WriteLink => Action::ChangeEntry(path(0)?),
            Effect::MakeFolders if path(0)?.is_dir() => return Some(Vec::new()),
            Effect::MakeFolder | Effect::MakeFolders => {
                Action::Open(path(0)?, Access::CreateFolder)
            }
            Effect::RemoveTree => Action::RemoveTree(path(0)?),
            Effect::Rename => Action::Rename(path(0)?, path(1)?),
            Effect::HardLink => Action::HardLink(path(0)?, path(1)?),
            _ => Action::Open(path(0)?, Access::Write),
        }))
    }

    fn path<'a>(&self, text: &'a str) -> Option<&'a Path> {
        let stays = !text.is_empty() && !self.usage.changes_folder;
        Some(Path::new(text)).filter(|path| path.is_absolute() || stays)
    }

    fn command(&self, words: &[String]) -> Option<Vec<Denial>> {
        let moves = self.usage.changes_folder || self.usage.sets_command_folder;
        let sets_variables = self.usage.sets_variables || self.usage.sets_command_variables;
        if moves && Path::new(&words[0]).is_relative() && words[0].contains(is_separator)
            || sets_variables && words.iter().any(|word| word.contains('$'))
        {
            return None;
        }
        let argv: Vec<_> = words.iter().map(OsString::from).collect();
        let mut denials = self.fence.assess(Action::Command(&argv)).denials;
        if moves && !denials.is_empty() {
            denials.retain(|denial| denial.operation == Operation::Exec);
            return (!denials.is_empty()).then_some(denials);
        }
        Some(denials)
    }

    fn connect(&self, address: &str) -> Option<Vec<Denial>> {
        let endpoint = self.endpoint(address)?;
        let is_local = match &endpoint {
            Endpoint::Name(name, _) => name == "localhost",
            Endpoint::Address(address, _) => address.is_loopback() || address.is_unspecified(),
            Endpoint::Unix(_) => true,
        };
        // A program may connect to its own listeners.
        let denials = self.fence.assess(Action::Connect(&endpoint)).denials;
        (denials.is_empty() || !(is_local && self.listens)).then_some(denials)
    }

    fn endpoint(&self, address: &str) -> Option<Endpoint> {
        match Endpoint::parse(address).ok()? {
            Endpoint::Unix(name) if !name.starts_with('@') && self.path(&name).is_none() => None,
            endpoint => Some(endpoint),
        }
    }
}

fn operation(effect: Effect) -> Operation {
    match effect {
        Effect::Read => Operation::Read,
        Effect::Exec => Operation::Exec,
        Effect::Connect => Operation::Connect,
        Effect::Listen => Operation::Listen,
        Effect::Env => Operation::Env,
        Effect::Signal => Operation::Signal,
        _ => Operation::Write,
    }
}
