//! Gives a second answer where the Go runtime's own rules refuse, by what only the session knows.

use std::io;

use gofence_policy_core::{Access, Actor, Denial, Endpoint, Operation, PathRequest};

use crate::broker::fields::{Fields, denied};
use crate::channel::{Message, malformed};
use crate::confine::Owner;
use crate::session::Session;

/// An empty reply leaves the runtime's own answer standing. `commands` gives the processes that the
/// program has started, and `bare` is its pid if it is a bare binary.
pub(super) fn review(
    session: &Session,
    mut fields: Fields,
    bare: Option<u32>,
    commands: impl Fn() -> Vec<u32>,
) -> io::Result<Message> {
    let operation = Operation::from_name(&fields.text()?).ok_or_else(malformed)?;
    let (target, follow) = (fields.path()?, !fields.text()?.is_empty());
    // `/proc/self` in the target is the program. A binary from an earlier release sends no pid.
    let caller = fields.number().ok().or(bare);
    let on_path = |access| {
        let request = PathRequest {
            follow,
            caller,
            ..PathRequest::new(&target, access, Actor::Program)
        };
        path(session, &request)
    };
    let decision = match (operation, Endpoint::parse(&target.to_string_lossy())) {
        (Operation::Read, _) => on_path(Access::Read),
        (Operation::Write, _) => on_path(Access::Write),
        (Operation::Connect, Ok(to)) if session.fence().is_jobs_socket(&to) => Ok(()),
        (Operation::Connect, Ok(to)) => match session.hosts.listeners.owner(&to, &commands) {
            Owner::ThisRun => Ok(()),
            // The program is most likely waiting for its server to come up.
            Owner::Nobody if !commands().is_empty() => return Ok(vec![b"unopened".into()]),
            _ => return Ok(Message::new()),
        },
        _ => return Ok(Message::new()),
    };
    Ok(decision.map_or_else(|denial| denied(&denial), |()| vec![b"allowed".into()]))
}

fn path(session: &Session, request: &PathRequest) -> Result<(), Box<Denial>> {
    let fence = session.fence();
    let real = fence.resolve(request)?;
    if let Err(denial) = fence.resolved_path(request, &real) {
        session.lift_dotenv_guard(denial, request, &real, || true)?;
    }
    if request.access == Access::Write {
        session.before_making(&real.path)?;
    }
    Ok(())
}
