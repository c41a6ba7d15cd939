//! What a process tree may do, as data that knows no operating system.

use std::path::{Path, PathBuf};

use gofence_judge::Fence;
use gofence_policy_core::wording::Wording;
use gofence_policy_core::{Confinement, Denial, Endpoint, Kind, Mode, Operation, Policy};

use super::exceptions::{EXCEPTIONS, Exception};

const NO_NETWORK: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowNetwork",
    "commands get the network only when every host is allowed",
    "Reach an allowed host from Go code, or ask the user to set allowNetwork: true.",
);

/// The bounds that hold for the tree as a whole, and where it is let off the policy's rules.
#[derive(Clone)]
pub(crate) struct Plan {
    /// False under `mode: audit`, where nothing may be ruled out in advance.
    pub enforces: bool,
    /// Whether the user may allow more while the tree runs.
    pub asks: bool,
    /// All that is writable lies beneath these, which need not exist yet.
    pub writable: Vec<PathBuf>,
    /// The paths that the user approved along with the command.
    pub approved: Vec<PathBuf>,
    /// Otherwise it reaches only its own listeners, and the unix sockets that a rule names.
    pub has_network: bool,
    pub signals_any_process: bool,
    /// Whether it may mount, reboot, set the clock and the like.
    pub changes_system: bool,
    pub exceptions: &'static [Exception],
}

pub(crate) fn confines(policy: &Policy) -> bool {
    !policy.disabled && policy.confinement != Confinement::Off
}

impl Plan {
    /// `None` if the policy confines nothing.
    pub(crate) fn new(fence: &Fence, approved: Vec<PathBuf>) -> Option<Self> {
        let policy = Some(fence.policy()).filter(|policy| confines(policy))?;
        let mut writable = [fence.writable_prefixes(), fence.git_folders(), &approved].concat();
        writable.extend(fence.scratch().map(Path::to_owned));
        Some(Self {
            enforces: policy.mode == Mode::Enforce,
            asks: policy.interactive,
            writable,
            approved,
            has_network: policy.allows_every_host(),
            signals_any_process: policy.allow_signals,
            changes_system: policy.open,
            exceptions: EXCEPTIONS,
        })
    }

    /// A command's connection shows no name, so the host rules cannot allow it one by one.
    pub(crate) fn connect(&self, policy: &Policy, to: &Endpoint) -> Result<(), Box<Denial>> {
        match policy.connect(to) {
            decision if matches!(to, Endpoint::Unix(_)) => decision.map(drop),
            Err(denial) if denial.kind != Kind::Unlisted => Err(denial),
            _ if self.has_network => Ok(()),
            _ => Err(Denial::new(Operation::Connect, to.to_string(), NO_NETWORK)),
        }
    }
}
