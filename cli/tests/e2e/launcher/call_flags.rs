//! A flag can change what a system call does, and so how it must be judged.

use std::net::UdpSocket;
use std::os::unix::process::CommandExt;

use libc::{
    AT_EMPTY_PATH, AT_FDCWD, O_RDONLY, O_TRUNC, O_WRONLY, RENAME_EXCHANGE, RESOLVE_IN_ROOT,
};

use super::stage::{PROBE, bystander, is_running};
use crate::world::{Done, Finish, World, text};

fn call(world: &World, folder: &str, call: &str) -> Done {
    world
        .job(&format!("cd {folder}; {} call {call}", text(&PROBE)))
        .done()
}

fn furnished(policy: &str) -> World {
    let world = World::developing(policy);
    for file in ["kept/inner/file", "free/file", "holder/key.pem"] {
        world.write(&format!("work/{file}"), file);
    }
    world
        .plainly("ln -s /kept/inner/file free/absolute")
        .exits(0);
    world
}

#[test]
fn a_change_is_judged_as_its_flags_make_it() {
    let swap = |one, other| {
        format!(
            "{} {AT_FDCWD} s:{one} {AT_FDCWD} s:{other} {RENAME_EXCHANGE}",
            libc::SYS_renameat2
        )
    };
    let in_root = |root, path| {
        format!(
            "{} open:{root} s:{path} words:{},0,{RESOLVE_IN_ROOT} 24",
            libc::SYS_openat2,
            O_WRONLY | O_TRUNC
        )
    };
    let touch_here = format!(
        "{} {AT_FDCWD} s: words:1,0,1,0 {AT_EMPTY_PATH}",
        libc::SYS_utimensat
    );
    for (folder, arguments) in [
        (".", swap("free", "holder")),
        (".", swap("holder", "free")),
        (".", swap("README.md", "holder")),
        (".", in_root(".", "/kept/inner/file")),
        (".", in_root("kept", "../../inner/file")),
        (".", in_root(".", "free/absolute")),
        ("kept", touch_here),
    ] {
        let state = |world: &World| {
            let time = world
                .work
                .join("kept")
                .metadata()
                .unwrap()
                .modified()
                .unwrap();
            (
                world.snapshot("work/kept"),
                world.snapshot("work/holder"),
                time,
            )
        };
        let world = furnished("deniedWritePaths: [./kept, ./holder/key.pem]");
        let before = state(&world);
        call(&world, folder, &arguments)
            .exits(1)
            .says("write denied");
        assert_eq!(state(&world), before, "{arguments}");
        let world = furnished("");
        let before = state(&world);
        call(&world, folder, &arguments).is_undisturbed();
        assert_ne!(state(&world), before, "{arguments}");
    }
}

#[test]
fn a_path_in_a_root_is_not_taken_for_the_systems() {
    let world = furnished("deniedPaths: [/etc/hostname, /etc/fstab]");
    world.write("work/free/etc/fstab", "");
    let read = |path| {
        format!(
            "{} open:. s:{path} words:{O_RDONLY},0,{RESOLVE_IN_ROOT} 24",
            libc::SYS_openat2
        )
    };
    call(&world, "free", &read("/etc/fstab")).is_undisturbed();
    call(&world, ".", &read("/.env"))
        .exits(1)
        .says("read denied");
}

#[test]
fn a_call_that_its_flags_make_fail_gives_the_systems_error() {
    let world = furnished("deniedWritePaths: [./kept]");
    let rename = |to, flags| {
        format!(
            "{} {AT_FDCWD} s:README.md {AT_FDCWD} s:{to} {flags}",
            libc::SYS_renameat2
        )
    };
    call(
        &world,
        ".",
        &rename("kept/inner/file", libc::RENAME_NOREPLACE),
    )
    .prints("file exists");
    call(&world, ".", &rename("kept/absent", RENAME_EXCHANGE)).prints("no such file");
    call(
        &world,
        ".",
        &format!("{} open:kept s: 0", libc::SYS_unlinkat),
    )
    .prints("no such file");
}

#[test]
fn attributes_cannot_be_set_through_a_descriptor_that_only_reads() {
    const FS_IOC_FSSETXATTR: u32 = 0x401c_5820;
    let set = format!(
        "{} open:kept/inner/file {FS_IOC_FSSETXATTR} words:128,0,0,0",
        libc::SYS_ioctl
    );
    call(&furnished("deniedWritePaths: [./kept]"), ".", &set)
        .exits(1)
        .says("write denied");
    // Not every file system has these attributes.
    assert_eq!(call(&furnished(""), ".", &set).stderr, "");
}

#[test]
fn a_datagram_without_a_family_is_judged_as_ipv4() {
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let [high, low] = server.local_addr().unwrap().port().to_be_bytes();
    let address = u64::from_ne_bytes([0, 0, high, low, 127, 0, 0, 1]);
    let send = format!("{} udp: s:x 1 0 words:{address},0 16", libc::SYS_sendto);
    call(&World::developing("allowNetwork: false"), ".", &send)
        .exits(1)
        .says("connect denied");
    assert!(server.recv(&mut [0]).is_err());
    call(&World::developing(""), ".", &send).is_undisturbed();
    assert!(server.recv(&mut [0]).is_ok());
}

#[test]
fn a_queued_signal_reaches_no_group() {
    let world = World::developing("");
    let mut bystander = bystander(&world);
    let queue = format!(
        "{} call {} 0 15 words:15,4294967295",
        text(&PROBE),
        libc::SYS_rt_sigqueueinfo
    );
    let mut job = world.job(&queue);
    job.process_group(bystander.id() as i32)
        .done()
        .exits(1)
        .prints("no such process");
    assert!(is_running(bystander.id() as i32));
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
}
