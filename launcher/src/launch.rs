//! Runs a built program or a shell script to its end, as the root of a process tree.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use gofence_journal::Recorded;
use gofence_policy_core::Denial;

use crate::broker::Broker;
use crate::call::Call;
use crate::confine::{Confined, Plan, Restrictions, Supervision, why_unseen};
use crate::jobs::{self, Input, Job, Underway};
use crate::limits::{self, Limit, Watch};
use crate::output::{Output, Pumps, Until};
use crate::session::Session;
use crate::signals::{self, Signal};
use crate::tree::Forest;
use crate::{Error, authorize, bash, enforcement, environment, scratch};

pub(crate) const BASH_FLAGS: [&str; 4] = ["--noprofile", "--norc", "-c", "--"];

#[derive(Debug)]
pub enum Ending {
    /// The program's own status; 128+n after signal n.
    Exited(i32),
    Limit(Limit),
    /// Nothing ran. These denials have not been printed.
    Refused(Vec<Denial>),
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    /// Empty unless the output was captured.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Whether `maxOutput` cut the output short.
    pub truncated: bool,
    pub denials: Vec<Denial>,
    /// What it changed, if anything. Its lines have not been printed.
    pub recorded: Option<Recorded>,
}

impl Finished {
    fn refused(denials: Vec<Denial>) -> Self {
        Self {
            ending: Ending::Refused(denials.clone()),
            stdout: Vec::new(),
            stderr: Vec::new(),
            truncated: false,
            denials,
            recorded: None,
        }
    }
}

/// [`Call::run_program`], in a call that keeps no job.
pub fn run_program(
    session: Session,
    program: &Path,
    args: &[OsString],
    output: Output,
) -> Result<Finished, Error> {
    Call::default().run_program(session, program, args, output)
}

/// [`Call::run_script`], in a call that keeps no job.
pub fn run_script(session: Session, script: &str, output: Output) -> Result<Finished, Error> {
    Call::default().run_script(session, script, output)
}

impl Call {
    /// Runs a sandboxed binary in the current folder, and serves as its broker.
    pub fn run_program(
        &mut self,
        session: Session,
        program: &Path,
        args: &[OsString],
        output: Output,
    ) -> Result<Finished, Error> {
        let (session, forest) = (Arc::new(session), new_forest()?);
        let (fence, mut command) = (session.fence(), Command::new(program));
        // The program hides variables by itself, so that it can say when one is asked for.
        let variables = environment::corrected(fence, env::vars_os().collect());
        command.args(args).env_clear().envs(variables);
        if let Err(denial) = enforcement::admit_program(&session, &program.to_string_lossy()) {
            let denial = session.refuse(*denial, &Default::default());
            return Ok(Finished::refused(vec![*denial]));
        }
        prepare(&session)?;
        let plan = Plan::new(fence, Vec::new());
        let restrictions = Restrictions::new(fence, plan.as_ref(), Confined::Program)
            .map_err(Error::to("confine the program"))?;
        let broker = Broker::attach(&mut command, &session, &forest)
            .map_err(Error::to("start the broker"))?;
        let spawn = |command: &mut Command| restrictions.spawn(None, command);
        let finished = self.run(&session, &forest, command, output, spawn);
        broker.finish();
        self.conclude(&session, finished)
    }

    /// Judges a bash script, and runs it in [`gofence_judge::Fence::working_folder`].
    pub fn run_script(
        &mut self,
        session: Session,
        script: &str,
        output: Output,
    ) -> Result<Finished, Error> {
        let (session, forest) = (Arc::new(session.named(script)), new_forest()?);
        let (fence, mut command) = (session.fence(), Command::new(bash::find(session.fence())?));
        let (workspace, variables) = (fence.workspace(), fence.script_environment());
        let entering = Error::to(format!("enter the workspace {}", workspace.display()));
        workspace.read_dir().map_err(entering)?;
        let authorized = match authorize::script(&session, script) {
            Ok(authorized) => authorized,
            Err(denials) => return Ok(Finished::refused(denials)),
        };
        let followed = self.last_folder.as_ref().map(|it| it.around(script));
        command.args(BASH_FLAGS);
        command.args([followed.as_deref().unwrap_or(script), "bash"]);
        command.current_dir(fence.working_folder()).env_clear();
        command.envs(environment::corrected(fence, variables));
        let finished = prepare(&session).and_then(|()| {
            let plan = Plan::new(fence, authorized.approved);
            let restrictions = Restrictions::new(fence, plan.as_ref(), Confined::Script)
                .map_err(Error::to("confine the script"))?
                .showing_jobs_to(script, fence);
            if let Some(why) = why_unseen(plan.as_ref(), &restrictions) {
                session.expect_command(Some(why));
            }
            let supervision = plan.map(|plan| Supervision {
                session: session.clone(),
                plan,
                forest: forest.whole(),
                tree: forest.whole(),
                program: None,
                source: String::new(),
            });
            let spawn = |command: &mut Command| restrictions.spawn(supervision, command);
            self.run(&session, &forest, command, output, spawn)
        });
        if let Some(logged) = authorized.logged {
            session.log_exit(logged, finished.as_ref().ok().map(|(_, code)| *code));
        }
        self.conclude(&session, finished)
    }

    /// Returns how the tree ended, and its root's exit code.
    fn run(
        &mut self,
        session: &Arc<Session>,
        forest: &Arc<Forest>,
        mut command: Command,
        output: Output,
        spawn: impl FnOnce(&mut Command) -> io::Result<Child>,
    ) -> Result<(Finished, i32), Error> {
        let mut pumps = Pumps::attach(&mut command, output, session, self.keeps_jobs())
            .map_err(Error::to("start the program"))?;
        let input = self.keeps_jobs().then(|| Input::lend(&mut command));
        let input = input
            .transpose()
            .map_err(Error::to("pass on standard input"))?;
        let is_reachable = self.keeps_jobs() && session.is_under_agent();
        let _underway = is_reachable.then(|| Underway::announce(session.fence(), &forest.whole()));
        forest.plant(&mut command);
        signals::catch();
        let child = spawn(&mut command);
        let program = command.get_program().display();
        let child = child.map_err(Error::to(format!("start {program}")))?;
        // It holds the far ends of the pipes and of the broker's channel.
        drop(command);
        let (after, code) = {
            let _input = input;
            wait(session, forest, child, &mut pumps, self.keeps_jobs())
                .map_err(Error::to("wait for the program"))?
        };
        session.approvals.close();
        // Whoever reads our output may keep us waiting for ever.
        signals::release();
        let budget = pumps.budget.clone();
        let drained = pumps.finish(match after {
            After::Leftovers => Until::Now,
            After::Nothing if !jobs::ends_leftovers(session.policy()) => Until::End,
            _ => Until::EndOrGrace,
        });
        let is_job = after == After::Leftovers
            && drained.is_ok()
            && budget.exceeded().is_none()
            && !signals::is_pending();
        if after == After::Leftovers && !is_job {
            limits::stop(&forest.whole(), Signal::TERMINATE);
        }
        let mut drained = drained.map_err(Error::to("write the program's output"))?;
        if is_job {
            self.left = Job::start(session, forest).map(|job| (job, drained.rest));
        }
        let ending = match after {
            After::Limit(limit) => Ending::Limit(limit),
            _ => budget
                .exceeded()
                .map_or(Ending::Exited(code), Ending::Limit),
        };
        if matches!(output, Output::Capture) {
            session.repeat_notices(&mut drained.stderr);
        }
        let finished = Finished {
            ending,
            stdout: drained.stdout,
            stderr: drained.stderr,
            truncated: budget.exceeded().is_some(),
            denials: Vec::new(),
            recorded: None,
        };
        Ok((finished, code))
    }

    fn conclude(
        &mut self,
        session: &Arc<Session>,
        finished: Result<(Finished, i32), Error>,
    ) -> Result<Finished, Error> {
        self.session = Some(session.clone());
        session.summarise();
        let recorded = if self.left.is_some() {
            session.run_so_far()
        } else {
            let recorded = session.finish_run();
            scratch::tidy(session.fence(), std::process::id());
            recorded
        };
        finished.map(|(finished, _)| Finished {
            denials: session.denials(),
            recorded,
            ..finished
        })
    }
}

fn prepare(session: &Session) -> Result<(), Error> {
    session.fence().prepare();
    scratch::create(session.fence())
}

/// It forks, and each page that was written before then is copied when it is written again.
fn new_forest() -> Result<Arc<Forest>, Error> {
    Forest::new()
        .map(Arc::new)
        .map_err(Error::to("keep track of processes"))
}

/// What has become of a tree when its root has ended.
#[derive(Clone, Copy, PartialEq)]
enum After {
    Nothing,
    Limit(Limit),
    /// Some of it is still running, and may become a job.
    Leftovers,
}

fn wait(
    session: &Session,
    forest: &Forest,
    mut child: Child,
    pumps: &mut Pumps,
    keeps_jobs: bool,
) -> io::Result<(After, i32)> {
    let (root, watch) = (child.id(), Watch::start(forest.whole(), session));
    let tree = &watch.tree;
    _ = tree.adopt(root);
    let (sender, exited) = mpsc::channel();
    let waiting = thread::Builder::new().spawn(move || sender.send(child.wait()));
    waiting
        .and_then(|_| pumps.start())
        .inspect_err(|_| tree.kill())?;
    let final_code = || {
        // The tree has been stopped, so a root that is still there has dropped its mark.
        #[cfg(unix)]
        match exited.recv_timeout(limits::GRACE) {
            Ok(status) => return status.map(exit_code),
            Err(_) => _ = crate::unix::kill(root as i32, Signal::KILL.number),
        }
        exited.recv().map_err(io::Error::other)?.map(exit_code)
    };
    let mut pause = limits::pause_after(Duration::ZERO);
    loop {
        let status = exited.recv_timeout(pause).ok();
        let has_leftovers = keeps_jobs && status.is_some() && {
            pumps.throttle();
            jobs::outlast_the_call(forest)
        };
        if let Some(signal) = signals::take() {
            session.approvals.close();
            limits::stop(tree, signal);
            let mut code = status.map_or_else(final_code, |status| status.map(exit_code))?;
            // A program that sat out the grace was ended by this signal, as far as its caller can tell.
            if code == 128 + Signal::KILL.number {
                code = 128 + signal.number;
            }
            return Ok((After::Nothing, code));
        }
        if let Some(status) = status {
            let after = if has_leftovers {
                let limit = limits::overloaded(session.policy(), &tree.members());
                limit.inspect(|&limit| limits::stop_at(limit, tree));
                limit.map_or(After::Leftovers, After::Limit)
            } else if keeps_jobs {
                After::Nothing
            } else {
                jobs::stop_leftovers(session, tree);
                After::Nothing
            };
            return Ok((after, exit_code(status?)));
        }
        let looking = Instant::now();
        forest.reap_orphans(root);
        let of_tree = || watch.exceeded(session, &tree.members());
        if let Some(limit) = pumps.budget.exceeded().or_else(of_tree) {
            limits::stop_at(limit, tree);
            return Ok((After::Limit(limit), final_code()?));
        }
        pause = limits::pause_after(looking.elapsed());
    }
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
