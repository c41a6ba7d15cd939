//! The one verdict on an action. Every front end asks here, so that no two can disagree.

use std::ffi::OsString;
use std::path::Path;

use gofence_policy_core::{
    Access, Actor, Denial, Endpoint, Operation, PathRequest, Policy, Treatment,
};

use crate::{Fence, Findings, FoundCommand, Invocation};

/// A relative path starts at the current folder, unless its action says otherwise.
#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    Open(&'a Path, Access),
    /// Makes, removes or changes a name, without following it if it is a link.
    ChangeEntry(&'a Path),
    RemoveTree(&'a Path),
    Rename(&'a Path, &'a Path),
    HardLink(&'a Path, &'a Path),
    /// Its path starts at [`Fence::working_folder`].
    Edit {
        path: &'a Path,
        dry_run: bool,
    },
    /// A bash script, which starts in [`Fence::working_folder`].
    Script(&'a str),
    /// A program and its arguments, started in the current folder with the inherited variables.
    Command(&'a [OsString]),
    /// The same, in a folder and with variables of its own.
    Start(&'a Invocation<'a>),
    Connect(&'a Endpoint),
    Listen(&'a Endpoint),
    /// Sees an inherited variable.
    Variable(&'a str),
    /// Signals a process outside the run.
    Signal(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It goes ahead unasked; under `mode: audit`, in spite of its denials.
    Allow,
    Ask,
    Deny,
}

impl Verdict {
    pub fn of(denial: &Denial, policy: &Policy) -> Self {
        match policy.treatment(denial) {
            Treatment::Reported => Self::Allow,
            Treatment::Asked => Self::Ask,
            Treatment::Refused => Self::Deny,
        }
    }
}

#[derive(Debug)]
pub struct Assessment {
    pub verdict: Verdict,
    /// All that the policy has against the action.
    pub denials: Vec<Denial>,
    /// The rule that allows it, with its origin. A command has its own.
    pub rule: Option<String>,
    pub commands: Vec<FoundCommand>,
}

impl Assessment {
    /// For denials that were found elsewhere, as the import gate's are.
    pub fn of(denials: Vec<Denial>, policy: &Policy) -> Self {
        let verdicts = denials.iter().map(|denial| Verdict::of(denial, policy));
        Self {
            verdict: verdicts.max().unwrap_or(Verdict::Allow),
            denials,
            rule: None,
            commands: Vec::new(),
        }
    }
}

impl Fence {
    pub fn assess(&self, action: Action) -> Assessment {
        let mut assessment = self.by_own_rules(action);
        if assessment.verdict == Verdict::Deny {
            self.suggest_agent_for(action, &mut assessment.denials);
        }
        assessment
    }

    /// All that the policy has against an edit of these files, each denial once.
    pub fn edit_denials<'a>(
        &self,
        files: impl Iterator<Item = &'a Path>,
        dry_run: bool,
    ) -> Vec<Denial> {
        let mut denials = Vec::new();
        for denial in files.flat_map(|path| self.assess(Action::Edit { path, dry_run }).denials) {
            if !denials.contains(&denial) {
                denials.push(denial);
            }
        }
        denials
    }

    fn by_own_rules(&self, action: Action) -> Assessment {
        let (policy, here) = (self.policy(), &self.start().folder);
        let entry = |path: &Path| {
            let path = here.join(path);
            let request = PathRequest::new(&path, Access::Write, Actor::Program);
            self.path(&PathRequest {
                follow: false,
                ..request
            })
        };
        let tree = |path: &Path, destination: Option<&Path>| {
            let path = here.join(path);
            self.tree(
                &PathRequest::new(&path, Access::Write, Actor::Program),
                destination,
            )
        };
        let decision = match action {
            Action::Open(path, access) => {
                self.opening(&PathRequest::new(&here.join(path), access, Actor::Program))
            }
            Action::ChangeEntry(path) => entry(path),
            Action::RemoveTree(path) => tree(path, None),
            Action::Rename(from, to) => tree(from, Some(&here.join(to))),
            Action::HardLink(from, to) => entry(from).and(entry(to)),
            Action::Edit { path, dry_run } => return self.edit(path, dry_run),
            Action::Script(text) => {
                let env = self.script_environment();
                return self.weigh(self.script(text, &self.working_folder(), &env));
            }
            Action::Command(argv) => {
                let env = &self.command_environment();
                let program = argv.first().map_or(Path::new(""), Path::new);
                let invocation = Invocation {
                    program,
                    argv,
                    env,
                    inherited: env,
                    cwd: here,
                };
                return self.weigh(self.command(&invocation));
            }
            Action::Start(invocation) => return self.weigh(self.command(invocation)),
            Action::Connect(Endpoint::Unix(name)) if !name.starts_with('@') => {
                policy.connect(&Endpoint::Unix(here.join(name).to_string_lossy().into()))
            }
            Action::Connect(endpoint) => policy.connect(endpoint),
            Action::Listen(Endpoint::Unix(name)) if !name.starts_with('@') => entry(name.as_ref()),
            Action::Listen(endpoint) => policy.listen(endpoint),
            Action::Variable(name) => policy.variable(name),
            Action::Signal(target) => policy.signal_foreign(target),
        };
        Assessment {
            rule: decision.as_ref().ok().map(ToString::to_string),
            ..Assessment::of(Vec::from_iter(decision.err().map(|denial| *denial)), policy)
        }
    }

    /// An edit reads as well as writes: its diff and its errors show the file.
    fn edit(&self, path: &Path, dry_run: bool) -> Assessment {
        let path = self.working_folder().join(path);
        let decisions = [Access::Write, Access::Read]
            .map(|access| self.path(&PathRequest::new(&path, access, Actor::Program)));
        let mut denials: Vec<_> = decisions
            .into_iter()
            .filter_map(|it| Some(*it.err()?))
            .collect();
        // Nobody is asked about a write that will not happen.
        denials.retain(|denial| {
            let is_asked = Verdict::of(denial, self.policy()) == Verdict::Ask;
            !(dry_run && is_asked && denial.operation == Operation::Write)
        });
        denials.dedup_by(|read, write| read.rule == write.rule);
        Assessment::of(denials, self.policy())
    }

    fn weigh(&self, Findings { denials, commands }: Findings) -> Assessment {
        Assessment {
            commands,
            ..Assessment::of(denials, self.policy())
        }
    }
}
