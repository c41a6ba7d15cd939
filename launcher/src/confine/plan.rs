//! What a process tree may do, as data that knows no operating system.

use std::fs;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use gofence_judge::Fence;
use gofence_policy_core::wording::Wording;
use gofence_policy_core::{
    Confinement, Denial, Endpoint, Host, Kind, Mode, Operation, Origin, Policy,
};

use super::KERNEL;
use super::credentials::WRITTEN_IN;
use super::exceptions::{EXCEPTIONS, Exception};

const NO_NAMES: Wording = Wording::fixed(
    Kind::Unlisted,
    "allowNetwork",
    "commands get the network only when every host is allowed, or by an address or a port",
    "Reach an allowed host from Go code, or ask the user to set allowNetwork: true.",
);
const NAME_SERVER_PORT: u16 = 53;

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
    /// Otherwise only a supervisor can let it reach anything.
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

    /// A command's connection shows no name, so only rules on addresses and ports can allow it.
    pub(crate) fn connect(&self, fence: &Fence, to: &Endpoint) -> Result<(), Box<Denial>> {
        let policy = fence.policy();
        let Err(denial) = policy.connect(to) else {
            return Ok(());
        };
        let is_unlisted = denial.kind == Kind::Unlisted;
        let is_allowed = match *to {
            Endpoint::Address(address, Some(port)) if policy.allows_any_host() => {
                // A cloud's name server may have a link-local address, which the guards deny.
                let is_guard = denial.origin.as_ref().is_some_and(Origin::is_preset);
                (is_unlisted || is_guard) && port == NAME_SERVER_PORT && is_name_server(address)
                    || is_unlisted && is_named(policy, address, port)
            }
            Endpoint::Unix(_) => is_unlisted && fence.is_jobs_socket(to),
            _ if is_unlisted => {
                return Err(Denial::new(Operation::Connect, to.to_string(), NO_NAMES));
            }
            _ => false,
        };
        if is_allowed { Ok(()) } else { Err(denial) }
    }
}

fn is_name_server(address: IpAddr) -> bool {
    let settings = fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
    let servers = settings
        .lines()
        .filter_map(|line| line.strip_prefix("nameserver"));
    let mut servers =
        servers.filter_map(|rest| rest.trim().split(['%', ' ', '\t']).next()?.parse().ok());
    servers.any(|server: IpAddr| server == address.to_canonical())
}

/// Whether a host that is allowed by its name and this port, as a proxy is, has this address.
fn is_named(policy: &Policy, address: IpAddr, port: u16) -> bool {
    let mut rules = policy.allowed_hosts.iter();
    rules.any(|rule| match &rule.pattern.host {
        Host::Name(name) if rule.pattern.ports == (port, port) && !name.contains(['*', '?']) => {
            let has_it = |mut found: std::vec::IntoIter<SocketAddr>| {
                found.any(|it| it.ip() == address.to_canonical())
            };
            policy
                .connect(&Endpoint::Name(name.clone(), Some(port)))
                .is_ok()
                && (&**name, port).to_socket_addrs().is_ok_and(has_it)
        }
        _ => false,
    })
}
