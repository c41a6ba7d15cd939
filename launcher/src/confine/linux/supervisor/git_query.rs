//! Asks git about the repository that a command works in.
//!
//! git runs whatever filters the repository configures, so it is confined like the command itself.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use gofence_policy_core::{Access, Actor, PathRequest};

use super::caller::Caller;
use crate::confine::exceptions::FOR_QUERIES;
use crate::confine::review::Process;
use crate::confine::{Confined, Restrictions, Supervision};

/// What the caller's own git prints in `folder`, if it succeeds.
pub(super) fn ask(
    of: &Supervision,
    caller: &Caller,
    folder: &Path,
    arguments: &[&str],
) -> Option<Vec<u8>> {
    let (fence, git) = (of.session.fence(), caller.program()?);
    // The caller may be a program that the script named `git`, and this one may read denied files.
    let request = PathRequest::new(&git, Access::Write, Actor::Command);
    fence.path(&request).err()?;
    let mut command = Command::new(git);
    command.args(["-c", "core.fsmonitor=false"]);
    command.args(["--no-optional-locks", "--literal-pathspecs"]);
    command.args(arguments);
    command.current_dir(folder).stdin(Stdio::null());
    command.env_clear().envs(fence.script_environment());
    let mut supervision = of.clone();
    supervision.plan.exceptions = FOR_QUERIES;
    let restrictions = Restrictions::new(fence, Some(&supervision.plan), Confined::Script).ok()?;
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = restrictions.spawn_and(Some(supervision), &mut command, Child::wait_with_output);
    let output = output.ok()?;
    output.status.success().then_some(output.stdout)
}
