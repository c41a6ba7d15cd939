//! Applies a plan's exceptions to a denial that a running command has met.

use std::path::{Path, PathBuf};

use gofence_judge::{Fence, GitCommand};
use gofence_policy_core::{
    Access, Actor, Denial, Endpoint, Kind, Operation, PathRequest, deep, resolve, wildcard,
};

use super::credentials::{CREDENTIALS, Credentials, GUARD};
use super::exceptions::{CLEARING_REWRITE, Condition, Effect, FILTER_BRANCH, GIT_PROGRAMS, Who};
use super::plan::Plan;

const INTERPRETERS: &str = "node nodejs python* ruby*";

/// What a back end can tell of a running process.
pub(crate) trait Process: Sized {
    fn program(&self) -> Option<PathBuf>;
    /// The short name that `ps` shows.
    fn name(&self) -> String;
    fn argv(&self) -> Vec<String>;
    /// Its working folder.
    fn folder(&self) -> Option<PathBuf>;
    fn parent(&self) -> Option<Self>;

    /// What it may be known as: its program, the script or module that it runs, and its title.
    fn tool_names(&self) -> Vec<String> {
        let last_name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let program = last_name(&self.program().unwrap_or_default().to_string_lossy());
        let title = self.name().split(' ').next().unwrap_or_default().to_owned();
        let script = match &self.argv()[..] {
            _ if !is_listed(INTERPRETERS, &program) => None,
            [_, flag, module, ..] if flag == "-m" => Some(module.clone()),
            argv => argv.get(1).map(|script| last_name(script)),
        };
        [program, title].into_iter().chain(script).collect()
    }

    fn is_git(&self) -> bool {
        let program = self.program().unwrap_or_default();
        is_listed(GIT_PROGRAMS, &program.to_string_lossy())
    }
}

/// What a process has tried, beyond what its denial says.
#[derive(Clone, Copy)]
pub(crate) enum Attempt<'a> {
    Open,
    Link,
    Remove,
    Start(&'a Path),
    Other,
}

pub(crate) enum Ruling {
    Allowed,
    RefusedQuietly(Denial),
    Stands(Denial),
}

pub(crate) struct Review<'a, P> {
    pub plan: &'a Plan,
    pub fence: &'a Fence,
    pub process: &'a P,
    pub attempt: Attempt<'a>,
    /// Decides on the same attempt for [`Actor::Git`].
    pub as_git: &'a dyn Fn() -> Result<(), Box<Denial>>,
    pub ask_git: &'a AskGit<'a>,
}

/// What the process's own git prints for these arguments in a folder, if it succeeds.
type AskGit<'a> = dyn Fn(&Path, &[&str]) -> Option<Vec<u8>> + 'a;

impl<P: Process> Review<'_, P> {
    pub(crate) fn rule_on(&self, mut denial: Denial) -> Ruling {
        let is_approved = |approved: &PathBuf| Path::new(&denial.target).starts_with(approved);
        if denial.kind == Kind::Unlisted && self.plan.approved.iter().any(is_approved) {
            return Ruling::Allowed;
        }
        for exception in self.plan.exceptions {
            let target = match self.attempt {
                Attempt::Start(program) => program.to_string_lossy(),
                _ => denial.target.as_str().into(),
            };
            // The dearest test comes last.
            let applies = exception.operations.contains(&denial.operation)
                && is_listed(exception.targets, &target)
                && self.is(self.process, &exception.who)
                && self.holds(exception.condition, &denial);
            match exception.effect {
                _ if !applies => {}
                Effect::Allow => return Ruling::Allowed,
                Effect::RefuseQuietly => return Ruling::RefusedQuietly(denial),
                Effect::JudgeAsGit => match (self.as_git)() {
                    Ok(()) => return Ruling::Allowed,
                    Err(standing) => denial = *standing,
                },
            }
        }
        Ruling::Stands(denial)
    }

    fn is(&self, process: &P, who: &Who) -> bool {
        match who {
            Who::Anyone => true,
            Who::Named(names) => is_listed(names, &process.name()),
            Who::Git => process.is_git(),
            Who::GitRunning(subcommands, unless) => {
                process.is_git() && GitCommand::new(&process.argv()).is(subcommands, unless)
            }
            Who::ShellOf(starter) => {
                let is_shell = |process: &P| process.argv().get(1).is_some_and(|flag| flag == "-c");
                // The shell may have forked.
                let mut above = std::iter::successors(process.parent(), P::parent);
                is_shell(process)
                    && above
                        .find(|it| !is_shell(it) || it.is_git())
                        .is_some_and(|it| self.is(&it, starter))
            }
            Who::Beneath(starter) => std::iter::successors(process.parent(), P::parent)
                .any(|above| self.is(&above, starter)),
            Who::Installed(names) => {
                let program = process.program().unwrap_or_default();
                process
                    .tool_names()
                    .iter()
                    .any(|name| is_listed(names, name))
                    && !self.fence.is_workspaces_own(&program)
            }
            Who::HelpingGit(names) => {
                self.is(process, &Who::Installed(names))
                    && self.is(process, &Who::Beneath(&Who::Git))
            }
            Who::GitsCredentialHelper => {
                let is_built_in = self.is(
                    process,
                    &Who::GitRunning("credential-store credential-cache", ""),
                );
                let mut above = std::iter::successors(process.parent(), P::parent);
                (is_built_in || self.is(process, &Who::Installed("git-credential-*")))
                    && above.any(|it| self.is(&it, &Who::Installed("git-remote-* git-lfs")))
            }
        }
    }

    fn holds(&self, condition: Condition, denial: &Denial) -> bool {
        let file = Path::new(&denial.target);
        let may_check_out = || {
            let mut request = PathRequest::new(file, Access::Write, Actor::Checkout);
            request.follow = false;
            self.fence.path(&request).is_ok()
        };
        match condition {
            Condition::Always => true,
            Condition::Unlisted => denial.kind == Kind::Unlisted,
            Condition::Opening => matches!(self.attempt, Attempt::Open),
            Condition::Linking => matches!(self.attempt, Attempt::Link),
            Condition::OwnCredentials => self.is_own_credentials(denial),
            Condition::IsFile => deep::reach(file).is_ok_and(|file| file.is_file()),
            Condition::Unchanged => self.git_tags(file) == "H",
            Condition::GuardedInRewrite => {
                // The target may be a committed link, which leads to the user's own file.
                let follow = !matches!(self.attempt, Attempt::Remove);
                let leads_into =
                    |tree| resolve(file, follow, None).is_ok_and(|it| it.path.starts_with(tree));
                may_check_out() && self.rewrite_tree().is_some_and(leads_into)
            }
            Condition::ClearsRewrite => {
                let is_here = |tree| self.process.folder() == Some(tree);
                denial.target == CLEARING_REWRITE && self.rewrite_tree().is_some_and(is_here)
            }
            Condition::Committable => {
                denial.rule.starts_with("deniedWritePaths") && may_check_out()
            }
            Condition::LosesNothing => {
                // A file in conflict holds what git wrote.
                let is_kept = |tags: String| tags == "H" || tags.starts_with('M');
                may_check_out()
                    && (deep::symlink_metadata(file).is_err() || is_kept(self.git_tags(file)))
            }
        }
    }

    /// Where the `git filter-branch` above the process checks each commit out.
    fn rewrite_tree(&self) -> Option<PathBuf> {
        let git = std::iter::successors(self.process.parent(), P::parent)
            .find(|above| self.is(above, &FILTER_BRANCH))?;
        let argv = git.argv();
        let named = argv.windows(2).rfind(|pair| pair[0] == "-d");
        let folder = named.map_or(".git-rewrite", |pair| &pair[1]);
        let tree = git.folder()?.join(folder).join("t");
        resolve(&tree, false, None).ok().map(|real| real.path)
    }

    fn is_own_credentials(&self, denial: &Denial) -> bool {
        let may_lift = match Endpoint::parse(&denial.target) {
            // A tool gets another port of a host that is allowed, and no other host.
            Ok(Endpoint::Name(name, _)) if denial.operation == Operation::Connect => {
                self.is_only_port(denial, Endpoint::Name(name, None))
            }
            Ok(Endpoint::Address(address, _)) if denial.operation == Operation::Connect => {
                self.is_only_port(denial, Endpoint::Address(address, None))
            }
            _ => denial.kind == Kind::Unlisted || denial.reason.starts_with(GUARD),
        };
        let has_it = |tool: &Credentials| {
            let targets = match denial.operation {
                Operation::Read => tool.reads,
                Operation::Write => tool.writes,
                _ => tool.connects,
            };
            is_listed(targets, &denial.target) && self.is(self.process, &tool.who)
        };
        self.fence.policy().allow_tool_credentials && may_lift && CREDENTIALS.iter().any(has_it)
    }

    fn is_only_port(&self, denial: &Denial, host: Endpoint) -> bool {
        denial.kind == Kind::Unlisted && self.fence.policy().connect(&host).is_ok()
    }

    /// The letters that `git ls-files -v` gives a file: a lone `H` if it is unchanged and git does
    /// not merely assume so, and `M` if it is in conflict.
    fn git_tags(&self, file: &Path) -> String {
        let name = file.file_name().and_then(|name| name.to_str());
        let listed = file.parent().zip(name).and_then(|(folder, name)| {
            let query = ["ls-files", "-z", "-v", "--cached", "--modified", "--", name];
            (self.ask_git)(folder, &query)
                .filter(|listed| listed.ends_with(format!(" {name}\0").as_bytes()))
        });
        let listed = listed.unwrap_or_default();
        let tags = listed.split(|&byte| byte == 0).filter_map(<[u8]>::first);
        tags.map(|&tag| char::from(tag)).collect()
    }
}

impl Plan {
    /// The files and folders in which an exception lets any process write.
    pub(crate) fn writable_by_exception(&self) -> impl Iterator<Item = &'static str> {
        let opening = self.exceptions.iter().filter(|exception| {
            matches!(exception.who, Who::Anyone)
                && exception.effect == Effect::Allow
                && exception.condition != Condition::OwnCredentials
                && exception.operations.contains(&Operation::Write)
        });
        let globs = opening.flat_map(|exception| exception.targets.split_ascii_whitespace());
        globs.map(|glob| match glob.rsplit_once('/') {
            Some((folder, name)) if name.contains('*') => folder,
            _ => glob,
        })
    }
}

fn is_listed(globs: &str, text: &str) -> bool {
    let matches = |glob: &&str| wildcard::matches(glob.trim_start_matches('!'), text.as_bytes());
    globs
        .split_ascii_whitespace()
        .rfind(matches)
        .is_some_and(|glob| !glob.starts_with('!'))
}
