//! `gofence sh`: streams, exit codes, the environment and the scratch folder.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;

use crate::world::{Done, Finish, SECRET, World, text};

#[test]
fn streams_and_the_exit_code_pass_through() {
    let world = World::new();
    let done = world
        .gofence(&["sh", "cat; echo err >&2; exit 7"])
        .done_with_input("in\n");
    assert_eq!(
        (done.code, done.stdout.as_str(), done.stderr.as_str()),
        (7, "in\n", "err\n")
    );
    World::developing("").job("kill -USR1 $$").done().exits(138);
}

#[test]
fn merged_streams_keep_their_order() {
    let world = World::new();
    let script = "for i in {1..200}; do echo $i; echo $i >&2; done";
    let merged = world
        .command("bash")
        .args(["-c", r#""$0" sh "$1" 2>&1"#, crate::world::GOFENCE, script])
        .done();
    assert_eq!(
        merged.exits(0).stdout,
        (1..=200).map(|i| format!("{i}\n{i}\n")).collect::<String>()
    );
}

#[test]
fn json_holds_the_output_and_the_denials() {
    let world = World::new();
    let json = world
        .run(&["sh", "--json", "echo out; grep -r PASSWORD ."])
        .exits(2)
        .json();
    assert_eq!(
        (&json["status"], &json["exitCode"], &json["stdout"]),
        (&"failed".into(), &2.into(), &"out\n".into())
    );
    assert_eq!(json["denials"][0]["target"], text(&world.work.join(".env")));
    assert_eq!(json["error"]["code"], "PATH_DENIED");
}

#[test]
fn a_refused_script_runs_none_of_its_commands() {
    let world = World::new();
    world
        .run(&["sh", "touch made; git push"])
        .exits(126)
        .says("git push");
    assert_eq!(
        world
            .run(&["sh", "--json", "touch made; git push"])
            .exits(126)
            .json()["status"],
        "refused"
    );
    world.run(&["sh", "--check", "touch made"]).exits(0);
    assert!(!world.work.join("made").exists());
    world.run(&["sh", "touch", "made"]).exits(0);
    assert!(world.work.join("made").exists());
}

#[test]
fn a_flag_after_the_script_is_not_taken_for_the_commands() {
    let world = World::new();
    for flag in ["--check", "--policy=read-only", "--deny-write", "--help"] {
        world
            .run(&["sh", "echo gone > README.md", flag])
            .exits(125)
            .says("follows the script");
    }
    assert_eq!(world.read("work/README.md"), "# Demo\n");
    world
        .run(&["sh", "pwd", "--policy", "locked"])
        .exits(125)
        .says("follows the script");
    world
        .run(&["sh", "--", "echo", "--check"])
        .exits(0)
        .prints("--check");
    world
        .run(&["sh", "echo", "--json", "text"])
        .exits(0)
        .prints("--json text");
}

#[test]
fn an_argument_with_spaces_stays_one_word() {
    let world = World::new();
    let done = world.run(&["sh", "printf", "[%s]", "it's > README.md", "", "|", "cat"]);
    assert_eq!(done.exits(0).stdout, "[it's > README.md][]");
    assert_eq!(world.read("work/README.md"), "# Demo\n");
}

#[test]
fn it_runs_in_the_workspace() {
    let world = World::new();
    world
        .run(&["sh", "--workspace", "sub", "cat notes.txt"])
        .exits(0)
        .prints("one");
}

#[test]
fn the_environment_has_no_secret_and_no_code() {
    let world = World::developing("");
    let start_up = world.write("outside/start.sh", "echo start-up file ran");
    let mut job = world.job("env; cat /proc/self/environ /proc/$PPID/environ; ls");
    job.env("BASH_ENV", start_up)
        .env("BASH_FUNC_ls%%", "() { echo function ran; }")
        .env("GOFLAGS", "-v -toolexec=gofence");
    let done = job.done();
    done.prints("GOFLAGS=-v\n").prints("README.md");
    assert!(
        ![SECRET, " ran"]
            .iter()
            .any(|unwanted| done.stdout.contains(unwanted)),
        "{}",
        done.stdout
    );
}

#[test]
fn the_scratch_folder_is_private_and_stays_only_if_used() {
    let world = World::new();
    let unused = world.run(&["sh", r#"printf %s "$TMPDIR""#]).stdout;
    let used = world
        .run(&["sh", r#"echo kept > "$TMPDIR/.env"; printf %s "$TMPDIR""#])
        .stdout;
    let (unused, used) = (Path::new(&unused), Path::new(&used));
    assert!(unused.starts_with(world.root.join("tmp")) && !unused.exists());
    assert!(used.join(".env").exists());
    assert_eq!(used.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_closed_stdout_reaches_the_command_as_it_would_without_gofence() {
    let world = World::developing("limits: {maxOutput: 1000GB}");
    let mut child = world
        .job("exec yes")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 2])
        .unwrap();
    let done = Done::from(child.wait_with_output().unwrap());
    assert_eq!((done.code, done.stderr.as_str()), (128 + libc::SIGPIPE, ""));
}

#[test]
fn a_flood_of_denials_is_summarised() {
    let world = World::developing("");
    let done = world
        .job("for i in {1..50}; do : > ../outside/$i; : > ../outside/1; done 2>/dev/null")
        .done();
    assert_eq!(done.says("30 more denials").stderr.lines().count(), 21);
}

#[test]
fn a_disabled_sandbox_says_so() {
    let world = World::new();
    world.policy("enabled: false");
    world
        .run(&["sh", "cat .env"])
        .exits(0)
        .prints(SECRET)
        .says("the sandbox is off");
}
