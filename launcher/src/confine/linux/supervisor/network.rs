//! Judges the addresses that a command connects, sends or binds to.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use gofence_policy_core::{Access, Endpoint};

use super::caller::{Caller, Seen};
use super::locate::Located;
use super::{Reply, Supervisor};
use crate::confine::review::Attempt;
use crate::confine::system::calls::Socket;
use crate::procfs;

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
    pub(super) fn connect(&self, caller: &Caller, to: Socket) -> Seen<Reply> {
        let endpoint = match read_address(caller, to)? {
            Address::Internet(address) => endpoint(address),
            Address::Abstract(name) => Endpoint::Unix(name),
            Address::Path(path) => match Located::at(caller, path, true)? {
                socket if socket.exists() => {
                    Endpoint::Unix(socket.real.path.to_string_lossy().into())
                }
                _ => return Ok(Reply::Proceed),
            },
            Address::Other => return Ok(Reply::Proceed),
        };
        let decision = self.of.plan.connect(self.fence(), &endpoint);
        Ok(match decision {
            Err(denial) if !self.is_own(&endpoint) => {
                self.decide(caller, Attempt::Other, |_| Err(denial.clone()))
            }
            _ => Reply::Proceed,
        })
    }

    pub(super) fn send(&self, caller: &Caller, headers: u64, count: u64) -> Seen<Reply> {
        for index in 0..count.min(MOST_MESSAGES) {
            // A header starts with the address and its length.
            let header = headers.wrapping_add(index * size_of::<libc::mmsghdr>() as u64);
            let address = caller.word(header)?;
            if address != 0 {
                let length = caller.word(header.wrapping_add(8))?;
                let reply = self.connect(caller, Socket::named(address, length))?;
                if reply != Reply::Proceed {
                    return Ok(reply);
                }
            }
        }
        Ok(Reply::Proceed)
    }

    pub(super) fn bind(&mut self, caller: &Caller, to: Socket) -> Seen<Reply> {
        match read_address(caller, to)? {
            // Many clients bind to port 0 before they send.
            Address::Internet(address)
                if address.port() == 0 && self.fence().policy().allows_any_host() =>
            {
                self.bound.any_port = true
            }
            Address::Internet(address) => {
                self.bound.any_port = true;
                let policy = |_| self.fence().policy().listen(&endpoint(address)).map(drop);
                return Ok(self.decide(caller, Attempt::Other, policy));
            }
            Address::Abstract(name) => _ = self.bound.sockets.insert(name),
            Address::Path(path) => {
                let socket = Located::at(caller, path, false)?;
                let name = socket.real.path.to_string_lossy().into_owned();
                let is_new = !socket.exists();
                let reply = self.create(caller, socket, Access::Write);
                if reply == Reply::Proceed && is_new {
                    self.bound.sockets.insert(name);
                }
                return Ok(reply);
            }
            Address::Other => {}
        }
        Ok(Reply::Proceed)
    }

    /// The kernel picks most ports after `bind` was judged, so this asks it who holds the port now.
    fn is_own(&self, endpoint: &Endpoint) -> bool {
        let (ip, port) = match endpoint {
            Endpoint::Address(ip, Some(port)) => (ip.to_canonical(), *port),
            Endpoint::Unix(name) => return self.bound.sockets.contains(name),
            _ => return false,
        };
        if !self.bound.any_port || !(ip.is_loopback() || ip.is_unspecified()) {
            return false;
        }
        let sockets = sockets_on(port);
        let members = self.of.tree.members().into_iter();
        let open_files = members.flat_map(|pid| procfs::list(pid, "fd"));
        let mut held = open_files.filter_map(|file| fs::read_link(file.path()).ok());
        !sockets.is_empty() && held.any(|target| sockets.contains(&target))
    }
}

fn endpoint(address: SocketAddr) -> Endpoint {
    Endpoint::Address(address.ip(), Some(address.port()))
}

/// The listening TCP sockets and all UDP sockets on a local port, as `/proc/PID/fd` names them.
fn sockets_on(port: u16) -> Vec<PathBuf> {
    const LISTENING: &str = "0A";
    let suffix = format!(":{port:04X}");
    let mut sockets = Vec::new();
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        let text = fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default();
        for line in text.lines() {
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

fn read_address(caller: &Caller, socket: Socket) -> Seen<Address> {
    let mut bytes = vec![0; (socket.length as usize).min(size_of::<libc::sockaddr_storage>())];
    caller.read(socket.address, &mut bytes)?;
    if let Some(family @ [0, 0]) = bytes.first_chunk_mut() {
        *family = (socket.default_family as u16).to_ne_bytes();
    }
    Ok(parse_address(&bytes).unwrap_or(Address::Other))
}

fn parse_address(bytes: &[u8]) -> Option<Address> {
    let (family, rest) = bytes.split_first_chunk()?;
    let internet = |ip: IpAddr| {
        let port = u16::from_be_bytes(*rest.first_chunk()?);
        Some(Address::Internet(SocketAddr::new(ip, port)))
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
