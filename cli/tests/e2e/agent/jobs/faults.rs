//! Jobs when something goes wrong, or goes on for too long.

use std::fs;

use super::{AWAIT_GO, Site, is_alive, kill, parent, until};
use crate::world::Finish;

#[test]
fn a_job_dies_with_its_supervisor() {
    let site = Site::new();
    let id = site.start("setsid sleep 600 & echo $! > pid");
    let job = site.pid_in("pid");
    kill("KILL", parent(job));
    until(|| !is_alive(job));
    assert_eq!(site.ended(&id)["state"], "lost");
}

#[test]
fn a_job_that_loses_its_watchdog_too_can_do_nothing_and_is_still_stopped() {
    let site = Site::new();
    // It needs no call that the supervisor is asked about until it gets its signal.
    site.write(
        "work/job.sh",
        "exec 3> tried; trap 'echo x > made || echo refused >&3' USR1 2>&3; exec 2> /dev/null\n\
        sleep 600 & echo $$ > pid; wait; wait",
    );
    let id = site.start("bash job.sh &");
    let job = site.pid_in("pid");
    let keeper = parent(job);
    let children = fs::read_to_string(format!("/proc/{keeper}/task/{keeper}/children")).unwrap();
    let is_watchdog =
        |pid: &&str| fs::read(format!("/proc/{pid}/comm")).unwrap() == b"fence-watchdog\n";
    kill(
        "KILL",
        children.split_whitespace().find(is_watchdog).unwrap(),
    );
    kill("KILL", keeper);
    assert_eq!(site.ended(&id)["state"], "lost");
    kill("USR1", job);
    until(|| site.read("work/tried") == "refused\n");
    assert!(!site.work.join("made").exists() && is_alive(job));
    site.run(&["jobs", "stop", &id]).exits(0);
    assert!(!is_alive(job));
}

#[test]
fn stop_ends_the_whole_tree() {
    let site = Site::new();
    site.write("work/stubborn.sh", "trap '' TERM; echo $$ > pid; sleep 600");
    let id = site.start("setsid -f bash stubborn.sh; (sleep 600 &) & nohup sleep 600 &");
    site.pid_in("pid");
    until(|| site.pids(&id).len() >= 3);
    let pids = site.pids(&id);
    site.run(&["jobs", "stop", &id]).exits(0).prints("stopped");
    assert!(!pids.into_iter().any(is_alive));
}

#[test]
fn a_record_names_no_process_but_by_its_mark() {
    let site = Site::new();
    let id = site.start("sleep 600 &");
    let mut bystander = site.command("sleep").arg("600").spawn().unwrap();
    let record = format!("home/.local/state/gofence/jobs/{id}/job.json");
    let running: serde_json::Value = serde_json::from_str(&site.read(&record)).unwrap();
    let pids = site.pids(&id);
    let mut values = running.as_object().unwrap().values();
    assert!(!values.any(|value| *value == pids[0] || *value == parent(pids[0])));
    site.run(&["jobs", "stop", &id]).exits(0);
    // As after a restart, and then with marks that would match any unmarked process.
    for mark in [running["mark"].as_u64().unwrap(), u64::MAX - (1 << 24) + 1] {
        let mut stale = running.clone();
        stale["mark"] = mark.into();
        site.write(&record, stale.to_string());
        assert!(site.job(&id)["state"] == "lost" && site.pids(&id).is_empty());
    }
    site.sh(&format!("kill {}", bystander.id()))
        .exits(1)
        .says("signal denied");
    assert!(bystander.try_wait().unwrap().is_none());
    fs::remove_file(site.root.join(record)).unwrap();
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
}

#[test]
fn a_chatty_job_goes_on_and_its_log_keeps_the_newest_output() {
    let site = Site::with("jobs: {maxLog: 100KB}\nlimits: {maxOutput: 5MB}");
    let id = site.start("(sleep 0.2; yes | head -c 30000000; echo last) &");
    assert_eq!(site.ended(&id)["exitCode"], 0);
    let log = site.run(&["jobs", "log", &id]);
    log.exits(0).says("jobs.maxLog");
    assert!(log.stdout.ends_with("y\nlast\n") && (50_000..=100_000).contains(&log.stdout.len()));
    let folder = fs::read_dir(site.home.join(".local/state/gofence/jobs").join(id)).unwrap();
    let bytes: u64 = folder.map(|it| it.unwrap().metadata().unwrap().len()).sum();
    assert!(bytes < 101_000);
}

#[test]
fn two_workspaces_do_not_see_stop_or_signal_each_others_jobs() {
    let site = Site::new();
    let id = site.start("sleep 600 & echo $! > pid");
    let pid = site.pid_in("pid");
    let elsewhere = |args: &[&str]| site.gofence(args).current_dir(&site.outside).done();
    elsewhere(&["jobs"]).prints("no jobs");
    elsewhere(&["jobs", "log", &id]).exits(125);
    elsewhere(&["jobs", "stop", &id]).exits(125);
    elsewhere(&["jobs", "stop", "--all"]).exits(0);
    elsewhere(&["sh", &format!("kill -9 {pid}")])
        .exits(1)
        .says("signal denied");
    assert!(is_alive(pid));
}

#[test]
fn the_lifetime_ends_a_job() {
    let site = Site::with("jobs: {lifetime: 300ms}");
    let id = site.start("sleep 600 & echo $! > pid");
    assert_eq!(site.ended(&id)["state"], "expired");
    assert!(!is_alive(site.pid_in("pid")));
    assert!(site.log(&id).contains("jobs.lifetime (300ms) is over"));
}

#[test]
fn the_limit_on_processes_goes_on_holding() {
    let site = Site::with("limits: {maxProcesses: 8}");
    let many = "for i in {1..12}; do sleep 600 & done";
    site.sh(many).exits(124);
    assert!(site.jobs().is_empty());
    let id = site.start(&format!("({AWAIT_GO}; {many}; wait) &"));
    site.go();
    assert_eq!(site.ended(&id)["state"], "limit");
    assert!(site.pids(&id).is_empty() && site.log(&id).contains("maxProcesses (8)"));
}

#[test]
fn where_no_job_can_be_kept_the_call_stops_what_it_left_and_says_why() {
    let script = "sleep 600 & echo $! > pid";
    let inner = format!("gofence sh --policy agent '{script}'");
    let cases = [
        ("jobs: {enabled: false}", script, "in the background\n"),
        (
            "confinement: off",
            script,
            "the policy has confinement: off",
        ),
        ("", &inner, "a job needs a supervisor"),
    ];
    for (settings, script, why) in cases {
        let site = Site::with(settings);
        site.sh(script)
            .exits(0)
            .says("stopped the processes")
            .says(why);
        assert!(!is_alive(site.pid_in("pid")) && site.jobs().is_empty());
    }
    let site = Site::new();
    site.write("home/.local/state/gofence/jobs", "not a folder");
    site.sh(script).exits(0).says("cannot hold a job");
    assert!(!is_alive(site.pid_in("pid")));
}
