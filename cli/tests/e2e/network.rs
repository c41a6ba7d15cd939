//! A sandboxed program and the network. Every server is the test's own, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::world::{World, text};

struct Server {
    address: String,
    contacts: Arc<AtomicUsize>,
}

impl Server {
    /// Answers every request with `status`, which may go on with headers.
    fn new(status: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap().to_string(),
            contacts: Arc::default(),
        };
        let contacts = server.contacts.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                contacts.fetch_add(1, Ordering::SeqCst);
                BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .find(String::is_empty);
                _ = write!(stream, "HTTP/1.0 {status}\r\n\r\nserved");
            }
        });
        server
    }

    fn ok() -> Self {
        Self::new("200 OK".into())
    }

    fn contacts(&self) -> usize {
        self.contacts.load(Ordering::SeqCst)
    }
}

fn allowing(hosts: &[&str]) -> String {
    format!("extends: workspace\nallowedHosts: {hosts:?}")
}

#[test]
fn only_the_allowed_host_is_reached_even_by_redirect() {
    let (world, other) = (World::new(), Server::ok());
    let first = Server::new(format!("302 Found\r\nLocation: http://{}/", other.address));
    let by_name = other.address.replace("127.0.0.1", "localhost");
    let mapped = other.address.replace("127.0.0.1", "[::ffff:127.0.0.1]");
    let steps = [
        format!("get http://{}", first.address),
        format!("get http://{by_name}"),
        format!("dial tcp {mapped}"),
    ];
    let strict = world.probe(&allowing(&[&first.address]));
    for step in &steps {
        strict
            .run(step)
            .exits(1)
            .prints("is:true")
            .says("connect denied")
            .says("(network.go:");
    }
    assert_eq!((first.contacts(), other.contacts()), (1, 0));
    let loose = world.probe(&allowing(&[&first.address, &other.address]));
    for step in &steps {
        loose.run(step).exits(0);
    }
}

#[test]
fn behind_a_proxy_both_must_be_allowed() {
    let (world, proxy) = (World::new(), Server::ok());
    let step = format!(
        "get-through http://{} http://target.invalid/",
        proxy.address
    );
    world
        .probe(&allowing(&[&proxy.address]))
        .run(&step)
        .exits(1)
        .says("target.invalid:80");
    world
        .probe(&allowing(&["target.invalid"]))
        .run(&step)
        .exits(1)
        .says(&proxy.address);
    assert_eq!(proxy.contacts(), 0);
    world
        .probe(&allowing(&["*.invalid:80", &proxy.address]))
        .run(&step)
        .exits(0)
        .prints("served");
}

#[test]
fn the_addresses_of_an_allowed_name_meet_denied_hosts() {
    let (world, server) = (World::new(), Server::ok());
    let step = format!(
        "get http://{}",
        server.address.replace("127.0.0.1", "localhost")
    );
    world
        .probe("allowedHosts: [localhost]\ndeniedHosts: [127.0.0.0/8]")
        .run(&step)
        .exits(1)
        .says("deniedHosts");
    assert_eq!(server.contacts(), 0);
    world.probe("allowedHosts: [localhost]").run(&step).exits(0);
}

#[test]
fn datagrams_are_judged_by_where_they_go() {
    let (world, socket) = (World::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    socket.set_nonblocking(true).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let steps = [format!("send-to {address}"), format!("dial udp {address}")];
    let strict = world.probe("extends: workspace");
    steps
        .iter()
        .for_each(|step| _ = strict.run(step).exits(1).says("connect denied"));
    assert!(socket.recv(&mut [0; 64]).is_err());
    let loose = world.probe(&allowing(&[&address]));
    steps.iter().for_each(|step| _ = loose.run(step).exits(0));
    assert!(socket.recv(&mut [0; 64]).is_ok());
}

#[test]
fn a_unix_socket_needs_its_own_entry() {
    let world = World::new();
    let path = world.root.join("daemon.sock");
    let listener = UnixListener::bind(&path).unwrap();
    listener.set_nonblocking(true).unwrap();
    world
        .probe("extends: network-only")
        .run("dial unix ../daemon.sock")
        .exits(1)
        .says("its own entry");
    assert!(listener.accept().is_err());
    world
        .probe(&allowing(&[&format!("unix:{}", text(&path))]))
        .run("dial unix ../daemon.sock")
        .exits(0);
    assert!(listener.accept().is_ok());
}

#[test]
fn a_program_listens_on_loopback_and_reaches_its_own_listeners() {
    let world = World::new();
    let probe = world.probe("extends: workspace");
    assert_eq!(
        probe
            .run("own-server + listen tcp localhost:0 + listen unix own.sock")
            .exits(0)
            .stderr,
        ""
    );
    assert_eq!(
        probe
            .run("own-socket-server http.sock + own-echo")
            .exits(0)
            .stderr,
        ""
    );
    assert_eq!(
        probe
            .run("listen tcp :0")
            .exits(1)
            .says("listen denied")
            .stderr
            .lines()
            .count(),
        1
    );
    probe
        .run("listen unix ../outside/own.sock")
        .exits(1)
        .says("write denied");
    world
        .probe("extends: locked")
        .run("listen tcp 127.0.0.1:0")
        .exits(1)
        .says("listen denied");
}
