//! What the processes of a run listen on, and so may connect to.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::sync::Mutex;

use gofence_policy_core::{Endpoint, real};

use super::socket_table::{LocalSocket, sockets_on};
use crate::confine::Owner;
use crate::{lock, procfs};

#[derive(Default)]
pub(crate) struct Listeners {
    unix: Mutex<HashSet<String>>,
    /// For each endpoint that was found to be the run's: the link in `/proc`, and what it said.
    found: Mutex<HashMap<String, (PathBuf, PathBuf)>>,
}

impl Listeners {
    pub(crate) fn note_unix(&self, name: String) {
        lock(&self.unix).insert(name);
    }

    /// The kernel picks most ports after `bind` was judged, so this asks it who holds the port now.
    pub(crate) fn owner(&self, of: &Endpoint, processes: impl FnOnce() -> Vec<u32>) -> Owner {
        let (address, port) = match of {
            Endpoint::Unix(name) if self.has_unix(name) => return Owner::ThisRun,
            Endpoint::Name(name, Some(port)) if name == "localhost" => (None, *port),
            Endpoint::Address(address, Some(port)) => match address.to_canonical() {
                address if address.is_unspecified() => (None, *port),
                address if address.is_loopback() => (Some(address), *port),
                _ => return Owner::Another,
            },
            _ => return Owner::Another,
        };
        let known = lock(&self.found).get(&of.to_string()).cloned();
        if known.is_some_and(|(file, link)| file.read_link().is_ok_and(|now| now == link)) {
            return Owner::ThisRun;
        }
        let mut sockets = sockets_on(port);
        sockets.retain(|socket| receives(socket, address));
        if sockets.is_empty() {
            return Owner::Nobody;
        }
        let files = processes()
            .into_iter()
            .flat_map(|pid| procfs::list(procfs::live_thread(pid), "fd"));
        let mut links = files.filter_map(|file| Some((file.path(), file.path().read_link().ok()?)));
        match links.find(|(_, link)| sockets.iter().any(|socket| socket.link == *link)) {
            Some(found) => {
                lock(&self.found).insert(of.to_string(), found);
                Owner::ThisRun
            }
            None => Owner::Another,
        }
    }

    fn has_unix(&self, name: &str) -> bool {
        let unix = lock(&self.unix);
        unix.contains(name) || unix.contains(&*real(name.as_ref()).to_string_lossy())
    }
}

/// Without an address, either of those that `localhost` has will do.
fn receives(socket: &LocalSocket, address: Option<IpAddr>) -> bool {
    let localhost: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    let is_there = match address {
        _ if socket.address.is_unspecified() => true,
        Some(address) => socket.address == address,
        None => localhost.contains(&socket.address),
    };
    socket.is_open_to_all && is_there
}
