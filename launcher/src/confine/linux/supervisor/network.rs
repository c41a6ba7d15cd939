//! Judges the addresses that a command connects, sends or binds to.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use gofence_policy_core::{Access, Denial, Endpoint, Kind, Operation};

use super::caller::{Caller, Seen};
use super::locate::Located;
use super::{Supervisor, Verdict};
use crate::session::invariant;

/// The C library tries these services on its own account, and goes on without them.
const PROBED: &[&str] = &[
    "/run/nscd/",
    "/run/systemd/",
    "/var/run/nscd/",
    "/var/lib/sss/",
    "/dev/log",
];
/// The kernel sends no more in one call.
const MOST_MESSAGES: u64 = 1024;

/// What the tree listens on, and so may connect to.
#[derive(Default)]
pub(super) struct Bound {
    sockets: HashSet<String>,
    any_port: bool,
}

#[derive(Debug, PartialEq)]
enum Address {
    Internet(SocketAddr),
    Path(PathBuf),
    Abstract(String),
    /// Netlink, an unnamed socket, or something that the kernel will reject.
    Other,
}

impl Supervisor {
    pub(super) fn connect(&self, caller: &Caller, address: u64, length: u64) -> Seen<Verdict> {
        Ok(match read_address(caller, address, length)? {
            Address::Internet(address) => self.reach(caller, address),
            Address::Abstract(name) => self.reach_socket(caller, name),
            Address::Path(path) => match Located::at(caller, path, true)? {
                socket if socket.exists() => {
                    self.reach_socket(caller, socket.real.path.to_string_lossy().into_owned())
                }
                _ => Verdict::Proceed,
            },
            Address::Other => Verdict::Proceed,
        })
    }

    pub(super) fn send(&self, caller: &Caller, headers: u64, count: u64) -> Seen<Verdict> {
        for index in 0..count.min(MOST_MESSAGES) {
            // A header starts with the address and its length.
            let header = headers.wrapping_add(index * size_of::<libc::mmsghdr>() as u64);
            let address = caller.word(header)?;
            if address != 0 {
                let verdict =
                    self.connect(caller, address, caller.word(header.wrapping_add(8))?)?;
                if verdict != Verdict::Proceed {
                    return Ok(verdict);
                }
            }
        }
        Ok(Verdict::Proceed)
    }

    pub(super) fn bind(&mut self, caller: &Caller, address: u64, length: u64) -> Seen<Verdict> {
        let policy = self.of.session.policy();
        match read_address(caller, address, length)? {
            // Many clients bind to port 0 before they send.
            Address::Internet(address) if address.port() == 0 && policy.allows_every_host() => {}
            Address::Internet(address) => {
                self.bound.any_port = true;
                if let Err(denial) = policy.listen(&endpoint(address)) {
                    return Ok(self.settle(caller, *denial));
                }
            }
            Address::Abstract(name) => _ = self.bound.sockets.insert(name),
            Address::Path(path) => {
                let socket = Located::at(caller, path, false)?;
                let verdict = self.create_at(caller, &socket, Access::Write);
                if verdict == Verdict::Proceed && !socket.exists() {
                    self.bound
                        .sockets
                        .insert(socket.real.path.to_string_lossy().into_owned());
                }
                return Ok(verdict);
            }
            Address::Other => {}
        }
        Ok(Verdict::Proceed)
    }

    fn reach(&self, caller: &Caller, address: SocketAddr) -> Verdict {
        let policy = self.of.session.policy();
        let denial = match policy.connect(&endpoint(address)) {
            Err(denial) if denial.kind != Kind::Unlisted => *denial,
            _ if policy.allows_every_host() => return Verdict::Proceed,
            _ => no_network(address),
        };
        if self.is_own_port(address) {
            Verdict::Proceed
        } else if address.port() == 0 {
            // The C library does this to sort addresses; nothing is sent.
            self.decline_quietly(&denial)
        } else {
            self.settle(caller, denial)
        }
    }

    fn reach_socket(&self, caller: &Caller, name: String) -> Verdict {
        if self.bound.sockets.contains(&name) {
            return Verdict::Proceed;
        }
        let is_probe =
            PROBED.iter().any(|service| name.starts_with(service)) && !name.ends_with("/private");
        match self.of.session.policy().connect(&Endpoint::Unix(name)) {
            Ok(_) => Verdict::Proceed,
            Err(denial) if is_probe => self.decline_quietly(&denial),
            Err(denial) => self.settle(caller, *denial),
        }
    }

    /// The kernel picks most ports after `bind` was judged, so this asks it who holds the port now.
    fn is_own_port(&self, address: SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        if !self.bound.any_port || !(ip.is_loopback() || ip.is_unspecified()) {
            return false;
        }
        let sockets = sockets_on(address.port());
        let open_files = |pid: u32| {
            fs::read_dir(format!("/proc/{pid}/fd"))
                .into_iter()
                .flatten()
                .flatten()
        };
        let mut held = self
            .of
            .tree
            .members()
            .into_iter()
            .flat_map(open_files)
            .filter_map(|file| fs::read_link(file.path()).ok());
        !sockets.is_empty() && held.any(|target| sockets.contains(&target))
    }
}

fn endpoint(address: SocketAddr) -> Endpoint {
    Endpoint::Address(address.ip(), Some(address.port()))
}

fn no_network(address: SocketAddr) -> Denial {
    let reason = "commands get the network only when every host is allowed".to_owned();
    let hint = "Reach an allowed host from Go code, or ask the user to set allowNetwork: true.";
    Denial {
        kind: Kind::Unlisted,
        ..invariant(
            Operation::Connect,
            &endpoint(address).to_string(),
            "allowNetwork",
            reason,
            hint,
        )
    }
}

/// The listening TCP sockets and all UDP sockets on a local port, as `/proc/PID/fd` names them.
fn sockets_on(port: u16) -> Vec<PathBuf> {
    const LISTENING: &str = "0A";
    let suffix = format!(":{port:04X}");
    let mut sockets = Vec::new();
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        for line in fs::read_to_string(format!("/proc/net/{table}"))
            .unwrap_or_default()
            .lines()
        {
            if let [_, local, _, state, _, _, _, _, _, inode, ..] =
                line.split_whitespace().collect::<Vec<_>>()[..]
                && local.ends_with(&suffix)
                && (state == LISTENING || table.starts_with("udp"))
            {
                sockets.push(format!("socket:[{inode}]").into());
            }
        }
    }
    sockets
}

fn read_address(caller: &Caller, address: u64, length: u64) -> Seen<Address> {
    let mut bytes = vec![0; (length as u32 as usize).min(size_of::<libc::sockaddr_storage>())];
    caller.read(address, &mut bytes)?;
    Ok(parse_address(&bytes).unwrap_or(Address::Other))
}

fn parse_address(bytes: &[u8]) -> Option<Address> {
    let (family, rest) = bytes.split_first_chunk()?;
    let internet = |ip: IpAddr| {
        Some(Address::Internet(SocketAddr::new(
            ip,
            u16::from_be_bytes(*rest.first_chunk()?),
        )))
    };
    match (i32::from(u16::from_ne_bytes(*family)), rest) {
        (libc::AF_INET, _) => internet(IpAddr::from(*rest.get(2..)?.first_chunk::<4>()?)),
        (libc::AF_INET6, _) => internet(IpAddr::from(*rest.get(6..)?.first_chunk::<16>()?)),
        (libc::AF_UNIX, [0, name @ ..]) => Some(Address::Abstract(format!(
            "@{}",
            String::from_utf8_lossy(name).trim_end_matches('\0')
        ))),
        (libc::AF_UNIX, [_, ..]) => Some(Address::Path(
            OsStr::from_bytes(rest.split(|&byte| byte == 0).next()?).into(),
        )),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn socket_addresses_are_read_in_every_family() {
        let parsed = |family: i32, rest: &[u8]| {
            parse_address(&[&(family as u16).to_ne_bytes(), rest].concat())
        };
        let internet = |text: &str| Some(Address::Internet(text.parse().unwrap()));
        assert_eq!(
            parsed(libc::AF_INET, &[1, 187, 192, 0, 2, 1]),
            internet("192.0.2.1:443")
        );
        assert_eq!(
            parsed(
                libc::AF_INET6,
                &[[0, 80].as_slice(), &[0; 19], &[1]].concat()
            ),
            internet("[::1]:80")
        );
        assert_eq!(
            parsed(libc::AF_UNIX, b"a.sock\0junk"),
            Some(Address::Path("a.sock".into()))
        );
        assert_eq!(
            parsed(libc::AF_UNIX, b"\0bus"),
            Some(Address::Abstract("@bus".into()))
        );
        assert_eq!(parsed(libc::AF_UNIX, b""), None);
        assert_eq!(parsed(libc::AF_INET, &[0, 80, 127]), None);
    }
}
