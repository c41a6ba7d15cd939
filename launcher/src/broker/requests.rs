//! Answers a program's requests, and keeps track of the commands that it has been allowed to start.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use gofence_judge::{Environment, Invocation};
use gofence_policy_core::{Denial, Operation};

use super::fields::{Fields, denied};
use super::relay::Relay;
use super::review::review;
use crate::audit::Record;
use crate::channel::{Channel, Handle, Message, malformed};
use crate::confine::{self, Confined, Plan, Restrictions, Supervision};
use crate::limits::Watch;
use crate::requester::Requester;
use crate::session::{AllowedBy, Session, invariant};
use crate::tree::{Forest, Tree};
use crate::{authorize, environment, jobs, lock, scratch};

/// What a bare binary's broker has besides: nobody else holds its commands to the limits.
pub(super) struct Bare {
    pub program: u32,
    pub running: Arc<Mutex<Vec<Running>>>,
}

pub(super) struct Running {
    number: u64,
    pub watch: Watch,
    pub name: String,
}

pub(super) struct Server {
    session: Arc<Session>,
    forest: Arc<Forest>,
    bare: Option<Bare>,
    pub(super) relay: Relay,
    inherited: Environment,
    last_number: u64,
    /// Commands that have not started yet.
    allowed: HashMap<u64, (Tree, String)>,
    /// Commands whose listener has not come yet.
    unsupervised: HashMap<u64, Supervision>,
    /// Commands whose exit is still to be logged.
    logged: HashMap<u64, Record>,
}

type Reply = (Message, Vec<Handle>);

fn yes_or_no(answer: bool) -> Reply {
    (vec![if answer { "yes" } else { "no" }.into()], Vec::new())
}

impl Server {
    pub(super) fn new(session: Arc<Session>, forest: Arc<Forest>, bare: Option<Bare>) -> Self {
        let inherited =
            environment::corrected(session.fence(), session.fence().command_environment());
        Self {
            session,
            forest,
            bare,
            relay: Relay::default(),
            inherited,
            last_number: 0,
            allowed: HashMap::new(),
            unsupervised: HashMap::new(),
            logged: HashMap::new(),
        }
    }

    /// Returns when the program is gone. After an error the channel is shut, so that the program
    /// refuses whatever it would have asked about.
    pub(super) fn serve(&mut self, channel: &Channel) {
        if let Err(error) = self.answer_all(channel) {
            self.session.notice(&format!("the broker stopped: {error}"));
            channel.shut();
        }
    }

    fn answer_all(&mut self, channel: &Channel) -> io::Result<()> {
        while let Some((message, handles)) = channel.receive()? {
            if let Some((fields, handles)) = self.answer(Fields::of(message), handles)? {
                let fields: Vec<_> = fields.iter().map(Vec::as_slice).collect();
                // If the program died while it waited, what it sent before is still to be read.
                _ = channel.send(&fields, &handles);
            }
        }
        Ok(())
    }

    /// Logs the end of the commands that the program never waited for.
    pub(super) fn log_remaining(&mut self) {
        self.logged
            .drain()
            .for_each(|(_, command)| self.session.log_exit(command, None));
    }

    fn answer(&mut self, mut fields: Fields, handles: Vec<Handle>) -> io::Result<Option<Reply>> {
        match fields.text()?.as_str() {
            "settle" => return self.enforce(fields).map(|reply| Some((reply, Vec::new()))),
            "keep" => return self.keep(fields).map(|reply| Some((reply, Vec::new()))),
            "review" => {
                let bare = self.bare.as_ref().map(|bare| bare.program);
                let reply = review(&self.session, fields, bare, || self.forest.commands())?;
                return Ok(Some((reply, Vec::new())));
            }
            // A gofence around this one relays what is meant to be seen, and leaves files alone.
            "mayRelay" => return Ok(Some(yes_or_no(!confine::enclosing::is_there()))),
            "relay" => self.relay.start(&self.session, handles)?,
            "start" => return self.start(fields).map(Some),
            "listener" => self.supervise(fields.number()?, handles)?,
            "started" => self.started(fields.number()?, fields.number()?)?,
            "owns" => {
                let owns = self.forest.whole().contains(fields.number()?);
                return Ok(Some(yes_or_no(owns)));
            }
            "signalJob" => {
                let (fence, own) = (self.session.fence(), self.forest.whole());
                let is_sent = jobs::signal(fence, &own, fields.number()?, fields.number()?);
                return Ok(Some(yes_or_no(is_sent)));
            }
            "exiting" => {
                super::bare::before_exit(&self.session, &mut self.relay);
                return Ok(Some(Reply::default()));
            }
            "sync" => return Ok(Some(Reply::default())),
            "ended" => {
                self.ended(fields.number()?, fields.number().ok());
                return Ok(Some(Reply::default()));
            }
            _ => return Err(malformed()),
        }
        Ok(None)
    }

    fn enforce(&self, mut fields: Fields) -> io::Result<Message> {
        let (denial, cwd) = (fields.denial()?, fields.path()?);
        let requester = Requester::new(Vec::new(), cwd);
        Ok(match self.session.enforce_silently(denial, &requester) {
            Ok(AllowedBy::User) => vec![b"approved".into()],
            Ok(AllowedBy::AuditMode) => vec![b"audited".into()],
            Err(denial) => denied(&denial),
        })
    }

    fn keep(&self, mut fields: Fields) -> io::Result<Message> {
        use gofence_journal::Operation::*;
        let (kind, target, source) = (fields.text()?, fields.path()?, fields.path()?);
        let change = match kind.as_str() {
            "create" => Create(&target),
            "overwrite" => Overwrite(&target),
            "append" => Append(&target),
            "metadata" => Metadata(&target),
            "remove" => Remove(&target),
            "removeTree" => RemoveTree(&target),
            "rename" => Rename(&source, &target),
            "exchange" => Exchange(&source, &target),
            "link" => Link(&source, &target),
            _ => return Err(malformed()),
        };
        if !self.session.keeps_changes() {
            return Ok(vec![b"elsewhere".into()]);
        }
        if let Err(denial) = self.session.before_change(change) {
            return Ok(denied(&denial));
        }
        let exempt = self.session.exempt_folder(&target).unwrap_or_default();
        Ok(vec![
            b"kept".into(),
            exempt.into_os_string().into_encoded_bytes(),
        ])
    }

    fn start(&mut self, mut fields: Fields) -> io::Result<Reply> {
        let (mut program, cwd) = (fields.path()?, fields.path()?);
        let (source, root) = (fields.text()?, fields.text()?);
        let (argv, mut env) = (fields.list()?, fields.environment()?);
        // To the system a bare name is a file in the working folder, not one on the PATH.
        if program.parent() == Some(Path::new("")) {
            program = Path::new(".").join(program);
        }
        let cwd =
            gofence_policy_core::resolve(&cwd, true, None).map_or(cwd, |resolved| resolved.path);
        let changes = environment::correct_inherited(self.session.fence(), &mut env);
        let inherited = std::mem::take(&mut self.inherited);
        let invocation = Invocation {
            program: &program,
            argv: &argv,
            env: &env,
            inherited: &inherited,
            cwd: &cwd,
        };
        let allowed = self.allow(&invocation, source, &root);
        self.inherited = inherited;
        let (number, restrictions) = match allowed {
            Ok(allowed) => allowed,
            Err(denial) => return Ok((denied(&denial), Vec::new())),
        };
        let is_logged = self.logged.contains_key(&number);
        let reports_exit = if is_logged { "1" } else { "" };
        let (number, count) = (number.to_string(), changes.len().to_string());
        let head = ["allowed", &number, reports_exit, &count];
        let mut reply: Message = head.map(Vec::from).into();
        reply.extend(changes.into_iter().map(OsString::into_encoded_bytes));
        let (confinement, handles) = restrictions.into_message(self.bare.is_some());
        reply.extend(confinement);
        Ok((reply, handles))
    }

    fn allow(
        &mut self,
        invocation: &Invocation,
        source: String,
        root: &str,
    ) -> Result<(u64, Restrictions), Box<Denial>> {
        let session = &self.session;
        let requester = Requester::starting(invocation.program, invocation.argv, invocation.cwd);
        let name = requester.command_line();
        let refuse = |denial: Denial| {
            let source = source.clone();
            session.refuse(Denial { source, ..denial }, &requester)
        };
        let cannot = |reason: String| {
            let hint = "Stop and tell the user.";
            refuse(invariant(Operation::Exec, &name, "launcher", reason, hint))
        };
        if !root.is_empty() {
            let decision = session.policy().change_system("chroot");
            decision.map_err(|denial| refuse(*denial))?;
        }
        if self.bare.is_some() {
            scratch::create(session.fence()).map_err(|error| cannot(error.to_string()))?;
        }
        let authorized = authorize::command(session, invocation, &requester, &source)
            .map_err(|mut denials| denials.swap_remove(0))?;
        let program = self.bare.as_ref().map(|bare| bare.program);
        let plan = Plan::new(session.fence(), authorized.approved);
        let confined = Confined::Command { program };
        let restrictions = Restrictions::new(session.fence(), plan.as_ref(), confined);
        self.last_number += 1;
        self.logged
            .extend(authorized.logged.map(|logged| (self.last_number, logged)));
        let restrictions =
            restrictions.map_err(|error| cannot(format!("it cannot be confined: {error}")))?;
        let restrictions = restrictions.showing_jobs_to(&name, session.fence());
        session.expect_command(confine::why_unseen(plan.as_ref(), &restrictions));
        let tree = self.forest.new_tree();
        if let Some(plan) = plan.filter(|_| restrictions.has_listener()) {
            let supervision = Supervision {
                session: session.clone(),
                plan,
                tree: tree.clone(),
                forest: self.forest.whole(),
                program,
                source,
            };
            self.unsupervised.insert(self.last_number, supervision);
        }
        self.allowed.insert(self.last_number, (tree, name));
        Ok((self.last_number, restrictions))
    }

    fn supervise(&mut self, number: u64, handles: Vec<Handle>) -> io::Result<()> {
        let supervision = self.unsupervised.remove(&number).ok_or_else(malformed)?;
        // Without its supervisor the command cannot even start, so there is nothing to undo.
        if let Err(error) = confine::supervise(handles, supervision) {
            self.session
                .notice(&format!("cannot supervise a command: {error}"));
        }
        Ok(())
    }

    fn started(&mut self, number: u64, pid: u32) -> io::Result<()> {
        let (tree, name) = self.allowed.remove(&number).ok_or_else(malformed)?;
        let adopted = tree.adopt(pid);
        if let Some(bare) = &self.bare {
            if let Err(error) = adopted {
                self.session
                    .notice(&format!("the limits are not enforced on {name}: {error}"));
            }
            lock(&bare.running).push(Running {
                number,
                watch: Watch::start(tree, &self.session),
                name,
            });
        }
        Ok(())
    }

    fn ended(&mut self, number: u64, exit_code: Option<i32>) {
        self.allowed.remove(&number);
        self.unsupervised.remove(&number);
        if let (Some(bare), None) = (&self.bare, exit_code) {
            // The program tried to become the command, and is still itself.
            lock(&bare.running).retain(|running| running.number != number);
        }
        if let Some(command) = self.logged.remove(&number) {
            self.session.log_exit(command, exit_code);
        }
    }
}
