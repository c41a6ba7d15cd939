//! HTTPS needs the resolver's files and the CA roots, which lie under a denied `/etc`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::go::repository;
use crate::world::{Done, Finish, World};

fn fetch_with(resolver: &str) -> Done {
    let world = World::new();
    world.policy("extends: workspace\ndeniedPaths: [/etc/*, ./roots]\nallowedHosts: [localhost]\n");
    let program = world.build(&repository().join("testdata/https"));
    let mut server = program
        .command()
        .arg("serve")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lines = BufReader::new(server.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let lines: Vec<_> = lines.take_while(|line| line != "ready").collect();
    let roots = world.write("work/roots/test.pem", lines[1..].join("\n"));
    let mut client = program.command();
    client
        .args(["fetch", &lines[0]])
        .env("SSL_CERT_FILE", roots)
        .env("GODEBUG", format!("netdns={resolver}+2"));
    let done = client.done();
    server.wait().unwrap();
    done.exits(0)
        .prints("200 OK")
        .says("read denied: /etc/hosts");
    assert_eq!(
        done.stderr.matches("gofence:").count(),
        1,
        "{}",
        done.stderr
    );
    done
}

#[test]
fn https_works_with_gos_resolver() {
    fetch_with("go").says("hostLookupOrder(localhost) = files");
}

#[test]
#[ignore = "needs a C compiler"]
fn https_works_with_the_c_resolver() {
    fetch_with("cgo").says("hostLookupOrder(localhost) = cgo");
}
