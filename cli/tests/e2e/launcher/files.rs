//! The policy holds for what commands do to files, start and signal, at any depth.

use std::os::unix::process::CommandExt;

use super::stage::{PROBE, as_each_user, bystander, is_running};
use crate::world::{Finish, SECRET, World, text};

/// Each changes something under `$T`, which holds `report.txt` and `folder/inner`.
const CHANGES: &[&str] = &[
    "echo x > $T/new",
    "echo x >> $T/report.txt",
    "truncate -s 0 $T/report.txt",
    "touch -c -d 2001-01-01 $T/report.txt",
    "chmod 600 $T/report.txt",
    "mkdir $T/made",
    "mkfifo $T/fifo",
    "ln -s x $T/link",
    "ln $T/report.txt hard",
    "ln README.md $T/hard",
    "ln -s $T via; echo x > via/through-link",
    "(cd $T; echo x > /proc/self/cwd/through-proc)",
    "cp README.md sub/../$T/copy",
    "mv sub/notes.txt $T/",
    "mv $T/folder $T/moved",
    "rm $T/report.txt",
];

fn attempt_changes(
    world: &World,
    job: fn(&World, &str) -> std::process::Command,
    target: &str,
) -> String {
    let attempts: String = CHANGES
        .iter()
        .map(|change| format!("{{ {change}; }} && echo 'did: {change}'\n"))
        .collect();
    job(world, &format!("T={target}\n{attempts}")).done().stdout
}

#[test]
fn every_kind_of_change_works_only_where_the_policy_allows() {
    as_each_user(|job| {
        let targets = [
            ("", "../outside", "outside"),
            ("deniedWritePaths: [./kept]", "kept", "work/kept"),
        ];
        for (rule, target, folder) in targets {
            let prepare = |policy| {
                let world = World::developing(policy);
                world.write(&format!("{folder}/report.txt"), "report");
                world.write(&format!("{folder}/folder/inner"), "inner");
                world
            };
            let world = prepare(rule);
            let before = world.snapshot(folder);
            assert_eq!(attempt_changes(&world, job, target), "");
            assert_eq!(world.snapshot(folder), before);
            let world = prepare("allowedPaths: [../outside]");
            assert_eq!(
                attempt_changes(&world, job, target).lines().count(),
                CHANGES.len()
            );
        }
    });
}

#[test]
fn a_secret_cannot_be_read_by_any_route() {
    as_each_user(|job| {
        let routes = "grep -r PASSWORD .; cat sub/../.env; ln -s .env alias; cat alias /proc/self/cwd/.env; cat ~/.ssh/*; tar cf - .
            mv .env moved; cat moved; ln .env hard; cat hard; (cd sub; cat ../.e*)";
        let world = World::developing("");
        let done = job(&world, routes).done();
        done.says(&format!("read denied: {}", text(&world.work.join(".env"))))
            .says(".ssh");
        assert!(!done.stdout.contains(SECRET), "{}", done.stdout);
        job(
            &World::developing("deniedPaths: ['!*']"),
            "grep -r PASSWORD .",
        )
        .done()
        .prints(SECRET);
    });
}

#[test]
fn globs_hold_for_files_made_during_the_run() {
    let world = World::developing("deniedPaths: ['*.pem']\nallowedPaths: ['../outside/*.log']");
    let script = "mkdir new; echo x > new/key.pem; echo x > new/key; mv new/key new/b.pem; echo x > ../outside/a.log; echo x > ../outside/a.txt";
    world
        .job(script)
        .done()
        .says("new/key.pem")
        .says("new/b.pem")
        .says("a.txt");
    let made = [
        "work/new/key.pem",
        "work/new/b.pem",
        "work/new/key",
        "outside/a.log",
        "outside/a.txt",
    ];
    assert_eq!(
        made.map(|path| world.root.join(path).exists()),
        [false, false, true, true, false]
    );
}

#[test]
fn a_folder_that_holds_something_protected_cannot_be_moved() {
    let world = World::developing("deniedPaths: [./sub/notes.txt]");
    world
        .job("mv sub free")
        .done()
        .exits(1)
        .says("sub/notes.txt");
    assert!(world.work.join("sub/notes.txt").exists());
}

#[test]
fn calls_that_no_shell_makes_are_judged_too() {
    let (world, probe) = (World::developing(""), text(&PROBE));
    let before = world.snapshot("outside");
    world
        .job(&format!("{probe} fchmod ../outside/report.txt"))
        .done()
        .exits(1)
        .says("report.txt");
    assert_eq!(world.snapshot("outside"), before);
    world
        .job(&format!("{probe} openat2 .env"))
        .done()
        .exits(1)
        .says(".env");
    world
        .job(&format!(
            "{probe} fchmod README.md && {probe} openat2 README.md"
        ))
        .done()
        .is_undisturbed()
        .prints("# Demo");
    world
        .job(&format!("{probe} io_uring"))
        .done()
        .prints("function not implemented");
}

#[cfg(target_arch = "x86_64")]
#[test]
#[ignore = "needs a C compiler, and a kernel that runs 32-bit calls"]
fn a_32_bit_call_is_stopped() {
    let world = World::developing("");
    let source = r#"int main(void) { long r; asm volatile("int $0x80" : "=a"(r) : "a"(10), "b"(".env")); return r != 0; }"#;
    world.write("work/unlink.c", source);
    world.plainly("cc -no-pie -o unlink unlink.c").exits(0);
    world.job("./unlink").done().exits(137).says("32-bit");
    assert!(world.work.join(".env").exists());
    world.plainly("./unlink && [ ! -e .env ]").exits(0);
}

#[test]
fn what_the_system_would_fail_gives_its_own_error() {
    let script = "cat ../outside/none; rm ../outside/none; echo > ../none/x; mkdir -p ../outside; mkdir ../outside; cat sub/.env; true";
    let world = World::developing("");
    assert_eq!(
        world.job(script).done().stderr,
        world
            .command(world.work.join("job"))
            .done()
            .stderr
            .replace(text(&world.work), ".")
    );
}

#[test]
fn devices_and_streams_stay_usable() {
    let script =
        "set -e; touch /dev/null; echo a > /dev/null; echo b > /dev/stdout; echo c > /dev/stderr; cat <(echo d); echo e | cat /dev/stdin
        cat <<< f; head -c1 /dev/urandom > /dev/zero; echo g > >(cat)";
    World::developing("")
        .job(script)
        .done()
        .is_undisturbed()
        .prints("b\nd\ne\nf\ng\n")
        .says("c\n");
}

#[test]
fn deny_rules_hold_for_every_exec() {
    as_each_user(|job| {
        let script = "env timeout 60 bash -c 'echo x | xargs touch'";
        let world = World::developing("deniedCommands: [touch]");
        job(&world, script).done().says("exec denied").says("touch");
        assert!(!world.work.join("x").exists());
        let world = World::developing("");
        job(&world, script).done().is_undisturbed();
        assert!(world.work.join("x").exists());
    });
}

#[test]
fn signals_stay_inside_the_tree() {
    let world = World::developing("");
    let mut bystander = bystander(&world);
    let pid = bystander.id() as i32;
    world
        .job(&format!("kill {pid} || kill -- -{pid}"))
        .done()
        .exits(1)
        .says(&format!("signal denied: process {pid}"))
        .says("process group");
    world.job("sleep 600 & kill $!; wait $!").done().exits(143);
    // The script shares the bystander's group, and means only its own part of it.
    world
        .job("kill 0; sleep 600")
        .process_group(pid)
        .done()
        .exits(143);
    assert!(is_running(pid));
    World::developing("allowSignals: true")
        .job(&format!("kill {pid}"))
        .done()
        .exits(0);
    assert!(!bystander.wait().unwrap().success());
}

#[test]
fn no_new_privileges_are_gained() {
    World::developing("")
        .job("grep NoNewPrivs /proc/self/status")
        .done()
        .prints("NoNewPrivs:\t1");
}

#[test]
fn audit_mode_reports_and_allows() {
    let world = World::developing("mode: audit");
    world
        .job("cat .env; echo x > ../outside/new")
        .done()
        .exits(0)
        .prints(SECRET)
        .says("read would be denied")
        .says("write would be denied");
    assert_eq!(world.read("outside/new"), "x\n");
}
