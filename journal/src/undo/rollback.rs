//! Puts back what one command changed, within the run around it.

use std::path::Path;

use gofence_policy_core::BoundPolicy;

use super::apply::{self, Keeper, Stopped};
use super::outcome::{Obstacle, obstacles};
use super::plan::Plan;
use crate::change::Change;
use crate::record::{Operation, Recorder, Step};

/// Puts back a transaction's changes, whatever stands in the way.
pub(crate) fn roll_back(
    policy: &BoundPolicy,
    changes: &[Change],
    saved_in: &Path,
    run: Option<&mut Recorder>,
) -> Vec<Obstacle> {
    let (workspace, chosen) = (policy.workspace(), Vec::from_iter((0..).zip(changes)));
    let mut keeper = WithinRun(policy, run);
    let plan = Plan::new(
        policy,
        workspace,
        &chosen,
        &|it| it.saved_file(saved_in),
        None,
    );
    let failures = plan
        .map_err(|error| Stopped(error.to_string()))
        .and_then(|plan| {
            apply::prepare(&plan, &mut keeper, &|_, _| {})?;
            apply::carry_out(
                &plan,
                &std::process::id().to_string(),
                &mut keeper,
                &|_, _| {},
            )
        });
    let failures = failures.unwrap_or_else(|Stopped(why)| vec![(workspace.into(), why)]);
    obstacles(failures.iter().map(|(path, why)| (path, why)), workspace)
}

/// A rollback is part of the run around it, and only restores what that has seen.
struct WithinRun<'a>(&'a BoundPolicy, Option<&'a mut Recorder>);

impl Keeper for WithinRun<'_> {
    fn before(&mut self, operation: Operation) -> Result<(), Stopped> {
        _ = self.1.as_mut().map(|run| run.before(self.0, operation));
        Ok(())
    }

    fn note(&mut self, _: Step) -> Result<(), Stopped> {
        Ok(())
    }
}
