//! The verdict on reading or writing a path. `verdict.go` is the runtime's twin.

use std::path::{Path, PathBuf};

use super::deep;
use super::dotenv::is_dotenv_rule;
use super::index::{List, Matches};
use super::pattern::Form;
use super::resolve::{Presence, Resolved, clean, proc_folder, resolve, without_links};
use super::system_files::is_system_file;
use super::temp::TempOwner;
use crate::wording::{self, Wording};
use crate::{BoundPolicy, Decision, Denial, Grant, Operation, PathPattern, Rule};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// A write that `dir/*` allows for `dir` too.
    CreateFolder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// The Go program, or an edit: reads need an allow rule.
    Program,
    /// A path that a command line names: it may be read unless a deny rule matches.
    Argument,
    /// A running command, for which system files stay readable as well.
    Command,
    /// A running `git`, which may also write the workspace's git folder.
    Git,
    /// The same, writing a file whose content the repository holds. The guards on names such as `.env`
    /// have no secret to keep there.
    Checkout,
}

#[derive(Clone, Copy, Debug)]
pub struct PathRequest<'a> {
    /// Absolute, and otherwise as written.
    pub path: &'a Path,
    pub access: Access,
    pub actor: Actor,
    /// False for an operation on a link itself, such as removing or renaming it.
    pub follow: bool,
    /// The process that `/proc/self` means; by default this one.
    pub caller: Option<u32>,
}

impl<'a> PathRequest<'a> {
    pub fn new(path: &'a Path, access: Access, actor: Actor) -> Self {
        Self {
            path,
            access,
            actor,
            follow: true,
            caller: None,
        }
    }

    pub(super) fn refuse(&self, path: &Path, wording: Wording) -> Box<Denial> {
        let operation = match self.access {
            Access::Read => Operation::Read,
            Access::Write | Access::CreateFolder => Operation::Write,
        };
        Denial::new(operation, path.to_string_lossy(), wording)
    }
}

impl BoundPolicy {
    /// Judges a path by where it leads now, whether or not it exists.
    pub fn path(&self, request: &PathRequest) -> Decision<'_> {
        self.resolved_path(request, &self.resolve(request)?)
    }

    /// Like [`Self::path`] for a caller that knows where the path leads. Outside the shared temp
    /// folders, it makes no system call unless a rule refuses.
    pub fn resolved_path(&self, request: &PathRequest, resolved: &Resolved) -> Decision<'_> {
        // A dotenv file that is not there yet has nothing to lose.
        let is_new = matches!(resolved.presence, Presence::Missing | Presence::Unreachable);
        let makes_it = is_new && request.access != Access::Read;
        let lifts_dotenv = makes_it && self.is_dotenv_place(request, resolved);
        self.verdict(request, resolved, lifts_dotenv)
            .map_err(|denial| self.with_dotenv_advice(denial, request, resolved))
    }

    /// Whether nothing but a guard that `allowDotenv` may lift denies the request.
    pub fn is_only_dotenv(&self, request: &PathRequest, resolved: &Resolved) -> bool {
        self.is_dotenv_place(request, resolved)
            && self.verdict(request, resolved, false).is_err()
            && self.verdict(request, resolved, true).is_ok()
    }

    /// A worktree's `.env` is often a link to the main one's.
    fn is_dotenv_place(&self, request: &PathRequest, resolved: &Resolved) -> bool {
        self.policy().allow_dotenv
            && (self.is_workspaces_own(&resolved.path)
                || clean(request.path).starts_with(self.workspace()))
    }

    pub(super) fn verdict(
        &self,
        request: &PathRequest,
        resolved: &Resolved,
        lifts_dotenv: bool,
    ) -> Decision<'_> {
        let real = resolved.path.as_path();
        if self.policy().disabled {
            return Ok(Grant::DISABLED);
        }
        // The null device may always be opened, which does not mean that root may remove or replace it.
        if resolved.presence == Presence::Stream
            || request.follow && is_null_device(real, request.actor)
        {
            return Ok(Grant::Because(
                "the null device and the standard streams are always usable",
            ));
        }
        let found = self.index().matches(real, request.access != Access::Write);
        if found.is_store() || request.access != Access::Read && self.index().stores.is_link(real) {
            return Err(request.refuse(real, wording::STORE));
        }
        if request.access != Access::Read && found.position(List::Protected).is_some() {
            return Err(request.refuse(real, wording::PROTECTED));
        }
        let holds_it = |folder| real.starts_with(folder);
        if request.actor == Actor::Git && self.git_folders().iter().any(holds_it) {
            return Ok(Grant::Because("git may write the workspace's repository"));
        }
        if let Some((path, wording)) = self.deny_rule_for(request, real, &found, lifts_dotenv) {
            let loads_it = request.access == Access::Read
                && matches!(request.actor, Actor::Command | Actor::Git);
            if loads_it && is_system_file(&path) {
                return Ok(Grant::Because(
                    "commands load this system file for themselves",
                ));
            }
            return Err(request.refuse(&path, wording));
        }
        if !self.policy().denied_env.is_empty() && is_foreign_environment(real, request.caller) {
            return Err(request.refuse(real, wording::FOREIGN_ENVIRONMENT));
        }
        let is_writable = found
            .rule(List::Writable, &self.policy().allowed_paths)
            .is_some();
        if !is_writable && self.is_other_workspaces_temp(real) {
            return Err(request.refuse(real, wording::OTHER_WORKSPACES_TEMP));
        }
        self.allow_rule_for(request, real, &found)
            .ok_or_else(|| request.refuse(real, self.unlisted(request, real, &found)))
    }

    /// The fixed prefixes of the allow rules, resolved through links. With the scratch and git
    /// folders they hold all that is writable. They need not exist.
    pub fn writable_prefixes(&self) -> &[PathBuf] {
        &self.index().writable
    }

    /// Whether files can be made directly in the workspace.
    pub fn writes_workspace(&self) -> bool {
        let policy = self.policy();
        let found = self.index().matches(self.workspace(), true);
        found.rule(List::Writable, &policy.allowed_paths).is_some()
            && found.denial(List::Denied, &policy.denied_paths).is_none()
            && found
                .denial(List::DeniedWrite, &policy.denied_write_paths)
                .is_none()
    }

    /// Where the request leads now.
    pub fn resolve(&self, request: &PathRequest) -> Result<Resolved, Box<Denial>> {
        if let Some(resolved) = without_links(request.path, request.follow) {
            return Ok(resolved);
        }
        resolve(request.path, request.follow, request.caller)
            .map_err(|_| request.refuse(request.path, wording::UNRESOLVED))
    }

    fn in_scratch<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let scratch = self.scratch()?;
        path.strip_prefix(scratch)
            .or_else(|_| path.strip_prefix(&self.start().scratch))
            .ok()
    }

    /// Deny rules hold for the name as written, and for where it leads.
    fn deny_rule_for(
        &self,
        request: &PathRequest,
        real: &Path,
        found: &Matches,
        lifts_dotenv: bool,
    ) -> Option<(PathBuf, Wording)> {
        let differs = |path: &Path| path.as_os_str() != real.as_os_str();
        let written = differs(request.path).then(|| clean(request.path));
        if let Some(written) = written.filter(|written| differs(written)) {
            let found = self
                .index()
                .matches(&written, request.access != Access::Write);
            if found.is_store() {
                return Some((written, wording::STORE));
            }
            if let Some(wording) = self.deny_rule(request, &written, &found, lifts_dotenv) {
                return Some((written, wording));
            }
        }
        self.deny_rule(request, real, found, lifts_dotenv)
            .map(|wording| (real.to_owned(), wording))
    }

    fn deny_rule(
        &self,
        request: &PathRequest,
        path: &Path,
        found: &Matches,
        lifts_dotenv: bool,
    ) -> Option<Wording> {
        let (policy, access) = (self.policy(), request.access);
        let (found, denied, denied_write) = match self.in_scratch(path) {
            Some(rest) => (
                self.index().matches(rest, access != Access::Write),
                List::DeniedName,
                List::DeniedWriteName,
            ),
            None => (*found, List::Denied, List::DeniedWrite),
        };
        let is_checkout = request.actor == Actor::Checkout;
        // As in the scratch folder, so that a clone there can be removed.
        let is_own_temp = || {
            self.temp_owner(path)
                .is_some_and(TempOwner::lets_workspace_write)
        };
        let is_waived = |rule| is_guard_on_name(rule) && (is_checkout || is_own_temp());
        let is_folder = || access == Access::CreateFolder || deep::is_dir(path);
        let holds =
            |rule| !(is_waived(rule) || is_dotenv_rule(rule) && (lifts_dotenv || is_folder()));
        if let Some(rule) = found
            .denial(denied, &policy.denied_paths)
            .filter(|rule| holds(*rule))
        {
            return Some(Wording::denied_by("deniedPaths", rule));
        }
        let rule = found
            .denial(denied_write, &policy.denied_write_paths)
            .filter(|rule| {
                access != Access::Read
                    && !is_waived(*rule)
                    && !(is_checkout && is_guard_on_settings(rule))
            })?;
        Some(Wording::denied_by("deniedWritePaths", rule))
    }

    fn allow_rule_for(
        &self,
        request: &PathRequest,
        real: &Path,
        found: &Matches,
    ) -> Option<Grant<'_>> {
        let policy = self.policy();
        let allowed = |list| {
            found
                .rule(list, &policy.allowed_paths)
                .map(|rule| Grant::by("allowedPaths", rule))
        };
        // An exception in allowedPaths takes a name out of these too.
        let own_temp = || match self
            .temp_owner(real)
            .filter(|_| found.position(List::Allowed).is_none())?
        {
            TempOwner::Nobody => Some(Grant::Because("temp.allowNewNames: the name is not taken")),
            TempOwner::ThisWorkspace => Some(Grant::Because(
                "temp.allowNewNames: a run in this workspace made it",
            )),
            TempOwner::OtherWorkspace | TempOwner::Stranger => None,
        };
        if self
            .scratch()
            .is_some_and(|scratch| real.starts_with(scratch))
        {
            Some(Grant::Because("the scratch folder is always usable"))
        } else if request.access != Access::Read {
            let leads =
                found.position(List::Leading).is_some() && found.position(List::Writable).is_none();
            allowed(List::Writable)
                .or(leads.then_some(Grant::Because("this folder leads to an allowed path")))
                .or_else(own_temp)
        } else if request.actor == Actor::Program {
            let readable = found.rule(List::AllowedRead, &policy.allowed_read_paths);
            allowed(List::Allowed)
                .or(readable.map(|rule| Grant::by("allowedReadPaths", rule)))
                .or_else(own_temp)
        } else {
            Some(Grant::Because("a command may read whatever is not denied"))
        }
    }

    fn unlisted(&self, request: &PathRequest, real: &Path, found: &Matches) -> Wording {
        if request.access != Access::Read && self.temp_owner(real) == Some(TempOwner::Stranger) {
            return wording::TAKEN_TEMP_NAME;
        }
        let wording = if request.access == Access::Read {
            wording::UNLISTED_READ
        } else if found
            .rule(List::Allowed, &self.policy().allowed_paths)
            .is_some()
        {
            wording::HOME_WORKSPACE
        } else if self.policy().allows_whole_workspace() && !real.starts_with(self.workspace()) {
            wording::UNLISTED_WRITE
        } else {
            wording::UNLISTED_WRITE_NO_WORKSPACE
        };
        let hint = match request.actor {
            Actor::Program => return wording,
            // A tool falls back on this folder when its environment has no TMPDIR.
            Actor::Command if real.parent() == Some(Path::new("/tmp")) => {
                wording::KEEP_TMPDIR.into()
            }
            _ => wording.hint.replace("os.TempDir()", "$TMPDIR").into(),
        };
        Wording { hint, ..wording }
    }
}

fn is_guard_on_name(rule: &Rule<PathPattern>) -> bool {
    rule.origin.is_preset() && rule.pattern.forms.iter().all(Form::is_anywhere)
}

/// A team commits these files, so one branch's may differ from another's.
fn is_guard_on_settings(rule: &Rule<PathPattern>) -> bool {
    rule.origin.is_preset() && rule.text.contains("./**")
}

/// A shell on Windows gives `/dev/null` its Unix meaning, and that path was read as one on the current drive.
fn is_null_device(real: &Path, actor: Actor) -> bool {
    real == Path::new("/dev/null")
        || cfg!(windows) && actor == Actor::Argument && real.iter().skip(2).eq(["dev", "null"])
}

fn is_foreign_environment(real: &Path, caller: Option<u32>) -> bool {
    real.ends_with("environ") && real.starts_with("/proc") && !real.starts_with(proc_folder(caller))
}
