//! How a later call finds a job, and ends it.

use std::fs;

use super::{Site, is_alive, parent, stat, until};
use crate::world::{Finish, GOFENCE};

/// Listens on a port of its own choosing, and writes that down.
const SERVER: &str = r#"use IO::Socket::INET;
my $socket = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1") or die $!;
open my $file, ">", "port"; print $file $socket->sockport; close $file; sleep 600;"#;

#[test]
fn kill_reaches_a_job_but_not_its_keeper() {
    let site = Site::new();
    let id = site.start("sleep 600 & echo $! > pid");
    let pid = site.pid_in("pid");
    site.sh(&format!("kill {}", parent(pid)))
        .exits(1)
        .says("signal denied");
    site.sh("kill -0 $(cat pid)").exits(0);
    assert!(is_alive(pid));
    assert_eq!(site.sh("kill $(cat pid)").exits(0).stderr, "");
    assert_eq!(site.ended(&id)["exitCode"], 143);
    site.sh("kill -0 $(cat pid)")
        .exits(1)
        .says("No such process");
}

#[test]
fn a_group_is_reached_without_the_keeper_that_leads_it() {
    for script in [
        "sleep 600 & sleep 600 &",
        "setsid bash -c 'sleep 600 & sleep 600' &",
    ] {
        let site = Site::new();
        let id = site.start(script);
        let group = stat(site.pids(&id)[0], 5).unwrap();
        site.sh(&format!("kill -0 -- -{group} && kill -9 -- -{group}"))
            .exits(0);
        let job = site.ended(&id);
        assert!(job["state"] == "exited" && job["exitCode"] == 137, "{job}");
    }
}

#[test]
fn pkill_and_killall_end_a_job_and_spare_the_shells_that_name_it() {
    let site = Site::new();
    let name = site.unique_name();
    fs::copy("/bin/sleep", site.work.join(&name)).unwrap();
    for killer in ["pkill -f", "pkill", "killall"] {
        let id = site.start(&format!("./{name} 600 &"));
        let found = site.sh(&format!("pgrep -f {name}")).stdout;
        assert_eq!(found, format!("{}\n", site.pids(&id)[0]));
        // A harness's own shell spells the pattern out too.
        let call = format!("{GOFENCE} sh '{killer} {name} && echo done'; true");
        let done = site.command("bash").args(["-c", &call]).done();
        assert_eq!((&*done.stdout, &*done.stderr), ("done\n", ""), "{killer}");
        assert_eq!(site.ended(&id)["exitCode"], 143);
    }
}

#[test]
fn a_job_is_found_by_its_port() {
    let site = Site::new();
    site.write("work/server.pl", SERVER);
    for killer in ["kill $(lsof -ti:PORT)", "fuser -k PORT/tcp"] {
        _ = fs::remove_file(site.work.join("port"));
        let id = site.start("perl server.pl &");
        let (port, pids) = (site.pid_in("port").to_string(), site.pids(&id));
        site.sh(&killer.replace("PORT", &port)).exits(0);
        until(|| !is_alive(pids[0]));
        assert_eq!(site.ended(&id)["state"], "exited");
    }
}
