//! The Landlock floor: a superset of what the policy lets a process write, and no signals out.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use gofence_judge::Fence;
use gofence_policy_core::{Access, Actor, PathRequest};
use landlock::{AccessFs, PathBeneath, PathFd, RulesetCreatedAttr, RulesetError};

use super::landlock::{Landlock, descriptor_of};
use crate::confine::Plan;

#[derive(Clone, Copy)]
pub(super) struct Layers {
    pub writes: bool,
    pub signals: bool,
}

/// `streams_of` is the process whose stdout and stderr the child may be given.
pub(super) fn build(
    landlock: &Landlock,
    fence: &Fence,
    plan: &Plan,
    layers: Layers,
    streams_of: u32,
) -> io::Result<Option<OwnedFd>> {
    if !layers.writes && !layers.signals {
        return Ok(None);
    }
    let writes = AccessFs::from_write(landlock.writes);
    let create = || -> Result<_, RulesetError> {
        let mut ruleset = landlock.ruleset(layers.signals)?;
        let paths = layers.writes.then(|| writable(fence, plan, streams_of));
        for path in paths.unwrap_or_else(|| vec!["/".into()]) {
            // What cannot be opened cannot be written either.
            let Ok(opened) = PathFd::new(&path) else {
                continue;
            };
            let mut rights = writes;
            if !path.is_dir() {
                rights &= AccessFs::from_file(landlock.writes);
            }
            ruleset = ruleset.add_rule(PathBeneath::new(opened, rights))?;
        }
        Ok(ruleset)
    };
    descriptor_of(create().map_err(io::Error::other)?).map(Some)
}

fn writable(fence: &Fence, plan: &Plan, streams_of: u32) -> Vec<PathBuf> {
    let (mut paths, mut prefixes) = (Vec::<PathBuf>::new(), Vec::from_iter(&plan.writable));
    // Outer ones first, since most of the others then need no look.
    prefixes.sort_by_key(|prefix| prefix.as_os_str().len());
    for prefix in prefixes {
        let lies_in = |outer: &PathBuf| prefix.starts_with(outer) && prefix != outer;
        if !paths.iter().any(lies_in) {
            paths.extend(anchor(fence, prefix));
        }
    }
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths.extend(plan.writable_by_exception().map(PathBuf::from));
    // `/dev/stderr` opens anew whatever file the stream was redirected to.
    let streams = (1..=2)
        .filter_map(|stream| std::fs::read_link(format!("/proc/{streams_of}/fd/{stream}")).ok());
    paths.extend(streams.filter(|target| target.is_absolute() && target.is_file()));
    paths
}

/// Landlock attaches rights to what exists now, and making or replacing an entry is a right of its
/// folder. So the rule for a prefix goes on the nearest thing that will stay.
fn anchor(fence: &Fence, prefix: &Path) -> Option<PathBuf> {
    let stays = match prefix.metadata() {
        _ if fence.scratch() == Some(prefix) => true,
        Ok(found) if found.is_dir() => !is_replaceable(fence, prefix),
        Ok(found) => !found.is_file(),
        Err(_) => false,
    };
    if stays {
        return Some(prefix.to_owned());
    }
    let mut above = prefix.ancestors().skip(1);
    above.find(|folder| folder.is_dir()).map(Path::to_owned)
}

/// An output folder in the workspace is often removed and made again. Outside it, that is not worth
/// opening the floor to the folder's siblings.
fn is_replaceable(fence: &Fence, folder: &Path) -> bool {
    let is_inside = |parent: &Path| parent.starts_with(fence.workspace());
    let request = PathRequest::new(folder, Access::Write, Actor::Command);
    folder.parent().is_some_and(is_inside) && fence.path(&request).is_ok()
}
