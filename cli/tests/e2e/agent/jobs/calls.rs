//! What a call that leaves a job does, and `gofence jobs`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{AWAIT_GO, Site, is_alive, kill, until};
use crate::world::{Done, Finish, SECRET};

#[test]
fn a_job_outlives_its_call_and_its_output_goes_to_its_log() {
    let site = Site::new();
    let done = site.sh(&format!(
        "({AWAIT_GO}; echo late; echo later >&2; exit 7) & echo early; exit 3"
    ));
    let id = site.jobs()[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(done.exits(3).stdout, "early\n");
    assert_eq!(
        done.stderr,
        format!(
            "gofence: job {id} is running in the background. \
            Its output: gofence jobs log {id}. To stop it: gofence jobs stop {id}\n"
        )
    );
    site.run(&["jobs"]).prints(&id).prints("running (pid ");
    site.go();
    let job = site.ended(&id);
    assert_eq!(
        (&job["state"], &job["exitCode"]),
        (&json!("exited"), &json!(7))
    );
    let log = site.log(&id);
    assert!(log.contains("late\n") && log.contains("later\n") && !log.contains("early"));
    site.run(&["jobs"]).prints("exited with status 7");
}

#[test]
fn a_job_stays_supervised_and_its_log_is_masked() {
    let site = Site::new();
    site.write(
        "work/app.sh",
        format!("{AWAIT_GO}; . ./.env; echo \"it is $PASSWORD\"; echo x > ../outside/report.txt"),
    );
    let id = site.start("nohup bash app.sh &");
    site.go();
    site.ended(&id);
    let log = site.log(&id);
    assert!(
        log.contains("gofence: write denied") && log.contains("it is [masked: PASSWORD]"),
        "{log}"
    );
    assert!(!log.contains(SECRET));
    assert_eq!(site.read("outside/report.txt"), "report\n");
}

#[test]
fn what_only_lingers_is_part_of_the_call() {
    let site = Site::new();
    for script in ["echo a", "echo a > >(cat)", "(sleep 0.05; echo a) &"] {
        let done = site.sh(script);
        assert_eq!(
            (&*done.exits(0).stdout, &*done.stderr),
            ("a\n", ""),
            "{script}"
        );
    }
    assert_eq!(
        site.run(&["sh", "--json", "true"]).json()["job"],
        Value::Null
    );
    assert!(!site.home.join(".local/state/gofence/jobs").exists());
}

fn pipe_and_socket() -> [(OwnedFd, OwnedFd); 2] {
    let (pipe, socket) = (std::io::pipe().unwrap(), UnixStream::pair().unwrap());
    [
        (pipe.0.into(), pipe.1.into()),
        (socket.0.into(), socket.1.into()),
    ]
}

#[test]
fn a_call_takes_only_the_input_that_it_reads_and_a_job_gets_none() {
    let site = Site::new();
    for (reader, writer) in pipe_and_socket() {
        let (mut reader, mut writer) = (File::from(reader), File::from(writer));
        let call = |script| {
            site.gofence(&["sh", script])
                .stdin(reader.try_clone().unwrap())
                .done()
        };
        writer.write_all(b"one\ntwo\nthree\n").unwrap();
        call("read -r line; echo got $line").prints("got one");
        call("setsid -f sleep 600").says("gofence: job ");
        call("read -r line; echo got $line").prints("got two");
        let mut rest = [0; 6];
        reader.read_exact(&mut rest).unwrap();
        assert_eq!(&rest, b"three\n");
        drop(reader);
        until(|| (&writer).write(b"x").is_err());
    }
}

#[test]
fn a_large_input_arrives_whole() {
    let site = Site::new();
    let input: String = (0..400_000).map(|number| format!("{number}\n")).collect();
    for (reader, writer) in pipe_and_socket() {
        let bytes = input.clone();
        let writing = std::thread::spawn(move || File::from(writer).write_all(bytes.as_bytes()));
        assert!(site.gofence(&["sh", "cat"]).stdin(reader).done().stdout == input);
        writing.join().unwrap().unwrap();
    }
}

#[test]
fn a_job_survives_the_end_of_its_calls_process_group() {
    let site = Site::new();
    let mut call = site.gofence(&["sh", &format!("({AWAIT_GO}; echo alive) &")]);
    let call = call
        .process_group(0)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let group = call.id();
    Done::from(call.wait_with_output().unwrap()).exits(0);
    kill("KILL", format!("-{group}"));
    site.go();
    let id = site.jobs()[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(site.ended(&id)["exitCode"], 0);
    assert_eq!(site.log(&id), "alive\n");
}

#[test]
fn a_call_that_is_interrupted_or_killed_leaves_no_job() {
    for (signal, code) in [("TERM", Some(143)), ("KILL", None)] {
        let site = Site::new();
        let script = "setsid sleep 600 & echo $! > pid; sleep 600";
        let mut call = site.gofence(&["sh", script]).spawn().unwrap();
        let left = site.pid_in("pid");
        kill(signal, call.id());
        assert_eq!(call.wait().unwrap().code(), code);
        until(|| !is_alive(left));
        assert!(site.jobs().is_empty());
    }
}

#[test]
fn the_timeout_bounds_the_call_and_not_the_job() {
    let site = Site::with("limits: {timeout: 2s}");
    let id = site.start("sleep 600 &");
    site.sh("sleep 600 & echo $! > pid; sleep 600").exits(124);
    assert!(!is_alive(site.pid_in("pid")));
    assert_eq!(
        (site.jobs().len(), &site.job(&id)["state"]),
        (1, &json!("running"))
    );
}

#[test]
fn a_script_can_list_read_and_stop_jobs() {
    let site = Site::new();
    let id = site.start(&format!("({AWAIT_GO}; echo hello; sleep 600) &"));
    site.go();
    until(|| site.log(&id) == "hello\n");
    site.sh("gofence jobs").exits(0).prints(&id);
    site.sh(&format!("gofence jobs log {id} | tail -1"))
        .prints("hello");
    let without = [
        "sh",
        "--policy",
        "develop",
        &format!("{} jobs stop --all", super::GOFENCE),
    ];
    site.run(&without).exits(125).says("jobs.enabled");
    assert_eq!(site.job(&id)["state"], "running");
    site.sh(&format!("gofence jobs stop {id}"))
        .exits(0)
        .prints("stopped");
    assert!(site.pids(&id).is_empty());
}

#[test]
fn a_repositorys_jobs_are_found_from_any_of_its_folders() {
    let site = Site::new();
    site.command("git").args(["init", "-q"]).done().exits(0);
    let id = site.start("sleep 600 &");
    for args in [&["jobs"][..], &["jobs", "--policy", "workspace"]] {
        site.gofence(args)
            .current_dir(site.work.join("sub"))
            .done()
            .prints(&id);
    }
}

#[test]
fn bad_requests_are_named() {
    let site = Site::new();
    site.run(&["jobs"]).exits(0).prints("no jobs");
    site.run(&["jobs", "stop", "--all"])
        .exits(0)
        .prints("No job is running");
    site.run(&["jobs", "stop"]).exits(125).says("stop --all");
    site.run(&["jobs", "log", "../../x"])
        .exits(125)
        .says("no job \"../../x\"");
    let refused = site.run(&["jobs", "stop", "1", "--json"]).json();
    assert_eq!(refused["error"]["code"], "BAD_INPUT");
}

#[test]
fn an_mcp_call_names_its_job_which_outlives_the_server() {
    let site = Site::new();
    let mut server = site.gofence(&["mcp"]);
    let mut server = server
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = server.stdin.take().unwrap();
    let client = json!({"name": "test", "version": "1"});
    let messages = [
        json!({"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}}),
        json!({"method": "notifications/initialized"}),
        json!({"id": 2, "method": "tools/call", "params": {"name": "bash", "arguments": {"command": "sleep 600 &"}}}),
    ];
    for mut message in messages {
        message["jsonrpc"] = "2.0".into();
        writeln!(stdin, "{message}").unwrap();
    }
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let reply: Value = serde_json::from_str(&replies.nth(1).unwrap().unwrap()).unwrap();
    drop(stdin);
    server.wait().unwrap();
    let id = reply["result"]["structuredContent"]["job"]
        .as_str()
        .unwrap();
    let text = reply["result"]["content"][0]["text"].as_str().unwrap();
    assert!(text.contains(&format!("gofence jobs stop {id}")), "{text}");
    assert_eq!(site.job(id)["state"], "running");
}
