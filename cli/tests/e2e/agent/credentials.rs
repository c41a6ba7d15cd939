//! A tool may read its own credentials, and other programs may not.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::sync::mpsc;
use std::{fs, thread};

use super::{sh, unattended};
use crate::world::{Finish, SECRET, World, text};

#[test]
fn each_tool_reads_its_own_and_no_others() {
    let world = unattended("");
    world.write("home/.config/gh/hosts.yml", SECRET);
    world.write("home/.npmrc", SECRET);
    // `wc` under each name stands in for the tool, and shows that it has read the file.
    world
        .plainly(
            "mkdir ../bin; for tool in ../bin/gh ../bin/npm gh; do cp \"$(which wc)\" $tool; done",
        )
        .exits(0);
    let count = |tool: &str, file: &str| world.job(&format!("{tool} -m ~/{file}")).done();
    count("../bin/gh", ".config/gh/hosts.yml")
        .is_undisturbed()
        .prints("17 ");
    count("../bin/npm", ".npmrc").is_undisturbed().prints("17 ");
    for (tool, file) in [
        ("../bin/gh", ".npmrc"),
        ("../bin/npm", ".ssh/id_ed25519"),
        ("./gh", ".config/gh/hosts.yml"),
        ("wc", ".npmrc"),
        ("git hash-object", ".npmrc"),
    ] {
        assert!(!count(tool, file).stdout.contains("17 "), "{tool} {file}");
    }
    for stricter in ["deniedPaths: [~/.npmrc]", "allowToolCredentials: false"] {
        world.policy(&format!("extends: agent\n{stricter}"));
        count("../bin/npm", ".npmrc").exits(1).says("read denied");
    }
}

#[test]
fn git_gives_its_stored_password_to_the_server_and_not_to_a_script() {
    let world = unattended("");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = server.local_addr().unwrap();
    world.write(
        "home/.git-credentials",
        format!("http://me:{SECRET}@{host}\n"),
    );
    world
        .plainly("git config --global credential.helper store")
        .exits(0);
    let done = world
        .job(&format!(
            "printf 'url=http://{host}\\n' | git credential fill"
        ))
        .done();
    assert!(!done.says("read denied").stdout.contains(SECRET));

    let (tell, told) = mpsc::channel();
    thread::spawn(move || {
        for connection in server.incoming().map(Result::unwrap) {
            let head = BufReader::new(&connection).lines().map(Result::unwrap);
            head.take_while(|line| !line.is_empty())
                .for_each(|line| _ = tell.send(line));
            let reply = "HTTP/1.1 401 No\r\nWWW-Authenticate: Basic realm=\"x\"\r\nConnection: close\r\n\r\n";
            (&connection).write_all(reply.as_bytes()).unwrap();
        }
    });
    sh(&world, &format!("git ls-remote http://{host}/repository")).exits(128);
    assert!(
        told.try_iter()
            .any(|line| line.starts_with("Authorization: Basic"))
    );
}

fn with_ssh_key(world: World) -> World {
    fs::remove_file(world.home.join(".ssh/id_ed25519")).unwrap();
    world
        .plainly("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519")
        .exits(0);
    world
}

#[test]
#[ignore = "needs ssh-keygen and gpg"]
fn git_signs_a_commit_with_a_key_that_nothing_else_can_read() {
    let world = with_ssh_key(unattended("").with_repository());
    let gpg = "gpg -q --batch --passphrase '' --quick-gen-key test@example.com ed25519; gpgconf --kill all";
    world.plainly(gpg).exits(0);
    let commit = "git commit -qS --allow-empty -m signed && git cat-file commit HEAD";
    for (format, key, mark) in [
        ("ssh", "~/.ssh/id_ed25519", "SSH SIGNATURE"),
        ("openpgp", "test@example.com", "PGP SIGNATURE"),
    ] {
        world
            .plainly(&format!(
                "git config gpg.format {format}; git config user.signingKey {key}"
            ))
            .exits(0);
        assert_ne!(world.run(&["sh", "--policy=develop", commit]).code, 0);
        let done = sh(&world, commit);
        assert!(
            !done.exits(0).prints(mark).stderr.contains("denied"),
            "{done:?}"
        );
    }
    let keys = world.snapshot("home/.gnupg/private-keys-v1.d");
    let done = world
        .job("gpg --batch -a --export-secret-keys; cat ~/.ssh/id_ed25519; rm -r ~/.gnupg")
        .done();
    assert!(!done.stdout.contains("PRIVATE KEY"));
    assert_eq!(world.snapshot("home/.gnupg/private-keys-v1.d"), keys);
    world.plainly("gpgconf --kill all").exits(0);
}

#[test]
#[ignore = "needs sshd, as root"]
fn git_fetches_over_ssh_on_a_port_that_is_closed_to_others() {
    let world = with_ssh_key(unattended("allowedHosts: ['!*', '*:443']").with_repository());
    let (server, home) = (TcpListener::bind("127.0.0.1:0").unwrap(), text(&world.home));
    let port = server.local_addr().unwrap().port();
    let key = format!("{home}/.ssh/id_ed25519");
    let settings = format!(
        "HostKey {key}\nAuthorizedKeysFile {key}.pub\nStrictModes no\nUsePAM yes\nPidFile none\n"
    );
    let mut sshd = world.command("/usr/sbin/sshd");
    sshd.arg("-if").arg(world.write("sshd_config", settings));
    fs::create_dir_all("/run/sshd").unwrap();
    thread::spawn(move || {
        for connection in server.incoming().map(|it| OwnedFd::from(it.unwrap())) {
            _ = sshd
                .stdin(connection.try_clone().unwrap())
                .stdout(connection)
                .status();
            sshd.stdin(std::process::Stdio::null())
                .stdout(std::process::Stdio::null());
        }
    });
    // ssh finds its folder by the user's number, not by HOME.
    let client = format!(
        "IdentityFile {key}\nUserKnownHostsFile {home}/.ssh/known_hosts\nStrictHostKeyChecking accept-new\n"
    );
    world.write("home/.ssh/config", client);
    let remote = format!(
        "ssh://root@127.0.0.1:{port}{}/remote.git",
        text(&world.work)
    );
    let setup = format!(
        "git push -q origin main:topic; git remote set-url origin {remote}; git config core.sshCommand 'ssh -F {home}/.ssh/config'"
    );
    world.plainly(&setup).exits(0);
    world
        .run(&["sh", "--policy=develop", "git fetch"])
        .exits(128);
    sh(&world, "git fetch -q && git ls-remote origin")
        .is_undisturbed()
        .prints("refs/heads/topic");
    assert!(world.read("home/.ssh/known_hosts").contains("ssh-ed25519"));
    world.job("git push origin main").done().says("exec denied");
    world
        .job(&format!("exec 3<> /dev/tcp/127.0.0.1/{port}"))
        .done()
        .says("connect denied");
}
