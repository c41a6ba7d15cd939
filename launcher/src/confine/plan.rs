//! What a process tree may do, as data that knows no operating system.

use std::path::{Path, PathBuf};

use gofence_judge::Fence;
use gofence_policy_core::{Confinement, Host, HostPattern, Mode, Policy, Rule};

use super::KERNEL;
use super::credentials::WRITTEN_IN;
use super::exceptions::{EXCEPTIONS, Exception};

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
    /// Whether it may make sockets of every kind.
    pub has_network: bool,
    /// Whether its lookups go through gofence, so that rules on names hold and denials have them.
    pub screens_lookups: bool,
    /// Whether the user has written host rules that a proxy would get around.
    pub reports_proxies: bool,
    pub signals_any_process: bool,
    /// Whether it may mount, reboot, set the clock and the like.
    pub changes_system: bool,
    pub exceptions: &'static [Exception],
}

pub(crate) fn confines(policy: &Policy) -> bool {
    !policy.disabled && policy.confinement != Confinement::Off
}

/// Without a supervisor the kernel can only switch the network on or off. It stays on if the policy
/// allows any host, so that the host rules are all that is lost.
pub(crate) fn has_network(policy: &Policy) -> bool {
    let allows_host = |rule: &Rule<HostPattern>| !rule.exception && !is_unix(rule);
    policy.allows_every_host()
        || !KERNEL.supervises() && policy.allowed_hosts.iter().any(allows_host)
}

fn is_unix(rule: &Rule<HostPattern>) -> bool {
    matches!(rule.pattern.host, Host::Unix(_))
}

impl Plan {
    /// `None` if the policy confines nothing.
    pub(crate) fn new(fence: &Fence, approved: Vec<PathBuf>) -> Option<Self> {
        let policy = Some(fence.policy()).filter(|policy| confines(policy))?;
        let mut writable = [fence.writable_prefixes(), fence.git_folders(), &approved].concat();
        writable.extend(fence.scratch().map(Path::to_owned));
        if KERNEL.supervises() {
            writable.extend_from_slice(fence.shared_temp_folders());
            if let Some(home) = fence
                .start()
                .home
                .as_ref()
                .filter(|_| policy.allow_tool_credentials)
            {
                let folders = WRITTEN_IN
                    .iter()
                    .filter_map(|name| home.join(name).canonicalize().ok());
                writable.extend(folders);
            }
        }
        let is_users = |rule: &Rule<HostPattern>| !rule.origin.is_preset() && !is_unix(rule);
        let mut host_rules = policy.allowed_hosts.iter().chain(&policy.denied_hosts);
        Some(Self {
            enforces: policy.mode == Mode::Enforce,
            asks: policy.interactive,
            writable,
            approved,
            has_network: has_network(policy),
            screens_lookups: policy.limits_hosts(),
            reports_proxies: policy.limits_hosts() && host_rules.any(is_users),
            signals_any_process: policy.allow_signals,
            changes_system: policy.open,
            exceptions: EXCEPTIONS,
        })
    }
}
