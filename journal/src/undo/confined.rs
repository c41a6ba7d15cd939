//! Holds an undo that is asked for inside a sandbox to that sandbox's policy.

use std::path::Path;

use gofence_policy_core::Access;

use super::plan::Plan;
use crate::Error;
use crate::history::{Asker, HIDDEN};

const HINT: &str = "Undo the run's other paths with --only, or ask the user to undo it.";

pub(super) fn hold_to_policy(plan: &Plan, asker: &Asker) -> Result<(), Error> {
    const MOST_NAMED: usize = 20;
    if !asker.is_confined {
        return Ok(());
    }
    let changes = || plan.items.iter().map(|item| item.change);
    let of_paths = changes()
        .filter(|it| !it.incidental || it.created().is_some())
        .flat_map(|change| {
            let access = if change.is_folder() {
                Access::CreateFolder
            } else {
                Access::Write
            };
            change
                .paths()
                .filter_map(move |path| asker.denial(path, access))
        });
    // These hold more than the run knows of.
    let arrived = changes()
        .filter(|it| it.is_folder() && (it.moved || it.incidental))
        .filter_map(|change| {
            Some((
                change.arrived()?.path.as_path(),
                change.departed().map(|it| it.path.as_path()),
            ))
        });
    let in_the_way = plan
        .conflicts
        .keys()
        .chain(&plan.disposable)
        .map(|path| (path.as_path(), None));
    let of_trees = arrived.chain(in_the_way).filter_map(|(path, to)| {
        asker.standing(
            asker
                .policy
                .tree(&asker.request(path, Access::Write), to)
                .err()?,
        )
    });
    let mut denials: Vec<_> = of_paths.chain(of_trees).take(MOST_NAMED).collect();
    for denial in &mut denials {
        if !asker.may_read(Path::new(&denial.target)) {
            denial.target = HIDDEN.into();
        }
        denial.hint = HINT.into();
    }
    denials.sort_by(|one, other| one.target.cmp(&other.target));
    denials.dedup();
    if denials.is_empty() {
        Ok(())
    } else {
        Err(Error::Refused(denials))
    }
}
