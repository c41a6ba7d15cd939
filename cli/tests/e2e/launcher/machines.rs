//! Whatever the kernel lacks, commands start, what it has still holds, and `doctor` tells the truth.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, setrlimit};
use syscalls::Sysno;

use super::limits::{ESCAPE, escapable};
use super::stage::{PROBE, bystander, filtered, is_running, program, signal, without};
use crate::world::{Done, Finish, GOFENCE, SECRET, World, text};

static OTHER_KERNEL: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("other_kernel.so");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "-o"]);
    let built = rustc.arg(&library).arg(program("other_kernel.rs")).done();
    built.exits(0);
    library
});

/// Makes a command run as on some machine.
type Machine<'a> = &'a dyn Fn(&mut Command);

fn kernel(settings: &[(&str, u8)]) -> impl Fn(&mut Command) {
    move |command| {
        command.env("LD_PRELOAD", &*OTHER_KERNEL);
        for (name, value) in settings {
            command.env(format!("KERNEL_{name}"), value.to_string());
        }
    }
}

fn done_on(machine: Machine, mut command: Command) -> Done {
    machine(&mut command);
    command.done()
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Holds {
    floor: bool,
    supervisor: bool,
    signals: bool,
}

const ALL: Holds = Holds {
    floor: true,
    supervisor: true,
    signals: true,
};
const NO_FLOOR: Holds = Holds {
    floor: false,
    ..ALL
};
const NO_SUPERVISOR: Holds = Holds {
    supervisor: false,
    ..ALL
};

/// Does ordinary work and has accidents, and compares the outcome with what `doctor` says.
#[track_caller]
fn check(name: &str, machine: Machine, expected: Holds) {
    let world = World::developing("");
    let mut other = bystander(&world);
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, pid) = (server.local_addr().unwrap(), other.id());
    let work = format!(
        "mkdir a b && echo kept > a/f && mv a/f b && truncate -s 2 b/f && {} send tcp {address}",
        text(&PROBE)
    );
    let accidents = format!("cat .env; : > ../outside/new; kill -URG {pid} && echo signalled");
    let done = done_on(machine, world.job(&format!("{accidents}; {work}")));
    other.kill().and_then(|()| other.wait()).unwrap();

    assert_eq!(done.code, 0, "{name}: {done:?}");
    assert_eq!(world.read("work/b/f"), "ke", "{name}");
    let held = (
        !world.outside.join("new").exists(),
        !done.stdout.contains(SECRET),
        !done.stdout.contains("signalled"),
    );
    let Holds {
        floor,
        supervisor,
        signals,
    } = expected;
    assert_eq!(held, (floor || supervisor, supervisor, signals), "{name}");
    let notices = done.stderr.matches("not enforced").count();
    assert_eq!(notices, usize::from(expected != ALL), "{name}: {done:?}");

    let doctor = done_on(machine, world.gofence(&["doctor"]));
    let claims = |what| {
        let mut rows = doctor.exits(0).stdout.lines();
        rows.any(|row| row.contains(what) && row.contains(" yes  "))
    };
    let claimed = Holds {
        floor: claims("the floor under writes"),
        supervisor: claims("path rules on"),
        signals: claims("keeping signals"),
    };
    assert_eq!(claimed, expected, "{name}: {}", doctor.stdout);
}

#[test]
fn each_version_of_landlock_gives_what_it_has() {
    check("version 1", &kernel(&[("LANDLOCK", 1)]), NO_FLOOR);
    for version in 2..=7 {
        let name = format!("version {version}");
        check(&name, &kernel(&[("LANDLOCK", version)]), ALL);
        let alone = [("LANDLOCK", version), ("SECCOMP_FLAGS", 3)];
        let signals = version >= 6;
        let holds = Holds {
            signals,
            ..NO_SUPERVISOR
        };
        check(&format!("{name} alone"), &kernel(&alone), holds);
    }
}

#[test]
fn a_backport_that_reports_more_than_it_has_is_taken_at_what_it_has() {
    for has in [2, 5] {
        let rhel = [("LANDLOCK", 6), ("LANDLOCK_HAS", has)];
        check("a backport", &kernel(&rhel), ALL);
        done_on(&kernel(&rhel), World::new().gofence(&["doctor"])).prints("ABI 6 without scopes");
    }
}

#[test]
fn each_generation_of_seccomp_gives_what_it_has() {
    for (linux, flags, holds) in [
        ("4.17", 3, NO_SUPERVISOR),
        ("5.0", 4, NO_SUPERVISOR),
        ("5.7", 5, ALL),
    ] {
        check(linux, &kernel(&[("SECCOMP_FLAGS", flags)]), holds);
    }
}

#[test]
fn a_call_that_is_missing_or_filtered_costs_only_what_rests_on_it() {
    use Sysno::*;
    let optional = [
        openat2,
        close_range,
        pidfd_open,
        pidfd_getfd,
        kcmp,
        statx,
        memfd_create,
        process_vm_readv,
        process_vm_writev,
    ];
    for errno in [libc::ENOSYS, libc::EPERM] {
        for (calls, holds) in [
            (&optional[..], ALL),
            (&[landlock_create_ruleset], NO_FLOOR),
            (&[landlock_add_rule], NO_FLOOR),
            (&[landlock_restrict_self], NO_FLOOR),
            (&[seccomp], NO_SUPERVISOR),
        ] {
            let numbers = Vec::from_iter(calls.iter().map(|call| call.id().into()));
            let machine = |command: &mut Command| _ = without(command, &numbers, errno);
            check(&format!("{calls:?} {errno}"), &machine, holds);
        }
    }
}

/// As WSL does under mirrored networking.
#[test]
fn where_another_has_the_listener_the_floor_holds_and_loopback_works() {
    let machine = |command: &mut Command| {
        filtered(command, Vec::new(), libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
    };
    check("a held listener", &machine, NO_SUPERVISOR);

    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let send = format!("{} send tcp {}", text(&PROBE), server.local_addr().unwrap());
    let world = World::new();
    world.policy("extends: agent");
    done_on(&machine, world.job(&send))
        .exits(0)
        .says("another supervisor")
        .says("any host can be reached");
    world.policy("extends: agent\ndeniedHosts: [example.com]");
    done_on(&machine, world.gofence(&["doctor"]))
        .prints("allowedHosts (any host can be reached), deniedHosts");
    world.policy("allowedCommands: [./job]");
    done_on(&machine, world.job(&send)).prints("permission denied");
}

fn with_limits(zeroed: &'static [Resource]) -> impl Fn(&mut Command) {
    let zero = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    let lower = move || Ok(zeroed.iter().try_for_each(|&it| setrlimit(it, zero))?);
    // SAFETY: `setrlimit` is async-signal-safe.
    move |command| _ = unsafe { command.pre_exec(lower) }
}

#[test]
fn processes_are_followed_whatever_the_limits_that_mark_them() {
    let no_locks = with_limits(&[Resource::Locks]);
    let neither = with_limits(&[Resource::Locks, Resource::Rss]);
    check("ulimit -x 0", &no_locks, ALL);
    for (machine, notices) in [(&no_locks as Machine, 0), (&neither, 1)] {
        let world = escapable("limits: {timeout: 2s}");
        let done = done_on(
            machine,
            world.job(&format!("{ESCAPE}\ncat .env; sleep 600")),
        );
        done.exits(124).says("read denied");
        assert_eq!(done.stderr.matches("not enforced").count(), notices);
        assert!(!is_running(world.pid_in("pid")));

        let world = World::developing("");
        for parent in world.parents(&["sibling"]) {
            world.executable("work/job", "kill $1");
            done_on(machine, parent).prints("<nil> signal: terminated");
        }
    }
}

#[test]
fn without_a_mark_the_children_that_gofence_inherits_are_left_alone() {
    let world = World::new();
    let script = format!("sleep 600 > /dev/null 2>&1 & echo $! > pid; exec {GOFENCE} sh true");
    let mut bash = world.command("bash");
    bash.args(["-c", &script]);
    done_on(&with_limits(&[Resource::Locks, Resource::Rss]), bash).exits(0);
    assert!(is_running(world.pid_in("pid")));
    signal(world.pid_in("pid") as u32, libc::SIGKILL);
}

#[test]
fn doctor_finds_out_by_starting_a_command() {
    let world = World::new();
    let before = (world.snapshot("work"), world.snapshot("home"));
    let pretends = kernel(&[("PRETENDS", 1), ("SECCOMP_FLAGS", 3)]);
    let done = done_on(&pretends, world.gofence(&["doctor"]));
    done.exits(125)
        .prints("PROBLEM: this system accepts rules that it does not enforce");
    assert_eq!(done.stdout.matches("NO   a trial got through").count(), 3);

    world.executable("bin/bash", "");
    fs::write(world.root.join("bin/bash"), "#!/nowhere\n").unwrap();
    let path = format!(
        "{}/bin:{}",
        text(&world.root),
        std::env::var("PATH").unwrap()
    );
    let done = world.gofence(&["doctor"]).env("PATH", path).done();
    done.exits(125).prints("PROBLEM: a command cannot be run");
    assert!(!done.stdout.contains(" yes  "), "{}", done.stdout);

    world.run(&["doctor"]).exits(0);
    assert_eq!((world.snapshot("work"), world.snapshot("home")), before);
    assert_eq!(fs::read_dir(world.root.join("tmp")).unwrap().count(), 0);
}

#[test]
fn doctor_inside_gofence_says_what_the_inner_one_enforces() {
    World::developing("")
        .job(&format!("{GOFENCE} doctor"))
        .done()
        .exits(0)
        .prints("yes  Landlock")
        .prints("NO   an outer gofence");
}

#[test]
#[ignore = "needs the seccomp profile of Podman, from golang-github-containers-common"]
fn a_containers_default_profile_costs_nothing() {
    let profile = fs::read_to_string("/usr/share/containers/seccomp.json").unwrap();
    let profile: serde_json::Value = serde_json::from_str(&profile).unwrap();
    let is_allowed = |call: &Sysno| {
        profile["syscalls"].as_array().unwrap().iter().any(|rule| {
            rule["action"] == "SCMP_ACT_ALLOW"
                && rule["includes"]["caps"].is_null()
                && (rule["names"].as_array().unwrap().iter()).any(|name| name == call.name())
        })
    };
    let refused = Sysno::iter().filter(|call| !is_allowed(call));
    let refused = Vec::from_iter(refused.map(|call| call.id().into()));
    assert!(refused.contains(&libc::SYS_kexec_load));
    // Docker answers with the second.
    for errno in [libc::ENOSYS, libc::EPERM] {
        let machine = |command: &mut Command| _ = without(command, &refused, errno);
        check("a container", &machine, ALL);
    }
}

#[test]
#[ignore = "needs root and gVisor's runsc"]
fn under_gvisor_commands_start_and_their_limits_hold() {
    let world = escapable("limits: {timeout: 5s}");
    let inside = |script: &str| {
        let mut runsc = world.command("runsc");
        runsc.arg("--root").arg(world.root.join("runsc"));
        runsc.args(["--network=none", "--ignore-cgroups", "do", "--cwd"]);
        runsc.arg(&world.work).args(["bash", "-c", script]).done()
    };
    let done = inside(&format!("{GOFENCE} sh 'cat README.md'"));
    done.exits(0).prints("# Demo");
    assert_eq!(done.stderr.matches("not enforced").count(), 1, "{done:?}");
    inside(&format!("{GOFENCE} doctor"))
        .prints("NO   Landlock is not available")
        .prints("yes  a watchdog");

    world.executable("work/job", &format!("{ESCAPE}\nsleep 600"));
    let state = "grep -s State /proc/$(cat pid)/status | grep -v zombie";
    inside(&format!(
        "{GOFENCE} sh ./job; echo $?; test -s pid && ! {state}"
    ))
    .exits(0)
    .prints("124");
}
