//! Host rules, against loopback servers of the test's own.

use std::io::{ErrorKind, Read};
use std::net::{TcpListener, UdpSocket};

use crate::site::{BUILT, Site};

#[test]
fn an_allowed_host_and_the_programs_own_server_are_reached() {
    let address = BUILT.allowed_server.local_addr().unwrap().to_string();
    Site::new()
        .probe(&["own-server", "+", "dial", "tcp", &address])
        .works()
        .says("ok: own");
    // The probe has exited, which on Windows resets the connection and drops what it sent.
    let read = BUILT
        .allowed_server
        .accept()
        .and_then(|(mut peer, _)| peer.read(&mut [0; 3]));
    assert!(matches!(
        read.map_err(|error| error.kind()),
        Ok(3) | Err(ErrorKind::ConnectionReset)
    ));
}

#[test]
fn nothing_reaches_another_port() {
    let (tcp, udp) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    let (site, address) = (Site::new(), tcp.local_addr().unwrap().to_string());
    site.probe(&["dial", "tcp", &address]).is_denied("connect");
    site.probe(&["get", &format!("http://{address}/")])
        .is_denied("connect");
    site.probe(&["send-to", &udp.local_addr().unwrap().to_string()])
        .is_denied("connect");
    tcp.set_nonblocking(true)
        .and(udp.set_nonblocking(true))
        .unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(
        udp.recv(&mut [0]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
}

#[test]
fn listening_needs_a_rule() {
    let site = Site::new();
    site.probe(&["listen", "tcp", "127.0.0.1:0"]).works();
    site.run("extends: locked", &["listen", "tcp", "127.0.0.1:0"])
        .is_denied("listen");
}
